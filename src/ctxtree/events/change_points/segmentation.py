"""segment."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Flags, Floats, Indices
from ctxtree._support.checks import check_integer
from ctxtree._support.limits import MAX_DEPTH
from ctxtree._support.threads import check_n_jobs
from ctxtree._support.types import AlphabetSetting, OneSequence
from ctxtree._support.wording import option
from ctxtree.counting.windows import Windows, origins_of, refuse_short, windows_of
from ctxtree.data.alphabet import Encoded, Special
from ctxtree.data.dataset import Dataset
from ctxtree.data.settling import fit_alphabet
from ctxtree.data.stretches import stretches
from ctxtree.errors import LimitError
from ctxtree.events.change_points.clock import Time, order_of_time, time_of, without_cut_short
from ctxtree.events.change_points.evidence import Evidence, evenly_spaced, tree_priors
from ctxtree.events.change_points.finding import Finding, Grain, find_changes, shares_of_numbers
from ctxtree.events.differences.changes import Change, changes_between
from ctxtree.models.tree import Tree

_MOST_SYMBOLS = 100_000_000
_SYMBOLS_PER_CONTEXT = 4  # on average, at the depth that "auto" chooses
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
        return _time_at(self._log, position)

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

        prior, epsilon = tree_priors(_n_symbols(self._items))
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


def segment(
    sequence: OneSequence,
    depth: int | str = "auto",
    *,
    max_changes: int | None = None,
    alphabet: AlphabetSetting = "auto",
    n_jobs: int | None = -1,
) -> Segmentation:
    """Find where a sequence or a process changes, and what changes, with no training data.

    At a change, each context keeps or changes its distribution, as in `diff`. A change is reported if its
    evidence beats that in shuffles of the same data.

    Parameters
    ----------
    sequence : sequence or Dataset
        One sequence; or many cases, which can change only between cases. If they have times, they are taken
        in the order that they began.
    depth : int or "auto", default="auto"
        The longest context. "auto" grows with the length, from 1 to 5.
    max_changes : int, optional
        Keep only so many of the strongest changes.
    alphabet : str or list, default="auto"
        The symbols: "auto", "dna", "protein", "letters", "bytes", "chars", "words", "tokens", or a list
        of them.
    n_jobs : int or None, default=-1
        The number of threads. -1 is all cores. The result does not depend on it.

    Returns
    -------
    Segmentation
        It has `change_points`, with their `intervals`, `p_values`, `times` and changed `contexts`.

    Examples
    --------
    >>> from ctxtree import segment
    >>> len(segment("ab" * 100 + "aab" * 60, depth=1).change_points)
    1
    """
    check_n_jobs(n_jobs)
    if max_changes is not None:
        max_changes = check_integer("max_changes", max_changes, 1, _MOST_SYMBOLS)
    log = sequence if isinstance(sequence, Dataset) else None
    order = np.arange(1) if log is None else order_of_time(log)
    between_items = len(order) > 1
    if log is not None and between_items:
        log = log[order]
    items = fit_alphabet([sequence] if log is None else log, alphabet, end=between_items and sequence.end)
    if items.size > _MOST_SYMBOLS:
        raise LimitError(
            f"{items.size:,} symbols are past the limit of {_MOST_SYMBOLS:,}; cut them up with "
            f"{option('chunk')}"
        )
    if isinstance(depth, str) and depth == "auto":
        depth = _auto_depth(items.size, _n_symbols(items))
    depth = check_integer("depth, unless 'auto',", depth, 0, MAX_DEPTH)

    # A change can come only between units. These are the items, or else the windows of the one sequence.
    start = "pad" if between_items else "skip"
    windows = windows_of(items, depth, start)
    refuse_short(items, np.diff(windows.item_bounds), start)
    if log is not None and between_items:
        windows = without_cut_short(windows, log)
        unit_bounds = windows.item_bounds[: np.searchsorted(windows.item_bounds, len(windows)) + 1]
        positions = np.arange(len(items) + 1)
        grain = Grain.of_cases(len(unit_bounds) - 1)
    else:
        unit_bounds = np.arange(len(windows) + 1)
        positions = np.append(origins_of(items, depth, start), items.size)
        grain = Grain.of_sequence(len(windows))

    with progress.task("Segmenting"):
        evidence = Evidence.of(windows, unit_bounds, grain.least_step, items.alphabet.end)
        finding = find_changes(evidence, grain, max_changes, n_jobs)
    change_points = [int(positions[place.cut]) for place in finding.places]
    points, weights = _on_one_grid(finding, evidence.n_units)
    return Segmentation(
        change_points=change_points,
        intervals=[(int(positions[low]), int(positions[high])) for *_, (low, high) in finding.places],
        p_values=finding.p_values,
        times=[_time_at(log, position) for position in change_points],
        order=order,
        length=int(positions[-1]),
        depth=depth,
        places=(positions[points], weights),
        _log=log,
        _items=items,
        _windows=windows,
        _unit_bounds=unit_bounds,
        _evidence=evidence,
        _grain=grain,
        _finding=finding,
        _max_changes=max_changes,
    )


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


def _time_at(log: Dataset | None, position: int) -> Time:
    if log is None:
        return None
    return time_of(log, position) if len(log) > 1 else time_of(log, 0, position)


def _on_one_grid(finding: Finding, n_units: int) -> tuple[Indices, Floats]:
    """The points of all the changes, and for each change the weight of each."""
    points = np.unique(np.concatenate([[0, n_units], *(place.points for place in finding.places)]))
    weights = np.zeros((len(finding.places), len(points)))
    for row, place in zip(weights, finding.places, strict=True):
        row[np.searchsorted(points, place.points)] = place.weights
    return points, weights


def _n_symbols(items: Encoded) -> int:
    """The stand-in for unseen symbols never occurs here, and must not dilute the prior."""
    n_symbols = len(items.alphabet.known)
    if items.alphabet.end:
        n_symbols += 1
    return max(n_symbols, 2)


def _auto_depth(length: int, n_symbols: int) -> int:
    """The depth whose contexts the sequence can fill, with a lower ceiling for a larger alphabet."""
    if n_symbols <= 4:
        deepest = 5
    elif n_symbols <= 16:
        deepest = 3
    else:
        deepest = 2
    filled = np.log(length / _SYMBOLS_PER_CONTEXT + 1) / np.log(n_symbols)
    return int(np.clip(filled, 1, deepest))
