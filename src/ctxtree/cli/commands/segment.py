"""ctxtree segment"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any

import numpy as np
from typer import Option

import ctxtree
from ctxtree._support.progress import log
from ctxtree.cli.options.estimators import SymbolOptions, refuse_unused, typed
from ctxtree.cli.options.files import InputOptions, Inputs, OutputOptions
from ctxtree.cli.options.reports import ReportOptions

COMMON_OPTIONS = ("report",)


def command(
    inputs: Inputs,
    *,
    depth: Annotated[str, Option(metavar="N", help="The longest context, or auto.")] = "auto",
    max_changes: Annotated[int, Option(metavar="N", help="The most changes to look for.")] = 20,
    together: Annotated[
        bool, Option("--together", help="Find changes between records, as is done for an event log.")
    ] = False,
    drawing: ReportOptions,
    out: OutputOptions,
    reading: InputOptions,
    settings: SymbolOptions,
) -> None:
    """Find where each sequence changes, or where the process behind an event log does.

    Writes a row for each segment: id, start, stop, and the 95% interval of its start. Positions count from 1,
    and include the stop. In a log they count cases, in the order that they began, and the id is that of the
    first.

    \b
    Example:
      ctxtree segment genome.fasta --report changes.html
    """
    refuse_unused(["start"] * (settings.start != "pad") + ["end"] * (settings.end is not None), "segment")
    data = reading.unlabelled().read(inputs)
    if data.attributes and "time" in data.attributes[0]:
        data = data[np.argsort([np.fmin.reduce(own["time"]) for own in data.attributes], kind="stable")]
    together = (together or data.end) and len(data) > 1
    parts = {"The log": data} if together else {name: data[at : at + 1] for at, name in enumerate(data.ids)}
    how: dict[str, Any] = {
        "max_changes": max_changes,
        "alphabet": settings.alphabet_for(data),
        "n_jobs": settings.threads,
    }
    found = {name: ctxtree.segment(part, typed(depth), **how) for name, part in parts.items()}
    for name, own in found.items():
        log.info(
            f"{name}: {len(own.change_points)} changes, with probability {own.n_changes_proba.max():.2f}"
        )
    if drawing.wanted:
        drawing.write(ctxtree.report.SegmentationReport(found))

    def rows() -> Iterator[list[Any]]:
        for name, own in found.items():
            spans = pairwise([0, *own.change_points, own.length])
            for (start, stop), (low, high) in zip(spans, [(0, 0), *own.intervals], strict=True):
                yield [data.ids[start] if together else name, start + 1, stop, low + 1, high + 1]

    out.write(["id", "start", "stop", "start_from", "start_to"], rows())
