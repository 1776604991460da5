"""Items indexed by context, for scoring: each node's and each cell's count in each item.

The kernel has lists of its own (postings.py), since it needs every entry linked to the one above it.
"""

from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Codes, Indices, bounds_of
from ctxtree._support.jit import ix, jit_bare
from ctxtree._support.simd import WIDTH
from ctxtree.counting.counts import TrieLinks, count_and_trace
from ctxtree.counting.windows import Windows

_DENSE_SHARE = 8  # a feature that one item in this many has gets a full row, for vector instructions


class ItemIndex(NamedTuple):
    """The trie of several items, with each feature's count in each. Features are cells, and then nodes."""

    links: TrieLinks
    dense_row: Codes  # for each feature, its row of `dense`, or -1 if it has entries instead
    dense: Codes  # its rows are whole SIMD vectors
    entry_start: Indices
    entry_item: Codes
    entry_count: Codes
    n_items: int


class _ItemFeatures(NamedTuple):
    """The features of each item in turn."""

    start: Indices
    rows: Codes  # a feature and its count
    n_items_with: Codes  # for each feature, how many items have it


def index_of(windows: Windows) -> ItemIndex:
    """An index of the items that own these windows."""
    counts, cells = count_and_trace(windows)
    n_cells = len(counts.cell_symbol)
    n_items = len(windows.item_bounds) - 1
    node_feature = (n_cells + counts.cell_node).astype(np.int32)
    # NumPy makes the large arrays, because it asks for huge pages.
    features = _ItemFeatures(
        np.zeros(n_items + 1, np.int64),
        np.empty((2 * (windows.depth + 1) * len(cells) + 1, 2), np.int32),
        np.zeros(n_cells + counts.n_nodes, np.int32),
    )
    _list_features(
        counts.cell_parent,
        node_feature,
        cells,
        windows.item_bounds,
        np.zeros_like(features.n_items_with),
        features,
    )

    common = (features.n_items_with - 1) > n_items // _DENSE_SHARE
    width = -(-n_items // WIDTH) * WIDTH  # rounded up to whole vectors
    n_dense = int(common.sum())
    dense_row = np.where(common, np.cumsum(common, dtype=np.int32) - 1, -1)
    entry_start = bounds_of(np.where(common, 0, features.n_items_with))
    first_dense = (entry_start[-1] // WIDTH + 1) * WIDTH
    values = np.zeros(first_dense + n_dense * width, np.int32)
    entry_item = np.empty(first_dense + 1, np.int32)
    following = entry_start[:-1].copy()
    following[common] = first_dense + np.arange(n_dense) * width
    _invert(features, following, values, entry_item)
    dense = values[first_dense:].reshape(n_dense, width)
    return ItemIndex(counts.links, dense_row, dense, entry_start, entry_item, values[:first_dense], n_items)


@jit_bare
def _list_features(
    cell_parent: Codes,
    node_feature: Codes,
    cells: Codes,
    bounds: Indices,
    tally: Codes,
    features: _ItemFeatures,
) -> None:
    """A row is always written, and kept only if its feature is new: that needs no branch."""
    start, rows, n_items_with = features
    size = 0
    for item in range(len(bounds) - 1):
        for window in range(bounds[item], bounds[item + 1]):
            cell = cells[ix(window)]
            while cell >= 0:
                rows[ix(size), 0] = cell
                size += tally[ix(cell)] == 0
                tally[ix(cell)] += 1
                cell = cell_parent[ix(cell)]
        for entry in range(start[item], size):
            cell = rows[ix(entry), 0]
            node = node_feature[ix(cell)]
            rows[ix(size), 0] = node
            size += tally[ix(node)] == 0
            tally[ix(node)] += tally[ix(cell)]
        for entry in range(start[item], size):
            feature = ix(rows[ix(entry), 0])
            rows[ix(entry), 1] = tally[feature]
            tally[feature] = 0
            n_items_with[feature] += 1
        start[item + 1] = size


@jit_bare
def _invert(features: _ItemFeatures, following: Indices, values: Codes, entry_item: Codes) -> None:
    """`following` is each feature's next entry in `values`, or its dense row, which lies past all entries."""
    first_dense = len(entry_item) - 1
    for item in range(len(features.start) - 1):
        for entry in range(features.start[item], features.start[item + 1]):
            feature = ix(features.rows[ix(entry), 0])
            count = features.rows[ix(entry), 1]
            place = following[feature]
            is_dense = place >= first_dense  # a branch on this would often be mispredicted
            following[feature] = place + 1 - is_dense
            values[ix(place + item * is_dense)] = count
            entry_item[ix(min(place, first_dense))] = item
