"""The log-odds of a class that held-out items of the other classes reach, at each rate."""

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.state import stored_array
from ctxtree.decisions.ranks import ExponentialTail

_LOG_RATES = np.linspace(0, np.log(1e-12), 61)
_FEWEST_ABOVE = 5  # a rate that rests on fewer items comes from the tail
_LEAST_SPREAD = 1e-3  # so that a lower rate always has a higher threshold


def thresholds_of(log_odds: Floats, classes: Indices) -> Floats:
    """A row for each class, and a column for each of a fixed list of rates."""
    return np.array([_thresholds(column[classes != number]) for number, column in enumerate(log_odds.T)])


def _thresholds(scores: Floats) -> Floats:
    """Past the last few scores, an exponential tail is fitted to the highest tenth."""
    scores = np.sort(scores)[::-1]
    log_rates = np.log(np.arange(1, len(scores) + 1) / (len(scores) + 1))
    last_sure = min(_FEWEST_ABOVE, len(scores)) - 1
    n_in_tail = min(max(len(scores) // 10, 2 * _FEWEST_ABOVE), len(scores) - 1)
    spread = max(scores[: max(n_in_tail, 1)].mean() - scores[n_in_tail], _LEAST_SPREAD)
    tail = ExponentialTail(scores[last_sure], log_rates[last_sure], spread)
    observed = np.interp(_LOG_RATES, log_rates[last_sure:], scores[last_sure:])
    return np.where(tail.log_rate > _LOG_RATES, tail.scores_at(_LOG_RATES), observed)


def stored_thresholds(value: object) -> Floats:
    return stored_array(value, np.float64, (None, len(_LOG_RATES)))


def threshold_at(thresholds: Floats, rate: float) -> float:
    return float(np.interp(-np.log(rate), -_LOG_RATES, thresholds))
