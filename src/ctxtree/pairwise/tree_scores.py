"""Log-likelihoods of many samples under many trees, through the contexts that they share.

Along a context's path, log Q_t(y) is the root's value plus what each node changes. So a tree's row of scores
is a sum, over the cells of its own nodes, of that change times the counts of the cell in every sample. The
terms are added in the tree's own order, so a score does not depend on the other samples.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ctxtree.arrays import Codes, Floats, Indices, bounds_of
from ctxtree.counting.counts import count_and_trace
from ctxtree.counting.walk import find
from ctxtree.counting.windows import Windows
from ctxtree.jit import jit
from ctxtree.models.incomplete.fitted import FittedTree

_DENSE_SHARE = 8  # a cell that one sample in this many has gets a full row, for vector instructions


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
    """The trie of several samples, with each cell's count in each of them."""

    child_start: Codes
    symbol: Codes
    cell_start: Codes
    cell_symbol: Codes
    dense_row: Codes  # for each cell, its row of `dense`, or -1 if it has entries instead
    dense: np.ndarray
    entry_start: Indices
    entry_sample: Codes
    entry_count: Codes


def forest_of(trees: Sequence[FittedTree]) -> Forest:
    """Trees that give every symbol a positive probability."""

    def joined(name: str) -> np.ndarray:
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
    trie = counts.child_start, counts.symbol, counts.cell_start, counts.cell_symbol
    return SampleIndex(*trie, *_invert(counts.cell_parent, cells, samples.item_bounds))


@jit
def _invert(
    cell_parent: Codes, cells: Codes, bounds: Indices
) -> tuple[Codes, np.ndarray, Indices, Codes, Codes]:
    n_cells, n_samples = len(cell_parent), len(bounds) - 1
    holders, last = np.zeros(n_cells, np.int32), np.zeros(n_cells, np.int32)
    for sample in range(n_samples):
        for window in range(bounds[sample], bounds[sample + 1]):
            cell = cells[window]
            while cell >= 0 and last[cell] <= sample:
                last[cell] = sample + 1
                holders[cell] += 1
                cell = cell_parent[cell]
    dense_row, entry_start = np.empty(n_cells, np.int32), np.zeros(n_cells + 1, np.int64)
    n_dense = 0
    for cell in range(n_cells):
        common = holders[cell] * _DENSE_SHARE > n_samples + _DENSE_SHARE
        dense_row[cell] = n_dense if common else -1
        n_dense += common
        entry_start[cell + 1] = entry_start[cell] + (0 if common else holders[cell])
        holders[cell] = last[cell] = 0
    dense = np.zeros((n_dense, n_samples), np.int32)
    entry_sample = np.empty(entry_start[n_cells], np.int32)
    entry_count = np.zeros(entry_start[n_cells], np.int32)
    for sample in range(n_samples):
        for window in range(bounds[sample], bounds[sample + 1]):
            cell = cells[window]
            while cell >= 0:
                if dense_row[cell] >= 0:
                    dense[dense_row[cell], sample] += 1
                else:
                    holders[cell] += last[cell] <= sample
                    last[cell] = sample + 1
                    entry = entry_start[cell] + holders[cell] - 1
                    entry_sample[entry] = sample
                    entry_count[entry] += 1
                cell = cell_parent[cell]
    return dense_row, dense, entry_start, entry_sample, entry_count


@jit
def log_likelihoods(forest: Forest, index: SampleIndex, n_symbols: int) -> Floats:
    """The log-likelihood of each sample (columns) under each tree (rows)."""
    node_bounds, parent, symbol, log_floor, cell_start, cell_symbol, cell_log = forest
    _, _, _, _, dense_row, dense, entry_start, entry_sample, entry_count = index
    at = np.uint64  # an unsigned index needs no check for a negative value
    scores = np.zeros((len(node_bounds) - 1, dense.shape[1]))
    found = np.empty(len(parent), np.int32)
    # By symbol, how far the node in hand and its parent lie above their floors.
    own_excess, parent_excess = np.zeros(n_symbols), np.zeros(n_symbols)

    def spread(excess: Floats, node: int, scale: float) -> None:
        for cell in range(cell_start[node], cell_start[node + 1]):
            excess[at(cell_symbol[at(cell)])] = scale * (cell_log[at(cell)] - log_floor[node])

    for tree in range(len(scores)):
        root, spread_parent = node_bounds[tree], -1
        for node in range(root, node_bounds[tree + 1]):
            shared, shift = 0, log_floor[node]
            if node > root:
                above = root + parent[node]
                shared = found[above]
                if shared >= 0:
                    shared = find(index.child_start, index.symbol, shared, symbol[node])
                if shared >= 0 and above != spread_parent:
                    spread(parent_excess, max(spread_parent, 0), 0.0)
                    spread(parent_excess, above, 1.0)
                    spread_parent = above
                shift -= log_floor[above]
            found[node] = shared
            if shared < 0:
                continue
            spread(own_excess, node, 1.0)
            for cell in range(index.cell_start[shared], index.cell_start[shared + 1]):
                target = at(index.cell_symbol[at(cell)])
                change = shift + own_excess[target] - parent_excess[target]
                row = dense_row[at(cell)]
                if row >= 0:
                    for sample in range(dense.shape[1]):
                        scores[at(tree), at(sample)] += change * dense[at(row), at(sample)]
                else:
                    for entry in range(entry_start[at(cell)], entry_start[at(cell + 1)]):
                        scores[at(tree), at(entry_sample[at(entry)])] += change * entry_count[at(entry)]
            spread(own_excess, node, 0.0)
        spread(parent_excess, max(spread_parent, 0), 0.0)
    return scores
