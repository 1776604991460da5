"""Time stamps as values that sort. A column is read in one way throughout, or refused."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from operator import attrgetter
from typing import TypeAlias

from ctxtree._support.wording import option
from ctxtree.io.tables.numeric_times import UNITS, counted, in_unit, numbers_in, packed_dates
from ctxtree.io.tables.time_values import BadTime, Times, of_dates, one_reading

_Parser: TypeAlias = Callable[[str], datetime]

_ORDERS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d")
_DATES = (
    *(order.replace(" ", mark) for order in _ORDERS for mark in "/.-"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"),
    *("%d/%b/%Y", "%d%b%Y", "%d %b %y", "%a, %d %b %Y", "%A, %B %d, %Y", "%A, %d %B %Y", "%d. %m. %Y"),
    "%Y年%m月%d日",
)
_CLOCKS = (
    *("%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%H:%M:%S,%f", "%I:%M:%S %p", "%I:%M %p", "%I:%M%p"),
    *("%H:%M:%S%z", "%H:%M:%S %z", "%H:%M:%S.%f%z", "%H:%M:%S.%f %z", "%I:%M:%S.%f %p"),
)
_YEAR_AFTER_CLOCK = ("%a %b %d %H:%M:%S %Y", "%a %b %d %H:%M:%S %z %Y")  # as C's ctime and `date -u` write
_BELOW_MICROSECONDS = re.compile(r"(:\d\d[.,]\d{6})(\d+)")


def parse_times(stamps: list[str], time_format: str | None) -> Times:
    """`stamps` are distinct, and in order of first appearance."""
    numbers = numbers_in(stamps)
    if time_format in UNITS:
        if numbers is None:
            raise _mismatch(stamps[_n_numbers(stamps)], time_format)
        return in_unit(numbers, str(time_format))
    if numbers is not None and time_format is None:
        return packed_dates(stamps) or counted(stamps, numbers)
    return one_reading(stamps, _readings(stamps, time_format), _full_format)


def is_date(stamp: str) -> bool:
    """Whether it is a date in some way, other than as a bare number."""
    return not numbers_in([stamp]) and not is_clock(stamp) and _is_read(stamp)


def is_clock(stamp: str) -> bool:
    with suppress(ValueError):
        return bool(_any_of(list(_CLOCKS))(_BELOW_MICROSECONDS.sub(r"\1", stamp)))
    return False


def _is_read(stamp: str) -> bool:
    with suppress(BadTime):
        return bool(_readings([stamp], None))
    return False


def _readings(stamps: list[str], time_format: str | None) -> dict[str, Times]:
    """Each way to read all of the stamps, by its name. There is at least one."""
    texts = stamps
    is_fine = bool(_BELOW_MICROSECONDS.search("\n".join(stamps)))
    if is_fine:
        texts = [_BELOW_MICROSECONDS.sub(r"\1", stamp) for stamp in stamps]
    readings = {}
    most_read = 0 if time_format else _n_numbers(stamps)
    for name, parse in _parsers(time_format, texts[0]):
        dates: list[datetime] = []
        try:
            dates.extend(map(parse, texts))
        except (ValueError, re.error):
            most_read = max(most_read, len(dates))
            continue
        _check_zones(stamps, dates)
        times = of_dates(dates)._replace(are_dates=name != "clock")
        readings[name] = times._replace(keys=list(map(_exact, stamps, times.seconds))) if is_fine else times
        if name not in _DATES:  # only the order of a date's parts can be ambiguous
            break
    if not readings:
        raise _mismatch(stamps[most_read], time_format)
    return readings


def _n_numbers(stamps: list[str]) -> int:
    """How many come before the first stamp that is no number; 0 if each is one, though not in one way."""
    return next((at for at, stamp in enumerate(stamps) if not numbers_in([stamp])), 0)


def _mismatch(stamp: str, time_format: str | None) -> BadTime:
    if time_format:
        return BadTime(stamp, f"the time {stamp!r} does not match {option('time_format', time_format)}")
    return BadTime(
        stamp,
        f"the time {stamp!r} is not a number or a date like those above it; correct it, or describe the "
        f"column with {option('time_format')}, such as '%d/%m/%Y %H:%M'",
    )


def _check_zones(stamps: list[str], dates: list[datetime]) -> None:
    zones = set(map(attrgetter("tzinfo"), dates))
    if None in zones and len(zones) > 1:
        lacks_zone = [date.tzinfo is None for date in dates]
        unzoned = stamps[lacks_zone.index(True)]
        zoned = stamps[lacks_zone.index(False)]
        raise BadTime(
            unzoned, f"the time {unzoned!r} has no time zone, but {zoned!r} has; give one to all or none"
        )


def _exact(stamp: str, seconds: float) -> Decimal:
    """In microseconds, with the further digits that datetime drops."""
    further = _BELOW_MICROSECONDS.search(stamp)
    return round(Decimal(seconds).scaleb(6)) + Decimal(f"0.{further[2] if further else 0}")


def _parsers(time_format: str | None, first: str) -> Iterator[tuple[str, _Parser]]:
    if time_format:
        width = len(datetime(2000, 1, 1, tzinfo=UTC).strftime(time_format))
        yield "given", lambda stamp: datetime.strptime(_padded(stamp, width), time_format)
        return
    yield "ISO 8601", datetime.fromisoformat
    yield "ISO 8601", lambda stamp: datetime.fromisoformat(stamp.replace(" UTC", "Z"))
    yield "clock", _any_of(list(_CLOCKS))
    if first[:1].isalpha():
        yield "year last", _any_of(list(_YEAR_AFTER_CLOCK))
    for date in _DATES:
        if _may_start_with(first, date):
            yield date, _any_of(_formats_of(date))


def _may_start_with(stamp: str, date: str) -> bool:
    """Spares trying every clock after it: strptime compiles each format anew, and slowly."""
    pattern = re.sub("%[aAbB]", r"[^\\W\\d]+", re.escape(date)).replace("\\ ", r"\s+")
    return bool(re.match(re.sub("%[dmy]", r"\\d\\d?", pattern).replace("%Y", r"\d{4}"), stamp))


def _padded(stamp: str, width: int) -> str:
    """With the zero that a spreadsheet drops. Without it, strptime takes 1022024 for the 10th."""
    return stamp.zfill(width) if stamp.isdecimal() and len(stamp) == width - 1 else stamp


def _formats_of(date: str) -> list[str]:
    timed = (
        f"{date}{mark}{clock}" for mark in (" ", ", ", ":", "T") for clock in (*_CLOCKS, "%H.%M", "%H.%M.%S")
    )
    return [date, *timed]


def _any_of(formats: list[str]) -> _Parser:
    """Parses with the first format that fits, which then moves to the front of `formats`."""

    def parse(stamp: str) -> datetime:
        stamp = stamp.replace(" UTC", " Z").replace(" GMT", " Z")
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
    _any_of(formats)(_BELOW_MICROSECONDS.sub(r"\1", stamp))
    return formats[0]
