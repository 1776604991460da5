"""Testing fitted estimators, each on its rows, and pooling what they predict."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree._support.types import Label, Sequences
from ctxtree._support.wording import option, some
from ctxtree.errors import InputError
from ctxtree.evaluation.outcomes import Evaluation, by_rank
from ctxtree.evaluation.regression_outcomes import RegressionEvaluation
from ctxtree.scoring.predictor import Predictor
from ctxtree.supervised.classifier import SequenceClassifier
from ctxtree.training.fitting import Trained

_RARE_FACTOR = 3  # a class is rare if the commonest is over so many times its size


class Classifier(Protocol):
    """What is asked of a fitted classifier, from any library."""

    @property
    def classes_(self) -> Array: ...

    def predict_proba(self, X: Sequences, /) -> Floats: ...


class Regressor(Protocol):
    """What is asked of a fitted regressor, from any library."""

    def predict(self, X: Sequences, /) -> Floats: ...


class _Predictions(NamedTuple):
    """What one fold's classifier says of its rows."""

    rows: Indices
    classes: list[Label]
    probabilities: Floats


def pooled_values(
    trials: Iterable[tuple[Regressor, Sequences, Indices]], ids: list[str], truth: Floats, description: str
) -> RegressionEvaluation:
    """Each trial is a fitted estimator, the sequences to test it on, and their rows."""
    predicted = np.zeros(len(ids))
    fold_of = np.zeros(len(ids), np.int64)
    for fold, (regressor, X, rows) in enumerate(trials):
        predicted[rows] = regressor.predict(X)
        fold_of[rows] = fold
    return RegressionEvaluation(ids, truth, predicted, fold_of, description)


def pooled_labels(
    trials: Iterable[tuple[Classifier, Sequences, Indices]], ids: list[str], labels: Array, description: str
) -> Evaluation:
    """As `pooled_values`, for classifiers."""
    parts = [_predictions(classifier, X, rows) for classifier, X, rows in trials]
    parts = _spelled_as(labels, parts)
    known = _classes_in(parts)
    present = dict.fromkeys(labels.tolist())
    if not known.keys() & present.keys():
        raise InputError(
            f"the labels ({some(map(str, present))}) are none of the classifier's ({some(map(str, known))})"
        )
    return _pooled(parts, ids, labels, description)


def values_out_of_fold(trained: Trained[Predictor], ids: list[str], truth: Floats) -> RegressionEvaluation:
    """From a fit whose cross-validation tested every item."""
    answers, folds, description = in_order(trained)
    return RegressionEvaluation(ids, truth, answers[:, 0], folds, description)


def labels_out_of_fold(trained: Trained[Predictor], ids: list[str], labels: Array) -> Evaluation:
    """As `values_out_of_fold`, for a classifier."""
    answers, folds, description = in_order(trained)
    rows_by_fold = (np.flatnonzero(folds == fold) for fold in np.unique(folds))
    parts = [_Predictions(rows, trained.predictor.outcomes, np.exp(answers[rows])) for rows in rows_by_fold]
    return _pooled(parts, ids, labels, description)


def in_order(trained: Trained[Predictor]) -> tuple[Floats, Indices, str]:
    """Each item's answers and fold, and a description of the folds."""
    assert trained.out_of_fold is not None
    items, answers, folds, n_groups = trained.out_of_fold
    order = np.argsort(items)
    return answers[order], folds[order], described(len(np.unique(folds)), len(items), n_groups)


def described(n_folds: int, n_items: int, n_groups: int) -> str:
    description = f"{n_folds}-fold cross-validation on {n_items:,} sequences"
    return description if n_groups == n_items else f"{description}, with {n_groups:,} groups kept whole"


def pooled_lineages(
    trials: Iterable[tuple[SequenceClassifier, Sequences, Indices]],
    ids: list[str],
    lineages: list[tuple[str, ...]],
    description: str,
    *,
    separator: str,
    confidence: float,
) -> Evaluation:
    """As `pooled_labels`, with figures by rank. Even a new lineage can be right at the higher ranks."""
    labels = np.array([separator.join(lineage) for lineage in lineages])
    given = np.empty(len(ids), object)
    parts = []
    for classifier, X, rows in trials:
        given[rows], _ = classifier.predict_lineage(X, confidence)
        parts.append(_predictions(classifier, X, rows))
    result = _pooled(parts, ids, labels, description)
    return replace(result, by_rank=by_rank(lineages, given.tolist(), separator))


def _predictions(classifier: Classifier, X: Sequences, rows: Indices) -> _Predictions:
    return _Predictions(rows, np.asarray(classifier.classes_).tolist(), classifier.predict_proba(X))


def _classes_in(parts: list[_Predictions]) -> dict[Label, None]:
    """As an ordered set."""
    return dict.fromkeys(name for part in parts for name in part.classes)


def _spelled_as(labels: Array, parts: list[_Predictions]) -> list[_Predictions]:
    """Labels from files are strings, and a classifier trained in Python may have numbers."""
    known = _classes_in(parts)
    present = dict.fromkeys(labels.tolist())
    if known.keys() & present.keys() or not all(isinstance(label, str) for label in present):
        return parts
    spelling = {name: str(name) for name in known}
    for label in present:
        with suppress(ValueError):
            spelling |= {name: label for name in known if name == float(label)}
    return [part._replace(classes=[spelling[name] for name in part.classes]) for part in parts]


def _pooled(parts: list[_Predictions], ids: list[str], labels: Array, description: str) -> Evaluation:
    known = _classes_in(parts)
    present = dict.fromkeys(labels.tolist())
    unknown = [str(label) for label in present if label not in known]
    if unknown and len(parts) == 1:
        progress.log.warning(
            "The classifier does not know these labels, and gets them wrong: %s", some(unknown)
        )
    classes = sorted(known | present)
    column_of = {name: column for column, name in enumerate(classes)}
    probabilities = np.zeros((len(ids), len(classes)))
    fold_of = np.zeros(len(ids), np.int64)
    for fold, part in enumerate(parts):
        columns = np.array([column_of[name] for name in part.classes])
        probabilities[np.ix_(part.rows, columns)] = part.probabilities
        fold_of[part.rows] = fold
    truth = np.array([column_of[label] for label in labels.tolist()])
    result = Evaluation(ids, classes, truth, probabilities, fold_of, description)
    _warn_of_rare_classes(result, known)
    return result


def _warn_of_rare_classes(result: Evaluation, known: dict[Label, None]) -> None:
    sizes = np.bincount(result.truth, minlength=len(result.classes))
    rare = np.flatnonzero((sizes >= 2) & (_RARE_FACTOR * sizes < sizes.max()))
    never_predicted = [result.classes[number] for number in np.setdiff1d(rare, result.predicted)]
    names = [str(name) for name in never_predicted if name in known]
    if names:
        progress.log.warning(
            "These rare classes are never predicted: %s. Try %s",
            some(names),
            option("class_weight", "balanced"),
        )
