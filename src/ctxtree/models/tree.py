"""A context tree in flat arrays, shown in the user's own symbols."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, Self, TypeAlias

import numpy as np

from ctxtree.alphabet import Alphabet
from ctxtree.arrays import Array, Codes, Flags, Floats, Indices, gather_runs
from ctxtree.counting.counts import ContextCounts
from ctxtree.models import drawing

Context: TypeAlias = tuple[Hashable, ...]


@dataclass(frozen=True, eq=False)
class Completion:
    """The nodes of a complete tree that are not stored: the other children of each split, and theirs."""

    split: Flags  # for each stored node
    open_levels: Flags  # for each depth from 0 to the model's: whether a node that is not stored splits
    padded: bool  # whether a split has a child for the start marker, which is always a leaf

    def splits(self, node: int, depth: int) -> bool:
        """Whether a node splits. Node -1 is one that is not stored."""
        return bool(self.split[node] if node >= 0 else self.open_levels[depth])


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """A set of contexts, each a tuple of symbols in time order; the root is `()`.

    Models make trees: see their `tree_`. Use `contexts`, `leaves`, `len`, `depth`, `prior` and `posterior`
    (None where the model has none), and print a tree to see its counts and probabilities.
    """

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

    @classmethod
    def _from_counts(
        cls,
        alphabet: Alphabet,
        counts: ContextCounts,
        member: Flags,
        *,
        cell_count: Floats | None = None,
        cell_probability: Floats | None = None,
        log_prior: float | None = None,
        log_posterior: float | None = None,
    ) -> Self:
        """The incomplete tree of the nodes flagged in `member`.

        `cell_count` (such as residual counts) and `cell_probability` have a value for every cell of `counts`.
        They default to its own counts and to relative frequencies.
        """
        stored = member.copy()
        stored[0] = True
        for depth in range(counts.depth, 0, -1):
            level = slice(*counts.level_start[depth : depth + 2])
            stored[counts.parent[level][stored[level]]] = True
        nodes = np.flatnonzero(stored)
        parent = np.searchsorted(nodes, counts.parent[nodes]).astype(np.int32)
        parent[0] = -1
        cells, bounds = gather_runs(counts.cell_start.astype(np.int64), nodes)
        shown = (counts.cell_count if cell_count is None else cell_count)[cells]
        if cell_probability is None:
            owners = np.repeat(np.arange(len(nodes)), np.diff(bounds))
            probability = shown / np.maximum(np.bincount(owners, shown)[owners], np.finfo(float).tiny)
        else:
            probability = cell_probability[cells]
        arrays = parent, counts.symbol[nodes], member[nodes] | (nodes == 0), bounds, counts.cell_symbol[cells]
        return cls(alphabet, *arrays, shown, probability, None, log_prior, log_posterior)

    @property
    def contexts(self) -> "Contexts":
        """Every node, depth first from the root."""
        return Contexts(self._sizes[0], lambda: (context for context, _ in self._walk()))

    @property
    def leaves(self) -> "Contexts":
        """The nodes without children, including those of a complete tree that the data never visited."""
        return Contexts(self._sizes[1], lambda: (context for context, is_leaf in self._walk() if is_leaf))

    @property
    def depth(self) -> int:
        """The length of the longest context."""
        return self._sizes[2]

    @property
    def prior(self) -> float | None:
        return None if self.log_prior is None else math.exp(self.log_prior)

    @property
    def posterior(self) -> float | None:
        return None if self.log_posterior is None else math.exp(self.log_posterior)

    def to_text(self, *, max_nodes: int | None = 60) -> str:
        """The most visited contexts (None: all with data), with counts and the likeliest next symbols."""
        return drawing.as_text(self, max_nodes)

    def to_dot(self, *, max_nodes: int | None = 60) -> str:
        """The same in Graphviz's language."""
        return drawing.as_dot(self, max_nodes)

    def to_figure(self, *, max_nodes: int | None = 60) -> Any:
        """The same as a Matplotlib figure, with a bar of probabilities for each context."""
        return drawing.as_figure(self, max_nodes)

    def __str__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return drawing.as_html(self, 60)

    def __len__(self) -> int:
        return self._sizes[0]

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        n_nodes, n_leaves, depth = self._sizes
        return f"<Tree of {n_nodes:,} contexts, {n_leaves:,} leaves, depth {depth}>"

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
        open_levels, n_children = self._completion.open_levels, self._alphabet.n_context_symbols
        splits_at = np.bincount(self._levels[self._completion.split], minlength=len(open_levels)).tolist()
        stored_at = np.bincount(
            self._levels[self._symbol != self._alphabet.marker], minlength=len(open_levels)
        )
        for level in range(1, len(open_levels)):
            if open_levels[level]:
                splits_at[level] += splits_at[level - 1] * n_children - int(stored_at[level])
        return list(splits_at)

    @cached_property
    def _sizes(self) -> tuple[int, int, int]:
        """Nodes, leaves and depth."""
        if self._completion is None:
            return (
                int(self._member.sum()),
                int((np.diff(self._child_start) == 0).sum()),
                int(self._levels[-1]),
            )
        n_splits = sum(self._splits_at)
        n_nodes = 1 + n_splits * (self._alphabet.n_context_symbols + self._completion.padded)
        return n_nodes, n_nodes - n_splits, sum(splits > 0 for splits in self._splits_at)

    def _children(self, node: int) -> range:
        return range(self._child_start[node], self._child_start[node + 1]) if node >= 0 else range(0)

    def _walk(self, node: int = 0, codes: tuple[int, ...] = ()) -> Iterator[tuple[Context, bool]]:
        """Each context from this node down, and whether it is a leaf. Node -1 is one that is not stored."""
        alphabet, completion = self._alphabet, self._completion
        children = {int(self._symbol[child]): child for child in self._children(node)}
        if completion and codes[:1] != (alphabet.marker,) and completion.splits(node, len(codes)):
            every = [*range(alphabet.n_context_symbols), *[alphabet.marker] * completion.padded]
            children = dict.fromkeys(every, -1) | children
        if node < 0 or self._member[node]:
            yield alphabet.decode(codes), not children
        for code, child in children.items():
            yield from self._walk(child, (code, *codes))


class Contexts(Sequence[Context]):
    """Contexts that are made as they are read. They compare equal to a list or a set of the same ones."""

    def __init__(self, size: int, generate: Callable[[], Iterator[Context]]) -> None:
        self._size, self._generate = size, generate

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Context]:
        return self._generate()

    def __getitem__(self, index: Any) -> Any:
        chosen = range(self._size)[index]
        if isinstance(chosen, int):
            return next(islice(self, chosen, None))
        if chosen.step < 0:
            return list(self)[index]
        return list(islice(self, chosen.start, chosen.stop, chosen.step))

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def __reversed__(self) -> Iterator[Context]:
        return reversed(list(self))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sequence | Set) or len(other) != self._size:
            return False
        return set(self) == other if isinstance(other, Set) else list(self) == list(other)

    def __repr__(self) -> str:
        return repr(self[:50]) if self._size <= 50 else f"{repr(self[:50])[:-1]}, ... {self._size:,} in all]"
