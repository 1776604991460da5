"""What a column of time stamps is read into, and why it may not be."""

from collections.abc import Callable, Sequence
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple, TypeAlias

from ctxtree._support.wording import option

Key: TypeAlias = float | Decimal


class Times(NamedTuple):
    """Each list has a value for each stamp."""

    keys: Sequence[Key]  # exact, since a float cannot tell nanoseconds apart
    seconds: list[float]  # since 1970. A time without a zone is taken as UTC.
    zones: list[float] | None = None  # offsets from UTC
    are_dates: bool = True  # and not bare numbers or times of day, which might be durations
    unit: str | None = None  # of numbers, if it was inferred


class BadTime(ValueError):
    """What is wrong with a stamp. The caller knows its line."""

    def __init__(self, stamp: str, problem: str) -> None:
        super().__init__(problem)
        self.stamp = stamp


class AmbiguousTime(BadTime):
    """The stamps are times, in each of these `readings`."""

    def __init__(self, stamp: str, formats: Sequence[str], readings: list[Times]) -> None:
        choices = " or ".join(option("time_format", each) for each in formats)
        super().__init__(stamp, f"the date {stamp!r} is ambiguous; give {choices}")
        self.readings = readings


def of_dates(dates: list[datetime]) -> Times:
    if dates[0].tzinfo is None:
        epoch = datetime(1970, 1, 1)
        seconds = [(date - epoch).total_seconds() for date in dates]
        return Times(seconds, seconds)
    seconds = [date.timestamp() for date in dates]
    offsets = (date.utcoffset() for date in dates)
    return Times(seconds, seconds, [offset.total_seconds() if offset else 0.0 for offset in offsets])


def one_reading(
    stamps: list[str], readings: dict[str, Times], full_format: Callable[[str, str], str] | None = None
) -> Times:
    """`full_format` gives the format of a stamp under a reading, where that is more than its name."""
    (name, times), *others = readings.items()
    for other_name, other in others:
        for stamp, key, other_key in zip(stamps, times.keys, other.keys, strict=True):
            if key != other_key:
                formats = [full_format(stamp, date) if full_format else date for date in (name, other_name)]
                raise AmbiguousTime(stamp, formats, list(readings.values()))
    return times
