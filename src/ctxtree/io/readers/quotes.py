"""What double quotes mean in a delimited file: the bounds of a cell, or text like any other."""

import csv
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Literal, NamedTuple

from ctxtree.io.tables.table import Row, is_filled

if TYPE_CHECKING:
    from _csv import Reader

# The csv module's limit belongs to the whole process, so it is raised to this only while rows are parsed.
LONGEST_CELL = 2**31 - 1
_JUDGED_LENGTH = 2**21  # characters that are looked at. If later ones disagree, the file is refused.
_MOST_CHANCE_LINES = 2  # by chance, a cell may hold this many lines with just the tabs of a row
# A quoted cell with a doubled quote in it, which no one types.
_DOUBLED = re.compile(r'(?:^|\t)"[^"\t]*+""[^\t]*"(?:\t|$)')


class Dialect(NamedTuple):
    delimiter: str
    has_quotes: bool
    is_spaced: bool = False  # whether a space follows each delimiter
    may_be_plain: bool = False  # whether it is still open that quotes are text

    @property
    def quoting(self) -> Literal[0, 3]:
        return csv.QUOTE_MINIMAL if self.has_quotes else csv.QUOTE_NONE

    def reader(self, lines: Iterable[str]) -> "Reader":
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quoting=self.quoting,
            skipinitialspace=self.is_spaced,
            strict=True,
        )


def judged(dialect: Dialect, lines: Iterator[str], width: int) -> tuple[Dialect, Iterator[str]]:
    """The dialect that the start of the lines fits, and all the lines. They start with the header."""
    first = next(lines)
    quotes_names = first.startswith('"') and first.rstrip().endswith('"')
    if not quotes_names and not dialect.may_be_plain:
        return dialect, chain([first], lines)
    start = [first]
    length = 0
    for line in lines:
        start.append(line)
        length += len(line)
        if length > _JUDGED_LENGTH:
            break
    is_whole = length <= _JUDGED_LENGTH
    lines = chain(start, lines)
    quoted = dialect._replace(may_be_plain=False)

    if quotes_names:
        if '\\"' in "".join(start) and _parsed(dialect, start, is_whole) is None:
            # R's write.table puts a backslash before a quote, but none before a backslash.
            doubled = partial(re.compile(rf'\\"(?!{re.escape(dialect.delimiter)}|$)').sub, '""')
            if _parsed(dialect, list(map(doubled, start)), is_whole) is not None:
                return quoted, map(doubled, lines)
        return quoted, lines
    # Nearly always, each line with a quote is a whole row by itself.
    with_quotes = [line for line in start if '"' in line]
    if list(map(len, _parsed(dialect, with_quotes, is_whole=True) or ())) == [width] * len(with_quotes):
        return dialect, lines
    rows = _parsed(dialect, start, is_whole)
    several_lines = [row for row in rows or () if "\n" in "".join(row)]
    if not all(swallows_rows(row, width) for row in several_lines):
        return quoted, lines  # lines that can only be one cell show that a program wrote the quotes
    fits_quoted = (
        rows is not None
        and all(len(row) == width for row in rows)
        and all("".join(row).count("\n") < _MOST_CHANCE_LINES for row in several_lines)
    )
    if fits_quoted:
        return dialect, lines
    is_grid = all(line.count("\t") == width - 1 for line in start if not line.isspace())
    if is_grid and not any(map(_DOUBLED.search, start)):
        return quoted._replace(has_quotes=False), lines
    return dialect, lines


def swallows_rows(row: Row, width: int) -> bool:
    """Whether the lines of a row of TSV would be rows themselves, if its quotes were text."""
    lines = [line for line in "\t".join(row).split("\n") if line.strip()]
    if width == 1 or len(lines) < 2:
        return False
    n_cells = [line.count("\t") + 1 for line in lines]
    is_indented = all(line.startswith("\t") for line in lines[1:]) and not lines[0].startswith("\t")
    return min(n_cells) > 1 and n_cells[0] == width and not is_indented


def _parsed(dialect: Dialect, lines: list[str], is_whole: bool) -> list[Row] | None:
    """The rows that are not blank, or None if the quotes do not pair up."""
    reader = dialect.reader(lines)
    rows: list[Row] = []
    limit = csv.field_size_limit(LONGEST_CELL)
    try:
        rows.extend(filter(is_filled, reader))
    except csv.Error:
        if is_whole or reader.line_num < len(lines):  # otherwise the lines just stop inside a cell
            return None
    finally:
        csv.field_size_limit(limit)
    return rows
