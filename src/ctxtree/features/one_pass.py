"""The score of one output in one pass, where every key indexes a table. This is the usual case for DNA.

It never lists an item's cells. Each window adds what it changes in the weighted sum and in the squared
length.
"""

from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Array, Codes, Floats, Indices
from ctxtree._support.jit import ix, jit_apart, jit_bare, wide
from ctxtree.features.cell_loops import CHUNK, FIRST_CELL, UNKNOWN, Patterns
from ctxtree.features.parts import Stream
from ctxtree.features.vocabulary import Vocabulary

MOST_CODES = 2**28  # in one call, times the number of patterns


class KeyTable(NamedTuple):
    """For each key: its cell's weight, and its squared factor, which is negative if the cell is unknown."""

    patterns: Patterns
    rows: Array

    @classmethod
    def of(cls, cells: Vocabulary, weights: Array, factors: Array, of_unknown: float) -> Self:
        by_number = np.zeros((len(cells) + FIRST_CELL, 2), np.float32)
        by_number[UNKNOWN, 1] = -(of_unknown**2)
        by_number[FIRST_CELL:, 0], by_number[FIRST_CELL:, 1] = weights * factors, factors**2
        rows = by_number.take(cells.tables.direct, axis=0)
        for own, weight in zip(
            np.split(rows[:, 1], cells.patterns.origin)[1:], cells.patterns.weight, strict=True
        ):
            own[own < 0] *= weight
        rows[cells.patterns.origin - 1] = 0  # a key of markers alone, which stands for no window
        return cls(cells.patterns, rows)

    def sums(self, stream: Stream, values: Floats) -> Floats:
        """Each item's weighted sum and squared length. `values[n]` is the value of a count n."""
        sums, steps = np.zeros((len(stream.spans), 2)), np.diff([values, values**2]).T.copy()
        seen = np.zeros((self.patterns.marker + 1) ** self.patterns.width.max() + 1, np.int32)
        _add(
            self.patterns, self.rows, stream.codes, stream.spans, steps, seen, np.empty(CHUNK, np.int32), sums
        )
        return sums


@jit_apart
def _keys(patterns: Patterns, p: int, stream: Codes, first: int, size: int, keys: Codes) -> None:
    """From 1, or 0 where there is no window. In 32 bits, so that many fit one instruction."""
    marker, targets, guards = np.int32(patterns.marker), stream[first:], stream[first - patterns.guard[p] :]
    for at in range(size):
        keys[at] = targets[at] + 1
    for place in range(1, patterns.width[p]):
        codes, factor = stream[first - patterns.lags[p, place] :], np.int32(patterns.factors[p, place])
        for at in range(size):
            keys[at] += codes[at] * factor
    for at in range(size):
        keys[at] = 0 if (targets[at] == marker) | (guards[at] == marker) else keys[at]


@jit_bare
def _add(
    patterns: Patterns,
    rows: Array,
    stream: Codes,
    spans: Indices,
    steps: Floats,
    seen: Codes,
    keys: Codes,
    sums: Floats,
) -> None:
    # A key's count in this item is how far `seen` is above `floor`, so it never needs clearing.
    floor = 0
    for p in range(len(patterns.width)):  # one at a time, so that its rows stay in the cache
        own = rows[patterns.origin[p] - 1 :]
        for item in range(len(spans)):
            total = square = 0.0
            for first in range(spans[item, 0], spans[item, 1], CHUNK):
                size = min(CHUNK, spans[item, 1] - first)
                _keys(patterns, p, stream, first, size, keys)
                # First as if every cell were new to the item, as most are: these loads wait on nothing.
                for at in range(size):
                    key = ix(np.uint32(keys[ix(at)]))
                    total, square = total + own[key, 0], square + abs(own[key, 1])
                for at in range(size):
                    key = ix(np.uint32(keys[ix(at)]))
                    count, seen[key] = wide(seen[key]) - floor, floor + 1
                    if count > 0 and own[key, 1] > 0:  # an unknown cell is new each time
                        seen[key] = floor + count + 1
                        total += own[key, 0] * (steps[ix(count), 0] - 1)
                        square += own[key, 1] * (steps[ix(count), 1] - 1)
            floor += spans[item, 1] - spans[item, 0]
            sums[item, 0] += total
            sums[item, 1] += square
