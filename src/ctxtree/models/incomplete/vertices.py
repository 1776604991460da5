"""The nodes that trees are made from, with their training and validation counts."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Codes, Indices, bounds_of, gather_runs
from ctxtree._support.jit import jit
from ctxtree.counting.counts import ContextCounts, count_and_trace
from ctxtree.counting.windows import Windows
from ctxtree.models.incomplete.child_sets import SplitCells
from ctxtree.models.incomplete.estimators import log_tables, never_zero


class Vertices(NamedTuple):
    """A trie as compiled code sees it, laid out as in ContextCounts."""

    parent: Codes
    child_start: Codes
    cell_start: Codes
    cell_symbol: Codes
    cell_parent: Codes


@dataclass(frozen=True, eq=False)
class VertexTrie:
    """The contexts seen, and the vertices among them.

    Every node is a vertex, unless the trie is compressed (section VII): then only the root, the leaves and
    the nodes with several children are.
    """

    counts: ContextCounts
    compressed: bool
    vertices: Vertices
    node_of: Indices  # for each vertex
    cell_of: Indices | None  # for each cell of a vertex, that of `counts`; None if they are the same

    @classmethod
    def of(cls, counts: ContextCounts, compressed: bool) -> Self:
        if not compressed:
            same = Vertices(
                counts.parent, counts.child_start, counts.cell_start, counts.cell_symbol, counts.cell_parent
            )
            return cls(counts, False, same, np.arange(counts.n_nodes), None)
        node_of, head, parent = _compress(counts.child_start)
        old_start = counts.cell_start.astype(np.int64)
        cell_of, cell_start = gather_runs(old_start, node_of)
        # The nodes along an edge have the same symbols, so the one at its head links to the vertex above.
        shift = (cell_start[:-1] - old_start[node_of])[parent]
        cell_parent = counts.cell_parent[gather_runs(old_start, head)[0]] + shift.repeat(np.diff(cell_start))
        cell_parent[: cell_start[1]] = -1
        child_start = 1 + bounds_of(np.diff(counts.child_start)[node_of])
        arrays = parent, child_start, cell_start, counts.cell_symbol[cell_of], cell_parent
        return cls(counts, True, Vertices(*(array.astype(np.int32) for array in arrays)), node_of, cell_of)

    @cached_property
    def vertex_above(self) -> Indices:
        """For each node, the deepest vertex that is a suffix of it."""
        if not self.compressed:
            return self.node_of
        vertex = np.full(self.counts.n_nodes, -1)
        vertex[self.node_of] = np.arange(len(self.node_of))
        for depth in range(1, self.counts.depth + 1):
            level = slice(*self.counts.level_start[depth : depth + 2])
            vertex[level] = np.where(vertex[level] < 0, vertex[self.counts.parent[level]], vertex[level])
        return vertex

    def vertex_cells(self, cells: Codes) -> Codes:
        """Cells of `counts` that belong to vertices, in the numbering of `vertices`."""
        if self.cell_of is None:
            return cells
        numbers = np.empty(len(self.counts.cell_symbol), np.int32)
        numbers[self.cell_of] = np.arange(len(self.cell_of))
        return numbers[cells]


@dataclass(frozen=True, eq=False)
class SplitCounts:
    """Pooled counts for each cell of the vertices, of the first pairs and of the rest."""

    trie: VertexTrie
    train: Codes
    valid: Codes
    arrivals: Codes  # the deepest cell of each validation pair, in order

    @classmethod
    def of(cls, windows: Windows, n_train: int, compressed: bool) -> Self:
        counts, cells = count_and_trace(windows)
        trie = VertexTrie.of(counts, compressed)
        return cls.tallied(trie, trie.vertex_cells(cells), n_train)

    @classmethod
    def tallied(cls, trie: VertexTrie, cells: Codes, n_train: int) -> Self:
        """From the deepest cell of each pair."""
        return cls(trie, *_tally(trie.vertices.cell_parent, cells, n_train), cells[n_train:])

    @property
    def n_symbols(self) -> int:
        return self.trie.counts.n_symbols

    def tallies(self, pseudocount: float) -> SplitCells:
        """These counts under an estimator, for work on sets of children."""
        vertices = self.trie.vertices
        positive = never_zero(pseudocount)
        logs = log_tables(positive, self.n_symbols)
        return SplitCells(
            vertices.cell_start, vertices.cell_parent, self.train, self.valid, logs, positive, self.n_symbols
        )


@jit
def _compress(child_start: Codes) -> tuple[Indices, Indices, Indices]:
    """For each vertex, breadth first: its node, the first node of the edge down to it, and its parent."""
    node_of = np.empty(len(child_start), np.int64)
    head = np.empty(len(child_start), np.int64)
    parent = np.empty(len(child_start), np.int64)
    node_of[0] = 0
    head[0] = 0
    parent[0] = -1
    vertex = 0
    size = 1
    while vertex < size:
        for child in range(child_start[node_of[vertex]], child_start[node_of[vertex] + 1]):
            node = child
            while child_start[node + 1] - child_start[node] == 1:
                node = child_start[node]
            node_of[size] = node
            head[size] = child
            parent[size] = vertex
            size += 1
        vertex += 1
    return node_of[:size], head[:size], parent[:size]


@jit
def _tally(cell_parent: Codes, cells: Codes, n_train: int) -> tuple[Codes, Codes]:
    train = np.zeros(len(cell_parent), np.int32)
    valid = np.zeros(len(cell_parent), np.int32)
    for pair in range(len(cells)):
        train[cells[pair]] += pair < n_train
        valid[cells[pair]] += pair >= n_train
    for cell in range(len(cell_parent) - 1, -1, -1):
        if cell_parent[cell] >= 0:
            train[np.uint32(cell_parent[cell])] += train[cell]
            valid[np.uint32(cell_parent[cell])] += valid[cell]
    return train, valid
