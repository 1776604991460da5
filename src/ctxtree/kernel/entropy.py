"""The entropy kernel of Cuturi, Fukumizu and Vert (2005), on the cells of full depth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import xlogy

from ctxtree._support.arrays import Codes, Flags, Floats
from ctxtree._support.checks import check_number
from ctxtree._support.jit import jit_bare
from ctxtree._support.state import stored_as
from ctxtree.counting.counts import TrieLinks
from ctxtree.counting.postings import count_by_item
from ctxtree.counting.views import View, view_of, with_words
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.kernel.cell_products import CellLists, shared_cells
from ctxtree.kernel.combinations import Kernel
from ctxtree.kernel.measure import BlockKernel


@stored_as("EntropyKernel")
class EntropyKernel(Kernel):
    """The exponential of minus the Jensen-Shannon divergence between two items' frequencies of cells.

    Parameters
    ----------
    depth : int, default=2
        The length of a context, from 0 to 64.
    scale : float, default=1.0
        What multiplies the divergence, which runs from 0 to log 2.
    alphabet : str or list, default="auto"
        The symbols: "auto", "dna", "protein", "letters", "bytes", "chars", "words", "tokens", or a list
        of them.
    start : {"pad", "skip"}, default="skip"
        With "pad" every position counts. With "skip" the first symbols of a sequence serve only as
        context.
    end : bool, default=False
        Whether the end of a sequence counts as a symbol, as suits event logs.
    lags : list of int, optional
        How far back each symbol of a context lies, nearest first. It replaces `depth`.
    groups : str or list, optional
        Symbols to treat as one: a list of groups; "murphy10", "dayhoff6" or "hydropathy3" for proteins;
        "casefold" or "classes" for text.
    both_strands : bool, default=False
        Whether to count the reverse complement of DNA too.
    region : tuple, optional
        The slice (start, stop) of each sequence to use.
    words : bool, default=False
        Whether the symbols are the runs of characters between white space.
    n_jobs : int or None, default=-1
        The number of threads. -1 is all cores.

    Attributes
    ----------
    alphabet_ : Alphabet
        The alphabet that was settled. Its `symbols` are in the order of probability columns.
    items_ : Encoded
        The fitted sequences, as codes.

    Examples
    --------
    >>> from ctxtree import EntropyKernel
    >>> EntropyKernel(depth=1).fit_transform(["the cat", "the hat", "zzz"]).round(2)[0].tolist()
    [1.0, 0.79, 0.5]
    """

    def __init__(
        self,
        *,
        depth: int = 2,
        scale: float = 1.0,
        alphabet: Any = "auto",
        start: str = "skip",
        end: bool = False,
        lags: Sequence[int] | None = None,
        groups: Any = None,
        both_strands: bool = False,
        region: tuple[int | None, int | None] | None = None,
        words: bool = False,
        n_jobs: int | None = -1,
    ) -> None:
        self.depth = depth
        self.scale = scale
        self.alphabet = alphabet
        self.start = start
        self.end = end
        self.lags = lags
        self.groups = groups
        self.both_strands = both_strands
        self.region = region
        self.words = words
        self.n_jobs = n_jobs

    def _bound_to(self, alphabet: Alphabet) -> BlockKernel:
        return _Entropy(
            with_words(view_of(alphabet, self), self.words),
            check_number("scale", self.scale, 0, exclusive=True),
        )


_Block = tuple[TrieLinks, CellLists, Flags]


@dataclass(frozen=True, eq=False)
class _Entropy(BlockKernel):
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
        return (
            trie,
            CellLists(lists.cell_first, item, shares, len(items)),
            np.diff(counts.child_start)[counts.cell_node] == 0,
        )

    def work(self, items: Encoded) -> Floats:
        length, cells = self.view.usual_sizes(items)
        return np.array([120 * length * len(cells), 20 + 3 * cells[-1]])

    def log_cosine(self, rows: _Block, columns: _Block) -> Floats:
        (row_trie, x, is_leaf), (column_trie, y, _) = rows, columns
        i, j = shared_cells(row_trie, column_trie)
        gains = np.zeros((x.n_items, y.n_items))
        _add_gains(
            x, xlogy(x.value, x.value), i[is_leaf[i]], y, xlogy(y.value, y.value), j[is_leaf[i]], gains
        )
        if rows is columns:
            gains = (gains + gains.T) / 2
        return np.asarray(-self.scale * np.maximum(np.log(2) - gains / 2, 0))

    log_kernel = log_cosine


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
