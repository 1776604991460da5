"""From a padded stream of codes to the keys of its cells, and from those to the cells' numbers.

A pattern is a list of lags, and a cell is a pattern with a symbol at each. Its key is a weighted sum of those
symbols. Where a pattern has few possible keys they index a table directly. Otherwise the weights are random
64-bit numbers and the keys go in a hash table, where two cells share one with odds below 1 in 10^13.
"""

from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Array, Codes, Flags, Floats, Indices
from ctxtree._support.jit import ix, jit_bare
from ctxtree.features import key_table

# What a look-up gives. The number of a cell is its column plus FIRST_CELL.
UNKNOWN = 0
NO_WINDOW = 1
FIRST_CELL = 2
_CHUNK = 2048  # positions at a time, so that their keys stay in the nearest cache


class Patterns(NamedTuple):
    lags: Indices  # a row for each: 0 for the target, and then its context, nearest first
    factors: Indices  # the weight of each lag in the key
    width: Indices
    guard: Indices  # there is no window where the marker stands this far back
    origin: Indices  # the key of a cell whose codes are all 0
    is_direct: Flags
    weight: Floats  # its share of an inner product
    marker: int

    def keys_along(self, stream: Codes, pattern: int, origin: int | None = None) -> Array:
        """At each position, or 0 where there is no window."""
        width = self.width[pattern]
        # Twice as many numbers of 32 bits fit one instruction.
        kind = np.int32 if self.is_direct[pattern] else np.int64
        keys = np.empty(len(stream), kind)
        guard = self.guard[pattern]
        first = max(self.lags[pattern, width - 1], guard)
        keys[:first] = 0
        _add_up_keys(
            stream,
            first,
            self.lags[pattern, :width],
            self.factors[pattern, :width].astype(kind),
            self.origin[pattern] if origin is None else origin,
            guard,
            self.marker,
            keys,
        )
        return keys


class Tables(NamedTuple):
    """The type of some keys says which of the two tables they are for."""

    direct: Codes
    hashed: Indices

    def numbers_of(self, keys: Array) -> Codes:
        if keys.dtype == np.int64:
            return key_table.numbers_of(self.hashed, keys)
        numbers = np.empty(len(keys), np.int32)
        _look_up(self.direct, keys, numbers)
        return numbers

    def set_numbers(self, keys: Array, numbers: Indices) -> None:
        """A key that is given twice keeps the later number."""
        if keys.dtype == np.int64:
            key_table.fill(self.hashed, keys, numbers)
        else:
            self.direct[keys] = numbers


@jit_bare
def _add_up_keys(
    stream: Codes,
    first: int,
    lags: Indices,
    factors: Array,
    origin: int,
    guard: int,
    marker: int,
    keys: Array,
) -> None:
    for start in range(first, len(stream), _CHUNK):
        stop = start + _CHUNK if start + _CHUNK < len(stream) else len(stream)
        for at in range(ix(start), ix(stop)):
            keys[at] = origin
        for place in range(len(lags)):
            lag = ix(lags[place])
            factor = factors[place]
            for at in range(ix(start), ix(stop)):
                keys[at] += stream[at - lag] * factor
        for at in range(ix(start), ix(stop)):
            is_absent = (stream[at] == np.int32(marker)) | (stream[at - ix(guard)] == np.int32(marker))
            keys[at] = 0 if is_absent else keys[at]


@jit_bare
def _look_up(table: Codes, keys: Codes, numbers: Codes) -> None:
    for at in range(len(keys)):
        numbers[at] = table[ix(keys[at])]
