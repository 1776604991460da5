"""The index inside a classifier's `nearest` recipe: contexts find diagonals, and the best items are aligned.

A model's weights and calibration were fitted to these very E-values. Searches use `molecules/`.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Array, Codes, Flags, Floats, Indices, bounds_of, sums_by
from ctxtree._support.state import State, expect, stored_array, stored_as, stored_bounds
from ctxtree._support.types import Sequences
from ctxtree.counting.strands import with_both_strands
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.strangers import encoded_for_model
from ctxtree.errors import LimitError
from ctxtree.features.parts import Part
from ctxtree.features.vocabulary import Vocabulary
from ctxtree.searching.index import seeds
from ctxtree.searching.index.hits import Hits, stored_lists
from ctxtree.searching.index.layout import MOST_SYMBOLS, cell_columns, cell_columns_on_threads, laid_out
from ctxtree.searching.index.scoring import scoring_for

_PROTEIN = Part(
    ((1, 2, 3), (1, 3, 4), (1, 4, 5), (2, 3, 6), (1, 4, 7), (3, 4, 8)), start="skip", groups="murphy10"
)
_DNA_LAGS = (1, 2, 4, 7, 9, 12, 13, 15, 16, 17)  # the spaced seed of Ma, Tromp and Li (2002)
_FEWEST_DNA_LAGS = 6
_PLACES_A_CONTEXT = 30  # a seed of DNA is as long as leaves about so many
_PIECE = 2000  # symbols of a query that are searched at a time

# How many pass each stage, for a piece of a query, beside those for the hits that were asked for.
_DIAGONALS = 4000
_DIAGONALS_A_HIT = 20
_BANDED = 200
_ALIGNED = 5

# A cell is passed over if it has more than this share of all places, and more than this number.
_COMMONEST = 1 / 700
_ALWAYS_RARE = 200
_MOST_COMMON_HITS = 5_000_000
# Where seeds hit more than so many times for each diagonal wanted, a diagonal needs the weight of so many.
_FLOORS = ((100, 2.2), (10, 1.3))
_ANY_SEED = 0.01

_SEGMENTS = 3  # the most of one item that count
# The logarithm of the search space is charged to each segment in one share, and to the item in the other.
_SEGMENT_SHARE = 0.6
_ITEM_SHARE = 0.4
_BAND = 41
_UNJOINED_PENALTY = 3  # in nats, on segments that the band did not join
_LEAST_MARGIN = 50  # symbols of an item that are aligned beyond each end of the query


class _Candidate(NamedTuple):
    """An item that a piece of a query may match."""

    piece: Array
    item: int
    merit: float
    diagonal: int  # the best one
    end: int  # a place in the piece, on that diagonal


@stored_as("AligningIndex")
@dataclass(frozen=True, eq=False)
class AligningIndex:
    """Cell c ends at `places[bounds[c]:bounds[c + 1]]` of `symbols`, where item i starts at `starts[i]`."""

    cells: Vocabulary
    bounds: Indices
    places: Codes
    symbols: Array
    starts: Indices

    @classmethod
    def of(cls, items: Encoded, n_jobs: int | None = 1) -> Self:
        if items.size + len(items.sequence_bounds) > MOST_SYMBOLS:
            raise LimitError(
                f"the database has {items.size:,} symbols, past an index's limit of {MOST_SYMBOLS:,}; "
                "split it"
            )
        cells = Vocabulary.of(_dna_seed(items.size) if items.alphabet.traits.stranded else _PROTEIN, items)
        symbols, starts = laid_out(items)
        columns = cell_columns_on_threads(cells, symbols, n_jobs)
        bounds = bounds_of(sum(np.bincount(row[row >= 0], minlength=len(cells)) for row in columns))
        places = np.empty(bounds[-1], np.int32)
        ends = bounds.copy()
        for row in columns:
            seeds.file_places(row, ends, places)
        return cls(cells, bounds, places, symbols, starts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def alphabet(self) -> Alphabet:
        return self.cells.reader.alphabet

    def read(self, X: Sequences) -> Encoded:
        return encoded_for_model(self.alphabet, X, "queries")

    def hits(self, query: Encoded, top: int, hidden: Flags | None = None) -> Hits:
        """Items that are `hidden` are passed over."""
        whole = laid_out(query)[0]
        strands = laid_out(with_both_strands(query))[0] if self.alphabet.traits.stranded else whole
        # Each strand goes alone, or an item and its neighbour's other strand could share a diagonal.
        pieces = [piece for strand in strands.reshape(-1, len(whole)) for piece in _pieces_of(strand)]
        found = [candidate for piece in pieces for candidate in self._candidates(piece, top, hidden)]
        found.sort(key=lambda candidate: candidate.merit)
        best_of_item = {candidate.item: candidate for candidate in found}
        found = sorted(best_of_item.values(), key=lambda candidate: -candidate.merit)[: _ALIGNED + top]
        if not found:
            return Hits(np.empty(0, np.int64), np.empty(0), np.empty(0))

        scoring = scoring_for(self.alphabet)
        items = np.array([candidate.item for candidate in found])
        pairs = [self._facing(candidate) for candidate in found]
        scores = np.array([scoring.aligner.score(a.astype(np.int32), b.astype(np.int32)) for a, b in pairs])
        rates = scoring.rates(strands, [target for _, target in pairs])
        evidence = rates * scores - np.log(scoring.constant * len(strands) * np.diff(self.starts)[items])
        # Not from the evidence, of which a query with few kinds of residue has none even against itself.
        perfect = max(np.maximum(scoring.matrix.diagonal()[whole[:_PIECE]], 0).sum(), 1)
        distances = (1 - scores / perfect).clip(0, 1).round(12)
        return Hits.best(items, distances, np.log(len(self)) - evidence, top)

    def _candidates(self, query: Array, top: int, hidden: Flags | None) -> list[_Candidate]:
        """The likeliest items: by their segments without gaps, and the best of them again with gaps."""
        scoring = scoring_for(self.alphabet)
        diagonals = self._diagonals(query, _DIAGONALS + _DIAGONALS_A_HIT * top)
        scores, ends = np.zeros((2, len(diagonals)), np.int64)
        seeds.best_segments(query, self.symbols, scoring.matrix, diagonals, scores, ends)
        item_of = np.searchsorted(self.starts, diagonals - len(query) + ends, side="right") - 1
        segments = np.lexsort([-scores, item_of])
        segments = segments[scores[segments] > 0]
        if hidden is not None:
            segments = segments[~hidden[item_of[segments]]]
        items, firsts, owners = np.unique(item_of[segments], return_index=True, return_inverse=True)
        leading = segments[firsts]  # the best segment of each item
        space = np.log(np.diff(self.starts)[items] * len(query))
        merits = _merits(scoring.ungapped_rate * scores[segments], owners, firsts, space)

        best = np.argsort(-merits, kind="stable")[: _BANDED + top]
        gapped = scoring.rate * self._banded_scores(query, diagonals[leading[best]]) - space[best]
        ungapped = merits[best] * scoring.rate / scoring.ungapped_rate - _UNJOINED_PENALTY
        merits[best] = np.maximum(gapped, ungapped)
        best = best[np.argsort(-merits[best], kind="stable")[: _ALIGNED + top]]
        columns = items[best], merits[best], diagonals[leading[best]], ends[leading[best]]
        return [_Candidate(query, *row) for row in zip(*(column.tolist() for column in columns), strict=True)]

    def _banded_scores(self, query: Array, diagonals: Indices) -> Indices:
        scoring = scoring_for(self.alphabet)
        gaps = np.array([scoring.gap_open, scoring.gap_extend], np.int64)
        rows = np.empty((2, _BAND + 1), np.int32)
        scores = np.zeros(len(diagonals), np.int64)
        seeds.banded_scores(query, self.symbols, scoring.matrix, gaps, diagonals, rows, scores)
        return scores

    def _diagonals(self, query: Array, number: int) -> Indices:
        """At most so many, on which the query's cells weigh most."""
        positions, columns = self._rare_cells(query)
        firsts = self.bounds[columns]
        stops = self.bounds[columns + 1]
        sizes = stops - firsts
        n_hits = int(sizes.sum())
        if not n_hits:
            return np.empty(0, np.int64)
        weights = np.log(2 * len(self.symbols) / np.maximum(sizes, 1)).astype(np.float32)
        needed = next((n_seeds for hits_each, n_seeds in _FLOORS if n_hits > hits_each * number), _ANY_SEED)
        floor = np.average(weights, weights=sizes) * needed
        found = np.empty(n_hits, np.int64)
        scores = np.empty(n_hits, np.float32)
        sums = np.zeros(min(seeds.STRIP, len(self.symbols) + len(query)), np.float32)
        size = seeds.sum_diagonals(
            self.places, firsts, stops, len(query) - positions, weights, floor, sums, found, scores
        )
        return found[np.argpartition(-scores[:size], number)[:number]] if size > number else found[:size]

    def _rare_cells(self, query: Array) -> tuple[Indices, Codes]:
        """Where in the query they end, and their columns."""
        by_pattern = cell_columns(self.cells, query)
        positions = np.nonzero(by_pattern >= 0)[1]
        columns = by_pattern[by_pattern >= 0]
        # The commonest cells would make most of the hits, and say least.
        sizes = self.bounds[columns + 1] - self.bounds[columns]
        is_rare = sizes <= max(_COMMONEST * len(self.symbols), _ALWAYS_RARE)
        # But in a large family of near copies every cell is common.
        rarer_half = np.argsort(sizes, kind="stable")[: (len(sizes) + 1) // 2]
        is_rare[rarer_half[np.cumsum(sizes[rarer_half]) <= _MOST_COMMON_HITS]] = True
        return positions[is_rare], columns[is_rare]

    def _facing(self, candidate: _Candidate) -> tuple[Array, Array]:
        """The sequence of the query that holds the segment, and what of the item lies near it."""
        query = candidate.piece
        walls = np.flatnonzero(np.concatenate([[True], query == len(self.alphabet) + 1, [True]])) - 1
        after = np.searchsorted(walls, candidate.end)
        first = walls[after - 1] + 1
        stop = walls[after]
        shift = candidate.diagonal - len(query)
        margin = _LEAST_MARGIN + (stop - first) // 4
        item_first = max(self.starts[candidate.item], first + shift - margin)
        item_stop = min(self.starts[candidate.item + 1], stop + shift + margin)
        return query[first:stop], self.symbols[item_first:item_stop]

    def _state(self) -> State:
        return {
            "cells": self.cells,
            "bounds": self.bounds,
            "places": self.places,
            "symbols": self.symbols,
            "starts": self.starts,
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        cells = state["cells"]
        alphabet = cells.reader.alphabet
        expect(
            alphabet.traits.molecular and not alphabet.end and not cells.part.words, "it indexes no molecules"
        )
        symbols = stored_array(state["symbols"], np.int8, (None,), 0, len(alphabet) + 1)
        bounds, places = stored_lists(state, cells, len(symbols))
        return cls(cells, bounds, places, symbols, stored_bounds(state["starts"], len(symbols)))


def _dna_seed(n_bases: int) -> Part:
    """A small database can afford a shorter seed, which finds more."""
    n_lags = np.log(max(n_bases, 1) / _PLACES_A_CONTEXT) / np.log(4)
    return Part((_DNA_LAGS[: int(np.clip(n_lags, _FEWEST_DNA_LAGS, len(_DNA_LAGS)))],), start="skip")


def _pieces_of(strand: Array) -> list[Array]:
    """Each overlaps the next by a quarter."""
    overlap = _PIECE // 4
    return [strand[at : at + _PIECE] for at in range(0, max(len(strand) - overlap, 1), _PIECE - overlap)]


def _merits(nats: Array, owners: Indices, firsts: Indices, space: Floats) -> Floats:
    """For each item, from the scores of its segments, which are in descending order.

    Further segments help by as much as they beat chance, since a gap may join them to the best.
    """
    ranks = np.arange(len(nats)) - firsts[owners]
    excess = nats - _SEGMENT_SHARE * space[owners]
    further = np.where(ranks < _SEGMENTS, np.maximum(excess, 0), 0)
    return sums_by(owners, np.where(ranks == 0, excess, further), len(space)) - _ITEM_SHARE * space
