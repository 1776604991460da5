"""One tree with a distribution at each node: what fitting a FixedTree or a SelectedTree leaves."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from ctxtree._support.arrays import Codes, Flags, Floats, Indices, gather_runs, owners_of
from ctxtree._support.checks import check_choice, check_flag, check_integer, check_number
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree.counting.walk import find_each, locate
from ctxtree.counting.windows import Windows
from ctxtree.data.alphabet import Alphabet
from ctxtree.models.fitted import FittedSingleTree, stored_basics
from ctxtree.models.forest import LogTree
from ctxtree.models.tree import Tree


@dataclass(frozen=True, eq=False)
class FittedTree:
    """Nodes and cells lie as in ContextCounts. A context is predicted by the deepest node that it reaches."""

    parent: Codes
    symbol: Codes
    member: Flags  # False within an edge of a compressed trie; such a node repeats the vertex above it
    cell_start: Codes
    cell_symbol: Codes
    cell_count: Codes
    cell_probability: Floats
    floor: Floats  # for each node, the probability of a symbol that has no cell there

    @cached_property
    def child_start(self) -> Codes:
        return np.searchsorted(self.parent, np.arange(len(self.parent) + 1)).astype(np.int32)

    def log_probabilities(self, windows: Windows) -> Floats:
        nodes = self._locate(windows)
        cells = find_each(self.cell_start, self.cell_symbol, nodes, windows.targets)
        values = self.floor[nodes]
        values[cells >= 0] = self.cell_probability[cells[cells >= 0]]
        with np.errstate(divide="ignore"):
            return np.log(values)

    def distributions(self, windows: Windows) -> Floats:
        nodes = self._locate(windows).astype(np.int64)
        result = np.repeat(self.floor[nodes, None], windows.n_symbols, axis=1)
        cells, bounds = gather_runs(self.cell_start, nodes)
        result[owners_of(bounds), self.cell_symbol[cells]] = self.cell_probability[cells]
        return result

    def shown(
        self, alphabet: Alphabet, log_prior: float | None = None, log_posterior: float | None = None
    ) -> Tree:
        """This tree in the user's symbols."""
        nodes = self.parent, self.symbol, self.member, self.cell_start.astype(np.int64)
        cells = self.cell_symbol, self.cell_count.astype(np.float64), self.cell_probability
        return Tree(alphabet, *nodes, *cells, log_prior=log_prior, log_posterior=log_posterior)

    def without_root(self) -> Self:
        """The subtrees of the root's children, side by side. They are fit only for `forest_of`."""
        first = self.cell_start[1]
        nodes = self.parent[1:] - 1, self.symbol[1:], self.member[1:], self.cell_start[1:] - first
        cells = self.cell_symbol[first:], self.cell_count[first:], self.cell_probability[first:]
        return type(self)(*nodes, *cells, self.floor[1:])

    def log_tree(self) -> LogTree | None:
        """None if some symbol has probability 0."""
        if not (self.floor.all() and self.cell_probability.all()):
            return None
        log_floor = np.log(self.floor)
        excess = np.log(self.cell_probability) - log_floor.repeat(np.diff(self.cell_start))
        links = self.parent, self.symbol, self.cell_start, self.cell_symbol
        return LogTree(*links, log_floor, excess, are_changes=False)

    def _locate(self, windows: Windows) -> Codes:
        return locate(self.child_start, self.symbol, windows.stream, windows.positions, windows.lags)

    def state(self) -> State:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_state(cls, state: State, n_symbols: int, depth: int) -> Self:
        parent = stored_array(state["parent"], np.int32, (None,), -1)
        n_nodes = len(parent)
        symbol = stored_array(state["symbol"], np.int32, (n_nodes,), -1, n_symbols)
        linked = n_nodes > 0 and (parent < np.arange(n_nodes)).all() and (parent[1:] >= 0).all()
        expect(linked and (symbol[1:] >= 0).all() and _ascending(parent, symbol), "its tree is malformed")
        deepest = n_nodes - 1
        for _ in range(depth):
            deepest = max(parent[deepest], 0)
        expect(deepest == 0, "its tree is deeper than its depth")
        cell_symbol = stored_array(state["cell_symbol"], np.int32, (None,), 0, n_symbols - 1)
        n_cells = len(cell_symbol)
        cell_start = stored_array(state["cell_start"], np.int32, (n_nodes + 1,), 0, n_cells)
        sizes = np.diff(cell_start)
        expect(sizes.min() >= 0 and sizes.sum() == n_cells, "its counts are out of order")
        owners = owners_of(cell_start)
        expect(_ascending(owners, cell_symbol), "its counts are out of order")
        probability = stored_array(state["cell_probability"], np.float64, (n_cells,), 0, 1)
        floor = stored_array(state["floor"], np.float64, (n_nodes,), 0, 1)
        sums = np.bincount(owners, probability, n_nodes) + floor * (n_symbols - sizes)
        expect(np.allclose(sums, 1), "its probabilities do not sum to 1")
        member = stored_array(state["member"], np.bool_, (n_nodes,))
        count = stored_array(state["cell_count"], np.int32, (n_cells,), 0)
        return cls(parent, symbol, member, cell_start, cell_symbol, count, probability, floor)


@dataclass(eq=False, repr=False)
class _FittedOnTree(FittedSingleTree):
    tree: FittedTree

    def log_probabilities(self, windows: Windows) -> Floats:
        return self.tree.log_probabilities(windows)

    def distributions(self, windows: Windows) -> Floats:
        return self.tree.distributions(windows)

    def log_tree(self) -> LogTree | None:
        return self.tree.log_tree()

    def _state(self) -> State:
        return super()._state() | {"tree": self.tree.state()}


@stored_as("FittedFixedTree")
@dataclass(eq=False, repr=False)
class FittedFixedTree(_FittedOnTree):
    """A tree that was given."""

    complete: bool  # whether it is the n-gram model, of whose nodes only those with data are stored

    def _state(self) -> State:
        return super()._state() | {"complete": self.complete}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        alphabet, depth, start = stored_basics(state)
        tree = FittedTree.from_state(state["tree"], len(alphabet), depth)
        return cls(alphabet, depth, start, tree, check_flag("complete", state["complete"]))


@stored_as("FittedSelectedTree")
@dataclass(eq=False, repr=False)
class FittedSelectedTree(_FittedOnTree):
    """A tree that was selected, and the facts that SelectedTree shows as attributes."""

    objective: float
    method: str
    penalty: float
    n_train: int

    def _state(self) -> State:
        return super()._state() | {
            "objective": self.objective,
            "method": self.method,
            "penalty": self.penalty,
            "n_train": self.n_train,
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        alphabet, depth, start = stored_basics(state)
        return cls(
            alphabet,
            depth,
            start,
            tree=FittedTree.from_state(state["tree"], len(alphabet), depth),
            objective=check_number("objective", state["objective"]),
            method=check_choice("method", state["method"], ("exact", "search")),
            penalty=check_number("penalty", state["penalty"]),
            n_train=check_integer("n_train", state["n_train"], 1),
        )


def _ascending(major: Codes | Indices, minor: Codes) -> bool:
    """Whether the pairs (major, minor) strictly increase."""
    return bool(((np.diff(major) > 0) | ((np.diff(major) == 0) & (np.diff(minor) > 0))).all())
