"""CSV and TSV as people save them: finding the delimiter, and parsing the rows."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Literal, TypeAlias

from ctxtree._support.progress import log
from ctxtree._support.wording import either
from ctxtree.io.names import matching
from ctxtree.io.source import Source
from ctxtree.io.tables.table import (
    DELIMITERS,
    HEAD_LINES,
    HeaderTest,
    NumberedRow,
    Row,
    Table,
    is_blank,
    is_filled,
    likeliest_header,
    no_rows,
)

_Quoting: TypeAlias = Literal[0, 3]  # csv.QUOTE_MINIMAL or csv.QUOTE_NONE

# The csv module's limit belongs to the whole process, so it is raised to this only while rows are parsed.
_LONGEST_CELL = 2**31 - 1
_NO_DELIMITER = "\x1f"  # the csv module needs one; text does not hold this
_ROWS_CHECKED_FOR_NAMES = 20


def delimited_table(
    source: Source,
    lines: Iterable[str],
    is_header: HeaderTest,
    *,
    quotes: bool = True,
    delimiters: str = DELIMITERS,
    live: bool = False,
) -> Table:
    """The delimiter is the one under which some row looks most like the header.

    If the lines are `live`, none is read before it is needed, so the header must come first.
    """
    quoting: _Quoting = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    rest = iter(lines)
    head = _up_to_content(rest) if live else list(islice(rest, HEAD_LINES))
    headers = {}
    for delimiter in delimiters:
        if candidate := likeliest_header(_trial_rows(head, delimiter, quoting), head, is_header):
            headers[delimiter] = candidate
    if not headers:
        raise no_rows(source)
    delimiter = max(headers, key=lambda delimiter: headers[delimiter].merit)
    merit, n_above, header = headers[delimiter]
    if len(header) == 1:
        delimiter = _NO_DELIMITER  # in a lone column, commas and semicolons are text
    is_spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    rows = _rows(source, chain(head[n_above:], rest), n_above, delimiter, quoting, is_spaced)
    table = Table(source, rows, header_found=merit.has_names, delimiter=delimiter)
    if not live and _has_row_names(table):
        log.info("%s: the first column has no name, and is taken as row names", source)
        table.header.insert(0, "" if matching(table.header, "id") else "id")
    table.note_title(head[:n_above])
    return table


def _up_to_content(lines: Iterator[str]) -> list[str]:
    head = []
    for line in lines:
        head.append(line)
        if not is_blank(line):
            break
    return head


def _has_row_names(table: Table) -> bool:
    """R writes no name above its row names, which are distinct words."""
    rows = table.peek(_ROWS_CHECKED_FOR_NAMES)
    names = {row[0] for row in rows}
    return (
        len(rows) > 1
        and all(len(row) == len(table.header) + 1 for row in rows)
        and any(row[-1].strip() for row in rows)
        and len(names) == len(rows)
        and not any(" " in name for name in names)
    )


def _trial_rows(head: list[str], delimiter: str, quoting: _Quoting) -> list[tuple[int, Row]]:
    """The rows that are not blank, as far as they can be parsed, each with the number of lines above it."""
    reader = csv.reader(head, delimiter=delimiter, quoting=quoting)
    rows = []
    n_above = 0
    limit = csv.field_size_limit(_LONGEST_CELL)
    try:
        with suppress(csv.Error):
            for row in reader:
                if is_filled(row):
                    rows.append((n_above, row))
                n_above = reader.line_num
    finally:
        csv.field_size_limit(limit)
    return rows


def _rows(
    source: Source, lines: Iterable[str], n_above: int, delimiter: str, quoting: _Quoting, is_spaced: bool
) -> Iterator[NumberedRow]:
    reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, skipinitialspace=is_spaced, strict=True)
    while True:
        line = n_above + reader.line_num + 1
        limit = csv.field_size_limit(_LONGEST_CELL)
        try:
            row = next(reader, None)
        except csv.Error as error:
            raise source.error(
                line,
                f"a cell's double quotes do not pair up ({error}); "
                f"if quotes are plain text in this file, give {either('quotes=False', '--no-quotes')}",
            ) from None
        finally:
            csv.field_size_limit(limit)
        if row is None:
            return
        source.budget.end_record()
        if any(map(str.strip, row)):  # `is_filled`, without a call for each row
            yield line, row
