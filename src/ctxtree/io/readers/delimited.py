"""CSV and TSV as people save them: finding the delimiter, and parsing the rows."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from ctxtree._support.progress import log
from ctxtree._support.wording import either
from ctxtree.io.names import matching
from ctxtree.io.readers.quotes import LONGEST_CELL, Dialect, judged, swallows_rows
from ctxtree.io.source import Source
from ctxtree.io.suffixes import suffix_of
from ctxtree.io.tables.first_row import settled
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
    with_gaps_filled,
)

_NO_DELIMITER = "\x1f"  # the csv module needs one; text does not hold this
_ROWS_CHECKED_FOR_NAMES = 20
# Rows are parsed in runs of this many, or of this many bytes, since raising the limit on cells takes time.
_RUN_ROWS = 128
_RUN_BYTES = 2**20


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
    rest = iter(lines)
    head = _up_to_content(rest) if live else list(islice(rest, HEAD_LINES))
    headers = {}
    for delimiter in delimiters:
        if candidate := likeliest_header(_trial_rows(head, Dialect(delimiter, quotes)), head, is_header):
            headers[delimiter] = candidate
    if not headers:
        raise no_rows(source)
    delimiter = max(headers, key=lambda delimiter: headers[delimiter].merit)
    merit, n_above, header = headers[delimiter]
    is_lone = len(header) == 1
    if is_lone:
        delimiter = _NO_DELIMITER  # in a lone column, commas and semicolons are text
    is_spaced = not is_lone and all(cell.startswith(" ") for cell in header[1:])
    # The specification of CSV has quotes. That of TSV has none, though many programs write them.
    suffix = suffix_of(source.name)
    is_tsv = (delimiter == "\t" and suffix != ".csv") or (is_lone and suffix in (".tsv", ".tab"))
    dialect = Dialect(delimiter, quotes, is_spaced, may_be_plain=is_tsv)
    body: Iterator[str] = chain(head[n_above:], rest)
    if quotes and not live:
        dialect, body = judged(dialect, body, len(header))
    keeps_blanks = is_lone and not _is_double_spaced(head[n_above:])
    runs = _runs_of_rows(source, body, n_above, dialect, len(header), 1 if live else _RUN_ROWS)
    if keeps_blanks:
        rows = with_gaps_filled(chain.from_iterable(runs))
    else:
        rows = chain.from_iterable(map(_without_blanks, runs))
    table = Table(source, rows, header_found=merit.has_names, delimiter=delimiter)
    if not live and _has_row_names(table):
        log.info("%s: the first column has no name, and is taken as row names", source)
        table.header.insert(0, "" if matching(table.header, "id") else "id")
    table.note_title(head[:n_above])
    return table if live else settled(table, is_header)


def _is_double_spaced(lines: list[str]) -> bool:
    """As Python's csv module writes on Windows, unless it is told of newlines."""
    return len(lines) > 1 and all(map(str.isspace, lines[1::2]))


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


def _trial_rows(head: list[str], dialect: Dialect) -> list[tuple[int, Row]]:
    """The rows that are not blank, as far as they can be parsed, each with the number of lines above it."""
    reader = csv.reader(head, delimiter=dialect.delimiter, quoting=dialect.quoting)
    rows = []
    n_above = 0
    limit = csv.field_size_limit(LONGEST_CELL)
    try:
        with suppress(csv.Error):
            for row in reader:
                if is_filled(row):
                    rows.append((n_above, row))
                n_above = reader.line_num
    finally:
        csv.field_size_limit(limit)
    return rows


def _without_blanks(run: list[NumberedRow]) -> list[NumberedRow]:
    # The first cell is tried alone, to spare nearly every row the rest.
    return [numbered for numbered in run if ((row := numbered[1]) and row[0].strip()) or is_filled(row)]


def _runs_of_rows(
    source: Source, lines: Iterable[str], n_above: int, dialect: Dialect, width: int, run_length: int
) -> Iterator[list[NumberedRow]]:
    reader = dialect.reader(lines)
    budget = source.budget
    no_quotes = either("quotes=False", "--no-quotes")
    line = n_above + 1
    while True:
        run = []
        limit = csv.field_size_limit(LONGEST_CELL)
        try:
            for row in islice(reader, run_length):
                last_line = n_above + reader.line_num
                if last_line > line and dialect.may_be_plain and swallows_rows(row, width):
                    raise source.error(
                        line,
                        f"a cell starts with a double quote that ends on line {last_line}, but these lines "
                        f"also look like rows; if they are, give {no_quotes}, and if they are one cell, "
                        "give the file the suffix .csv",
                    )
                run.append((line, row))
                line = last_line + 1
                if budget.in_record > _RUN_BYTES:
                    break
        except csv.Error as error:
            raise source.error(
                line,
                f"a cell's double quotes do not pair up ({error}); "
                f"if quotes are plain text in this file, give {no_quotes}",
            ) from None
        finally:
            csv.field_size_limit(limit)
        if not run:
            return
        budget.end_records(len(run))
        yield run
