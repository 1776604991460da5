"""The tree of differences: each leaf keeps or changes its distribution between two sides.

With a and b the counts of the two sides at a context, and K the Dirichlet evidence:

    L = (1 − π)·K(a + b) + π·K(a)·K(b)
    Υ = (1 − ε)·L + ε·Π Υ_child            (Υ = L where there are no children)

The Bayes factor is Υ at the root over the same with π = 0. `pool` does all that depends on a + b alone, so
that `log_bayes_factor` is cheap for each way of parting the same counts. Compiled code can call all three.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Codes, Floats
from ctxtree._support.jit import ix, jit_bare, jit_part
from ctxtree.counting.counts import ContextCounts

SEEN = 0  # as a number of symbols: those that have a cell at the context
_TABLE_SIZE = 4096  # nearly all counts are smaller, and a table is ten times as quick as lgamma


class DifferenceModel(NamedTuple):
    """The shape of a trie, and the priors."""

    child_start: Codes
    cell_start: Codes
    prior_mass: Floats  # of each node's Dirichlet
    pseudocount: float
    log_rising: Floats  # log Γ(pseudocount + n) − log Γ(pseudocount), for small whole n
    log_split: float
    log_stop: float
    log_change: float
    log_keep: float

    @classmethod
    def of(
        cls,
        trie: ContextCounts,
        n_symbols: int = SEEN,
        pseudocount: float = 0.5,
        epsilon: float = 0.5,
        change: float = 0.05,
    ) -> Self:
        """A node splits with probability `epsilon`, and a leaf differs with probability `change`."""
        widths = np.diff(trie.cell_start) if n_symbols == SEEN else np.full(trie.n_nodes, n_symbols)
        log_rising = np.zeros(_TABLE_SIZE)
        np.cumsum(np.log(pseudocount + np.arange(_TABLE_SIZE - 1)), out=log_rising[1:])
        return cls(
            trie.child_start,
            trie.cell_start,
            widths * float(pseudocount),
            float(pseudocount),
            log_rising,
            math.log(epsilon),
            math.log1p(-epsilon),
            math.log(change) if change > 0 else -math.inf,
            math.log1p(-change),
        )


class Workspace(NamedTuple):
    """Values for each node. A thread needs its own."""

    # Written by `pool`.
    log_pooled: Floats  # log K(a + b)
    log_weighted: Floats  # log Υ at π = 0
    log_leaf: Floats  # the log posterior at π = 0 that the node is a leaf, if the tree reaches it
    log_inner: Floats  # and that it is not
    # Written by `log_bayes_factor`.
    log_apart: Floats  # log K(a)·K(b) / K(a + b)
    log_factor: Floats  # the log Bayes factor of the node's subtree

    @classmethod
    def of(cls, model: DifferenceModel) -> Self:
        return cls(*np.zeros((len(cls._fields), len(model.prior_mass))))


@jit_part
def _log_add(first: float, second: float) -> float:
    return max(first, second) + math.log1p(math.exp(-abs(first - second)))


@jit_part
def _log_evidence(model: DifferenceModel, counts: Floats, node: int) -> tuple[float, float]:
    """log K of a node's counts, and their sum."""
    total = 0.0
    log_evidence = 0.0
    for cell in range(model.cell_start[node], model.cell_start[node + 1]):
        count = counts[ix(cell)]
        total += count
        if 0 <= count < _TABLE_SIZE and count == int(count):
            log_evidence += model.log_rising[ix(count)]
        elif count > 0:
            log_evidence += math.lgamma(model.pseudocount + count) - math.lgamma(model.pseudocount)
    if total <= 0:
        return 0.0, 0.0
    mass = model.prior_mass[node]
    return log_evidence + math.lgamma(mass) - math.lgamma(mass + total), total


@jit_part
def _sum_over_children(model: DifferenceModel, values: Floats, node: int) -> float:
    total = 0.0
    for child in range(model.child_start[node], model.child_start[node + 1]):
        total += values[ix(child)]
    return total


@jit_bare
def pool(model: DifferenceModel, both: Floats, work: Workspace) -> float:
    """Prepare for sides whose counts in each cell add up to `both`. Returns log Υ at π = 0."""
    for node in range(len(model.prior_mass) - 1, -1, -1):
        log_pooled, _ = _log_evidence(model, both, node)
        as_leaf = log_pooled
        as_inner = -math.inf
        if model.child_start[node] < model.child_start[node + 1]:
            as_leaf += model.log_stop
            as_inner = model.log_split + _sum_over_children(model, work.log_weighted, node)
        log_weighted = _log_add(as_leaf, as_inner)
        work.log_pooled[node] = log_pooled
        work.log_weighted[node] = log_weighted
        work.log_leaf[node] = as_leaf - log_weighted
        work.log_inner[node] = as_inner - log_weighted
    return float(work.log_weighted[0])


@jit_bare
def log_bayes_factor(model: DifferenceModel, a: Floats, b: Floats, work: Workspace) -> float:
    """The evidence for a difference, in nats, from each side's count in every cell. Call `pool` first."""
    for node in range(len(model.prior_mass) - 1, -1, -1):
        log_a, total_a = _log_evidence(model, a, node)
        log_b, total_b = _log_evidence(model, b, node)
        if total_a == 0 or total_b == 0:  # there is nothing to compare, here or below
            work.log_apart[node] = 0.0
            work.log_factor[node] = 0.0
            continue
        log_apart = log_a + log_b - work.log_pooled[node]
        log_factor = _log_add(model.log_keep, model.log_change + log_apart)
        if model.child_start[node] < model.child_start[node + 1]:
            below = _sum_over_children(model, work.log_factor, node)
            log_factor = _log_add(work.log_leaf[node] + log_factor, work.log_inner[node] + below)
        work.log_apart[node] = log_apart
        work.log_factor[node] = log_factor
    return float(work.log_factor[0])


@jit_bare
def changed_leaves(model: DifferenceModel, work: Workspace, posterior: Floats) -> None:
    """Write each node's probability of being a leaf that differs. Call `log_bayes_factor` first."""
    posterior[0] = 1.0
    for node in range(len(posterior)):
        reached = posterior[node]  # its parent left here the probability that the tree reaches it
        log_factor = work.log_factor[node]
        splits = math.exp(
            work.log_inner[node] + _sum_over_children(model, work.log_factor, node) - log_factor
        )
        for child in range(model.child_start[node], model.child_start[node + 1]):
            posterior[child] = reached * splits
        differs = math.exp(work.log_leaf[node] + model.log_change + work.log_apart[node] - log_factor)
        posterior[node] = reached * differs
