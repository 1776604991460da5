"""Compiled steps from windows to the arrays of ContextCounts.

A window is packed into a key of one or more words: the nearest context symbol first, the target last. Sorted
keys visit the trie depth first. `layout` gives each field's word, shift and mask.
"""

import numpy as np
from numpy.typing import NDArray

from ctxtree.arrays import Codes, Floats, Indices
from ctxtree.jit import jit, jit_inline


@jit
def pack(stream: Codes, positions: Indices, lags: Indices, layout: Indices) -> Indices:
    depth = len(lags)
    keys = np.empty((len(positions), layout[depth, 0] + 1), np.int64)
    for window in range(len(positions)):
        position = positions[window]
        word = key = 0
        for level in range(depth + 1):
            if layout[level, 0] != word:
                keys[window, word] = key
                word, key = word + 1, 0
            code = stream[np.uint64(position - (lags[level] if level < depth else 0))]
            key |= np.int64(code) << layout[level, 1]
        keys[window, word] = key
    return keys


@jit_inline
def _field(keys: Indices, row: int, layout: Indices, level: int) -> int:
    value: int = keys[np.uint64(row), np.uint64(layout[level, 0])] >> layout[level, 1] & layout[level, 2]
    return value


@jit
def survey(keys: Indices, layout: Indices, marker: int) -> tuple[NDArray[np.int8], Indices, int]:
    """How many fields each key shares with the one before, the nodes at each depth, and the distinct keys."""
    depth = len(layout) - 1
    shared = np.empty(len(keys), np.int8)
    nodes_at = np.empty(depth + 1, np.int64)
    for level in range(depth + 1):
        nodes_at[level] = level == 0
    distinct = 0
    for row in range(len(keys)):
        same = 0
        if row > 0:
            # Not stopping at the first difference leaves no branch to mispredict.
            equal = True
            for level in range(depth + 1):
                word = np.uint64(layout[level, 0])
                equal &= (keys[row, word] ^ keys[row - 1, word]) >> layout[level, 1] == 0
                same += equal
        shared[row] = same
        distinct += same <= depth
        for level in range(same, depth):
            nodes_at[level + 1] += 1
            if _field(keys, row, layout, level) == marker:
                break
    return shared, nodes_at, distinct


@jit
def link_nodes(
    keys: Indices, layout: Indices, marker: int, shared: NDArray[np.int8], level_start: Indices
) -> tuple[Codes, Codes, Codes, Indices]:
    """Each node's parent, symbol, first child and first key."""
    depth = len(layout) - 1
    n_nodes = level_start[depth + 1]
    parent = np.empty(n_nodes, np.int32)
    symbol = np.empty(n_nodes, np.int32)
    child_start = np.empty(n_nodes + 1, np.int32)
    first_key = np.empty(n_nodes, np.int64)
    following = np.empty(depth + 2, np.int64)
    for level in range(depth + 2):
        following[level] = level_start[level]
    parent[0] = symbol[0] = -1
    first_key[0] = 0
    following[0] = child_start[0] = 1
    child_start[n_nodes] = n_nodes
    for row in range(len(keys)):
        for level in range(shared[row], depth):
            node = following[level + 1]
            following[level + 1] += 1
            parent[node] = following[level] - 1
            symbol[node] = _field(keys, row, layout, level)
            child_start[node] = following[level + 2]
            first_key[node] = row
            if symbol[node] == marker:
                break
    return parent, symbol, child_start, first_key


@jit_inline
def _sort_prefix(values: Codes, size: int) -> None:
    """Shell sort: the lists are mostly tiny, and NumPy's sort takes seconds to compile."""
    gap = 1
    while gap * 9 < size:
        gap = 3 * gap + 1
    while gap > 0:
        for at in range(gap, size):
            value, hole = values[at], at
            while hole >= gap and values[hole - gap] > value:
                values[hole] = values[hole - gap]
                hole -= gap
            values[hole] = value
        gap //= 3


@jit
def fill_cells(
    keys: Indices,
    weights: Floats,
    layout: Indices,
    n_symbols: int,
    shared: NDArray[np.int8],
    child_start: Codes,
    first_key: Indices,
    most_cells: int,
    trace: bool,
) -> tuple[Codes, Codes, Floats, Codes, Codes]:
    """Cells from the leaves upwards, written backwards since their number is known only at the end."""
    depth = len(layout) - 1
    n_nodes = len(first_key)
    cell_start = np.empty(n_nodes + 1, np.int32)
    cell_symbol = np.empty(most_cells, np.int32)
    cell_count = np.empty(most_cells, np.float64)
    cell_parent = np.empty(most_cells, np.int32)
    traced = np.empty(len(keys) if trace else 0, np.int32)
    present = np.empty(n_symbols + 1, np.int32)
    seen_at = np.empty(n_symbols, np.int32)
    cell_of = np.empty(n_symbols, np.int32)
    for symbol in range(n_symbols):
        seen_at[symbol] = -1
    cell_start[n_nodes] = free = most_cells
    for node in range(n_nodes - 1, -1, -1):
        first, stop = cell_start[child_start[node]], cell_start[child_start[node + 1]]
        if first < stop:
            size = 0
            for cell in range(first, stop):
                present[size] = symbol = cell_symbol[cell]
                size += seen_at[symbol] != node
                seen_at[symbol] = node
            _sort_prefix(present, size)
            free -= size
            for at in range(size):
                cell_symbol[free + at] = present[at]
                cell_count[free + at] = 0.0
                cell_of[present[at]] = free + at
            for cell in range(first, stop):
                cell_parent[cell] = above = cell_of[cell_symbol[cell]]
                cell_count[above] += cell_count[cell]
        elif len(keys) > 0:
            first_row = first_key[node]
            stop_row = first_row + 1
            free -= 1
            while stop_row < len(keys) and shared[stop_row] >= depth:
                free -= shared[stop_row] == depth
                stop_row += 1
            cell = free - 1
            for row in range(first_row, stop_row):
                if shared[row] <= depth:
                    cell += 1
                    cell_symbol[cell] = _field(keys, row, layout, depth)
                    cell_count[cell] = 0.0
                cell_count[cell] += weights[row] if len(weights) else 1.0
                if trace:
                    traced[row] = cell
        cell_start[node] = free
    for cell in range(free, most_cells):
        cell_parent[cell] = cell_parent[cell] - free if cell >= cell_start[1] else -1
    for node in range(n_nodes + 1):
        cell_start[node] -= free
    for row in range(len(traced)):
        traced[row] -= free
    return cell_start, cell_symbol[free:], cell_count[free:], cell_parent[free:], traced
