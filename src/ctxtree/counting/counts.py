"""The trie of contexts that were seen, with the counts of the symbols that followed each."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ctxtree.arrays import Codes, Floats, Indices, owners_of
from ctxtree.counting import build, walk
from ctxtree.counting.windows import Windows
from ctxtree.errors import LimitError
from ctxtree.limits import MAX_ALPHABET, MAX_DEPTH, require_memory
from ctxtree.state import State, expect, stored_array


@dataclass(frozen=True, eq=False)
class ContextCounts:
    """Nodes lie in breadth-first order, siblings by symbol, from the root at 0.

    A cell is a node together with a symbol seen after it. Cells lie in the order of their nodes, then by
    symbol. Counts are pooled: a node counts every window that passes through it. A node reached by the
    start marker (code `n_symbols`) has no children.
    """

    n_symbols: int
    level_start: Indices  # the nodes of depth d are level_start[d] … level_start[d + 1] - 1
    parent: Codes  # -1 at the root
    symbol: Codes  # the older symbol that a node adds to its parent; -1 at the root
    child_start: Codes  # the children of s are child_start[s] … child_start[s + 1] - 1
    cell_start: Codes  # likewise its cells
    cell_symbol: Codes
    cell_count: Floats
    cell_parent: Codes  # the parent node's cell for the same symbol; -1 at the root

    @property
    def depth(self) -> int:
        return len(self.level_start) - 2

    @property
    def n_nodes(self) -> int:
        return len(self.parent)

    @cached_property
    def cell_node(self) -> Indices:
        """The node of each cell."""
        return owners_of(self.cell_start.astype(np.int64))

    @cached_property
    def totals(self) -> Floats:
        """The sum of each node's counts."""
        return np.bincount(self.cell_node, self.cell_count, self.n_nodes).astype(np.float64, copy=False)

    def context(self, node: int) -> tuple[int, ...]:
        """A node's codes in time order."""
        codes = []
        while node > 0:
            codes.append(int(self.symbol[node]))
            node = self.parent[node]
        return tuple(codes)

    def locate(self, windows: Windows) -> Codes:
        """The deepest node on each window's path."""
        return walk.locate(self.child_start, self.symbol, windows.stream, windows.positions, windows.lags)

    def locate_cells(self, windows: Windows) -> Codes:
        """The cell of each window's target at its deepest node, or -1."""
        return walk.find_each(self.cell_start, self.cell_symbol, self.locate(windows), windows.targets)

    def leaf_cells(self) -> Codes:
        """The cells of the nodes that have no children: one for each distinct window."""
        is_leaf = self.child_start[1:] == self.child_start[:-1]
        return np.flatnonzero(np.repeat(is_leaf, np.diff(self.cell_start))).astype(np.int32)

    def tally(self, leaf_cells: Codes, weights: Floats | None = None) -> Floats:
        """Counts for every cell from some of the windows, given as their cells from `count_and_trace`."""
        counts = np.bincount(leaf_cells, weights, len(self.cell_symbol)).astype(np.float64, copy=False)
        walk.add_upwards(self.cell_parent, counts)
        return counts

    def leaf_rows(self) -> tuple[Codes, Floats]:
        """The distinct windows, as in `Windows.rows`, and their counts. These determine all the rest."""
        cells = self.leaf_cells()
        nodes = self.cell_node[cells]
        rows = np.full((len(cells), self.depth + 1), self.n_symbols, np.int32)
        rows[:, -1] = self.cell_symbol[cells]
        for depth in range(self.depth, 0, -1):
            here = np.flatnonzero(nodes >= self.level_start[depth])
            rows[here, self.depth - depth] = self.symbol[nodes[here]]
            nodes[here] = self.parent[nodes[here]]
        return rows, self.cell_count[cells]

    def merged(self, *others: Self) -> "ContextCounts":
        """The sum of tables with one depth and alphabet."""
        rows, counts = zip(*(table.leaf_rows() for table in (self, *others)), strict=True)
        return count(Windows.from_rows(np.concatenate(rows), self.n_symbols), np.concatenate(counts))

    def _state(self) -> State:
        rows, counts = self.leaf_rows()
        return {"n_symbols": self.n_symbols, "windows": rows, "counts": counts}

    @classmethod
    def _from_state(cls, state: State) -> "ContextCounts":
        n_symbols = state["n_symbols"]
        expect(type(n_symbols) is int and 0 < n_symbols <= MAX_ALPHABET + 2, "its counts have no alphabet")
        rows = stored_array(state["windows"], np.int32, (None, None), 0, n_symbols)
        expect(0 < rows.shape[1] <= MAX_DEPTH + 1, "its depth is out of range")
        padding = rows == n_symbols
        expect(
            not padding[:, -1].any() and (padding[:, :-1] >= padding[:, 1:]).all(), "a window is malformed"
        )
        return count(
            Windows.from_rows(rows, n_symbols), stored_array(state["counts"], np.float64, (len(rows),), 0)
        )


