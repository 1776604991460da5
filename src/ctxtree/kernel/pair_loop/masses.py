"""The weighted counts of a block's entries, with those that must be equal named once, as one case.

Most entries stand for a single window. Such an entry, with all that is below it, depends only on its item,
its symbol and whether it is a leaf. A small table serves them all, and the others are cases of their own.
"""

from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Codes, Flags, Floats, Indices, gather_runs, sums_by
from ctxtree.counting.counts import ContextCounts
from ctxtree.counting.postings import Postings


class Masses(NamedTuple):
    """Cases of cells and of nodes. Both begin with the table, which the nodes have again for leaves."""

    of_cells: Floats
    symbols: Codes  # for each case of a cell, or one for all
    of_nodes: Floats
    splits: Flags  # for each case of a node: it is no leaf
    level_start: Indices  # where the nodes' own cases start at each depth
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
    totals = sums_by(above, lists.cell_count, len(lists.node_item))
    by_symbol = bool(np.ptp(alphas, axis=1).any())
    n_symbols = counts.n_symbols if by_symbol else 1
    if len(scale) * n_symbols > len(above):  # the table would be larger than what it saves
        n_symbols = 0
    tabled_count = 1 if n_symbols else -1
    table = np.arange(len(scale) * n_symbols)
    other_cells = np.flatnonzero(lists.cell_count != tabled_count)
    other_nodes = np.flatnonzero(totals != tabled_count)

    node_case = lists.node_item * np.intp(n_symbols)
    cell_case = node_case.take(above)
    symbols = np.zeros(1, np.int32)
    if by_symbol:
        symbols = np.repeat(counts.cell_symbol, np.diff(lists.cell_first))
        cell_case += symbols
        # By count, since a list that is filled out also has cells with none.
        node_case += sums_by(above, symbols * lists.cell_count, len(totals)).astype(np.intp)
        symbols = np.concatenate(
            [np.tile(np.arange(n_symbols, dtype=np.int32), len(scale)), symbols[other_cells]]
        )
    is_leaf = _leaf_entries(counts, lists)
    np.add(node_case, len(table), out=node_case, where=is_leaf)
    cell_case[other_cells] = len(table) + np.arange(len(other_cells))
    node_case[other_nodes] = 2 * len(table) + np.arange(len(other_nodes))

    owners = node_case.take(above)
    members = np.flatnonzero(owners >= 2 * len(table))
    of_table = np.repeat(scale, n_symbols)
    of_cells = lists.cell_count[other_cells] * scale.take(lists.node_item[above[other_cells]])
    of_nodes = totals[other_nodes] * scale.take(lists.node_item[other_nodes])
    return Masses(
        of_cells=np.concatenate([of_table, of_cells]),
        symbols=symbols,
        of_nodes=np.concatenate([of_table, of_table, of_nodes]),
        splits=np.concatenate([np.repeat([True, False], len(table)), ~is_leaf[other_nodes]]),
        level_start=2 * len(table) + other_nodes.searchsorted(lists.node_first[counts.level_start]),
        cell_case=cell_case,
        node_case=node_case,
        members=np.concatenate([table, table, cell_case[members]]),
        owners=np.concatenate([np.arange(2 * len(table)), owners[members]]),
    )


def _leaf_entries(counts: ContextCounts, lists: Postings) -> Flags:
    """Those at full depth, and those of a start marker."""
    deepest = counts.level_start[-2]
    is_leaf = np.zeros(len(lists.node_item), bool)
    is_leaf[lists.node_first[deepest] :] = True
    markers = np.flatnonzero(counts.symbol[:deepest] == counts.n_symbols)
    is_leaf[gather_runs(lists.node_first, markers)[0]] = True
    return is_leaf
