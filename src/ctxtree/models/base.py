"""What every model offers, built on a few hooks that take Windows."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from ctxtree._support import progress
from ctxtree._support.arrays import Array, Codes, Floats, Indices, owners_of, sums_by
from ctxtree._support.checks import check_choice, check_flag, check_integer, check_random_state
from ctxtree._support.limits import MAX_DEPTH, require_memory
from ctxtree._support.state import State, expect
from ctxtree._support.wording import option
from ctxtree.counting.windows import STARTS, Windows, counted_positions, origins_of, refuse_short, windows_of
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.settling import fit_alphabet
from ctxtree.data.strangers import encoded_for_model
from ctxtree.errors import InputError, ShortItemError
from ctxtree.estimator import SequenceEstimator
from ctxtree.models import histories as history
from ctxtree.models.completion import LONGEST_REST, completed
from ctxtree.models.depth import deepest_candidate, deepest_for_alphabet, held_out_depth
from ctxtree.models.forest import LogTree
from ctxtree.models.likeliest import likeliest
from ctxtree.models.sampling import drawer
from ctxtree.models.tree import Tree

_STEP = 2**18  # windows in one call of a hook, so that Ctrl-C is seen


class TreeModel(SequenceEstimator):
    """A model of the next symbol given at most `depth` symbols before it.

    A subclass stores `depth`, `alphabet`, `start`, `end` and `random_state` in its constructor, and supplies
    the hooks at the end of this class. `alphabet_`, `depth_` and `start_` are set before any hook runs.
    Windows come at depth `depth_`. With `start="skip"` no training context holds the marker, but a query
    may: its history is then shorter than the depth, and stops at the deepest node that it reaches.
    """

    depth: int | str
    alphabet: Any
    start: str
    end: bool
    random_state: Any
    _has_log_tree: ClassVar[bool] = False  # whether to ask `_in_logs`

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from a collection of sequences.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.
        y : None
            Ignored. It is there for scikit-learn's pipelines.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._check_settings()
        items = fit_alphabet(X, self.alphabet, end=self.end)
        return self._fit_windows(items.alphabet, self._training_windows(items), ordered=False)

    def fit_pairs(self, contexts: Any, symbols: Any) -> Self:
        """Learn from contexts and the symbol that followed each, in the order given.

        Parameters
        ----------
        contexts : collection of sequences
            Each context in time order.
        symbols : sequence
            One symbol for each context.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._check_settings()
        before, targets = history.encode_pairs(contexts, symbols, self.alphabet, self.end)
        given = self._given_depth()
        depth = deepest_for_alphabet(len(before.alphabet)) if given is None else given
        windows = history.windows_after(before, depth, targets)
        lengths = history.context_lengths(windows)
        if given is None:
            windows = windows.shortened(int(lengths.min() if self.start == "skip" else lengths.max()))
            windows = windows.shortened(self._auto_depth(before.alphabet, windows))
        elif self.start == "skip" and lengths.min() < depth:
            raise ShortItemError(
                f"{before.name(int(np.argmax(lengths < depth)))} is shorter than the depth, {depth}; "
                "use start='pad' or a smaller depth"
            )
        return self._fit_windows(before.alphabet, windows, ordered=True)

    def predict_proba(self, histories: Any) -> Floats:
        """Give the distribution of the next symbol after each history.

        Parameters
        ----------
        histories : collection of sequences
            What has come so far. A history may be empty.

        Returns
        -------
        ndarray of shape (n_histories, n_symbols)
            Probabilities, in the order of `alphabet_.symbols`.
        """
        items = self._encode(histories, "histories")
        shape = len(items), len(self.alphabet_)
        require_memory(8 * shape[0] * shape[1], f"a table of {shape[0]:,} by {shape[1]:,}", "ask in pieces")
        windows, result = history.windows_after(items, self.depth_), np.empty(shape)
        for span in _spans(len(windows), max(1, 16 * _STEP // shape[1])):
            result[span] = self._distributions(windows.take(span))
        return result

    def predict(self, histories: Any) -> Array:
        """Give the likeliest next symbol after each history.

        Parameters
        ----------
        histories : collection of sequences
            Each may be empty.

        Returns
        -------
        ndarray of shape (n_histories,)
            Symbols of `alphabet_`. That may be its end symbol, but never the one for unseen symbols.
        """
        return likeliest(self.predict_proba(histories), self.alphabet_)

    def complete(self, histories: Any, length: int | None = None) -> list[list[Hashable]]:
        """Give the most typical rest of each history: of 48 samples, the closest to the others.

        Parameters
        ----------
        histories : collection of sequences
            Each may be empty.
        length : int, optional
            The most symbols to add. The default is 1000 for a model with ends, and 100 for one without.

        Returns
        -------
        list of list
            The symbols that follow, without the history or the end symbol.
        """
        windows = history.windows_after(self._encode(histories, "histories"), self.depth_)
        length = (
            (LONGEST_REST if self.alphabet_.end else 100)
            if length is None
            else check_integer("length", length, 1)
        )
        seed = int(check_random_state(self.random_state).integers(2**31))
        return [
            list(self.alphabet_.decode(own))
            for own in completed(self._distributions, self.alphabet_, windows, length, seed)
        ]

    def score_samples(self, X: Any, *, unfinished: bool = False) -> Floats:
        """Give the log-probability of each item.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.
        unfinished : bool, default=False
            Whether the sequences are still running, so that their ends are not scored.

        Returns
        -------
        ndarray of shape (n_items,)
            The sum of natural logarithms over the item's counted positions.
        """
        if not (check_flag("unfinished", unfinished) and (items := self._encode(X)).alphabet.end):
            return self._score_items(items if unfinished else X)[0]
        refuse_short(items, counted_positions(as_running(items, True), self.depth_, self.start_), self.start_)
        windows = windows_of(items, self.depth_, self.start_)
        scores = np.where(windows.targets == len(items.alphabet) - 1, 0, self._score_windows(windows))
        return sums_by(owners_of(windows.item_bounds), scores)

    def score(self, X: Any, y: Any = None) -> float:
        """Give the log-probability of all the items together.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.
        y : None
            Ignored. It is there for scikit-learn's pipelines.

        Returns
        -------
        float
            The sum of `score_samples`.
        """
        return float(self.score_samples(X).sum())

    def bits_per_symbol(self, X: Any) -> Floats:
        """Give each item's mean surprisal in bits.

        Parameters
        ----------
        X : collection of sequences
            Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a
            pandas column or a Dataset.

        Returns
        -------
        ndarray of shape (n_items,)
            High for an unusual item of any length.
        """
        totals, counted = self._score_items(X)
        return np.asarray((0.0 - totals) / counted / np.log(2))

    def surprisal(self, sequence: Any) -> Floats:
        """Give -log P at each position of one sequence.

        Parameters
        ----------
        sequence : sequence
            One string, bytes or list of tokens.

        Returns
        -------
        ndarray
            A value for each symbol, NaN where it is not counted. With `end=True`, one more for the end.
        """
        check_is_fitted(self)
        return surprisals(self, history.encode_one(self.alphabet_, sequence, "sequence"))

    def fill_in(self, before: Any, after: Any) -> list[tuple[Hashable, float]]:
        """Rank the candidates for one unknown symbol between two sequences.

        Parameters
        ----------
        before : sequence
            What comes before the gap.
        after : sequence
            What comes after it.

        Returns
        -------
        list of (symbol, float)
            Each symbol with its probability, likeliest first.
        """
        check_is_fitted(self)
        alphabet = self.alphabet_
        sides = history.encode_one(alphabet, before, "before"), history.encode_one(alphabet, after, "after")
        candidates = np.arange(alphabet.n_context_symbols, dtype=np.int32)
        windows = history.windows_around(*sides, self.depth_, candidates)
        scores = self._score_windows(windows).reshape(len(candidates), -1).sum(axis=1)
        if np.isneginf(scores).all():
            raise InputError("the model gives probability 0 to every symbol between these sequences")
        probabilities = softmax(scores)
        return [(alphabet.symbols[c], float(probabilities[c])) for c in np.argsort(-scores, kind="stable")]

    def sample(
        self,
        length: int | None = None,
        random_state: Any = None,
        *,
        n_samples: int | None = None,
        prefix: Any = None,
    ) -> Any:
        """Draw a random sequence, or several.

        Parameters
        ----------
        length : int, optional
            The exact length. A model with `end=True` needs none, and then runs until it ends.
        random_state : int, Generator or None, default=None
            The seed of every random choice.
        n_samples : int, optional
            How many sequences to draw.
        prefix : sequence, optional
            What has come before. It is not repeated in the result.

        Returns
        -------
        str, bytes or list
            A sequence of the kind that the model was fitted on, or with `n_samples` a list of them.
        """
        check_is_fitted(self)
        alphabet = self.alphabet_
        if length is not None:
            length = check_integer("length", length)
        elif not alphabet.end:
            raise InputError(f"give a length: only a model fitted with {option('end', True)} stops by itself")
        before = history.encode_one(alphabet, [] if prefix is None else prefix, "prefix")
        context = tuple(history.windows_after(before, self.depth_).rows()[0, :-1].tolist())
        draw, random = drawer(self._distributions, alphabet), check_random_state(random_state)
        number = 1 if n_samples is None else check_integer("n_samples", n_samples, 1)
        samples = [
            alphabet.join(alphabet.decode(draw(context, length, length is None, random)))
            for _ in range(number)
        ]
        return samples[0] if n_samples is None else samples

    @property
    def tree_(self) -> Tree:
        """The model's tree; for a mixture, its best one."""
        check_is_fitted(self)
        if self._known_tree is None:
            self._known_tree: Tree | None = self._tree()
        return self._known_tree

    # For the rest of the package.

    def _fit_windows(self, alphabet: Alphabet, windows: Windows, *, ordered: bool) -> Self:
        """Fit on ready-made windows, at their depth."""
        self._begin(alphabet, windows.depth)
        try:
            self._fit(windows, ordered=ordered)
        except BaseException:
            self._forget()
            raise
        return self

    def _score_windows(self, windows: Windows) -> Floats:
        """`_log_probabilities`, in steps."""
        values = np.empty(len(windows))
        for span in _spans(len(windows), _STEP):
            values[span] = self._log_probabilities(windows.take(span))
        return values

    def _score_items(self, X: Any) -> tuple[Floats, Indices]:
        """Each item's log-probability, and its number of counted positions."""
        items = self._encode(X)
        windows = windows_of(items, self.depth_, self.start_)
        refuse_short(items, counted := np.diff(windows.item_bounds), self.start_)
        return self._sum_by_item(windows), counted

    def _sum_by_item(self, windows: Windows) -> Floats:
        return sums_by(owners_of(windows.item_bounds), self._score_windows(windows))

    def _by_position(self, items: Encoded, values: Floats) -> Floats:
        """Values of windows, laid out as in `surprisals`."""
        origins, bounds = origins_of(items, self.depth_, self.start_), items.sequence_bounds
        result = np.full(len(items.codes), np.nan)
        result[origins[origins >= 0]] = values[origins >= 0]
        if not items.alphabet.end:
            return result
        apart = Encoded(items.alphabet, items.codes, bounds, np.arange(len(bounds)))
        owners = owners_of(windows_of(apart, self.depth_, self.start_).item_bounds)
        ends = np.full(len(apart), np.nan)
        ends[owners[origins < 0]] = values[origins < 0]
        return np.insert(result, bounds[1:], ends)

    def _encode(self, X: Any, argument: str = "X") -> Encoded:
        check_is_fitted(self)
        return encoded_for_model(self.alphabet_, X, argument)

    def _training_windows(self, items: Encoded) -> Windows:
        windows = windows_of(items, self._depth_for(items), self.start)
        if len(windows) == 0:
            refuse_short(items, np.diff(windows.item_bounds), self.start)
        note_short(items, windows)
        return windows

    def _depth_for(self, items: Encoded) -> int:
        """The depth that was given, or else the one that suits these items."""
        if (given := self._given_depth()) is not None:
            return given
        windows = windows_of(items, deepest_candidate(items, self.start), self.start)
        return self._auto_depth(items.alphabet, windows)

    def _auto_depth(self, alphabet: Alphabet, windows: Windows) -> int:
        depth = self._choose_depth(alphabet, windows) if len(windows) else 0
        note_depth(depth, windows)
        return depth

    def _begin(self, alphabet: Alphabet, depth: int) -> None:
        self._forget()
        self.alphabet_, self.depth_, self.start_ = alphabet, depth, self.start
        self._known_tree = None

    def _forget(self) -> None:
        for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]:
            delattr(self, name)

    def _state(self) -> State:
        return {"alphabet": self.alphabet_, "depth": self.depth_, "start": self.start_} | self._model_state()

    def _restore(self, state: State) -> None:
        expect(isinstance(state["alphabet"], Alphabet), "its model has no alphabet")
        self._begin(state["alphabet"], check_integer("depth", state["depth"], 0, MAX_DEPTH))
        self.start_ = check_choice("start", state["start"], STARTS)
        self._restore_model(state)

    # Hooks with a default.

    def _check_settings(self) -> None:
        """Refuse bad settings before any work. Extend it with `super()`."""
        check_choice("start", self.start, STARTS)
        check_flag("end", self.end)
        check_random_state(self.random_state)
        self._given_depth()

    def _given_depth(self) -> int | None:
        """The depth that the settings fix, or None if the data must choose."""
        if isinstance(self.depth, str):
            check_choice("depth (a whole number, or a name)", self.depth, ["auto"])
            return None
        return check_integer("depth", self.depth, 0, MAX_DEPTH)

    def _choose_depth(self, alphabet: Alphabet, windows: Windows) -> int:
        """The best depth up to that of the windows. The model is not fitted yet."""

        def log_likelihood(train: Windows, test: Windows) -> float:
            trial = clone(self)._fit_windows(alphabet, train, ordered=False)
            # A floor keeps depths comparable under an estimator that gives probability 0.
            return float(np.maximum(trial._score_windows(test), -50).sum())

        return held_out_depth(windows, log_likelihood, check_random_state(self.random_state))

    def _choose_shared_depth(self, alphabet: Alphabet, groups: Sequence[Windows]) -> int:
        """One depth for several models, each to be fitted on one of the groups."""
        return int(np.ceil(np.median([self._choose_depth(alphabet, windows) for windows in groups])))

    def _compete_equally(self, models: Sequence[Self]) -> None:
        """Make newly fitted copies of this model share whatever else they tune."""

    def _in_logs(self) -> LogTree | None:
        """The model as one tree, if it is one, which lets many be scored together."""
        return None

    def _fit_jointly(self, windows: Windows, samples: Sequence[Indices]) -> list[LogTree] | None:
        """The tree of each item's sample of windows, if there is a quicker way than one by one."""
        return None

    # Hooks that every model supplies.

    def _fit(self, windows: Windows, *, ordered: bool) -> None:
        """Learn from one window or more. Unless they are `ordered`, shuffle them before any split."""
        raise NotImplementedError

    def _log_probabilities(self, windows: Windows) -> Floats:
        """log P of each window's target, at a cost that does not grow with the alphabet."""
        raise NotImplementedError

    def _distributions(self, windows: Windows) -> Floats:
        """A new (windows, symbols) array of probabilities, whatever the targets."""
        raise NotImplementedError

    def _tree(self) -> Tree:
        """The value of `tree_`, made on first use."""
        raise NotImplementedError

    def _model_state(self) -> State:
        """What `_fit` learned, under keys other than "alphabet", "depth" and "start"."""
        raise NotImplementedError

    def _restore_model(self, state: State) -> None:
        """Check and take back the values of `_model_state`."""
        raise NotImplementedError


def checked_depth(model: TreeModel) -> int | None:
    """Check a model's settings, and give the depth that they fix: None if the data must choose."""
    model._check_settings()
    return model._given_depth()


def surprisals(model: TreeModel, items: Encoded) -> Floats:
    """As `model.surprisal`, for each sequence in turn."""
    return model._by_position(items, -model._score_windows(windows_of(items, model.depth_, model.start_)))


def as_running(items: Encoded, unfinished: bool) -> Encoded:
    """For counting positions: if they are unfinished, the items without ends."""
    return replace(items, alphabet=replace(items.alphabet, end=False)) if unfinished else items


def every_distribution(model: TreeModel, items: Encoded) -> Iterator[tuple[Floats, Codes, Indices]]:
    """For every position, some at a time: the distribution before it, what came, and its place."""
    windows = windows_of(items, model.depth_, "pad")
    places = np.arange(len(windows)) - windows.item_bounds[owners_of(windows.item_bounds)]
    for span in _spans(len(windows), max(1, 16 * _STEP // len(items.alphabet))):
        yield model._distributions(own := windows.take(span)), own.targets, places[span]


def note_depth(depth: int, windows: Windows) -> None:
    progress.log.info(f"Depth: {depth}, the best of 0 to {windows.depth} (change it with {option('depth')})")


def note_short(items: Encoded, windows: Windows) -> None:
    """An item without a window changes no fit, but the user should know."""
    if (short := np.flatnonzero(np.diff(windows.item_bounds) == 0)).size:
        others = f" (and {len(short) - 1} more)" if len(short) > 1 else ""
        progress.log.warning(
            f"{items.name(short[0])}{others} has no position to count, and adds nothing to the fit"
        )


def _spans(total: int, step: int) -> Iterator[slice]:
    return (slice(first, first + step) for first in range(0, total, step))
