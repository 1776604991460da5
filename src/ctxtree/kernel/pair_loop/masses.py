"""The weighted counts of a block's entries, with those that must be equal named once.

Most entries stand for a single window. Under the prior, such an entry depends only on its item and its
symbol, so a small table serves them all, and the components are evaluated at a fraction of the entries.
"""

from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Codes, Floats, Indices, sums_by
from ctxtree.counting.counts import ContextCounts
from ctxtree.counting.postings import Postings


class Masses(NamedTuple):
    """Cases of cells and of nodes. Both begin with the table: each of its nodes has the one cell."""

    of_cells: Floats
    symbols: Codes  # of the cells' cases
    of_nodes: Floats
    cell_case: Indices  # for each cell entry of the block
    node_case: Indices  # for each node entry
    # Each case of a node is made of some cases of cells.
    members: Indices
    owners: Indices

    def sums(self, values: Floats) -> Floats:
        """From a value for each case of a cell, their sum for each case of a node."""
        return sums_by(self.owners, values.take(self.members), len(self.of_nodes))


def masses_of(counts: ContextCounts, lists: Postings, scale: Floats, alphas: Floats) -> Masses:
    """`scale` is the mass of one window in each item."""
    above = lists.cell_above.astype(np.intp)
    items = lists.node_item.take(above)
    totals = sums_by(above, lists.cell_count, len(lists.node_item))
    if np.ptp(alphas, axis=1).any():
        n_symbols = counts.n_symbols
        symbols = np.repeat(counts.cell_symbol, np.diff(lists.cell_first))
    else:  # the prior treats all symbols alike
        n_symbols = 1
        symbols = np.zeros(len(above), np.int32)
    if len(scale) * n_symbols > len(above):  # the table would be larger than what it saves
        n_symbols = 0
    tabled_count = 1 if n_symbols else -1
    table = np.arange(len(scale) * n_symbols)
    table_masses = np.repeat(scale, n_symbols)

    other_cells = np.flatnonzero(lists.cell_count != tabled_count)
    cell_case = items * np.intp(n_symbols) + symbols
    cell_case[other_cells] = len(table) + np.arange(len(other_cells))

    # A list that is filled out has cells with no count, which must not name their node's case.
    node_case = sums_by(above, cell_case * lists.cell_count, len(totals)).astype(np.intp)
    other_nodes = np.flatnonzero(totals != tabled_count)
    node_case[other_nodes] = len(table) + np.arange(len(other_nodes))

    owners = node_case.take(above)
    members = np.flatnonzero(owners >= len(table))
    return Masses(
        np.concatenate([table_masses, lists.cell_count[other_cells] * scale.take(items[other_cells])]),
        np.concatenate([np.tile(np.arange(n_symbols, dtype=np.int32), len(scale)), symbols[other_cells]]),
        np.concatenate([table_masses, totals[other_nodes] * scale.take(lists.node_item[other_nodes])]),
        cell_case,
        node_case,
        np.concatenate([table, cell_case[members]]),
        np.concatenate([table, owners[members]]),
    )
