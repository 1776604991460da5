"""What the evaluation of a regressor found."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import stats
from sklearn import metrics

from ctxtree._support.arrays import Floats, Indices


@dataclass(frozen=True, eq=False, repr=False)
class RegressionEvaluation:
    """The result of `evaluate` for a regressor.

    Attributes
    ----------
    ids : list of str
        The name of each item.
    truth, predicted : ndarray
        Each item's true and predicted value.
    folds : ndarray of int
        The fold that tested each item.
    description : str
        How the test was made.
    metrics : dict
        The summaries, by name.
    mistakes : ndarray of int
        The items, from the largest error down.
    """

    ids: list[str]
    truth: Floats
    predicted: Floats
    folds: Indices
    description: str

    @cached_property
    def metrics(self) -> dict[str, float]:
        """A value that is undefined is NaN."""
        truth = self.truth
        predicted = self.predicted
        both_vary = np.ptp(truth) > 0 and np.ptp(predicted) > 0
        values = {
            "r2": metrics.r2_score(truth, predicted) if np.ptp(truth) > 0 else math.nan,
            "pearson": stats.pearsonr(truth, predicted).statistic if both_vary else math.nan,
            "spearman": stats.spearmanr(truth, predicted).statistic if both_vary else math.nan,
            "rmse": metrics.root_mean_squared_error(truth, predicted),
            "mae": metrics.mean_absolute_error(truth, predicted),
            "constant_rmse": truth.std(),
        }
        return {name: float(value) for name, value in values.items()}

    @cached_property
    def mistakes(self) -> Indices:
        """The items, from the largest error down."""
        return np.argsort(-np.abs(self.predicted - self.truth), kind="stable")

    def __repr__(self) -> str:
        return f"<Evaluation: {self.description}; R² {self.metrics['r2']:.3f}>"
