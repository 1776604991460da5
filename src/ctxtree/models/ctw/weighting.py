"""Compiled passes of context-tree weighting. docs/methods/models.md gives the formulas.

`odds` is the log-odds that a node is a leaf, given that it is in the tree. `shares[s, k]` is the log of the
posterior weight of Dirichlet k at node s.
"""

import math

import numpy as np

from ctxtree._support.arrays import Codes, Flags, Floats, Indices
from ctxtree._support.jit import jit, jit_inline
from ctxtree.counting.counts import TrieLinks
from ctxtree.counting.walk import find

TIE = 1e-13  # log scores that are closer than this differ by rounding alone
_TABLE = 256  # the terms of whole counts below this are worked out once
_STIRLING_FROM = 1e4
_NEGLIGIBLE_GAP = 40  # a term that is so many nats smaller is lost to rounding
_CERTAIN = 700.0  # log-odds past which exp overflows


@jit_inline
def _log_rising(b: float, n: float) -> float:
    """log Γ(b + n) - log Γ(b)."""
    if b < _STIRLING_FROM:
        return math.lgamma(b + n) - math.lgamma(b)
    # Stirling's series, since the two terms would cancel.
    return (b + n - 0.5) * math.log1p(n / b) + n * (math.log(b) - 1) - n / (12 * b * (b + n))


@jit_inline
def _log_add(x: float, y: float) -> float:
    gap = abs(x - y)
    return max(x, y) + (math.log1p(math.exp(-gap)) if gap < _NEGLIGIBLE_GAP else 0.0)


@jit
def dirichlet_evidence(
    cell_start: Codes, cell_symbol: Codes, cell_count: Floats, alphas: Floats, total: float, even: bool
) -> Floats:
    """The log-probability of each node's counts under one Dirichlet, whose parameters are `even` or not."""
    of_symbol = np.empty(_TABLE)
    of_total = np.empty(_TABLE)
    for n in range(_TABLE):
        of_symbol[n] = _log_rising(alphas[0], n)
        of_total[n] = _log_rising(total, n)
    values = np.empty(len(cell_start) - 1)
    for node in range(len(values)):
        value = seen = 0.0
        for cell in range(np.uint32(cell_start[node]), np.uint32(cell_start[node + 1])):
            count = cell_count[cell]
            seen += count
            if even and count < _TABLE and count == int(count):
                value += of_symbol[np.uint32(count)]
            else:
                value += _log_rising(alphas[cell_symbol[cell]], count)
        is_listed = seen < _TABLE and seen == int(seen)
        values[node] = value - (of_total[np.uint32(seen)] if is_listed else _log_rising(total, seen))
    return values


@jit
def weigh(
    level_start: Indices,
    parent: Codes,
    symbol: Codes,
    marker: int,
    leaf_evidence: Floats,
    stop: float,
    split: float,
) -> tuple[float, Floats]:
    """The log evidence of the levels in `level_start`, and the odds of each node."""
    first_deepest = level_start[-2]
    n_nodes = level_start[-1]
    odds = np.zeros(n_nodes)  # until a node's turn comes, this gathers the evidence of its children
    evidence = 0.0
    for node in range(n_nodes - 1, -1, -1):
        evidence = leaf_evidence[node]
        below = odds[node]
        if node >= first_deepest or symbol[node] == marker:
            odds[node] = np.inf
        else:
            odds[node] = stop - split + (evidence - below)
            if evidence != below:  # they are equal along the many chains of single children
                evidence = _log_add(stop + evidence, split + below)
        if node > 0:
            odds[np.uint32(parent[node])] += evidence
    return evidence, odds


