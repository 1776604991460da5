"""For each node and cell of a trie that several items share, the list of items that have it."""

from typing import NamedTuple

import numpy as np

from ctxtree.arrays import Codes, Floats, Indices
from ctxtree.counting.counts import ContextCounts, count_and_trace
from ctxtree.counting.walk import add_upwards
from ctxtree.counting.windows import Windows
from ctxtree.jit import jit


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


def count_by_item(windows: Windows, fill_from: float = 1.0) -> tuple[ContextCounts, Postings]:
    """The joint trie and its lists. A list with the share `fill_from` of the one above is filled out."""
    counts, leaf_cells = count_and_trace(windows)
    return counts, postings_of(counts, leaf_cells, windows.item_bounds, fill_from)


def postings_of(counts: ContextCounts, leaf_cells: Codes, item_bounds: Indices, fill_from: float) -> Postings:
    trie = (counts.parent, counts.cell_node, counts.cell_parent, leaf_cells, item_bounds)
    *lists, cell_count, cell_chain = _fill(*trie, *_list_bounds(*trie, fill_from))
    add_upwards(cell_chain, cell_count)
    return Postings(*lists, cell_count)  # type: ignore[arg-type, call-arg]


@jit
def _filled(size: int, value: int) -> Codes:
    array = np.empty(size, np.int32)
    for at in range(size):
        array[at] = value
    return array


@jit
def _list_bounds(
    parent: Codes,
    cell_node: Indices,
    cell_parent: Codes,
    leaf_cells: Codes,
    bounds: Indices,
    fill_from: float,
) -> tuple[Indices, Indices]:
    node_last, cell_last = _filled(len(parent), -1), _filled(len(cell_node), -1)
    node_size, cell_size = _filled(len(parent), 0), _filled(len(cell_node), 0)
    for item in range(len(bounds) - 1):
        for window in range(bounds[item], bounds[item + 1]):
            cell = leaf_cells[window]
            while cell >= 0 and cell_last[cell] != item:
                node = cell_node[cell]
                cell_size[cell] += 1
                node_size[node] += node_last[node] != item
                cell_last[cell] = node_last[node] = item
                cell = cell_parent[cell]
    node_first, cell_first = np.empty(len(parent) + 1, np.int64), np.empty(len(cell_node) + 1, np.int64)
    node_first[0] = cell_first[0] = 0
    node_first[1] = node_size[0] = len(bounds) - 1
    for node in range(1, len(parent)):
        above = node_size[parent[node]]
        node_size[node] = above if node_size[node] >= fill_from * above else node_size[node]
        node_first[node + 1] = node_first[node] + node_size[node]
    for cell in range(len(cell_node)):
        above = node_size[cell_node[cell]]
        cell_first[cell + 1] = cell_first[cell] + (
            above if cell_size[cell] >= fill_from * above else cell_size[cell]
        )
    return node_first, cell_first


@jit
def _fill(
    parent: Codes,
    cell_node: Indices,
    cell_parent: Codes,
    leaf_cells: Codes,
    bounds: Indices,
    node_first: Indices,
    cell_first: Indices,
) -> tuple[Indices, Codes, Codes, Indices, Codes, Floats, Codes]:
    n_nodes, n_cells = len(parent), len(cell_node)
    node_above, node_item = _filled(node_first[n_nodes], -1), _filled(node_first[n_nodes], 0)
    cell_above, cell_chain = _filled(cell_first[n_cells], 0), _filled(cell_first[n_cells], -1)
    cell_count = np.zeros(cell_first[n_cells])
    node_full, cell_full = _filled(n_nodes, 0), _filled(n_cells, 0)
    for node in range(1, n_nodes):
        size, above = node_first[node + 1] - node_first[node], node_first[parent[node]]
        node_full[node] = size == node_first[parent[node] + 1] - above
        for place in range(size):
            node_above[node_first[node] + place] = above + place
    for cell in range(n_cells):
        size, above = cell_first[cell + 1] - cell_first[cell], node_first[cell_node[cell]]
        cell_full[cell] = size == node_first[cell_node[cell] + 1] - above
        for place in range(size):
            cell_above[cell_first[cell] + place] = above + place

    node_last, cell_last = _filled(n_nodes, -1), _filled(n_cells, -1)
    node_place, cell_place = _filled(n_nodes, -1), _filled(n_cells, -1)
    path = _filled(128, 0)
    for item in range(len(bounds) - 1):
        node_last[0] = node_place[0] = node_item[item] = item
        for window in range(bounds[item], bounds[item + 1]):
            cell, n_new = leaf_cells[window], 0
            while cell >= 0 and cell_last[cell] != item:
                path[n_new] = cell
                cell, n_new = cell_parent[cell], n_new + 1
            entry = cell_first[cell] + cell_place[cell] if cell >= 0 else -1
            for step in range(n_new - 1, -1, -1):
                cell = path[step]
                node = cell_node[cell]
                if node_last[node] != item:
                    up = parent[node]
                    node_place[node] = node_place[up] if node_full[node] else node_place[node] + 1
                    node_above[node_first[node] + node_place[node]] = node_first[up] + node_place[up]
                cell_last[cell] = node_last[node] = item
                cell_place[cell] = node_place[node] if cell_full[cell] else cell_place[cell] + 1
                chained, entry = entry, cell_first[cell] + cell_place[cell]
                cell_chain[entry] = chained
                cell_above[entry] = node_first[node] + node_place[node]
            cell_count[entry] += 1.0
    for entry in range(node_first[1], len(node_item)):
        node_item[entry] = node_item[node_above[entry]]
    return node_first, node_above, node_item, cell_first, cell_above, cell_count, cell_chain


@jit
def greatest_in_lists(values: Floats, first: Indices) -> Floats:
    """As np.maximum.reduceat for values of 0 or more, which is slow on short lists."""
    greatest = np.empty(len(first) - 1)
    for run in range(len(greatest)):
        largest = 0.0
        for at in range(first[run], first[run + 1]):
            largest = max(largest, values[np.uint64(at)])
        greatest[run] = largest
    return greatest
