"""The priors π(S) = c^|S| on incomplete trees: universal (section IV) and data-dependent (section VII)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from ctxtree._support.arrays import Floats, owners_of
from ctxtree.models.incomplete.pooled import subtree_odds
from ctxtree.models.incomplete.vertices import VertexTrie

TREE_PRIORS = ("universal", "data")
_CERTAIN = 1e100  # log-odds that no data can move; above the critical c they grow as a^depth


@dataclass(frozen=True, eq=False)
class TreePrior:
    """A prior as the vertices see it, with the nodes that the data never visited summed out."""

    log_weight: float  # log c
    log_factor: Floats  # for each vertex, log c plus the log of the factors of its unvisited children
    odds: Floats  # log-odds of each vertex given its parent; at the root, the log of the normaliser
    unvisited: Floats  # by depth: the probability of an unvisited child of a node there
    unvisited_marker: float  # the same for the start marker's child

    @classmethod
    def of(cls, trie: VertexTrie, branching: int, padded: bool, weight: float | None) -> Self:
        """`branching` symbols can precede a context, and so can the marker if it is padded."""
        from scipy.special import expit

        log_weight = normalising_log_weight(trie, branching, padded) if weight is None else math.log(weight)
        parent = trie.vertices.parent
        counts = trie.counts
        log_factor = np.full(len(parent), log_weight)
        if trie.compressed:
            return cls(log_weight, log_factor, subtree_odds(parent, log_factor), np.zeros(counts.depth), 0.0)
        below = _log_sums(log_weight, branching, padded, counts.depth)[-2::-1]
        depths = owners_of(counts.level_start)
        is_marker = counts.symbol == counts.n_symbols
        markers = np.bincount(parent[is_marker], minlength=len(parent))
        ordinary = np.diff(counts.child_start) - markers
        inner = (depths < counts.depth) & ~is_marker
        log_factor[inner] += (branching - ordinary[inner]) * np.logaddexp(0, below)[depths[inner]]
        marker_share = 0.0
        if padded:
            log_factor[inner] += (1 - markers[inner]) * np.logaddexp(0, log_weight)
            marker_share = float(expit(log_weight))
        return cls(log_weight, log_factor, subtree_odds(parent, log_factor), expit(below), marker_share)


def normalising_log_weight(trie: VertexTrie, branching: int, padded: bool) -> float:
    """The log c under which the weights of all trees sum to 1."""
    if not trie.compressed:
        return universal_log_weight(branching, trie.counts.depth, padded)
    parent = trie.vertices.parent
    return _solve(lambda guess: subtree_odds(parent, np.full(len(parent), guess))[0], branching)


@lru_cache(maxsize=256)
def universal_log_weight(branching: int, depth: int, padded: bool = False) -> float:
    """log c_D."""
    return _solve(lambda guess: _log_sums(guess, branching, padded, depth)[-1], branching)


def _log_sums(log_weight: float, branching: int, padded: bool, depth: int) -> Floats:
    """log u_d for d from 0 to the depth: the weight of all trees with d levels below their root."""
    marker = np.logaddexp(0, log_weight) if padded else 0.0
    sums = [log_weight]
    for _ in range(depth):
        sums.append(min(log_weight + marker + branching * np.logaddexp(0, sums[-1]), _CERTAIN))
    return np.array(sums)


def _solve(log_normaliser: Callable[[float], float], branching: int) -> float:
    from scipy.optimize import brentq

    least = -math.log(branching + 1) - 2  # below the bound of Lemma 1
    return float(brentq(lambda guess: math.asinh(log_normaliser(guess)), least, 0, xtol=1e-15, maxiter=500))
