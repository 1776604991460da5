"""Time stamps as values that sort. A column is read in one way throughout, or refused."""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, TypeAlias

from ctxtree._support.wording import option
from ctxtree.io.source import Source

Parser: TypeAlias = Callable[[str], Any]

_ORDERS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d")
_DATES = (
    *(order.replace(" ", mark) for order in _ORDERS for mark in "/.-"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"),
)
_CLOCKS = ("%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%z", "%H:%M:%S %z")
_POINT_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?")
# Three digits after a comma could as well be thousands.
_COMMA_NUMBER = re.compile(r"[-+]?\d+(,(\d{1,2}|\d{4,}))?")


def parse_times(source: Source, first_lines: Mapping[str, int], time_format: str | None) -> dict[str, Any]:
    """The value of each stamp. `first_lines` gives the line where each first appears."""
    readings: dict[str, dict[str, Any]] = {}
    furthest = (0, "")
    for name, parse in _parsers(time_format):
        times = {}
        try:
            for stamp in first_lines:
                times[stamp] = parse(stamp)
        except (ValueError, re.error):
            furthest = max(furthest, (first_lines[stamp], stamp))
            continue
        readings[name] = times
        if "%" not in name:
            break
    if not readings:
        line, stamp = furthest
        problem = (
            f"does not match {option('time_format', time_format)}"
            if time_format
            else "is not a number or a date like those above it; correct it, or describe the column with "
            f"{option('time_format')}, such as '%d/%m/%Y %H:%M'"
        )
        raise source.error(line, f"the time {stamp!r} {problem}")
    (name, times), *others = readings.items()
    for other_name, other in others:
        if differing := next((stamp for stamp in times if times[stamp] != other[stamp]), None):
            choices = " or ".join(
                option("time_format", _full_format(differing, date)) for date in (name, other_name)
            )
            raise source.error(first_lines[differing], f"the date {differing!r} is ambiguous; give {choices}")
    zoned = {getattr(time, "tzinfo", None) is not None: stamp for stamp, time in reversed(times.items())}
    if len(zoned) > 1:
        raise source.error(
            first_lines[zoned[False]],
            f"the time {zoned[False]!r} has no time zone, but {zoned[True]!r} has; give one to all or none",
        )
    return times


def in_seconds(time: Any) -> float:
    """Since 1970. A time without a zone is taken as UTC."""
    if isinstance(time, datetime):
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    return float("nan" if time is None else time)


def _parsers(time_format: str | None) -> Iterator[tuple[str, Parser]]:
    if time_format:
        yield "given", lambda stamp: datetime.strptime(stamp, time_format)
        return
    yield "number", lambda stamp: _number(stamp, _POINT_NUMBER)
    yield "number", lambda stamp: _number(stamp, _COMMA_NUMBER)
    yield "ISO 8601", lambda stamp: datetime.fromisoformat(stamp.replace(" UTC", "Z"))
    yield "clock", _any_of(list(_CLOCKS))
    for date in _DATES:
        yield date, _any_of(_formats_of(date))


def _number(stamp: str, pattern: re.Pattern[str]) -> Decimal:
    """Exact, since a float cannot tell nanosecond stamps apart."""
    if not pattern.fullmatch(stamp):
        raise ValueError(stamp)
    return Decimal(stamp.replace(",", "."))


def _formats_of(date: str) -> list[str]:
    timed = (
        f"{date}{mark}{clock}" for mark in (" ", ", ", ":", "T") for clock in (*_CLOCKS, "%H.%M", "%H.%M.%S")
    )
    return [date, *timed]


def _any_of(formats: list[str]) -> Parser:
    """Parses with the first format that fits, which then moves to the front of `formats`."""

    def parse(stamp: str) -> datetime:
        for at, candidate in enumerate(formats):
            try:
                time = datetime.strptime(stamp, candidate)
            except ValueError:
                continue
            formats.insert(0, formats.pop(at))
            return time
        raise ValueError(stamp)

    return parse


def _full_format(stamp: str, date: str) -> str:
    _any_of(formats := _formats_of(date))(stamp)
    return formats[0]
