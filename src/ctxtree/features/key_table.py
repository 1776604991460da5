"""A hash table from 64-bit keys, which must be well mixed already, to positive numbers.

Each row is a key and its number, or 0 for none. The rows are a power of two, and at most half are in use.
"""

import numpy as np

from ctxtree._support.arrays import Codes, Indices, compilable
from ctxtree._support.jit import ix, jit, jit_bare, jit_part

EMPTY = 0


def key_table(keys: Indices, numbers: Indices, room: int = 0) -> Indices:
    """A table of these keys, with room for so many more."""
    table = np.zeros((2 << max(len(keys) + room, 1).bit_length(), 2), np.int64)
    if len(keys):  # loading a compiled function slows the start of a command
        _fill(table, compilable(keys), numbers)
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
def _fill(table: Indices, keys: Indices, numbers: Indices) -> None:
    for at in range(len(keys)):
        row = row_of(table, keys[at])
        table[row, 0] = keys[at]
        table[row, 1] = numbers[at]


@jit
def numbers_of(table: Indices, keys: Indices) -> Codes:
    numbers = np.empty(len(keys), np.int32)
    for at in range(len(keys)):
        numbers[at] = table[ix(row_of(table, keys[at])), 1]
    return numbers
