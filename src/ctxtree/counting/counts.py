"""The trie of contexts that were seen, with the counts of the symbols that followed each."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Codes, Floats, Indices, bounds_of, owners_of, sums_by
from ctxtree._support.limits import MAX_ALPHABET, MAX_DEPTH, require_memory
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree.counting import build, walk
from ctxtree.counting.windows import Windows
from ctxtree.errors import LimitError

# For the checks of memory.
_BYTES_A_KEY_WORD = 16  # a word and its sorted copy
_BYTES_A_NODE = 40
_LOW_BITS = 31  # the 63 bits of a key's word are sorted in two pieces, which part here


class TrieLinks(NamedTuple):
    """What compiled code needs to find a child or a cell of ContextCounts."""

    child_start: Codes
    symbol: Codes
    cell_start: Codes
    cell_symbol: Codes


@stored_as("ContextCounts")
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

    @property
    def links(self) -> TrieLinks:
        return TrieLinks(self.child_start, self.symbol, self.cell_start, self.cell_symbol)

    @cached_property
    def cell_node(self) -> Indices:
        """The node of each cell."""
        return owners_of(self.cell_start)

    @cached_property
    def totals(self) -> Floats:
        """The sum of each node's counts."""
        return sums_by(self.cell_node, self.cell_count, self.n_nodes)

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
        counts = sums_by(leaf_cells, weights, len(self.cell_symbol))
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
        padded_first = (padding[:, :-1] >= padding[:, 1:]).all()
        expect(padded_first and not padding[:, -1].any(), "a window is malformed")
        counts = stored_array(state["counts"], np.float64, (len(rows),), 0)
        return count(Windows.from_rows(rows, n_symbols), counts)


def count(windows: Windows, weights: Floats | None = None) -> ContextCounts:
    """Count all the windows together, each with its weight if there are any."""
    if weights is not None:
        return count_and_trace(windows, weights)[0]
    layout = _layout(windows)
    keys = _packed(windows, layout)
    if keys.shape[1] == 1:
        keys.reshape(-1).sort()
    else:
        keys = keys.take(_order(keys, layout), axis=0)
    return _from_sorted(keys, np.empty(0), layout, windows.n_symbols)[0]


def count_and_trace(windows: Windows, weights: Floats | None = None) -> tuple[ContextCounts, Codes]:
    """As `count`, and also the deepest cell of each window."""
    layout = _layout(windows)
    keys = _packed(windows, layout)
    order = _order(keys, layout)
    ordered = np.empty(0) if weights is None else np.asarray(weights, np.float64)[order]
    counts, sorted_cells = _from_sorted(
        keys.take(order, axis=0), ordered, layout, windows.n_symbols, trace=True
    )
    cells = np.empty_like(sorted_cells)
    cells[order] = sorted_cells
    return counts, cells


def _layout(windows: Windows) -> Indices:
    """For each context level and then the target: its word of the key, its shift there and its mask."""
    bits = windows.n_symbols.bit_length()
    per_word = 63 // bits
    word, place = np.divmod(np.arange(windows.depth + 1), per_word)
    require_memory(
        len(windows) * _BYTES_A_KEY_WORD * (word[-1] + 2),
        f"counting {len(windows):,} positions",
        "fit in pieces, or on less",
    )
    return np.stack([word, (per_word - 1 - place) * bits, np.full_like(word, 2**bits - 1)], axis=1)


def _packed(windows: Windows, layout: Indices) -> Indices:
    keys = np.empty((len(windows), layout[-1, 0] + 1), np.int64)
    build.pack(windows.stream, windows.positions, windows.lags, layout, keys)
    return keys


def _order(keys: Indices, layout: Indices) -> Indices:
    """The order of the keys. Ties are broken 32 bits at a time, as lexsort has no vector code."""
    spare = layout[-1, 1]
    if keys.shape[1] == 1 and len(keys) <= 2**spare:  # sorting with the index in the key beats argsort
        indexed = keys[:, 0] | np.arange(len(keys))
        indexed.sort()
        return np.asarray(indexed & (2**spare - 1))
    order = np.argsort(keys[:, 0])
    pieces = [(word, low) for word in range(1, keys.shape[1]) for low in (_LOW_BITS, 0)]
    if pieces and spare >= _LOW_BITS:
        pieces.pop()
    if not pieces:
        return order
    places = np.arange(len(keys))
    values = keys[order, 0]
    for word, low in pieces:
        differs = np.ones(len(values) + 1, bool)
        differs[1:-1] = values[1:] != values[:-1]
        tied = np.flatnonzero(~(differs[1:] & differs[:-1]))
        places = places[tied]
        rows = order[places]
        piece = (keys[rows, word] >> low) & (2**32 - 1)
        values = (np.cumsum(differs[tied]) << 32) | piece  # each run of ties keeps its place
        within = np.argsort(values)
        order[places] = rows[within]
        values = values[within]
    return order


def _from_sorted(
    keys: Indices, weights: Floats, layout: Indices, n_symbols: int, trace: bool = False
) -> tuple[ContextCounts, Codes]:
    shared = np.empty(len(keys), np.int8)
    opened = np.zeros(len(layout) + 1, np.int64)
    field_ends = 64 * (layout[:, 0] + 1) - layout[:, 1]  # in bits from the start of the key
    alike = field_ends.searchsorted(64 * np.arange(keys.shape[1])[:, None] + np.arange(65), "right")
    distinct = build.survey(keys, layout, n_symbols, alike.astype(np.int8), shared, opened)
    nodes_at = np.concatenate([[1], np.cumsum(opened[:-2])])
    n_nodes = int(nodes_at.sum())
    most_cells = int(np.minimum(nodes_at * n_symbols, distinct).sum())
    what = f"a tree of {n_nodes:,} contexts"
    way_out = "use a smaller depth"
    if most_cells >= 2**31 - 1:
        raise LimitError(f"{what} is past the limit of 2^31 counts; {way_out}")
    require_memory(_BYTES_A_NODE * n_nodes, what, way_out)

    level_start = bounds_of(nodes_at)
    first_key = np.empty(n_nodes, np.int64)
    parent = np.empty(n_nodes, np.int32)
    symbol = np.empty(n_nodes, np.int32)
    child_start = np.empty(n_nodes + 1, np.int32)
    cell_start = np.empty(n_nodes + 1, np.int32)
    build.link_nodes(
        keys, layout, n_symbols, shared, level_start.copy(), parent, symbol, child_start, first_key
    )

    cell_symbol = np.empty(most_cells, np.int32)
    cell_count = np.empty(most_cells)
    cell_parent = np.empty(most_cells, np.int32)
    scratch = np.full((3, n_symbols + 1), -1, np.int32)
    traced = np.empty(len(keys) if trace else 0, np.int32)
    unused = build.fill_cells(
        keys,
        weights,
        layout,
        shared,
        child_start,
        first_key,
        scratch,
        cell_start,
        cell_symbol,
        cell_count,
        cell_parent,
        traced,
    )
    # The cells were written backwards from the end of their arrays.
    cell_symbol = cell_symbol[unused:]
    cell_count = cell_count[unused:]
    cell_parent = cell_parent[unused:]
    for indices in (cell_start, cell_parent, traced):
        indices -= unused
    cell_parent[: cell_start[1]] = -1
    counts = ContextCounts(
        n_symbols, level_start, parent, symbol, child_start, cell_start, cell_symbol, cell_count, cell_parent
    )
    return counts, traced
