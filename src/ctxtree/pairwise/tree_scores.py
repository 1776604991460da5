"""Log-likelihoods of many samples under many trees, through the contexts that they share.

Along a context's path, log Q_t(y) is the root's value plus what each node changes. So a tree's row of scores
is a sum over its own nodes: the change of floor times the node's count in every sample, and likewise for each
symbol that lies above the floor there or at the parent. The terms are added in the tree's own order, so a
score does not depend on the other samples.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ctxtree.arrays import Array, Codes, Floats, Indices, bounds_of
from ctxtree.counting.counts import count_and_trace
from ctxtree.counting.walk import find
from ctxtree.counting.windows import Windows
from ctxtree.jit import jit, jit_bare, jit_part
from ctxtree.models.incomplete.fitted import FittedTree

_DENSE_SHARE = 12  # a feature that one sample in this many has gets a full row, for vector instructions
_DENSE_MOST = 255  # rows of bytes stay in the cache
_LANES = 32


class Forest(NamedTuple):
    """Trees laid end to end. A node's parent is numbered within its own tree."""

    node_bounds: Indices
    parent: Codes
    symbol: Codes
    log_floor: Floats
    cell_start: Indices
    cell_symbol: Codes
    cell_log: Floats


class SampleIndex(NamedTuple):
    """The trie of several samples, with each feature's count in each. Features are cells, and then nodes."""

    child_start: Codes
    symbol: Codes
    cell_start: Codes
    cell_symbol: Codes
    dense_row: Codes  # for each feature, its row of `dense`, or -1 if it has entries instead
    dense: Array
    entry_start: Indices
    entry_sample: Codes
    entry_count: Codes
    n_samples: int


def forest_of(trees: Sequence[FittedTree]) -> Forest:
    """Trees that give every symbol a positive probability."""

    def joined(name: str) -> Array:
        return np.concatenate([getattr(tree, name) for tree in trees])

    return Forest(
        bounds_of([len(tree.parent) for tree in trees]),
        joined("parent"),
        joined("symbol"),
        np.log(joined("floor")),
        bounds_of(np.concatenate([tree.cell_start[1:] - tree.cell_start[:-1] for tree in trees])),
        joined("cell_symbol"),
        np.log(joined("cell_probability")),
    )


def index_of(samples: Windows) -> SampleIndex:
    """An index of the windows, with one sample for each of their items."""
    counts, cells = count_and_trace(samples)
    n_cells, n_samples = len(counts.cell_symbol), len(samples.item_bounds) - 1
    node_feature = (n_cells + counts.cell_node).astype(np.int32)
    features = _features(counts.cell_parent, node_feature, cells, samples.item_bounds, samples.depth)
    trie = counts.child_start, counts.symbol, counts.cell_start, counts.cell_symbol
    return SampleIndex(*trie, *_invert(*features, n_cells + counts.n_nodes), n_samples)


@jit
def _features(
    cell_parent: Codes, node_feature: Codes, cells: Codes, bounds: Indices, depth: int
) -> tuple[Indices, Codes, Codes]:
    """For each sample in turn, its features and their counts."""
    at = np.uint32
    room = 2 * (depth + 1) * len(cells) + 1
    start, feature, count = (
        np.zeros(len(bounds), np.int64),
        np.empty(room, np.int32),
        np.empty(room, np.int32),
    )
    tally = np.zeros(node_feature[-1] + 1, np.int32)
    size = 0
    for sample in range(len(bounds) - 1):
        for window in range(bounds[sample], bounds[sample + 1]):
            cell = cells[window]
            while cell >= 0:
                feature[np.uint64(size)] = cell
                size += tally[at(cell)] == 0
                tally[at(cell)] += 1
                cell = cell_parent[at(cell)]
        for entry in range(start[sample], size):
            feature[np.uint64(size)] = node = node_feature[at(feature[entry])]
            size += tally[at(node)] == 0
            tally[at(node)] += tally[at(feature[entry])]
        for entry in range(start[sample], size):
            count[entry] = tally[at(feature[entry])]
            tally[at(feature[entry])] = 0
        start[sample + 1] = size
    return start, feature[:size], count[:size]


