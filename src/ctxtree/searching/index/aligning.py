"""The index of proteins or DNA: gapped contexts find diagonals, and the best candidates are aligned."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ctxtree._support.arrays import Array, Codes, Flags, Indices, bounds_of, sums_by
from ctxtree._support.state import State, expect, stored_array, stored_as, stored_bounds
from ctxtree.counting.strands import with_both_strands
from ctxtree.data.alphabet import BREAK, GAP, Alphabet, Encoded
from ctxtree.data.strangers import encoded_for_model
from ctxtree.errors import LimitError
from ctxtree.features.parts import Part
from ctxtree.features.vocabulary import Vocabulary
from ctxtree.searching.index import seeds
from ctxtree.searching.index.hits import Hits, stored_lists
from ctxtree.searching.index.scoring import scoring_for

_PROTEIN = Part(
    ((1, 2, 3), (1, 3, 4), (1, 4, 5), (2, 3, 6), (1, 4, 7), (3, 4, 8)), start="skip", groups="murphy10"
)
_DNA_LAGS = (1, 2, 4, 7, 9, 12, 13, 15, 16, 17)  # the spaced seed of Ma, Tromp and Li (2002)
_MOST_SYMBOLS = 300_000_000
_DIAGONALS, _BANDED, _ALIGNED = 4000, 200, 5  # for each query
_COMMONEST, _MOST_COMMON_HITS = 1 / 700, 5_000_000
_BAND = 41
_PIECE = 2000  # symbols of a query that are searched at a time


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
    def of(cls, items: Encoded) -> Self:
        if items.size + len(items.sequence_bounds) > _MOST_SYMBOLS:
            raise LimitError(
                f"the database has {items.size:,} symbols, past an index's limit of {_MOST_SYMBOLS:,}; "
                "split it"
            )
        # A small database can afford a shorter seed, which finds more.
        n_lags = int(np.clip(np.log(max(items.size, 1) / 30) / np.log(4), 6, len(_DNA_LAGS)))
        part = Part((_DNA_LAGS[:n_lags],), start="skip") if items.alphabet.traits.stranded else _PROTEIN
        cells, (symbols, starts) = Vocabulary.of(part, items), _laid_out(items)
        columns = _columns(cells, symbols)
        bounds = bounds_of(sum(np.bincount(own[own >= 0], minlength=len(cells)) for own in columns))
        places, ends = np.empty(bounds[-1], np.int32), bounds.copy()
        for own in columns:
            seeds.file_places(own, ends, places)
        return cls(cells, bounds, places, symbols, starts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def alphabet(self) -> Alphabet:
        return self.cells.reader.alphabet

    def read(self, X: Any) -> Encoded:
        return encoded_for_model(self.alphabet, X, "queries")

    def hits(self, query: Encoded, top: int, hidden: Flags | None = None) -> Hits:
        """Items that are `hidden` are passed over."""
        strands = _laid_out(with_both_strands(query) if self.alphabet.traits.stranded else query)[0]
        whole = _laid_out(query)[0]
        # Each strand goes alone, or an item and its neighbour's other strand could share a diagonal.
        pieces = [piece for strand in strands.reshape(-1, len(whole)) for piece in _pieces_of(strand)]
        found = [
            (piece, *candidate) for piece in pieces for candidate in self._candidates(piece, top, hidden)
        ]
        chosen = {own[1]: own for own in sorted(found, key=lambda own: own[2])}  # each item's best piece
        found = sorted(chosen.values(), key=lambda own: -own[2])[: _ALIGNED + top]
        if not found:
            return Hits(np.empty(0, np.int64), np.empty(0), np.empty(0))
        scoring, items = scoring_for(self.alphabet), np.array([own[1] for own in found])
        pairs = [self._facing(piece, item, diagonal, end) for piece, item, _, diagonal, end in found]
        scores = np.array([scoring.aligner.score(a.astype(np.int32), b.astype(np.int32)) for a, b in pairs])
        rates = scoring.rates(strands, [b for _, b in pairs])
        evidence = rates * scores - np.log(scoring.constant * len(strands) * np.diff(self.starts)[items])
        # Not from the evidence, of which a query with few kinds of residue has none even against itself.
        perfect = max(np.maximum(scoring.matrix.diagonal()[whole[:_PIECE]], 0).sum(), 1)
        return Hits.best(
            items, (1 - scores / perfect).clip(0, 1).round(12), np.log(len(self)) - evidence, top
        )

    def _candidates(self, query: Array, top: int, hidden: Flags | None) -> list[tuple[int, float, int, int]]:
        """The likeliest items, each with a score, its best diagonal, and a place in the query on that."""
        diagonals = self._diagonals(query, _DIAGONALS + 20 * top)
        scores, ends = np.zeros((2, len(diagonals)), np.int64)
        seeds.best_segments(query, self.symbols, scoring_for(self.alphabet).matrix, diagonals, scores, ends)
        items = np.searchsorted(self.starts, diagonals - len(query) + ends, side="right") - 1
        order = np.lexsort([-scores, items])
        order = order[scores[order] > 0]
        order = order if hidden is None else order[~hidden[items[order]]]
        items, firsts, owner = np.unique(items[order], return_index=True, return_inverse=True)
        # Further segments help by as much as they beat chance, since a gap may join them to the best.
        rate = scoring_for(self.alphabet).ungapped_rate
        space = np.log(np.diff(self.starts)[items] * len(query))
        ranks, excess = np.arange(len(order)) - firsts[owner], rate * scores[order] - 0.6 * space[owner]
        merits = (
            sums_by(owner, np.where(ranks == 0, excess, np.maximum(excess, 0) * (ranks < 3)), len(items))
            - 0.4 * space
        )
        best, scoring = np.argsort(-merits, kind="stable")[: _BANDED + top], scoring_for(self.alphabet)
        gaps, banded = (
            np.array([scoring.gap_open, scoring.gap_extend], np.int64),
            np.zeros(len(best), np.int64),
        )
        seeds.banded_scores(
            query,
            self.symbols,
            scoring.matrix,
            gaps,
            diagonals[order[firsts[best]]],
            np.empty((2, _BAND + 1), np.int32),
            banded,
        )
        merits[best] = np.maximum(scoring.rate * banded - space[best], merits[best] * scoring.rate / rate - 3)
        best = best[np.argsort(-merits[best], kind="stable")[: _ALIGNED + top]]
        leading = order[firsts[best]]
        return list(
            zip(
                *(own.tolist() for own in (items[best], merits[best], diagonals[leading], ends[leading])),
                strict=True,
            )
        )

    def _diagonals(self, query: Array, number: int) -> Indices:
        columns = np.array(_columns(self.cells, query))
        positions, columns = np.nonzero(columns >= 0)[1], columns[columns >= 0]
        # The commonest cells would make most of the hits, and say least.
        sizes = self.bounds[columns + 1] - self.bounds[columns]
        is_rare = sizes <= max(_COMMONEST * len(self.symbols), 200)
        # But in a large family of near copies every cell is common.
        rarer_half = np.argsort(sizes, kind="stable")[: (len(sizes) + 1) // 2]
        is_rare[rarer_half[np.cumsum(sizes[rarer_half]) <= _MOST_COMMON_HITS]] = True
        positions, firsts, stops = (
            positions[is_rare],
            self.bounds[columns[is_rare]],
            self.bounds[columns[is_rare] + 1],
        )
        weights, n_hits = (
            np.log(2 * len(self.symbols) / np.maximum(stops - firsts, 1)).astype(np.float32),
            int((stops - firsts).sum()),
        )
        if not n_hits:
            return np.empty(0, np.int64)
        # Where hits abound, a diagonal needs more than one.
        floor = np.average(weights, weights=stops - firsts) * (
            2.2 if n_hits > 100 * number else 1.3 if n_hits > 10 * number else 0.01
        )
        found, scores = np.empty(n_hits, np.int64), np.empty(n_hits, np.float32)
        sums = np.zeros(min(seeds.STRIP, len(self.symbols) + len(query)), np.float32)
        size = seeds.sum_diagonals(
            self.places, firsts, stops, len(query) - positions, weights, floor, sums, found, scores
        )
        return found[np.argpartition(-scores[:size], number)[:number]] if size > number else found[:size]

    def _facing(self, query: Array, item: int, diagonal: int, end: int) -> tuple[Array, Array]:
        """The sequence of the query that holds `end`, and what of the item lies near it on a diagonal."""
        walls = np.flatnonzero(np.concatenate([[True], query == len(self.alphabet) + 1, [True]])) - 1
        after = np.searchsorted(walls, end)
        first, stop, shift = walls[after - 1] + 1, walls[after], diagonal - len(query)
        margin = 50 + (stop - first) // 4
        return query[first:stop], self.symbols[
            max(self.starts[item], first + shift - margin) : min(self.starts[item + 1], stop + shift + margin)
        ]

    def _state(self) -> State:
        return {name: getattr(self, name) for name in ("cells", "bounds", "places", "symbols", "starts")}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        cells = state["cells"]
        alphabet = cells.reader.alphabet
        expect(
            alphabet.traits.molecular and not alphabet.end and not cells.part.words, "it indexes no molecules"
        )
        symbols = stored_array(state["symbols"], np.int8, (None,), 0, len(alphabet) + 1)
        return cls(
            cells,
            *stored_lists(state, cells, len(symbols)),
            symbols,
            stored_bounds(state["starts"], len(symbols)),
        )


def _pieces_of(strand: Array) -> list[Array]:
    return [strand[at : at + _PIECE] for at in range(0, max(len(strand) - _PIECE // 4, 1), 3 * _PIECE // 4)]


def _laid_out(items: Encoded) -> tuple[Array, Indices]:
    """The codes of Scoring, with a wall after each sequence, and where each item starts among them."""
    size = len(items.alphabet.known)
    symbols = np.insert(items.codes.astype(np.int8), items.sequence_bounds[1:], size + 1)
    starts = items.sequence_bounds[items.item_bounds] + items.item_bounds
    symbols[symbols == BREAK] = size
    return symbols[symbols != GAP], starts - np.searchsorted(np.flatnonzero(symbols == GAP), starts)


def _columns(cells: Vocabulary, symbols: Array) -> list[Codes]:
    """For each pattern, the cell that ends at each position; none if it holds a wall or an ambiguity."""
    reader, reach = cells.reader, int(cells.patterns.lags.max())
    size = len(reader.alphabet.known)
    table = np.append(
        np.arange(size) if reader.view.group_of is None else reader.view.group_of[:size],
        [reader.shown.marker] * 2,
    )
    stream = table.astype(np.int32)[np.concatenate([np.full(reach, size, np.int8), symbols])]
    return [cells.columns_along(stream, pattern)[reach:] for pattern in range(len(cells.patterns.width))]
