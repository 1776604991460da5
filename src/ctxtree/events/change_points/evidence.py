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

# The columns of a node's running state: its count, and the logarithms of G, of its children's Υ, and of Υ.
_COUNT = 0
_LOG_LEAF = 1
_LOG_CHILDREN = 2
_LOG_MIXED = 3
_N_COLUMNS = 4
_NEGLIGIBLE_GAP = 37  # between two logarithms: past it, the smaller term is lost in rounding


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
        self._bounds = bounds
        every_count = np.arange(len(windows) + 1.0)
        self._trie = _Trie(
            parent=counts.parent,
            is_leaf=np.diff(counts.child_start) == 0,
            cell_node=counts.cell_node,
            cell_parent=counts.cell_parent,
            of_cell=gammaln(every_count + prior),
            of_node=gammaln(every_count + prior * n_symbols),
            log_stop=np.log1p(-epsilon),
            log_split=np.log(epsilon),
        )

    def among(self, grid: Indices, n_jobs: int | None) -> Floats:
        """Entry (i, j) is the log-evidence of the units from `grid[i]` up to `grid[j]`, for i < j."""
        trie = self._trie
        cells, counts, block_bounds = self._blocks(grid)
        result = np.full((len(grid), len(grid)), -np.inf)

        def fill_row(first: int) -> None:
            seen = np.zeros(len(trie.cell_node), np.int64)
            nodes = np.zeros((len(trie.parent), _N_COLUMNS))
            _sweep(trie, cells, counts, block_bounds[first:], seen, nodes, result[first, first + 1 :])

        list(map_threads(fill_row, range(len(grid) - 1), n_jobs))
        return result

    def _blocks(self, grid: Indices) -> tuple[Indices, Indices, Indices]:
        """The cells and counts between each two neighbouring points, end to end, and their bounds."""
        tally = np.zeros(len(self._trie.cell_node), np.int64)
        block_cells = []
        block_counts = []
        for start, stop in pairwise(self._bounds[grid]):
            cells, counts = _counted(self._leaf_cells[start:stop], self._trie.cell_parent, tally)
            # Cells lie in the order of their nodes, so backwards a child comes before its parent.
            backwards = np.argsort(-cells)
            block_cells.append(cells[backwards])
            block_counts.append(counts[backwards])
        bounds = bounds_of([len(cells) for cells in block_cells])
        return np.concatenate(block_cells), np.concatenate(block_counts), bounds


@jit
def _counted(leaves: Codes, cell_parent: Codes, tally: Indices) -> tuple[Indices, Indices]:
    """The cells that some windows pass through, and how often. `tally` is zeros, and is left so."""
    cells = np.empty(len(tally), np.int64)
    size = 0
    for leaf in leaves:
        if tally[leaf] == 0:
            cells[size] = leaf
            size += 1
        tally[leaf] += 1
    for at in range(size):
        cell = cell_parent[cells[at]]
        while cell >= 0:
            if tally[cell] == 0:
                cells[size] = cell
                size += 1
            tally[cell] += tally[cells[at]]
            cell = cell_parent[cell]
    counts = np.empty(size, np.int64)
    for at in range(size):
        counts[at] = tally[cells[at]]
        tally[cells[at]] = 0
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
    """Add block after block, and note the log-evidence after each. `seen` and `nodes` start as zeros."""
    for block in range(len(result)):
        for at in range(bounds[block], bounds[block + 1]):
            cell = ix(cells[ix(at)])
            count = counts[ix(at)]
            node = ix(trie.cell_node[cell])
            total = np.int64(nodes[node, _COUNT])
            nodes[node, _LOG_LEAF] += (
                trie.of_cell[ix(seen[cell] + count)]
                - trie.of_cell[ix(seen[cell])]
                - trie.of_node[ix(total + count)]
                + trie.of_node[ix(total)]
            )
            nodes[node, _COUNT] += count
            seen[cell] += count
            # After a node's last cell in this block, its Υ is mixed anew and passed up.
            if at + 1 == bounds[block + 1] or ix(trie.cell_node[ix(cells[ix(at + 1)])]) != node:
                mixed = nodes[node, _LOG_LEAF]
                if not trie.is_leaf[node]:
                    stop = trie.log_stop + mixed
                    split = trie.log_split + nodes[node, _LOG_CHILDREN]
                    gap = abs(stop - split)
                    mixed = max(stop, split) + (np.log1p(np.exp(-gap)) if gap < _NEGLIGIBLE_GAP else 0.0)
                if node > 0:
                    nodes[ix(trie.parent[node]), _LOG_CHILDREN] += mixed - nodes[node, _LOG_MIXED]
                nodes[node, _LOG_MIXED] = mixed
        result[block] = nodes[0, _LOG_MIXED]
