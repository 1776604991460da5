"""A fitted mixture of trees, in the form that predicts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ctxtree._support.arrays import Codes, Floats, Indices, bounds_of
from ctxtree._support.checks import check_flag, check_number
from ctxtree._support.jit import jit
from ctxtree._support.state import State, expect, stored_array
from ctxtree.counting.counts import ContextCounts
from ctxtree.counting.walk import find
from ctxtree.counting.windows import Windows
from ctxtree.models.incomplete.estimators import ADAPTIVE, estimate
from ctxtree.models.incomplete.vertices import VertexTrie, Vertices


def table_bounds(vertices: Vertices) -> Indices:
    """Where each vertex's table starts in `FittedMixture.tables`."""
    return bounds_of(
        (np.diff(vertices.child_start).astype(np.int64) + 1) * (np.diff(vertices.cell_start) + 1)
    )


@dataclass(frozen=True, eq=False)
class FittedMixture:
    """A prediction adds up, along the context's path, each vertex's estimator over the trees that stop there.

    With pooled counts a vertex has one estimator, and the masses say the rest. With residual counts it has a
    table: a row for each child, summed over the trees that lack it, and a last row summed over all the trees
    that hold the vertex. The columns are its cells, and then its floor.
    """

    trie: VertexTrie
    train: Codes
    pseudocount: float
    mass: Floats  # the probability that each vertex is in the tree
    tables: Floats  # empty for pooled counts
    unvisited: Floats  # as in TreePrior
    unvisited_marker: float

    def probabilities(self, windows: Windows) -> Floats:
        return self.at(*self._ends(windows), windows.targets)

    def distributions(self, windows: Windows) -> Floats:
        size = windows.n_symbols
        ends, uniform = self._ends(windows)
        targets = np.tile(np.arange(size, dtype=np.int32), len(windows))
        return self.at(ends.repeat(size), uniform.repeat(size), targets).reshape(-1, size)

    def at(self, ends: Indices, uniform: Floats, targets: Codes) -> Floats:
        """The probability of each target, where a path ends at a vertex and then goes this far astray."""
        mixture = self.mass, *self._estimators, self.tables, self._table_start, self.trie.counts.n_symbols
        return _mix(self.trie.vertices, *mixture, ends, uniform, targets)

    @cached_property
    def _estimators(self) -> tuple[Floats, Floats]:
        return estimate(
            self.trie.vertices.cell_start, self.train, self.pseudocount, self.trie.counts.n_symbols
        )

    @cached_property
    def _table_start(self) -> Indices:
        return table_bounds(self.trie.vertices) if len(self.tables) else np.empty(0, np.int64)

    def _ends(self, windows: Windows) -> tuple[Indices, Floats]:
        """Each path's last vertex, and the probability that the tree goes on to a node without data."""
        counts = self.trie.counts
        nodes = counts.locate(windows)
        levels = np.searchsorted(counts.level_start, nodes, side="right") - 1
        astray = np.flatnonzero((levels < counts.depth) & (counts.symbol[nodes] != counts.n_symbols))
        is_marker = (
            windows.stream[windows.positions[astray] - windows.lags[levels[astray]]] == counts.n_symbols
        )
        uniform = np.zeros(len(nodes))
        uniform[astray] = np.where(is_marker, self.unvisited_marker, self.unvisited[levels[astray]])
        return self.trie.vertex_above[nodes], uniform

    def state(self) -> State:
        # Stored counts keep their leaves only, and every leaf is a vertex.
        train = np.zeros(len(self.trie.counts.cell_count))
        train[slice(None) if self.trie.cell_of is None else self.trie.cell_of] = self.train
        return {
            "counts": replace(self.trie.counts, cell_count=train),
            "compressed": self.trie.compressed,
            "pseudocount": None if self.pseudocount == ADAPTIVE else self.pseudocount,
        } | {name: getattr(self, name) for name in ("mass", "tables", "unvisited", "unvisited_marker")}

    @classmethod
    def from_state(cls, state: State, n_symbols: int, depth: int) -> Self:
        counts = state["counts"]
        matching = (
            isinstance(counts, ContextCounts) and counts.n_symbols == n_symbols and counts.depth == depth
        )
        expect(matching and len(counts.cell_count) and counts.totals[0] < 2**31, "its counts do not fit it")
        trie = VertexTrie.of(counts, check_flag("compressed", state["compressed"]))
        train = counts.cell_count if trie.cell_of is None else counts.cell_count[trie.cell_of]
        tables = stored_array(state["tables"], np.float64, (None,), 0, 1 + 1e-6)
        expect(len(tables) in (0, table_bounds(trie.vertices)[-1]), "its tables do not fit its tree")
        pseudocount = state["pseudocount"]
        return cls(
            trie,
            train.astype(np.int32),
            ADAPTIVE if pseudocount is None else check_number("pseudocount", pseudocount, 0),
            stored_array(state["mass"], np.float64, (len(trie.node_of),), 0, 1 + 1e-6),
            tables,
            stored_array(state["unvisited"], np.float64, (depth,), 0, 1),
            check_number("unvisited_marker", state["unvisited_marker"], 0, 1),
        )


@jit
def _mix(
    vertices: Vertices,
    mass: Floats,
    probability: Floats,
    floor: Floats,
    tables: Floats,
    table_start: Indices,
    n_symbols: int,
    ends: Indices,
    uniform: Floats,
    targets: Codes,
) -> Floats:
    parent, child_start, cell_start, cell_symbol, cell_parent = vertices
    result = np.empty(len(ends))
    for query in range(len(ends)):
        vertex, child, cell = ends[query], -1, -1
        total, share = uniform[query] * mass[vertex] / n_symbols, 1 - uniform[query]
        while vertex >= 0:
            cell = cell_parent[cell] if cell >= 0 else find(cell_start, cell_symbol, vertex, targets[query])
            if len(tables):
                n_cells = cell_start[vertex + 1] - cell_start[vertex]
                row = (child if child >= 0 else child_start[vertex + 1]) - child_start[vertex]
                column = cell - cell_start[vertex] if cell >= 0 else n_cells
                total += share * tables[table_start[vertex] + row * (n_cells + 1) + column]
            else:
                stopping = max(mass[vertex] - (mass[child] if child >= 0 else 0.0), 0.0)
                total += share * stopping * (probability[cell] if cell >= 0 else floor[vertex])
            vertex, child, share = parent[vertex], vertex, 1.0
        result[query] = min(total, 1.0)
    return result
