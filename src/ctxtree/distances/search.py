"""Exact nearest neighbours in a database that is read a batch at a time."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree._support.checks import check_integer
from ctxtree._support.limits import require_memory
from ctxtree._support.wording import option
from ctxtree.data.alphabet import Encoded, gathered
from ctxtree.data.dataset import Dataset
from ctxtree.data.settling import alphabet_for
from ctxtree.data.short_items import run_on_usable
from ctxtree.distances.table import BY_PAIRS, estimator_for, metric_named
from ctxtree.errors import InputError
from ctxtree.io.atomic import is_stream
from ctxtree.io.reader import read_batches
from ctxtree.tiles.blocks import Blocks
from ctxtree.tiles.nearest import Candidates, Nearest
from ctxtree.tiles.runner import compute_tiles

_BYTES_A_MATCH = 300  # while candidates are merged


@dataclass(frozen=True)
class Matches:
    """The result of `search`: a row for each query, nearest first.

    A query that `skip_short` left out has the index -1, the value NaN and the id None.

    Attributes
    ----------
    indices : ndarray of int
        Positions in the database, from 0.
    values : ndarray of float
        Distances, or cosines.
    ids, labels : ndarray or None
        Those of the matches, if the database has them.
    """

    indices: Indices
    values: Floats
    ids: Array | None = field(repr=False)
    labels: Array | None = field(repr=False)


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

    They are ranked as `pairwise_distances(queries, database)` would rank them. Ties go to the earlier item.

    Parameters
    ----------
    queries : collection of sequences
        What to look for.
    database : collection of sequences or path
        Where to look. A file or folder can be larger than memory.
    top : int, default=10
        The number of matches for each query.
    metric : str, default="kernel"
        As in `pairwise_distances`, but not "centred". "cosine" ranks from the largest.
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
    how, estimator = metric_named(metric, BY_PAIRS), estimator_for(metric, model, kernel)
    queries = _collection(queries, "queries", skip_short)
    parts = [gathered(queries), gathered(database.first)]
    alphabet = alphabet_for(estimator, parts, lambda: database.batches(needed_again=True))

    def checked(part: Any) -> Encoded:
        how.refuse_short(estimator, items := alphabet.encode(part))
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

    def column(which: int) -> Array | None:
        if all(pair[which] is None for pair in names.values()):
            return None
        cells = (names[at][which] if at >= 0 else None for at in indices.ravel().tolist())
        return np.fromiter(cells, object).reshape(shape)

    return Matches(indices, values, column(0), column(1))
