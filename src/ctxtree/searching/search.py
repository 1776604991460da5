"""The nearest items of a database, by an index or by comparing every pair."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ctxtree._support import progress
from ctxtree._support.checks import check_integer
from ctxtree._support.types import FilePath, Seed, Sequences
from ctxtree._support.wording import either, option
from ctxtree.data.alphabet import gathered
from ctxtree.data.dataset import Dataset
from ctxtree.data.short_items import require_usable
from ctxtree.distances.choice import INDEX, Collections, Purpose, auto_metric
from ctxtree.distances.comparison import check_metric, refuse_unused
from ctxtree.distances.settings import Settings
from ctxtree.errors import InputError
from ctxtree.io.reader import read_batches
from ctxtree.kernel.combinations import Kernel
from ctxtree.models.base import TreeModel
from ctxtree.searching.database import Batch, Database
from ctxtree.searching.every_pair import search_every_pair
from ctxtree.searching.index.index import SequenceIndex
from ctxtree.searching.matches import Matches, in_rows

if TYPE_CHECKING:
    from distributed import Client


def search(
    queries: Sequences,
    database: Sequences | FilePath,
    top: int = 10,
    *,
    metric: str = "kernel",
    model: TreeModel | None = None,
    kernel: Kernel | None = None,
    random_state: Seed = 0,
    reading: Mapping[str, Any] | None = None,
    skip_short: bool = False,
    n_jobs: int | None = -1,
    client: "Client | None" = None,
) -> Matches:
    """Find the nearest items to each query, exactly, without holding the matrix.

    They are ranked as `pairwise_distances(queries, database)` would rank them. Ties go to the earlier item,
    but rounding can put two copies of one item in either order.

    Parameters
    ----------
    queries : collection of sequences
        What to look for.
    database : collection of sequences or path
        Where to look. A file or folder can be larger than memory.
    top : int, default=10
        The number of matches for each query.
    metric : str, default="kernel"
        As in `pairwise_distances`, but not "centred" or "delta". "cosine" ranks from the largest. "auto" is
        "divergence" for genomes, and otherwise builds a SequenceIndex, which is the way to find homologues.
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
        It has `indices`, `values`, `ids` and `labels`, each with a row for each query, nearest first.

    Examples
    --------
    >>> from ctxtree import search
    >>> search(["ACGTACGTAC"], ["GGGGCCCCGG", "CGTACGTACG", "AAAAAAAAAA"], top=1).indices.tolist()
    [[1]]
    """
    settings = Settings(model=model, kernel=kernel, random_state=random_state, n_jobs=n_jobs)
    batches = _as_database(database, reading, skip_short)
    asked = _collection(queries, "queries", skip_short)
    return search_database(asked, batches, top, metric, settings, skip_short, client)


def search_database(
    queries: Batch,
    database: Database,
    top: int,
    metric: str,
    settings: Settings,
    skip_short: bool,
    client: "Client | None",
) -> Matches:
    """As `search`, with the settings gathered."""
    check_integer("top", top, 1)
    if check_metric(metric, Purpose.SEARCH) == "auto":
        data = Collections([gathered(queries), gathered(database.first)], settings.reader)
        metric = auto_metric(data, settings.given, Purpose.SEARCH).name
    if metric != INDEX:
        refuse_unused(metric, settings, Purpose.SEARCH)
        return search_every_pair(queries, database, top, metric, settings, skip_short, client)
    if client is not None:
        raise InputError(f"an index is searched on one machine: leave out {option('client')}")
    settings.refuse_seed("an index")
    return _search_new_index(queries, database.whole(), top, settings, skip_short)


def search_index(index: SequenceIndex, queries: Batch, top: int, skip_short: bool) -> Matches:
    """A query that is left out has no hits."""
    found, asked = require_usable(partial(index.search, top=top), queries, skip_short)
    return in_rows(found, asked, len(queries))


def _search_new_index(
    queries: Batch, database: Batch, top: int, settings: Settings, skip_short: bool
) -> Matches:
    progress.log.info(
        f"Searching an index of {len(database):,} sequences. To keep one, use "
        f"{either('SequenceIndex', '`ctxtree index`')}"
    )
    index = SequenceIndex(
        alphabet=settings.symbols.get("alphabet", "auto"),
        end=settings.symbols.get("end", isinstance(database, Dataset) and database.end),
        n_jobs=settings.n_jobs,
    )
    _, kept = require_usable(index.fit, database, skip_short)
    found = search_index(index, queries, top, skip_short)
    # The index numbers only the items that it kept. No hit, which is -1, stays so.
    return replace(found, indices=np.append(kept, -1)[found.indices])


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
