"""Events as they arrive on standard input, a line each."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Annotated

from typer import Option

from ctxtree.cli.fitted_model import symbol_finder
from ctxtree.cli.options.estimators import refuse_given
from ctxtree.cli.options.files import OutputOptions, UnlabelledInputOptions
from ctxtree.errors import InputError
from ctxtree.io.settings import ReadOptions
from ctxtree.io.writing.tables import tsv_line, write_text

Follow = Annotated[
    bool,
    Option("--follow", help="Answer each line of standard input as it comes: an event, or a row of a log."),
]


def arriving(
    inputs: Sequence[str], reading: UnlabelledInputOptions, symbols: Iterable[Hashable]
) -> Iterator[tuple[str, Hashable]]:
    """Each event's case and symbol. A blank event closes its case, and has the symbol None."""
    from ctxtree.io.arriving import arriving_events

    if list(inputs) != ["-"]:
        raise InputError("--follow reads standard input: give - as the only INPUT")
    symbol_named = symbol_finder(symbols)
    for case, event in arriving_events(ReadOptions(**reading.arguments())):
        yield case, None if event is None else symbol_named(event)


def write_at_once(header: Sequence[str], rows: Iterable[Sequence[object]], out: OutputOptions) -> None:
    refuse_given({"--output": bool(out.output), "--json": out.as_json}, "--follow")
    for row in chain([header], rows):
        write_text([tsv_line(row)])