@jit
def maximise(
    level_start: Indices,
    child_start: Codes,
    symbol: Codes,
    marker: int,
    n_children: int,
    leaf_score: Floats,
    stop: float,
    split: float,
    unvisited: Floats,
) -> tuple[Flags, Floats]:
    """Whether each node splits in its best subtree, and how much the best that does otherwise loses.

    `unvisited[d]` is the best value of a subtree without data at depth d. Ties go to the leaf.
    """
    depth = len(level_start) - 2
    n_nodes = len(leaf_score)
    best = np.empty(n_nodes)
    splits = np.empty(n_nodes, np.bool_)
    regret = np.empty(n_nodes)
    for level in range(depth, -1, -1):
        for node in range(level_start[level], level_start[level + 1]):
            if level == depth or symbol[node] == marker:
                best[node] = leaf_score[node]
                splits[node] = False
                regret[node] = np.inf
                continue
            below = split
            missing = n_children
            for child in range(np.uint32(child_start[node]), np.uint32(child_start[node + 1])):
                below += best[child]
                missing -= symbol[child] != marker
            below += missing * unvisited[level + 1]
            here = stop + leaf_score[node]
            splits[node] = below - here > TIE * (1 + abs(below))
            best[node] = max(here, below)
            regret[node] = abs(here - below)
    return splits, regret


@jit
def predict(
    trie: TrieLinks,
    cell_count: Floats,
    odds: Floats,
    scales: Floats,
    alphas: Floats,
    prior_scales: Floats,
    padded: bool,
    stream: Codes,
    positions: Indices,
    whole: bool,
) -> Floats:
    """For each window, P of its target, or if `whole` of every symbol.

    `scales[s, k]` is the weight of Dirichlet k at node s over its total there, and `prior_scales` the same
    for a node without data.
    """
    child_start, symbol, cell_start, cell_symbol = trie
    n_parts, marker = alphas.shape
    result = np.zeros((len(positions), marker if whole else 1))
    prior_part = np.empty(n_parts)
    for window in range(len(positions)):
        at = positions[window]
        target = stream[at]
        node = 0
        left = 1.0
        for part in range(n_parts):
            prior_part[part] = 0.0
        while node >= 0 and left > 0:
            at -= 1
            is_last = odds[node] > _CERTAIN or (not padded and stream[at] == marker)
            ratio = 0.0 if is_last else math.exp(-max(odds[node], -_CERTAIN))
            weight = left / (1 + ratio)
            scale = 0.0
            left = weight * ratio
            for part in range(n_parts):
                prior_part[part] += weight * scales[node, part]
                scale += weight * scales[node, part]
            if whole:
                for cell in range(cell_start[node], cell_start[node + 1]):
                    result[window, cell_symbol[cell]] += scale * cell_count[cell]
            else:
                found = find(cell_start, cell_symbol, node, target)
                result[window, 0] += scale * cell_count[found] if found >= 0 else 0.0
            if is_last:
                break
            node = find(child_start, symbol, node, stream[at])
        for part in range(n_parts):
            scale = prior_part[part] + left * prior_scales[part]
            for column in range(result.shape[1]):
                result[window, column] += scale * alphas[part, column if whole else target]
    return result


@jit
def predict_and_learn(
    cells: Codes,
    cell_node: Indices,
    cell_parent: Codes,
    cell_symbol: Codes,
    cell_count: Floats,
    totals: Floats,
    odds: Floats,
    shares: Floats,
    alphas: Floats,
    alpha_sums: Floats,
) -> Floats:
    """log P of each deepest cell in turn. Counts, totals, odds and shares are updated in place."""
    n_parts = len(alphas)
    values = np.empty(len(cells))
    by_part = np.empty(n_parts)
    for window in range(len(cells)):
        cell = cells[window]
        below = -1.0
        target = cell_symbol[cell]
        while cell >= 0:
            node = cell_node[cell]
            here = 0.0
            for part in range(n_parts):
                by_part[part] = (cell_count[cell] + alphas[part, target]) / (totals[node] + alpha_sums[part])
                here += by_part[part] * (math.exp(shares[node, part]) if n_parts > 1 else 1.0)
            for part in range(n_parts if n_parts > 1 else 0):
                shares[node, part] += math.log(by_part[part] / here)
            if below >= 0 and below != here:
                lesser = 1 / (1 + math.exp(abs(odds[node])))
                mixed = here + lesser * (below - here) if odds[node] > 0 else below + lesser * (here - below)
                odds[node] += math.log(here / below)
                here = mixed
            below = here
            cell_count[cell] += 1
            totals[node] += 1
            cell = cell_parent[cell]
        values[window] = math.log(below)
    return values
