"""A model in back-off form.

After a context, a symbol with a cell at the deepest node has that cell's probability. Any other has the
probability that the parent gives it, times the node's factor.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ctxtree._support.arrays import Codes, Floats
from ctxtree._support.jit import jit
from ctxtree.counting.counts import ContextCounts
from ctxtree.counting.walk import find
from ctxtree.counting.windows import Windows
from ctxtree.models.forest import LogTree
from ctxtree.models.smoothed.smoothing import interpolate


@dataclass(frozen=True, eq=False)
class BackOff:
    counts: ContextCounts
    log_probability: Floats  # of each cell
    log_factor: Floats  # of each node

    @classmethod
    def of(cls, counts: ContextCounts, table: Floats) -> Self:
        """These counts, smoothed with this table of discounts."""
        probability, factor = interpolate(counts, table)
        return cls(counts, np.log(probability, out=probability), np.log(factor, out=factor))

    def log_probabilities(self, windows: Windows) -> Floats:
        log_uniform = -np.log(self.counts.n_symbols)
        return _back_off(self.counts.locate(windows), windows.targets, *self._arrays, log_uniform)

    def distributions(self, windows: Windows) -> Floats:
        return _spread(self.counts.locate(windows), *self._arrays, self.counts.n_symbols)

    def log_tree(self) -> LogTree:
        """log P is -log a, plus a term for each node and each cell on the window's path."""
        counts = self.counts
        log_uniform = -np.log(counts.n_symbols)
        above = np.where(counts.cell_parent >= 0, self.log_probability[counts.cell_parent], log_uniform)
        cell_terms = self.log_probability - above - np.repeat(self.log_factor, np.diff(counts.cell_start))
        node_terms = self.log_factor.copy()
        node_terms[0] += log_uniform
        links = counts.parent, counts.symbol, counts.cell_start, counts.cell_symbol
        return LogTree(*links, node_terms, cell_terms, are_changes=True)

    @property
    def _arrays(self) -> tuple[Codes, Codes, Codes, Floats, Floats]:
        counts = self.counts
        return counts.parent, counts.cell_start, counts.cell_symbol, self.log_probability, self.log_factor


@jit
def _back_off(
    nodes: Codes,
    targets: Codes,
    parent: Codes,
    cell_start: Codes,
    cell_symbol: Codes,
    log_probability: Floats,
    log_factor: Floats,
    log_uniform: float,
) -> Floats:
    values = np.empty(len(nodes))
    for window in range(len(nodes)):
        node = nodes[window]
        cell = -1
        value = 0.0
        while node >= 0:
            cell = find(cell_start, cell_symbol, node, targets[window])
            if cell >= 0:
                break
            value += log_factor[node]
            node = parent[node]
        values[window] = value + (log_probability[cell] if cell >= 0 else log_uniform)
    return values


@jit
def _spread(
    nodes: Codes,
    parent: Codes,
    cell_start: Codes,
    cell_symbol: Codes,
    log_probability: Floats,
    log_factor: Floats,
    n_symbols: int,
) -> Floats:
    rows = np.zeros((len(nodes), n_symbols))
    for window in range(len(nodes)):
        node = nodes[window]
        passed = 0.0
        while node >= 0:
            for cell in range(cell_start[node], cell_start[node + 1]):
                if rows[window, cell_symbol[cell]] == 0:
                    rows[window, cell_symbol[cell]] = np.exp(passed + log_probability[cell])
            passed += log_factor[node]
            node = parent[node]
        rest = np.exp(passed) / n_symbols
        for symbol in range(n_symbols):
            if rows[window, symbol] == 0:
                rows[window, symbol] = rest
    return rows
