"""What `segment` finds."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ctxtree._support.arrays import Flags, Floats, Indices
from ctxtree.counting.windows import Windows, origins_of
from ctxtree.data.alphabet import Encoded, Special
from ctxtree.data.dataset import Dataset
from ctxtree.data.stretches import stretches
from ctxtree.events.change_points.clock import Time, time_of
from ctxtree.events.change_points.evidence import Evidence, evenly_spaced, tree_priors
from ctxtree.events.change_points.finding import Finding, Grain, shares_of_numbers
from ctxtree.events.differences.changes import Change, changes_between
from ctxtree.models.tree import Tree

_MOST_DESCRIBED = 200_000  # units on each side of a change, which is plenty to say what changed
_DESCRIBED_BLOCKS = 50  # on each side, in one sequence


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The result of `segment`. Positions count from 0, and in a collection they count items, in `order`.

    Attributes
    ----------
    change_points : list of int
        Where each later segment starts. For a gradual change, its middle.
    intervals : list of tuple
        For each, the first and last position of an approximate 95% interval, or of the gradual change.
    p_values : list of float
        For each, how often shuffles of the data show as much.
    times : list
        For each, when the later segment began: a datetime, a number, or None if there are no times.
    contexts : list of list
        For each, what changed, the most changed first, as in the `contexts` of `diff`.
    order : ndarray
        The items' numbers in order of time.
    n_changes_proba : ndarray
        How often 0, 1, 2 ... changes are found when each segment is resampled. It is no posterior.
    length, depth : int
        The number of positions, and the longest context.
    places : tuple of ndarray
        The candidate positions, and for each change the weight of each.
    trees : list of Tree
        The most probable tree of each segment.
    """

    change_points: list[int]
    intervals: list[tuple[int, int]]
    p_values: list[float]
    times: list[Time]
    order: Indices = field(repr=False)
    length: int
    depth: int
    places: tuple[Indices, Floats] = field(repr=False)
    _log: Dataset | None = field(repr=False)
    _items: Encoded = field(repr=False)
    _windows: Windows = field(repr=False)
    _unit_bounds: Indices = field(repr=False)
    _evidence: Evidence = field(repr=False)
    _grain: Grain = field(repr=False)
    _finding: Finding = field(repr=False)
    _max_changes: int | None = field(repr=False)

    @property
    def _points(self) -> list[int]:
        """The bounds of the segments, in units."""
        return [0, *(place.cut for place in self._finding.places), self._evidence.n_units]

    @cached_property
    def contexts(self) -> list[list[Change]]:
        """For each change, what changed."""
        points = self._points
        return list(map(self._changed, points, points[1:], points[2:]))

    def _changed(self, start: int, cut: int, stop: int) -> list[Change]:
        start = max(start, cut - _MOST_DESCRIBED)
        stop = min(stop, cut + _MOST_DESCRIBED)
        if len(self._items) > 1:
            edges = np.arange(start, stop + 1)
        else:
            sides = [evenly_spaced(*side, _DESCRIBED_BLOCKS) for side in pairwise([start, cut, stop])]
            edges = np.union1d(*sides)
        bounds = self._unit_bounds[edges]
        windows = replace(self._windows.take(slice(bounds[0], bounds[-1])), item_bounds=bounds - bounds[0])
        changes = changes_between(windows, edges[:-1] < cut, self._items.alphabet)
        is_end = self._is_end(windows.positions)
        ends = np.split(is_end, [self._unit_bounds[cut] - bounds[0]])
        return [_without_ends(change, int(ends[0].sum()), int(ends[1].sum())) for change in changes]

    def _is_end(self, positions: Indices) -> Flags:
        alphabet = self._items.alphabet
        if not alphabet.end:
            return np.zeros(len(positions), bool)
        return np.asarray(self._windows.stream[positions] == alphabet.symbols.index(Special.END))

    @property
    def unit(self) -> str:
        """What the positions count: "case", "record" or "position"."""
        if len(self._items) == 1:
            return "position"
        return "case" if self._items.alphabet.end else "record"

    def time_at(self, position: int) -> Time:
        """When the case at a position began, or the event took place. None if there are no times."""
        return time_in(self._log, position)

    def summaries(self, most: int) -> list[list[str]]:
        """For each change, the first of its contexts in words."""
        return [[change.text(self._items.alphabet) for change in each[:most]] for each in self.contexts]

    def rates_along(self, change: Change, n_steps: int) -> tuple[Floats, Floats]:
        """The middles of so many stretches a segment, and the rate of a change's symbol in each, or NaN."""
        windows = self._windows
        symbols = self._items.alphabet.decode(range(windows.n_symbols + 1))
        codes = {symbol: code for code, symbol in enumerate(symbols)}
        edges = np.unique(np.concatenate([evenly_spaced(*span, n_steps) for span in pairwise(self._points)]))
        rates = []
        for start, stop in pairwise(self._unit_bounds[edges]):
            positions = windows.positions[start:stop]
            if _is_share_of_events(change):
                positions = positions[~self._is_end(positions)]
            for lag, symbol in enumerate(reversed(change.context), 1):
                positions = positions[windows.stream[positions - lag] == codes[symbol]]
            follows = windows.stream[positions] == codes[change.symbol]
            rates.append(follows.mean() if len(follows) else np.nan)
        if len(self._items) == 1:
            edges = np.append(origins_of(self._items, self.depth, "skip"), self.length)[edges]
        return (edges[:-1] + edges[1:]) / 2, np.array(rates)

    @cached_property
    def n_changes_proba(self) -> Floats:
        """How often 0, 1, 2 ... changes are found when each segment is resampled."""
        return shares_of_numbers(self._evidence, self._grain, self._finding, self._max_changes)

    @cached_property
    def trees(self) -> list[Tree]:
        """The most probable tree of each segment."""
        from ctxtree.models.ctw.model import CTW  # brings scikit-learn

        prior, epsilon = tree_priors(n_symbols_of(self._items))
        end = self._items.alphabet.end
        return [
            CTW(depth=self.depth, epsilon=epsilon, prior=prior, start="pad", end=end)
            .fit(self._part(start, stop))
            .tree_
            for start, stop in pairwise([0, *self.change_points, self.length])
        ]

    def _part(self, start: int, stop: int) -> Encoded:
        if len(self._items) > 1:
            return self._items.slice(start, stop)
        return stretches(self._items, np.array([start]), np.array([stop]))


def _is_share_of_events(change: Change) -> bool:
    return not change.context and change.symbol is not Special.END


def _without_ends(change: Change, ends_a: int, ends_b: int) -> Change:
    """A rate with no context is read as a share of the events, and the end of a case is none."""
    if not _is_share_of_events(change):
        return change
    total_a = change.total_a - ends_a
    total_b = change.total_b - ends_b
    rate_a = change.count_a / max(total_a, 1)
    rate_b = change.count_b / max(total_b, 1)
    return replace(change, rate_a=rate_a, rate_b=rate_b, total_a=total_a, total_b=total_b)


def time_in(log: Dataset | None, position: int) -> Time:
    if log is None:
        return None
    return time_of(log, position) if len(log) > 1 else time_of(log, 0, position)


def n_symbols_of(items: Encoded) -> int:
    """The stand-in for unseen symbols never occurs here, and must not dilute the prior."""
    n_symbols = len(items.alphabet.known)
    if items.alphabet.end:
        n_symbols += 1
    return max(n_symbols, 2)
