"""A centred distance as a function of pairs, which two collections, stores and Dask need."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree.data.alphabet import Encoded
from ctxtree.distances.centring import centre, root_of
from ctxtree.tiles.blocks import Blocks, Measure
from ctxtree.tiles.runner import compute_tiles, matrix

MOST_CENTRED_EXACTLY = 2000  # distinct items, whose matrix is small enough to send to every worker
BLOCK_SIZE = 256
# Past that, so many items say how like the others each one is, to within a sixteenth of the spread.
_N_REFERENCES = 256


def centred_measure(similarity: Measure, items: Encoded, apart: bool, n_jobs: int | None) -> Measure:
    """For any of these distinct items. `similarity` adds up how well each of a pair matches the other."""
    numbering = _Numbering.of(items)
    if len(items) <= MOST_CENTRED_EXACTLY:
        return _Lookup(numbering, centre(matrix(similarity, items, None, n_jobs) / 2, apart))
    # Digests are as good as a random order, and do not depend on the order of the items.
    references = numbering.numbers[:_N_REFERENCES]
    to_self = _diagonal(similarity, items, n_jobs)
    sums = matrix(similarity, items, items.take(references), n_jobs).sum(axis=1)
    typical = sums / len(references)
    typical[references] = (sums[references] - to_self[references]) / (len(references) - 1)
    # The nearest pair is not known, but no pair is more alike than an item and itself.
    return _Centred(numbering, similarity, typical, float((to_self - 2 * typical).max()))


class _Numbering(NamedTuple):
    """It knows items by their digests, so that a measure need not carry them."""

    digests: Indices  # in rising order
    numbers: Indices  # of the item that has each

    @classmethod
    def of(cls, items: Encoded) -> Self:
        digests = items.digests()
        order = np.argsort(digests)
        return cls(digests[order], order)

    def numbers_of(self, items: Encoded) -> Indices:
        return self.numbers[np.searchsorted(self.digests, items.digests())]


@dataclass(frozen=True, eq=False)
class _Lookup:
    numbering: _Numbering
    distances: Floats
    block_size: int = BLOCK_SIZE

    def prepare(self, items: Encoded) -> Indices:
        return self.numbering.numbers_of(items)

    def compare(self, rows: Indices, columns: Indices) -> Floats:
        return self.distances[np.ix_(rows, columns)]


class _Block(NamedTuple):
    numbers: Indices
    prepared: object


@dataclass(frozen=True, eq=False)
class _Centred:
    numbering: _Numbering
    similarity: Measure
    typical: Floats  # how like the others each item is
    top: float  # the centred similarity that is distance 0

    @property
    def block_size(self) -> int:
        return self.similarity.block_size

    def prepare(self, items: Encoded) -> _Block:
        return _Block(self.numbering.numbers_of(items), self.similarity.prepare(items))

    def compare(self, rows: _Block, columns: _Block) -> Floats:
        squares = self.top + np.add.outer(self.typical[rows.numbers], self.typical[columns.numbers])
        squares -= self.similarity.compare(rows.prepared, columns.prepared)
        squares[rows.numbers[:, None] == columns.numbers] = 0
        return root_of(squares)


def _diagonal(similarity: Measure, items: Encoded, n_jobs: int | None) -> Floats:
    diagonal = np.empty(len(items))

    def place(rows: slice, columns: slice, tile: Floats) -> None:
        diagonal[rows] = tile.diagonal()

    blocks = Blocks.of(items, similarity.block_size)
    compute_tiles(similarity, blocks, None, place, wanted=np.eye(len(blocks), dtype=bool), n_jobs=n_jobs)
    return diagonal
