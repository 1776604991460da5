"""What fitting a CTW leaves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree._support.checks import check_number
from ctxtree._support.state import State, expect, stored_as
from ctxtree.counting.windows import Windows
from ctxtree.data.alphabet import Alphabet
from ctxtree.models.ctw.posterior import Posterior, TreePrior
from ctxtree.models.fitted import FittedModel, stored_basics, stored_counts
from ctxtree.priors.dirichlet import DirichletMixture, mixture_for

LeafPrior: TypeAlias = float | Sequence[float] | Floats | DirichletMixture


@stored_as("FittedCTW")
@dataclass(eq=False, repr=False)
class FittedCTW(FittedModel):
    """The mean of every complete tree's prediction, under the posterior."""

    posterior: Posterior

    def log_probabilities(self, windows: Windows) -> Floats:
        return np.log(self.posterior.predict(windows, whole=False)[:, 0])

    def distributions(self, windows: Windows) -> Floats:
        return self.posterior.predict(windows, whole=True)

    def _state(self) -> State:
        prior = self.posterior.prior
        return super()._state() | {
            "counts": self.posterior.counts,
            "epsilon": prior.epsilon,
            "prior": DirichletMixture(prior.weights, prior.alphas),
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        alphabet, depth, start = stored_basics(state)
        counts = stored_counts(state, alphabet, depth, start)
        expect(isinstance(state["prior"], DirichletMixture), "its model has no prior")
        prior = tree_prior(state["epsilon"], state["prior"], alphabet)
        return cls(alphabet, depth, start, Posterior(alphabet, counts, prior, padded=start == "pad"))


def checked_epsilon(epsilon: object) -> float | None:
    return None if epsilon is None else check_number("epsilon", epsilon, 0, 1)


def tree_prior(epsilon: object, prior: LeafPrior, alphabet: Alphabet) -> TreePrior:
    """What `epsilon=` and `prior=` mean for this alphabet."""
    return TreePrior(checked_epsilon(epsilon), *mixture_for(prior, alphabet))
