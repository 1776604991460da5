"""The generative classifier's scores: one model for each class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from ctxtree._support.arrays import Floats, gather_spans, owners_of, sums_by
from ctxtree._support.state import State, expect, stored_as
from ctxtree.counting.windows import counted_positions, origins_of
from ctxtree.data.alphabet import GAP, Alphabet, Encoded
from ctxtree.models.fitted import FittedModel
from ctxtree.models.model_set import class_log_likelihoods

if TYPE_CHECKING:  # scoring must not import scikit-learn
    from ctxtree.models.base import TreeModel

# Keeps a class that rules an item out from making every score infinite.
_MOST_BEHIND = 1e4
# Stands for log 0, so that differences are defined even if every class rules an item out.
_LEAST_LOG_LIKELIHOOD = -1e300


@stored_as("ClassModels")
@dataclass(frozen=True, eq=False)
class ClassModels:
    """A model for each class. They share one alphabet, depth and start, and so score the same positions."""

    models: list[FittedModel]

    @classmethod
    def of(cls, estimators: "Sequence[TreeModel]") -> Self:
        """From the fitted estimators that `fit_class_models` gives."""
        from ctxtree.models.base import fitted_model_of

        return cls([fitted_model_of(estimator) for estimator in estimators])

    @property
    def alphabet(self) -> Alphabet:
        return self.models[0].alphabet

    @property
    def n_outputs(self) -> int:
        return len(self.models)

    def scores(self, items: Encoded, n_jobs: int | None = -1) -> Floats:
        """Log-likelihoods less the best, over the square root of the length, as their noise grows."""
        logs = np.maximum(class_log_likelihoods(self.models, items, n_jobs), _LEAST_LOG_LIKELIHOOD)
        counted = counted_positions(items, self.models[0].depth, self.models[0].start)
        behind = logs - logs.max(axis=1, keepdims=True)
        scores: Floats = np.maximum(behind / np.sqrt(counted)[:, None], -_MOST_BEHIND)
        return scores

    def contributions(self, item: Encoded, shares: Floats) -> tuple[Floats, float]:
        """The ends, and any floor under a score, are the rest."""
        depth, start = self.models[0].depth, self.models[0].start
        windows = self.models[0].windows_of(item)
        terms = np.zeros(len(windows))
        for number in np.flatnonzero(shares):
            terms += shares[number] * np.maximum(self.models[number].score_windows(windows), -_MOST_BEHIND)
        origins = origins_of(item, depth, start)
        # Each term is shared between its symbol and those of its context, of which the nearer get more.
        solid = np.flatnonzero(item.codes != GAP)
        targets = np.searchsorted(solid, origins[origins >= 0])
        bounds = np.searchsorted(solid, item.sequence_bounds)
        firsts = bounds[np.searchsorted(bounds, targets, "right") - 1]
        places, spans = gather_spans(np.maximum(targets - depth, firsts), targets + 1)
        owners = owners_of(spans)
        nearness = depth + 1.0 - (targets[owners] - places)
        each = terms[origins >= 0] / np.sqrt(len(windows)) / sums_by(owners, nearness, len(targets))
        weights = sums_by(solid[places], each[owners] * nearness, item.size)
        return weights, float(self.scores(item, None)[0] @ shares - weights.sum())

    def _state(self) -> State:
        return {"models": self.models}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        models = list(state["models"])
        expect(models and all(isinstance(model, FittedModel) for model in models), "it has no models")
        kinds = {(type(model), model.alphabet, model.depth, model.start) for model in models}
        expect(len(kinds) == 1, "its models do not belong together")
        return cls(models)
