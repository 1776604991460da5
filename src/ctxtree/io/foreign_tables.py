"""Workbooks, Parquet and XES as the lines of a table, so that they are read exactly as CSV is."""

import csv
import io
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date, time
from itertools import chain
from types import SimpleNamespace
from typing import Any

from ctxtree._support.checks import check_choice
from ctxtree._support.extras import from_extra
from ctxtree._support.progress import log
from ctxtree._support.wording import option, some
from ctxtree.data.dataset import UniqueIds
from ctxtree.io.foreign import checked_zip, local_name, refusing
from ctxtree.io.records import LIST_MARK, ReadOptions, composed
from ctxtree.io.source import Source

_CASE, _EVENT, _TIME = "case:concept:name", "concept:name", "time:timestamp"


def workbook_lines(source: Source, options: ReadOptions) -> tuple[Iterable[str], ReadOptions]:
    library, archive = from_extra("formats", "openpyxl", f"reading {source}"), checked_zip(source)

    def rows() -> Iterator[Any]:
        with refusing(source, "a workbook"), warnings.catch_warnings(action="ignore"):
            book = library.load_workbook(archive, read_only=True, data_only=True)
        with refusing(source, "a workbook"):
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            if options.sheet is not None:
                sheets = [book[check_choice("sheet", options.sheet, book.sheetnames)]]
            for sheet in sheets:
                sheet.reset_dimensions()  # some programs write them wrongly
            filled = [
                sheet for sheet in sheets if any(cell is not None for row in sheet.values for cell in row)
            ]
            if len(filled) > 1:
                log.warning(
                    "%s: only the sheet %r is read, not %s (choose with %s)",
                    source,
                    filled[0].title,
                    some(own.title for own in filled[1:]),
                    option("sheet"),
                )
            width = max(map(len, filled[0].values)) if filled else 0
            rows = filled[0].values if filled else ()
            yield from ([*row, *[None] * (width - len(row))] for row in rows)

    return _lines(source, rows()), options


def parquet_lines(source: Source, options: ReadOptions) -> tuple[Iterable[str], ReadOptions]:
    library, content = from_extra("formats", "pyarrow.parquet", f"reading {source}"), source.content()

    def rows() -> Iterator[Any]:
        with refusing(source, "Parquet"):
            file = library.ParquetFile(io.BytesIO(content))
            sizes = (file.metadata.row_group(at).total_byte_size for at in range(file.num_row_groups))
            source.budget.spend(max(sizes, default=0), str(source), len(content))
            yield file.schema_arrow.names
            for batch in file.iter_batches(256):
                yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)

    return _lines(source, rows()), options


def xes_lines(source: Source, options: ReadOptions) -> tuple[Iterable[str], ReadOptions]:
    """A row for each event. The attributes of its case have names that start with "case:"."""
    from defusedxml.ElementTree import iterparse

    def attributes(element: Any, prefix: str = "") -> dict[str, str]:
        return {prefix + own.get("key"): own.get("value") for own in element if own.get("key")}

    content, events, names = source.content(), [], UniqueIds()
    with refusing(source, "XES"):
        traces = (element for _, element in iterparse(io.BytesIO(content)) if local_name(element) == "trace")
        for number, trace in enumerate(traces, 1):
            case = attributes(trace, "case:")
            case[_CASE] = names.claim(case.get(_CASE) or str(number))
            own = [case | attributes(event) for event in trace if local_name(event) == "event"]
            if not own:
                log.warning("%s: left out the case %r, which has no events", source, case[_CASE])
            events += own
            trace.clear()
    names.report()
    header = list(dict.fromkeys([_CASE, *(key for event in events for key in event), _EVENT]))
    columns: dict[str, Any] = {
        "case_column": _CASE,
        "event_column": _EVENT,
        "time_column": _TIME if _TIME in header else None,
    }
    options = replace(options, **{name: getattr(options, name) or column for name, column in columns.items()})
    return _lines(source, chain([header], (map(event.get, header) for event in events))), options


def _lines(source: Source, rows: Iterable[Iterable[Any]]) -> Iterator[str]:
    writer = csv.writer(
        SimpleNamespace(write=str), delimiter="\t", lineterminator="\n", quoting=csv.QUOTE_ALL
    )
    for row in rows:
        source.budget.spend(len(line := writer.writerow(map(_text, row))), str(source), None)
        yield composed(line)


def _text(cell: Any) -> str:
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, list):
        return "".join(LIST_MARK + _text(token) for token in cell)
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, date | time):
        return cell.isoformat()
    return (
        cell.decode("utf-8", "backslashreplace")
        if isinstance(cell, bytes)
        else str(cell).replace("\r\n", "\n")
    )
