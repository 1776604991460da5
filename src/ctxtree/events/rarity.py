"""How rare a score is among those of normal items: at any length, and beyond the highest of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ctxtree._support.arrays import Floats

_TAIL_SHARE = 0.05  # of the scores: the highest, from which the pace of the tail is measured
_FEWEST_IN_TAIL = 10
_LEAST_SPREAD = 0.1  # of a tail, whose scores may all be equal

_N_KNOTS = 21  # lengths at which a trend is measured
_BANDWIDTH = 0.1  # the lengths that are alike, as a share of the items on either side
_FEWEST_ALIKE = 40  # on either side. With fewer, an item would set its own standard
_CLIPPED_ABOVE = 0.98  # the quantile at which scores are clipped, so that faults do not bend a trend
# The share of the deviation over all lengths that is added to that at each length, which is 0 where one
# trace repeats.
_POOLED_SHARE = 0.25
_LEAST_DEVIATION = 0.01  # nats, or roots of counts. Less is only the difference between folds


class Rarity:
    """Where scores stand among normal ones, with no ties between two of them or beyond the highest."""

    def __init__(self, normal: Floats) -> None:
        self._sorted = np.sort(normal)
        n_in_tail = max(int(_TAIL_SHARE * len(normal)), _FEWEST_IN_TAIL)
        tail = self._sorted[-n_in_tail:]
        self._tail_start = tail[0]
        self._spread = max(float(np.mean(tail - tail[0])), _LEAST_SPREAD)

    def of(self, scores: Floats, *, among_them: bool) -> Floats:
        """Minus the logarithm of the share of normal scores that are as high."""
        shares = self._shares(np.minimum(scores, self._sorted[-1]))
        if among_them:
            shares -= 0.5 / (len(self._sorted) + 1)  # without itself, the kth would lie between k - 1 and k
        # A score that is far out is rare, even if a few faults among the normal items are as far out.
        within = np.minimum(scores, self._tail_start)
        by_tail = (scores - within) / self._spread - np.log(self._shares(within))
        return np.asarray(np.maximum(-np.log(shares), by_tail))

    def p_values(self, scores: Floats) -> Floats:
        """Those of new items. Past the highest normal score they fall as 1/x, which errs on the safe side."""
        ranked = np.minimum(scores, self._sorted[-1])
        shares = np.where(scores > ranked, 1 / (len(self._sorted) + 1), self._shares(ranked))
        return np.asarray(shares / (1 + (scores - ranked) / self._spread))

    def _shares(self, scores: Floats) -> Floats:
        """A new score passes the kth highest of n with chance k/(n + 1). Between two, k is interpolated."""
        n_lower = np.searchsorted(self._sorted, scores)
        above = self._sorted[n_lower]
        gaps = above - self._sorted[n_lower - 1]
        fractions = np.divide(above - scores, gaps, out=np.ones(len(scores)), where=n_lower > 0)
        return np.asarray((len(self._sorted) - n_lower + fractions) / (len(self._sorted) + 1))


def joint_rarity(rarities: Floats, weights: Floats) -> Floats:
    """One score for each row, from the weighted sum of 1/√p. The rarest leads, and the others add to it."""
    return np.asarray(2 * np.logaddexp.reduce(rarities / 2 + np.log(weights), axis=-1))


@dataclass(frozen=True, eq=False)
class LengthTrend:
    """The mean and deviation of a score among normal items of like length. Both are flat past the ends."""

    lengths: Floats  # the knots, in order
    means: Floats
    deviations: Floats

    @classmethod
    def fitted(cls, scores: Floats, lengths: Floats) -> Self:
        # Likeness goes by rank, so that a few very short or very long items are judged with others.
        in_order = np.sort(lengths)
        knots = np.unique(np.quantile(in_order, np.linspace(0, 1, _N_KNOTS), method="nearest"))
        gaps = np.subtract.outer(_middle_ranks(knots, in_order), _middle_ranks(lengths, in_order))
        bandwidth = max(_BANDWIDTH * len(lengths), _FEWEST_ALIKE)
        weights = np.exp(-0.5 * (gaps / bandwidth) ** 2)
        weights /= weights.sum(axis=1, keepdims=True)

        clipped = np.minimum(scores, np.quantile(scores, _CLIPPED_ABOVE))
        means = weights @ clipped
        residuals = clipped - np.interp(lengths, knots, means)
        deviations = np.sqrt(weights @ residuals**2) + _POOLED_SHARE * scores.std()
        return cls(knots, means, np.maximum(deviations, _LEAST_DEVIATION))

    def mean_at(self, lengths: Floats) -> Floats:
        return np.asarray(np.interp(lengths, self.lengths, self.means))

    def standardized(self, scores: Floats, lengths: Floats) -> Floats:
        return np.asarray(
            (scores - self.mean_at(lengths)) / np.interp(lengths, self.lengths, self.deviations)
        )


def _middle_ranks(values: Floats, in_order: Floats) -> Floats:
    return (np.searchsorted(in_order, values, "left") + np.searchsorted(in_order, values, "right")) / 2
