"""A model in back-off form.

After a context, a symbol with a cell at the deepest node has that cell's probability. Any other has the
probability that the parent gives it, times the node's factor.
"""

from dataclasses import dataclass

import numpy as np

from ctxtree._support.arrays import Codes, Floats
from ctxtree._support.jit import jit
from ctxtree.counting.counts import ContextCounts
from ctxtree.counting.walk import find
from ctxtree.counting.windows import Windows
from ctxtree.models.forest import LogTree


@dataclass(frozen=True, eq=False)
class BackOff:
    counts: ContextCounts
    log_probability: Floats  # of each cell
    log_factor: Floats  # of each node

    def log_probabilities(self, windows: Windows) -> Floats:
        c = self.counts
        arrays = c.parent, c.cell_start, c.cell_symbol, self.log_probability, self.log_factor
        return _back_off(c.locate(windows), windows.targets, *arrays, -np.log(c.n_symbols))

    def distributions(self, windows: Windows) -> Floats:
        c = self.counts
        arrays = c.parent, c.cell_start, c.cell_symbol, self.log_probability, self.log_factor
        return _spread(c.locate(windows), *arrays, c.n_symbols)

    def in_logs(self) -> LogTree:
        """log P is -log a, plus a term for each node and each cell on the window's path."""
        c, factors = self.counts, self.log_factor.copy()
        above = np.where(c.cell_parent >= 0, self.log_probability[c.cell_parent], -np.log(c.n_symbols))
        terms = self.log_probability - above - np.repeat(factors, np.diff(c.cell_start))
        factors[0] -= np.log(c.n_symbols)
        return LogTree(c.parent, c.symbol, c.cell_start, c.cell_symbol, factors, terms, True)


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
        node, cell, value = nodes[window], -1, 0.0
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
        node, passed = nodes[window], 0.0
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
