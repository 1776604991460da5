"""Models that depend on counts alone, and so can take weights, learn in pieces and predict as they learn."""

from dataclasses import replace
from typing import Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from ctxtree._support.arrays import Codes, Floats
from ctxtree._support.checks import check_flag
from ctxtree._support.state import State, expect, stored_array
from ctxtree._support.types import Column, OneSequence, Sequences
from ctxtree.counting.counts import ContextCounts, count, count_and_trace
from ctxtree.counting.windows import Windows, refuse_short, windows_of
from ctxtree.data.alphabet import BREAK, GAP, Alphabet, Encoded, gathered
from ctxtree.data.sequences import Items, gather
from ctxtree.data.settling import fit_alphabet, settle_alphabet, settle_end
from ctxtree.data.strangers import encoded_for_model
from ctxtree.errors import InputError
from ctxtree.models.base import TreeModel, is_fitted, note_short
from ctxtree.models.fitted import FittedModel, by_position
from ctxtree.models.histories import encode_one

_MOST_WEIGHT = 1e15  # past this, adding 1 to a count is lost to rounding
_MOST_TABLES = 256  # that wait to be merged


class CountedModel(TreeModel):
    """An estimator that keeps counts. Its FittedModel is made from them on first use after each change."""

    _tables: list[ContextCounts]  # the counts are their sum
    _tail: Codes  # the context that the last sequence left behind
    _fitted: FittedModel | None

    def fit(self, X: Sequences, y: object = None, sample_weight: Column = None) -> Self:
        """Learn from a collection of sequences.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.
        y : None
            Ignored. It is there for scikit-learn's pipelines.
        sample_weight : array-like of shape (n_items,), optional
            An item of weight w counts as w copies.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._check_settings()
        items = fit_alphabet(X, self.alphabet, end=self.end)
        weights = _item_weights(sample_weight, len(items))
        if weights is not None:
            if not weights.any():
                raise InputError("sample_weight is zero for every item")
            items = items.take(np.flatnonzero(weights))
            weights = weights[weights > 0]
        self._fit_counts(items.alphabet, _weighted_count(self._training_windows(items), weights))
        self._tail = _tail_of(items, self.depth_)
        return self

    def partial_fit(
        self, X: Sequences, y: object = None, sample_weight: Column = None, *, continued: bool = False
    ) -> Self:
        """Add more sequences, with the result of one `fit` on everything so far.

        The first call settles "auto" settings. A learned alphabet grows with later ones.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.
        y : None
            Ignored. It is there for scikit-learn's pipelines.
        sample_weight : array-like of shape (n_items,), optional
            An item of weight w counts as w copies.
        continued : bool, default=False
            Whether the first sequence goes on from the last one given before, so that a stream can be cut
            anywhere.

        Returns
        -------
        self
            The fitted estimator.
        """
        X = gathered(X)
        has_ends = self.alphabet_.end if is_fitted(self) else settle_end(self.end, [X])
        if check_flag("continued", continued) and has_ends:
            raise InputError("continued=True needs end=False: with an end symbol, each sequence has ended")
        if is_fitted(self):
            items = self._grown_alphabet(X).encode(X)
            weights = _item_weights(sample_weight, len(items))
            self._recode(items.alphabet)
        else:
            self._check_settings()
            items = fit_alphabet(X, self.alphabet, end=self.end)
            depth = self._depth_for(items)
            weights = _item_weights(sample_weight, len(items))
            self._fit_nothing(items, depth)
        n_old = 0
        if continued:
            items, n_old = _continuing(self._tail, items)
        windows = windows_of(items, self.depth_, self.start_)
        if self.start_ == "pad":  # the old symbols are context only; skipping drops them by itself
            bounds = np.maximum(windows.item_bounds - n_old, 0)
            windows = replace(windows, positions=windows.positions[n_old:], item_bounds=bounds)
        if not continued:
            note_short(items, windows)
        self._add(_weighted_count(windows, weights))
        self._tail = _tail_of(items, self.depth_)
        return self

    def sequential_log_loss(self, X: Sequences, *, resume: bool = False) -> float:
        """Total -log P when each symbol is predicted from those before it, and then learned.

        The model need not be fitted, and is not changed.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.
        resume : bool, default=False
            Start from the fitted counts instead of from nothing.

        Returns
        -------
        float
            The prequential loss, which is the length in nats of a code for X.
        """
        model, items = self._learner(X, resume)
        windows = windows_of(items, model.depth_, model.start_)
        refuse_short(items, np.diff(windows.item_bounds), model.start_)
        return -float(model._run_through(windows, resume).sum())

    def sequential_surprisal(self, sequence: OneSequence, *, resume: bool = False) -> Floats:
        """Give the terms of `sequential_log_loss` for one sequence.

        Parameters
        ----------
        sequence : sequence
            One string, bytes or list of tokens.
        resume : bool, default=False
            Start from the fitted counts instead of from nothing.

        Returns
        -------
        ndarray
            Laid out as in `surprisal`.
        """
        model, items = self._learner([sequence], resume)
        encode_one(model.alphabet_, sequence, "sequence")
        windows = windows_of(items, model.depth_, model.start_)
        return by_position(items, model.depth_, model.start_, -model._run_through(windows, resume))

    @property
    def _counts(self) -> ContextCounts:
        check_is_fitted(self)
        first, *later = self._tables
        if later:
            self._tables = [first.merged(*later)]
        return self._tables[0]

    def _fit(self, windows: Windows, *, ordered: bool) -> None:
        self._fit_counts(self.alphabet_, count(windows))

    def _fit_counts(self, alphabet: Alphabet, counts: ContextCounts) -> Self:
        self._settle(alphabet)
        self._begin(alphabet, counts.depth, self.start)
        self._tables = [counts]
        self._tail = np.empty(0, np.int32)
        self._fitted = None
        return self

    def _fit_nothing(self, items: Encoded, depth: int) -> Self:
        """Start with no counts, in the alphabet of these items."""
        return self._fit_counts(items.alphabet, count(windows_of(items.slice(0, 0), depth, self.start)))

    def _add(self, counts: ContextCounts) -> None:
        # Merging only when the newcomers match the first table in size keeps the total work near linear.
        self._tables = [*self._tables, counts]
        first, *later = self._tables
        if len(self._tables) > _MOST_TABLES or sum(table.n_nodes for table in later) >= first.n_nodes:
            self._tables = [self._counts]
        self._known_tree = None
        self._fitted = None

    def _grown_alphabet(self, X: Encoded | Items) -> Alphabet:
        old = self.alphabet_
        if not old.traits.learned or isinstance(X, Encoded) or isinstance(self.alphabet, Alphabet):
            return old
        return settle_alphabet(old.kind, [gather([list(old.known)]), X], old.end)

    def _recode(self, alphabet: Alphabet) -> None:
        """Move the counts to an alphabet that holds the present one."""
        old = self.alphabet_
        if alphabet == old:
            return
        self._settle(alphabet)
        later = np.arange(len(old.known), old.marker + 1) + len(alphabet) - len(old)
        new_code = np.array([*(alphabet.code_of[symbol] for symbol in old.known), *later], np.int32)
        rows, weights = self._counts.leaf_rows()
        self._tables = [count(Windows.from_rows(new_code[rows], len(alphabet)), weights)]
        self.alphabet_ = alphabet
        self._tail = new_code[self._tail]
        self._fitted = None

    def _learner(self, X: Sequences, resume: bool) -> tuple[Self, Encoded]:
        """This model if it is fitted, or else an empty one with its settings; and X in that alphabet."""
        if check_flag("resume", resume) or is_fitted(self):
            check_is_fitted(self)
            return self, encoded_for_model(self.alphabet_, X)
        self._check_settings()
        items = fit_alphabet(X, self.alphabet, end=self.end)
        depth = self._sequential_depth(items)
        return clone(self)._fit_nothing(items, depth), items

    def _run_through(self, windows: Windows, resume: bool) -> Floats:
        """Build the final trie first, so that learning a symbol only adds to counts along a known path."""
        if not resume:
            trie, cells = count_and_trace(windows)
            return self._sequential(replace(trie, cell_count=np.zeros(len(trie.cell_count))), cells, False)
        rows, weights = self._counts.leaf_rows()
        both = Windows.from_rows(np.concatenate([rows, windows.rows()]), windows.n_symbols)
        trie, cells = count_and_trace(both, np.concatenate([weights, np.zeros(len(windows))]))
        return self._sequential(trie, cells[len(rows) :], True)

    def _state(self) -> State:
        return super()._state() | {"tail": self._tail}

    def _restore_counts(self, fitted: FittedModel, counts: ContextCounts, tail: object) -> None:
        """Be ready to go on learning from a stored model's counts."""
        self._begin(fitted.alphabet, fitted.depth, fitted.start)
        self._tables = [counts]
        self._tail = stored_array(tail, np.int32, (None,), 0, fitted.alphabet.n_context_symbols - 1)
        expect(len(self._tail) <= fitted.depth, "its last symbols are too many")
        self._fitted = fitted

    # Hooks.

    def _sequential_depth(self, items: Encoded) -> int:
        """The depth at which an unfitted model predicts and learns these items."""
        return self._depth_for(items)

    def _fitted_on(self, counts: ContextCounts) -> FittedModel:
        """The fitted model with other counts in place of its own, and all that it has tuned as it is."""
        raise NotImplementedError

    def _settle(self, alphabet: Alphabet) -> None:
        """Work out what the settings mean for this alphabet, and keep that."""
        raise NotImplementedError

    def _sequential(self, trie: ContextCounts, cells: Codes, resume: bool) -> Floats:
        """log P of each of these deepest cells in turn, given the trie's counts and the cells before it."""
        raise NotImplementedError


