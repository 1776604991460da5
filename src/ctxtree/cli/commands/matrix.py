"""ctxtree matrix"""

from functools import partial

import numpy as np

import ctxtree
from ctxtree._support.limits import require_memory
from ctxtree.cli.options.files import InputOptions, Inputs, OutputOptions, Scheduler, SkipShort
from ctxtree.cli.options.metrics import ComparisonOptions, MatrixMetric
from ctxtree.data.short_items import run_on_usable
from ctxtree.errors import InputError
from ctxtree.io.writing.matrices import matrix_format, write_matrix

COMMON_OPTIONS = ("per_file",)


def command(
    inputs: Inputs,
    out: OutputOptions,
    reading: InputOptions,
    settings: ComparisonOptions,
    metric: MatrixMetric = "kernel",
    skip_short: SkipShort = False,
    scheduler: Scheduler = None,
) -> None:
    """Write the distances or similarities between all sequences.

    The suffix of --output chooses the format: .tsv, .npy, .phy (PHYLIP), .json or .zarr. A .zarr store can be
    larger than memory, and if the command is stopped, repeating it computes only what is missing.

    \b
    Example:
      ctxtree matrix genomes/ --per-file --metric auto -o distances.phy
    """

    from ctxtree.tiles.on_dask import connected

    store = out.output if out.output and out.output.suffix.lower() == ".zarr" else None
    if store is None:
        matrix_format(out.output)
    elif out.as_json:
        raise InputError(f"--json cannot be written to {store}; end the name in .json")
    with connected(scheduler) as client:
        data = settings.read(reading, inputs, metric := settings.settled(metric, "centred"))
        metric = settings.for_strands(metric, data)
        how = {"metric": metric, "random_state": settings.seed, "n_jobs": settings.threads, "client": client}
        how |= (arguments := settings.arguments(data, metric))
        settings.warn_of_default(metric, arguments, data)
        items = data if arguments else settings.encoded(data)
        if store:
            ctxtree.store_distances(items, store, skip_short=skip_short, **how)
            return
        require_memory(
            8 * len(data) ** 2, f"a matrix of {len(data):,} items", "write it to a .zarr store instead"
        )
        matrix, kept = run_on_usable(partial(ctxtree.pairwise_distances, **how), items, skip_short)
    if matrix is None or len(kept) < len(data):
        known, matrix = matrix, np.full((len(data), len(data)), np.nan)
        matrix[np.ix_(kept, kept)] = known
    write_matrix(matrix, data.ids, out.output, as_json=out.as_json)
