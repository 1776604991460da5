"""Times that are written as bare numbers: counts since 1970, Excel's days, and dates such as 31012024."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal

from ctxtree._support.wording import option
from ctxtree.io.tables.time_values import AmbiguousTime, BadTime, Times, of_dates, one_reading

_PACKED_DATES = ("%Y%m%d", "%d%m%Y", "%m%d%Y")
_PACKED_SHORT_DATES = ("%y%m%d", "%d%m%y", "%m%d%y")
_PACKED_CLOCKS = {8: "", 10: "%H", 12: "%H%M", 14: "%H%M%S", 17: "%H%M%S%f"}  # by the digits in all
_PACKED_YEARS = range(1900, 2100)  # digits that spell another year are a number
_POINT_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d{1,3})?")
# Three digits after a comma could as well be thousands.
_COMMA_NUMBER = re.compile(r"[-+]?\d+(,(\d{1,2}|\d{4,}))?")

_DAY = 86_400
_EXCEL_1970 = 25_569
_EXCEL_DAYS = (32_874, 51_136)  # 1990 to 2040
_EPOCH_SECONDS = (1e8, 4.2e9)  # 1973 to 2103. It spans less than a factor of 1000, so one unit fits at most.
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
UNITS = (*_PER_SECOND, "excel")


def numbers_in(stamps: Collection[str]) -> list[Decimal] | None:
    if all(map(_POINT_NUMBER.fullmatch, stamps)):
        return list(map(Decimal, stamps))
    if all(map(_COMMA_NUMBER.fullmatch, stamps)):
        return [Decimal(stamp.replace(",", ".")) for stamp in stamps]
    return None


def in_unit(numbers: list[Decimal], unit: str) -> Times:
    if unit == "excel":  # which keeps milliseconds; the further digits are rounding
        return Times(numbers, [round((float(days) - _EXCEL_1970) * _DAY, 3) for days in numbers])
    per_second = _PER_SECOND[unit]
    return Times(numbers, [float(number) / per_second for number in numbers])


def counted(stamps: list[str], numbers: list[Decimal]) -> Times:
    """Numbers count from 1970, or from Excel's day 0, if that makes them all dates of our time."""
    least = min(filter(None, numbers), default=Decimal(0))  # 0 often stands for a time that was never set
    most = max(numbers)
    if _EXCEL_DAYS[0] <= min(numbers) and most < _EXCEL_DAYS[1]:
        return in_unit(numbers, "excel")._replace(unit="excel")
    unit = _epoch_unit(least)
    last_unit = _epoch_unit(most)
    if unit and unit == last_unit:
        return in_unit(numbers, unit)._replace(unit=unit)
    if unit and last_unit and all(_epoch_unit(number) for number in numbers if number):
        stamp = stamps[numbers.index(most)]
        raise BadTime(
            stamp,
            f"the time {stamp!r} counts {last_unit} since 1970, but {least} counts {unit}; write all in one "
            f"unit, or give {option('time_format', last_unit)} if they are",
        )
    return in_unit(numbers, "s")._replace(are_dates=False)


def _epoch_unit(number: Decimal) -> str | None:
    earliest, latest = _EPOCH_SECONDS
    return next((unit for unit, per in _PER_SECOND.items() if earliest <= float(number) / per < latest), None)


def packed_dates(stamps: list[str]) -> Times | None:
    """Dates with no marks between their parts, such as 31012024."""
    if not all(map(str.isdecimal, stamps)):
        return None
    width = max(map(len, stamps))
    if width == 6:
        _refuse_short_dates(stamps)
    if width == 7:  # a spreadsheet drops the zero of 01022024
        width = 8
    if width not in _PACKED_CLOCKS:
        return None
    readings = _packed_readings(stamps, width, [date + _PACKED_CLOCKS[width] for date in _PACKED_DATES])
    if width == 10:  # with the year last, these are more likely to be seconds since 1970
        readings = {name: times for name, times in readings.items() if name.startswith("%Y")}
    return one_reading(stamps, readings) if readings else None


def _refuse_short_dates(stamps: list[str]) -> None:
    """310124 may be a count or a date, which matters if the order depends on it."""
    ascending = sorted(stamps, key=int)
    for name, times in _packed_readings(ascending, 6, _PACKED_SHORT_DATES).items():
        if list(times.keys) != sorted(times.keys):
            raise AmbiguousTime(stamps[0], [name, "s"], [])


def _packed_readings(stamps: list[str], width: int, formats: Sequence[str]) -> dict[str, Times]:
    readings = {}
    for name in formats:
        with suppress(ValueError):
            readings[name] = of_dates([_unpacked(stamp.zfill(width), name) for stamp in stamps])
    return readings


def _unpacked(digits: str, time_format: str) -> datetime:
    """Unlike strptime, which is slower too, this gives each part its full width."""
    parts = {}
    start = 0
    for letter in time_format[1::2]:
        end = start + {"Y": 4, "f": 3}.get(letter, 2)
        parts[letter] = int(digits[start:end])
        start = end
    year = parts["Y"] if "Y" in parts else 2000 + parts["y"]
    if year not in _PACKED_YEARS:
        raise ValueError(digits)
    hour, minute, second, milliseconds = (parts.get(letter, 0) for letter in "HMSf")
    return datetime(year, parts["m"], parts["d"], hour, minute, second, 1000 * milliseconds)
