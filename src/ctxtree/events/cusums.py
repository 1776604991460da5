"""Page's cumulative sum of surprisals, which shows a lasting oddness before a case has ended."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree.events.anomaly_scores import DECIMALS

_SLACK = 0.5  # deviations above the mean surprisal. It is the usual choice, and best for a shift of one


@dataclass(frozen=True, eq=False)
class Cusums:
    """A sum gains each surprisal, pays the `allowance`, and never falls below 0."""

    allowance: float
    peaks: Floats  # the highest that it rose in each normal item

    @classmethod
    def of(cls, surprisals: Floats, bounds: Indices) -> Self:
        allowance = float(surprisals.mean() + _SLACK * surprisals.std())
        totals = np.append(0.0, np.cumsum(surprisals - allowance))
        walks = (totals[start : stop + 1] for start, stop in pairwise(bounds))
        peaks = [np.max(walk - np.minimum.accumulate(walk)) for walk in walks]
        return cls(allowance, np.round(peaks, DECIMALS))
