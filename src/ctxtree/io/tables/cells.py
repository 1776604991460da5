"""A Table from rows of numbers, dates and text, which workbooks, Parquet and XES hold."""

from collections.abc import Iterable, Iterator
from datetime import date, time
from itertools import chain, islice

from ctxtree.io.names import composed
from ctxtree.io.records import LIST_MARK
from ctxtree.io.source import Source
from ctxtree.io.tables.table import (
    HEAD_LINES,
    HeaderTest,
    NumberedRow,
    Row,
    Table,
    is_filled,
    likeliest_header,
    no_rows,
)

_CELL_OVERHEAD = 3  # bytes counted for each cell, so that empty ones use up the budget too


def table_of_values(source: Source, values: Iterable[Iterable[object]], is_header: HeaderTest) -> Table:
    """Cells become text, as in CSV, and each row counts as one line."""
    rows = _as_text(source, values)
    head = list(islice(rows, HEAD_LINES))
    lines = ["".join(row) for row in head]
    header = likeliest_header([(at, row) for at, row in enumerate(head) if is_filled(row)], lines, is_header)
    if header is None:
        raise no_rows(source)
    numbered = _numbered(source, chain(head[header.n_above :], rows), header.n_above + 1)
    table = Table(source, numbered, header_found=header.merit.has_names)
    table.note_title(lines[: header.n_above])
    return table


def _as_text(source: Source, values: Iterable[Iterable[object]]) -> Iterator[Row]:
    name = str(source)
    for cells in values:
        row = [composed(_text(cell)) for cell in cells]
        source.budget.spend(sum(map(len, row)) + _CELL_OVERHEAD * len(row), name, None)
        yield row


def _numbered(source: Source, rows: Iterable[Row], first_line: int) -> Iterator[NumberedRow]:
    for line, row in enumerate(rows, first_line):
        source.budget.end_record()
        if is_filled(row):
            yield line, row


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell.replace("\r\n", "\n")
    if cell is None or cell != cell:  # NaN and NaT differ from themselves
        return ""
    if isinstance(cell, list):
        return LIST_MARK + LIST_MARK.join(map(_text, cell))
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, bytes):
        return cell.decode("utf-8", "backslashreplace")
    return str(cell)
