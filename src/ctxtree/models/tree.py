"""A context tree, shown in the user's own symbols."""

import math
from collections.abc import Callable, Iterator, Sequence, Set
from itertools import islice
from typing import TYPE_CHECKING, overload

from ctxtree.models import drawing
from ctxtree.models.tree_figure import as_figure
from ctxtree.models.tree_nodes import Context, TreeNodes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CONTEXTS_IN_REPR = 50


class Tree(TreeNodes):
    """A set of contexts, each a tuple of symbols in time order. The root is `()`.

    Models make trees: see their `tree_`. Print a tree to see its counts and probabilities. `len` is its
    number of contexts.

    Attributes
    ----------
    contexts : sequence of tuple
        Every node.
    leaves : sequence of tuple
        The nodes without children.
    depth : int
        The length of the longest context.
    prior, posterior : float or None
        The tree's probability before and after the data, where the model has one.
    log_prior, log_posterior : float or None
        Their logarithms.

    Examples
    --------
    >>> from ctxtree import CTW
    >>> tree = CTW(depth=2, alphabet=list("01")).fit(["01" * 30]).tree_
    >>> tree.leaves
    [('0',), ('1',)]
    """

    @property
    def contexts(self) -> "Contexts":
        """Every node, depth first from the root."""
        return Contexts(self._sizes.n_nodes, lambda: (context for context, _ in self._walk()))

    @property
    def leaves(self) -> "Contexts":
        """The nodes without children, including those of a complete tree that the data never visited."""
        return Contexts(
            self._sizes.n_leaves, lambda: (context for context, is_leaf in self._walk() if is_leaf)
        )

    @property
    def depth(self) -> int:
        """The length of the longest context."""
        return self._sizes.depth

    @property
    def prior(self) -> float | None:
        """The probability of the tree before the data."""
        return None if self.log_prior is None else math.exp(self.log_prior)

    @property
    def posterior(self) -> float | None:
        """The probability of the tree given the data."""
        return None if self.log_posterior is None else math.exp(self.log_posterior)

    def to_text(self, *, max_nodes: int | None = 60) -> str:
        """Show the contexts with their counts and likeliest next symbols.

        Parameters
        ----------
        max_nodes : int or None, default=60
            How many of the most visited contexts to show. None is all that have data.

        Returns
        -------
        str
            An indented table.
        """
        return drawing.as_text(self, max_nodes)

    def to_dot(self, *, max_nodes: int | None = 60) -> str:
        """Show the tree in Graphviz's language.

        Parameters
        ----------
        max_nodes : int or None, default=60
            How many of the most visited contexts to show. None is all that have data.

        Returns
        -------
        str
            A DOT graph.
        """
        return drawing.as_dot(self, max_nodes)

    def to_figure(self, *, max_nodes: int | None = 60) -> "Figure":
        """Draw the tree, with a bar of probabilities for each context.

        Parameters
        ----------
        max_nodes : int or None, default=60
            How many of the most visited contexts to show. None is all that have data.

        Returns
        -------
        matplotlib.figure.Figure
            A new figure.
        """
        return as_figure(self, max_nodes)

    def __str__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return drawing.as_html(self, 60)

    def __len__(self) -> int:
        return self._sizes.n_nodes

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        n_nodes, n_leaves, depth = self._sizes
        return f"<Tree of {n_nodes:,} contexts, {n_leaves:,} leaves, depth {depth}>"


class Contexts(Sequence[Context]):
    """Contexts that are made as they are read. They compare equal to a list or a set of the same ones."""

    def __init__(self, size: int, generate: Callable[[], Iterator[Context]]) -> None:
        self._size = size
        self._generate = generate

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Context]:
        return self._generate()

    @overload
    def __getitem__(self, index: int) -> Context: ...

    @overload
    def __getitem__(self, index: slice) -> list[Context]: ...

    def __getitem__(self, index: int | slice) -> Context | list[Context]:
        chosen = range(self._size)[index]
        if isinstance(chosen, int):
            return next(islice(self, chosen, None))
        if chosen.step < 0:
            return list(self)[index]
        return list(islice(self, chosen.start, chosen.stop, chosen.step))

    def __reduce__(self) -> tuple[type, tuple[list[Context]]]:
        return list, (list(self),)

    def __reversed__(self) -> Iterator[Context]:
        return reversed(list(self))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sequence | Set) or len(other) != self._size:
            return False
        return set(self) == other if isinstance(other, Set) else list(self) == list(other)

    def __repr__(self) -> str:
        shown = repr(self[:_CONTEXTS_IN_REPR])
        if self._size <= _CONTEXTS_IN_REPR:
            return shown
        return f"{shown[:-1]}, ... {self._size:,} in all]"
