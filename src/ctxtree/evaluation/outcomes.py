"""What an evaluation found, and the metrics that follow from it."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypedDict

import numpy as np
from sklearn import metrics

from ctxtree._support.arrays import Flags, Floats, Indices
from ctxtree._support.types import Label
from ctxtree.data.label_names import positive_of
from ctxtree.data.lineages import is_taxon

LEAST_PROBABILITY = 1e-15  # in a log-loss, so that one sure mistake does not make it infinite
_N_BINS = 10  # of confidence, for the calibration error

# "class" is a keyword, so this one cannot be written as a class.
ClassFigures = TypedDict(
    "ClassFigures",
    {
        "class": Label,
        "n": int,
        "precision": float,
        "recall": float,
        "f1": float,
        "roc_auc": float,
        "average_precision": float,
    },
)


class RankFigures(TypedDict):
    rank: int
    example: str
    n: int
    given: float
    right: float
    accuracy: float
    majority_accuracy: float


class Reliability(NamedTuple):
    """For each bin of confidence that has items."""

    sizes: Indices
    confidence: Floats
    accuracy: Floats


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
        `right`; the `accuracy`, and the `majority_accuracy` of always naming the commonest taxon.
    """

    ids: list[str]
    classes: list[Label]
    truth: Indices
    probabilities: Floats
    folds: Indices
    description: str
    by_rank: list[RankFigures] | None = None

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
    def per_class(self) -> list[ClassFigures]:
        """Each class against all the rest. A value that is undefined is NaN."""
        precision, recall, f1, sizes = metrics.precision_recall_fscore_support(
            self.truth, self.predicted, labels=range(len(self.classes)), average=None, zero_division=np.nan
        )
        rows: list[ClassFigures] = []
        for number, name in enumerate(self.classes):
            roc_auc, average_precision = areas(self.truth == number, self.probabilities[:, number])
            rows.append(
                {
                    "class": name,
                    "n": int(sizes[number]),
                    "precision": float(precision[number]),
                    "recall": float(recall[number]),
                    "f1": float(f1[number]),
                    "roc_auc": roc_auc,
                    "average_precision": average_precision,
                }
            )
        return rows

    @cached_property
    def metrics(self) -> dict[str, float]:
        """Means are over the classes that occur, but of two classes the rankings are the positive one's."""
        present = [row for row in self.per_class if row["n"]]
        ranked = [self.per_class[positive_of(self.classes)]] if len(self.classes) == 2 else present
        sizes, confidence, accuracy = reliability(self)
        of_truth = np.maximum(self.probabilities[np.arange(len(self.truth)), self.truth], LEAST_PROBABILITY)
        values = {
            "accuracy": np.mean(self.predicted == self.truth),
            "balanced_accuracy": np.mean([row["recall"] for row in present]),
            "macro_f1": np.mean([row["f1"] for row in present]),
            "roc_auc": np.mean([row["roc_auc"] for row in ranked]),
            "average_precision": np.mean([row["average_precision"] for row in ranked]),
            "log_loss": metrics.log_loss(np.ones(len(of_truth)), of_truth, labels=[0, 1]),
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


def reliability(evaluation: Evaluation) -> Reliability:
    """How often the items of each degree of confidence were labelled rightly."""
    return binned(evaluation.probabilities.max(axis=1), evaluation.predicted == evaluation.truth)


def binned(confidence: Floats, is_right: Flags) -> Reliability:
    bins = np.minimum((confidence * _N_BINS).astype(np.int64), _N_BINS - 1)
    _, bin_of, sizes = np.unique(bins, return_inverse=True, return_counts=True)
    return Reliability(sizes, np.bincount(bin_of, confidence) / sizes, np.bincount(bin_of, is_right) / sizes)


def by_rank(truth: list[tuple[str, ...]], labels: list[str | None], separator: str) -> list[RankFigures]:
    """Each rank counts the items whose true lineage names it."""
    predicted = [tuple(label.split(separator)) if label else () for label in labels]
    rows = []
    for rank in range(1, max(map(len, truth)) + 1):
        tested = [item for item, lineage in enumerate(truth) if _names_rank(lineage, rank)]
        if not tested:
            continue
        given = [item for item in tested if _names_rank(predicted[item], rank)]
        n_given = len(given)
        n_right = sum(predicted[item][:rank] == truth[item][:rank] for item in given)
        rows.append(
            RankFigures(
                rank=rank,
                example=truth[tested[0]][rank - 1],
                n=len(tested),
                given=n_given / len(tested),
                right=n_right / n_given if n_given else math.nan,
                accuracy=n_right / len(tested),
                majority_accuracy=max(Counter(truth[item][:rank] for item in tested).values()) / len(tested),
            )
        )
    return rows


def _names_rank(lineage: tuple[str, ...], rank: int) -> bool:
    return len(lineage) >= rank and is_taxon(lineage[rank - 1])


def areas(is_member: Flags, scores: Floats) -> tuple[float, float]:
    """Under the ROC curve, and under that of precision and recall."""
    if is_member.all() or not is_member.any():
        return math.nan, math.nan
    roc_auc = metrics.roc_auc_score(is_member, scores)
    average_precision = metrics.average_precision_score(is_member, scores)
    return float(roc_auc), float(average_precision)
