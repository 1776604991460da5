"""ctxtree search"""

from collections.abc import Iterator
from typing import Annotated, Any

from typer import Argument, Option

import ctxtree
from ctxtree.cli.fitted_model import is_model_file
from ctxtree.cli.options.files import InputOptions, OutputOptions, Scheduler, SkipShort
from ctxtree.cli.options.metrics import ComparisonOptions, SearchMetric
from ctxtree.data.alphabet import gathered
from ctxtree.data.dataset import Dataset, joined_batches
from ctxtree.data.settling import settle_alphabet
from ctxtree.errors import InputError
from ctxtree.tiles.on_dask import connected


def command(
    queries: Annotated[str, Argument(metavar="QUERIES", help="A file or folder; - is standard input.")],
    inputs: Annotated[
        list[str], Argument(metavar="DATABASE", help="Files or folders to search, or an index.")
    ],
    *,
    top: Annotated[int, Option(metavar="K", help="The number of matches for each query.")] = 10,
    metric: SearchMetric = "kernel",
    out: OutputOptions,
    skip_short: SkipShort = False,
    scheduler: Scheduler = None,
    reading: InputOptions,
    settings: ComparisonOptions,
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
    from ctxtree.searching.search import Database, search_index, search_new_index

    asked = reading.unlabelled().read([queries])
    metric = settings.settled(metric, "likelihood")
    if is_model_file(inputs[0]):
        if len(inputs) > 1 or not isinstance(index := ctxtree.load(inputs[0]), ctxtree.SequenceIndex):
            raise InputError(
                f"{inputs[0]} is a model file, but not the one index from `ctxtree index` to search"
            )
        if (
            metric not in ("kernel", "auto")
            or scheduler
            or settings != ComparisonOptions(threads=settings.threads, seed=settings.seed)
        ):
            raise InputError(f"{inputs[0]} is an index, so a metric and its settings do not apply")
        return _write(
            search_index(index.set_params(n_jobs=settings.threads), asked, top, skip_short),
            asked.ids,
            "distance",
            out,
        )
    with connected(scheduler) as client:
        database = Database(lambda: reading.batches(inputs), inputs)
        sample = joined_batches([asked, database.first])
        settings.warn_of_default(
            metric, arguments := settings.arguments(sample, metric), asked, searching=True
        )
        is_set = settings.alphabet != "auto" or settings.symbols or settings.end is not None
        if metric == "auto" and is_set and not (settings.alphabet == "dna" and _are_genomes(asked)):
            symbols = {name: settings.reading(sample)[name] for name in ("alphabet", "end")}
            found = search_new_index(
                asked, database, top, skip_short, client, n_jobs=settings.threads, **symbols
            )
        else:
            how = {"random_state": settings.seed, "n_jobs": settings.threads, **arguments}
            found = ctxtree.search(
                asked, database, top, metric=metric, skip_short=skip_short, client=client, **how
            )
    _write(found, asked.ids, "cosine" if metric == "cosine" else "distance", out)


def _are_genomes(data: Dataset) -> bool:
    from ctxtree.distances.choice import are_genomes

    return are_genomes(gathered(data), settle_alphabet("dna", [], False))


def _write(found: Any, queries: list[str], value: str, out: OutputOptions) -> None:
    named = {
        "match": found.indices + 1 if found.ids is None else found.ids,
        value: found.values,
        "label": found.labels,
        "evalue": found.evalues,
    }
    columns = {name: column for name, column in named.items() if column is not None}

    def rows() -> Iterator[list[Any]]:
        for row, name in enumerate(queries):
            if not (n_hits := int((found.indices[row] >= 0).sum())):
                yield [name, None, *[None] * len(columns)]
            for rank, cells in enumerate(
                zip(*(own[row, :n_hits].tolist() for own in columns.values()), strict=True), 1
            ):
                yield [name, rank, *cells]

    out.write(["query", "rank", *columns], rows())
