"""The time of each row of a log's files, and the order that it gives to a case's events."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from operator import gt, lt
from typing import cast

from ctxtree._support.progress import log
from ctxtree._support.wording import option, some
from ctxtree.errors import InputError
from ctxtree.io.settings import FILE_ORDER, ReadOptions
from ctxtree.io.tables.event_log import LogFile, Piece
from ctxtree.io.tables.time_columns import is_name_of_times
from ctxtree.io.tables.time_values import AmbiguousTime, BadTime, Key, Times
from ctxtree.io.tables.times import parse_times

_UNIT_NAMES = {
    "ms": "milliseconds since 1970",
    "us": "microseconds since 1970",
    "ns": "nanoseconds since 1970",
    "excel": "days, as Excel counts them",
}


@dataclass
class Timing:
    """One reading of one column, in all the files."""

    title: str
    stamps: dict[LogFile, list[str]]
    distinct: list[str]
    times: Times
    pieces: Sequence[Piece]
    doubt: AmbiguousTime | None = None  # if there are other readings, this gives the order but no times

    def __post_init__(self) -> None:
        key_of = dict(zip(self.distinct, self.times.keys, strict=True))
        self._keys = {file: list(map(key_of.get, stamps)) for file, stamps in self.stamps.items()}
        self.n_blank = sum(stamps.count("") for stamps in self.stamps.values())

    def keys(self, piece: Piece) -> list[Key | None]:
        """None for an event with no time."""
        return piece.share_of(self._keys[piece.file])

    @cached_property
    def attributes(self) -> dict[str, dict[LogFile, list[float]]]:
        """Under each name, a value for each row of each file."""
        if self.doubt:
            return {}
        columns = {"time": self._by_row(self.times.seconds, math.nan)}
        if self.times.zones:  # hours and weekdays are the local ones
            columns["time zone"] = self._by_row(self.times.zones, 0.0)
        return columns

    def _by_row(self, values: list[float], blank: float) -> dict[LogFile, list[float]]:
        if values is self.times.keys and not self.n_blank:
            return cast(dict[LogFile, list[float]], self._keys)
        value_of = dict(zip(self.distinct, values, strict=True))
        value_of[""] = blank
        return {file: list(map(value_of.__getitem__, stamps)) for file, stamps in self.stamps.items()}

    @cached_property
    def steps(self) -> tuple[int, int]:
        """How often time goes forwards, and how often backwards, between a case's rows."""
        earlier: list[Key] = []
        later: list[Key] = []
        for keys in map(self.keys, self.pieces):
            timed = [key for key in keys if key is not None]
            earlier += timed[:-1]
            later += timed[1:]
        return sum(map(lt, earlier, later)), sum(map(gt, earlier, later))

    @cached_property
    def never_goes_back(self) -> bool:
        """Whether each piece is in order as it stands."""
        _, n_backwards = self.steps
        return n_backwards == 0

    def order(self, pieces: Sequence[Piece]) -> list[int]:
        """Of a case's events. Ties keep file order, and an event with no time stays by its neighbours."""
        keys = [key for piece in pieces for key in self.keys(piece)]
        timed = [key for key in keys if key is not None]
        if len(timed) == len(keys):
            return sorted(range(len(keys)), key=timed.__getitem__)
        places = list(range(len(keys)))
        is_rising = timed == sorted(timed)
        is_falling = timed == sorted(timed, reverse=True)
        if is_rising and is_falling:  # the case itself shows no direction
            n_forwards, n_backwards = self.steps
            is_rising = n_forwards >= n_backwards
        if is_rising:
            return places
        if is_falling:
            return places[::-1]
        rows = [(piece.file, row) for piece in pieces for row in piece.rows]
        file, row = rows[keys.index(None)]
        raise file.source.error(
            file.lines[row],
            f"the event has no time, and the rows of case {pieces[0].id!r} are not in order of time, so its "
            f"place is unknown; fill in {self.title!r}, remove the row, or give "
            f"{option('time_column', FILE_ORDER)} to keep the order of the file",
        )


