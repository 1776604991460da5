"""A Table from rows of numbers, dates and text, which workbooks, Parquet and XES hold."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import date, time, timedelta
from itertools import chain, islice
from typing import NamedTuple

from ctxtree.io.names import composed
from ctxtree.io.records import LIST_MARK
from ctxtree.io.source import Source
from ctxtree.io.tables.first_row import HeaderOf, settled
from ctxtree.io.tables.table import (
    HEAD_LINES,
    Candidate,
    HeaderTest,
    NumberedRow,
    Row,
    Table,
    is_filled,
    likeliest_header,
    no_rows,
    with_gaps_filled,
)

_CELL_OVERHEAD = 3  # bytes counted for each cell, so that empty ones use up the budget too


class Unstored(str):
    """A workbook's formula whose value was never computed."""


class Columns(NamedTuple):
    """A file that names its columns, and can read some without the others."""

    names: list[str]
    rows: Callable[[Collection[int]], Iterable[Sequence[str]]]  # of full width, with these columns filled


def table_of_values(
    source: Source, values: Iterable[Iterable[object]] | Columns, is_header: HeaderTest
) -> Table:
    """Cells become text, as in CSV, and each row counts as one line."""
    if isinstance(values, Columns):
        return _table_of_columns(source, values, is_header)
    rows = _as_text(source, values)
    head = list(islice(rows, HEAD_LINES))
    header = header_among(head, is_header)
    if header is None:
        raise no_rows(source)

    def numbered(rows: Iterable[Row], first_line: int) -> Iterator[NumberedRow]:
        for line, row in enumerate(rows, first_line):
            if is_filled(row):
                source.budget.end_record()
                yield line, row
            elif is_lone:
                yield line, []

    is_lone = len(header.row) == 1
    body = numbered(chain(head[header.n_above :], rows), header.n_above + 1)
    if is_lone:
        body = with_gaps_filled(body)
    table = _Computed(source, body, header_found=header.merit.has_names)
    table.note_title(["".join(row) for row in head[: header.n_above]])
    return settled(table, is_header)


def header_among(head: Sequence[Row], is_header: HeaderTest) -> Candidate | None:
    lines = ["".join(row) for row in head]
    return likeliest_header([(at, row) for at, row in enumerate(head) if is_filled(row)], lines, is_header)


class _Computed(Table):
    """Refuses a formula with no value, but only in a column that is used."""

    def _needs_checks(self, rows: Sequence[Row]) -> bool:
        return True

    def _checked(self, numbered: Iterable[NumberedRow]) -> Iterator[NumberedRow]:
        for line, row in super()._checked(numbered):
            if Unstored in map(type, row):
                self._refuse_formulas(line, row)
            yield line, row

    def _refuse_formulas(self, line: int, row: Row) -> None:
        for at in sorted(self.used):
            if isinstance(row[at], Unstored):
                raise self.source.error(
                    line,
                    f"the formula {row[at][:40]!r} in column {self.header[at]!r} has no stored value; "
                    "open the workbook in a spreadsheet, recalculate it and save it",
                )


def _table_of_columns(source: Source, columns: Columns, is_header: HeaderTest) -> Table:
    """Every row is a record, even a blank one. But in a log that is no event."""
    is_log = isinstance(is_header, HeaderOf) and is_header.options.is_event_log

    def rows() -> Iterator[NumberedRow]:
        yield 1, list(map(composed, columns.names))
        needed = range(len(columns.names)) if table.needs_all else table.used
        for line, row in enumerate(columns.rows(needed), 2):
            source.budget.end_record()
            if not is_log or any(row):
                yield line, list(row)

    if not columns.names:
        raise no_rows(source)
    table = Table(source, rows(), header_found=True, has_schema=True)
    return table


def _as_text(source: Source, values: Iterable[Iterable[object]]) -> Iterator[Row]:
    name = str(source)
    for cells in values:
        row = list(map(cell_text, cells))
        if row:
            source.budget.spend(sum(map(len, row)) + _CELL_OVERHEAD * len(row), name, None)
        yield row


def cell_text(cell: object) -> str:
    if isinstance(cell, str):
        return cell if isinstance(cell, Unstored) else composed(cell.replace("\r\n", "\n"))
    if cell is None or cell != cell:  # NaN and NaT differ from themselves
        return ""
    if isinstance(cell, list):
        return LIST_MARK + LIST_MARK.join(map(cell_text, cell))
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, timedelta):  # in seconds, which sort and serve as numbers, unlike "1 day, 2:00:00"
        return cell_text(cell.total_seconds())
    if isinstance(cell, bytes):
        return composed(cell.decode("utf-8", "backslashreplace"))
    return str(cell)
