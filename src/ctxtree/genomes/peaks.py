"""Peaks at a false discovery rate, with their summits. See docs/methods/peaks.md."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Array, Floats, Indices, gather_spans
from ctxtree.data.alphabet import BREAK, Encoded
from ctxtree.errors import InputError
from ctxtree.genomes.background import Background
from ctxtree.genomes.spool import Spool
from ctxtree.genomes.windows import Track, WindowScore

_SETTLED = 0.9  # a bound on the p-values of peaks that shrinks by less than this factor is tight enough
_SUMMIT_WIDTH = 8  # a summit is the middle of a stretch no wider than this


def peaks_in(spool: Spool, scoring: WindowScore, rate: float) -> list[Track]:
    """A track for each sequence that has peaks."""
    if not spool.n_windows:
        progress.log.info("No peaks, since no window could be scored")
        return []
    background = Background.of(spool, scoring)
    if background is None:
        raise InputError("there is no background for peaks: the model cannot score shuffles of this input")
    windows, p_values = _candidates(spool, background, rate)
    q_values = q_values_of(windows["start"], windows["stop"], p_values, spool.n_windows)
    called = q_values <= rate
    tracks = _joined(spool, scoring, windows[called], p_values[called], q_values[called])
    progress.log.info(
        f"Peaks at a false discovery rate of {rate:g}: {sum(len(track.starts) for track in tracks):,}, "
        f"from {spool.n_windows:,} windows set against shuffles of the input"
    )
    return tracks


def _candidates(spool: Spool, background: Background, rate: float) -> tuple[Array, Floats]:
    """The windows that may be called, and their p-values. Cheap bounds spare most windows their shuffles."""

    def count_up_to(limit: float) -> int:
        bounds = map(background.least_p_values, spool.all_windows())
        return sum(int(np.count_nonzero(of_part <= limit)) for of_part in bounds)

    limit = _highest_called(count_up_to, spool.n_windows, rate, rate)
    kept = []
    for part in spool.all_windows():
        high = part[background.least_p_values(part) <= limit]
        of_high = background.hopeful_p_values(high)
        kept.append((high[of_high <= limit], of_high[of_high <= limit]))
    windows, hopeful = map(np.concatenate, zip(*kept, strict=True))
    limit = _highest_called(lambda cut: int(np.count_nonzero(hopeful <= cut)), spool.n_windows, rate, limit)
    windows = windows[hopeful <= limit]
    p_values = np.maximum(background.p_values(windows), hopeful[hopeful <= limit])
    return windows[p_values <= limit], p_values[p_values <= limit]


def _highest_called(count_up_to: Callable[[float], int], n_windows: int, rate: float, limit: float) -> float:
    """A limit on the p-values of peaks, given the most windows that can have one up to any number."""
    while True:
        count = count_up_to(limit)
        tighter = min(rate * count / (n_windows - count + 1), limit)
        if tighter >= _SETTLED * limit:
            return tighter
        limit = tighter


def q_values_of(starts: Indices, stops: Indices, p_values: Floats, n_windows: int) -> Floats:
    """Benjamini and Hochberg's, where a run of windows that overlap or touch counts as one discovery.

    The windows are in order, and are those of all `n_windows` that have the lowest p-values, below 1.
    """
    if not len(starts):
        return p_values
    numbers = np.arange(len(starts))
    first_touching = np.searchsorted(stops, starts)
    lowest_before = np.minimum.reduceat(p_values, np.column_stack([first_touching, numbers]).ravel())[::2]
    # A window begins a run from its own p-value up to that at which an earlier one joins it.
    joined_at = np.where(first_touching < numbers, np.maximum(lowest_before, p_values), np.inf)
    cuts = np.sort(p_values)
    n_passed = np.searchsorted(cuts, cuts, "right")
    n_runs = n_passed - np.searchsorted(np.sort(joined_at), cuts, "right")
    # Storey's estimate: the windows that fail a cut are all but that share of those that hold nothing.
    n_empty = (n_windows - n_passed + 1) / (1 - cuts)
    rates = np.clip(n_empty * cuts / n_runs, cuts, 1)
    return np.minimum.accumulate(rates[::-1])[::-1][np.searchsorted(cuts, p_values)]


def _joined(
    spool: Spool, scoring: WindowScore, windows: Array, p_values: Floats, q_values: Floats
) -> list[Track]:
    """Each run of windows is a peak, with the score, q-value and summit of the most significant."""
    if not len(windows):
        return []
    begins_run = np.append(True, windows["start"][1:] > windows["stop"][:-1])
    firsts = np.flatnonzero(begins_run)
    best = np.lexsort((-windows["score"], p_values, np.cumsum(begins_run)))[firsts]
    summits = windows["start"][best]
    for rows, items in spool.contents(windows[best]):
        summits[rows] += summits_of(items, scoring)
    spans = np.column_stack([windows["start"][firsts], np.maximum.reduceat(windows["stop"], firsts)])

    tracks = []
    owners, owner_firsts = np.unique(np.searchsorted(spool.offsets, summits, "right") - 1, return_index=True)
    for owner, peaks in zip(owners, np.split(np.arange(len(best)), owner_firsts[1:]), strict=True):
        offset = spool.offsets[owner]
        places = spans[peaks] - offset
        tracks.append(
            Track(
                spool.names[owner],
                places[:, 0],
                places[:, 1],
                windows["score"][best[peaks]],
                places,
                summits[peaks] - offset,
                q_values[best[peaks]],
            )
        )
    return tracks


def summits_of(windows: Encoded, scoring: WindowScore) -> Indices:
    """In each window, the middle of the short stretch whose loss lowers the score most, found by halving."""
    firsts = windows.sequence_bounds[:-1]
    starts = firsts
    widths = windows.lengths
    while (is_wide := widths > _SUMMIT_WIDTH).any():
        halves = np.where(is_wide, (widths + 1) // 2, widths)
        spare = widths - halves
        # The middle half holds a site that the other two would cut. It comes first, to win a tie.
        choices = np.array([starts + spare // 2, starts, starts + spare])
        scores = np.array([scoring(_hidden(windows, choice, choice + halves)) for choice in choices])
        starts = choices[np.nan_to_num(scores, nan=-np.inf).argmin(axis=0), np.arange(len(starts))]
        widths = halves
    return starts + widths // 2 - firsts


def _hidden(windows: Encoded, starts: Indices, stops: Indices) -> Encoded:
    codes = windows.codes.copy()
    codes[gather_spans(starts, stops)[0]] = BREAK
    return replace(windows, codes=codes)
