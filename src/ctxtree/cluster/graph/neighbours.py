"""The graph of neighbours among molecules: each one's best local alignments with the others."""

from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Array, Flags, Floats, Indices
from ctxtree.cluster.central import best_of_each
from ctxtree.data.alphabet import Encoded
from ctxtree.data.copies import components
from ctxtree.searching.index.searcher import Searcher
from ctxtree.searching.matches import Matches
from ctxtree.searching.relatives.links import links_between

TOP = 16  # hits for each item. A family with more members is searched again through a few of them
_WEAKEST = 1.0  # E-value of a hit that is kept
SURE = 1e-5  # E-value of a hit that needs no other support

# An alignment spans a sequence if it has this share of the score that the whole would have at the same rate.
# Between remote relatives it fades out before the ends, so it is granted some bits.
_SPANNED = 0.75
_GRANTED_BITS = 40

# Past so many symbols, close relatives are found first in linear time, and only one of each set is searched.
_MOST_SEARCHED = 200_000
_CLOSE_LIKENESS = 0.65
_CLOSE_LENGTHS = 0.85  # the shorter over the longer, so that a domain is not close to a protein that has it
_LIKENESS_A_CHANGE = {"dna": 2.5, "protein": 1.1}  # what a changed symbol costs, in matches
_BITS_A_MATCH = 1.9  # about, for a base and for a residue alike


class Edges(NamedTuple):
    """Alignments, each from an item to another."""

    items: Indices
    others: Indices
    distances: Floats  # the share of the better covered sequence that is not matched
    evalues: Floats
    bits: Floats
    spans_item: Flags
    spans_other: Flags

    @classmethod
    def of(cls, found: Matches, queries: Indices, database: Indices) -> Self:
        """The queries and the database are given by their numbers in the collection."""
        assert found.alignments is not None
        assert found.evalues is not None
        is_hit = found.indices >= 0
        aligned = found.alignments[is_hit]
        bits = aligned["bits"]
        return cls(
            queries[np.nonzero(is_hit)[0]],
            database[found.indices[is_hit]],
            1 - aligned["identity"] * np.maximum(aligned["coverage"], aligned["match_coverage"]),
            found.evalues[is_hit],
            bits,
            (bits + _GRANTED_BITS) * aligned["coverage"] >= _SPANNED * bits,
            (bits + _GRANTED_BITS) * aligned["match_coverage"] >= _SPANNED * bits,
        )

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def are_whole(self) -> Flags:
        """Whether each spans both sequences, as a shared domain does not."""
        return self.spans_item & self.spans_other

    def take(self, rows: Array) -> Self:
        columns: list[Array] = [column[rows] for column in self]
        return type(self)(*columns)

    def within(self, groups: Indices) -> Self:
        return self.take(groups[self.items] == groups[self.others])

    def both_ways(self) -> Self:
        backwards = self._replace(
            items=self.others, others=self.items, spans_item=self.spans_other, spans_other=self.spans_item
        )
        return self.joined([self, backwards])


class Graph(NamedTuple):
    """An item with very many relatives has a close one stand in for it, so that lists do not fill up."""

    edges: Edges
    stand_ins: Indices  # for each item; most stand for themselves


def neighbour_graph(items: Encoded, n_jobs: int | None) -> Graph:
    """For distinct items."""
    everything = np.arange(len(items))
    stand_ins = everything.copy()
    parts = []
    if items.size > _MOST_SEARCHED:
        close = _close_edges(items)
        parts.append(close)
        sets = components(close.items, close.others, len(items))
        n_links = np.bincount(close.both_ways().items, minlength=len(items))
        stand_ins = best_of_each(sets, n_links.astype(float))[sets]

    queries = np.unique(stand_ins)
    while len(queries):
        database = np.unique(stand_ins)
        edges = edges_among(items, queries, database, n_jobs)
        # As if every search were of the whole collection.
        parts.append(edges._replace(evalues=edges.evalues * len(items) / len(database)))
        is_crowded = np.bincount(edges.items[edges.evalues < SURE], minlength=len(items)) == TOP
        leaders = _leaders(edges.take(is_crowded[edges.items] & edges.are_whole), len(items))
        if (leaders == everything).all():
            break
        stand_ins = leaders[stand_ins]
        # A list that is full of shared domains would only fill up again.
        queries = np.unique(leaders[leaders != everything])
    return Graph(Edges.joined(parts), stand_ins)


def edges_among(items: Encoded, queries: Indices, database: Indices, n_jobs: int | None) -> Edges:
    """From some of the items in a database, which is in ascending order, to the others in it."""
    searcher = Searcher.of(items.take(database), n_jobs)
    found = searcher.search(items.take(queries), TOP, _WEAKEST, np.searchsorted(database, queries), n_jobs)
    return Edges.of(found, queries, database)


def _leaders(edges: Edges, n_items: int) -> Indices:
    """Each of these items follows its best hit that leads, or else leads. The most often hit go first."""
    hits_of: dict[int, list[int]] = {}
    for item, other in zip(edges.items.tolist(), edges.others.tolist(), strict=True):
        hits_of.setdefault(item, []).append(other)
    popularity = np.bincount(edges.others, minlength=n_items)
    leaders = np.arange(n_items)
    leading = set(edges.others.tolist()) - hits_of.keys()
    for item in sorted(hits_of, key=lambda item: -popularity[item]):
        leaders[item] = next((other for other in hits_of[item] if other in leading), item)
        if leaders[item] == item:
            leading.add(item)
    return leaders


def _close_edges(items: Encoded) -> Edges:
    """Each counts as a sure alignment of both sequences, with a score that follows from their likeness."""
    links = links_between(items, np.arange(len(items)))
    lengths = np.sort([items.lengths[links.items], items.lengths[links.others]], axis=0)
    is_close = (links.likeness >= _CLOSE_LIKENESS) & (lengths[0] >= _CLOSE_LENGTHS * lengths[1])
    distances = np.maximum(1 - links.likeness[is_close], 0) / _LIKENESS_A_CHANGE[items.alphabet.kind]
    bits = _BITS_A_MATCH * (links.likeness * lengths[0])[is_close]
    evalues = np.zeros(len(distances))
    spans = np.ones(len(distances), bool)
    return Edges(links.items[is_close], links.others[is_close], distances, evalues, bits, spans, spans)
