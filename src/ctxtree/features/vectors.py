"""Counts of cells turned into the values of a vector: saturated, weighted by rarity, and scaled."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from ctxtree._support.arrays import Array, Codes, Floats, Indices, bounds_of, owners_of
from ctxtree._support.jit import ix, jit_bare
from ctxtree._support.state import State, expect, stored_as
from ctxtree._support.threads import map_threads
from ctxtree._support.types import SparseMatrix
from ctxtree.counting.windows import counted_positions, refuse_short
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.features.cell_loops import Tally
from ctxtree.features.parts import Part, Stream
from ctxtree.features.vocabulary import Vocabulary, blocks_of

T = TypeVar("T")
_BLOCK_CELLS = 2**20  # windows in a block, over all of a part's patterns
_VALUE_OF: dict[str, Callable[[Array], Array]] = {
    "counts": lambda n: n,
    "roots": np.sqrt,
    "logs": lambda n: 1 + np.log(n),
    "presence": np.ones_like,
}


class Rows(NamedTuple):
    """One part of some items' vectors, as a CSR matrix."""

    bounds: Indices
    columns: Codes
    values: NDArray[np.float32]
    counts: Codes


class Factors(NamedTuple):
    """What multiplies the value of each cell of one part, and of a cell that has no column."""

    of_cells: NDArray[np.float32]
    of_unknown: float


@stored_as("Vectors")
@dataclass(frozen=True, eq=False)
class Vectors:
    """Several parts side by side."""

    vocabularies: Sequence[Vocabulary]

    @classmethod
    def of(cls, parts: Sequence[Part], items: Encoded, most_cells: int, n_jobs: int | None) -> Self:
        """The cells of the items, less the rarest if there are too many."""
        whole = list(map_threads(lambda part: Vocabulary.of(part, items), parts, n_jobs))
        frequencies = np.concatenate([vocabulary.n_holders for vocabulary in whole])
        kept = np.argsort(-frequencies, kind="stable")[:most_cells]
        spans = pairwise(bounds_of([len(vocabulary) for vocabulary in whole]))
        vocabularies = []
        for vocabulary, (first, stop) in zip(whole, spans, strict=True):
            columns = kept[(kept >= first) & (kept < stop)] - first
            # By pattern and then by frequency, so that cells that are met together share the cache.
            by_pattern = np.argsort(vocabulary.pattern[columns].astype(np.int16), kind="stable")
            vocabularies.append(vocabulary.take(columns[by_pattern]))
        return cls(vocabularies)

    @cached_property
    def bounds(self) -> Indices:
        """Where the columns of each part start."""
        return bounds_of([len(vocabulary) for vocabulary in self.vocabularies])

    @property
    def n_columns(self) -> int:
        return int(self.bounds[-1])

    @property
    def n_entries(self) -> int:
        """In the matrix of the items that the cells came from."""
        return sum(int(vocabulary.n_holders.sum()) for vocabulary in self.vocabularies)

    @property
    def alphabet(self) -> Alphabet:
        return self.vocabularies[0].reader.alphabet

    def name(self, column: int) -> str:
        number = int(np.searchsorted(self.bounds, column, side="right")) - 1
        return self.vocabularies[number].name(column - self.bounds[number])

    def refuse_short(self, items: Encoded) -> None:
        part = self.vocabularies[0].part
        contexts = [lags for vocabulary in self.vocabularies for lags in vocabulary.part.contexts]
        reach = min(max(lags, default=0) for lags in contexts)
        refuse_short(items, counted_positions(items, [reach], part.start), part.start)

    def by_block(self, job: Callable[[Encoded], T], items: Encoded, n_jobs: int | None) -> Iterator[T]:
        """A job's results for consecutive items, whose counts fit the cache."""
        size = _BLOCK_CELLS // max(map(_windows_per_symbol, self.vocabularies))
        return map_threads(job, blocks_of(items, size), n_jobs if items.size > size else None)

    def whole_matrix(self, items: Encoded, n_jobs: int | None) -> SparseMatrix:
        from scipy import sparse

        return sparse.vstack(list(self.by_block(self.matrix, items, n_jobs)), "csr")

    def rows(self, number: int, stream: Stream) -> Rows:
        """One part. A window whose cell has no column adds to the length as a new cell would."""
        vocabulary = self.vocabularies[number]
        factors = self.factors[number]
        tally = vocabulary.tally(stream)
        value_of_count = values_up_to(tally.counts.max(initial=0), vocabulary.part)
        values = np.empty(len(tally.counts), np.float32)
        squares = np.zeros(len(stream.spans))
        _weigh(tally, value_of_count, factors.of_cells, values, squares)
        squares += tally.n_unknown * factors.of_unknown**2
        _scale(tally.bounds, scales_of(vocabulary.part, squares, stream), values)
        return Rows(tally.bounds, tally.columns, values, tally.counts)

    def matrix(self, items: Encoded) -> SparseMatrix:
        """The whole vectors of a block of items, as a CSR array."""
        from scipy import sparse

        parts = []
        for number, vocabulary in enumerate(self.vocabularies):
            rows = self.rows(number, vocabulary.reader.stream(items))
            arrays = (rows.values, rows.columns, rows.bounds.astype(np.int32))
            parts.append(sparse.csr_array(arrays, (len(items), len(vocabulary))))
        return sparse.hstack(parts, "csr") if len(parts) > 1 else parts[0]

    def dense_matrix(self, items: Encoded) -> Floats:
        """The whole vectors of a block of items, for parts that have few cells."""
        dense = np.zeros((len(items), self.n_columns))
        for number, vocabulary in enumerate(self.vocabularies):
            rows = self.rows(number, vocabulary.reader.stream(items))
            dense[owners_of(rows.bounds), self.bounds[number] + rows.columns] = rows.values
        return dense

    def _state(self) -> State:
        return {"vocabularies": self.vocabularies}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        vocabularies = list(state["vocabularies"])
        expect(vocabularies and all(isinstance(each, Vocabulary) for each in vocabularies), "it has no cells")
        alphabets = {vocabulary.reader.alphabet for vocabulary in vocabularies}
        expect(len(alphabets) == 1, "its parts have different alphabets")
        return cls(vocabularies)

    @cached_property
    def factors(self) -> list[Factors]:
        return [_factors_of(vocabulary) for vocabulary in self.vocabularies]


