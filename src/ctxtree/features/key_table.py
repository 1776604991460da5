"""A hash table from 64-bit keys, which must be well mixed already, to positive numbers.

Each row is a key and its number, or 0 for none. The rows are a power of two, and at most half are in use.
"""

import numpy as np

from ctxtree._support.arrays import Codes, Indices, compilable
from ctxtree._support.jit import ix, jit_bare, jit_part
from ctxtree._support.simd import prefetch

EMPTY = 0
_AHEAD = 16  # keys whose rows are asked for early, so that their cache misses overlap


def key_table(keys: Indices, numbers: Indices, room: int = 0) -> Indices:
    """A table of these keys, with room for so many more."""
    table = np.zeros((2 << max(len(keys) + room, 1).bit_length(), 2), np.int64)
    if len(keys):  # loading a compiled function slows the start of a command
        fill(table, compilable(keys), numbers)
    return table


@jit_part
def row_of(table: Indices, key: int) -> int:
    """The row that holds a key, or the empty one that would."""
    mask = len(table) - 1
    row = key >> 32 & mask
    while (table[ix(row), 0] != key) & (table[ix(row), 1] != EMPTY):
        row = row + 1 & mask
    return row


@jit_bare
def fill(table: Indices, keys: Indices, numbers: Indices) -> None:
    for at in range(len(keys)):
        row = ix(row_of(table, keys[at]))
        table[row, 0] = keys[at]
        table[row, 1] = numbers[at]


def numbers_of(table: Indices, keys: Indices) -> Codes:
    numbers = np.empty(len(keys), np.int32)
    _look_up(table, keys, numbers)
    return numbers


@jit_bare
def _look_up(table: Indices, keys: Indices, numbers: Codes) -> None:
    for at in range(len(keys)):
        if at + _AHEAD < len(keys):
            prefetch(table, 2 * (keys[at + _AHEAD] >> 32 & len(table) - 1))
        numbers[at] = table[ix(row_of(table, keys[at])), 1]
