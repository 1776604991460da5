"""How far the context trees of two items overlap.

As the prior of the weighting kernel shrinks, its logarithm comes to count the cells that two trees share, and
how often each was seen matters less and less. That regime suits authorship, but the kernel itself is then
all but zero between different texts. This kernel measures the overlap directly.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree._support.checks import check_number
from ctxtree._support.state import stored_as
from ctxtree.counting.counts import TrieLinks
from ctxtree.counting.postings import count_by_item
from ctxtree.counting.views import View, view_of, with_words
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.kernel.cell_products import CellLists, inner_products
from ctxtree.kernel.combinations import Kernel
from ctxtree.kernel.measure import BlockKernel
from ctxtree.kernel.pair_loop.log_functions import LOG_ZERO


@stored_as("TreeOverlapKernel")
class TreeOverlapKernel(Kernel):
    """The cosine between two context trees.

    A symbol seen n times after a context counts log(1 + n/prior), which is how far the item moves the
    Dirichlet parameter there.

    Parameters
    ----------
    depth : int, default=3
        The longest context, from 0 to 64.
    prior : float, default=1e-6
        A tiny prior asks only which contexts and symbols occur, and a large one compares counts.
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
    >>> from ctxtree import TreeOverlapKernel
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
        end: bool = False,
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
        self.end = end
        self.lags = lags
        self.groups = groups
        self.both_strands = both_strands
        self.region = region
        self.words = words
        self.n_jobs = n_jobs

    def _bound_to(self, alphabet: Alphabet) -> BlockKernel:
        return _Overlap(
            with_words(view_of(alphabet, self), self.words), check_number("prior", self.prior, 1e-30, 1e12)
        )


@dataclass(frozen=True, eq=False)
class _Overlap(BlockKernel):
    view: View
    prior: float

    def views(self) -> Iterator[View]:
        yield self.view

    def prepare(self, items: Encoded) -> tuple[TrieLinks, CellLists]:
        counts, lists = count_by_item(self.view.windows(items))
        item, value = lists.node_item.take(lists.cell_above), np.log1p(lists.cell_count / self.prior)
        value /= np.sqrt(np.bincount(item, value * value, len(items))).take(item)
        trie = counts.links._replace(cell_symbol=counts.cell_symbol.copy())  # a view would hold its slack
        return trie, CellLists(lists.cell_first, item, value, len(items))

    def work(self, items: Encoded) -> Floats:
        length, cells = self.view.usual_sizes(items)
        return np.array([120 * length * len(cells), 20 + 0.15 * cells.sum()])

    def cosine(self, rows: tuple[TrieLinks, CellLists], columns: tuple[TrieLinks, CellLists]) -> Floats:
        return inner_products(rows, columns)

    def log_cosine(self, rows: Any, columns: Any) -> Floats:
        cosines = self.cosine(rows, columns)
        return np.asarray(np.log(cosines, out=np.full_like(cosines, LOG_ZERO), where=cosines > 0))

    log_kernel = log_cosine