def _factors_of(vocabulary: Vocabulary) -> Factors:
    frequencies = np.append(vocabulary.n_holders, 1)  # the last is for a cell that has no column
    rarity = (1 + np.log((1 + vocabulary.n_items) / (1 + frequencies))) ** vocabulary.part.idf
    shares = np.sqrt(vocabulary.patterns.weight).take(vocabulary.pattern)
    return Factors((rarity[:-1] * shares).astype(np.float32), float(rarity[-1]))


def _windows_per_symbol(vocabulary: Vocabulary) -> int:
    n_strands = 2 if vocabulary.part.both_strands else 1
    return n_strands * len(vocabulary.patterns.width)


def values_up_to(count: int, part: Part) -> Floats:
    """The value of each count from 0."""
    return np.concatenate([[0], _VALUE_OF[part.values](np.arange(1.0, count + 1))])


def scales_of(part: Part, squares: Floats, stream: Stream) -> Floats:
    """What multiplies each item's values, given the sum of their squares."""
    if part.norm == "unit":
        sizes = np.sqrt(squares)
    elif part.norm == "length":
        sizes = _VALUE_OF[part.values](np.maximum(stream.n_windows, 1.0))
    elif part.norm == "root":
        sizes = np.sqrt(stream.n_windows)
    else:
        sizes = np.ones(len(squares))
    return math.sqrt(part.weight) / np.where(sizes > 0, sizes, 1)


@jit_bare
def _weigh(tally: Tally, value_of_count: Floats, factors: Array, values: Array, squares: Floats) -> None:
    for item in range(len(squares)):
        total = 0.0
        for entry in range(ix(tally.bounds[item]), ix(tally.bounds[item + 1])):
            values[entry] = value = (
                value_of_count[ix(tally.counts[entry])] * factors[ix(tally.columns[entry])]
            )
            total += value * value
        squares[item] = total


@jit_bare
def _scale(bounds: Indices, scales: Floats, values: Array) -> None:
    for item in range(len(scales)):
        scale = scales[item]
        for entry in range(ix(bounds[item]), ix(bounds[item + 1])):
            values[entry] *= scale
