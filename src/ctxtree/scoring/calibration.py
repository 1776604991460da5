"""From raw scores to probabilities: one slope, and an offset for each class."""

from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Floats


class Calibration(NamedTuple):
    slope: float
    offsets: Floats

    def log_probabilities(self, scores: Floats) -> Floats:
        return log_softmax(self.slope * by_class(scores) + self.offsets)


def by_class(scores: Floats) -> Floats:
    """A column for each class, where two classes had one between them."""
    return np.hstack([-scores, scores]) / 2 if scores.shape[1] == 1 else scores


def log_softmax(scores: Floats) -> Floats:
    """Of each row. Importing SciPy's would take longer than labelling a record does."""
    below_best = scores - scores.max(axis=1, keepdims=True)
    return np.asarray(below_best - np.log(np.exp(below_best).sum(axis=1, keepdims=True)))


def log_odds_of(log_probabilities: Floats) -> Floats:
    """Of each class against all the others."""
    best = log_probabilities.argmax(axis=1, keepdims=True)
    is_best = np.arange(log_probabilities.shape[1]) == best
    others = np.where(is_best, -np.inf, log_probabilities)
    # One minus the largest probability would round to 0, so there the others are added up.
    log_rest = np.where(
        is_best, np.logaddexp.reduce(others, axis=1, keepdims=True), np.log1p(-np.exp(others))
    )
    return np.asarray(log_probabilities - log_rest)
