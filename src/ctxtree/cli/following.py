"""Events as they arrive on standard input, a line each."""

import csv
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Annotated, Any

from typer import Option

from ctxtree._support.wording import some
from ctxtree.cli.fitted_model import symbol_finder
from ctxtree.cli.options.estimators import refuse_unused
from ctxtree.cli.options.files import InputOptions, OutputOptions
from ctxtree.errors import InputError
from ctxtree.io.event_log import lifecycle_column
from ctxtree.io.records import composed, matching, tidied
from ctxtree.io.writing.tables import tsv_line, write_text

Follow = Annotated[
    bool,
    Option("--follow", help="Answer each line of standard input as it comes: an event, or a row of a log."),
]


def arriving(
    inputs: Sequence[str], reading: InputOptions, symbols: Iterable[Any]
) -> Iterator[tuple[str, Any]]:
    """Each event's case and symbol. A blank event closes its case, and has the symbol None."""
    if list(inputs) != ["-"]:
        raise InputError("--follow reads standard input: give - as the only INPUT")
    named = symbol_finder(symbols)
    lines = (composed(line.lstrip("\ufeff")) for line in iter(sys.stdin.readline, ""))
    if bool(reading.case_column) != bool(reading.event_column):
        raise InputError("an event log needs both --case-column and --event-column")
    rows = _rows(lines, reading) if reading.case_column else (("1", line.strip()) for line in lines)
    missing = [own.strip() for own in (reading.missing or "").split(",")]
    for case, event in rows:
        if not event or event not in missing:
            yield case, named(event) if event else None


def _rows(lines: Iterator[str], reading: InputOptions) -> Iterator[tuple[str, str]]:
    header = next(lines, "")
    quoting: Any = csv.QUOTE_NONE if reading.no_quotes else csv.QUOTE_MINIMAL
    rows = csv.reader(chain([header], lines), delimiter=max("\t;,|", key=header.count), quoting=quoting)
    names = [name.strip() for name in next(rows, [])]
    columns = [
        at for name in (reading.case_column, reading.event_column) for at in matching(names, str(name))
    ]
    if len(columns) != 2:
        raise InputError(f"the first line must name each of the two columns once, and has {some(names, 20)}")
    if reading.lifecycle:
        if (stage := lifecycle_column(names)) is None:
            raise InputError(
                f"--lifecycle needs a column with 'lifecycle' in its name, not {some(names, 20)}"
            )
        columns.append(stage)
    for row in filter(None, rows):
        if len(row) <= max(columns):
            raise InputError(f"standard input, line {rows.line_num}: the row ends too soon")
        case, event, *stages = (tidied(row[at]) for at in columns)
        if not event or all(own.casefold() == str(reading.lifecycle).casefold() for own in stages):
            yield case, event


def write_at_once(header: Sequence[str], rows: Iterable[Sequence[Any]], out: OutputOptions) -> None:
    refuse_unused(["output"] * bool(out.output) + ["json"] * out.as_json, "--follow")
    for row in chain([header], rows):
        write_text([tsv_line(row)])
