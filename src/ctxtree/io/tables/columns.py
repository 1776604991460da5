"""Tables with one sequence a row: in a text column, or with one state a column."""

import sys
from collections.abc import Iterator
from typing import NamedTuple

from ctxtree._support.progress import log
from ctxtree._support.wording import option, some
from ctxtree.errors import InputError
from ctxtree.io.names import TEXT_NAMES, label_names, matching, tidied, unpadded
from ctxtree.io.records import Record, item_of
from ctxtree.io.settings import ReadOptions
from ctxtree.io.suspect_names import warn_of_lookalikes, warn_of_missing
from ctxtree.io.tables.table import OpenTable, Row, Table, field, has_any


def read_text_column(open_table: OpenTable, options: ReadOptions) -> Iterator[Record]:
    names = (options.text_column,) if options.text_column else TEXT_NAMES
    table = open_table(lambda row: has_any(row, names))
    text = table.find(*names)
    if text is None and names[0].isdecimal():
        text = table.column(names[0], option("text_column"))
        log.info("%s, line %d is taken as the header", table.source, table.header_line)
    if text is None:
        raise table.missing(
            f"column {' or '.join(map(repr, names))}",
            f". Name the sequences with {option('text_column')}, {option('state_columns')}, or "
            f"{option('case_column')} and {option('event_column')}",
        )
    for line, row, record in _described_rows(table, options):
        record.sequence = unpadded(table.cell(line, row, text))
        yield record


def read_state_columns(open_table: OpenTable, options: ReadOptions) -> Iterator[Record]:
    span = str(options.state_columns)
    if ":" not in span:
        raise InputError(
            f"{option('state_columns')} must be FIRST:LAST, by name or by number from 1, not {span!r}"
        )
    table = open_table(lambda row: _named_span(row, span) is not None)
    first, last = _span(table, span)
    with_gaps = []
    seen: set[str] = set()
    for line, row, record in _described_rows(table, options):
        table.cell(line, row, first)  # refuses a row that ends before its states
        states = [sys.intern(tidied(cell)) for cell in row[first : last + 1]]
        if options.missing:
            states = ["" if state in options.missing else state for state in states]
        seen.update(states)
        runs = _runs_between_blanks(states)
        if sum(map(bool, runs)) > 1:
            with_gaps.append(record.id or f"line {line}")
        record.sequence = item_of(runs)
        yield record
    if not table.header_found and set(table.header[first : last + 1]) <= seen:
        table.warn_of_no_header("states")
    warn_of_lookalikes(seen, "states")
    warn_of_missing(seen, "state", options.missing)
    if with_gaps:
        log.warning(
            "%s: no context spans the blank cells between the states of %s", table.source, some(with_gaps)
        )


def _runs_between_blanks(states: list[str]) -> list[list[str]]:
    """Each blank cell starts a run, even an empty one, so that later states keep their times."""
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


def _described_rows(table: Table, options: ReadOptions) -> Iterator[tuple[int, Row, Record]]:
    """Each row, with a record that lacks only its sequence."""
    name = table.column(options.id_column, option("id_column")) if options.id_column else table.find("id")
    label, group, weight = side_columns(table, options)
    for line, row in table:
        record = Record(field(row, name) or "", "", field(row, label))
        if label is not None and record.label is None:
            record.label = options.blank_label
        if group is not None:
            record.group = field(row, group)
        if weight is not None:
            record.weight = field(row, weight)
        yield line, row, record


def _named_span(header: Row, span: str) -> list[str] | None:
    # Names can hold colons themselves, as times of day do.
    colons = [at for at, character in enumerate(span) if character == ":"]
    for at in colons:
        ends = [span[:at].strip(), span[at + 1 :].strip()]
        if all(name and matching(header, name) for name in ends):
            return ends
    return None


def _span(table: Table, span: str) -> tuple[int, int]:
    """The first and the last column. An end that is left out is the table's."""
    start, end = _named_span(table.header, span) or [name.strip() for name in span.split(":", 1)]
    first = table.column(start, option("state_columns")) if start else 0
    last = table.column(end, option("state_columns")) if end else len(table.header) - 1
    if first > last:
        raise InputError(
            f"{option('state_columns', span)} runs backwards in {table.source}; swap its two ends"
        )
    return first, last
