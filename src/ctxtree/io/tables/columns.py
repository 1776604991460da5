"""Tables with one sequence a row: in a text column, or with one state a column."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import NamedTuple

from ctxtree._support.progress import log
from ctxtree._support.wording import option, some
from ctxtree.errors import InputError
from ctxtree.io.names import TEXT_NAMES, all_tidied, label_names, unpadded
from ctxtree.io.records import Record, item_of
from ctxtree.io.settings import ReadOptions
from ctxtree.io.suspect_names import SPREADSHEET_ERRORS, merged_spellings, refuse_doubtful
from ctxtree.io.tables.first_row import HeaderOf, named_span
from ctxtree.io.tables.table import OpenTable, Row, Table, column_of, field

# What stands above row names: nothing from R and pandas, or what pandas, readr and Parquet put in its place.
_ABOVE_ROW_NAMES = ("", "Unnamed: 0", "...1")
_PARQUET_INDEX = "__index_level_0__"
_ROWS_CHECKED_FOR_NAMES = 1000


def read_text_column(open_table: OpenTable, options: ReadOptions) -> Iterator[Record]:
    names = (options.text_column,) if options.text_column else TEXT_NAMES
    table = open_table(HeaderOf(options))
    text = table.find(*names)
    if text is None and names[0].isdecimal():
        text = table.column(names[0], option("text_column"))
    if text is None:
        raise table.missing(
            f"column {' or '.join(map(repr, names))}",
            f". Name the sequences with {option('text_column')}, {option('state_columns')}, or "
            f"{option('case_column')} and {option('event_column')}",
        )
    for _, rows, records in _described_runs(table, options, [text]):
        for row, record in zip(rows, records, strict=True):
            cell = row[text]
            record.sequence = cell if cell == cell.strip() else unpadded(cell)  # which searches the cell
            yield record


def read_state_columns(open_table: OpenTable, options: ReadOptions) -> Iterator[Record]:
    span = str(options.state_columns)
    if ":" not in span:
        raise InputError(
            f"{option('state_columns')} must be FIRST:LAST, by name or by number from 1, not {span!r}"
        )
    table = open_table(HeaderOf(options))
    first, last = _span(table, span)
    rows = []  # all are held, since only all of them show how each state is mostly spelled
    counts: Counter[str] = Counter()
    for run in _described_runs(table, options, range(first, last + 1)):
        for line, row, record in zip(*run, strict=True):
            states = list(map(sys.intern, all_tidied(row[first : last + 1])))
            counts.update(states)
            rows.append((line, record, states))
    blanks = SPREADSHEET_ERRORS.union(options.missing or ()).intersection(counts)
    observed = {state: count for state, count in counts.items() if state and state not in blanks}
    refuse_doubtful(observed, "state", options.missing)
    changes = merged_spellings(observed, "state") | dict.fromkeys(blanks, "")
    with_gaps = []
    for line, record, states in rows:
        runs = _runs_between_blanks(list(map(changes.get, states, states)) if changes else states)
        if sum(map(bool, runs)) > 1:
            with_gaps.append(record.id or f"line {line}")
        record.sequence = item_of(runs)
        yield record
    if with_gaps:
        log.info(
            "%s: no context spans the blank cells between the states of %s", table.source, some(with_gaps)
        )


def _runs_between_blanks(states: list[str]) -> list[list[str]]:
    """Each blank cell starts a run, even an empty one, so that later states keep their times."""
    if all(states):
        return [states]
    runs: list[list[str]] = [[]]
    for state in states:
        if state:
            runs[-1].append(state)
        else:
            runs.append([])
    while runs and not runs[-1]:
        runs.pop()
    return runs


class SideColumns(NamedTuple):
    label: int | None
    group: int | None
    weight: int | None


def side_columns(table: Table, options: ReadOptions) -> SideColumns:
    if options.label_field:
        label: int | None = table.column(options.label_field, option("label_field"))
    elif options.label_pattern:
        label = None
    else:
        label = table.find(*label_names(options.lineage))
    group = table.column(str(options.groups), option("groups")) if options.groups else None
    weight = table.column(str(options.weights), option("weights")) if options.weights else None
    return SideColumns(label, group, weight)


def _described_runs(
    table: Table, options: ReadOptions, sequence_columns: Sequence[int]
) -> Iterator[tuple[Sequence[int], Sequence[Row], list[Record]]]:
    """Some rows at a time, with their lines, and records that lack only their sequences."""
    name = table.column(options.id_column, option("id_column")) if options.id_column else table.find("id")
    label, group, weight = side_columns(table, options)
    if options.label_field and [label] == sequence_columns:  # as under pandas' header "0,1"
        raise InputError(
            f"{table.source}: column {table.header[sequence_columns[0]]!r} would be both the sequences and "
            "the labels; a number is a column's name if the header has it, and else its place from 1"
        )
    table.keep_only(sequence_columns)
    if name is None:
        name = _row_names(table)
    for lines, rows in table.runs():
        if min(map(len, rows)) <= sequence_columns[0]:
            for line, row in zip(lines, rows, strict=True):
                table.cell(line, row, sequence_columns[0])  # refuses a row that ends before its sequence
        ids = repeat("", len(rows)) if name is None else column_of(rows, name)
        labels = _values(rows, label, options.blank_label)
        records = map(Record, ids, repeat(""), labels, _values(rows, group), _values(rows, weight))
        yield lines, rows, list(records)


def _values(rows: Sequence[Row], column: int | None, blank: str | None = None) -> Iterable[str | None]:
    return repeat(None) if column is None else [cell or blank for cell in column_of(rows, column)]


def _row_names(table: Table) -> int | None:
    """The column of R's row names or of pandas' index, if it has no other use."""
    if table.has_schema:
        return table.find(_PARQUET_INDEX)
    if table.header[0] not in _ABOVE_ROW_NAMES or 0 in table.used:
        return None
    names = [field(row, 0) for row in table.peek(_ROWS_CHECKED_FOR_NAMES) if row != table.header]
    if None in names or len(set(names)) < len(names):
        return None
    log.info("%s: the first column has no name, and is taken as row names", table.source)
    return 0


def _span(table: Table, span: str) -> tuple[int, int]:
    """The first and the last column. An end that is left out is the table's."""
    names = named_span(table.header, span)
    start, end = names or [name.strip() for name in span.split(":", 1)]
    # Steps are often named 1, 2, 3. If only one end is such a name, both are places.
    are_places = not names and all(n.isdecimal() and 1 <= int(n) <= len(table.header) for n in (start, end))

    def column(name: str) -> int:
        return int(name) - 1 if are_places else table.column(name, option("state_columns"))

    first = 0
    if start:
        first = column(start)
    elif _row_names(table) == 0:
        first = 1
    last = len(table.header) - 1
    if end:
        last = column(end)
    elif table.header[last] == _PARQUET_INDEX:  # which pandas stores after the columns
        last -= 1
    if first > last:
        raise InputError(
            f"{option('state_columns', span)} runs backwards in {table.source}; swap its two ends"
        )
    return first, last
