"""From raw scores to probabilities: one slope, and an offset for each class."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from ctxtree._support.arrays import Array, Floats, Indices

# How firmly each class's offset is held to its share of the data. Without it, many small classes overfit.
_OFFSET_PENALTY = 4.0
_ROUNDING = 1e-6  # scores that differ by less say nothing


class Calibration(NamedTuple):
    slope: float
    offsets: Floats

    def log_probabilities(self, scores: Floats) -> Floats:
        return np.asarray(log_softmax(self.slope * by_class(scores) + self.offsets, axis=1))


def by_class(scores: Floats) -> Floats:
    """A column for each class, where two classes had one between them."""
    return np.hstack([-scores, scores]) / 2 if scores.shape[1] == 1 else scores


def calibrate(
    scores: Floats, classes: Indices, class_sizes: Array, weights: Floats | None = None
) -> Calibration:
    """Fit to the held-out scores of items of these classes."""
    # A class that was never held out would only teach that it never occurs. It keeps its share of the data.
    tested, classes = np.unique(classes, return_inverse=True)
    scores = by_class(scores)[:, tested]
    scores = scores - scores.mean(axis=1, keepdims=True)
    spread = float(scores.std()) if scores.std() > _ROUNDING else 1.0
    scaled, n_classes = scores / spread, scores.shape[1]
    # Platt's softened targets keep the slope finite when no held-out item is wrong.
    doubt = 1 / (len(classes) / 2 + 2) if n_classes > 2 else 1 / (np.bincount(classes)[classes, None] + 2)
    own = classes[:, None] == np.arange(n_classes)
    targets = np.where(own, 1 - doubt, doubt / (n_classes - 1))
    weights = np.ones(len(classes)) if weights is None else weights / weights.mean()
    targets *= weights[:, None]
    all_shares = np.log(class_sizes) - np.log(class_sizes[tested]).mean()
    shares = all_shares[tested]
    penalty = _OFFSET_PENALTY if n_classes > 2 else _OFFSET_PENALTY / 8

    def loss(parameters: Floats) -> tuple[float, Floats]:
        slope, trust, own_offsets = parameters[0], parameters[1], parameters[2:]
        logs = log_softmax(slope * scaled + trust * shares + own_offsets, axis=1)
        errors = weights[:, None] * np.exp(logs) - targets
        by_column = errors.sum(axis=0)
        value = penalty / 2 * own_offsets @ own_offsets + (trust - 1) ** 2 / 2 - (targets * logs).sum()
        slopes = [(errors * scaled).sum(), by_column @ shares + trust - 1]
        return float(value), np.concatenate([slopes, by_column + penalty * own_offsets])

    start = np.concatenate([[1.0, 1.0], np.zeros(n_classes)])
    # The ranking must never flip or flatten.
    bounds = [(0.05, np.inf)] + [(-np.inf, np.inf)] * (n_classes + 1)
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    offsets = np.clip(best[1], 0, 1) * all_shares
    offsets[tested] = best[1] * shares + best[2:]
    return Calibration(float(best[0]) / spread, offsets)


def log_odds_of(logs: Floats) -> Floats:
    """Of each class against all the others, from log-probabilities."""
    # One minus the largest probability would round to 0, so there the others are added up.
    is_best = np.arange(logs.shape[1]) == logs.argmax(axis=1, keepdims=True)
    others = np.where(is_best, -np.inf, logs)
    return np.asarray(
        logs
        - np.where(is_best, np.logaddexp.reduce(others, axis=1, keepdims=True), np.log1p(-np.exp(others)))
    )
