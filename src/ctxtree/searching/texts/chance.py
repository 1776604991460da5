"""How often a query with no relative matches as well.

An E-value is the least of those from the tail of the query's own scores, from the terms that a hit shares,
and from its edits. The last two need no other hits, so they serve small databases and large families.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ctxtree._support.arrays import Codes, Floats, Indices
from ctxtree._support.jit import ix, jit_bare
from ctxtree.decisions.ranks import count_as_high
from ctxtree.searching.texts.folding import SPACE, Plain
from ctxtree.searching.texts.lists import Lists, Query

# The tail runs from the second best score to this one, within the upper part of a small database.
_TAIL = 60
_UPPER_PART = 2 / 3
_FEWEST_IN_TAIL = 4
_STEEPENING = 0.75  # the far tail of unrelated texts falls faster than the part that is fitted
_LEAST_SPREAD = 0.03  # as a share of the lowest score in the tail
_SUREST_FIT = 25  # the spread is never trusted more than if it came from so many exponential scores

_SHORTEST_SHARE = 0.5  # of the mean size: short items have the common words nearly as often as others
# The cost of an edit besides naming its place. It covers the letter, and the endings that unrelated names
# share, which pairs of symbols do not foresee.
_EDIT_NATS = 5.7
_SAMPLED_SYMBOLS = 2**20


@dataclass(frozen=True, eq=False)
class Background:
    """The database's chance of a symbol after the one before, with Witten-Bell smoothing."""

    shares: Floats
    pairs: Indices
    pair_counts: Indices
    totals: Indices
    varieties: Indices
    entropy: float  # of single symbols

    @classmethod
    def of(cls, plain: Plain, n_codes: int) -> Self:
        step = 1 + len(plain.codes) // _SAMPLED_SYMBOLS
        before = np.roll(plain.codes, 1)
        before[plain.bounds[plain.bounds < len(before)]] = SPACE
        before = before[::step].astype(np.int64)
        codes = plain.codes[::step]
        counts = np.bincount(codes, minlength=n_codes)
        pairs, pair_counts = np.unique(before * n_codes + codes, return_counts=True)
        seen = counts[counts > 0] / len(codes)
        return cls(
            (counts + 1) / (len(codes) + n_codes),
            pairs,
            pair_counts,
            np.bincount(before, minlength=n_codes),
            np.bincount(pairs // n_codes, minlength=n_codes).clip(min=1),
            float(-np.sum(seen * np.log(seen))),
        )

    def nats(self, codes: Codes) -> float:
        """The surprise of a string."""
        before = np.append(SPACE, codes[:-1]).astype(np.int64)
        pairs = before * len(self.shares) + codes
        found = np.searchsorted(self.pairs, pairs).clip(max=len(self.pairs) - 1)
        counts = np.where(self.pairs[found] == pairs, self.pair_counts[found], 0)
        varieties = self.varieties[before]
        chances = (counts + varieties * self.shares[codes]) / (self.totals[before] + varieties)
        return float(-np.log(chances).sum())


def tail_log_evalues(similarities: Floats, n_items: int) -> Floats:
    """For similarities that descend: the number that are as high, and for the best a fitted tail."""
    log_evalues: Floats = np.log(count_as_high(similarities, similarities))
    size = min(len(similarities), _TAIL, max(int(_UPPER_PART * n_items), _FEWEST_IN_TAIL))
    if size < _FEWEST_IN_TAIL or similarities[0] == similarities[1]:
        return log_evalues
    roots = np.sqrt(similarities[:size])
    n_gaps = size - 2
    mean_excess = (np.minimum(roots, roots[1]) - roots[-1]).sum() / n_gaps
    spread = _STEEPENING * max(mean_excess, _LEAST_SPREAD * roots[-1], np.finfo(float).eps)
    # An exponential tail whose spread is uncertain is a power law.
    power = 1 / (1 / n_gaps + 1 / _SUREST_FIT)
    log_evalues[0] = np.log(2) - power * np.log1p((roots[0] - roots[1]) / (spread * power))
    return log_evalues


def edit_evidence(nats: float, length: int, costs: Floats) -> Floats:
    """The nats saved by writing a query as the edits of each record."""
    return nats * (1 - costs / length) - costs * (math.log(length) + _EDIT_NATS)


def term_evidence(lists: Lists, query: Query, kind: int, items: Indices) -> Floats:
    """For each item, the log odds of a relative, from which each of the query's terms of this kind is taken
    with a chance of a half, against a stranger, which has it as often as any item of its size.
    """
    chosen = query.kinds == kind
    others = (query.holders[chosen] - 1).clip(min=0)  # an item is no witness of its own chance
    rates = -np.log1p(-(others + 0.5) / lists.n_usable)
    sizes = (lists.sizes[items] / lists.mean_size).clip(min=_SHORTEST_SHARE)
    evidence = np.full(len(items), -math.log(2) * len(rates))
    _add_shared(lists.places, query.starts[chosen], query.holders[chosen], rates, items, sizes, evidence)
    return evidence


@jit_bare
def _add_shared(
    places: Codes,
    starts: Indices,
    holders: Indices,
    rates: Floats,
    items: Indices,
    sizes: Floats,
    evidence: Floats,
) -> None:
    for term in range(len(starts)):
        if holders[term] == 0:
            continue
        for hit in range(len(items)):
            low = starts[term]
            left = holders[term]
            while left > 1:
                half = left // 2
                if places[ix(low + half)] <= items[hit]:
                    low += half
                left -= half
            if places[ix(low)] == items[hit]:
                evidence[hit] += math.log1p(-1 / math.expm1(-rates[term] * sizes[hit]))
