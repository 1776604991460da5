"""Exact nearest neighbours: each query is compared with every item of a database."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Indices
from ctxtree._support.limits import require_memory
from ctxtree._support.types import Label
from ctxtree._support.wording import option
from ctxtree.data.alphabet import Encoded, gathered
from ctxtree.data.dataset import Dataset
from ctxtree.data.settling import alphabet_for
from ctxtree.data.short_items import run_on_usable
from ctxtree.distances.choice import Purpose
from ctxtree.distances.comparison import refuse_unused
from ctxtree.distances.metric import for_tiles
from ctxtree.distances.settings import Settings
from ctxtree.distances.table import metric_named
from ctxtree.errors import InputError
from ctxtree.searching.database import Batch, Database
from ctxtree.searching.matches import Matches, in_rows
from ctxtree.searching.request import Request
from ctxtree.tiles.blocks import Blocks
from ctxtree.tiles.nearest import Candidates, Nearest
from ctxtree.tiles.runner import compute_tiles

if TYPE_CHECKING:
    from distributed import Client

_BYTES_A_MATCH = 300  # while candidates are merged


class _Record(NamedTuple):
    id: str | None
    label: Label | None


def search_every_pair(
    queries: Batch,
    database: Database,
    name: str,
    settings: Settings,
    request: Request,
    client: "Client | None",
) -> Matches:
    request.check_metric(name)
    refuse_unused(name, settings, Purpose.SEARCH)
    top = request.n_hits
    metric = metric_named(name)
    estimator = settings.estimator_for(name)
    n_jobs = settings.n_jobs
    parts = [gathered(queries), gathered(database.first)]
    alphabet = alphabet_for(estimator, parts, lambda: database.batches(needed_again=True))

    def checked(batch: Batch) -> Encoded:
        items = metric.read(estimator, gathered(batch), alphabet, n_jobs)
        metric.refuse_short(estimator, items)
        return for_tiles(items)

    usable_queries, asked = run_on_usable(checked, queries, request.skip_short)
    if usable_queries is None:
        raise InputError("no query has a position to count")
    measure = metric.measure(estimator, alphabet, settings.random_state)
    sign = -1 if metric.is_similarity else 1
    rows = Blocks.of(usable_queries, measure.block_size)
    nearest = Nearest(len(asked), top, sign)
    records: dict[int, _Record] = {}  # only of the items that lead so far, by their places in the database
    seen = 0
    for batch in database.batches():
        items, kept = run_on_usable(checked, batch, request.skip_short)
        if items is not None:
            size = len(asked) * min(top, seen + len(batch))
            require_memory(_BYTES_A_MATCH * size, f"keeping {size:,} matches", f"lower {option('top')}")

            def collect(found: Candidates, places: Indices = seen + kept) -> None:
                nearest.add(found._replace(columns=places[found.columns]))

            columns = Blocks.of(items, measure.block_size)
            compute_tiles(measure, rows, columns, nearest.filter, collect, n_jobs=n_jobs, client=client)
            leaders = np.unique(nearest.best().columns).tolist()
            records = {at: records[at] if at < seen else _record_of(batch, at - seen) for at in leaders}
        seen += len(batch)
    if not records:
        raise InputError("no record of the database has a position to count")
    progress.log.info(f"Compared {len(asked):,} queries with a database of {seen:,}")
    return in_rows(_matches(nearest.best(), sign, records, len(asked)), asked, len(queries))


def _record_of(batch: Batch, item: int) -> _Record:
    name = None if batch.ids is None else batch.ids[item]
    if isinstance(batch, Dataset) and batch.labels is not None:
        return _Record(name, batch.labels[item])
    return _Record(name, None)


def _matches(best: Candidates, sign: int, records: dict[int, _Record], n_queries: int) -> Matches:
    ids = {at: record.id for at, record in records.items()}
    labels = {at: record.label for at, record in records.items()}
    return Matches.of(
        best.columns.reshape(n_queries, -1).astype(np.int64),
        sign * best.values.reshape(n_queries, -1),
        ids if any(name is not None for name in ids.values()) else None,
        labels if any(label is not None for label in labels.values()) else None,
    )
