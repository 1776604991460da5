"""The unseen symbol and the start marker let a model score anything. Trees show them only where real."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ctxtree._support.arrays import Codes, Floats, bounds_of, gather_runs, owners_of, sums_by
from ctxtree.counting.counts import ContextCounts
from ctxtree.data.alphabet import Alphabet, Special
from ctxtree.models.tree import Tree

_STRONG_EVIDENCE = 20  # the Bayes factor that is usually called so
_PSEUDOCOUNT = 0.5  # Jeffreys's prior


@dataclass(frozen=True, repr=False)
class SeenAlphabet(Alphabet):
    """A learned alphabet without its stand-in for unseen symbols. It serves trees, and encodes nothing."""

    @classmethod
    def of(cls, alphabet: Alphabet, *used: Codes) -> Self | None:
        """None if the alphabet has no stand-in, or if these codes use it."""
        if not alphabet.traits.learned or any(len(alphabet.known) in codes for codes in used):
            return None
        return cls(alphabet.kind, alphabet.known, alphabet.end)

    @cached_property
    def symbols(self) -> tuple[Hashable, ...]:
        return (*self.known, Special.END) if self.end else self.known

    def from_whole(self, codes: Codes) -> Codes:
        """Codes of the whole alphabet in this one: the end and the marker move down."""
        return np.where(codes > len(self.known), codes - 1, codes)


def start_is_real(counts: ContextCounts, alphabet: Alphabet) -> bool:
    """Whether the start of a sequence is a context of the source, and not just where the record was cut.

    It is in whole cases, which have ends too, and wherever sequences begin otherwise than they go on.
    """
    from scipy.special import gammaln, logsumexp  # slow to import

    starts = np.flatnonzero(counts.symbol == alphabet.marker)
    starts = starts[counts.totals[starts] > 1]  # one sequence says nothing of how others begin
    if len(starts) == 0:
        return False
    if alphabet.end:
        return True

    # Each start's counts under a distribution of their own, against that of the rest of their parent's.
    cells, bounds = gather_runs(counts.cell_start, starts)
    own = counts.cell_count[cells]
    rest = counts.cell_count[counts.cell_parent[cells]] - own
    own_total = counts.totals[starts]
    rest_total = counts.totals[counts.parent[starts]] - own_total

    def log_probability(before: Floats | float, total_before: Floats | float) -> Floats:
        weight = before + _PSEUDOCOUNT
        total = total_before + _PSEUDOCOUNT * len(alphabet)
        of_symbols = sums_by(owners_of(bounds), gammaln(weight + own) - gammaln(weight))
        return np.asarray(of_symbols - gammaln(total + own_total) + gammaln(total))

    log_factors = log_probability(0.0, 0.0) - log_probability(rest, rest_total)
    return bool(logsumexp(log_factors) > math.log(_STRONG_EVIDENCE * len(starts)))


def without_starts(tree: Tree) -> Tree:
    """The tree without the leaves that the start marker leads to."""
    is_kept = tree._symbol != tree._alphabet.marker
    if is_kept.all():
        return tree
    kept = np.flatnonzero(is_kept)
    parent = (bounds_of(is_kept)[tree._parent[kept]]).astype(np.int32)
    parent[0] = -1
    cells, cell_start = gather_runs(tree._cell_start, kept)
    completion = tree._completion
    return replace(
        tree,
        _parent=parent,
        _symbol=tree._symbol[kept],
        _member=tree._member[kept],
        _cell_start=cell_start,
        _cell_symbol=tree._cell_symbol[cells],
        _cell_count=tree._cell_count[cells],
        _cell_probability=tree._cell_probability[cells],
        _completion=completion and replace(completion, split=completion.split[kept]),
    )


def without_unseen(tree: Tree) -> Tree:
    """The tree in the symbols that were seen, so that no split has a child for the others."""
    seen = SeenAlphabet.of(tree._alphabet, tree._symbol, tree._cell_symbol)
    if seen is None:
        return tree
    symbol = seen.from_whole(tree._symbol)
    return replace(tree, _alphabet=seen, _symbol=symbol, _cell_symbol=seen.from_whole(tree._cell_symbol))
