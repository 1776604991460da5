"""How a Tree is held: flat arrays, and a rule for the nodes of a complete tree that are not stored."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from ctxtree._support.arrays import Array, Codes, Flags, Floats, Indices
from ctxtree.data.alphabet import Alphabet

Context: TypeAlias = tuple[Hashable, ...]


@dataclass(frozen=True, eq=False)
class Completion:
    """The nodes of a complete tree that are not stored: the other children of each split, and theirs.

    A child for the start marker is in the tree only if it is stored.
    """

    split: Flags  # for each stored node
    open_levels: Flags  # for each depth from 0 to the model's: whether a node that is not stored splits

    def splits(self, node: int, depth: int) -> bool:
        """Whether a node splits. Node -1 is one that is not stored."""
        return bool(self.split[node] if node >= 0 else self.open_levels[depth])


class Sizes(NamedTuple):
    n_nodes: int
    n_leaves: int
    depth: int


@dataclass(frozen=True, eq=False, repr=False)
class TreeNodes:
    # Stored nodes lie in breadth-first order, siblings by symbol, with cells as in ContextCounts.
    _alphabet: Alphabet
    _parent: Codes
    _symbol: Codes
    _member: Flags  # False for a node that only lies on the way to others, as in a compressed trie
    _cell_start: Indices
    _cell_symbol: Codes
    _cell_count: Floats
    _cell_probability: Floats
    _completion: Completion | None = None
    log_prior: float | None = None
    log_posterior: float | None = None

    @cached_property
    def _child_start(self) -> Array:
        return np.searchsorted(self._parent, np.arange(len(self._parent) + 1))

    @cached_property
    def _levels(self) -> Indices:
        """The depth of each stored node."""
        starts = [0, 1]
        while starts[-1] < len(self._parent):
            starts.append(int(self._child_start[starts[-1]]))
        return np.repeat(np.arange(len(starts) - 1), np.diff(starts))

    @cached_property
    def _splits_at(self) -> list[int]:
        """The splits at each depth of a complete tree, in Python's integers since they can be vast."""
        assert self._completion is not None
        open_levels = self._completion.open_levels
        n_children = self._alphabet.n_context_symbols
        splits_at = np.bincount(self._levels[self._completion.split], minlength=len(open_levels)).tolist()
        stored_at = np.bincount(
            self._levels[self._symbol != self._alphabet.marker], minlength=len(open_levels)
        )
        for level in range(1, len(open_levels)):
            if open_levels[level]:
                splits_at[level] += splits_at[level - 1] * n_children - int(stored_at[level])
        return list(splits_at)

    @cached_property
    def _sizes(self) -> Sizes:
        if self._completion is None:
            n_leaves = int((np.diff(self._child_start) == 0).sum())
            return Sizes(int(self._member.sum()), n_leaves, int(self._levels[-1]))
        n_splits = sum(self._splits_at)
        n_starts = int((self._symbol == self._alphabet.marker).sum())
        n_nodes = 1 + n_splits * self._alphabet.n_context_symbols + n_starts
        return Sizes(n_nodes, n_nodes - n_splits, sum(splits > 0 for splits in self._splits_at))

    def _children(self, node: int) -> range:
        return range(self._child_start[node], self._child_start[node + 1]) if node >= 0 else range(0)

    def _walk(self, node: int = 0, codes: tuple[int, ...] = ()) -> Iterator[tuple[Context, bool]]:
        """Each context from this node down, and whether it is a leaf. Node -1 is one that is not stored."""
        alphabet = self._alphabet
        completion = self._completion
        children = {int(self._symbol[child]): child for child in self._children(node)}
        if completion and codes[:1] != (alphabet.marker,) and completion.splits(node, len(codes)):
            children = dict.fromkeys(range(alphabet.n_context_symbols), -1) | children
        if node < 0 or self._member[node]:
            yield alphabet.decode(codes), not children
        for code, child in children.items():
            yield from self._walk(child, (code, *codes))
