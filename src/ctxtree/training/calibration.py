"""Fitting the map from raw scores to probabilities."""

import numpy as np
from scipy.optimize import minimize

from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree.scoring.calibration import Calibration, by_class, log_softmax

# How firmly each class's offset is held to its share of the data. Without it, many small classes overfit.
_OFFSET_PENALTY = 4.0
_OFFSET_PENALTY_OF_TWO = 0.5
_ROUNDING = 1e-6  # scores that differ by less say nothing
_LEAST_SLOPE = 0.05  # the ranking must never flip or flatten


def calibrate(
    scores: Floats, classes: Indices, class_sizes: Array, weights: Floats | None = None
) -> Calibration:
    """Fit to the held-out scores of items of these classes."""
    # A class that was never held out would only teach that it never occurs. It keeps its share of the data.
    tested, classes = np.unique(classes, return_inverse=True)
    n_classes = len(tested)
    scores = by_class(scores)[:, tested]
    scores = scores - scores.mean(axis=1, keepdims=True)
    spread = float(scores.std()) if scores.std() > _ROUNDING else 1.0
    scaled = scores / spread
    weights = np.ones(len(classes)) if weights is None else weights / weights.mean()
    targets = _softened_targets(classes, n_classes) * weights[:, None]
    all_shares = np.log(class_sizes) - np.log(class_sizes[tested]).mean()
    shares = all_shares[tested]
    penalty = _OFFSET_PENALTY if n_classes > 2 else _OFFSET_PENALTY_OF_TWO

    def loss(parameters: Floats) -> tuple[float, Floats]:
        slope, trust = parameters[:2]  # `trust` multiplies the log-shares of the classes
        offsets = parameters[2:]
        logs = log_softmax(slope * scaled + trust * shares + offsets)
        errors = weights[:, None] * np.exp(logs) - targets
        by_column = errors.sum(axis=0)
        value = penalty / 2 * offsets @ offsets + (trust - 1) ** 2 / 2 - (targets * logs).sum()
        gradient = [(errors * scaled).sum(), by_column @ shares + trust - 1]
        return float(value), np.concatenate([gradient, by_column + penalty * offsets])

    start = np.concatenate([[1.0, 1.0], np.zeros(n_classes)])
    bounds = [(_LEAST_SLOPE, np.inf)] + [(-np.inf, np.inf)] * (n_classes + 1)
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    offsets = np.clip(best[1], 0, 1) * all_shares
    offsets[tested] = best[1] * shares + best[2:]
    return Calibration(float(best[0]) / spread, offsets)


def _softened_targets(classes: Indices, n_classes: int) -> Floats:
    """Platt's targets, which keep the slope finite when no held-out item is wrong."""
    n_alike = len(classes) / 2 if n_classes > 2 else np.bincount(classes)[classes, None]
    doubt = 1 / (n_alike + 2)
    return np.where(classes[:, None] == np.arange(n_classes), 1 - doubt, doubt / (n_classes - 1))
