"""ctxtree matrix"""

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.limits import require_memory
from ctxtree.cli.options.files import Inputs, OutputOptions, Scheduler, SkipShort, UnlabelledInputOptions
from ctxtree.cli.options.metrics import ComparisonOptions, MatrixMetric
from ctxtree.data.dataset import Dataset
from ctxtree.data.short_items import run_on_usable
from ctxtree.io.writing.forms import named_form
from ctxtree.io.writing.matrices import write_matrix
from ctxtree.io.writing.workbook import check_shape

COMMON_OPTIONS = ("per_file",)


def command(
    inputs: Inputs,
    out: OutputOptions,
    reading: UnlabelledInputOptions,
    options: ComparisonOptions,
    metric: MatrixMetric = "auto",
    skip_short: SkipShort = False,
    scheduler: Scheduler = None,
) -> None:
    """Write the distances or similarities between all sequences.

    The metric follows the kind and length of the sequences, and a note says which it is.
    Besides a table, --output can be .npy, .phy (PHYLIP) or .zarr. A .zarr store can be larger than memory,
    and if the command is stopped, repeating it computes only what is missing.

    \b
    Example:
      ctxtree matrix genomes/ --per-file -o distances.phy
    """
    from ctxtree.distances.choice import Purpose
    from ctxtree.distances.comparison import comparison
    from ctxtree.tiles.on_dask import connected

    form = named_form(out.output)
    with connected(scheduler) as client:
        given = options.for_auto()
        data = options.read(reading, inputs, metric, given, Purpose.MATRIX)
        metric = options.metric(metric, [data], given, Purpose.MATRIX)
        settings = options.for_metric(metric, data, Purpose.MATRIX)
        if out.output and form == "zarr":
            from ctxtree.distances.stores import write_store

            write_store(data, out.output, metric, settings, skip_short, client)
            return
        if form == "xlsx":
            check_shape(len(data) + 1, len(data) + 1)
        require_memory(
            8 * len(data) ** 2, f"a matrix of {len(data):,} items", "write it to a .zarr store instead"
        )

        def distances(usable: Dataset) -> Floats:
            job = comparison(usable, metric, settings, Purpose.MATRIX)
            return job.tiled_matrix(settings.n_jobs, client)

        known, kept = run_on_usable(distances, data, skip_short)
    write_matrix(_with_gaps(known, kept, len(data)), data.ids, out.output, as_json=out.as_json)


def _with_gaps(known: Floats | None, kept: Indices, n_items: int) -> Floats:
    """The records that were left out get NaN."""
    if known is not None and len(kept) == n_items:
        return known
    matrix = np.full((n_items, n_items), np.nan)
    if known is not None:
        matrix[np.ix_(kept, kept)] = known
    return matrix
