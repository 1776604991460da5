"""Compiled look-ups in the arrays of ContextCounts."""

import numpy as np

from ctxtree._support.arrays import Codes, Floats, Indices
from ctxtree._support.jit import jit, jit_inline


@jit_inline
def find(starts: Codes, symbols: Codes, node: int, wanted: int) -> int:
    """A node's child (given `child_start` and `symbol`) or cell (`cell_start`, `cell_symbol`), or -1."""
    low: int = starts[node]
    size = starts[node + 1] - low
    if size == 0:
        return -1
    while size > 1:
        half = size >> 1
        low += half * (symbols[np.uint64(low + half)] <= wanted)
        size -= half
    return low if symbols[low] == wanted else -1


@jit
def find_each(starts: Codes, symbols: Codes, nodes: Codes, wanted: Codes) -> Codes:
    found = np.empty(len(nodes), np.int32)
    for at in range(len(nodes)):
        found[at] = find(starts, symbols, nodes[at], wanted[at])
    return found


@jit
def locate(child_start: Codes, symbol: Codes, stream: Codes, positions: Indices, lags: Indices) -> Codes:
    nodes = np.empty(len(positions), np.int32)
    for window in range(len(positions)):
        node = 0
        for lag in lags:
            child = find(child_start, symbol, node, stream[positions[window] - lag])
            if child < 0:
                break
            node = child
        nodes[window] = node
    return nodes


@jit
def add_upwards(parent: Codes, values: Floats) -> None:
    """Add each value into its parent's, deepest first."""
    for at in range(len(parent) - 1, -1, -1):
        if parent[at] >= 0:
            values[parent[at]] += values[at]
