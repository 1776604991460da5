"""The rows of chosen records of tables and event logs, under their header and with all their columns."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ctxtree._support.extras import from_extra
from ctxtree.errors import InputError
from ctxtree.io.formats import TABLE_FORMATS, opened, table_opener
from ctxtree.io.formulas import guarded
from ctxtree.io.readers.foreign import local_name
from ctxtree.io.readers.workbooks import workbook_rows
from ctxtree.io.settings import ReadOptions
from ctxtree.io.source import Source
from ctxtree.io.tables.cases import lines_of_cases
from ctxtree.io.tables.columns import read_state_columns, read_text_column
from ctxtree.io.tables.event_log import Piece, read_event_log
from ctxtree.io.tables.events import EventRows
from ctxtree.io.tables.table import DELIMITERS, HeaderTest, OpenTable, Row, Table, field
from ctxtree.io.writing.tables import spooled, write_text
from ctxtree.io.writing.workbook import write_workbook

TABLE_SUFFIXES = {name: f".{name}" for name in TABLE_FORMATS}
_FIRST_ROW = 2  # the number of the line below a header that nothing precedes


class _Part(NamedTuple):
    """What is kept of one file."""

    table: Table
    rows: dict[int, Row]  # by the number of its line


def check_tables(kind: str, sources: Sequence[Source], options: ReadOptions) -> None:
    """Refuse tables that cannot stand under one header. The traces of XES need none."""
    if kind == "xes" or len(sources) == 1:
        return
    headers = [_table(*_opener(kind, source, options)).header for source in sources]
    for source, header in zip(sources, headers, strict=True):
        if header != headers[0]:
            raise InputError(
                f"{source} and {sources[0]} have different columns, so their rows cannot be written as one "
                "table; give them the same header"
            )


def write_rows(
    kind: str, sources: Sequence[Source], options: ReadOptions, chosen: set[int], path: Path
) -> None:
    """`chosen` numbers the records of all the sources from 0."""
    parts = list(_parts(kind, sources, options, chosen))
    if kind in ("csv", "tsv"):
        write_text(_delimited(kind, parts, options), path)
        return
    content = _ENCODERS[kind](parts, options)
    with spooled(path) as file:
        file.write(content)


def _parts(kind: str, sources: Sequence[Source], options: ReadOptions, chosen: set[int]) -> Iterator[_Part]:
    n_records = 0
    event_lines = _event_lines(kind, sources, options, chosen)
    for source in sources:
        open_table, settings = _opener(kind, source, options)
        if settings.is_event_log:
            events = EventRows(open_table, settings)
            kept = {case for line, _, case, _ in events if (source.path, line) in event_lines}
            source.budget.release()
            # Once more, for the rows of those cases that a setting leaves out.
            table = _table(*_opener(kind, source, options))
            rows = {line: row for line, row in table if field(row, events.case_column) in kept}
        else:
            table = _table(open_table, settings)
            rows = {}
            for line, row in table:
                if n_records in chosen:
                    rows[line] = row
                n_records += 1
        source.budget.release()
        yield _Part(table, rows)


def _event_lines(
    kind: str, sources: Sequence[Source], options: ReadOptions, chosen: set[int]
) -> set[tuple[str, int]]:
    """The file and the line of each event of a log's chosen cases."""
    if kind != "xes" and not options.is_event_log:
        return set()
    pieces: list[Piece] = []
    for source in sources:
        of_file = list(read_event_log(*_opener(kind, source, options)))
        for piece in of_file[:1]:
            piece.file.has_whole_cases = kind == "xes"
        pieces += of_file
        source.budget.release()
    return {(path, line) for number, path, line in lines_of_cases(pieces, options) if number in chosen}


def _opener(kind: str, source: Source, options: ReadOptions) -> tuple[OpenTable, ReadOptions]:
    return table_opener(source, kind, opened(source, options)[1], options)


def _table(open_table: OpenTable, options: ReadOptions) -> Table:
    """With the header that its reader finds, and all its rows still to come."""
    if options.is_event_log:
        return EventRows(open_table, options).table

    class Opened(Exception):
        """Stops the reader as soon as it has said what a header looks like."""

    def stop_at_header(is_header: HeaderTest) -> Table:
        raise Opened(open_table(is_header))

    reader = read_state_columns if options.state_columns else read_text_column
    try:
        next(reader(stop_at_header, options))
    except Opened as stop:
        table: Table = stop.args[0]
    return table


def _delimited(kind: str, parts: list[_Part], options: ReadOptions) -> Iterable[str]:
    first = parts[0].table
    delimiter = first.delimiter
    if delimiter not in DELIMITERS:  # a lone column
        delimiter = "," if kind == "csv" else "\t"
    rows = [list(map(guarded, row)) for row in chain([first.header], *(part.rows.values() for part in parts))]
    if not options.quotes:
        return (delimiter.join(row) + "\n" for row in rows)
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return [text.getvalue()]


def _workbook(parts: list[_Part], options: ReadOptions) -> bytes:
    rows = (
        values
        for part in parts
        for line, values in enumerate(workbook_rows(part.table.source, options), 1)
        if line in part.rows
    )
    content = io.BytesIO()
    write_workbook(chain([parts[0].table.header], rows), content, options.sheet)
    return content.getvalue()


def _parquet(parts: list[_Part], _options: ReadOptions) -> bytes:
    arrow = from_extra("formats", "pyarrow", "writing Parquet")
    parquet = from_extra("formats", "pyarrow.parquet", "writing Parquet")
    tables = []
    for part in parts:
        whole = parquet.ParquetFile(io.BytesIO(part.table.source.content())).read()
        tables.append(whole.take(arrow.array([line - _FIRST_ROW for line in part.rows], "int64")))
    content = io.BytesIO()
    parquet.write_table(arrow.concat_tables(tables, promote_options="permissive"), content)
    return content.getvalue()


def _xes(parts: list[_Part], _options: ReadOptions) -> bytes:
    """The first log's declarations, and every trace that has a chosen event."""
    from xml.etree.ElementTree import tostring

    from defusedxml.ElementTree import fromstring

    logs = [fromstring(part.table.source.content()) for part in parts]
    kept = [child for child in logs[0] if local_name(child) != "trace"]
    for log, part in zip(logs, parts, strict=True):
        line = _FIRST_ROW
        for trace in (element for element in log.iter() if local_name(element) == "trace"):
            n_events = [local_name(child) for child in trace].count("event")
            if not part.rows.keys().isdisjoint(range(line, line + n_events)):
                kept.append(trace)
            line += n_events
    root = logs[0]
    root[:] = kept
    # Readers of XES expect tags without a prefix.
    if root.tag.startswith("{"):
        root.set("xmlns", root.tag[1:].partition("}")[0])
    for element in root.iter():
        element.tag = local_name(element)
    return bytes(tostring(root, "utf-8", xml_declaration=True))


_ENCODERS: dict[str, Callable[[list[_Part], ReadOptions], bytes]] = {
    "xlsx": _workbook,
    "parquet": _parquet,
    "xes": _xes,
}
