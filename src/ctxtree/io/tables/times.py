"""Time stamps as values that sort. A column is read in one way throughout, or refused."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from typing import TypeAlias

from ctxtree._support.wording import option
from ctxtree.io.source import Source

Time: TypeAlias = datetime | Decimal
Parser: TypeAlias = Callable[[str], Time]

_ORDERS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d")
_DATES = (
    *(order.replace(" ", mark) for order in _ORDERS for mark in "/.-"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"),
)
_CLOCKS = ("%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%z", "%H:%M:%S %z")
_POINT_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?")
# Three digits after a comma could as well be thousands.
_COMMA_NUMBER = re.compile(r"[-+]?\d+(,(\d{1,2}|\d{4,}))?")


def parse_times(source: Source, first_lines: Mapping[str, int], time_format: str | None) -> dict[str, Time]:
    """The value of each stamp. `first_lines` gives the line where each first appears."""
    (name, times), *others = _readings(source, first_lines, time_format).items()
    for other_name, other in others:
        if differing := next((stamp for stamp in times if times[stamp] != other[stamp]), None):
            choices = " or ".join(
                option("time_format", _full_format(differing, date)) for date in (name, other_name)
            )
            raise source.error(first_lines[differing], f"the date {differing!r} is ambiguous; give {choices}")
    zoned = next((stamp for stamp, time in times.items() if is_zoned(time)), None)
    unzoned = next((stamp for stamp, time in times.items() if not is_zoned(time)), None)
    if zoned and unzoned:
        raise source.error(
            first_lines[unzoned],
            f"the time {unzoned!r} has no time zone, but {zoned!r} has; give one to all or none",
        )
    return times


def is_zoned(time: Time) -> bool:
    return isinstance(time, datetime) and time.tzinfo is not None


def in_seconds(time: Time | None) -> float:
    """Since 1970. A time without a zone is taken as UTC."""
    if isinstance(time, datetime):
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    return math.nan if time is None else float(time)


def zone_in_seconds(time: Time | None) -> float:
    """The offset from UTC, or 0 if there is none."""
    offset = time.utcoffset() if isinstance(time, datetime) else None
    return offset.total_seconds() if offset else 0.0


def _readings(
    source: Source, first_lines: Mapping[str, int], time_format: str | None
) -> dict[str, dict[str, Time]]:
    """Each way to read all of the stamps, by its name. There is at least one."""
    readings = {}
    furthest_failure = (0, "")
    for name, parse in _parsers(time_format):
        times = {}
        try:
            for stamp in first_lines:
                times[stamp] = parse(stamp)
        except (ValueError, re.error):
            furthest_failure = max(furthest_failure, (first_lines[stamp], stamp))
            continue
        readings[name] = times
        if name not in _DATES:  # only the order of a date's parts can be ambiguous
            break
    if readings:
        return readings
    line, stamp = furthest_failure
    if time_format:
        raise source.error(line, f"the time {stamp!r} does not match {option('time_format', time_format)}")
    raise source.error(
        line,
        f"the time {stamp!r} is not a number or a date like those above it; correct it, or describe the "
        f"column with {option('time_format')}, such as '%d/%m/%Y %H:%M'",
    )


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
    """The format of the stamp's date and of its time of day."""
    formats = _formats_of(date)
    _any_of(formats)(stamp)
    return formats[0]
