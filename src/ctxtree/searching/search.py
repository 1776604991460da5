"""The nearest items of a database, by an index or by comparing every pair."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ctxtree._support.types import FilePath, Seed, Sequences
from ctxtree.data.alphabet import gathered
from ctxtree.data.dataset import Dataset
from ctxtree.distances.choice import INDEX, Collections, Purpose, auto_metric
from ctxtree.distances.comparison import check_metric
from ctxtree.distances.settings import Settings, Symbols
from ctxtree.errors import InputError
from ctxtree.io.reader import read_batches
from ctxtree.kernel.combinations import Kernel
from ctxtree.models.base import TreeModel
from ctxtree.searching.by_index import search_parts
from ctxtree.searching.database import Batch, Database
from ctxtree.searching.every_pair import search_every_pair
from ctxtree.searching.matches import Matches
from ctxtree.searching.own_hits import with_own_hits
from ctxtree.searching.query_kinds import check_kinds
from ctxtree.searching.request import Request

if TYPE_CHECKING:
    from distributed import Client


def search(
    queries: Sequences,
    database: Sequences | FilePath,
    top: int = 10,
    *,
    evalue: float | None = None,
    exclude_self: bool = False,
    metric: str = "auto",
    model: TreeModel | None = None,
    kernel: Kernel | None = None,
    random_state: Seed = 0,
    reading: Mapping[str, Any] | None = None,
    skip_short: bool = False,
    n_jobs: int | None = -1,
    client: "Client | None" = None,
) -> Matches:
    """Find the relatives of each query in a database.

    Proteins and DNA are aligned, and other sequences are compared by the contexts that they share. A query's
    own record comes first. To search one database many times, keep a `SequenceIndex`.

    Parameters
    ----------
    queries : collection of sequences
        What to look for.
    database : collection of sequences or path
        Where to look. A file or folder can be larger than memory.
    top : int, default=10
        The most matches for each query.
    evalue : float, optional
        Hits with a greater E-value are left out. By default it is 10 for proteins and DNA, and there is no
        limit for texts and events.
    exclude_self : bool, default=False
        Whether to leave out each query's hit to its own record.
    metric : str, default="auto"
        "auto" builds an index, but is "divergence" between genomes and "kernel" if a kernel is given. Any
        other is as in `pairwise_distances`, and compares every pair; it cannot be "centred", "tfidf" or
        "delta". "cosine" ranks from the largest.
    model : model, optional
        The model behind "likelihood" (by default a SelectedTree) or "centred" (by default a
        SmoothedTree).
    kernel : kernel, optional
        The kernel behind "kernel", "bits" and "cosine". The default is `ContextTreeKernel()`.
    random_state : int, Generator or None, default=0
        The seed of the pairs that "likelihood" draws.
    reading : dict, optional
        Arguments of `read`, for a path.
    skip_short : bool, default=False
        Leave out records that have no position to count, with a warning, instead of refusing them.
    n_jobs : int or None, default=-1
        The number of threads. -1 is all cores.
    client : dask.distributed.Client, optional
        Compute on its workers instead of on threads.

    Returns
    -------
    Matches
        It has `indices`, `values`, `ids`, `labels`, `evalues` and `alignments`, each with a row for each
        query, nearest first. Where a query has fewer hits, the rest have the index -1.

    Examples
    --------
    >>> from ctxtree import search
    >>> search(["ACGTACGTAC"], ["GGGGCCCCGG", "CGTACGTACG", "AAAAAAAAAA"], top=1).indices.tolist()
    [[1]]
    """
    settings = Settings(model=model, kernel=kernel, random_state=random_state, n_jobs=n_jobs)
    request = Request(top=top, evalue=evalue, exclude_self=exclude_self, skip_short=skip_short, n_jobs=n_jobs)
    batches = _as_database(database, reading, skip_short)
    is_database = queries is database
    asked = batches.first if is_database else _collection(queries, "queries", skip_short)
    if exclude_self and not is_database and (asked.ids is None or batches.first.ids is None):
        raise InputError(
            "exclude_self=True must know each query's own record: give one collection as both the queries "
            "and the database, or read both with `read`, which keeps their ids"
        )
    if check_metric(metric, Purpose.SEARCH) == "auto":
        if model is None and kernel is None:
            end = isinstance(batches.first, Dataset) and batches.first.end
            settings = replace(settings, symbols=Symbols(start="pad", end=end))
        data = Collections([gathered(asked), gathered(batches.first)], settings.reader)
        check_kinds(asked, batches.first, data.alphabet)
        metric = auto_metric(
            data, settings.given._replace(alignments=request.needs_index), Purpose.SEARCH
        ).name
    if metric == INDEX:
        found = search_parts(asked, batches, data.alphabet, request, client)
    else:
        found = search_every_pair(asked, batches, metric, settings, request, client)
    return with_own_hits(found, asked, request, metric, is_database=is_database)


def _as_database(
    database: Sequences | FilePath, reading: Mapping[str, Any] | None, skip_short: bool
) -> Database:
    if isinstance(database, str | os.PathLike):
        return Database(lambda: read_batches(database, **reading or {}), [database])
    if reading:
        raise InputError("reading= is for a database that is a path")
    whole = _collection(database, "database", skip_short)
    return Database(lambda: [whole], [])


def _collection(X: Sequences, argument: str, skip_short: bool) -> Batch:
    if isinstance(X, Dataset):
        return X
    if skip_short:
        raise InputError(f"skip_short names what it leaves out, so {argument} must come from `read`")
    return gathered(X, argument)
