"""Rows of cells under a header: finding the header, and the columns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from typing import NamedTuple, TypeAlias

from ctxtree._support.progress import log
from ctxtree._support.wording import some
from ctxtree.errors import InputError
from ctxtree.io.names import all_tidied, matching, name_key, tidied
from ctxtree.io.source import Source

Row: TypeAlias = list[str]
NumberedRow: TypeAlias = tuple[int, Row]  # with the number of its line, from 1
HeaderTest: TypeAlias = Callable[[Row], bool]
# A format gives one of these, since only the reader of the rows knows what their header must hold.
OpenTable: TypeAlias = Callable[[HeaderTest], "Table"]

DELIMITERS = "\t;,|"
HEAD_LINES = 100  # the header is chosen from these, so that the rest need not be held
_MOST_TITLE_ROWS = 20
_MOST_RUN_ROWS = 128
_RUN_CHARACTERS = 2**16
_LONGEST_NAME = 199  # a longer cell is text, and is not worth comparing with names


class NoSuchColumn(InputError):
    """A table lacks a column that is needed."""


class Table:
    """A header, and the rows below it with their line numbers. They can be gone through once.

    `rows` start with the header. One is blank only where that is a record: in Parquet, or in a lone column.
    If no row had the names that were looked for, `header_found` is false, and the header is the first row of
    full width. A format that `has_schema` names its columns itself, so none of its rows is a header.
    """

    def __init__(
        self,
        source: Source,
        rows: Iterator[NumberedRow],
        *,
        header_found: bool,
        delimiter: str = "\t",
        has_schema: bool = False,
    ) -> None:
        self.source = source
        self.header_found = header_found
        self.has_schema = has_schema
        self.has_title = False
        self.header_line, self._first_row = next(rows)
        self.header = [cell.strip() for cell in self._first_row]
        self.used: set[int] = set()  # the columns that were asked for
        self.needs_all = True
        self._rows = rows
        self.delimiter = delimiter

    def __iter__(self) -> Iterator[NumberedRow]:
        return self._checked(self._rows)

    def _checked(self, numbered: Iterable[NumberedRow]) -> Iterator[NumberedRow]:
        width = len(self.header)
        has_repeats = self.header_found and not self.has_schema and width > 1  # a lone name may be a value
        first_name = self.header[0]
        for line, row in numbered:
            if len(row) > width and is_filled(row[width:]):
                raise self.source.error(
                    line,
                    f"the row has {len(row)} cells and the header {width}; "
                    f"put double quotes around a cell that holds {self.delimiter!r}",
                )
            # The first cell is compared alone, to spare nearly every row the rest.
            may_repeat = has_repeats and row[0].strip() == first_name
            if may_repeat and [cell.strip() for cell in row] == self.header:
                log.info("%s, line %d: passed over a repeat of the header", self.source, line)
            else:
                yield line, row

    def runs(self) -> Iterator[tuple[Sequence[int], Sequence[Row]]]:
        """The same lines and rows, some at a time, so that a column's cells can be handled together."""
        length = 1
        while run := list(islice(self._rows, length)):
            lines, rows = zip(*run, strict=True)
            if self._needs_checks(rows):
                if not (run := list(self._checked(run))):
                    continue
                lines, rows = zip(*run, strict=True)
            yield lines, rows
            # Long rows come singly, or a batch of records would hold far more than was asked for.
            n_characters = sum(map(len, rows[-1]))
            length = min(2 * length, _MOST_RUN_ROWS, 1 + _RUN_CHARACTERS // (1 + n_characters))

    def _needs_checks(self, rows: Sequence[Row]) -> bool:
        """Whether a row may be too wide, or a repeat of the header."""
        first_cells = map(str.strip, map(itemgetter(0), rows))
        return max(map(len, rows)) > len(self.header) or self.header[0] in first_cells

    def peek(self, n_rows: int) -> list[Row]:
        """The next rows, which are still to come."""
        ahead = list(islice(self._rows, n_rows))
        self._rows = chain(ahead, self._rows)
        return [row for _, row in ahead]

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
                self.used.add(found[0])
                return found[0]
        return None

    def column(self, name: str, flag: str) -> int:
        """The column that an option names, or numbers from 1."""
        found = self.find(name)
        if found is not None:
            return found
        if name.isdecimal() and 1 <= int(name) <= len(self.header):
            self.used.add(int(name) - 1)
            return int(name) - 1
        raise self.missing(f"column {name!r} ({flag})")

    def keep_only(self, columns: Iterable[int]) -> None:
        """Lets the format leave every column blank but these, and those that `find` and `column` gave."""
        self.used.update(columns)
        self.needs_all = False

    def take_header_as_data(self) -> None:
        """The columns are then named by their numbers."""
        self._rows = chain([(self.header_line, self._first_row)], self._rows)
        self.header = [str(number) for number in range(1, len(self.header) + 1)]
        self.header_found = False

    def cell(self, line: int, row: Row, column: int) -> str:
        """A cell that the row must reach."""
        if column >= len(row):
            raise self.source.error(
                line, f"the row ends before column {self.header[column]!r}; complete it, or remove it"
            )
        return row[column]

    def missing(self, what: str, way_out: str = "") -> InputError:
        return NoSuchColumn(f"{self.source} has no {what}; its columns are {some(self.header, 20)}{way_out}")

    def note_title(self, lines_above: Sequence[str]) -> None:
        self.has_title = not all(map(is_blank, lines_above))
        if self.has_title:
            log.info("%s: the table starts at line %d", self.source, self.header_line)


class Merit(NamedTuple):
    """How much a row looks like the header. Earlier fields count for more."""

    has_names: bool
    has_several_cells: bool
    fits_rows_below: bool
    n_named_cells: int
    earliness: int


class Candidate(NamedTuple):
    """A row that may be the header."""

    merit: Merit
    n_above: int
    row: Row


def likeliest_header(
    rows: Sequence[tuple[int, Row]], lines: Sequence[str], is_header: HeaderTest
) -> Candidate | None:
    """`rows` are those of `lines` that are not blank, each with the number of lines above it."""
    candidates = []
    fullest = 0
    for at, (n_above, row) in enumerate(rows[:_MOST_TITLE_ROWS]):
        as_wide = [len(below) == len(row) for _, below in rows[at + 1 :]]
        n_filled = len([cell for cell in row if cell.strip()])
        # A row right below one as full is data, even if a cell of it spells a column's name.
        in_body = n_above > 0 and not is_blank(lines[n_above - 1]) and 1 < n_filled <= fullest
        if not row[0].startswith("# "):  # a comment may have commas
            fullest = max(fullest, n_filled)
        has_names = not in_body and is_header([cell.strip().strip('"') for cell in row])
        merit = Merit(
            has_names=has_names,
            has_several_cells=n_filled > 1,
            fits_rows_below=2 * as_wide.count(True) > len(as_wide),
            n_named_cells=n_filled if has_names else 0,
            earliness=-n_above,
        )
        candidates.append(Candidate(merit, n_above, row))
    return max(candidates, key=lambda candidate: candidate.merit, default=None)


def with_gaps_filled(rows: Iterable[NumberedRow]) -> Iterator[NumberedRow]:
    """The rows of a lone column, where a blank one is an empty record, unless only blank ones follow."""
    blank_lines: list[int] = []
    for line, row in rows:
        if not row or row[0].isspace():
            blank_lines.append(line)
            continue
        if blank_lines:
            yield from ((blank, [""]) for blank in blank_lines)
            blank_lines = []
        yield line, row


def no_rows(source: Source) -> InputError:
    return InputError(f"{source} is empty: it has no rows")


def is_blank(line: str) -> bool:
    return not line.strip(f'{DELIMITERS} "\n')


def is_filled(row: Row) -> bool:
    return any(map(str.strip, row))


def has_any(row: Row, names: Sequence[str]) -> bool:
    """Whether a row has one of these names, in any letter case."""
    keys = set(map(name_key, names))
    return any(name_key(cell) in keys for cell in row if len(cell) <= _LONGEST_NAME)


def field(row: Row, column: int | None) -> str | None:
    """A cell that may be absent or blank, without its padding."""
    if column is None or column >= len(row):
        return None
    return tidied(row[column]) or None


def column_of(rows: Sequence[Row], column: int) -> list[str]:
    """Its cells without their padding. Those of rows that end before it are blank."""
    try:
        return all_tidied(map(itemgetter(column), rows))
    except IndexError:
        return [field(row, column) or "" for row in rows]
