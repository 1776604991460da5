"""Queries go to the index in batches, on threads. Copies among them are searched once."""

from itertools import pairwise

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Array, Indices, bounds_of
from ctxtree._support.threads import map_threads
from ctxtree.searching.index.molecules.batch import Request, Table, search_batch
from ctxtree.searching.index.molecules.index import MoleculeIndex
from ctxtree.searching.index.molecules.queries import Queries

# A batch is long enough that Python's share of it is small, and short enough that the threads end together.
_SYMBOLS_A_BATCH = {"protein": 4000, "dna": 30_000}
_LEAST_COST = 100  # of a query, in symbols
_LONG = 2**18  # symbols. Such a query has all the threads to itself.


def search_molecules(
    index: MoleculeIndex, symbols: Array, starts: Indices, request: Request, n_jobs: int | None
) -> Table:
    """The queries are as `laid_out` gives them."""
    numbers: dict[bytes, int] = {}
    spans = pairwise(starts.tolist())
    number_of = [numbers.setdefault(symbols[first:stop].tobytes(), len(numbers)) for first, stop in spans]
    distinct = list(numbers)
    n_copies = np.bincount(number_of)
    sizes = np.array([len(query) for query in distinct], np.int64)
    n_known = len(index.alphabet.known)
    has_known = np.array([bool(query.strip(bytes([n_known, n_known + 1]))) for query in distinct], np.bool_)
    short = np.flatnonzero(has_known & (sizes < _LONG))
    offsets = bounds_of(sizes[short].clip(_LEAST_COST))[:-1] // _SYMBOLS_A_BATCH[index.alphabet.domain]
    batches = np.split(short, np.flatnonzero(np.diff(offsets)) + 1) if len(short) else []
    table = Table.empty(len(distinct), request.top)

    def search(rows: Indices, n_jobs: int | None = 1) -> int:
        stream = np.frombuffer(b"".join(distinct[row] for row in rows), np.int8)
        queries = Queries.of(stream, bounds_of(sizes[rows]), index.alphabet)
        for whole, part in zip(table, search_batch(index, queries, request, n_jobs), strict=True):
            whole[rows] = part
        return int(n_copies[rows].sum())

    with progress.task("Searching", len(number_of)) as advance:
        for n_done in map_threads(search, batches, n_jobs):
            advance(n_done)
        for rows in np.flatnonzero(has_known & (sizes >= _LONG))[:, None]:
            advance(search(rows, n_jobs))
    return Table._make(column[number_of] for column in table)
