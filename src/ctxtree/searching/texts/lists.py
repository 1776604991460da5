"""The items that have each term, and how like a query they are by the terms that they share."""

import threading
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Array, Codes, Flags, Floats, Indices, sums_by
from ctxtree._support.jit import ix, jit_bare
from ctxtree.searching.texts.terms import kinds_of

# By kind of term. A word counts once whole and twice by its beginnings.
_KIND_WEIGHTS = np.array([0.5, 1.0, 0.4, 0.5, 0.5, 0.1])
# As k1 and b in BM25: the count that gives half of a term's weight, and how far that follows length.
_HALF_COUNT = 2.0
_LENGTH_SHARE = 0.75

_scratch = threading.local()  # sums for each item, left at zero, so that a query need not clear them all


class Query(NamedTuple):
    """For each of a query's terms: its kind, its count, the start of its list, and how many items have it."""

    kinds: Indices
    counts: Indices
    starts: Indices
    holders: Indices


@dataclass(frozen=True, eq=False)
class Lists:
    """The term `terms[t]` is in the items `places[bounds[t]:bounds[t + 1]]`, with those `values`."""

    terms: Indices
    bounds: Indices
    places: Codes
    values: Array
    sizes: Floats  # of each item, in terms
    squared_norms: Floats
    mean_size: float
    n_usable: int

    @classmethod
    def of(cls, terms: Indices, items: Indices, counts: Indices, n_items: int) -> Self:
        """From the entries of `counted_terms`."""
        starts = np.flatnonzero(np.diff(terms, prepend=-1))
        bounds = np.append(starts, len(terms))
        holders = np.diff(bounds)
        sizes = sums_by(items, counts.astype(float), n_items)
        n_usable = int(np.count_nonzero(sizes))
        mean_size = max(float(sizes.sum()), 1) / max(n_usable, 1)
        values = _values(counts, sizes[items] / mean_size)
        squares = np.square(values, dtype=float)
        squares *= np.repeat(_KIND_WEIGHTS[kinds_of(terms[starts])] * _rarities(holders, n_usable), holders)
        norms = sums_by(items, squares, n_items)
        return cls(terms[starts], bounds, items.astype(np.int32), values, sizes, norms, mean_size, n_usable)

    def look_up(self, terms: Indices, counts: Indices) -> Query:
        found = np.searchsorted(self.terms, terms).clip(max=len(self.terms) - 1)
        starts = self.bounds[found]
        holders = np.where(self.terms[found] == terms, self.bounds[found + 1] - starts, 0)
        return Query(kinds_of(terms), counts, starts, holders)

    def nearest(self, query: Query, most: int, hidden: Flags | None) -> tuple[Indices, Floats]:
        """At most so many items that share a term, in no order, and their distances. The first win ties."""
        values = _values(query.counts, query.counts.sum() / self.mean_size)
        weights = _KIND_WEIGHTS[query.kinds] * _rarities(query.holders, self.n_usable) * values
        room = min(int(query.holders.sum()), len(self.sizes))
        items = np.empty(room + 1, np.int64)
        distances = np.empty(room)
        highest_score = float(weights.sum())
        squared_norm = float((weights * values).sum())
        size = _compare(
            self.places,
            self.values,
            self.squared_norms,
            query.starts,
            query.holders,
            weights,
            highest_score,
            squared_norm,
            _sums(len(self.sizes)),
            items,
            distances,
        )
        if hidden is not None:
            distances[:size][hidden[items[:size]]] = np.inf
        kept = _least(distances[:size], items, most)
        return items[kept], distances[kept]


def _rarities(holders: Indices, n_items: int) -> Floats:
    return np.log((n_items + 1) / (holders + 0.5))


def _values(counts: Indices, relative_sizes: Floats) -> Array:
    """A query's are rounded as the lists' are, so that its cosine with a copy is 1."""
    half_counts = _HALF_COUNT * (1 - _LENGTH_SHARE + _LENGTH_SHARE * relative_sizes)
    return (counts / (counts + half_counts)).astype(np.float32)


def _sums(n_items: int) -> Floats:
    if len(getattr(_scratch, "sums", ())) < n_items:
        _scratch.sums = np.zeros(n_items)
    sums: Floats = _scratch.sums
    return sums


def _least(distances: Floats, items: Indices, most: int) -> Indices:
    limit = np.partition(distances, most - 1)[most - 1] if len(distances) > most else np.inf
    below = np.flatnonzero(distances < limit)
    if np.isinf(limit):
        return below
    tied = np.flatnonzero(distances == limit)
    return np.concatenate([below, tied[np.argsort(items[tied])[: most - len(below)]]])


@jit_bare
def _compare(
    places: Codes,
    values: Array,
    squared_norms: Floats,
    starts: Indices,
    holders: Indices,
    weights: Floats,
    highest_score: float,
    squared_norm: float,
    sums: Floats,
    items: Indices,
    distances: Floats,
) -> int:
    """Fill the last two for each item that shares a term, and give their number."""
    size = 0
    for term in range(len(starts)):
        weight = weights[term]
        for at in range(starts[term], starts[term] + holders[term]):
            item = ix(places[ix(at)])
            items[ix(size)] = item
            size += sums[item] == 0  # a branch here would be mispredicted half the time
            sums[item] += weight * values[ix(at)]
    for hit in range(size):
        item = ix(items[hit])
        score = sums[item]
        # The score ranks the partial matches. The cosine takes over among near copies, and is 1 for a copy.
        squared_cosine = score * score / (squared_norm * squared_norms[item])
        distances[hit] = max(1 - squared_cosine, 0.0) * (1 - score / highest_score)
        sums[item] = 0
    return size
