"""Whether an item is like the class that it is given: a conformal p-value, from held-out training items."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree.data.alphabet import Encoded
from ctxtree.decisions.composition import Compositions
from ctxtree.decisions.ranks import count_as_high, p_values

# Items are compared with those of like length, where lengths differ and each band gets enough of them.
_USUAL_BANDS = 4
_ITEMS_A_BAND = 250  # or twice as many, where that gives more than the usual number of bands
_LEAST_LENGTH_RATIO = 1.5  # of the ninth decile to the first
# Past the highest held-out score, a log-rank falls by this for each distance from the median to it.
_FALL_BEYOND = 4


@stored_as("Typicality")
@dataclass(frozen=True, eq=False)
class Typicality:
    """An item has two nonconformity scores: how unlike its class it is, and how far off its composition is.

    `shares` says how much of the rate of false rejections each may spend.
    """

    nonconformity: Floats  # (held-out items, 2)
    lengths: Indices
    shares: Floats
    compositions: Compositions | None

    @property
    def least(self) -> float:
        """The p-value that an item of any length can fall to."""
        return 1 / (1 + int(np.bincount(self._band_of(self.lengths)).min()))

    def p_values(self, items: Encoded, likeness: Floats, classes: Indices, n_jobs: int | None) -> Floats:
        nonconformity = np.zeros((len(items), 2))
        nonconformity[:, 0] = -likeness[np.arange(len(items)), classes]
        if self.compositions is not None:
            nonconformity[:, 1] = self.compositions.excess(items, classes, n_jobs)
        result = np.ones(len(items))
        bands = self._band_of(items.lengths)
        for band in np.unique(bands):
            held_out = self.nonconformity[self._band_of(self.lengths) == band]
            result[bands == band] = p_values(
                self._combined(nonconformity[bands == band], held_out), self._combined(held_out, held_out)
            )
        return result

    def _band_of(self, lengths: Indices) -> Indices:
        return np.searchsorted(self._band_edges, lengths, side="right")

    @cached_property
    def _band_edges(self) -> Floats:
        most_bands = len(self.lengths) // _ITEMS_A_BAND
        n_bands = max(min(most_bands, _USUAL_BANDS), most_bands // 2)
        edges = np.quantile(self.lengths, np.linspace(0, 1, n_bands + 1)[1:-1], method="lower")
        sizes = np.bincount(np.searchsorted(edges, self.lengths, side="right"), minlength=len(edges) + 1)
        short, long = np.percentile(self.lengths, [10, 90])
        if long > _LEAST_LENGTH_RATIO * short and sizes.min() > _ITEMS_A_BAND / 2:
            return np.asarray(edges)
        return np.empty(0)

    def _combined(self, nonconformity: Floats, held_out: Floats) -> Floats:
        """Minus the lesser of the two log-ranks, each over its share."""
        log_ranks = []
        for scores, usual, share in zip(nonconformity.T, held_out.T, self.shares, strict=True):
            distinct = np.unique(usual)
            ranks = np.interp(scores, distinct, count_as_high(distinct, usual))
            log_rank = np.log(ranks / max(share, 1e-300))
            if share > 0:
                reach = max(float(usual.max() - np.median(usual)), 1e-12)
                log_rank -= _FALL_BEYOND * (np.maximum(scores - usual.max(), 0) / reach)
            log_ranks.append(log_rank)
        return np.asarray(-np.min(log_ranks, axis=0))

    def _state(self) -> State:
        return {
            "nonconformity": self.nonconformity,
            "lengths": self.lengths,
            "shares": self.shares,
            "compositions": self.compositions,
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        nonconformity = stored_array(state["nonconformity"], np.float64, (None, 2), -1e100, 1e100)
        compositions = state["compositions"]
        expect(
            len(nonconformity) and isinstance(compositions, Compositions | None), "it has no held-out items"
        )
        lengths = stored_array(state["lengths"], np.int64, (len(nonconformity),), 0)
        shares = stored_array(state["shares"], np.float64, (2,), 0, 1)
        return cls(nonconformity, lengths, shares, compositions)
