"""What is known before each event of a log: earlier events, their attributes, and what their times say.

Every column has a row for each prefix of each case, the empty one too, and a row depends on its prefix alone.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from ctxtree._support.arrays import Array, Codes, Flags, Floats, Indices, bounds_of, owners_of
from ctxtree._support.wording import option
from ctxtree.data.alphabet import Encoded
from ctxtree.data.dataset import Dataset
from ctxtree.data.sequences import SequenceSet, gather
from ctxtree.data.spelling import is_missing
from ctxtree.errors import InputError

EARLIER_EVENTS = {f"event {lag} back": lag for lag in range(1, 5)}  # those that can be asked about
_HOUR = 3600
_DAY = 86_400
_EPOCH_WEEKDAY = 3  # 1 January 1970 was a Thursday, and Monday is 0


def attributes_of(log: object) -> list[dict[str, list[object]]]:
    """Those of each case. Anything but an event log that has them is refused."""
    if not isinstance(log, Dataset) or log.attributes is None:
        raise InputError(
            f"covariates need an event log that was read with {option('time_column')} or "
            f"{option('covariates')}"
        )
    for case_id, case in zip(log.ids, log.sequences, strict=True):
        if isinstance(case, str | bytes | SequenceSet):  # its symbols would not line up with the rows
            raise InputError(
                f"covariates need each case as one list of events, and {case_id!r} is a {type(case).__name__}"
            )
    return log.attributes


def columns_of(log: Dataset, *, carried: bool = True) -> dict[str, Array]:
    """Attributes and events are objects, and the rest floats. A `carried` value holds until the next one."""
    attributes = attributes_of(log)
    cases = gather(log).sequences
    bounds = bounds_of([len(case) + 1 for case in cases])
    starts = bounds[owners_of(bounds)]
    places = np.arange(bounds[-1]) - starts
    events = _by_prefix(cases)
    columns: dict[str, Array] = {
        name: np.where(places >= lag, np.roll(events, lag - 1), None)  # type: ignore[call-overload]
        for name, lag in EARLIER_EVENTS.items()
    }
    columns["events so far"] = places.astype(np.float64)
    for name in sorted(set(chain.from_iterable(attributes)), key=str):
        by_case = [held.get(name, [None] * len(case)) for held, case in zip(attributes, cases, strict=True)]
        for case_id, values, case in zip(log.ids, by_case, cases, strict=True):
            if len(values) != len(case):
                raise InputError(
                    f"the attribute {name!r} needs a value for each event of each case, and {case_id!r} has "
                    f"{len(values)} for {len(case)}; give None where there is none"
                )
        column = _by_prefix(by_case)
        if carried and name != "time":
            column = column[_latest(_has_value(column), starts)]
        columns[name] = column
    if "time" in columns:
        times = _seconds(columns.pop("time"))
        local = times + _seconds(columns.pop("time zone")) if "time zone" in columns else times
        for name, column in _from_times(times, local, starts, carried).items():
            columns[f"{name} (from the time)" if name in columns else name] = column
    return columns


def count_name(event: Hashable) -> str:
    return f"count of {event}"


def counts_so_far(items: Encoded, events: Iterable[int]) -> Iterator[tuple[str, Floats]]:
    """A column for each of these codes. They come one at a time, since there may be hundreds."""
    bounds = bounds_of(items.lengths + 1)
    starts = bounds[owners_of(bounds)]
    last_events = last_events_of(items)
    for event in events:
        running = np.cumsum(last_events == event, dtype=np.float64)
        yield count_name(items.alphabet.symbols[event]), running - running[starts]


def last_events_of(items: Encoded) -> Codes:
    """The code that each prefix ends with. -1 for an empty one."""
    return np.insert(items.codes, items.sequence_bounds[:-1], -1)


def targets_of(items: Encoded) -> Indices:
    """What follows each prefix: each case's events, and then its end."""
    return np.insert(items.codes, items.sequence_bounds[1:], len(items.alphabet) - 1).astype(np.int64)


def _by_prefix(cases: Iterable[Sequence[object]]) -> Array:
    """The last value of each prefix. None for the empty one."""
    return np.fromiter(chain.from_iterable((None, *case) for case in cases), object)


def _has_value(column: Array) -> Flags:
    """A blank is None or "", or the NaN or NA that a data frame has in their place."""
    return np.fromiter((not is_missing(value) and value != "" for value in column.tolist()), bool)


def _latest(has_value: Flags, starts: Indices) -> Indices:
    """The last row so far of the same case that has a value; or else its empty prefix, which has none."""
    return np.maximum.accumulate(np.where(has_value, np.arange(len(starts)), starts))


def _seconds(column: Array) -> Floats:
    try:
        return column.astype(np.float64)
    except (TypeError, ValueError):
        raise InputError("the attributes 'time' and 'time zone' must be numbers of seconds") from None


def _from_times(times: Floats, local: Floats, starts: Indices, carried: bool) -> dict[str, Floats]:
    """What each prefix's last time says. `local` is that time on the clock where it happened."""
    gaps = np.diff(times, prepend=np.nan)
    is_timed = ~np.isnan(times)
    is_first = np.roll(starts == np.arange(len(starts)), 1)
    if carried:
        n_timed = np.cumsum(is_timed)
        is_first = is_timed & (n_timed - n_timed[starts] == 1)
        latest = _latest(is_timed, starts)
        times = times[latest]
        local = local[latest]
    return {
        "time since the event before": gaps,
        "age of the case": times - times[_latest(is_first, starts)],
        "hour": local % _DAY / _HOUR,
        "weekday": (local // _DAY + _EPOCH_WEEKDAY) % 7 + 1,
    }