def timing_of(pieces: Sequence[Piece], options: ReadOptions) -> Timing | None:
    """By the column that is named, or else by the one that can be meant. None stands for file order."""
    files = list(dict.fromkeys(piece.file for piece in pieces))
    source = files[0].source
    if options.time_column or all(file.has_whole_cases for file in files):
        timing = _named(files, pieces, options)
    else:
        timing = _inferred(files, pieces)
        if timing:
            log.info("%s: events are sorted by the times in %r", source, timing.title)
        else:
            log.info("%s: events are taken in file order, since no column has their times", source)
    if timing is None:
        return None
    if timing.times.unit in _UNIT_NAMES:
        log.info("%s: the times are %s", source, _UNIT_NAMES[str(timing.times.unit)])
    if n_blank := timing.n_blank:
        log.info(
            "%s: %d events have no time, and keep their places between their neighbours", source, n_blank
        )
    return timing


def _named(files: list[LogFile], pieces: Sequence[Piece], options: ReadOptions) -> Timing | None:
    titles = [title for file in files for title in file.stamps]
    stamps = {file: next(iter(file.stamps.values()), [""] * len(file.events)) for file in files}
    distinct = _distinct(stamps)
    if not distinct:
        if titles and options.time_column:
            raise InputError(
                f"{files[0].source}: the column of times is blank; leave out {option('time_column')}"
            )
        return None
    try:
        return Timing(titles[0], stamps, distinct, parse_times(distinct, options.time_format), pieces)
    except BadTime as error:
        raise _placed(error, stamps) from None


def _inferred(files: list[LogFile], pieces: Sequence[Piece]) -> Timing | None:
    """A column that agrees with the order of the rows; or else the order on which all columns agree."""
    timings: list[Timing] = []
    failure = None
    for title in dict.fromkeys(title for file in files for title in file.stamps):
        stamps = {file: file.stamps.get(title) or [""] * len(file.events) for file in files}
        try:
            readings = _readings(title, stamps, pieces)
        except BadTime as error:
            failure = failure or _placed(error, stamps, _way_out([title]))
            continue
        if readings and all(_agrees_with_rows(reading) for reading in readings):
            return readings[0]
        timings += readings
    # A column that never changes within a case, such as a date of birth, says nothing of the order.
    telling = [timing for timing in timings if any(timing.steps)]
    if not telling:
        if failure:
            raise failure
        return next((timing for timing in timings if is_name_of_times(timing.title)), None)
    first = telling[0]
    titles = list(dict.fromkeys(timing.title for timing in telling))
    if not first.times.are_dates and "stamp" not in first.title.casefold():
        problem = f"the rows are not in order of {first.title!r}, which may hold times or durations"
    elif not is_name_of_times(first.title):
        problem = f"the rows are not in order of {first.title!r}, which may not say when events happened"
    elif all(other.order([piece]) == first.order([piece]) for other in telling[1:] for piece in pieces):
        return first
    elif first.doubt and len(titles) == 1:
        raise _placed(first.doubt, first.stamps, f", with {option('time_column', first.title)}")
    else:
        problem = f"the columns {some(titles)} put the events in different orders"
    raise InputError(f"{files[0].source}: {problem}{_way_out(titles)}")


def _readings(title: str, stamps: dict[LogFile, list[str]], pieces: Sequence[Piece]) -> list[Timing]:
    distinct = _distinct(stamps)
    if not distinct:
        return []
    try:
        return [Timing(title, stamps, distinct, parse_times(distinct, None), pieces)]
    except AmbiguousTime as error:
        if not error.readings:
            raise
        return [Timing(title, stamps, distinct, times, pieces, error) for times in error.readings]


def _agrees_with_rows(timing: Timing) -> bool:
    n_forwards, n_backwards = timing.steps
    return n_forwards > 0 and n_backwards == 0


def _way_out(titles: list[str]) -> str:
    choices = " or ".join(option("time_column", title.rpartition(" and ")[2]) for title in titles[:3])
    return f"; give {choices} to sort the events, or {option('time_column', FILE_ORDER)} for file order"


def _distinct(stamps: dict[LogFile, list[str]]) -> list[str]:
    return list(filter(None, dict.fromkeys(chain.from_iterable(stamps.values()))))


def _placed(error: BadTime, stamps: dict[LogFile, list[str]], way_out: str = "") -> InputError:
    file = next(file for file in stamps if error.stamp in stamps[file])
    return file.source.error(file.lines[stamps[file].index(error.stamp)], f"{error}{way_out}")
