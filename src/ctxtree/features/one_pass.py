"""The score of one output in one pass, where every key indexes a table. This is the usual case for DNA.

It never lists an item's cells. Each window adds what it changes in the weighted sum and in the squared
length.
"""

from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Array, Codes, Floats, Indices
from ctxtree._support.jit import ix, jit_bare
from ctxtree.features.keys import Patterns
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
        patterns = self.patterns
        sums = np.zeros((len(stream.spans), 2))
        steps = np.diff([values, values**2]).T.copy()
        seen = np.zeros((patterns.marker + 1) ** patterns.width.max() + 1, np.int32)
        # One pattern at a time, so that its rows stay in the cache.
        for pattern, origin in enumerate(patterns.origin):
            keys = patterns.keys_along(stream.codes, pattern, origin=1)
            _add(keys, self.rows[origin - 1 :], stream.spans, steps, pattern * len(keys), seen, sums)
        return sums


@jit_bare
def _add(
    keys: Codes, rows: Array, spans: Indices, steps: Floats, n_before: int, seen: Codes, sums: Floats
) -> None:
    """Overwrites `keys`. `seen` only ever rises, by less than an item's length, so it needs no clearing."""
    for item in range(len(spans)):
        first = repeats_stop = ix(spans[item, 0])
        once = np.int32(n_before + spans[item, 0] + 1)  # what `seen` has for a key that this item has once
        total = square = 0.0
        # First as if every cell were new to the item, as most are. Repeats are set aside without a branch.
        for at in range(first, ix(spans[item, 1])):
            key = ix(np.uint32(keys[at]))
            total += rows[key, 0]
            square += abs(rows[key, 1])
            keys[repeats_stop] = key
            repeats_stop += ix(seen[key] == once)
            seen[key] = once
        for at in range(first, repeats_stop):
            key = ix(np.uint32(keys[at]))
            if rows[key, 1] > 0:  # an unknown cell is new each time
                seen[key] += 1
                n_earlier = ix(seen[key] - once)
                total += rows[key, 0] * (steps[n_earlier, 0] - 1)
                square += rows[key, 1] * (steps[n_earlier, 1] - 1)
        sums[item, 0] += total
        sums[item, 1] += square
