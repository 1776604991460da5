"""ctxtree search"""

from collections.abc import Iterator
from typing import Annotated

from typer import Argument, Option

import ctxtree
from ctxtree.cli.fitted_model import is_model_file
from ctxtree.cli.options.files import InputOptions, OutputOptions, Scheduler, SkipShort
from ctxtree.cli.options.metrics import ComparisonOptions, SearchMetric
from ctxtree.data.dataset import Dataset, joined_batches
from ctxtree.errors import InputError
from ctxtree.searching.matches import Matches

_USUAL_METRIC = "kernel"


def command(
    queries: Annotated[str, Argument(metavar="QUERIES", help="A file or folder; - is standard input.")],
    inputs: Annotated[
        list[str], Argument(metavar="DATABASE", help="Files or folders to search, or an index.")
    ],
    *,
    top: Annotated[int, Option(metavar="K", help="The number of matches for each query.")] = 10,
    metric: SearchMetric = _USUAL_METRIC,
    out: OutputOptions,
    skip_short: SkipShort = False,
    scheduler: Scheduler = None,
    reading: InputOptions,
    options: ComparisonOptions,
) -> None:
    """Find the nearest sequences to each query.

    Writes query, rank, match and distance (or cosine), and the match's label if the database has labels.
    To find homologues, give --metric auto or a file from `ctxtree index`; each hit then has an evalue too.
    Other metrics compare every pair, and read the database in batches, so it can be larger than memory.

    \b
    Example:
      ctxtree search queries.fasta database.fasta.gz --metric auto --top 5
    """
    if queries == "-" and "-" in inputs:
        raise InputError("standard input can be the queries or the database, but not both")
    from ctxtree.distances.choice import Purpose
    from ctxtree.searching.database import Database
    from ctxtree.searching.search import search_database, search_index
    from ctxtree.tiles.on_dask import connected

    asked = reading.unlabelled().read([queries])
    if is_model_file(inputs[0]):
        index = _stored_index(inputs)
        _refuse_for_index(inputs[0], metric, scheduler, options)
        found = search_index(index.set_params(n_jobs=options.threads), asked, top, skip_short)
        _write(found, asked.ids, "distance", out)
        return
    with connected(scheduler) as client:
        database = Database(lambda: reading.batches(inputs), inputs)
        assert isinstance(database.first, Dataset)
        parts = [asked, database.first]
        metric = options.metric(metric or _USUAL_METRIC, parts, options.for_auto(), Purpose.SEARCH)
        settings = options.for_metric(metric, joined_batches(parts), Purpose.SEARCH)
        found = search_database(asked, database, top, metric, settings, skip_short, client)
    _write(found, asked.ids, "cosine" if metric == "cosine" else "distance", out)


def _stored_index(inputs: list[str]) -> "ctxtree.SequenceIndex":
    index = ctxtree.load(inputs[0])
    if len(inputs) > 1 or not isinstance(index, ctxtree.SequenceIndex):
        raise InputError(f"{inputs[0]} is a model file, but not the one index from `ctxtree index` to search")
    return index


def _refuse_for_index(
    path: str, metric: str | None, scheduler: str | None, options: ComparisonOptions
) -> None:
    unused = [name for name in options.changed() if name != "threads"]
    if metric not in (None, "auto"):
        unused.insert(0, "metric")
    if scheduler:
        unused.append("scheduler")
    if unused:
        flags = ", ".join("--" + name.replace("_", "-") for name in unused)
        raise InputError(f"{path} is an index, so a metric and its settings do not apply: leave out {flags}")


def _write(found: Matches, queries: list[str], value: str, out: OutputOptions) -> None:
    named = {
        "match": found.indices + 1 if found.ids is None else found.ids,
        value: found.values,
        "label": found.labels,
        "evalue": found.evalues,
    }
    columns = {name: column for name, column in named.items() if column is not None}

    def rows() -> Iterator[list[object]]:
        for row, name in enumerate(queries):
            n_hits = int((found.indices[row] >= 0).sum())
            if not n_hits:
                yield [name, None, *[None] * len(columns)]
            hits = zip(*(column[row, :n_hits].tolist() for column in columns.values()), strict=True)
            for rank, cells in enumerate(hits, 1):
                yield [name, rank, *cells]

    out.write(["query", "rank", *columns], rows())
