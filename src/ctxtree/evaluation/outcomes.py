"""What an evaluation found, and the metrics that follow from it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import metrics

from ctxtree._support.arrays import Floats, Indices

_BINS = 10
_AREAS = {"roc_auc": metrics.roc_auc_score, "average_precision": metrics.average_precision_score}
_LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """The result of `evaluate`.

    Attributes
    ----------
    ids : list of str
        The name of each item.
    classes : list
        The labels, which the numbers below refer to.
    truth, predicted : ndarray of int
        The number of each item's true and likeliest class.
    probabilities : ndarray of shape (n_items, n_classes)
        What each item got.
    folds : ndarray of int
        The fold that tested each item.
    description : str
        How the test was made.
    metrics : dict
        Accuracy and the other summaries, by name.
    per_class : list of dict
        The figures of each class.
    confusion : ndarray of int
        Counts by true and predicted class.
    mistakes : ndarray of int
        The items that were labelled wrongly, worst first.
    by_rank : list of dict or None
        For lineages: at each rank, the share of items that were `given` one, and the share of those that were
        `right`.
    """

    ids: list[str]
    classes: list[Any]
    truth: Indices
    probabilities: Floats
    folds: Indices
    description: str
    by_rank: list[dict[str, Any]] | None = None

    @cached_property
    def predicted(self) -> Indices:
        """The number of each item's likeliest class."""
        best: Indices = self.probabilities.argmax(axis=1)
        return best

    @cached_property
    def confusion(self) -> Indices:
        """Counts, with a row for each true class and a column for each predicted one."""
        return np.asarray(
            metrics.confusion_matrix(self.truth, self.predicted, labels=range(len(self.classes)))
        )

    @cached_property
    def per_class(self) -> list[dict[str, Any]]:
        """Each class against all the rest. A value that is undefined is NaN."""
        columns = metrics.precision_recall_fscore_support(
            self.truth, self.predicted, labels=range(len(self.classes)), zero_division=np.nan
        )
        rows = []
        for number, (precision, recall, f1, size) in enumerate(np.transpose(columns).tolist()):
            row = {
                "class": self.classes[number],
                "n": int(size),
                "precision": precision,
                "recall": recall,
                "f1": f1,
            }
            ranking = self.truth == number, self.probabilities[:, number]
            for name, area in _AREAS.items():
                row[name] = float(area(*ranking)) if 0 < size < len(self.truth) else math.nan
            rows.append(row)
        return rows

    @cached_property
    def metrics(self) -> dict[str, float]:
        """Means are over the classes that occur, but with two classes the rankings are the second one's."""
        present = [row for row in self.per_class if row["n"]]
        ranked = self.per_class[1:] if len(self.classes) == 2 else present
        sizes, confidence, accuracy = reliability(self)
        own = np.maximum(self.probabilities[np.arange(len(self.truth)), self.truth], _LEAST_PROBABILITY)
        values = {
            "accuracy": np.mean(self.predicted == self.truth),
            "balanced_accuracy": np.mean([row["recall"] for row in present]),
            "macro_f1": np.mean([row["f1"] for row in present]),
            "roc_auc": np.mean([row["roc_auc"] for row in ranked]),
            "average_precision": np.mean([row["average_precision"] for row in ranked]),
            "log_loss": metrics.log_loss(np.ones(len(own)), own, labels=[0, 1]),
            "calibration_error": np.average(np.abs(confidence - accuracy), weights=sizes),
            "majority_accuracy": max(row["n"] for row in present) / len(self.truth),
        }
        return {name: float(value) for name, value in values.items()}

    @cached_property
    def mistakes(self) -> Indices:
        """The items that were labelled wrongly, from the one whose true class got the least probability."""
        wrong = np.flatnonzero(self.predicted != self.truth)
        return wrong[np.argsort(self.probabilities[wrong, self.truth[wrong]], kind="stable")]

    def __repr__(self) -> str:
        return f"<Evaluation: {self.description}; accuracy {self.metrics['accuracy']:.3f}>"


def reliability(evaluation: Evaluation) -> tuple[Indices, Floats, Floats]:
    """For each tenth of confidence that occurs: its items, their mean confidence, and their accuracy."""
    confidence = evaluation.probabilities.max(axis=1)
    bins = np.unique(np.minimum((confidence * _BINS).astype(np.int64), _BINS - 1), return_inverse=True)[1]
    sizes = np.bincount(bins)
    right = evaluation.predicted == evaluation.truth
    return sizes, np.bincount(bins, confidence) / sizes, np.bincount(bins, right) / sizes


def by_rank(truth: list[tuple[str, ...]], labels: list[str | None], separator: str) -> list[dict[str, Any]]:
    """Each rank counts the items whose true lineage reaches it."""
    said, rows = [tuple(label.split(separator)) if label else () for label in labels], []
    for depth in range(1, max(map(len, truth)) + 1):
        pairs = [
            (true[:depth], own[:depth]) for true, own in zip(truth, said, strict=True) if len(true) >= depth
        ]
        n_given, n_right = sum(len(own) == depth for _, own in pairs), sum(true == own for true, own in pairs)
        shares = {"given": n_given / len(pairs), "right": n_right / n_given if n_given else math.nan}
        rows.append(
            {
                "rank": depth,
                "example": pairs[0][0][-1],
                "n": len(pairs),
                **shares,
                "accuracy": n_right / len(pairs),
            }
        )
    return rows
