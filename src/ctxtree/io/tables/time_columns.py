"""Which columns of an event log hold its times."""

import re
from typing import NamedTuple

from ctxtree._support.wording import option
from ctxtree.io.settings import FILE_ORDER, ReadOptions
from ctxtree.io.suspect_names import SUSPECT_LABELS
from ctxtree.io.tables.numeric_times import numbers_in
from ctxtree.io.tables.table import Row, Table, field
from ctxtree.io.tables.times import is_clock, is_date

# In a column of times these can only mean that there is none.
_NO_TIME = SUSPECT_LABELS | {"-"}
_ROWS_LOOKED_AT = 50
_LONGEST_STAMP = 50
# Whole names, since a "response time" is a duration.
_NAMES_OF_TIMES = re.compile(
    r"(event|start|end|complete|unix|epoch)?(time|date|datetime|ts)(utc|s|ms|us|ns)?"
    r"|.*timestamp.*|when|epoch(ms)?|(created|occurred|logged)at"
    r"|zeit(stempel|punkt)?|uhrzeit|datum|tijd|fecha|hora|heure|horodatage|время|дата|时间|日期|日時"
)
_HAS_NUMBERS = re.compile(r"\d\D+\d+\D+\d")  # as a time has, in whatever form
_HAS_DATE_PARTS = re.compile(r"\d[-/.]\d\d?[-/.]\d|\d[-/ ]?[A-Za-z]{3,9}[-/ ]?\d\d|[a-z] \d\d?,? \d{4}|\d年")


class TimeColumn(NamedTuple):
    """One column, or one of dates and one of the times of day on them."""

    title: str
    places: tuple[int, ...]


def time_columns(table: Table, options: ReadOptions, taken: set[int]) -> list[TimeColumn]:
    """The one that is named, or else all that may be meant. Those that are `taken` have other uses."""
    name = options.time_column
    if name == FILE_ORDER and name not in table.header:
        return []
    named = table.column(name, option("time_column")) if name else None
    titled = {at for at, title in enumerate(table.header) if at not in taken and is_name_of_times(title)}
    if table.has_schema:  # a look at a row would read every column, so names must do
        places = sorted(titled)
        return [TimeColumn(table.header[at], (at,)) for at in (places if named is None else [named])]
    rows = [row for row in table.peek(_ROWS_LOOKED_AT) if row != table.header]
    samples = {at: _sample(rows, at) for at in range(len(table.header))}
    if named is not None and (options.time_format or not _is_clock(samples[named])):
        return [TimeColumn(table.header[named], (named,))]
    free = {at: sample for at, sample in samples.items() if sample and at not in taken}
    dates = [at for at, sample in free.items() if _look_like_dates(rows, at) and is_date(sample)]
    days = [at for at in dates if ":" not in free[at]]
    clocks = [at for at, sample in free.items() if at in titled and _is_clock(sample)]
    if named is not None:
        return [_on_its_day(table, named, days, titled)]
    if len(days) == 1 and clocks:
        dates.remove(days[0])
    others = {at for at in titled & free.keys() if numbers_in([free[at]]) or _HAS_NUMBERS.search(free[at])}
    places = sorted(others.difference(clocks, days).union(dates))
    found = [TimeColumn(table.header[at], (at,)) for at in places]
    found += [_on_its_day(table, at, days, titled) for at in clocks]
    return [column for column in found if column.places[-1] in titled] or found


def stamps_of(cells: list[list[str]], options: ReadOptions) -> list[str]:
    """From the cells of each of a TimeColumn's places. Blank where an event has no time."""
    blank = _NO_TIME.union(options.missing or (), [""])
    if len(cells) == 1:
        if blank.isdisjoint(cells[0]):
            return cells[0]
        return ["" if cell in blank else cell for cell in cells[0]]
    return [
        "" if day in blank or clock in blank else f"{_day(day)} {_with_two_digits(clock)}"
        for day, clock in zip(*cells, strict=True)
    ]


def _day(stamp: str) -> str:
    """A workbook gives a date as its midnight."""
    return stamp.removesuffix("T00:00:00")


def _with_two_digits(clock: str) -> str:
    return f"0{clock}" if clock[1:2] == ":" else clock


def _on_its_day(table: Table, clock: int, days: list[int], titled: set[int]) -> TimeColumn:
    named = [at for at in days if at in titled] or days
    if len(named) != 1:
        return TimeColumn(table.header[clock], (clock,))
    return TimeColumn(f"{table.header[named[0]]} and {table.header[clock]}", (named[0], clock))


def _sample(rows: list[Row], column: int) -> str:
    cells = (field(row, column) for row in rows)
    sample = next((cell for cell in cells if cell and cell not in _NO_TIME), "")
    return _day(sample) if len(sample) <= _LONGEST_STAMP else ""


def _look_like_dates(rows: list[Row], column: int) -> bool:
    cells = (field(row, column) for row in rows)
    return all(
        _HAS_DATE_PARTS.search(cell[:_LONGEST_STAMP]) for cell in cells if cell and cell not in _NO_TIME
    )


def _is_clock(sample: str) -> bool:
    return ":" in sample[:3] and is_clock(sample)


def is_name_of_times(title: str) -> bool:
    return bool(_NAMES_OF_TIMES.fullmatch(re.sub(r"[\W_]", "", title.rpartition(" and ")[2].casefold())))
