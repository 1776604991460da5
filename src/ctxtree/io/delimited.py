"""CSV and TSV as people save them: finding the delimiter, the header and the columns."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import Any, TypeAlias

from ctxtree._support.progress import log
from ctxtree._support.wording import either, some
from ctxtree.errors import InputError
from ctxtree.io.records import matching, name_key, tidied
from ctxtree.io.source import Source

Row: TypeAlias = list[str]

_DELIMITERS = "\t;,|"
_HEAD_LINES, _LONGEST_CELL = 100, 2**31 - 1
_MOST_TITLE_ROWS = 20


class NoSuchColumn(InputError):
    """A table lacks a column that is needed."""


class Table:
    """The header of a delimited file, and its rows with their line numbers.

    The header is the row that `is_header` accepts, under the delimiter at which the rows below agree with
    it best. If there is none, `found` is false, and the header is the first row of full width.
    """

    def __init__(
        self,
        source: Source,
        lines: Iterable[str],
        is_header: Callable[[Row], bool],
        quotes: bool = True,
        delimiters: str | None = None,
    ) -> None:
        self.source = source
        self._quoting: Any = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
        rest = iter(lines)
        head = list(islice(rest, _HEAD_LINES))
        layouts = list(self._layouts(head, is_header, delimiters or _DELIMITERS))
        if not layouts:
            raise InputError(f"{source} is empty: it has no rows")
        rank, self._delimiter, self._n_above, header = max(layouts, key=lambda layout: layout[0])
        self.found = bool(rank[0])
        if len(header) == 1:
            self._delimiter = "\x1f"  # in a lone column, commas and semicolons are text
        self._spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
        self._rows: Iterator[tuple[int, Row]] = self._parse(chain(head[self._n_above :], rest))
        self.header_line, header = next(self._rows)
        self.header = [cell.strip() for cell in header]
        # R writes no name above its row names, which are distinct.
        ahead = list(islice(self._rows, 20))
        self._rows, rows = chain(ahead, self._rows), [row for _, row in ahead]
        is_shifted = (
            len(rows) > 1
            and all(len(row) == len(header) + 1 for row in rows)
            and any(row[-1].strip() for row in rows)
        )
        if (
            is_shifted
            and len({row[0] for row in rows}) == len(rows)
            and not any(" " in row[0] for row in rows)
        ):
            log.info("%s: the first column has no name, and is taken as row names", source)
            self.header.insert(0, "" if matching(self.header, "id") else "id")
        if not all(map(_is_blank, head[: self._n_above])):
            log.info("%s: the table starts at line %d", source, self.header_line)

    def __iter__(self) -> Iterator[tuple[int, Row]]:
        width = len(self.header)
        for line, row in self._rows:
            if len(row) > width and any(cell.strip() for cell in row[width:]):
                raise self.source.error(
                    line,
                    f"the row has {len(row)} cells and the header {width}; "
                    f"put double quotes around a cell that holds {self._delimiter!r}",
                )
            if self.found and row[0].strip() == self.header[0] and [c.strip() for c in row] == self.header:
                log.info("%s, line %d: passed over a repeat of the header", self.source, line)
            else:
                yield line, row

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that any has."""
        for name in names:
            found = matching(self.header, name)
            if len(found) > 1:
                raise self.source.error(
                    self.header_line,
                    f"{len(found)} columns are named {name!r}; rename one, or give its number from 1",
                )
            if found:
                return found[0]
        return None

    def column(self, name: str, flag: str) -> int:
        """The column that an option names, or numbers from 1."""
        if (
            (found := self.find(name)) is None
            and str(name).isdecimal()
            and 1 <= int(name) <= len(self.header)
        ):
            return int(name) - 1
        if found is None:
            raise self.missing(f"column {name!r} ({flag})")
        return found

    def warn_of_no_header(self, like: str) -> None:
        log.warning(
            "%s, line %d is taken as the header, though it looks like %s; if so, add a header row",
            self.source,
            self.header_line,
            like,
        )

    def missing(self, what: str, way_out: str = "") -> InputError:
        return NoSuchColumn(f"{self.source} has no {what}; its columns are {some(self.header, 20)}{way_out}")

    def cell(self, line: int, row: Row, column: int) -> str:
        """A cell that the row must reach."""
        if column >= len(row):
            raise self.source.error(
                line, f"the row ends before column {self.header[column]!r}; complete it, or remove it"
            )
        return row[column]

    def _layouts(
        self, head: list[str], is_header: Callable[[Row], bool], delimiters: str
    ) -> Iterator[tuple[tuple[float, ...], str, int, Row]]:
        """Each way to read the first lines: its rank, delimiter, lines above the header, and header."""
        for delimiter in delimiters:
            reader = csv.reader(head, delimiter=delimiter, quoting=self._quoting)
            rows, start = [], 0
            with suppress(csv.Error), _long_cells():
                for row in reader:
                    if any(map(str.strip, row)):
                        rows.append((start, row))
                    start = reader.line_num
            fullest = 0
            for at, (start, row) in enumerate(rows[:_MOST_TITLE_ROWS]):
                below = [len(other) == len(row) for _, other in rows[at + 1 :]]
                agrees = 2 * sum(below) > len(below)
                n_filled = sum(bool(cell.strip()) for cell in row)
                # A row right below one as full is data, even if a cell of it spells a column's name.
                in_body = start > 0 and not _is_blank(head[start - 1]) and 1 < n_filled <= fullest
                fullest = max(fullest, n_filled)
                named = not in_body and is_header([cell.strip().strip('"') for cell in row])
                rank = (named, min(n_filled, 2), agrees, n_filled if named else 0, -start)
                yield rank, delimiter, start, row

    def _parse(self, lines: Iterable[str]) -> Iterator[tuple[int, Row]]:
        reader = csv.reader(
            lines,
            delimiter=self._delimiter,
            quoting=self._quoting,
            skipinitialspace=self._spaced,
            strict=True,
        )
        line = self._n_above + 1
        try:
            while True:
                # The limit belongs to the whole process, so it is raised only while a row is parsed.
                limit = csv.field_size_limit(_LONGEST_CELL)
                try:
                    row = next(reader, None)
                finally:
                    csv.field_size_limit(limit)
                if row is None:
                    return
                self.source.budget.end_record()
                if any(map(str.strip, row)):
                    yield line, row
                line = self._n_above + reader.line_num + 1
        except csv.Error as error:
            raise self.source.error(
                line,
                f"a cell's double quotes do not pair up ({error}); "
                f"if quotes are plain text in this file, give {either('quotes=False', '--no-quotes')}",
            ) from None


def _is_blank(line: str) -> bool:
    return not line.strip(f'{_DELIMITERS} "\n')


def has_any(row: Row, names: Sequence[str]) -> bool:
    """Whether a row has one of these names, in any letter case."""
    keys = set(map(name_key, names))
    return any(name_key(cell) in keys for cell in row if len(cell) < 200)


def field(row: Row, column: int | None) -> str | None:
    """A cell that may be absent or blank, without its padding."""
    return (tidied(row[column]) or None) if column is not None and column < len(row) else None


@contextmanager
def _long_cells() -> Iterator[None]:
    limit = csv.field_size_limit(_LONGEST_CELL)
    try:
        yield
    finally:
        csv.field_size_limit(limit)
