"""For each node and cell of a trie that several items share, the list of items that have it."""

from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Codes, Floats, Indices
from ctxtree._support.jit import ix, jit, jit_bare, jit_part
from ctxtree._support.limits import MAX_DEPTH
from ctxtree._support.simd import prefetch
from ctxtree.counting.counts import ContextCounts, count_and_trace
from ctxtree.counting.windows import Windows
from ctxtree.errors import LimitError

# For each node or cell: its parent, a cell's node, the last item to reach it (from 1), that item's place in
# its list, where the list starts, and whether it is filled out.
_PARENT, _NODE, _LAST, _PLACE, _FIRST, _FULL, _N_FIELDS = range(7)
# Rows are prefetched for this many levels: the deepest a whole lead of windows ahead, the next a step less.
_PREFETCHED_LEVELS = 3
_PREFETCH_LEAD = 12
_PREFETCH_STEP = 4


class Postings(NamedTuple):
    """An entry is one item at one node, or at one cell. Each list is in item order.

    The root lists every item. A list that would hold most of the list above it holds all of it, with zero
    counts, so that loops over the two need no indirection.
    """

    node_first: Indices  # the entries of node s are node_first[s] … node_first[s + 1] - 1
    node_above: Codes  # the same item's entry at the parent node; -1 at the root
    node_item: Codes
    cell_first: Indices
    cell_above: Codes  # the same item's entry at the cell's node
    cell_count: Floats


def count_by_item(windows: Windows) -> tuple[ContextCounts, Postings]:
    """The joint trie and its lists."""
    counts, leaf_cells = count_and_trace(windows)
    return counts, postings_of(counts, leaf_cells, windows.item_bounds, 1.0)


def postings_of(counts: ContextCounts, leaf_cells: Codes, item_bounds: Indices, fill_from: float) -> Postings:
    """A list with the share `fill_from` of the one above is filled out."""
    # What the loops know of one node or cell shares a cache line, as they visit them in no order.
    nodes = np.zeros((counts.n_nodes, _N_FIELDS), np.int32)
    cells = np.zeros((len(counts.cell_symbol), _N_FIELDS), np.int32)
    nodes[:, _PARENT] = counts.parent
    cells[:, _PARENT] = counts.cell_parent
    cells[:, _NODE] = counts.cell_node
    node_first = np.zeros(len(nodes) + 1, np.int64)
    cell_first = np.zeros(len(cells) + 1, np.int64)
    _measure(nodes, cells, leaf_cells, item_bounds, fill_from, node_first, cell_first)
    if node_first[-1] + cell_first[-1] >= 2**31:
        raise LimitError(
            "one block of items has more than 2^31 counts; use a smaller depth, or shorter items"
        )
    node_above = np.empty(node_first[-1], np.int32)
    node_item = np.empty(node_first[-1], np.int32)
    cell_above = np.empty(cell_first[-1], np.int32)
    cell_count = np.zeros(cell_first[-1])
    lists = Postings(node_first, node_above, node_item, cell_first, cell_above, cell_count)
    _fill(nodes, cells, leaf_cells, item_bounds, lists, np.empty(MAX_DEPTH + 1, np.int64))
    return lists


@jit_part
def _look_ahead(nodes: Codes, cells: Codes, leaf_cells: Codes, window: int) -> None:
    """Ask for the rows of later windows, one level nearer the root for each step that they come closer."""
    for levels in range(_PREFETCHED_LEVELS):
        at = leaf_cells[ix(min(window + _PREFETCH_LEAD - _PREFETCH_STEP * levels, len(leaf_cells) - 1))]
        for _ in range(levels):
            prefetch(nodes, cells[ix(at), _NODE] * _N_FIELDS)
            at = max(cells[ix(at), _PARENT], 0)
        prefetch(cells, at * _N_FIELDS)


@jit_bare
def _measure(
    nodes: Codes,
    cells: Codes,
    leaf_cells: Codes,
    bounds: Indices,
    fill_from: float,
    node_first: Indices,
    cell_first: Indices,
) -> None:
    """The size of every list, and where it starts."""
    n_items = len(bounds) - 1
    for item in range(n_items):
        for window in range(bounds[item], bounds[item + 1]):
            _look_ahead(nodes, cells, leaf_cells, window)
            at = leaf_cells[window]
            while at >= 0 and cells[ix(at), _LAST] != item + 1:
                cell = cells[ix(at)]
                node = nodes[ix(cell[_NODE])]
                cell[_PLACE] += 1
                node[_PLACE] += node[_LAST] != item + 1
                cell[_LAST] = item + 1
                node[_LAST] = item + 1
                at = cell[_PARENT]
    node_first[1] = n_items
    for rows, first, owner, start in (nodes, node_first, _PARENT, 1), (cells, cell_first, _NODE, 0):
        for at in range(start, len(rows)):
            row = rows[at]
            above = node_first[row[owner] + 1] - node_first[row[owner]]
            row[_FULL] = row[_PLACE] >= fill_from * above
            first[at + 1] = first[at] + (above if row[_FULL] else row[_PLACE])
            row[_FIRST] = first[at]
            row[_LAST] = 0
            row[_PLACE] = -1


