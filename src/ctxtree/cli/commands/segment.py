"""ctxtree segment"""

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated

import numpy as np
from typer import Option

import ctxtree
from ctxtree._support.progress import log
from ctxtree.cli.options.estimators import AlphabetOptions, ThreadOptions, refuse_given, typed
from ctxtree.cli.options.files import Inputs, OutputOptions, UnlabelledInputOptions
from ctxtree.cli.options.reports import ReportOptions
from ctxtree.data.dataset import Dataset

if TYPE_CHECKING:
    from ctxtree.events.change_points.segmentation import Segmentation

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
    reading: UnlabelledInputOptions,
    symbols: AlphabetOptions,
    running: ThreadOptions,
) -> None:
    """Find where each sequence changes, or where the process behind an event log does.

    Writes a row for each segment: id, start, stop, and the 95% interval of its start. Positions count from 1,
    and include the stop. In a log they count cases, in the order that they began, and the id is that of the
    first.

    \b
    Example:
      ctxtree segment genome.fasta --report changes.html
    """
    refuse_given({"covariates": bool(reading.covariates)}, "segment")
    data = _in_order_of_time(reading.read(inputs))
    if len(data) == 1:
        refuse_given({"together": together}, "a single record; leave it out, or cut the record with --chunk")
    between_records = (together or data.end) and len(data) > 1
    if between_records:
        parts = {"The log": data}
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
        probability = segmentation.n_changes_proba.max()
        log.info(f"{name}: {len(segmentation.change_points)} changes, with probability {probability:.2f}")
    if drawing.wanted:
        drawing.write(ctxtree.report.SegmentationReport(found))
    rows = (
        [data.ids[start] if between_records else name, start + 1, stop, earliest + 1, latest + 1]
        for name, segmentation in found.items()
        for start, stop, earliest, latest in _segments(segmentation)
    )
    out.write(["id", "start", "stop", "start_from", "start_to"], rows)


def _in_order_of_time(data: Dataset) -> Dataset:
    """The cases of a log in the order that they began. Records without times stay as they are."""
    if not data.attributes or "time" not in data.attributes[0]:
        return data
    beginnings = [np.fmin.reduce(case["time"]) for case in data.attributes]
    ordered: Dataset = data[np.argsort(beginnings, kind="stable")]
    return ordered


def _segments(segmentation: "Segmentation") -> Iterator[tuple[int, int, int, int]]:
    """The start and stop of each, and the earliest and latest that it may start."""
    spans = pairwise([0, *segmentation.change_points, segmentation.length])
    intervals = [(0, 0), *segmentation.intervals]
    for (start, stop), (earliest, latest) in zip(spans, intervals, strict=True):
        yield start, stop, earliest, latest
