"""One file of an event log, with its rows gathered by case. `cases.py` makes whole cases of such pieces."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from ctxtree._support.progress import log
from ctxtree._support.wording import option, some
from ctxtree.errors import InputError
from ctxtree.io.records import Record
from ctxtree.io.settings import ReadOptions
from ctxtree.io.source import Source
from ctxtree.io.suspect_names import SPREADSHEET_ERRORS
from ctxtree.io.tables.columns import side_columns
from ctxtree.io.tables.events import EventRows
from ctxtree.io.tables.table import OpenTable, column_of
from ctxtree.io.tables.time_columns import stamps_of, time_columns

_Value = TypeVar("_Value")


@dataclass(eq=False)
class LogFile:
    """The lists have a value for each row that was kept."""

    source: Source
    lines: list[int] = field(default_factory=list)
    events: list[str] = field(default_factory=list)
    stamps: dict[str, list[str]] = field(default_factory=dict)  # for each column that may be the times
    covariates: dict[str, list[str | None]] = field(default_factory=dict)
    has_whole_cases: bool = False  # its format lets no case go on in another file


@dataclass(slots=True, kw_only=True, eq=False)
class Piece(Record):
    """What one file has of a case. Its events are at these rows of the file, and not in `sequence`."""

    file: LogFile
    rows: list[int]

    def share_of(self, column: list[_Value]) -> list[_Value]:
        """Its own values, of those for all the rows of its file."""
        first = self.rows[0]
        stop = self.rows[-1] + 1
        if stop - first == len(self.rows):  # as in most logs, where a case's rows stand together
            return column[first:stop]
        return [column[row] for row in self.rows]


def read_event_log(open_table: OpenTable, options: ReadOptions) -> Iterator[Piece]:
    rows = EventRows(open_table, options)
    table = rows.table
    side = {what: at for what, at in side_columns(table, options)._asdict().items() if at is not None}
    covariates = {title: table.column(title, option("covariates")) for title in options.covariates or ()}
    times = time_columns(table, options, taken=rows.columns)
    places = {*side.values(), *covariates.values(), *(at for column in times for at in column.places)}
    table.keep_only(rows.columns | places)
    file = LogFile(table.source)
    rows_by_case, cells = _gathered(rows, file, sorted(places))
    _report_filtering(rows, rows_by_case, options)
    rows_by_case = _with_whole_numbers(rows_by_case)
    if broken := next(filter(SPREADSHEET_ERRORS.__contains__, rows_by_case), None):
        line = file.lines[rows_by_case[broken][0]]
        raise table.source.error(line, f"the case is the error {broken}; correct it, or remove the row")
    blank = {"", *SPREADSHEET_ERRORS, *(options.missing or ())}
    for title, at in covariates.items():
        file.covariates[title] = [None if cell in blank else cell for cell in cells[at]]
    for column in times:
        file.stamps[column.title] = stamps_of([cells[at] for at in column.places], options)
    for name, numbers in rows_by_case.items():
        piece = Piece(name, (), is_case=True, file=file, rows=numbers)
        for what, at in side.items():
            setattr(piece, what, _one_value(piece, what, cells[at], blank))
        yield piece


def _gathered(
    rows: EventRows, file: LogFile, places: list[int]
) -> tuple[dict[str, list[int]], dict[int, list[str]]]:
    """Fills in the file's lines and events. Gives each case's rows, and the cells of these columns."""
    rows_by_case: defaultdict[str, list[int]] = defaultdict(list)
    cells: dict[int, list[str]] = {at: [] for at in places}
    for lines, run, cases, events in rows.runs():
        for number, case in enumerate(cases, len(file.lines)):
            rows_by_case[case].append(number)
        file.lines += lines
        file.events += events
        for at, column in cells.items():
            column += column_of(run, at)
    return rows_by_case, cells


def _with_whole_numbers(rows_by_case: dict[str, list[int]]) -> dict[str, list[int]]:
    """Case 7.0 is case 7, as pandas writes it once its column has had a gap."""
    names = [name.removesuffix(".0") for name in rows_by_case]
    if names == list(rows_by_case) or not all(map(str.isdecimal, names)):
        return rows_by_case
    joined: dict[str, list[int]] = {}
    for name, rows in zip(names, rows_by_case.values(), strict=True):
        joined[name] = sorted(joined.get(name, []) + rows)
    return joined


def _one_value(piece: Piece, what: str, cells: list[str], blank: set[str]) -> str | None:
    """A case's label, group or weight, which any of its rows may give."""
    given = [row for row in piece.rows if cells[row] not in blank]
    if not given:
        return next(filter(None, (cells[row] for row in piece.rows)), None)
    value = cells[given[0]]
    for row in given:
        if cells[row] != value:
            problem = f"case {piece.id!r} has two {what}s, {value!r} and {cells[row]!r}"
            raise piece.file.source.error(piece.file.lines[row], problem)
    return value


def _report_filtering(rows: EventRows, cases: dict[str, list[int]], options: ReadOptions) -> None:
    source = rows.table.source
    if options.lifecycle and rows.transitions and not cases:
        transitions = some(sorted(rows.transitions), 10)
        raise InputError(f"{source} has no transition {options.lifecycle!r}; it has {transitions}")
    if emptied := sorted(rows.filtered_cases - cases.keys() - {""}):
        log.warning("%s: these cases have no event that is kept, and are left out: %s", source, some(emptied))
    if rows.marked_event:
        log.info(
            "%s: events that are not completions are named as %r is; to keep completions alone, give %s",
            source,
            rows.marked_event,
            option("lifecycle", "complete"),
        )
