"""The bits a symbol that a model pays on data that it has not seen, from cases that are held out in turn."""

import math
from dataclasses import replace
from numbers import Integral

import numpy as np
from sklearn.base import clone

from ctxtree._support.arrays import Flags, Floats, Indices, bounds_of, owners_of
from ctxtree._support.checks import check_random_state
from ctxtree.counting.counts import ContextCounts
from ctxtree.counting.windows import Windows, windows_of
from ctxtree.data.alphabet import Alphabet, Special
from ctxtree.data.dataset import Dataset
from ctxtree.data.splits import enough_of, plain_folds
from ctxtree.models.base import TreeModel, fitted_model_of
from ctxtree.models.counted import CountedModel
from ctxtree.models.covariates.model import CovariateTree, distributions_in_log

_FOLDS = 10  # a model that lacks a tenth of its data is nearly as good
_COVARIATE_FOLDS = 5  # of which only one is tested, since a fit is slow even on a small log
# Counts can be taken out of a model at little cost, so much is tested.
_SAMPLED_WINDOWS = 100_000
# Any other model is fitted again for each fold, until the standard error is a few hundredths of a bit.
_ENOUGH_TESTED = 4000
# Cases that are fewer or longer than this are held out in stretches, so that a sample has enough parts.
_FEWEST_WHOLE_CASES = 5
_FEWEST_STRETCHES = 20
_LONGEST_STRETCH = _SAMPLED_WINDOWS // _FEWEST_STRETCHES
_ROUNDING = 1e-9  # the share of a count that subtraction can leave of it


class HeldOutSample:
    """A random sample of the cases that a CountedModel learns, batch by batch, in bounded memory.

    Each case draws a lot, and those with the lowest stay.
    """

    def __init__(self, model: CountedModel) -> None:
        self._model = model
        self._rng = check_random_state(model.random_state)
        self._alphabet = model.alphabet_
        self._n_learned = 0
        self._highest_lot = 1.0
        # For each window of the sample:
        self._rows = np.empty((0, model.depth_ + 1), np.int32)
        self._lots = np.empty(0)
        self._weights = np.empty(0)

    def add(self, batch: Dataset) -> None:
        """Call it once the model has learned the batch."""
        model = self._model
        self._move_to(model.alphabet_)
        items = model.alphabet_.encode(batch)
        weights = np.ones(len(items)) if batch.weights is None else np.asarray(batch.weights, np.float64)
        if not weights.all():
            items = items.take(np.flatnonzero(weights))
            weights = weights[weights > 0]
        windows = windows_of(items, model.depth_, model.start_)
        self._n_learned += len(windows)

        bounds = _stretch_bounds(windows)
        lots = self._rng.random(len(bounds) - 1)
        self._lower_highest_lot(lots, np.diff(bounds))
        chosen = np.flatnonzero(np.repeat(lots <= self._highest_lot, np.diff(bounds)))
        new_lots = lots[np.searchsorted(bounds, chosen, side="right") - 1]
        new_weights = weights[np.searchsorted(windows.item_bounds, chosen, side="right") - 1]
        stays = self._lots <= self._highest_lot
        self._rows = np.concatenate([self._rows[stays], windows.take(chosen).rows()])
        self._lots = np.concatenate([self._lots[stays], new_lots])
        self._weights = np.concatenate([self._weights[stays], new_weights])

    def bits(self) -> float | None:
        """The mean over the sample, with each case's counts taken out. None if there is too little data."""
        lots, stretch_of = np.unique(self._lots, return_inverse=True)
        if len(lots) < 2:
            return None
        counts = self._model._counts
        windows = Windows.from_rows(self._rows, counts.n_symbols)
        cells = counts.locate_cells(windows)
        copies = np.minimum(self._weights, 1)  # an item of weight w is w cases, of which one is held out
        n_folds = min(math.ceil(_FOLDS * len(windows) / self._n_learned), len(lots))
        log_probabilities = np.empty(len(windows))
        for fold in range(n_folds):
            tested = np.flatnonzero(stretch_of % n_folds == fold)
            others = _without(counts, counts.tally(cells[tested], copies[tested]))
            log_probabilities[tested] = self._model._fitted_on(others).score_windows(windows.take(tested))
        return _in_bits(np.average(log_probabilities, weights=self._weights))

    def _lower_highest_lot(self, lots: Floats, sizes: Indices) -> None:
        """To the one at which the sample is full, with these newcomers."""
        lots = np.concatenate([self._lots, lots])
        sizes = np.concatenate([np.ones(len(self._lots), np.int64), sizes])
        order = np.argsort(lots)
        last = np.searchsorted(np.cumsum(sizes[order]), _SAMPLED_WINDOWS)
        if last < len(lots):
            self._highest_lot = min(self._highest_lot, lots[order[last]])

    def _move_to(self, alphabet: Alphabet) -> None:
        """A learned alphabet grows from batch to batch."""
        if alphabet != self._alphabet:
            code_of = {symbol: code for code, symbol in enumerate((*alphabet.symbols, Special.START))}
            new_codes = [code_of[symbol] for symbol in (*self._alphabet.symbols, Special.START)]
            self._rows = np.array(new_codes, np.int32)[self._rows]
            self._alphabet = alphabet


