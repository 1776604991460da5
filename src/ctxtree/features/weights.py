"""A tree of weights: each cell has a weight for each output, and an item's score is a sum over its cells."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ctxtree._support.arrays import Array, Codes, Floats, Indices
from ctxtree._support.checks import check_number
from ctxtree._support.jit import ix, jit_bare
from ctxtree._support.state import State, expect, stored_array, stored_as, stored_bounds
from ctxtree._support.threads import map_threads
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.features.contributions import contributions
from ctxtree.features.one_pass import MOST_CODES, KeyTable
from ctxtree.features.vectors import Rows, Vectors, scales_of, values_up_to
from ctxtree.features.vocabulary import blocks_of

# Stored numbers past these could overflow a score.
_LARGEST = 1e30
_LARGEST_FLOAT64 = 1e200
_MOST_UNPACKED = 2**21  # weights; a larger table with several outputs gets a byte for each
_FEWEST_PACKED_OUTPUTS = 4  # each cell has a scale of four bytes too, so fewer would save little
_LARGEST_BYTE = 127
_ONE_PASS_SYMBOLS = 2**18  # in a block; less than one block is scored without threads


@stored_as("DenseWeights")
@dataclass(frozen=True, eq=False)
class DenseWeights:
    """The weights of cell c are `table[c] * scales[c]`."""

    table: Array  # (cells, outputs), of float32 or int8
    scales: NDArray[np.float32]

    @classmethod
    def of(cls, weights: Array) -> Self:
        if weights.size <= _MOST_UNPACKED or weights.shape[1] < _FEWEST_PACKED_OUTPUTS:
            return cls(np.ascontiguousarray(weights, np.float32), np.ones(len(weights), np.float32))
        scales = (np.maximum(weights.max(axis=1), -weights.min(axis=1)) / _LARGEST_BYTE).astype(np.float32)
        steps = weights / np.where(scales > 0, scales, 1)[:, None]
        return cls(np.rint(steps, out=steps).astype(np.int8, order="C"), scales)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.table.shape

    def add(self, rows: Rows, first: int, scores: Floats) -> None:
        """Add the scores of one part, whose columns start at `first`."""
        if self.shape[1] == 1 and self.table.dtype == np.float32:
            _add_one(rows, self.table[first:, 0], scores)
        else:
            _add_dense(rows, self.table[first:], self.scales[first:], scores)

    def combined(self, shares: Floats, columns: Array | slice) -> Floats:
        """The weights of some cells in a weighted sum of the outputs."""
        return np.asarray(np.einsum("ij,j->i", self.table[columns], shares) * self.scales[columns])

    def _state(self) -> State:
        return {"table": self.table, "scales": self.scales}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        is_packed = isinstance(state["table"], np.ndarray) and state["table"].dtype == np.int8
        dtype = np.int8 if is_packed else np.float32
        table = stored_array(state["table"], dtype, (None, None), -_LARGEST, _LARGEST)
        low, high = (0, _LARGEST) if is_packed else (1, 1)
        return cls(table, stored_array(state["scales"], np.float32, (len(table),), low, high))


@stored_as("SparseWeights")
@dataclass(frozen=True, eq=False)
class SparseWeights:
    """The weights of cell c are `shared`, plus row c of a CSR matrix."""

    bounds: Indices
    outputs: Codes
    values: NDArray[np.float32]
    shared: Floats

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.bounds) - 1, len(self.shared)

    def add(self, rows: Rows, first: int, scores: Floats) -> None:
        _add_sparse(rows, self.bounds[first:], self.outputs, self.values, self.shared, scores)

    def combined(self, shares: Floats, columns: Array | slice) -> Floats:
        from scipy import sparse

        chosen = sparse.csr_array((self.values, self.outputs, self.bounds), self.shape)[columns]
        return np.asarray(chosen @ shares + self.shared @ shares)

    def _state(self) -> State:
        return {"bounds": self.bounds, "outputs": self.outputs, "values": self.values, "shared": self.shared}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        shared = stored_array(state["shared"], np.float64, (None,), -_LARGEST, _LARGEST)
        outputs = stored_array(state["outputs"], np.int32, (None,), 0, len(shared) - 1)
        values = stored_array(state["values"], np.float32, outputs.shape, -_LARGEST, _LARGEST)
        return cls(stored_bounds(state["bounds"], len(outputs)), outputs, values, shared)


@stored_as("WeightTree")
@dataclass(frozen=True, eq=False)
class WeightTree:
    """Scores are `scale * vector @ weights + intercepts`. The scale keeps large targets out of float32."""

    vectors: Vectors
    weights: DenseWeights | SparseWeights
    intercepts: Floats
    scale: float = 1.0

    @property
    def alphabet(self) -> Alphabet:
        return self.vectors.alphabet

    @property
    def n_outputs(self) -> int:
        return len(self.intercepts)

    def scores(self, items: Encoded, n_jobs: int | None = -1) -> Floats:
        self.vectors.refuse_short(items)
        if self._key_tables:
            n_threads = n_jobs if items.size > _ONE_PASS_SYMBOLS else None
            blocks = map_threads(self._in_one_pass, blocks_of(items, _ONE_PASS_SYMBOLS), n_threads)
        else:
            blocks = self.vectors.by_block(self._block_scores, items, n_jobs)
        return np.concatenate(list(blocks))

    def cell_weights(self, shares: Floats, columns: Array) -> Floats:
        """Those of some cells in a weighted sum of the outputs."""
        return self.scale * self.weights.combined(shares, columns)

    def contributions(self, item: Encoded, shares: Floats) -> tuple[Floats, float]:
        weights, rest = contributions(self.vectors, partial(self.cell_weights, shares), item)
        return weights, rest + float(self.intercepts @ shares)

    @cached_property
    def _key_tables(self) -> list[KeyTable]:
        """One for each part, or none if this tree cannot be scored in one pass."""
        vocabularies = self.vectors.vocabularies
        if self.n_outputs > 1 or not all(vocabulary.patterns.is_direct.all() for vocabulary in vocabularies):
            return []
        weights = np.split(self.weights.combined(np.ones(1), slice(None)), self.vectors.bounds[1:-1])
        return list(map(KeyTable.of, vocabularies, weights, self.vectors.factors))

    def _in_one_pass(self, items: Encoded) -> Floats:
        scores = np.zeros(len(items))
        for vocabulary, table in zip(self.vectors.vocabularies, self._key_tables, strict=True):
            stream = vocabulary.reader.stream(items)
            if len(stream.codes) > MOST_CODES // len(vocabulary.patterns.width):
                return self._block_scores(items)
            values = values_up_to(stream.n_windows.max(initial=0), vocabulary.part)
            totals, squares = table.sums(stream, values).T
            scores += totals * scales_of(vocabulary.part, squares, stream)
        return np.asarray(self.scale * scores[:, None] + self.intercepts)

    def _block_scores(self, items: Encoded) -> Floats:
        scores = np.zeros((len(items), self.n_outputs))
        for number, vocabulary in enumerate(self.vectors.vocabularies):
            rows = self.vectors.rows(number, vocabulary.reader.stream(items))
            self.weights.add(rows, self.vectors.bounds[number], scores)
        return self.scale * scores + self.intercepts

    def _state(self) -> State:
        return {
            "vectors": self.vectors,
            "weights": self.weights,
            "intercepts": self.intercepts,
            "scale": self.scale,
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        vectors = state["vectors"]
        weights = state["weights"]
        expect(
            isinstance(vectors, Vectors) and isinstance(weights, DenseWeights | SparseWeights),
            "it has no weights",
        )
        intercepts = stored_array(
            state["intercepts"], np.float64, (None,), -_LARGEST_FLOAT64, _LARGEST_FLOAT64
        )
        expect(weights.shape == (vectors.n_columns, len(intercepts)), "its weights do not match its cells")
        return cls(vectors, weights, intercepts, check_number("scale", state["scale"], 0, _LARGEST_FLOAT64))


@jit_bare
def _add_one(rows: Rows, weights: Array, scores: Floats) -> None:
    for item in range(len(scores)):
        total = 0.0
        for entry in range(ix(rows.bounds[item]), ix(rows.bounds[item + 1])):
            total += np.float64(rows.values[entry]) * weights[ix(rows.columns[entry])]
        scores[item, 0] += total


@jit_bare
def _add_dense(rows: Rows, table: Array, scales: Array, scores: Floats) -> None:
    for item in range(len(scores)):
        for entry in range(ix(rows.bounds[item]), ix(rows.bounds[item + 1])):
            cell = ix(rows.columns[entry])
            value = np.float64(rows.values[entry]) * scales[cell]
            for output in range(scores.shape[1]):
                scores[ix(item), ix(output)] += value * table[cell, ix(output)]


@jit_bare
def _add_sparse(
    rows: Rows, bounds: Indices, outputs: Codes, values: Array, shared: Floats, scores: Floats
) -> None:
    for item in range(len(scores)):
        total = 0.0
        for entry in range(ix(rows.bounds[item]), ix(rows.bounds[item + 1])):
            cell = ix(rows.columns[entry])
            value = np.float64(rows.values[entry])
            total += value
            for at in range(ix(bounds[cell]), ix(bounds[cell + ix(1)])):
                scores[ix(item), ix(outputs[at])] += value * values[at]
        for output in range(len(shared)):
            scores[item, output] += total * shared[output]
