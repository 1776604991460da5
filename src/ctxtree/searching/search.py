"""Exact nearest neighbours in a database that is read a batch at a time."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Indices
from ctxtree._support.checks import check_choice, check_integer
from ctxtree._support.limits import require_memory
from ctxtree._support.wording import either, option
from ctxtree.data.alphabet import gathered
from ctxtree.data.dataset import Dataset, joined_batches
from ctxtree.data.settling import alphabet_for
from ctxtree.data.short_items import require_usable, run_on_usable
from ctxtree.distances.choice import are_genomes, warn_of_default
from ctxtree.distances.metric import Reading
from ctxtree.distances.table import BY_PAIRS, estimator_for, metric_named
from ctxtree.errors import InputError
from ctxtree.io.reader import read_batches
from ctxtree.io.writing.atomic import is_stream
from ctxtree.searching.index.index import SequenceIndex
from ctxtree.searching.matches import Matches
from ctxtree.tiles.blocks import Blocks
from ctxtree.tiles.nearest import Candidates, Nearest
from ctxtree.tiles.runner import compute_tiles

_BYTES_A_MATCH = 300  # while candidates are merged


def search(
    queries: Any,
    database: Any,
    top: int = 10,
    *,
    metric: str = "kernel",
    model: Any = None,
    kernel: Any = None,
    random_state: Any = 0,
    reading: Mapping[str, Any] | None = None,
    skip_short: bool = False,
    n_jobs: int | None = -1,
    client: Any = None,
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
    database = _as_database(database, reading, skip_short)
    check_integer("top", top, 1)
    queries = _collection(queries, "queries", skip_short)
    parts = [gathered(queries), gathered(database.first)]
    if check_choice("metric", metric, [*BY_PAIRS, "auto"]) == "auto":
        if kernel is None and model is None and not are_genomes(parts[0], alphabet_for(Reading(), parts)):
            return search_new_index(queries, database, top, skip_short, client, n_jobs=n_jobs)
        metric = "kernel" if kernel is not None else "divergence" if model is None else "likelihood"
        progress.log.info(f"Metric: {metric} (change it with {option('metric')})")
    how, estimator = metric_named(metric), estimator_for(metric, model, kernel)
    alphabet = alphabet_for(estimator, parts, lambda: database.batches(needed_again=True))

    if metric == "kernel" and kernel is None:
        warn_of_default(parts[0], alphabet, searching=True)

    def checked(part: Any) -> Any:
        how.refuse_short(estimator, items := how.read(estimator, gathered(part), alphabet, n_jobs))
        return items

    items, asked = run_on_usable(checked, queries, skip_short)
    if items is None:
        raise InputError("no query has a position to count")
    measure, sign = how.measure(estimator, alphabet, random_state), -1 if how.is_similarity else 1
    rows, nearest = Blocks.of(items, measure.block_size), Nearest(len(asked), top, sign)
    names: dict[int, tuple[Any, Any]] = {}
    seen = 0
    for batch in database.batches():
        items, kept = run_on_usable(checked, batch, skip_short)
        if items is not None:
            size = len(asked) * min(top, seen + len(batch))
            require_memory(_BYTES_A_MATCH * size, f"keeping {size:,} matches", f"lower {option('top')}")

            def collect(found: Candidates, places: Indices = seen + kept) -> None:
                nearest.add(found._replace(columns=places[found.columns]))

            columns = Blocks.of(items, measure.block_size)
            compute_tiles(measure, rows, columns, nearest.filter, collect, n_jobs=n_jobs, client=client)
            leaders = np.unique(nearest.best().columns).tolist()
            names = {at: names[at] if at < seen else _id_and_label(batch, at - seen) for at in leaders}
        seen += len(batch)
    if not names:
        raise InputError("no record of the database has a position to count")
    progress.log.info(f"Compared {len(asked):,} queries with a database of {seen:,}")
    return _matches(nearest.best(), sign, asked, len(queries), names)


class Database:
    """Batches of items. The first is read at once, to settle the alphabet."""

    def __init__(self, read: Callable[[], Iterable[Any]], paths: Iterable[Any]) -> None:
        self._rereadable = not any(os.fspath(path) == "-" or is_stream(Path(path)) for path in paths)
        self._read, self._rest = read, iter(read())
        self.first = next(self._rest)

    def batches(self, *, needed_again: bool = False) -> Iterator[Any]:
        batches = chain([self.first], self._rest)
        if needed_again and not self._rereadable:
            held = list(batches)
            batches, self._rest = chain(held), iter(held[1:])
        elif needed_again:
            self._rest = islice(self._read(), 1, None)
        return batches


def search_new_index(
    queries: Any, database: Database, top: int, skip_short: bool, client: Any, **settings: Any
) -> Matches:
    if client is not None:
        raise InputError(f"an index is searched on one machine: leave out {option('client')}")
    batches = list(database.batches())
    whole = batches[0] if len(batches) == 1 else joined_batches(batches)
    progress.log.info(
        f"Searching an index of {len(whole):,} sequences. To keep one, use "
        f"{either('SequenceIndex', '`ctxtree index`')}"
    )
    index = SequenceIndex(**{"end": getattr(whole, "end", False)} | settings)
    kept = require_usable(index.fit, whole, skip_short)[1]
    found = search_index(index, queries, top, skip_short)
    return replace(found, indices=np.append(kept, -1)[found.indices])


def search_index(index: SequenceIndex, queries: Any, top: int, skip_short: bool) -> Matches:
    """A query that is left out has no hits."""
    found, asked = require_usable(partial(index.search, top=top), queries, skip_short)
    filled: dict[str, Any] = {}
    for name, absent in {
        "indices": -1,
        "values": np.nan,
        "ids": None,
        "labels": None,
        "evalues": np.inf,
    }.items():
        if (column := getattr(found, name)) is not None:
            filled[name] = np.full((len(queries), column.shape[1]), absent, column.dtype)
            filled[name][asked] = column
    return replace(found, **filled)


def _as_database(database: Any, reading: Mapping[str, Any] | None, skip_short: bool) -> Database:
    if isinstance(database, str | os.PathLike):
        return Database(lambda: read_batches(database, **reading or {}), [database])
    if reading:
        raise InputError("reading= is for a database that is a path")
    if isinstance(database, Database):
        return database
    whole = _collection(database, "database", skip_short)
    return Database(lambda: [whole], [])


def _collection(X: Any, argument: str, skip_short: bool) -> Any:
    if skip_short and not isinstance(X, Dataset):
        raise InputError(f"skip_short names what it leaves out, so {argument} must come from `read`")
    return X if isinstance(X, Dataset) else gathered(X, argument)


def _id_and_label(batch: Any, item: int) -> tuple[Any, Any]:
    ids, labels = batch.ids, getattr(batch, "labels", None)
    return None if ids is None else ids[item], None if labels is None else labels[item]


def _matches(
    best: Candidates, sign: int, asked: Indices, n_queries: int, names: dict[int, tuple[Any, Any]]
) -> Matches:
    shape = (n_queries, len(best.rows) // len(asked))
    indices, values = np.full(shape, -1), np.full(shape, np.nan)
    indices[asked] = best.columns.reshape(len(asked), -1)
    values[asked] = sign * best.values.reshape(len(asked), -1)
    columns = [{at: pair[which] for at, pair in names.items()} for which in range(2)]
    ids, labels = (own if any(name is not None for name in own.values()) else None for own in columns)
    return Matches.of(indices, values, ids, labels)