def count(windows: Windows, weights: Floats | None = None) -> ContextCounts:
    """Count all the windows together, each with its weight if there are any."""
    if weights is not None:
        return count_and_trace(windows, weights)[0]
    layout = _layout(windows)
    keys = build.pack(windows.stream, windows.positions, windows.lags, layout)
    if keys.shape[1] == 1:
        keys.reshape(-1).sort()
    else:
        keys = keys[np.lexsort(keys.T[::-1])]
    return _from_sorted(keys, np.empty(0), layout, windows.n_symbols)[0]


def count_and_trace(windows: Windows, weights: Floats | None = None) -> tuple[ContextCounts, Codes]:
    """As `count`, and also the deepest cell of each window."""
    layout = _layout(windows)
    keys = build.pack(windows.stream, windows.positions, windows.lags, layout)
    order = np.argsort(keys[:, 0]) if keys.shape[1] == 1 else np.lexsort(keys.T[::-1])
    ordered = np.empty(0) if weights is None else np.asarray(weights, np.float64)[order]
    counts, sorted_cells = _from_sorted(keys.take(order, axis=0), ordered, layout, windows.n_symbols, True)
    cells = np.empty_like(sorted_cells)
    cells[order] = sorted_cells
    return counts, cells


def _layout(windows: Windows) -> Indices:
    """For each context level and then the target: its word of the key, its shift there and its mask."""
    bits = windows.n_symbols.bit_length()
    per_word = 63 // bits
    word, place = np.divmod(np.arange(windows.depth + 1), per_word)
    require_memory(
        len(windows) * 16 * (word[-1] + 2),
        f"counting {len(windows):,} positions",
        "fit in pieces, or on less",
    )
    return np.stack([word, (per_word - 1 - place) * bits, np.full_like(word, 2**bits - 1)], axis=1)


def _from_sorted(
    keys: Indices, weights: Floats, layout: Indices, n_symbols: int, trace: bool = False
) -> tuple[ContextCounts, Codes]:
    shared, nodes_at, distinct = build.survey(keys, layout, n_symbols)
    most_cells = int(np.minimum(nodes_at * n_symbols, distinct).sum())
    what, way_out = f"a tree of {nodes_at.sum():,} contexts", "use a smaller depth"
    if most_cells >= 2**31 - 1:
        raise LimitError(f"{what} is past the limit of 2^31 counts; {way_out}")
    require_memory(40 * nodes_at.sum(), what, way_out)
    level_start = np.concatenate([[0], np.cumsum(nodes_at)])
    parent, symbol, child_start, first_key = build.link_nodes(keys, layout, n_symbols, shared, level_start)
    *cells, traced = build.fill_cells(
        keys, weights, layout, n_symbols, shared, child_start, first_key, most_cells, trace
    )
    return ContextCounts(n_symbols, level_start, parent, symbol, child_start, *cells), traced  # type: ignore[arg-type]