@jit_bare
def _fill(
    nodes: Codes, cells: Codes, leaf_cells: Codes, bounds: Indices, lists: Postings, path: Indices
) -> None:
    for rows, first, above, owner in (
        (nodes, lists.node_first, lists.node_above, _PARENT),
        (cells, lists.cell_first, lists.cell_above, _NODE),
    ):
        for at in range(len(rows)):
            if rows[at, _FULL]:
                for place in range(first[at + 1] - first[at]):
                    above[first[at] + place] = nodes[rows[at, owner], _FIRST] + place
    for item in range(len(bounds) - 1):
        nodes[0, _LAST] = item + 1
        nodes[0, _PLACE] = item
        lists.node_above[item] = -1
        lists.node_item[item] = item
        for window in range(bounds[item], bounds[item + 1]):
            _look_ahead(nodes, cells, leaf_cells, window)
            at = leaf_cells[window]
            n_new = 0
            while at >= 0:
                cell = cells[ix(at)]
                if cell[_LAST] == item + 1:
                    lists.cell_count[ix(cell[_FIRST] + cell[_PLACE])] += 1.0
                else:
                    path[n_new] = at
                    n_new += 1
                at = cell[_PARENT]
            for step in range(n_new - 1, -1, -1):
                cell = cells[ix(path[step])]
                node = nodes[ix(cell[_NODE])]
                if node[_LAST] != item + 1:
                    parent = nodes[ix(node[_PARENT])]
                    node[_PLACE] = parent[_PLACE] if node[_FULL] else node[_PLACE] + 1
                    lists.node_above[ix(node[_FIRST] + node[_PLACE])] = parent[_FIRST] + parent[_PLACE]
                cell[_LAST] = item + 1
                node[_LAST] = item + 1
                cell[_PLACE] = node[_PLACE] if cell[_FULL] else cell[_PLACE] + 1
                lists.cell_above[ix(cell[_FIRST] + cell[_PLACE])] = node[_FIRST] + node[_PLACE]
                lists.cell_count[ix(cell[_FIRST] + cell[_PLACE])] = 1.0
    for entry in range(len(bounds) - 1, len(lists.node_item)):
        lists.node_item[entry] = lists.node_item[ix(lists.node_above[entry])]


def joint_first(lists: Postings) -> Codes:
    """Where each list starts, when the cells' entries follow the nodes'."""
    parts = lists.node_first[:-1], lists.cell_first + lists.node_first[-1]
    return np.concatenate(parts, dtype=np.int32, casting="same_kind")


def places_above(counts: ContextCounts, lists: Postings, slack: int) -> Codes:
    """For the nodes' entries and then the cells', the item's place in the list above. The root has none."""
    places = np.concatenate([lists.node_above, lists.cell_above, np.zeros(slack, np.int32)])
    _from_start(places, lists.node_first[1:], counts.parent[1:], lists.node_first)
    owners = counts.cell_node.astype(np.int32)  # one compiled version serves both calls
    _from_start(places[len(lists.node_above) :], lists.cell_first, owners, lists.node_first)
    return places


@jit_bare
def _from_start(above: Codes, first: Indices, owner: Codes, node_first: Indices) -> None:
    run = 0
    for entry in range(first[0], first[-1]):
        run += entry == first[ix(run + 1)]  # no list is empty, and short loops would be mispredicted
        above[ix(entry)] -= node_first[ix(owner[ix(run)])]


@jit
def greatest_in_lists(values: Floats, first: Codes) -> Floats:
    """As np.maximum.reduceat for values of 0 or more, which is slow on short lists."""
    greatest = np.empty(len(first) - 1)
    for run in range(len(greatest)):
        largest = 0.0
        for at in range(first[run], first[run + 1]):
            largest = max(largest, values[np.uint64(at)])
        greatest[run] = largest
    return greatest
