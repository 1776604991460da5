"""Several samples of pairs, indexed by context: for each node and cell, its count in each sample."""

from typing import NamedTuple

import numpy as np

from ctxtree.arrays import Codes, Indices
from ctxtree.counting.counts import count_and_trace
from ctxtree.counting.windows import Windows
from ctxtree.jit import jit
from ctxtree.lanes import WIDTH

_DENSE_SHARE = 8  # a feature that one sample in this many has gets a full row, for vector instructions


class SampleIndex(NamedTuple):
    """The trie of several samples, with each feature's count in each. Features are cells, and then nodes."""

    child_start: Codes
    symbol: Codes
    cell_start: Codes
    cell_symbol: Codes
    dense_row: Codes  # for each feature, its row of `dense`, or -1 if it has entries instead
    dense: Codes  # its rows are whole numbers of lanes
    entry_start: Indices
    entry_sample: Codes
    entry_count: Codes
    n_samples: int


def index_of(samples: Windows) -> SampleIndex:
    """An index of the windows, with one sample for each of their items."""
    counts, cells = count_and_trace(samples)
    n_cells, n_samples = len(counts.cell_symbol), len(samples.item_bounds) - 1
    node_feature = (n_cells + counts.cell_node).astype(np.int32)
    features = _features(counts.cell_parent, node_feature, cells, samples.item_bounds, samples.depth)
    trie = counts.child_start, counts.symbol, counts.cell_start, counts.cell_symbol
    inverted = _invert(*features, n_cells + counts.n_nodes)
    return SampleIndex._make((*trie, *inverted, n_samples))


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
) -> tuple[Codes, Codes, Indices, Codes, Codes]:
    at, n_samples = np.uint32, len(start) - 1
    holders, dense_row = np.zeros(n_features, np.int32), np.zeros(n_features, np.int32)
    for entry in range(len(feature)):
        holders[at(feature[entry])] += 1
    entry_start, n_dense = np.zeros(n_features + 2, np.int64), 0
    for one in range(n_features):
        common = (holders[one] - 1) * _DENSE_SHARE > n_samples
        dense_row[one] = n_dense if common else -1
        n_dense += common
        entry_start[one + 2] = entry_start[one + 1] + (0 if common else holders[one])
    dense = np.zeros((n_dense, -(-n_samples // WIDTH) * WIDTH), np.int32)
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
