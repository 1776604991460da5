"""A prior on complete trees, and what follows from it and a table of counts."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ctxtree._support.arrays import Codes, Floats, Indices
from ctxtree.counting.counts import ContextCounts
from ctxtree.counting.windows import Windows
from ctxtree.data.alphabet import Alphabet
from ctxtree.models.ctw import weighting
from ctxtree.models.stand_ins import SeenAlphabet, start_is_real

_STEP = 2**18  # cells in one call of compiled code, so that Ctrl-C is seen


@dataclass(frozen=True, eq=False)
class TreePrior:
    """A node splits with probability epsilon (None: 2^(1-a)), and a leaf has a mixture of Dirichlets."""

    epsilon: float | None
    weights: Floats
    alphas: Floats

    @property
    def log_split(self) -> float:
        if self.epsilon is None:
            n_symbols = max(len(self.alphas[0]), 2)  # with one symbol, every node would have to split
            return (1 - n_symbols) * math.log(2)
        return math.log(self.epsilon) if self.epsilon > 0 else -math.inf

    @property
    def log_stop(self) -> float:
        epsilon = math.exp(self.log_split) if self.epsilon is None else self.epsilon
        return math.log1p(-epsilon) if epsilon < 1 else -math.inf

    @cached_property
    def alpha_sums(self) -> Floats:
        return np.asarray(self.alphas.sum(axis=1))


@dataclass(frozen=True, eq=False)
class Posterior:
    """The posterior over complete trees. Each part of it is worked out on first use."""

    alphabet: Alphabet
    counts: ContextCounts
    prior: TreePrior
    padded: bool

    @cached_property
    def leaf_evidence(self) -> Floats:
        """The log-probability of each node's counts if it is a leaf."""
        if len(self.prior.weights) == 1:
            return self._evidence_under(0)
        from scipy.special import logsumexp  # slow to import, and only a mixture needs it

        return np.asarray(logsumexp(self._joint, axis=1))

    @cached_property
    def shares(self) -> Floats:
        """The log posterior weight of each Dirichlet at each node."""
        if len(self.prior.weights) == 1:
            return np.zeros((self.counts.n_nodes, 1))
        return self._joint - self.leaf_evidence[:, None]

    @property
    def log_evidence(self) -> float:
        return float(self._weighed[0])

    @property
    def odds(self) -> Floats:
        """The log-odds that each node is a leaf, given that it is in the tree."""
        return self._weighed[1]

    @cached_property
    def of_seen_symbols(self) -> "Posterior":
        """The posterior had the alphabet listed just the symbols of the data. Trees are read from this one.

        The stand-in for unseen symbols would give each split an empty child, and each leaf a parameter.
        """
        counts = self.counts
        seen = SeenAlphabet.of(self.alphabet, counts.symbol, counts.cell_symbol)
        if seen is None or len(seen) == 0:
            return replace(self)  # itself would be a cycle, which keeps large tables from being freed
        counts = replace(
            counts,
            n_symbols=len(seen),
            symbol=seen.from_whole(counts.symbol),
            cell_symbol=seen.from_whole(counts.cell_symbol),
        )
        alphas = np.ascontiguousarray(np.delete(self.prior.alphas, len(seen.known), axis=1))
        return Posterior(seen, counts, replace(self.prior, alphas=alphas), self.padded)

    @cached_property
    def start_is_real(self) -> bool:
        """Whether trees show the leaves of the start marker."""
        return self.padded and start_is_real(self.counts, self.alphabet)

    def weigh(self, depth: int) -> tuple[float, Floats]:
        """The log evidence and the odds of the trees no deeper than this."""
        counts = self.counts
        prior = self.prior
        levels = counts.level_start[: depth + 2]
        return weighting.weigh(
            levels,
            counts.parent,
            counts.symbol,
            counts.n_symbols,
            self.leaf_evidence,
            prior.log_stop,
            prior.log_split,
        )

    def predict(self, windows: Windows, whole: bool) -> Floats:
        """A column with P of each window's target, or if `whole` a column for every symbol."""
        counts = self.counts
        prior = self.prior
        mixture = self._scales, prior.alphas, prior.weights / prior.alpha_sums
        return weighting.predict(
            counts.links,
            counts.cell_count,
            self.odds,
            *mixture,
            self.padded,
            windows.stream,
            windows.positions,
            whole,
        )

    def predict_and_learn(self, cells: Codes) -> Floats:
        """log P of each of these deepest cells, given the counts and the cells before it."""
        counts = self.counts
        prior = self.prior
        links = counts.cell_node, counts.cell_parent, counts.cell_symbol
        state = counts.cell_count.copy(), counts.totals.copy(), self.odds.copy(), self.shares.copy()
        values = np.empty(len(cells))
        for first in range(0, len(cells), _STEP):
            span = slice(first, first + _STEP)
            values[span] = weighting.predict_and_learn(
                cells[span], *links, *state, prior.alphas, prior.alpha_sums
            )
        return values

    def leaf_means(self, nodes: Indices, symbols: Codes, counts: Floats, totals: Floats) -> Floats:
        """The posterior mean of some cells' probabilities, were their nodes leaves."""
        means = (counts[:, None] + self.prior.alphas.T[symbols]) / (totals[:, None] + self.prior.alpha_sums)
        return np.asarray((np.exp(self.shares[nodes]) * means).sum(axis=1))

    def _evidence_under(self, part: int) -> Floats:
        """As `leaf_evidence`, for one Dirichlet of the mixture."""
        counts = self.counts
        alphas = self.prior.alphas[part]
        even = bool((alphas == alphas[0]).all())
        total = self.prior.alpha_sums[part]
        return weighting.dirichlet_evidence(
            counts.cell_start, counts.cell_symbol, counts.cell_count, alphas, total, even
        )

    @cached_property
    def _joint(self) -> Floats:
        parts = range(len(self.prior.weights))
        return np.asarray(
            np.stack([self._evidence_under(part) for part in parts], axis=1) + np.log(self.prior.weights)
        )

    @cached_property
    def _weighed(self) -> tuple[float, Floats]:
        return self.weigh(self.counts.depth)

    @cached_property
    def _scales(self) -> Floats:
        return np.asarray(np.exp(self.shares) / (self.counts.totals[:, None] + self.prior.alpha_sums))
