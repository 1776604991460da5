"""ctxtree matrix"""

from typing import Annotated

from typer import Option

import ctxtree
from ctxtree.cli.metric_options import ComparisonOptions
from ctxtree.cli.options import InputOptions, Inputs, OutputOptions, SkipShort, text_option
from ctxtree.errors import InputError

Scheduler = Annotated[
    str | None, text_option("ADDRESS", "Compute on the Dask cluster whose scheduler is at this address.")
]


def command(
    inputs: Inputs,
    out: OutputOptions,
    reading: InputOptions,
    settings: ComparisonOptions,
    metric: Annotated[
        str, Option(metavar="NAME", help="kernel, bits, likelihood, centred, or cosine for similarities.")
    ] = "kernel",
    skip_short: SkipShort = False,
    scheduler: Scheduler = None,
) -> None:
    """Write the distances or similarities between all sequences.

    The suffix of --output chooses the format: .tsv, .npy, .phy (PHYLIP), .json or .zarr. A .zarr store can be
    larger than memory, and if the command is stopped, repeating it computes only what is missing.
    """
    import numpy as np

    from ctxtree.dataset import without_short
    from ctxtree.io.matrices import matrix_format, write_matrix
    from ctxtree.limits import require_memory
    from ctxtree.pairwise.remote import connected
    from ctxtree.pairwise.stored import store_distances

    store = out.output if out.output and out.output.suffix.lower() == ".zarr" else None
    if store is None:
        matrix_format(out.output)
    elif out.as_json:
        raise InputError(f"--json cannot be written to {store}; end the name in .json")
    with connected(scheduler) as client:
        data = reading.read(inputs)
        arguments = settings.arguments(data, metric)
        how = {"metric": metric, "random_state": settings.seed, "n_jobs": settings.threads, "client": client}
        if store:
            store_distances(settings.items(data, arguments), store, skip_short=skip_short, **how, **arguments)
            return
        require_memory(
            8 * len(data) ** 2, f"a matrix of {len(data):,} items", "write it to a .zarr store instead"
        )
        matrix, kept = without_short(
            lambda part: ctxtree.pairwise_distances(settings.items(part, arguments), **how, **arguments),
            data,
            skip_short,
        )
    if matrix is None or len(kept) < len(data):
        known, matrix = matrix, np.full((len(data), len(data)), np.nan)
        matrix[np.ix_(kept, kept)] = known
    write_matrix(matrix, data.ids, out.output, as_json=out.as_json)
