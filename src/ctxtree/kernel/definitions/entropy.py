"""The entropy kernel of Cuturi, Fukumizu and Vert (2005), on the cells of full depth."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Codes, Flags, Floats
from ctxtree._support.checks import check_number
from ctxtree._support.jit import jit_bare
from ctxtree._support.state import stored_as
from ctxtree.counting.counts import TrieLinks
from ctxtree.counting.postings import count_by_item
from ctxtree.counting.views import View, view_of, with_words
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.kernel.cell_products import CellLists, shared_cells
from ctxtree.kernel.definition import OneViewDefinition
from ctxtree.kernel.measure import BlockKernel, BoundKernel

# For `work`, in nanoseconds: a symbol at one depth, a pair, and a cell that a pair could share.
_SYMBOL_COST = 120
_PAIR_COST = 20
_SHARED_CELL_COST = 3


@stored_as("EntropyKernelDefinition")
@dataclass(frozen=True, eq=False, kw_only=True)
class EntropyKernelDefinition(OneViewDefinition):
    depth: int = 2
    scale: float = 1.0
    words: bool = False

    def __post_init__(self) -> None:
        check_number("scale", self.scale, 0, exclusive=True)

    def bound_to(self, alphabet: Alphabet) -> BoundKernel:
        return _Entropy(with_words(view_of(alphabet, self), self.words), float(self.scale))


class _Block(NamedTuple):
    trie: TrieLinks
    shares: CellLists  # of each item's windows
    is_leaf: Flags  # for each cell


@dataclass(frozen=True, eq=False)
class _Entropy(BlockKernel[_Block]):
    view: View
    scale: float

    def views(self) -> Iterator[View]:
        yield self.view

    def prepare(self, items: Encoded) -> _Block:
        windows = self.view.windows(items)
        counts, lists = count_by_item(windows)
        item = lists.node_item.take(lists.cell_above)
        shares = lists.cell_count / np.maximum(np.diff(windows.item_bounds), 1)[item]
        trie = counts.links._replace(cell_symbol=counts.cell_symbol.copy())  # a view would hold its slack
        is_leaf = np.diff(counts.child_start)[counts.cell_node] == 0
        return _Block(trie, CellLists(lists.cell_first, item, shares, len(items)), is_leaf)

    def work(self, items: Encoded) -> Floats:
        length, cells = self.view.usual_sizes(items)
        return np.array([_SYMBOL_COST * length * len(cells), _PAIR_COST + _SHARED_CELL_COST * cells[-1]])

    def log_cosine(self, rows: _Block, columns: _Block) -> Floats:
        from scipy.special import xlogy

        x = rows.shares
        y = columns.shares
        x_cells, y_cells = shared_cells(rows.trie, columns.trie)
        is_leaf = rows.is_leaf[x_cells]
        x_logs = xlogy(x.value, x.value)
        y_logs = xlogy(y.value, y.value)
        gains = np.zeros((x.n_items, y.n_items))
        _add_gains(x, x_logs, x_cells[is_leaf], y, y_logs, y_cells[is_leaf], gains)
        if rows is columns:
            gains = (gains + gains.T) / 2
        return np.asarray(-self.scale * np.maximum(np.log(2) - gains / 2, 0))

    def log_kernel(self, rows: _Block, columns: _Block) -> Floats:
        return self.log_cosine(rows, columns)


@jit_bare
def _add_gains(
    x: CellLists, x_logs: Floats, x_cells: Codes, y: CellLists, y_logs: Floats, y_cells: Codes, gains: Floats
) -> None:
    """Only a cell that both items have moves their divergence from log 2."""
    for at in range(len(x_cells)):
        for entry in range(x.first[x_cells[at]], x.first[x_cells[at] + 1]):
            for other in range(y.first[y_cells[at]], y.first[y_cells[at] + 1]):
                if x.value[entry] > 0 and y.value[other] > 0:
                    both = x.value[entry] + y.value[other]
                    gains[x.item[entry], y.item[other]] += both * np.log(both) - x_logs[entry] - y_logs[other]
