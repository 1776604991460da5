"""Rough distances between molecules from the short words that they share, for pairs that were not aligned."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree.data.alphabet import Encoded
from ctxtree.features.parts import Part
from ctxtree.features.vectors import Vectors

_WORD_LENGTHS = {"dna": 8, "protein": 3}
_BLOCK = 1000  # items that are compared at a time


@dataclass(frozen=True, eq=False)
class Words:
    """The words of some known items."""

    known: Encoded
    vectors: Vectors
    n_jobs: int | None

    @classmethod
    def of(cls, known: Encoded, n_jobs: int | None) -> Self:
        lags = tuple(range(1, _WORD_LENGTHS[known.alphabet.kind]))
        part = Part((lags,), both_strands=known.alphabet.traits.stranded)
        return cls(known, Vectors.of([part], known, known.size * 2, n_jobs), n_jobs)

    def distances(self, items: Encoded) -> Floats:
        """To each known item: the share of changed symbols that would leave so many words in common."""
        rows = self.vectors.whole_matrix(items, self.n_jobs)
        columns = self.vectors.whole_matrix(self.known, self.n_jobs)
        cosines = (rows @ columns.T).toarray().astype(float).clip(0, 1)
        return np.asarray(1 - cosines ** (1 / _WORD_LENGTHS[items.alphabet.kind]))

    def nearest(self, items: Encoded) -> tuple[Indices, Floats]:
        """For each item, the nearest known one and the distance."""
        nearest = np.empty(len(items), np.int64)
        least = np.empty(len(items))
        for first in range(0, len(items), _BLOCK):
            distances = self.distances(items.slice(first, first + _BLOCK))
            nearest[first : first + _BLOCK] = distances.argmin(axis=1)
            least[first : first + _BLOCK] = distances.min(axis=1)
        return nearest, least
