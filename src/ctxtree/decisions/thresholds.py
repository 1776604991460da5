"""The log-odds of a class that held-out items of the other classes reach, at each rate."""

from typing import Any

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.state import stored_array

_LOG_RATES = np.linspace(0, np.log(1e-12), 61)
_FEWEST_ABOVE = 5


def thresholds_of(log_odds: Floats, classes: Indices) -> Floats:
    """A row for each class. Past the last few items, an exponential tail is fitted to the highest tenth."""
    rows = []
    for number, column in enumerate(log_odds.T):
        others = np.sort(column[classes != number])[::-1]
        anchor, start = (
            min(_FEWEST_ABOVE, len(others)) - 1,
            min(max(len(others) // 10, 2 * _FEWEST_ABOVE), len(others) - 1),
        )
        log_ranks = np.log(np.arange(1, len(others) + 1) / (len(others) + 1))
        spread = max(others[: max(start, 1)].mean() - others[start], 1e-3)
        row = np.interp(_LOG_RATES, log_ranks[anchor:], others[anchor:])
        rows.append(row + spread * np.maximum(log_ranks[anchor] - _LOG_RATES, 0))
    return np.array(rows)


def stored_thresholds(value: Any) -> Floats:
    return stored_array(value, np.float64, (None, len(_LOG_RATES)))


def threshold_at(thresholds: Floats, rate: float) -> float:
    return float(np.interp(-np.log(rate), -_LOG_RATES, thresholds))
