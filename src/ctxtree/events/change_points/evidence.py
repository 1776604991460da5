"""The CTW evidence of every stretch between two points of a grid."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from ctxtree._support.arrays import Codes, Flags, Floats, Indices, bounds_of
from ctxtree._support.jit import ix, jit, jit_bare
from ctxtree._support.threads import map_threads
from ctxtree.counting.counts import count_and_trace
from ctxtree.counting.windows import Windows


class _Trie(NamedTuple):
    parent: Codes
    is_leaf: Flags
    cell_node: Indices
    cell_parent: Codes
    of_cell: Floats  # log Γ(n + prior), for each count n
    of_node: Floats  # log Γ(n + all the priors)
    log_stop: float
    log_split: float


class Evidence:
    """Unit u has the windows from `bounds[u]` up to `bounds[u + 1]`."""

    def __init__(
        self, windows: Windows, bounds: Indices, epsilon: float, prior: float, n_symbols: int
    ) -> None:
        counts, self._leaf_cells = count_and_trace(windows)
        numbers, self._bounds = np.arange(len(windows) + 1.0), bounds
        tables = gammaln(numbers + prior), gammaln(numbers + prior * n_symbols)
        self._trie = _Trie(
            counts.parent,
            np.diff(counts.child_start) == 0,
            counts.cell_node,
            counts.cell_parent,
            *tables,
            np.log1p(-epsilon),
            np.log(epsilon),
        )

    def among(self, grid: Indices, n_jobs: int | None) -> Floats:
        """Entry (i, j) is the log-evidence of the units from `grid[i]` up to `grid[j]`, for i < j."""
        trie, result = self._trie, np.full((len(grid), len(grid)), -np.inf)
        tally = np.zeros(len(trie.cell_node), np.int64)
        blocks = [
            _counted(self._leaf_cells[a:b], trie.cell_parent, tally) for a, b in pairwise(self._bounds[grid])
        ]
        # Cells lie in the order of their nodes, so backwards a child comes before its parent.
        orders = [np.argsort(-cells) for cells, _ in blocks]
        cells, counts = (
            np.concatenate([block[at][order] for block, order in zip(blocks, orders, strict=True)])
            for at in range(2)
        )
        bounds = bounds_of(list(map(len, orders)))

        def row(first: int) -> None:
            state = np.zeros(len(trie.cell_node), np.int64), np.zeros((len(trie.parent), 4))
            _sweep(trie, cells, counts, bounds[first:], *state, result[first, first + 1 :])

        list(map_threads(row, range(len(grid) - 1), n_jobs))
        return result


@jit
def _counted(leaves: Codes, cell_parent: Codes, tally: Indices) -> tuple[Indices, Indices]:
    """The cells that some windows pass through, and how often. `tally` is zeros, and is left so."""
    cells, size = np.empty(len(tally), np.int64), 0
    for leaf in leaves:
        if tally[leaf] == 0:
            cells[size], size = leaf, size + 1
        tally[leaf] += 1
    for at in range(size):
        cell = cell_parent[cells[at]]
        while cell >= 0:
            if tally[cell] == 0:
                cells[size], size = cell, size + 1
            tally[cell] += tally[cells[at]]
            cell = cell_parent[cell]
    counts = np.empty(size, np.int64)
    for at in range(size):
        counts[at], tally[cells[at]] = tally[cells[at]], 0
    return cells[:size].copy(), counts


@jit_bare
def _sweep(
    trie: _Trie,
    cells: Indices,
    counts: Indices,
    bounds: Indices,
    seen: Indices,
    nodes: Floats,
    result: Floats,
) -> None:
    """Add block after block. A node has its count, and the logarithms of G, of its children's Υ, and of Υ."""
    for block in range(len(result)):
        for at in range(bounds[block], bounds[block + 1]):
            cell, count = ix(cells[ix(at)]), counts[ix(at)]
            node = ix(trie.cell_node[cell])
            total = np.int64(nodes[node, 0])
            nodes[node, 1] += (
                trie.of_cell[ix(seen[cell] + count)]
                - trie.of_cell[ix(seen[cell])]
                - trie.of_node[ix(total + count)]
                + trie.of_node[ix(total)]
            )
            nodes[node, 0] += count
            seen[cell] += count
            if at + 1 == bounds[block + 1] or ix(trie.cell_node[ix(cells[ix(at + 1)])]) != node:
                mixed = nodes[node, 1]
                if not trie.is_leaf[node]:
                    stop, split = trie.log_stop + mixed, trie.log_split + nodes[node, 2]
                    mixed = max(stop, split) + (
                        np.log1p(np.exp(-abs(stop - split))) if abs(stop - split) < 37 else 0.0
                    )
                if node > 0:
                    nodes[ix(trie.parent[node]), 2] += mixed - nodes[node, 3]
                nodes[node, 3] = mixed
        result[block] = nodes[0, 3]
