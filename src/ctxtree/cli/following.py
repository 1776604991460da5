"""Events as they arrive on standard input, a line each."""

import csv
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Annotated, Any

from typer import Option

from ctxtree._support.wording import some
from ctxtree.cli.options.estimators import refuse_unused
from ctxtree.cli.options.files import InputOptions, OutputOptions
from ctxtree.data.alphabet import Special
from ctxtree.errors import InputError
from ctxtree.io.records import composed, matching, tidied
from ctxtree.io.tables import tsv_line, write_text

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
    symbol_of = {str(symbol): symbol for symbol in symbols if not isinstance(symbol, Special)}
    lines = (composed(line.lstrip("\ufeff")) for line in iter(sys.stdin.readline, ""))
    if not (reading.case_column and reading.event_column):
        yield from (
            ("1", symbol_of.get(line.strip(), line.strip()) if line.strip() else None) for line in lines
        )
        return
    header = next(lines, "")
    rows = csv.reader(chain([header], lines), delimiter=max("\t;,|", key=header.count))
    names = [name.strip() for name in next(rows, [])]
    if (
        len(
            columns := [
                at for name in (reading.case_column, reading.event_column) for at in matching(names, name)
            ]
        )
        != 2
    ):
        raise InputError(f"the first line must name each of the two columns once, and has {some(names, 20)}")
    for row in filter(None, rows):
        if len(row) <= max(columns):
            raise InputError(f"standard input, line {rows.line_num}: the row ends too soon")
        case, event = (tidied(row[at]) for at in columns)
        yield case, symbol_of.get(event, event) if event else None


def write_at_once(header: Sequence[str], rows: Iterable[Sequence[Any]], out: OutputOptions) -> None:
    refuse_unused(["output"] * bool(out.output) + ["json"] * out.as_json, "--follow")
    for row in chain([header], rows):
        write_text([tsv_line(row)])
