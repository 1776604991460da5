"""What GibbsMixture and ProgressiveMixture share as estimators."""

import math
from typing import ClassVar

from ctxtree._support import progress
from ctxtree._support.checks import check_choice, check_integer, check_number, check_random_state
from ctxtree._support.state import State
from ctxtree._support.wording import either
from ctxtree.counting.windows import Windows
from ctxtree.errors import InputError
from ctxtree.models.incomplete.base import SplitModel
from ctxtree.models.incomplete.estimators import pseudocount_of
from ctxtree.models.incomplete.fitted_mixture import FittedMixtureModel
from ctxtree.models.incomplete.mixing import Mixed, Mixing
from ctxtree.models.incomplete.prior import TreePrior
from ctxtree.models.incomplete.selection import (
    FEW_CHILDREN,
    MOST_CHILDREN,
    most_children,
    require_few_children,
    select,
)
from ctxtree.models.tree import Tree

# In a model that samples anyway, enumerating more children than this costs more than sampling them.
_MOST_ENUMERATED = {"auto": 7, "sample": 1}
# A model is exact if no node has more children than this.
_MOST_IF_EXACT = {"auto": FEW_CHILDREN, "exact": MOST_CHILDREN, "sample": 1}
_MOST_CHAINS = 100_000


class MixtureModel(SplitModel):
    """Every tree's estimator, weighted by its prior and by its likelihood on the validation pairs."""

    node_weight: float | None
    method: str
    n_chains: int
    _fitted_class: ClassVar[type[FittedMixtureModel]]
    _fitted: FittedMixtureModel

    def _check_settings(self) -> None:
        super()._check_settings()
        check_choice(either("method", "--solver"), self.method, ("auto", "exact", "sample"))
        check_integer("n_chains", self.n_chains, 2, _MOST_CHAINS)
        if self.node_weight is not None and check_number("node_weight", self.node_weight, 0, 1) == 0:
            raise InputError("node_weight must be above 0, since every tree has a root")

    def _fit_at(self, windows: Windows, ordered: bool, beta: float | None, *, progressive: bool) -> None:
        """Fit at this β, or at the theory's."""
        counts = self._split_counts(windows, ordered, beta)
        if beta is None:
            beta = self._theory_beta(self.n_train_ + len(counts.arrivals), counts.n_symbols)
        padded = self.start_ == "pad"
        prior = TreePrior.of(counts.trie, self.alphabet_.n_context_symbols, padded, self.node_weight)
        pseudocount = pseudocount_of(self.estimator)
        residual = self.counts == "residual"
        mixing = Mixing(counts, prior, pseudocount, beta, progressive)
        if residual:
            mixed, method = self._mix_residual(mixing)
        else:
            mixed = mixing.pooled()
            method = "exact"

        selection_method = "exact" if self.method == "exact" else "auto"
        best = select(counts, pseudocount, -prior.log_weight / beta, residual, selection_method)
        log_normaliser = float(prior.odds[0])
        fitted = self._fitted_class(
            self.alphabet_,
            self.depth_,
            self.start_,
            mixture=mixed.mixture,
            tree=best.tree,
            log_prior=min(int(best.tree.member.sum()) * prior.log_weight - log_normaliser, 0.0),
            log_posterior=min(beta * best.objective - log_normaliser - mixed.log_evidence, 0.0),
            method=method,
            mc_error=mixed.error,
            node_weight=math.exp(prior.log_weight),
            n_train=self.n_train_,
            beta=beta,
        )
        self._keep(fitted)

    def _mix_residual(self, mixing: Mixing) -> tuple[Mixed, str]:
        vertices = mixing.counts.trie.vertices
        rng = check_random_state(self.random_state)
        if self.method == "exact":
            require_few_children(vertices)
        most = most_children(vertices)
        if most <= _MOST_IF_EXACT[self.method]:
            return mixing.residual(most, 0, rng), "exact"
        mixed = mixing.residual(_MOST_ENUMERATED[self.method], int(self.n_chains), rng)
        progress.log.info(f"sampled the trees: probabilities may be off by up to about {mixed.error:.2g}")
        return mixed, "sample"

    def _tree(self) -> Tree:
        return self._fitted.tree.shown(self.alphabet_, self._fitted.log_prior, self._fitted.log_posterior)

    def _restore(self, state: State) -> None:
        fitted = self._fitted_class._from_state(state)
        self._begin(fitted.alphabet, fitted.depth, fitted.start)
        self._keep(fitted)

    def _keep(self, fitted: FittedMixtureModel) -> None:
        self._fitted = fitted
        self.method_ = fitted.method
        self.mc_error_ = fitted.mc_error
        self.node_weight_ = fitted.node_weight
        self.n_train_ = fitted.n_train
