"""What a header must hold, and whether a table has one at all when its columns are given by number."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ctxtree._support.progress import log
from ctxtree._support.wording import option
from ctxtree.io.names import TEXT_NAMES, label_names, matching
from ctxtree.io.settings import ReadOptions
from ctxtree.io.tables.table import HeaderTest, Row, Table, field, has_any

_Verdict: TypeAlias = Literal["header", "data"] | None

_ROWS_COMPARED = 1000
# If no more than this share of a column's cells stand alone, a value that it lacks is a name.
_MOST_UNIQUE = 0.05
_LONGEST_NAME = 30  # characters; a column's name is seldom longer


@dataclass(frozen=True)
class HeaderOf:
    """The HeaderTest for the columns that the settings name. Any row may hold a number, so none counts."""

    options: ReadOptions

    def __call__(self, row: Row) -> bool:
        options = self.options
        if options.state_columns and not self.is_by_number:
            ends = named_span(row, options.state_columns)
            return ends is not None or (
                not all(self._given) and has_any(row, list(filter(None, self._given)))
            )
        if self.is_by_number:
            return False
        if not self._given:
            return has_any(row, TEXT_NAMES)
        return all(has_any(row, [name]) for name in self._given if not name.isdecimal())

    @property
    def is_by_number(self) -> bool:
        return bool(self._given) and all(name.isdecimal() or not name for name in self._given)

    @property
    def _given(self) -> list[str]:
        options = self.options
        if options.state_columns:
            return [end.strip() for end in str(options.state_columns).split(":", 1)]
        names = (options.text_column, options.case_column, options.event_column)
        return [name for name in names if name]


def named_span(header: Row, span: str) -> list[str] | None:
    """The two ends, if both are names in the header."""
    # Names can hold colons themselves, as times of day do.
    colons = [at for at, character in enumerate(span) if character == ":"]
    for at in colons:
        ends = [span[:at].strip(), span[at + 1 :].strip()]
        if all(name and matching(header, name) for name in ends):
            return ends
    return None


def settled(table: Table, is_header: HeaderTest) -> Table:
    """The same table, with its first row as a record if it is one. It is refused if that stays open."""
    if not isinstance(is_header, HeaderOf) or not is_header.is_by_number:
        return table
    options = is_header.options
    verdict = _verdict(table.header, table.peek(_ROWS_COMPARED), options)
    if verdict == "header":
        log.info("%s, line %d is taken as the header", table.source, table.header_line)
        table.header_found = True
    elif verdict == "data" and not table.has_title:
        log.info("%s has no header: line %d is a record", table.source, table.header_line)
        table.take_header_as_data()
    else:
        setting = next(
            name for name in ("state_columns", "event_column", "text_column") if vars(options)[name]
        )
        raise table.source.error(
            table.header_line,
            f"this row may be the header or a record; if it is the header, give {option(setting)} by name "
            "and not by number, and if not, add a header row",
        )
    return table


def _verdict(first: Row, below: list[Row], options: ReadOptions) -> _Verdict:
    below = [row for row in below if row != first] or below
    columns = [[cell for row in below if (cell := field(row, at))] for at in range(len(first))]
    given = (options.id_column, options.label_field, options.time_column, options.groups, options.weights)
    names = ["id", *TEXT_NAMES, *label_names(options.lineage)]
    names += [name for name in given if isinstance(name, str) and not name.isdecimal()]
    if any(
        has_any([cell], names) and cell not in column for cell, column in zip(first, columns, strict=True)
    ):
        return "header"
    if options.state_columns:
        start, _, end = options.state_columns.partition(":")
        span = slice(max(int(start.strip() or 1), 1) - 1, int(end.strip() or len(first)))
        states = Counter(cell for column in columns[span] for cell in column)
        return _verdict_on_states(list(filter(None, first[span])), states) or _agreed(first, columns)
    if _counts_up(first) and not all(_is_numeric(column) for column in columns):
        return "header"  # pandas numbers the columns of a frame that has no names
    return _agreed(first, columns)


def _agreed(first: Row, columns: list[list[str]]) -> _Verdict:
    verdicts = set(map(_verdict_on_column, first, columns)) - {None}
    if len(verdicts) != 1 or (_counts_up(first) and verdicts == {"data"}):
        return None
    return verdicts.pop()


def _verdict_on_states(first: Row, states: Counter[str]) -> _Verdict:
    """Names differ from each other and from the states, unless both are numbers."""
    n_known = sum(cell in states for cell in first)
    are_distinct = len(set(first)) == len(first)
    if _counts_up(first):
        return "header" if n_known < len(first) else None
    if n_known and (n_known == len(first) or not are_distinct):
        return "data"
    states_recur = len(states) < states.total()
    if len(first) > 1 and are_distinct and not n_known and states_recur:
        return "header"
    return None


def _verdict_on_column(first: str, column: list[str]) -> _Verdict:
    """What the first cell is, to judge by those below it."""
    if not first or not column:
        return None
    counts = Counter(column)
    if first in counts:
        return "data"
    if _is_numeric(column):
        return "data" if _is_numeric([first]) else "header"
    if len(counts) > 1 and list(counts.values()).count(1) <= _MOST_UNIQUE * len(column):
        return "header"
    lengths = list(map(len, column))
    if len(first) > _LONGEST_NAME:
        return "data" if min(lengths) <= 2 * len(first) and len(first) <= 2 * max(lengths) else None
    if " " not in first and (2 * len(first) < min(lengths) or all(" " in cell for cell in column)):
        return "header"
    return None


def _is_numeric(cells: Sequence[str]) -> bool:
    """Numbers, dates and times all start with a digit, but for a sign."""
    return all(cell.lstrip("+-.")[:1].isdecimal() for cell in cells)


def _counts_up(row: Row) -> bool:
    """Whether the cells are 0, 1, 2 or 1, 2, 3 and so on, as steps and unnamed columns are numbered."""
    cells = list(filter(None, row))
    return len(cells) > 1 and any(cells == [str(n + start) for n in range(len(cells))] for start in (0, 1))
