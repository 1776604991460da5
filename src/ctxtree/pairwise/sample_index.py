"""Several samples of pairs, indexed by context: for each node and cell, its count in each sample."""

from typing import NamedTuple

import numpy as np

from ctxtree.arrays import Codes, Indices, bounds_of
from ctxtree.counting.counts import count_and_trace
from ctxtree.counting.windows import Windows
from ctxtree.jit import jit_bare
from ctxtree.lanes import WIDTH

_DENSE_SHARE = 8  # a feature that one sample in this many has gets a full row, for vector instructions
_at = np.uint64  # an unsigned index needs no check for a negative value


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


class _Held(NamedTuple):
    """The features of each sample in turn."""

    start: Indices
    rows: Codes  # a feature and its count
    holders: Codes  # for each feature, how many samples have it


def index_of(samples: Windows) -> SampleIndex:
    """An index of the windows, with one sample for each of their items."""
    counts, cells = count_and_trace(samples)
    n_cells, n_samples = len(counts.cell_symbol), len(samples.item_bounds) - 1
    node_feature = (n_cells + counts.cell_node).astype(np.int32)
    # NumPy makes the large arrays, because it asks for huge pages.
    held = _Held(
        np.zeros(n_samples + 1, np.int64),
        np.empty((2 * (samples.depth + 1) * len(cells) + 1, 2), np.int32),
        np.zeros(n_cells + counts.n_nodes, np.int32),
    )
    _list_features(
        counts.cell_parent, node_feature, cells, samples.item_bounds, np.zeros_like(held.holders), held
    )

    common, width = (held.holders - 1) > n_samples // _DENSE_SHARE, -(-n_samples // WIDTH) * WIDTH
    dense_row = np.cumsum(common, dtype=np.int32) * common - 1
    entry_start, n_dense = bounds_of(held.holders * ~common), int(common.sum())
    first_dense = (entry_start[-1] // WIDTH + 1) * WIDTH
    values, entry_sample = (
        np.zeros(first_dense + n_dense * width, np.int32),
        np.empty(first_dense + 1, np.int32),
    )
    following = entry_start[:-1].copy()
    following[common] = first_dense + np.arange(n_dense) * width
    _invert(held, following, values, entry_sample)
    trie = counts.child_start, counts.symbol, counts.cell_start, counts.cell_symbol
    dense = values[first_dense:].reshape(n_dense, width)
    return SampleIndex(*trie, dense_row, dense, entry_start, entry_sample, values[:first_dense], n_samples)


@jit_bare
def _list_features(
    cell_parent: Codes, node_feature: Codes, cells: Codes, bounds: Indices, tally: Codes, held: _Held
) -> None:
    start, rows, holders = held
    size = 0
    for sample in range(len(bounds) - 1):
        for window in range(bounds[sample], bounds[sample + 1]):
            cell = cells[_at(window)]
            while cell >= 0:
                rows[_at(size), 0] = cell
                size += tally[_at(cell)] == 0
                tally[_at(cell)] += 1
                cell = cell_parent[_at(cell)]
        for entry in range(start[sample], size):
            cell = rows[_at(entry), 0]
            rows[_at(size), 0] = node = node_feature[_at(cell)]
            size += tally[_at(node)] == 0
            tally[_at(node)] += tally[_at(cell)]
        for entry in range(start[sample], size):
            feature = _at(rows[_at(entry), 0])
            rows[_at(entry), 1], tally[feature] = tally[feature], 0
            holders[feature] += 1
        start[sample + 1] = size


@jit_bare
def _invert(held: _Held, following: Indices, values: Codes, entry_sample: Codes) -> None:
    """`following` is each feature's next entry in `values`, or its dense row, which lies past all entries."""
    first_dense = len(entry_sample) - 1
    for sample in range(len(held.start) - 1):
        for entry in range(held.start[sample], held.start[sample + 1]):
            feature, count = _at(held.rows[_at(entry), 0]), held.rows[_at(entry), 1]
            place = following[feature]
            is_dense = place >= first_dense  # a branch on this would often be mispredicted
            following[feature] = place + 1 - is_dense
            values[_at(place + sample * is_dense)] = count
            entry_sample[_at(min(place, first_dense))] = sample
