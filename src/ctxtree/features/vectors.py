"""Counts of cells turned into the values of a vector: saturated, weighted by rarity, and scaled."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ctxtree._support.arrays import Array, Codes, Floats, Indices, bounds_of, owners_of
from ctxtree._support.jit import ix, jit_bare
from ctxtree._support.state import State, expect, stored_as
from ctxtree._support.threads import map_threads
from ctxtree.counting.windows import counted_positions, refuse_short
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.features.cell_loops import Tally
from ctxtree.features.parts import Part, Stream
from ctxtree.features.vocabulary import Vocabulary, blocks_of

T = TypeVar("T")
_BLOCK_CELLS = 2**20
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


@stored_as("Vectors")
@dataclass(frozen=True, eq=False)
class Vectors:
    """Several parts side by side."""

    vocabularies: Sequence[Vocabulary]

    @classmethod
    def of(cls, parts: Sequence[Part], items: Encoded, most_cells: int, n_jobs: int | None) -> Self:
        """The cells of the items, less the rarest if there are too many."""
        whole = list(map_threads(lambda part: Vocabulary.of(part, items), parts, n_jobs))
        # Common cells go first, which keeps their weights together in the cache.
        kept = np.argsort(-np.concatenate([own.n_holders for own in whole]), kind="stable")[:most_cells]
        spans = pairwise(bounds_of([len(own) for own in whole]))
        return cls(
            [own.take(kept[(kept >= a) & (kept < b)] - a) for own, (a, b) in zip(whole, spans, strict=True)]
        )

    @cached_property
    def bounds(self) -> Indices:
        """Where the columns of each part start."""
        return bounds_of([len(own) for own in self.vocabularies])

    @property
    def n_columns(self) -> int:
        return int(self.bounds[-1])

    @property
    def n_entries(self) -> int:
        """In the matrix of the items that the cells came from."""
        return sum(int(own.n_holders.sum()) for own in self.vocabularies)

    @property
    def alphabet(self) -> Alphabet:
        return self.vocabularies[0].reader.alphabet

    def name(self, column: int) -> str:
        number = int(np.searchsorted(self.bounds, column, side="right")) - 1
        return self.vocabularies[number].name(column - self.bounds[number])

    def refuse_short(self, items: Encoded) -> None:
        part = self.vocabularies[0].part
        reach = min(max(lags, default=0) for own in self.vocabularies for lags in own.part.contexts)
        refuse_short(items, counted_positions(items, [reach], part.start), part.start)

    def by_block(self, job: Callable[[Encoded], T], items: Encoded, n_jobs: int | None) -> Iterator[T]:
        """A job's results for consecutive items, whose counts fit the cache."""
        parts = ((len(own.patterns.width), own.part.both_strands) for own in self.vocabularies)
        size = _BLOCK_CELLS // max(n_patterns * (1 + doubled) for n_patterns, doubled in parts)
        return map_threads(job, blocks_of(items, size), n_jobs if items.size > size else None)

    def whole_matrix(self, items: Encoded, n_jobs: int | None) -> Any:
        return sparse.vstack(list(self.by_block(self.matrix, items, n_jobs)), "csr")

    def rows(self, number: int, stream: Stream) -> Rows:
        """One part. A window whose cell has no column adds to the length as a cell of its own would."""
        own = self.vocabularies[number]
        part, tally, (factors, of_unknown) = own.part, own.tally(stream), self.factors[number]
        values, squares = np.empty(len(tally.counts), np.float32), np.zeros(len(stream.spans))
        _weigh(tally, values_up_to(tally.counts.max(initial=0), part), factors, values, squares)
        _scale(tally.bounds, scales_of(part, squares + tally.n_unknown * of_unknown**2, stream), values)
        return Rows(tally.bounds, tally.columns, values, tally.counts)

    def matrix(self, items: Encoded) -> Any:
        """The whole vectors of a block of items, as a CSR array."""
        parts = []
        for number, own in enumerate(self.vocabularies):
            rows = self.rows(number, own.reader.stream(items))
            bounds = rows.bounds.astype(np.int32)
            parts.append(sparse.csr_array((rows.values, rows.columns, bounds), (len(items), len(own))))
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
        parts = list(state["vocabularies"])
        expect(parts and all(isinstance(own, Vocabulary) for own in parts), "it has no cells")
        expect(len({own.reader.alphabet for own in parts}) == 1, "its parts have different alphabets")
        return cls(parts)

    @cached_property
    def factors(self) -> list[tuple[NDArray[np.float32], float]]:
        """For each part: what multiplies the value of each cell, and of one that has no column."""
        result = []
        for own in self.vocabularies:
            rarity = (1 + np.log((1 + own.n_items) / (1 + np.append(own.n_holders, 1)))) ** own.part.idf
            shares = np.sqrt(own.patterns.weight)[own.pattern]
            result.append(((rarity[:-1] * shares).astype(np.float32), float(rarity[-1])))
        return result


def values_up_to(count: int, part: Part) -> Floats:
    """The value of each count from 0."""
    return np.concatenate([[0], _VALUE_OF[part.values](np.arange(1.0, count + 1))])


def scales_of(part: Part, squares: Floats, stream: Stream) -> Floats:
    """What multiplies each item's values, given the sum of their squares."""
    sizes = np.sqrt(squares) if part.norm == "unit" else np.ones(len(squares))
    if part.norm == "length":
        sizes = _VALUE_OF[part.values](np.maximum(stream.n_windows, 1.0))
    return math.sqrt(part.weight) / np.where(sizes > 0, sizes, 1)


@jit_bare
def _weigh(tally: Tally, listed: Floats, factors: Array, values: Array, squares: Floats) -> None:
    for item in range(len(squares)):
        total = 0.0
        for entry in range(ix(tally.bounds[item]), ix(tally.bounds[item + 1])):
            values[entry] = value = listed[ix(tally.counts[entry])] * factors[ix(tally.columns[entry])]
            total += value * value
        squares[item] = total


@jit_bare
def _scale(bounds: Indices, scales: Floats, values: Array) -> None:
    for item in range(len(scales)):
        scale = scales[item]
        for entry in range(ix(bounds[item]), ix(bounds[item + 1])):
            values[entry] *= scale
