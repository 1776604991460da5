"""The smallest few values in each row of a matrix that goes by a tile at a time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Floats, Indices, bounds_of

# Candidates are merged once those that wait are more than this, and more than twice those kept.
_FEWEST_MERGED = 10_000
_PART_OVERHEAD = 100  # what a tile's part counts for, in candidates, even if it is empty


class Candidates(NamedTuple):
    rows: Indices
    columns: Indices
    values: Floats


@dataclass(frozen=True, eq=False)
class CandidateFilter:
    """Picks from a tile what could be among the best. A copy that is out of date only lets more through."""

    top: int
    sign: int
    bars: Floats  # each row's worst value so far

    def __call__(self, rows: slice, columns: slice, tile: Floats) -> Candidates:
        tile = self.sign * tile
        bars = self.bars[rows].copy()
        crowded = np.count_nonzero(tile <= bars[:, None], axis=1) > self.top
        if crowded.any():
            bars[crowded] = np.partition(tile[crowded], self.top - 1, axis=1)[:, self.top - 1]
        i, j = np.nonzero(tile <= bars[:, None])
        return Candidates(i + rows.start, j + columns.start, tile[i, j])


class Nearest:
    """Ties go to the earlier column, in whatever order tiles arrive. A `sign` of -1 keeps the largest."""

    def __init__(self, n_rows: int, top: int, sign: int) -> None:
        self.filter = CandidateFilter(top, sign, np.full(n_rows, np.inf))
        self._parts = [Candidates(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
        self._n_waiting = 0

    def add(self, found: Candidates) -> None:
        self._parts.append(found)
        self._n_waiting += len(found.rows) + _PART_OVERHEAD
        if self._n_waiting > max(2 * len(self._parts[0].rows), _FEWEST_MERGED):
            self.best()

    def best(self) -> Candidates:
        """By row, and within it best first. Values are multiplied by the sign."""
        rows, columns, values = map(np.concatenate, zip(*self._parts, strict=True))
        order = np.lexsort((columns, values, rows))
        starts = bounds_of(np.bincount(rows, minlength=len(self.filter.bars)))
        ranks = np.arange(len(order)) - starts[rows[order]]
        last = order[ranks == self.filter.top - 1]
        kept = order[ranks < self.filter.top]
        self.filter.bars[rows[last]] = values[last]
        self._parts = [Candidates(rows[kept], columns[kept], values[kept])]
        self._n_waiting = 0
        return self._parts[0]
