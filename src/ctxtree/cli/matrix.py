"""ctxtree matrix"""

from typing import Annotated

from typer import Option

import ctxtree
from ctxtree.cli.metric_options import ComparisonOptions
from ctxtree.cli.options import InputOptions, Inputs, OutputOptions, SkipShort


def command(
    inputs: Inputs,
    out: OutputOptions,
    reading: InputOptions,
    settings: ComparisonOptions,
    metric: Annotated[
        str, Option(metavar="NAME", help="kernel, bits, likelihood, centred, or cosine for similarities.")
    ] = "kernel",
    skip_short: SkipShort = False,
) -> None:
    """Write the distances or similarities between all sequences.

    The suffix of --output chooses the format: .tsv, .npy, .phy (PHYLIP) or .json.
    """
    import numpy as np

    from ctxtree.dataset import without_short
    from ctxtree.io.matrices import matrix_format, write_matrix
    from ctxtree.limits import require_memory

    matrix_format(out.output)
    data = reading.read(inputs)
    require_memory(
        8 * len(data) ** 2, f"a matrix of {len(data):,} items", "write it to a .zarr store instead"
    )
    arguments = settings.arguments(data, metric)
    matrix, kept = without_short(
        lambda part: ctxtree.pairwise_distances(
            settings.items(part, arguments),
            metric=metric,
            random_state=settings.seed,
            n_jobs=settings.threads,
            **arguments,
        ),
        data,
        skip_short,
    )
    if matrix is None or len(kept) < len(data):
        known, matrix = matrix, np.full((len(data), len(data)), np.nan)
        matrix[np.ix_(kept, kept)] = known
    write_matrix(matrix, data.ids, out.output, as_json=out.as_json)
