"""How far the context trees of two items overlap.

As the prior of the weighting kernel shrinks, its logarithm comes to count the cells that two trees share, and
how often each was seen matters less and less. That regime suits authorship, but the kernel itself is then
all but zero between different texts. This kernel measures the overlap directly.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree._support.checks import check_number
from ctxtree._support.state import stored_as
from ctxtree.counting.counts import TrieLinks
from ctxtree.counting.postings import count_by_item
from ctxtree.counting.views import View, view_of, with_words
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.kernel.cell_products import CellLists, inner_products
from ctxtree.kernel.definition import OneViewDefinition
from ctxtree.kernel.measure import BlockKernel, BoundKernel
from ctxtree.kernel.pair_loop.log_functions import LOG_ZERO

# For `work`, in nanoseconds: a symbol at one depth, a pair, and a cell that a pair could share.
_SYMBOL_COST = 120
_PAIR_COST = 20
_SHARED_CELL_COST = 0.15

_Block: TypeAlias = tuple[TrieLinks, CellLists]


@stored_as("TreeOverlapKernelDefinition")
@dataclass(frozen=True, eq=False, kw_only=True)
class TreeOverlapKernelDefinition(OneViewDefinition):
    depth: int = 3
    prior: float = 1e-6
    words: bool = False

    def __post_init__(self) -> None:
        check_number("prior", self.prior, 1e-30, 1e12)

    def bound_to(self, alphabet: Alphabet) -> BoundKernel:
        return _Overlap(with_words(view_of(alphabet, self), self.words), float(self.prior))


@dataclass(frozen=True, eq=False)
class _Overlap(BlockKernel[_Block]):
    view: View
    prior: float

    def views(self) -> Iterator[View]:
        yield self.view

    def prepare(self, items: Encoded) -> _Block:
        counts, lists = count_by_item(self.view.windows(items))
        item = lists.node_item.take(lists.cell_above)
        value = np.log1p(lists.cell_count / self.prior)
        value /= np.sqrt(np.bincount(item, value * value, len(items))).take(item)
        trie = counts.links._replace(cell_symbol=counts.cell_symbol.copy())  # a view would hold its slack
        return trie, CellLists(lists.cell_first, item, value, len(items))

    def work(self, items: Encoded) -> Floats:
        length, cells = self.view.usual_sizes(items)
        return np.array([_SYMBOL_COST * length * len(cells), _PAIR_COST + _SHARED_CELL_COST * cells.sum()])

    def cosine(self, rows: _Block, columns: _Block) -> Floats:
        return inner_products(rows, columns)

    def log_cosine(self, rows: _Block, columns: _Block) -> Floats:
        cosines = self.cosine(rows, columns)
        return np.asarray(np.log(cosines, out=np.full_like(cosines, LOG_ZERO), where=cosines > 0))

    def log_kernel(self, rows: _Block, columns: _Block) -> Floats:
        return self.log_cosine(rows, columns)
