"""What the estimators of all models share: settings, the choice of depth, and the steps of a fit."""

from collections.abc import Iterator, Sequence
from typing import ClassVar, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from ctxtree._support import progress
from ctxtree._support.arrays import Codes, Floats, Indices
from ctxtree._support.checks import check_choice, check_integer, check_random_state
from ctxtree._support.limits import MAX_DEPTH
from ctxtree._support.state import State
from ctxtree._support.types import AlphabetSetting, OneSequence, Sequences
from ctxtree._support.wording import option
from ctxtree.counting.windows import STARTS, Windows, refuse_short, windows_of
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.settling import check_end, fit_alphabet
from ctxtree.errors import ShortItemError
from ctxtree.estimator import SequenceEstimator
from ctxtree.models.depth import deepest_candidate, deepest_for_alphabet, held_out_depth, windows_by_content
from ctxtree.models.fitted import FittedModel
from ctxtree.models.forest import LogTree
from ctxtree.models.histories import context_lengths, encode_pairs, windows_after
from ctxtree.models.queries import ModelQueries
from ctxtree.models.tree import Tree

# A floor keeps depths comparable under an estimator that gives probability 0.
_LEAST_LOG_PROBABILITY = -50


class TreeModel(ModelQueries):
    """An estimator of the next symbol given at most `depth` symbols before it. A fit leaves a FittedModel.

    A subclass stores `depth`, `alphabet`, `start`, `end` and `random_state` in its constructor, and supplies
    `_fitted_model` and the hooks at the end of this class. `alphabet_`, `depth_` and `start_` are set before
    `_fit` runs, and windows come at depth `depth_`.
    """

    depth: int | str
    alphabet: AlphabetSetting
    start: str
    end: bool | str
    _fitted_class: ClassVar[type[FittedModel]]  # what `_fitted_model` gives

    def fit(self, X: Sequences, y: object = None) -> Self:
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

    def fit_pairs(self, contexts: Sequences, symbols: OneSequence) -> Self:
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
        before, targets = encode_pairs(contexts, symbols, self.alphabet, self.end)
        given = self._given_depth()
        depth = deepest_for_alphabet(len(before.alphabet)) if given is None else given
        windows = windows_after(before, depth, targets)
        lengths = context_lengths(windows)
        if given is None:
            deepest = lengths.min() if self.start == "skip" else lengths.max()
            windows = windows.shortened(int(deepest))
            by_content = windows.take(np.lexsort(windows.rows().T))
            windows = windows.shortened(self._auto_depth(before.alphabet, by_content))
        elif self.start == "skip" and lengths.min() < depth:
            raise ShortItemError(
                f"{before.name(int(np.argmax(lengths < depth)))} is shorter than the depth, {depth}; "
                "use start='pad' or a smaller depth"
            )
        return self._fit_windows(before.alphabet, windows, ordered=True)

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
        self._begin(alphabet, windows.depth, self.start)
        try:
            self._fit(windows, ordered=ordered)
        except BaseException:
            self._forget()
            raise
        return self

    def _score_windows(self, windows: Windows) -> Floats:
        return self._fitted_model().score_windows(windows)

    def _training_windows(self, items: Encoded) -> Windows:
        windows = windows_of(items, self._depth_for(items), self.start)
        if len(windows) == 0:
            refuse_short(items, np.diff(windows.item_bounds), self.start)
        note_short(items, windows)
        return windows

    def _depth_for(self, items: Encoded) -> int:
        """The depth that was given, or else the one that suits these items."""
        given = self._given_depth()
        if given is not None:
            return given
        windows = windows_by_content(items, deepest_candidate(items, self.start), self.start)
        return self._auto_depth(items.alphabet, windows)

    def _auto_depth(self, alphabet: Alphabet, windows: Windows) -> int:
        depth = self._choose_depth(alphabet, windows) if len(windows) else 0
        note_depth(depth, windows.depth)
        return depth

    def _begin(self, alphabet: Alphabet, depth: int, start: str) -> None:
        self._forget()
        self.alphabet_ = alphabet
        self.depth_ = depth
        self.start_ = start
        self._known_tree = None

    def _forget(self) -> None:
        for name in _fitted_attributes(self):
            delattr(self, name)

    def _state(self) -> State:
        return self._fitted_model()._state()

    # Hooks with a default.

    def _check_settings(self) -> None:
        """Refuse bad settings before any work. Extend it with `super()`."""
        check_choice("start", self.start, STARTS)
        check_end(self.end)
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
            return float(np.maximum(trial._score_windows(test), _LEAST_LOG_PROBABILITY).sum())

        return held_out_depth(windows, log_likelihood, check_random_state(self.random_state))

    def _choose_shared_depth(self, alphabet: Alphabet, groups: Sequence[Windows]) -> int:
        """One depth for several models, each to be fitted on one of the groups."""
        return int(np.ceil(np.median([self._choose_depth(alphabet, windows) for windows in groups])))

    def _compete_equally(self, models: Sequence[Self]) -> None:
        """Make newly fitted copies of this model share whatever else they tune."""

    def _fit_jointly(self, windows: Windows, samples: Sequence[Indices]) -> list[LogTree] | None:
        """The tree of each item's sample of windows, if there is a quicker way than one by one."""
        return None

    # Hooks that every model supplies.

    def _fit(self, windows: Windows, *, ordered: bool) -> None:
        """Learn from one window or more. Unless they are `ordered`, shuffle them before any split."""
        raise NotImplementedError

    def _tree(self) -> Tree:
        """The value of `tree_`, made on first use."""
        raise NotImplementedError

    def _restore(self, state: State) -> None:
        """Check and take back the values of `_state`."""
        raise NotImplementedError


def fitted_model_of(estimator: TreeModel) -> FittedModel:
    """What the estimator's fit left. Later fits do not change it."""
    return estimator._fitted_model()


def is_fitted(estimator: SequenceEstimator) -> bool:
    """By scikit-learn's convention: whether it has a public attribute whose name ends in an underscore."""
    return bool(_fitted_attributes(estimator))


def checked_depth(model: TreeModel) -> int | None:
    """Check a model's settings, and give the depth that they fix: None if the data must choose."""
    model._check_settings()
    return model._given_depth()


def every_distribution(model: TreeModel, items: Encoded) -> Iterator[tuple[Floats, Codes, Indices]]:
    """For every position, some at a time: the distribution before it, what came, and its place."""
    return fitted_model_of(model).every_distribution(items)


def note_depth(depth: int, deepest: int) -> None:
    progress.log.info(f"Depth: {depth}, the best of 0 to {deepest} (change it with {option('depth')})")


def note_short(items: Encoded, windows: Windows) -> None:
    """An item without a window changes no fit, but the user should know."""
    short = np.flatnonzero(np.diff(windows.item_bounds) == 0)
    if len(short):
        others = f" (and {len(short) - 1} more)" if len(short) > 1 else ""
        progress.log.warning(
            f"{items.name(short[0])}{others} has no position to count, and adds nothing to the fit"
        )


def _fitted_attributes(estimator: SequenceEstimator) -> list[str]:
    return [name for name in vars(estimator) if name.endswith("_") and not name.startswith("_")]
