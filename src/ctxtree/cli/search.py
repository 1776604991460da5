"""ctxtree search"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ctxtree.cli.matrix import Scheduler
from ctxtree.cli.metric_options import ComparisonOptions
from ctxtree.cli.options import InputOptions, OutputOptions, SkipShort
from ctxtree.errors import InputError


def command(
    queries: Annotated[str, Argument(metavar="QUERIES", help="A file or folder; - is standard input.")],
    inputs: Annotated[list[str], Argument(metavar="DATABASE", help="Files or folders to search.")],
    *,
    top: Annotated[int, Option(metavar="K", help="The number of matches for each query.")] = 10,
    metric: Annotated[str, Option(metavar="NAME", help="kernel, bits, likelihood or cosine.")] = "kernel",
    out: OutputOptions,
    skip_short: SkipShort = False,
    scheduler: Scheduler = None,
    reading: InputOptions,
    settings: ComparisonOptions,
) -> None:
    """Find the nearest sequences to each query, exactly.

    Writes query, rank, match and distance (or cosine), and the match's label if the database has labels.
    The database is read in batches, so it can be larger than memory.
    """
    from ctxtree.checks import check_choice, check_integer
    from ctxtree.dataset import Dataset
    from ctxtree.pairwise.remote import connected
    from ctxtree.pairwise.search import METRICS, Database, Metric, can_reread, search_batches

    check_integer("--top", top, 1)
    check_choice("--metric", metric, METRICS)
    if queries == "-" and "-" in inputs:
        raise InputError("standard input can be the queries or the database, but not both")
    if out.output and out.output.is_file() and Path(queries).is_file() and out.output.samefile(queries):
        raise InputError(f"{queries} is an input too, and would be overwritten; write to another file")
    with connected(scheduler) as client:
        asked = replace(reading, labels=None, label_field=None, groups=None).read([queries])
        database = Database(lambda: reading.batches(inputs), can_reread(inputs))
        first = database.first
        sample = Dataset(asked.ids + first.ids, asked.sequences + first.sequences, end=asked.end)
        parts = settings.arguments(sample, metric)
        how = Metric(metric, parts.get("model"), parts.get("kernel"), settings.seed, settings.end_for(asked))
        found = search_batches(
            asked, database, top, how, skip_short=skip_short, n_jobs=settings.threads, client=client
        )
    columns = [column for column in (found.ids, found.values, found.labels) if column is not None]

    def rows() -> Iterator[list[Any]]:
        for row, name in enumerate(asked.ids):
            if found.indices[row, 0] < 0:
                yield [name, None, *[None] * len(columns)]
                continue
            for rank, cells in enumerate(zip(*(column[row].tolist() for column in columns), strict=True), 1):
                yield [name, rank, *cells]

    header = ["query", "rank", "match", "cosine" if metric == "cosine" else "distance", "label"]
    out.write(header[: 2 + len(columns)], rows())
