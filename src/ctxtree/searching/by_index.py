"""Searching a database through indexes of its parts, one in memory at a time. It needs no scikit-learn."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ctxtree._support import progress
from ctxtree.counting.windows import counted_positions
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.dataset import Dataset, as_rows, take_rows
from ctxtree.data.settling import fit_alphabet
from ctxtree.errors import InputError
from ctxtree.searching.database import Batch, Database
from ctxtree.searching.index.molecules.batch import SURE_EVALUE
from ctxtree.searching.index.searcher import MOLECULE_EVALUE, Searcher
from ctxtree.searching.matches import Matches
from ctxtree.searching.request import Request
from ctxtree.searching.tables import joined, rearranged, rescaled, without
from ctxtree.tiles.on_dask import map_on_dask, worker_threads

if TYPE_CHECKING:
    from distributed import Client

# An index of so many takes about a gigabyte while it is built. It is fixed so that results do not depend on
# the machine.
SYMBOLS_A_PART = 20_000_000


class _Found(NamedTuple):
    """In one part of a database, or in all the parts so far."""

    matches: Matches
    size: int  # what E-values are proportional to


def search_index(searcher: Searcher, queries: Batch, request: Request) -> Matches:
    """A query that is empty, or all ambiguous, has no hits."""
    return searcher.search(
        searcher.read(queries),
        request.n_hits,
        request.evalue,
        n_jobs=request.n_jobs,
        every_locus=request.needs_alignments,
    )


def search_parts(
    queries: Batch, database: Database, alphabet: Alphabet, request: Request, client: "Client | None"
) -> Matches:
    """`alphabet` says what kind of symbols there are. Each part learns its own, where they are learned."""
    request.check_alphabet(alphabet)
    setting = alphabet.kind if alphabet.traits.learned else alphabet
    limit = request.evalue
    if limit is None:
        limit = MOLECULE_EVALUE if alphabet.traits.molecular else np.inf
    best = None
    n_records = 0
    for part in database.parts(SYMBOLS_A_PART):
        items = fit_alphabet(part, setting, end=alphabet.end)
        labels = part.labels if isinstance(part, Dataset) else None
        found = _search_part(queries, items, labels, request, client)
        if found is not None:
            indices = np.where(found.matches.indices < 0, -1, found.matches.indices + n_records)
            found = _Found(replace(found.matches, indices=indices), found.size)
            best = found if best is None else _merged(best, found, request.n_hits, limit)
        n_records += len(part)
    if best is None:
        raise InputError("no record of the database has a position to count")
    progress.log.info(f"Searched a database of {n_records:,} for {len(queries):,} queries")
    assert best.matches.evalues is not None
    return without(best.matches, best.matches.evalues > limit)


def _search_part(
    queries: Batch, items: Encoded, labels: list[object] | None, request: Request, client: "Client | None"
) -> _Found | None:
    """An empty record never matches, so it need not stop the search."""
    kept = np.flatnonzero(counted_positions(items, 0, "pad"))
    if not len(kept):
        return None
    if len(kept) < len(items):
        items = items.take(kept)
        labels = None if labels is None else [labels[row] for row in kept]
    if client is None:
        found = _search_new_index(items, labels, request, queries)
    else:
        n_shares = min(max(worker_threads(client), 1), len(queries))
        rows = as_rows(queries)
        shares = [take_rows(rows, share) for share in np.array_split(np.arange(len(queries)), n_shares)]
        job = partial(_search_new_index, items, labels, replace(request, n_jobs=1))
        found = joined(map_on_dask(job, shares, client), axis=0)
    # The index numbers only the items that it has. No hit, which is -1, stays so.
    found = replace(found, indices=np.append(kept, -1)[found.indices])
    return _Found(found, items.size if items.alphabet.traits.molecular else len(items))


def _search_new_index(
    items: Encoded, labels: list[object] | None, request: Request, queries: Batch
) -> Matches:
    return search_index(Searcher.of(items, request.n_jobs, labels), queries, request)


def _merged(earlier: _Found, later: _Found, top: int, limit: float) -> _Found:
    """The best of both, with the E-values that they have in the two together."""
    size = earlier.size + later.size
    both = joined([rescaled(part.matches, size / part.size, limit) for part in (earlier, later)], axis=1)
    if both.alignments is None:
        return _Found(_nearest_first(both, top), size)
    return _Found(_surest_first(both, top), size)


def _nearest_first(texts: Matches, top: int) -> Matches:
    """Not by E-value: that of a weak hit is only its rank within its part, however poor that part is."""
    best = rearranged(texts, np.argsort(texts.values, axis=1, kind="stable")[:, :top])
    assert best.evalues is not None
    # As in one index, a better hit is no less significant.
    return replace(best, evalues=np.minimum.accumulate(best.evalues[:, ::-1], axis=1)[:, ::-1])


def _surest_first(molecules: Matches, top: int) -> Matches:
    assert molecules.alignments is not None
    assert molecules.evalues is not None
    keys = [-molecules.alignments["bits"], np.maximum(molecules.evalues, SURE_EVALUE), molecules.values != 0]
    best = rearranged(molecules, np.lexsort(keys, axis=1)[:, :top])
    # As in one index, no hit is given as nearer than one above it.
    return replace(best, values=np.maximum.accumulate(best.values, axis=1))