def _item_weights(sample_weight: Column, n_items: int) -> Floats | None:
    if sample_weight is None:
        return None
    try:
        weights = np.asarray(sample_weight, np.float64)
    except (TypeError, ValueError):
        raise InputError("sample_weight must hold numbers") from None
    if weights.shape != (n_items,):
        raise InputError(
            f"sample_weight must have one value for each of {n_items} items, not {weights.shape}"
        )
    wrong = np.flatnonzero(~((weights >= 0) & (weights <= _MOST_WEIGHT)))
    if len(wrong):
        raise InputError(
            f"sample_weight[{wrong[0]}] is {weights[wrong[0]]}: it must be from 0 to {_MOST_WEIGHT:g}"
        )
    return weights


def _weighted_count(windows: Windows, item_weights: Floats | None) -> ContextCounts:
    if item_weights is None:
        return count(windows)
    weights = np.repeat(item_weights, np.diff(windows.item_bounds))
    return count(windows.take(weights > 0), weights[weights > 0])


def _tail_of(items: Encoded, depth: int) -> Codes:
    """The context that the last sequence leaves behind."""
    codes = items.codes[items.sequence_bounds[-2:][0] :]
    if codes[-depth:].min(initial=0) < 0:
        codes = codes[np.flatnonzero(codes == BREAK).max(initial=-1) + 1 :]
        codes = codes[codes != GAP]
    return codes[max(0, len(codes) - depth) :].copy()


def _continuing(tail: Codes, items: Encoded) -> tuple[Encoded, int]:
    """The items with `tail` in front of the first sequence, and how many symbols that added."""
    if len(items.sequence_bounds) == 1:
        return items, 0
    bounds = items.sequence_bounds + len(tail)
    bounds[0] = 0
    return replace(items, codes=np.concatenate([tail, items.codes]), sequence_bounds=bounds), len(tail)
