"""The score of one output in one pass, where every key indexes a table. This is the usual case for DNA.

It never lists an item's cells. Each window adds what it changes in the weighted sum and in the squared
length.
"""

from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Array, Codes, Floats, Indices
from ctxtree._support.jit import ix, jit_apart, jit_bare, wide
from ctxtree.features.cell_loops import CHUNK, Patterns
from ctxtree.features.parts import Stream
from ctxtree.features.patterns import keys_of, n_direct_keys
from ctxtree.features.vectors import Factors
from ctxtree.features.vocabulary import Vocabulary

MOST_CODES = 2**28  # in one call, times the number of patterns, so that `seen` fits 32 bits


class KeyTable(NamedTuple):
    """For each key: its cell's weight, and its squared factor, which is negative if the cell is unknown."""

    patterns: Patterns
    rows: Array

    @classmethod
    def of(cls, vocabulary: Vocabulary, weights: Array, factors: Factors) -> Self:
        patterns = vocabulary.patterns
        rows = np.zeros((n_direct_keys(patterns), 2), np.float32)
        of_unknown = np.float32(-(factors.of_unknown**2))
        for of_pattern, weight in zip(np.split(rows, patterns.origin)[1:], patterns.weight, strict=True):
            of_pattern[:, 1] = of_unknown * weight
        keys = keys_of(patterns, vocabulary.pattern, vocabulary.symbols)
        rows[keys, 0] = weights * factors.of_cells
        rows[keys, 1] = factors.of_cells**2
        rows[patterns.origin - 1] = 0  # a key of markers alone, which stands for no window
        return cls(patterns, rows)

    def sums(self, stream: Stream, values: Floats) -> Floats:
        """Each item's weighted sum and squared length. `values[n]` is the value of a count n."""
        sums = np.zeros((len(stream.spans), 2))
        steps = np.diff([values, values**2]).T.copy()
        seen = np.zeros((self.patterns.marker + 1) ** self.patterns.width.max() + 1, np.int32)
        keys = np.empty(CHUNK, np.int32)
        _add(self.patterns, self.rows, stream.codes, stream.spans, steps, seen, keys, sums)
        return sums


@jit_apart
def _keys(patterns: Patterns, p: int, stream: Codes, first: int, size: int, keys: Codes) -> None:
    """From 1, or 0 where there is no window. In 32 bits, so that many fit one instruction."""
    marker = np.int32(patterns.marker)
    targets = stream[first:]
    guards = stream[first - patterns.guard[p] :]
    for at in range(size):
        keys[at] = targets[at] + 1
    for place in range(1, patterns.width[p]):
        codes = stream[first - patterns.lags[p, place] :]
        factor = np.int32(patterns.factors[p, place])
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
        table = rows[patterns.origin[p] - 1 :]
        for item in range(len(spans)):
            total = square = 0.0
            for first in range(spans[item, 0], spans[item, 1], CHUNK):
                size = min(CHUNK, spans[item, 1] - first)
                _keys(patterns, p, stream, first, size, keys)
                # First as if every cell were new to the item, as most are: these loads wait on nothing.
                for at in range(size):
                    key = ix(np.uint32(keys[ix(at)]))
                    total += table[key, 0]
                    square += abs(table[key, 1])
                for at in range(size):
                    key = ix(np.uint32(keys[ix(at)]))
                    count = wide(seen[key]) - floor
                    seen[key] = floor + 1
                    if count > 0 and table[key, 1] > 0:  # an unknown cell is new each time
                        seen[key] = floor + count + 1
                        total += table[key, 0] * (steps[ix(count), 0] - 1)
                        square += table[key, 1] * (steps[ix(count), 1] - 1)
            floor += spans[item, 1] - spans[item, 0]
            sums[item, 0] += total
            sums[item, 1] += square
