"""ctxtree search"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np
from typer import Argument, Option

from ctxtree._support.arrays import Array
from ctxtree.cli.fitted_model import is_model_file
from ctxtree.cli.options.estimators import refuse_given
from ctxtree.cli.options.files import InputOptions, OutputOptions, Scheduler, SkipShort, text_option
from ctxtree.cli.options.metrics import ComparisonOptions, SearchMetric
from ctxtree.cli.remembered import as_in_training
from ctxtree.data.dataset import Dataset, joined_batches
from ctxtree.data.sequences import gather
from ctxtree.errors import InputError
from ctxtree.io.suffixes import suffix_of
from ctxtree.io.writing import blast
from ctxtree.searching.database import Database
from ctxtree.searching.matches import Matches, MatchesWithLoci
from ctxtree.searching.own_hits import with_own_hits
from ctxtree.searching.query_kinds import check_kinds, note_blank
from ctxtree.searching.request import Request

if TYPE_CHECKING:
    from distributed import Client

_ALIGNMENT_COLUMNS = (
    "identity",
    "coverage",
    "bits",
    "strand",
    "query_start",
    "query_end",
    "match_start",
    "match_end",
)


def command(
    queries: Annotated[str, Argument(metavar="QUERIES", help="A file or folder; - is standard input.")],
    inputs: Annotated[
        list[str], Argument(metavar="DATABASE", help="Files or folders to search, or an index.")
    ],
    *,
    top: Annotated[int, Option(metavar="K", help="The most matches for each query.")] = 10,
    evalue: Annotated[
        float | None, text_option("X", "Leave out hits with a greater E-value. Default: 10 for molecules.")
    ] = None,
    exclude_self: Annotated[
        bool, Option("--exclude-self", help="Leave out each query's hit to its own record.")
    ] = False,
    metric: SearchMetric = "auto",
    out: OutputOptions,
    skip_short: SkipShort = False,
    scheduler: Scheduler = None,
    reading: InputOptions,
    options: ComparisonOptions,
) -> None:
    """Find the relatives of each query in a database.

    Writes query, rank, match, distance and evalue, and the match's label if the database has labels. Proteins
    and DNA add identity, coverage, bits, strand and coordinates, and -o FILE.m8 is BLAST's tabular form,
    with a line for each locus.
    A metric other than auto compares every pair. The database can be larger than memory.

    \b
    Example:
      ctxtree search queries.fasta database.fasta.gz --evalue 0.001 -o hits.m8
    """
    from ctxtree.tiles.on_dask import connected

    if queries == "-" and "-" in inputs:
        raise InputError("standard input can be the queries or the database, but not both")
    for_blast = out.output is not None and suffix_of(out.output.name) == blast.SUFFIX
    if for_blast and out.as_json:
        raise InputError(f"--json cannot be written to {out.output}; end the name in .json")
    request = Request(
        top=top,
        evalue=evalue,
        exclude_self=exclude_self,
        needs_alignments=for_blast,
        skip_short=skip_short,
        n_jobs=options.threads,
    )
    is_database = len(inputs) == 1 and _are_one_file(queries, inputs[0])
    if is_model_file(inputs[0]):
        reading = as_in_training(reading.unlabelled(), inputs[0], [queries])
    asked = (reading if is_database else reading.unlabelled()).read([queries])
    if is_model_file(inputs[0]):
        _refuse_for_index(inputs[0], metric, scheduler, options)
        found = _search_stored_index(asked, inputs, request)
    else:
        database = Database(lambda: [asked] if is_database else reading.batches(inputs), inputs)
        with connected(scheduler) as client:
            found = _search_database(asked, database, metric, options, request, client)
    found = with_own_hits(found, asked, request, metric, is_database=is_database)
    if for_blast:
        blast.write_blast_table(_hits(found, asked.ids), out.output)
    else:
        _write(found, asked.ids, "cosine" if metric == "cosine" else "distance", out)


def _are_one_file(one: str, other: str) -> bool:
    return os.path.exists(one) and os.path.exists(other) and Path(one).samefile(other)


def _search_database(
    asked: Dataset,
    database: Database,
    metric: str,
    options: ComparisonOptions,
    request: Request,
    client: "Client | None",
) -> Matches:
    from ctxtree.distances.choice import INDEX, Purpose, auto_metric

    assert isinstance(database.first, Dataset)
    parts = [asked, database.first]
    if metric == "auto":
        data = options.collections(parts, end=database.first.end)
        check_kinds(asked, database.first, data.alphabet)
        given = options.for_auto()._replace(alignments=request.needs_index)
        metric = auto_metric(data, given, Purpose.SEARCH).name
        if metric == INDEX:
            from ctxtree.searching.by_index import search_parts

            refuse_given({"seed": options.seed != 0}, "an index: nothing is drawn with it")
            note_blank(gather(asked), data.alphabet)
            return search_parts(asked, database, data.alphabet, request, client)
    from ctxtree.distances.comparison import check_metric
    from ctxtree.searching.every_pair import search_every_pair

    settings = options.for_metric(check_metric(metric, Purpose.SEARCH), joined_batches(parts), Purpose.SEARCH)
    return search_every_pair(asked, database, metric, settings, request, client)


def _search_stored_index(asked: Dataset, inputs: list[str], request: Request) -> Matches:
    from ctxtree.searching.by_index import search_index
    from ctxtree.searching.index.searcher import Searcher
    from ctxtree.storage.model_file import load_fit

    searcher = load_fit(inputs[0])
    if len(inputs) > 1 or not isinstance(searcher, Searcher):
        raise InputError(f"{inputs[0]} is a model file, but not the one index from `ctxtree index` to search")
    request.check_alphabet(searcher.alphabet)
    note_blank(gather(asked), searcher.alphabet)
    return search_index(searcher, asked, request)


def _refuse_for_index(path: str, metric: str, scheduler: str | None, options: ComparisonOptions) -> None:
    unused = [name for name in options.changed() if name != "threads"]
    if metric != "auto":
        unused.insert(0, "metric")
    if scheduler:
        unused.append("scheduler")
    if unused:
        flags = ", ".join("--" + name.replace("_", "-") for name in unused)
        raise InputError(f"{path} is an index, so a metric and its settings do not apply: leave out {flags}")


def _hits(found: Matches, queries: list[str]) -> Iterator[tuple[object, object, np.void, float]]:
    """Every alignment of each query with each of its matches, the best first."""
    assert isinstance(found, MatchesWithLoci)
    assert found.alignments is not None
    assert found.evalues is not None
    assert found.further is not None
    names = _names_of(found)
    for row, rank in np.argwhere(found.indices >= 0).tolist():
        loci = [(found.alignments[row, rank], found.evalues[row, rank])]
        if (further := found.further[row, rank]) is not None:
            loci += zip(further.alignments, further.evalues.clip(found.evalues[row, rank]), strict=True)
        for alignment, evalue in sorted(loci, key=lambda locus: (locus[1], -locus[0]["bits"])):
            yield queries[row], names[row, rank], alignment, evalue


def _names_of(found: Matches) -> Array:
    return found.indices + 1 if found.ids is None else found.ids


def _write(found: Matches, queries: list[str], value: str, out: OutputOptions) -> None:
    named = {"match": _names_of(found), value: found.values, "label": found.labels, "evalue": found.evalues}
    if found.alignments is not None:
        named |= {name: found.alignments[name] for name in _ALIGNMENT_COLUMNS}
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
