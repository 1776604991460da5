"""ctxtree search"""

from collections.abc import Iterator
from typing import Annotated, Any

from typer import Argument, Option

import ctxtree
from ctxtree.cli.options.files import InputOptions, OutputOptions, Scheduler, SkipShort
from ctxtree.cli.options.metrics import ComparisonOptions, SearchMetric
from ctxtree.data.dataset import Dataset
from ctxtree.errors import InputError
from ctxtree.tiles.on_dask import connected


def command(
    queries: Annotated[str, Argument(metavar="QUERIES", help="A file or folder; - is standard input.")],
    inputs: Annotated[list[str], Argument(metavar="DATABASE", help="Files or folders to search.")],
    *,
    top: Annotated[int, Option(metavar="K", help="The number of matches for each query.")] = 10,
    metric: SearchMetric = "kernel",
    out: OutputOptions,
    skip_short: SkipShort = False,
    scheduler: Scheduler = None,
    reading: InputOptions,
    settings: ComparisonOptions,
) -> None:
    """Find the nearest sequences to each query, exactly.

    Writes query, rank, match and distance (or cosine), and the match's label if the database has labels.
    The database is read in batches, so it can be larger than memory.

    \b
    Example:
      ctxtree search queries.fasta database.fasta.gz --top 5
    """
    from ctxtree.distances.search import Database
    from ctxtree.distances.table import METRICS

    if queries == "-" and "-" in inputs:
        raise InputError("standard input can be the queries or the database, but not both")
    with connected(scheduler) as client:
        asked = reading.unlabelled().read([queries])
        database = Database(lambda: reading.batches(inputs), inputs)
        first = database.first
        sample = Dataset(asked.ids + first.ids, asked.sequences + first.sequences, end=asked.end)
        how = {
            "random_state": settings.seed,
            "n_jobs": settings.threads,
            **settings.arguments(sample, metric),
        }
        found = ctxtree.search(
            asked, database, top, metric=metric, skip_short=skip_short, client=client, **how
        )
    columns = [column for column in (found.ids, found.values, found.labels) if column is not None]

    def rows() -> Iterator[list[Any]]:
        for row, name in enumerate(asked.ids):
            if found.indices[row, 0] < 0:
                yield [name, None, *[None] * len(columns)]
                continue
            for rank, cells in enumerate(zip(*(column[row].tolist() for column in columns), strict=True), 1):
                yield [name, rank, *cells]

    header = ["query", "rank", "match", metric if METRICS[metric].is_similarity else "distance", "label"]
    out.write(header[: 2 + len(columns)], rows())
