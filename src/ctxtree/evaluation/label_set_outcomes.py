"""What the evaluation of a classifier that gives several labels found."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ctxtree._support.arrays import Flags, Floats, Indices
from ctxtree._support.types import Label
from ctxtree.evaluation.outcomes import LEAST_PROBABILITY, ClassFigures, areas


@dataclass(frozen=True, eq=False, repr=False)
class LabelSetEvaluation:
    """The result of `evaluate` for items with several labels.

    Attributes
    ----------
    ids : list of str
        The name of each item.
    classes : list
        The labels, in the order of the columns below.
    truth, predicted : ndarray of bool, of shape (n_items, n_classes)
        The labels that each item has, and those that it was given.
    probabilities : ndarray of shape (n_items, n_classes)
        What each item got.
    folds : ndarray of int
        The fold that tested each item.
    description : str
        How the test was made.
    separator : str or None
        What joined the labels in their file.
    metrics : dict
        Micro and macro F1 and the other summaries, by name.
    per_class : list of dict
        The figures of each label.
    mistakes : ndarray of int
        The items with a label too many or too few, worst first.
    """

    ids: list[str]
    classes: list[Label]
    truth: Flags
    predicted: Flags
    probabilities: Floats
    folds: Indices
    description: str
    separator: str | None = None

    @cached_property
    def per_class(self) -> list[ClassFigures]:
        """A value that is undefined is NaN."""
        rows: list[ClassFigures] = []
        columns = zip(self.classes, self.truth.T, self.predicted.T, self.probabilities.T, strict=True)
        for name, truth, predicted, probabilities in columns:
            roc_auc, average_precision = areas(truth, probabilities)
            rows.append(
                {
                    "class": name,
                    "n": int(truth.sum()),
                    "precision": _share(truth, among=predicted),
                    "recall": _share(predicted, among=truth),
                    "f1": f1_of(truth, predicted),
                    "roc_auc": roc_auc,
                    "average_precision": average_precision,
                }
            )
        return rows

    @cached_property
    def metrics(self) -> dict[str, float]:
        """Means are over the labels that occur."""
        present = [row for row in self.per_class if row["n"]]
        return {
            "micro_f1": f1_of(self.truth, self.predicted),
            "macro_f1": _mean([row["f1"] for row in present]),
            "micro_precision": _share(self.truth, among=self.predicted),
            "micro_recall": _share(self.predicted, among=self.truth),
            "subset_accuracy": 1 - len(self.mistakes) / len(self.ids),
            "roc_auc": _mean([row["roc_auc"] for row in present]),
            "average_precision": _mean([row["average_precision"] for row in present]),
            "guessing_micro_f1": _f1_of_guessing(self.truth),
        }

    @cached_property
    def mistakes(self) -> Indices:
        """The items with a label too many or too few, from the one whose truth got the least probability."""
        wrong = np.flatnonzero((self.predicted != self.truth).any(axis=1))
        of_truth = np.where(self.truth, self.probabilities, 1 - self.probabilities)[wrong]
        return wrong[np.argsort(np.log(np.maximum(of_truth, LEAST_PROBABILITY)).sum(axis=1), kind="stable")]

    def __repr__(self) -> str:
        return f"<Evaluation: {self.description}; micro F1 {self.metrics['micro_f1']:.3f}>"


def f1_of(truth: Flags, predicted: Flags) -> float:
    """Of one label, or the micro F1 of a matrix."""
    n_named = int(truth.sum() + predicted.sum())
    return 2 * int(np.sum(truth & predicted)) / n_named if n_named else math.nan


def _f1_of_guessing(truth: Flags) -> float:
    """Every item is given the commonest labels, as many of them as is best."""
    n_right = np.sort(truth.sum(axis=0))[::-1].cumsum()
    n_given = len(truth) * np.arange(1, truth.shape[1] + 1)
    return float(np.max(2 * n_right / (n_given + truth.sum())))


def _share(flags: Flags, among: Flags) -> float:
    return float(flags[among].mean()) if among.any() else math.nan


def _mean(values: list[float]) -> float:
    defined = [value for value in values if not math.isnan(value)]
    return float(np.mean(defined)) if defined else math.nan
