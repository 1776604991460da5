"""The cells of some items, numbered as they are met, and how many items have each."""

from collections.abc import Iterator

import numpy as np

from ctxtree._support.arrays import Array, Codes, Indices
from ctxtree._support.limits import require_memory
from ctxtree.features.cell_loops import count_holders
from ctxtree.features.keys import FIRST_CELL, UNKNOWN, Patterns
from ctxtree.features.parts import Stream
from ctxtree.features.patterns import tables_of

_MOST_AT_ONCE = 2**14  # windows whose cells may be new, which the tables must have room for
_STRETCH = 2**20  # positions, so that those of a whole chromosome are never listed
_BYTES_PER_CELL = 100  # in the tables and counts, besides the cell's symbols


class CellFinder:
    """The arrays have a row for each number, and room for more."""

    def __init__(self, patterns: Patterns) -> None:
        self._patterns = patterns
        self._n_items = 0
        self._n_cells = FIRST_CELL
        self._pattern = self._n_holders = self._last_holder = np.zeros(FIRST_CELL, np.int32)
        self._symbols = np.zeros((FIRST_CELL, patterns.lags.shape[1]), np.int32)
        self._tables = tables_of(patterns, *self.found()[:2])

    def found(self) -> tuple[Codes, Codes, Codes]:
        """The pattern, symbols and number of holders of each cell."""
        cells = slice(FIRST_CELL, self._n_cells)
        return self._pattern[cells], self._symbols[cells], self._n_holders[cells]

    def add(self, stream: Stream) -> None:
        for pattern in range(len(self._patterns.width)):
            keys = self._patterns.keys_along(stream.codes, pattern)
            cells = self._tables.numbers_of(keys)
            for places in _unknown_places(cells):
                some_keys = keys[places]
                self._number(stream.codes, pattern, some_keys, places)
                cells[places] = self._tables.numbers_of(some_keys)
            count_holders(cells, stream.spans, self._n_items, self._last_holder, self._n_holders)
        self._n_items += len(stream.spans)

    def _number(self, stream: Codes, pattern: int, keys: Array, places: Indices) -> None:
        """Those of these keys that still have no number."""
        is_new = self._tables.numbers_of(keys) == UNKNOWN
        keys = keys[is_new]
        places = places[is_new]
        if self._n_cells + len(keys) > len(self._pattern):
            self._make_room()
        # The table itself finds the first of each key, which is several times quicker than a sort.
        turns = np.arange(1, len(keys) + 1)
        self._tables.set_numbers(keys[::-1].copy(), turns[::-1].copy())
        is_first = self._tables.numbers_of(keys) == turns
        places = places[is_first]
        cells = slice(self._n_cells, self._n_cells + len(places))
        self._tables.set_numbers(keys[is_first], np.arange(cells.start, cells.stop))
        lags = self._patterns.lags[pattern, : self._patterns.width[pattern]]
        self._symbols[cells, : len(lags)] = stream[places[:, None] - lags]
        self._pattern[cells] = pattern
        self._n_cells = cells.stop

    def _make_room(self) -> None:
        room = 2 * self._n_cells + _MOST_AT_ONCE
        n_bytes = room * (_BYTES_PER_CELL + self._symbols[0].nbytes)
        require_memory(n_bytes, "the table of contexts", "use a smaller depth")

        def lengthened(array: Codes) -> Codes:
            longer = np.zeros((self._n_cells + room, *array.shape[1:]), np.int32)
            longer[: self._n_cells] = array[: self._n_cells]
            return longer

        self._pattern = lengthened(self._pattern)
        self._symbols = lengthened(self._symbols)
        self._n_holders = lengthened(self._n_holders)
        self._last_holder = lengthened(self._last_holder)
        if not self._patterns.is_direct.all():
            self._tables = tables_of(self._patterns, *self.found()[:2], room)


def _unknown_places(cells: Codes) -> Iterator[Indices]:
    for start in range(0, len(cells), _STRETCH):
        places = start + np.flatnonzero(cells[start : start + _STRETCH] == UNKNOWN)
        for first in range(0, len(places), _MOST_AT_ONCE):
            yield places[first : first + _MOST_AT_ONCE]