@jit
def _invert(
    start: Indices, feature: Codes, count: Codes, n_features: int
) -> tuple[Codes, Array, Indices, Codes, Codes]:
    at, n_samples = np.uint32, len(start) - 1
    holders, dense_row = np.zeros(n_features, np.int32), np.zeros(n_features, np.int32)
    for entry in range(len(feature)):
        holders[at(feature[entry])] += 1
        if count[entry] > _DENSE_MOST:
            dense_row[feature[entry]] = -1
    entry_start, n_dense = np.zeros(n_features + 2, np.int64), 0
    for one in range(n_features):
        common = dense_row[one] == 0 and (holders[one] - 1) * _DENSE_SHARE > n_samples
        dense_row[one] = n_dense if common else -1
        n_dense += common
        entry_start[one + 2] = entry_start[one + 1] + (0 if common else holders[one])
    dense = np.zeros((n_dense, -(-n_samples // _LANES) * _LANES), np.uint8)
    entry_sample, entry_count = np.empty(entry_start[-1], np.int32), np.empty(entry_start[-1], np.int32)
    for sample in range(n_samples):
        for entry in range(start[sample], start[sample + 1]):
            own = at(feature[entry])
            if dense_row[own] >= 0:
                dense[at(dense_row[own]), sample] = count[entry]
            else:
                place = np.uint64(entry_start[own + 1])
                entry_sample[place], entry_count[place] = sample, count[entry]
                entry_start[own + 1] += 1
    return dense_row, dense, entry_start[:-1], entry_sample, entry_count


def log_likelihoods(forest: Forest, index: SampleIndex, n_symbols: int) -> Floats:
    """The log-likelihood of each sample (columns) under each tree (rows)."""
    scores = np.zeros((len(forest.node_bounds) - 1, index.dense.shape[1]))
    found = np.empty(np.diff(forest.node_bounds).max(), np.int32)
    terms = np.empty(len(index.dense_row) + 1, np.int32), np.empty(len(index.dense_row) + 1)
    _score(forest, index, found, np.zeros(n_symbols), np.zeros(n_symbols), *terms, scores)
    return scores[:, : index.n_samples]


@jit_bare
def _score(
    forest: Forest,
    index: SampleIndex,
    found: Codes,
    own_excess: Floats,
    parent_excess: Floats,
    feature: Codes,
    change: Floats,
    scores: Floats,
) -> None:
    """The excesses say, by symbol, how far the node in hand and its parent lie above their floors."""
    at = np.uint64  # an unsigned index needs no check for a negative value
    for tree in range(len(scores)):
        root, spread_parent, n_terms = forest.node_bounds[tree], -1, 0
        for node in range(root, forest.node_bounds[tree + 1]):
            shared, above = 0, root + forest.parent[node] if node > root else -1
            if above >= 0:
                shared = found[at(above - root)]
            if above >= 0 and shared >= 0:
                shared = find(index.child_start, index.symbol, shared, forest.symbol[node])
            found[at(node - root)] = shared
            if shared < 0:
                continue
            if above != spread_parent:
                _spread(forest, max(spread_parent, 0), 0.0, parent_excess)
                _spread(forest, above, 1.0, parent_excess)
                spread_parent = above
            feature[n_terms] = len(index.cell_symbol) + shared
            change[n_terms] = forest.log_floor[node] - (forest.log_floor[above] if above >= 0 else 0.0)
            n_terms += change[n_terms] != 0
            _spread(forest, node, 1.0, own_excess)
            for cell in range(index.cell_start[shared], index.cell_start[shared + 1]):
                target = at(index.cell_symbol[at(cell)])
                feature[at(n_terms)], change[at(n_terms)] = cell, own_excess[target] - parent_excess[target]
                n_terms += own_excess[target] != parent_excess[target]
            _spread(forest, node, 0.0, own_excess)
        _spread(forest, max(spread_parent, 0), 0.0, parent_excess)
        _add_terms(index, feature, change, n_terms, scores[tree])


@jit_part
def _spread(forest: Forest, node: int, scale: float, excess: Floats) -> None:
    for cell in range(forest.cell_start[node], forest.cell_start[node + 1]):
        above_floor = forest.cell_log[np.uint64(cell)] - forest.log_floor[node]
        excess[np.uint64(forest.cell_symbol[np.uint64(cell)])] = scale * above_floor


@jit_bare
def _add_terms(index: SampleIndex, feature: Codes, change: Floats, n_terms: int, scores: Floats) -> None:
    """Sparse terms and dense ones alike go in one at a time, in order."""
    _, _, _, _, dense_row, dense, entry_start, entry_sample, entry_count, _ = index
    at = np.uint64
    for term in range(n_terms):
        row, scale = dense_row[at(feature[term])], change[term]
        if row >= 0:
            for sample in range(len(scores)):
                scores[sample] += scale * dense[at(row), sample]
        else:
            for entry in range(entry_start[at(feature[term])], entry_start[at(feature[term] + 1)]):
                scores[at(entry_sample[at(entry)])] += scale * entry_count[at(entry)]
