"""Tables with one sequence a row: in a text column, or with one state a column."""

import sys
from collections.abc import Iterable, Iterator
from itertools import groupby

from ctxtree._support.progress import log
from ctxtree._support.wording import option, some
from ctxtree.data.sequences import SequenceSet
from ctxtree.errors import InputError
from ctxtree.io.delimited import Row, Table, field, has_any
from ctxtree.io.records import LINEAGE_NAMES, TEXT_NAMES, ReadOptions, Record, matching, tidied, unpadded
from ctxtree.io.source import Source
from ctxtree.io.suspect_names import warn_of_lookalikes, warn_of_missing


def read_text_column(source: Source, lines: Iterable[str], options: ReadOptions) -> Iterator[Record]:
    names = (options.text_column,) if options.text_column else TEXT_NAMES
    table = Table(source, lines, lambda row: has_any(row, names), options.quotes)
    if (text := table.find(*names)) is None and names[0].isdecimal():
        text = table.column(names[0], option("text_column"))
        log.info("%s, line %d is taken as the header", source, table.header_line)
    if text is None:
        raise table.missing(
            f"column {' or '.join(map(repr, names))}",
            f". Name the sequences with {option('text_column')}, {option('state_columns')}, or "
            f"{option('case_column')} and {option('event_column')}",
        )
    for line, row, record in _described_rows(table, options):
        record.sequence = unpadded(table.cell(line, row, text))
        yield record


def read_state_columns(source: Source, lines: Iterable[str], options: ReadOptions) -> Iterator[Record]:
    span = str(options.state_columns)
    if ":" not in span:
        raise InputError(
            f"{option('state_columns')} must be FIRST:LAST, by name or by number from 1, not {span!r}"
        )
    table = Table(source, lines, lambda row: _named_span(row, span) is not None, options.quotes)
    first, last = _span(table, span)
    broken = []
    seen: set[str] = set()
    for line, row, record in _described_rows(table, options):
        table.cell(line, row, first)
        states = [sys.intern(tidied(cell)) for cell in row[first : last + 1]]
        if options.missing:
            states = ["" if state in options.missing else state for state in states]
        seen.update(states)
        runs = [list(run) for filled, run in groupby(states, bool) if filled]
        if len(runs) > 1:
            broken.append(record.id or f"line {line}")
        record.sequence = SequenceSet(runs) if len(runs) > 1 else runs[0] if runs else []
        yield record
    if not table.found and set(table.header[first : last + 1]) <= seen:
        table.warn_of_no_header("states")
    warn_of_lookalikes(seen, "states")
    warn_of_missing(seen, "state", options.missing)
    if broken:
        log.warning("%s: no context spans the blank cells between the states of %s", source, some(broken))


def side_columns(table: Table, options: ReadOptions) -> tuple[int | None, int | None, int | None]:
    """The columns of labels, of groups and of weights."""
    return (
        table.column(options.label_field, option("label_field"))
        if options.label_field
        else None
        if options.label_pattern
        else table.find("label", *LINEAGE_NAMES * options.lineage),
        table.column(str(options.groups), option("groups")) if options.groups else None,
        table.column(str(options.weights), option("weights")) if options.weights else None,
    )


def _described_rows(table: Table, options: ReadOptions) -> Iterator[tuple[int, Row, Record]]:
    name = table.column(options.id_column, option("id_column")) if options.id_column else table.find("id")
    label, group, weight = side_columns(table, options)
    for line, row in table:
        yield (
            line,
            row,
            Record(
                field(row, name) or "",
                None,
                field(row, label),
                None if group is None else field(row, group),
                None if weight is None else field(row, weight),
            ),
        )


def _named_span(header: Row, span: str) -> tuple[str, str] | None:
    # Names can hold colons themselves, as times of day do.
    ends = [(span[:at].strip(), span[at + 1 :].strip()) for at, mark in enumerate(span) if mark == ":"]
    return next((pair for pair in ends if all(name and matching(header, name) for name in pair)), None)


def _span(table: Table, span: str) -> tuple[int, int]:
    ends = [end.strip() for end in span.split(":", 1)]
    first, last = (
        table.column(end, option("state_columns")) if end else default
        for end, default in zip(
            _named_span(table.header, span) or ends, (0, len(table.header) - 1), strict=True
        )
    )
    if first > last:
        raise InputError(
            f"{option('state_columns', span)} runs backwards in {table.source}; swap its two ends"
        )
    return first, last
