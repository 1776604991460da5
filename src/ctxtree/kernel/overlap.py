"""How far the context trees of two items overlap.

As the prior of the weighting kernel shrinks, its logarithm comes to count the cells that two trees share, and
how often each was seen matters less and less. That regime suits authorship, but the kernel itself is then
all but zero between different texts. This kernel measures the overlap directly.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ctxtree.alphabet import Alphabet
from ctxtree.arrays import Codes, Floats, Indices
from ctxtree.checks import check_flag, check_number
from ctxtree.counting.postings import count_by_item
from ctxtree.encoded import Encoded
from ctxtree.jit import jit, jit_part
from ctxtree.kernel.base import Kernel
from ctxtree.kernel.functions import LOG_ZERO
from ctxtree.kernel.measure import BlockKernel
from ctxtree.kernel.views import View, view_of
from ctxtree.kernel.words import separators_of

# A cell that this share of all pairs have is cheaper in a matrix product than pair by pair.
_DENSE_FROM = 0.02


class TreeOverlapKernel(Kernel):
    """The cosine between two context trees, in which a symbol seen n times after a context is log(1 + n/prior).

    That is how far the item moves the Dirichlet parameter there. A tiny prior asks only which contexts and
    symbols occur, and a large one compares counts. With `words`, the symbols are the runs of characters between
    white space. The other settings are those of ContextTreeKernel.

    Examples
    --------
    >>> TreeOverlapKernel(depth=1).fit_transform(["the cat", "the hat", "zzz"]).round(2)[0].tolist()
    [1.0, 0.78, 0.0]
    """

    def __init__(
        self,
        *,
        depth: int = 3,
        prior: float = 1e-6,
        alphabet: Any = "auto",
        start: str = "skip",
        lags: Sequence[int] | None = None,
        groups: Any = None,
        both_strands: bool = False,
        region: tuple[int | None, int | None] | None = None,
        words: bool = False,
        n_jobs: int | None = -1,
    ) -> None:
        self.depth = depth
        self.prior = prior
        self.alphabet = alphabet
        self.start = start
        self.lags = lags
        self.groups = groups
        self.both_strands = both_strands
        self.region = region
        self.words = words
        self.n_jobs = n_jobs

    def _alphabet_setting(self) -> Any:
        return self.alphabet

    def _bound_to(self, alphabet: Alphabet) -> BlockKernel:
        view = view_of(alphabet, self)
        if check_flag("words", self.words):
            view = replace(view, separators=separators_of(view.alphabet))
        return _Overlap(view, check_number("prior", self.prior, 1e-30, 1e12))


class _Trie(NamedTuple):
    child_start: Codes
    symbol: Codes
    cell_start: Codes
    cell_symbol: Codes


class _Lists(NamedTuple):
    first: Indices
    item: Codes
    value: Floats  # each item's values have length 1
    n_items: int


@dataclass(frozen=True, eq=False)
class _Overlap(BlockKernel):
    view: View
    prior: float

    def views(self) -> Iterator[View]:
        yield self.view

    def prepare(self, items: Encoded) -> tuple[_Trie, _Lists]:
        counts, lists = count_by_item(self.view.windows(items))
        item, value = lists.node_item.take(lists.cell_above), np.log1p(lists.cell_count / self.prior)
        value /= np.sqrt(np.bincount(item, value * value, len(items))).take(item)
        trie = _Trie(counts.child_start, counts.symbol, counts.cell_start, counts.cell_symbol.copy())
        return trie, _Lists(lists.cell_first, item, value, len(items))

    def cosine(self, rows: tuple[_Trie, _Lists], columns: tuple[_Trie, _Lists]) -> Floats:
        (row_trie, x), (column_trie, y) = rows, columns
        i, j = _shared_cells(row_trie, column_trie)
        n_pairs = (x.first[i + 1] - x.first[i]) * (y.first[j + 1] - y.first[j])
        dense = n_pairs > max(16, _DENSE_FROM * x.n_items * y.n_items)
        products = _spread(x, i[dense]).T @ _spread(y, j[dense])
        _add_products(x, i[~dense], y, j[~dense], products)
        return products

    def log_cosine(self, rows: Any, columns: Any) -> Floats:
        cosines = self.cosine(rows, columns)
        return np.asarray(np.log(cosines, out=np.full_like(cosines, LOG_ZERO), where=cosines > 0))

    log_kernel = log_cosine


@jit
def _shared_cells(x: _Trie, y: _Trie) -> tuple[Codes, Codes]:
    nodes = np.empty((2, min(len(x.symbol), len(y.symbol))), np.int32)
    cells = np.empty((2, min(len(x.cell_symbol), len(y.cell_symbol))), np.int32)
    nodes[0, 0] = nodes[1, 0] = done = n_cells = 0
    n_nodes = 1
    while done < n_nodes:
        s, t = nodes[0, done], nodes[1, done]
        n_nodes = _match(x.child_start, x.symbol, s, y.child_start, y.symbol, t, nodes, n_nodes)
        n_cells = _match(x.cell_start, x.cell_symbol, s, y.cell_start, y.cell_symbol, t, cells, n_cells)
        done += 1
    return cells[0, :n_cells], cells[1, :n_cells]


@jit_part
def _match(
    x_start: Codes, x: Codes, s: int, y_start: Codes, y: Codes, t: int, found: Codes, size: int
) -> int:
    i, j = np.int64(x_start[s]), np.int64(y_start[t])
    while i < x_start[s + 1] and j < y_start[t + 1]:
        difference = x[np.uint64(i)] - y[np.uint64(j)]
        if difference == 0:
            found[0, size], found[1, size] = i, j
            size += 1
        i += difference <= 0
        j += difference >= 0
    return size


@jit
def _spread(lists: _Lists, cells: Codes) -> Floats:
    table = np.zeros((len(cells), lists.n_items))
    for row in range(len(cells)):
        for entry in range(lists.first[cells[row]], lists.first[cells[row] + 1]):
            table[row, np.uint64(lists.item[np.uint64(entry)])] = lists.value[np.uint64(entry)]
    return table


@jit
def _add_products(x: _Lists, x_cells: Codes, y: _Lists, y_cells: Codes, products: Floats) -> None:
    for at in range(len(x_cells)):
        first, stop = y.first[y_cells[at]], y.first[y_cells[at] + 1]
        for entry in range(x.first[x_cells[at]], x.first[x_cells[at] + 1]):
            row, value = np.uint64(x.item[entry]), x.value[entry]
            for other in range(first, stop):
                products[row, np.uint64(y.item[np.uint64(other)])] += value * y.value[np.uint64(other)]
