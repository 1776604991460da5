"""The style of a text, as verification measures it: the Delta's scores, averaged over pieces."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ctxtree._support.arrays import Floats, Indices, bounds_of, owners_of
from ctxtree.data.alphabet import Encoded
from ctxtree.data.stretches import stretches
from ctxtree.distances.delta import WORDS, CommonCells
from ctxtree.features.parts import Part
from ctxtree.features.vectors import Vectors

_WORDS_AND_PAIRS = Part(((1,),), every_depth=True, words="letters", values="counts", norm="length")
# How many cells of each kind count. The commonest words and signs carry style, and rarer ones the topic.
_KINDS = ((WORDS, 200), (_WORDS_AND_PAIRS, 2000))
# Candidate cells come from the pieces' beginnings: so many symbols in all, and at least so many of each.
_SAMPLE_SYMBOLS = 500_000
_SHORTEST_SAMPLE = 500
_CANDIDATES_PER_CELL = 3
_ADDED_SPREAD = 1e-6  # so that a departure counts even from a rate that never varied
_LARGEST_SCORE = 6  # in standard deviations, so that no one word outweighs the rest

_SHORTEST_PIECE = 1000
_LONGEST_PIECE = 16_000
_MOST_PIECES = 20  # of one text


def piece_length_for(shortest_text: float) -> int:
    """The shortest piece, doubled for as long as it fits. So texts of about one length share their pieces."""
    doublings = int(np.log2(shortest_text / _SHORTEST_PIECE))
    return int(np.clip(2**doublings * _SHORTEST_PIECE, _SHORTEST_PIECE, _LONGEST_PIECE))


@dataclass(frozen=True, eq=False)
class StyleSpace:
    """Standardised rates of common words. A text is the mean of its pieces, so length does not favour it."""

    cells_by_kind: list[CommonCells]
    piece_length: int

    @classmethod
    def fit(cls, texts: Encoded, piece_length: int, n_jobs: int | None) -> tuple[Self, Floats]:
        """The space in which these texts have equal weight, and their styles."""
        pieces, text_of = _pieces(texts, piece_length)
        sample = pieces.beginnings(max(_SAMPLE_SYMBOLS // len(pieces), _SHORTEST_SAMPLE))
        weights = 1 / np.bincount(text_of)[text_of]
        cells_by_kind = []
        scores = []
        for part, n_cells in _KINDS:
            candidates = Vectors.of([part], sample, _CANDIDATES_PER_CELL * n_cells, n_jobs)
            cells, roots = CommonCells.fit(
                candidates, pieces, n_cells, n_jobs, weights=weights, added_spread=_ADDED_SPREAD
            )
            cells_by_kind.append(cells)
            scores.append(cells.standardised(roots, _LARGEST_SCORE))
        return cls(cells_by_kind, piece_length), _means_by_text(np.hstack(scores), text_of)

    def styles(self, texts: Encoded, n_jobs: int | None) -> Floats:
        """A row for each text."""
        pieces, text_of = _pieces(texts, self.piece_length)
        scores = [
            cells.standardised(cells.roots(pieces, n_jobs), _LARGEST_SCORE) for cells in self.cells_by_kind
        ]
        return _means_by_text(np.hstack(scores), text_of)


def _pieces(texts: Encoded, length: int) -> tuple[Encoded, Indices]:
    """Pieces of up to twice the length, spread evenly over each text; and the text that each is from."""
    n_pieces = np.clip(texts.lengths // length, 1, _MOST_PIECES)
    piece_bounds = bounds_of(n_pieces)
    text_of = owners_of(piece_bounds)
    place_in_text = np.arange(len(text_of)) - piece_bounds[text_of]
    step = (texts.lengths // n_pieces)[text_of]
    text_bounds = bounds_of(texts.lengths)
    starts = text_bounds[text_of] + place_in_text * step
    # A text in several parts is read straight through, as one sequence.
    joined = Encoded(texts.alphabet, texts.codes, text_bounds, np.arange(len(text_bounds)))
    return stretches(joined, starts, starts + np.minimum(step, 2 * length)), text_of


def _means_by_text(scores: Floats, text_of: Indices) -> Floats:
    n_pieces = np.bincount(text_of)
    return np.asarray(np.add.reduceat(scores, bounds_of(n_pieces)[:-1]) / n_pieces[:, None])
