"""The counts of each unit: a case, a group or a block, which is on one side or the other as a whole."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Codes, Flags, Floats, Indices, bounds_of, owners_of, sums_by
from ctxtree._support.jit import ix, jit_bare
from ctxtree.counting.counts import ContextCounts, count_and_trace
from ctxtree.counting.windows import Windows


class Entries(NamedTuple):
    """Unit u has `counts[e]` at the deepest cell `cells[e]`, for e from `bounds[u]` to `bounds[u + 1]`."""

    bounds: Indices
    cells: Codes
    counts: Floats


@dataclass(frozen=True, eq=False)
class Units:
    """One trie of all the windows, and what each unit adds to it."""

    trie: ContextCounts
    entries: Entries

    @classmethod
    def of(cls, windows: Windows, unit_of: Indices, n_units: int, weights: Floats | None = None) -> Self:
        """`unit_of` and `weights` have a value for each window."""
        trie, cells = count_and_trace(windows, weights)
        return cls._summed(trie, unit_of, n_units, cells, weights)

    def in_runs(self, length: int) -> Self:
        """Each run of so many units as one."""
        if length == 1:
            return self
        unit_of = owners_of(self.entries.bounds) // length
        return self._summed(self.trie, unit_of, len(self) // length, self.entries.cells, self.entries.counts)

    @classmethod
    def _summed(
        cls, trie: ContextCounts, unit_of: Indices, n_units: int, cells: Codes, weights: Floats | None
    ) -> Self:
        n_cells = len(trie.cell_count)
        keys, entry_of = np.unique(unit_of * n_cells + cells, return_inverse=True)
        bounds = bounds_of(np.bincount(keys // n_cells, minlength=n_units))
        counts = sums_by(entry_of, weights, len(keys))
        return cls(trie, Entries(bounds, (keys % n_cells).astype(np.int32), counts))

    def __len__(self) -> int:
        return len(self.entries.bounds) - 1

    def tally(self, chosen: Flags) -> Floats:
        """The count of every cell in some of the units."""
        kept = chosen[owners_of(self.entries.bounds)]
        return self.trie.tally(self.entries.cells[kept], self.entries.counts[kept])

    @cached_property
    def dispersions(self) -> Floats:
        """For each cell, its variance between units over that of independent events; at least 1.

        It is large for a word that comes in bursts, or a loop that a few cases take many times.
        """
        trie = self.trie
        rates = trie.cell_count / trie.totals[trie.cell_node]
        by_cell = np.zeros((3, len(rates)))
        by_node = np.zeros((2, trie.n_nodes))
        _add_products(self.entries, trie.cell_parent, trie.cell_node, by_cell, by_node)
        squares, products, _ = by_cell
        variances = squares - 2 * rates * products + rates**2 * by_node[0, trie.cell_node]
        binomial = trie.cell_count * (1 - rates)
        ratios = np.divide(variances, binomial, out=np.ones(len(rates)), where=binomial > 0)
        return np.asarray(np.maximum(ratios, 1))


@jit_bare
def _add_products(
    entries: Entries, cell_parent: Codes, cell_node: Indices, by_cell: Floats, by_node: Floats
) -> None:
    """With n a unit's count in a cell and N that in its node, sum n² and n·N by cell, and N² by node.

    The last row of each table holds the counts of the unit in hand.
    """
    for unit in range(len(entries.bounds) - 1):
        for step in range(3):  # count, multiply, clear
            for entry in range(entries.bounds[unit], entries.bounds[unit + 1]):
                count = entries.counts[ix(entry)]
                cell = entries.cells[ix(entry)]
                while cell >= 0:
                    node = cell_node[cell]
                    if step == 0:
                        by_cell[2, cell] += count
                        by_node[1, node] += count
                    elif step == 1:
                        by_cell[0, cell] += count * by_cell[2, cell]
                        by_cell[1, cell] += count * by_node[1, node]
                        by_node[0, node] += count * by_node[1, node]
                    else:
                        by_cell[2, cell] = 0.0
                        by_node[1, node] = 0.0
                    cell = cell_parent[cell]
