"""Estimators on a given tree, and n-gram models (Vert 2001, section III)."""

from collections.abc import Hashable, Iterable, Mapping, Sized
from dataclasses import replace

import numpy as np

from ctxtree._support.arrays import owners_of, sums_by
from ctxtree._support.checks import check_random_state
from ctxtree._support.limits import MAX_DEPTH
from ctxtree._support.state import State, stored_as
from ctxtree._support.types import AlphabetSetting, OneSequence, Seed
from ctxtree._support.wording import either
from ctxtree.counting.windows import Windows
from ctxtree.data.alphabet import Alphabet, Special
from ctxtree.data.sequences import plain
from ctxtree.errors import InputError, InputTypeError
from ctxtree.models.incomplete import given_tree
from ctxtree.models.incomplete.base import PairModel
from ctxtree.models.incomplete.estimators import pseudocount_of
from ctxtree.models.incomplete.fitted_tree import FittedFixedTree
from ctxtree.models.stand_ins import without_starts, without_unseen
from ctxtree.models.tree import Tree
from ctxtree.models.tree_nodes import Completion


@stored_as("FixedTree")
class FixedTree(PairModel):
    """A model on a given tree, or an n-gram model.

    Each context is predicted by its longest suffix in the tree, from the pairs that belong there.

    Parameters
    ----------
    contexts : list of sequences, optional
        The tree's nodes, each in time order. Their suffixes are added. None is the complete tree: the
        n-gram model with n = depth + 1.
    estimator : {"adaptive", "laplace"} or float, default="adaptive"
        How a node turns counts into probabilities. A number is a pseudocount, and 0 is maximum
        likelihood.
    support : dict, optional
        For some contexts, the only symbols that can follow. They share the node's probability by
        Laplace's rule, or by `estimator` if that is a pseudocount.
    n_pairs : int, optional
        If given, `fit` draws this many pairs with replacement, as the paper does.
    depth : int or "auto", default="auto"
        The longest context. With `contexts` or `support`, "auto" is the length of the longest of those,
        and otherwise it is chosen from the data.
    alphabet : str or list, default="auto"
        The symbols: "auto", "dna", "protein", "letters", "bytes", "chars", "words", "events", "tokens", or
        a list of them.
    start : {"pad", "skip"}, default="skip"
        With "pad" every position counts. With "skip" the first symbols of a sequence serve only as
        context.
    end : bool or "auto", default="auto"
        Whether the end of a sequence counts as a symbol, as suits event logs.
        With "auto" it does if X is the Dataset of an event log.
    random_state : int, Generator or None, default=0
        The seed of every random choice.

    Attributes
    ----------
    alphabet_ : Alphabet
        The alphabet that was settled. Its `symbols` are in the order of probability columns.
    depth_ : int
        The depth that was used.
    start_ : str
        The `start` that was used.
    tree_ : Tree
        The model's tree.

    Examples
    --------
    >>> from ctxtree import FixedTree
    >>> model = FixedTree(contexts=["a"], estimator="laplace", alphabet=list("ab")).fit(["abababb"])
    >>> model.predict_proba(["a", "b"])
    array([[0.2, 0.8],
           [0.6, 0.4]])
    """

    _fitted_class = FittedFixedTree
    _fitted: FittedFixedTree

    def __init__(
        self,
        *,
        contexts: Iterable[OneSequence] | None = None,
        estimator: str | float = "adaptive",
        support: Mapping[OneSequence, Iterable[Hashable]] | None = None,
        n_pairs: int | None = None,
        depth: int | str = "auto",
        alphabet: AlphabetSetting = "auto",
        start: str = "skip",
        end: bool | str = "auto",
        random_state: Seed = 0,
    ) -> None:
        self.contexts = contexts
        self.estimator = estimator
        self.support = support
        self.n_pairs = n_pairs
        self.depth = depth
        self.alphabet = alphabet
        self.start = start
        self.end = end
        self.random_state = random_state

    def _given_depth(self) -> int | None:
        contexts = self.contexts
        support = self.support
        listed = isinstance(contexts, Sized) and isinstance(contexts, Iterable)
        if contexts is not None and (not listed or isinstance(contexts, str | bytes)):
            raise InputTypeError(
                f"contexts must be a list of contexts, such as ['a', 'ba'], not {contexts!r:.60}"
            )
        if support is not None and not isinstance(support, Mapping):
            raise InputTypeError(
                f"support must map contexts to symbols, as in {{'q': 'u'}}, not {support!r:.60}"
            )
        depth = super()._given_depth()
        if contexts is None and not support:
            return depth
        named = [*(() if contexts is None else contexts), *(support or ())]
        longest = max((len(self._symbols(context)) for context in named), default=0)
        most = MAX_DEPTH if depth is None else depth
        if longest > most:
            raise InputError(f"a context has {longest} symbols, but the depth is at most {most}")
        return longest if depth is None else depth

    def _symbols(self, sequence: OneSequence) -> list[Hashable]:
        """A context or a support in the units of the alphabet."""
        spelled = plain(list(sequence) if isinstance(sequence, set | frozenset) else sequence, "a context")
        kind = self.alphabet.kind if isinstance(self.alphabet, Alphabet) else self.alphabet
        if isinstance(spelled, str) and isinstance(kind, str) and kind in ("words", "bytes"):
            return list(spelled.split() if kind == "words" else spelled.encode())
        return list(spelled)

    def _codes(self, sequence: OneSequence, is_context: bool) -> tuple[int, ...]:
        alphabet = self.alphabet_
        codes = []
        for at, symbol in enumerate(self._symbols(sequence)):
            code = alphabet.code_of.get(symbol, -1) if isinstance(symbol, Hashable) else -1
            if symbol is Special.START and is_context and at == 0 and self.start_ == "pad":
                code = alphabet.marker
            elif symbol is Special.END and not is_context and alphabet.end:
                code = len(alphabet) - 1
            if code < 0:
                raise InputError(
                    f"the {'context' if is_context else 'support'} {sequence!r} has {symbol!r}, which is not "
                    f"a symbol of the alphabet; list the symbols with {either('alphabet=', '--symbols')}"
                )
            codes.append(code)
        return tuple(codes)

    def _fit(self, windows: Windows, *, ordered: bool) -> None:
        if self.n_pairs is not None and not ordered:
            windows = self._drawn(windows, check_random_state(self.random_state))
        support = {
            self._codes(context, True): self._codes(symbols, False)
            for context, symbols in (self.support or {}).items()
        }
        contexts = None if self.contexts is None else [self._codes(one, True) for one in self.contexts]
        tree = given_tree.fit(windows, contexts, support, pseudocount_of(self.estimator), self.alphabet_)
        self._fitted = FittedFixedTree(
            self.alphabet_, self.depth_, self.start_, tree, complete=contexts is None
        )

    def _tree(self) -> Tree:
        tree = self._fitted.tree.shown(self.alphabet_)
        if not self._fitted.complete:
            return tree
        split = (tree._levels < self.depth_) & (self._fitted.tree.symbol != self.alphabet_.marker)
        open_levels = np.arange(self.depth_ + 1) < self.depth_
        tree = without_unseen(replace(tree, _completion=Completion(split, open_levels)))
        # One sequence says nothing of how others begin.
        is_start = self._fitted.tree.symbol == self.alphabet_.marker
        at_starts = sums_by(owners_of(tree._cell_start), tree._cell_count, len(is_start))[is_start]
        return tree if (at_starts > 1).any() else without_starts(tree)

    def _restore(self, state: State) -> None:
        fitted = FittedFixedTree._from_state(state)
        self._begin(fitted.alphabet, fitted.depth, fitted.start)
        self._fitted = fitted
