"""The times of a log: the order of its cases, and what its end cuts short."""

import math
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone

import numpy as np

from ctxtree._support.arrays import Indices, bounds_of
from ctxtree.counting.windows import Windows
from ctxtree.data.dataset import Dataset

Time = datetime | float | None

_USUAL_WAITS = 0.95  # the share of cases that never wait longer than the horizon
_MOST_HORIZON = 0.25  # of the time that the log spans
_DATES = (1e8, 1e10)  # in seconds, from 1973 to 2286; other times are numbers on a clock of the log's own


def _is_timed(log: Dataset) -> bool:
    return bool(log.attributes) and all(case and "time" in case for case in log.attributes or ())


def _times(log: Dataset) -> list[list[float]]:
    return [case["time"] for case in log.attributes or ()]


def order_of_time(log: Dataset) -> Indices:
    """The cases in the order that they began. One without times stays after the case before it."""
    if not _is_timed(log):
        return np.arange(len(log))
    beginnings = np.array([np.fmin.reduce(times, initial=np.nan) for times in _times(log)])
    last_timed = np.maximum.accumulate(np.where(np.isnan(beginnings), 0, np.arange(len(log))))
    return np.argsort(np.nan_to_num(beginnings[last_timed], nan=-np.inf), kind="stable")


def time_of(log: Dataset, case: int, event: int | None = None) -> Time:
    """When an event took place, or else when the case began, on the log's own clock."""
    attributes = (log.attributes[case] if log.attributes else None) or {}
    times = attributes.get("time", [])
    event = next((at for at in range(event or 0, len(times)) if not math.isnan(times[at])), None)
    if event is None:
        return None
    if not _DATES[0] <= times[event] < _DATES[1]:
        return float(times[event])
    if "time zone" in attributes:
        zone = timezone(timedelta(seconds=attributes["time zone"][event]))
        return datetime.fromtimestamp(times[event], zone)
    return datetime.fromtimestamp(times[event], UTC).replace(tzinfo=None)


def time_text(time: Time) -> str | None:
    if isinstance(time, float):
        return np.format_float_positional(time, trim="-")
    return None if time is None else str(time)


def without_cut_short(windows: Windows, log: Dataset) -> Windows:
    """Leave out what follows each event so near the end of the log that its sequel may be missing.

    There, open cases seem to end, and quick steps seem commoner than slow ones.
    """
    if not _is_timed(log):
        return windows
    cases = [np.fmax.accumulate(np.array(times, np.float64)) for times in _times(log)]
    sizes = np.diff(windows.item_bounds)
    if not all(0 < len(times) <= size <= len(times) + 1 for times, size in zip(cases, sizes, strict=True)):
        return windows  # the symbols are not the events
    # A case's first window is timed by its own event, and each other by the event before.
    since = np.concatenate(
        [np.append(times[0], times)[:size] for times, size in zip(cases, sizes, strict=True)]
    )
    waits = [np.fmax.reduce(np.diff(times), initial=0) for times in cases]
    end = np.fmax.reduce([times[-1] for times in cases])
    horizon = min(np.quantile(waits, _USUAL_WAITS), _MOST_HORIZON * (end - np.fmin.reduce(since)))
    is_kept = ~(since > end - horizon)
    bounds = bounds_of(is_kept)[windows.item_bounds]
    return replace(windows, positions=windows.positions[is_kept], item_bounds=bounds)
