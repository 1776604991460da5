"""Exact nearest neighbours in a database that is read a batch at a time."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from ctxtree import progress
from ctxtree.alphabet import LEARNED, Alphabet, fit_alphabet, resolve_name
from ctxtree.arrays import Array, Floats, Indices
from ctxtree.checks import check_choice, check_integer
from ctxtree.dataset import Dataset, without_short
from ctxtree.encoded import Encoded
from ctxtree.errors import InputError
from ctxtree.io.atomic import is_stream
from ctxtree.io.reader import read_batches
from ctxtree.kernel.base import Kernel
from ctxtree.limits import require_memory
from ctxtree.pairwise.blocks import Blocks, Measure
from ctxtree.pairwise.distances import KERNEL_FORMS, comparison, estimator_for
from ctxtree.pairwise.nearest import Candidates, Nearest
from ctxtree.pairwise.tiles import sweep
from ctxtree.sequences import gather

METRICS = (*KERNEL_FORMS, "likelihood")
_BYTES_A_MATCH = 300  # while candidates are merged


@dataclass(frozen=True)
class Matches:
    """A row for each query, nearest first. `indices` are positions in the database, from 0.

    `ids` and `labels` are None where the database has none. A query that `skip_short` left out has the
    index -1, the value NaN and the id None.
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
    """The `top` nearest items to each query, as `pairwise_distances(queries, database)` would rank them.

    Ties go to the earlier item, and "cosine" ranks from the largest. The matrix is never held.

    Parameters
    ----------
    database : a collection, or the path of a file or folder, which can be larger than memory
    reading : arguments of `read`, for a path
    skip_short : leave out records of a Dataset or file that have no position to count
    client : a `dask.distributed.Client` to compute on

    Examples
    --------
    >>> search(["ACGTACGTAC"], ["GGGGCCCCGG", "CGTACGTACG", "AAAAAAAAAA"], top=1).indices.tolist()
    [[1]]
    """
    if isinstance(database, str | os.PathLike):
        source = Database(lambda: read_batches(database, **reading or {}), can_reread([database]))
    elif reading:
        raise InputError("reading= is for a database that is a path")
    else:
        whole = database if isinstance(database, Dataset | Encoded) else gather(database, "database")
        source = Database(lambda: [whole], True)
    how = Metric(metric, model, kernel, random_state)
    return search_batches(queries, source, top, how, skip_short=skip_short, n_jobs=n_jobs, client=client)


class Database:
    """Batches of items. The first is read at once, to settle the alphabet."""

    def __init__(self, read: Callable[[], Iterable[Any]], rereadable: bool) -> None:
        self._read, self._rereadable = read, rereadable
        self._rest = iter(read())
        self.first = next(self._rest)

    def batches(self, *, needed_again: bool = False) -> Iterator[Any]:
        batches = chain([self.first], self._rest)
        if needed_again and not self._rereadable:
            held = list(batches)
            batches, self._rest = chain(held), iter(held[1:])
        elif needed_again:
            self._rest = islice(self._read(), 1, None)
        return batches


def can_reread(paths: Iterable[Any]) -> bool:
    return not any(os.fspath(path) == "-" or is_stream(Path(path)) for path in paths)


@dataclass(frozen=True)
class Metric:
    """The arguments of `pairwise_distances` that say how to compare. A kernel has no `end` of its own."""

    name: str
    model: Any
    kernel: Any
    random_state: Any
    end: bool = False

    def checked(self, part: Any, alphabet: Alphabet, argument: str) -> tuple[Encoded, Measure]:
        job = comparison(
            alphabet.encode(part, argument), None, self.name, self.model, self.kernel, self.random_state
        )
        assert job.measure is not None
        return job.rows, job.measure


def search_batches(
    queries: Any,
    database: Database,
    top: int,
    how: Metric,
    *,
    skip_short: bool,
    n_jobs: int | None,
    client: Any,
) -> Matches:
    """`search`, once its arguments have been brought to one form."""
    check_integer("top", top, 1)
    check_choice("metric", how.name, METRICS)
    queries = queries if isinstance(queries, Dataset | Encoded) else gather(queries, "queries")
    alphabet = _alphabet(queries, database, how)

    def usable(part: Any, argument: str) -> tuple[tuple[Encoded, Measure] | None, Indices]:
        if not skip_short:
            return how.checked(part, alphabet, argument), np.arange(len(part))
        if not isinstance(part, Dataset):
            raise InputError(f"skip_short names what it leaves out, so {argument} must come from `read`")
        return without_short(lambda some: how.checked(some, alphabet, argument), part)

    checked, asked = usable(queries, "queries")
    if checked is None:
        raise InputError("no query has a position to count")
    measure, sign = checked[1], -1 if how.name == "cosine" else 1
    rows, nearest = Blocks.of(checked[0], measure.block_size), Nearest(len(asked), top, sign)
    names: dict[int, tuple[Any, Any]] = {}
    seen = 0
    for batch in database.batches():
        checked, kept = usable(batch, "database")
        if checked is not None:
            size = len(asked) * min(top, seen + len(batch))
            require_memory(_BYTES_A_MATCH * size, f"keeping {size:,} matches", "lower top (--top)")

            def collect(found: Candidates, places: Indices = seen + kept) -> None:
                nearest.add(found._replace(columns=places[found.columns]))

            columns = Blocks.of(checked[0], measure.block_size)
            sweep(measure, rows, columns, nearest.sieve, collect, n_jobs=n_jobs, client=client)
            leaders = np.unique(nearest.best().columns).tolist()
            names = {at: names[at] if at < seen else _id_and_label(batch, at - seen) for at in leaders}
        seen += len(batch)
    if not names:
        raise InputError("no record of the database has a position to count")
    progress.log.info(f"Compared {len(asked):,} queries with a database of {seen:,}")
    return _matches(nearest.best(), sign, asked, len(queries), names)


def _alphabet(queries: Any, database: Database, how: Metric) -> Alphabet:
    """The one that `pairwise_distances` would use. To learn it takes a pass over the database."""
    estimator = estimator_for(how.name, how.model, how.kernel)
    is_kernel = isinstance(estimator, Kernel)
    setting = getattr(estimator, "alphabet_", None)
    if setting is None:
        setting = estimator._alphabet_setting() if is_kernel else estimator.alphabet
    for part in (queries, database.first):
        if isinstance(part, Encoded):
            return fit_alphabet(part, setting, end=part.alphabet.end).alphabet
    if isinstance(setting, str):
        setting = resolve_name(setting, gather(queries).sequences + gather(database.first).sequences)
    if not isinstance(setting, str) or setting not in LEARNED:
        return fit_alphabet([[]], setting, end=how.end).alphabet
    symbols: set[Any] = set()
    for part in chain([queries], database.batches(needed_again=True)):
        symbols.update(fit_alphabet(part, setting).alphabet.known)
    return fit_alphabet([list(symbols)], setting, end=how.end).alphabet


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
