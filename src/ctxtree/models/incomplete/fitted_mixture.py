"""A mixture of trees in the form that predicts: what a GibbsMixture or a ProgressiveMixture leaves."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ctxtree._support.arrays import Codes, Floats, Indices, bounds_of
from ctxtree._support.checks import check_choice, check_flag, check_integer, check_number
from ctxtree._support.jit import jit
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree.counting.counts import ContextCounts
from ctxtree.counting.walk import find
from ctxtree.counting.windows import Windows
from ctxtree.models.fitted import FittedModel, stored_basics
from ctxtree.models.incomplete.estimators import ADAPTIVE, estimate
from ctxtree.models.incomplete.fitted_tree import FittedTree
from ctxtree.models.incomplete.vertices import VertexTrie, Vertices

_MOST_MASS = 1 + 1e-6  # a probability, with room for rounding


def table_bounds(vertices: Vertices) -> Indices:
    """Where each vertex's table starts in `FittedMixture.tables`."""
    n_rows = np.diff(vertices.child_start).astype(np.int64) + 1
    n_columns = np.diff(vertices.cell_start) + 1
    return bounds_of(n_rows * n_columns)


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
        """P of each target, given its path's last vertex and the chance of a node without data."""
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
        leaving = np.flatnonzero((levels < counts.depth) & (counts.symbol[nodes] != counts.n_symbols))
        is_marker = (
            windows.stream[windows.positions[leaving] - windows.lags[levels[leaving]]] == counts.n_symbols
        )
        uniform = np.zeros(len(nodes))
        uniform[leaving] = np.where(is_marker, self.unvisited_marker, self.unvisited[levels[leaving]])
        return self.trie.vertex_above[nodes], uniform

    def state(self) -> State:
        # Stored counts keep their leaves only, and every leaf is a vertex.
        train = np.zeros(len(self.trie.counts.cell_count))
        train[slice(None) if self.trie.cell_of is None else self.trie.cell_of] = self.train
        return {
            "counts": replace(self.trie.counts, cell_count=train),
            "compressed": self.trie.compressed,
            "pseudocount": None if self.pseudocount == ADAPTIVE else self.pseudocount,
            "mass": self.mass,
            "tables": self.tables,
            "unvisited": self.unvisited,
            "unvisited_marker": self.unvisited_marker,
        }

    @classmethod
    def from_state(cls, state: State, n_symbols: int, depth: int) -> Self:
        counts = state["counts"]
        matching = (
            isinstance(counts, ContextCounts) and counts.n_symbols == n_symbols and counts.depth == depth
        )
        expect(matching and len(counts.cell_count) and counts.totals[0] < 2**31, "its counts do not fit it")
        trie = VertexTrie.of(counts, check_flag("compressed", state["compressed"]))
        train = counts.cell_count if trie.cell_of is None else counts.cell_count[trie.cell_of]
        tables = stored_array(state["tables"], np.float64, (None,), 0, _MOST_MASS)
        expect(len(tables) in (0, table_bounds(trie.vertices)[-1]), "its tables do not fit its tree")
        pseudocount = state["pseudocount"]
        return cls(
            trie,
            train.astype(np.int32),
            ADAPTIVE if pseudocount is None else check_number("pseudocount", pseudocount, 0),
            stored_array(state["mass"], np.float64, (len(trie.node_of),), 0, _MOST_MASS),
            tables,
            stored_array(state["unvisited"], np.float64, (depth,), 0, 1),
            check_number("unvisited_marker", state["unvisited_marker"], 0, 1),
        )


@dataclass(eq=False, repr=False)
class FittedMixtureModel(FittedModel):
    """A mixture, its likeliest tree, and the facts that the estimator shows as attributes."""

    mixture: FittedMixture
    tree: FittedTree
    log_prior: float  # of that tree
    log_posterior: float
    method: str
    mc_error: float
    node_weight: float
    n_train: int
    beta: float

    def log_probabilities(self, windows: Windows) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.mixture.probabilities(windows))

    def distributions(self, windows: Windows) -> Floats:
        return self.mixture.distributions(windows)

    def _state(self) -> State:
        return super()._state() | {
            "mixture": self.mixture.state(),
            "tree": self.tree.state(),
            "log_prior": self.log_prior,
            "log_posterior": self.log_posterior,
            "method": self.method,
            "mc_error": self.mc_error,
            "node_weight": self.node_weight,
            "n_train": self.n_train,
        }

    @classmethod
    def _from_state_at(cls, state: State, beta: float) -> Self:
        alphabet, depth, start = stored_basics(state)
        return cls(
            alphabet,
            depth,
            start,
            mixture=FittedMixture.from_state(state["mixture"], len(alphabet), depth),
            tree=FittedTree.from_state(state["tree"], len(alphabet), depth),
            log_prior=check_number("log_prior", state["log_prior"], high=0),
            log_posterior=check_number("log_posterior", state["log_posterior"], high=0),
            method=check_choice("method", state["method"], ("exact", "sample")),
            mc_error=check_number("mc_error", state["mc_error"], 0),
            node_weight=check_number("node_weight", state["node_weight"], 0, 1),
            n_train=check_integer("n_train", state["n_train"], 1),
            beta=beta,
        )


@stored_as("FittedGibbsMixture")
class FittedGibbsMixture(FittedMixtureModel):
    """The trees weighted by their validation likelihood to the power β."""

    def _state(self) -> State:
        return super()._state() | {"beta": self.beta}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        return cls._from_state_at(state, check_number("beta", state["beta"], 0))


@stored_as("FittedProgressiveMixture")
class FittedProgressiveMixture(FittedMixtureModel):
    """The mean of the Bayesian mixtures along the validation pairs. Its β is always 1."""

    @classmethod
    def _from_state(cls, state: State) -> Self:
        return cls._from_state_at(state, 1.0)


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
        vertex = ends[query]
        child = cell = -1
        total = uniform[query] * mass[vertex] / n_symbols
        share = 1 - uniform[query]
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
            child = vertex
            vertex = parent[vertex]
            share = 1.0
        result[query] = min(total, 1.0)
    return result
