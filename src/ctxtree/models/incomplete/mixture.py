"""What GibbsMixture and ProgressiveMixture share as estimators."""

import math
from typing import ClassVar

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Floats
from ctxtree._support.checks import check_choice, check_integer, check_number, check_random_state
from ctxtree._support.state import State
from ctxtree._support.wording import either
from ctxtree.counting.windows import Windows
from ctxtree.errors import InputError
from ctxtree.models.incomplete.base import SplitModel
from ctxtree.models.incomplete.estimators import pseudocount_of
from ctxtree.models.incomplete.fitted_mixture import FittedMixture
from ctxtree.models.incomplete.fitted_tree import FittedTree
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
_FACTS = ("method", "mc_error", "node_weight", "n_train")


class MixtureModel(SplitModel):
    """Every tree's estimator, weighted by its prior and by its likelihood on the validation pairs."""

    _has_log_tree = False
    _progressive: ClassVar[bool]
    node_weight: float | None
    method: str
    n_chains: int

    def _check_settings(self) -> None:
        super()._check_settings()
        check_choice(either("method", "--solver"), self.method, ("auto", "exact", "sample"))
        check_integer("n_chains", self.n_chains, 2, 100_000)
        if self.node_weight is not None and check_number("node_weight", self.node_weight, 0, 1) == 0:
            raise InputError("node_weight must be above 0, since every tree has a root")

    def _fit_at(self, windows: Windows, ordered: bool, beta: float | None) -> float:
        """Fit at this β, or at the theory's. Returns the one that was used."""
        counts = self._split_counts(windows, ordered, beta)
        beta = beta or self._theory_beta(self.n_train_ + len(counts.arrivals), counts.n_symbols)
        branching, padded = self.alphabet_.n_context_symbols, self.start_ == "pad"
        prior = TreePrior.of(counts.trie, branching, padded, self.node_weight)
        pseudocount, residual = pseudocount_of(self.estimator), self.counts == "residual"
        mixing = Mixing(counts, prior, pseudocount, beta, self._progressive)
        mixed, self.method_ = self._mix_residual(mixing) if residual else (mixing.pooled(), "exact")
        self._mixture, self.mc_error_, self.node_weight_ = (
            mixed.mixture,
            mixed.error,
            math.exp(prior.log_weight),
        )

        method = "exact" if self.method == "exact" else "auto"
        best = select(counts, pseudocount, -prior.log_weight / beta, residual, method)
        self._fitted = best.tree
        self._log_prior = min(int(best.tree.member.sum()) * prior.log_weight - float(prior.odds[0]), 0.0)
        self._log_posterior = min(beta * best.objective - float(prior.odds[0]) - mixed.log_evidence, 0.0)
        return beta

    def _mix_residual(self, mixing: Mixing) -> tuple[Mixed, str]:
        vertices, rng = mixing.counts.trie.vertices, check_random_state(self.random_state)
        if self.method == "exact":
            require_few_children(vertices)
        most = most_children(vertices)
        if most <= {"auto": FEW_CHILDREN, "exact": MOST_CHILDREN, "sample": 1}[self.method]:
            return mixing.residual(most, 0, rng), "exact"
        mixed = mixing.residual(_MOST_ENUMERATED[self.method], int(self.n_chains), rng)
        progress.log.info(f"sampled the trees: probabilities may be off by up to about {mixed.error:.2g}")
        return mixed, "sample"

    def _log_probabilities(self, windows: Windows) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self._mixture.probabilities(windows))

    def _distributions(self, windows: Windows) -> Floats:
        return self._mixture.distributions(windows)

    def _tree(self) -> Tree:
        return self._fitted.shown(self.alphabet_, self._log_prior, self._log_posterior)

    def _model_state(self) -> State:
        best = {
            "tree": self._fitted.state(),
            "log_prior": self._log_prior,
            "log_posterior": self._log_posterior,
        }
        return (
            {"mixture": self._mixture.state()} | best | {name: getattr(self, f"{name}_") for name in _FACTS}
        )

    def _restore_model(self, state: State) -> None:
        self._mixture = FittedMixture.from_state(state["mixture"], len(self.alphabet_), self.depth_)
        self._fitted = FittedTree.from_state(state["tree"], len(self.alphabet_), self.depth_)
        self._log_prior = check_number("log_prior", state["log_prior"], high=0)
        self._log_posterior = check_number("log_posterior", state["log_posterior"], high=0)
        self.method_ = check_choice("method", state["method"], ("exact", "sample"))
        self.mc_error_ = check_number("mc_error", state["mc_error"], 0)
        self.node_weight_ = check_number("node_weight", state["node_weight"], 0, 1)
        self.n_train_ = check_integer("n_train", state["n_train"], 1)
