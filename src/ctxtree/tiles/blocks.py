"""Measures, and the blocks of items that they work on."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np

from ctxtree._support.arrays import Floats, bounds_of
from ctxtree.data.alphabet import Alphabet, Encoded

# These bound the size of a prepared block, and the time between chances to see Ctrl-C.
USUAL_SYMBOLS = 2**19
_MOST_SYMBOLS = 3 * USUAL_SYMBOLS // 2


class Sliceable(Protocol):
    """A collection that can be cut into blocks, as Encoded can."""

    @property
    def size(self) -> int:
        """How much it holds: for sequences, the number of symbols."""

    def slice(self, start: int, stop: int) -> "Sliceable":
        """Consecutive items."""


class Measure(Protocol):
    """A function of two items, computed between blocks of them. It can be pickled.

    Each measure has its kind of Sliceable items, and of prepared blocks. Within one collection it is
    symmetric.
    """

    @property
    def block_size(self) -> int:
        """The number of items in a block at which `compare` runs best."""

    def prepare(self, items: Any) -> object:
        """All the work that depends on one block alone."""

    def compare(self, rows: Any, columns: Any) -> Floats:
        """The tile between two prepared blocks, which are one object on the diagonal."""


def usual_block(items: Encoded, block_size: int) -> int:
    """How many items of the usual length go in a block."""
    length = float(np.median(items.lengths)) if len(items) else 1
    return int(np.clip(USUAL_SYMBOLS // max(length, 1), 1, block_size))


def cuts_every(items: Encoded, step: int) -> list[int]:
    """Cut at every multiple of `step`, and in between where a block would hold too many symbols.

    A chunk of a store thus has the same blocks as that part of a matrix in memory, and so the same rounding.
    """
    offsets = bounds_of(items.lengths)
    cuts = [0]
    while cuts[-1] < len(items):
        start = cuts[-1]
        within_budget = int(np.searchsorted(offsets, offsets[start] + _MOST_SYMBOLS, side="right")) - 1
        cuts.append(min((start // step + 1) * step, max(start + 1, within_budget)))
    return cuts


@dataclass(frozen=True)
class Blocks:
    """One side of a matrix, or a part of one. Block b is the rows from `cuts[b]` up to `cuts[b + 1]`."""

    items: Sliceable
    cuts: list[int]

    @classmethod
    def of(cls, items: Encoded, block_size: int) -> Self:
        return cls(items, cuts_every(items, usual_block(items, block_size)))

    def __len__(self) -> int:
        return len(self.cuts) - 1

    def span(self, block: int) -> slice:
        return slice(self.cuts[block], self.cuts[block + 1])

    def part(self, start: int, stop: int) -> Self:
        """Consecutive blocks, which keep their places in the matrix."""
        cuts = self.cuts[start : stop + 1]
        return type(self)(self.items.slice(cuts[0] - self.cuts[0], cuts[-1] - self.cuts[0]), cuts)


def bytes_in(prepared: object) -> int:
    """The size of the arrays that a prepared block keeps alive."""
    total = 0
    seen = set()
    waiting = [prepared]
    while waiting:
        value = waiting.pop()
        if id(value) in seen or isinstance(value, Encoded | Alphabet):
            continue
        seen.add(id(value))
        if isinstance(value, np.ndarray):
            total += value.nbytes
        elif isinstance(value, tuple | list):
            waiting.extend(value)
        elif not callable(value):
            with suppress(TypeError):  # a value without attributes, such as a number
                waiting.extend(vars(value).values())
    return total
