"""ctxtree segment"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Option

import ctxtree
from ctxtree._support.progress import log
from ctxtree.cli.options.estimators import AlphabetOptions, ThreadOptions, refuse_given, typed
from ctxtree.cli.options.files import Inputs, OutputOptions, UnlabelledInputOptions
from ctxtree.cli.options.reports import ReportOptions

if TYPE_CHECKING:
    from ctxtree.events.change_points.result import Segmentation

COMMON_OPTIONS = ("report",)
_COLUMNS = ["id", "start", "stop", "start_from", "start_to", "time", "p_value", "changed"]
_CONTEXTS_SHOWN = 3


def command(
    inputs: Inputs,
    *,
    depth: Annotated[str, Option(metavar="N", help="The longest context, or auto.")] = "auto",
    max_changes: Annotated[int | None, Option(metavar="N", help="Keep only the N strongest changes.")] = None,
    together: Annotated[
        bool, Option("--together", help="Find changes between records, as is done for an event log.")
    ] = False,
    drawing: ReportOptions,
    out: OutputOptions,
    reading: UnlabelledInputOptions,
    symbols: AlphabetOptions,
    running: ThreadOptions,
) -> None:
    """Find where each sequence changes, or where the process behind an event log does.

    Writes a row for each segment: id, start, stop, and of the change that starts it the 95% interval, the
    time, the p-value and what changed. Positions count from 1, and include the stop. In a log they count
    cases, in the order that they began, and the id is that of the first.

    \b
    Example:
      ctxtree segment genome.fasta --report changes.html
    """
    refuse_given({"covariates": bool(reading.covariates)}, "segment")
    data = reading.read(inputs)
    if len(data) == 1:
        refuse_given({"together": together}, "a single record; leave it out, or cut the record with --chunk")
    between_records = (together or data.end) and len(data) > 1
    if between_records:
        parts = {"The log" if data.end else "The records": data}
    else:
        parts = {name: data[number : number + 1] for number, name in enumerate(data.ids)}
    alphabet = symbols.alphabet_for(data)
    found = {
        name: ctxtree.segment(
            part, typed(depth), max_changes=max_changes, alphabet=alphabet, n_jobs=running.threads
        )
        for name, part in parts.items()
    }
    for name, segmentation in found.items():
        log.info(f"{name}: {_how_many(len(segmentation.change_points))}")
    if drawing.wanted:
        drawing.write(ctxtree.report.SegmentationReport(found))
    rows = (
        [data.ids[segmentation.order[start]] if between_records else name, start + 1, *rest]
        for name, segmentation in found.items()
        for start, rest in _segments(segmentation)
    )
    out.write(_COLUMNS, rows)


def _how_many(n_changes: int) -> str:
    if n_changes == 0:
        return "no change stands out from shuffles of the data"
    return "1 change" if n_changes == 1 else f"{n_changes} changes"


def _segments(found: "Segmentation") -> Iterator[tuple[int, list[object]]]:
    """The start of each, and the cells that follow it."""
    from ctxtree.events.change_points.clock import time_text

    stops = [*found.change_points, found.length]
    yield 0, [stops[0], 1, 1, None, None, None]
    for number, changed in enumerate(found.summaries(_CONTEXTS_SHOWN)):
        earliest, latest = found.intervals[number]
        time = time_text(found.times[number])
        p_value = float(f"{found.p_values[number]:.2g}")  # the shuffles give no more digits
        change = [earliest + 1, latest + 1, time, p_value, "; ".join(changed) or None]
        yield stops[number], [stops[number + 1], *change]