def refitted_bits(model: TreeModel, data: Dataset) -> float | None:
    """For a model of these data: copies at its depth are fitted on a part, and tested on the rest."""
    windows = fitted_model_of(model).windows_of(model.alphabet_.encode(data))
    stretch_of = owners_of(_stretch_bounds(windows))
    if not stretch_of.any():  # there is one at most
        return None

    def log_probabilities(train: Indices, test: Indices) -> Floats:
        trial = clone(model)
        split = trial.get_params().get("split")
        if isinstance(split, Integral) and trial.get_params()["n_pairs"] is None:
            trial.set_params(split=max(1, int(split) * len(train) // len(windows)))
        trial._fit_windows(model.alphabet_, windows.take(train), ordered=False)
        return fitted_model_of(trial).score_windows(windows.take(test))

    folds = enough_of(plain_folds(stretch_of, _FOLDS, check_random_state(model.random_state)), _ENOUGH_TESTED)
    return _in_bits(np.concatenate([log_probabilities(train, test) for train, test in folds]).mean())


def covariate_bits(model: CovariateTree, log: Dataset) -> float | None:
    """From one more fit. A case's columns cannot be cut, so it is always held out whole."""
    if len(log) < 2:
        return None
    folds = plain_folds(np.arange(len(log)), _COVARIATE_FOLDS, check_random_state(model.random_state))
    train, test = folds[0]
    steps = distributions_in_log(clone(model).fit(log[train]), log[test])
    given = np.concatenate([chances[np.arange(len(came)), came] for chances, came, _ in steps])
    return _in_bits(np.log(given).mean())


def _stretch_bounds(windows: Windows) -> Indices:
    """The bounds of the items, and cuts within those that are too long or too few to hold out whole."""
    bounds = np.unique(windows.item_bounds)
    longest = _LONGEST_STRETCH
    if len(bounds) - 1 < _FEWEST_WHOLE_CASES:
        longest = min(longest, len(windows) // _FEWEST_STRETCHES + 1)
    long_items = np.flatnonzero(np.diff(bounds) > longest)
    cuts = [np.arange(bounds[item], bounds[item + 1], longest) for item in long_items]
    return np.unique(np.concatenate([bounds, *cuts]))


def _without(counts: ContextCounts, taken: Floats) -> ContextCounts:
    """The table with so much less in each cell. Cells and nodes that are left empty go."""
    left = counts.cell_count - taken
    has_cell: Flags = left > _ROUNDING * taken.max()  # one bound, so that no cell outlasts its parent
    cells_before = bounds_of(has_cell)
    has_node = np.diff(cells_before[counts.cell_start]) > 0
    has_node[0] = True
    nodes_before = bounds_of(has_node)
    nodes_and_end = np.append(has_node, True)
    parent = counts.parent[has_node]
    cell_parent = counts.cell_parent[has_cell]
    return replace(
        counts,
        level_start=nodes_before[counts.level_start],
        parent=np.where(parent < 0, -1, nodes_before[parent]).astype(np.int32),
        symbol=counts.symbol[has_node],
        child_start=nodes_before[counts.child_start[nodes_and_end]].astype(np.int32),
        cell_start=cells_before[counts.cell_start[nodes_and_end]].astype(np.int32),
        cell_symbol=counts.cell_symbol[has_cell],
        cell_count=left[has_cell],
        cell_parent=np.where(cell_parent < 0, -1, cells_before[cell_parent]).astype(np.int32),
    )


def _in_bits(mean_log_probability: float) -> float:
    return (0.0 - float(mean_log_probability)) / math.log(2)  # never -0.0
