"""Pooling what classifiers say of items with several labels."""

from collections.abc import Iterable
from typing import Protocol

import numpy as np
from scipy import sparse
from scipy.special import expit

from ctxtree._support import progress
from ctxtree._support.arrays import Array, Flags, Floats, Indices
from ctxtree._support.types import Sequences
from ctxtree._support.wording import some
from ctxtree.data.label_sets import LabelMatrix
from ctxtree.errors import InputError
from ctxtree.evaluation.label_set_outcomes import LabelSetEvaluation
from ctxtree.evaluation.pooling import Classifier, in_order
from ctxtree.scoring.predictor import LabelSetPredictor, Predictor
from ctxtree.supervised.classifier import SequenceClassifier
from ctxtree.supervised.labels import in_columns_of
from ctxtree.training.fitting import Trained


class Labeller(Classifier, Protocol):
    """What is asked of a classifier that was fitted to a 0/1 matrix, from any library."""

    def predict(self, X: Sequences, /) -> Array: ...


def label_sets_out_of_fold(
    trained: Trained[Predictor], ids: list[str], truth: LabelMatrix
) -> LabelSetEvaluation:
    """From a fit whose cross-validation tested every item."""
    assert isinstance(trained.predictor, LabelSetPredictor)
    log_odds, folds, description = in_order(trained)
    given = log_odds >= trained.predictor.thresholds
    return LabelSetEvaluation(
        ids, truth.labels.tolist(), truth.flags, given, expit(log_odds), folds, description, truth.separator
    )


def as_known_to(classifier: Labeller, truth: LabelMatrix) -> LabelMatrix:
    """The labels in the order of a fitted classifier's, and then any that it lacks."""
    if not truth.are_named and not isinstance(classifier, SequenceClassifier):
        return truth
    known = np.asarray(classifier.classes_)
    arranged = in_columns_of(known, truth)
    unknown = [str(label) for label in arranged.labels[len(known) :]]
    if len(unknown) == len(truth.labels) > 0:
        raise InputError(
            f"the labels ({some(unknown)}) are none of the classifier's ({some(map(str, known))})"
        )
    if unknown:
        progress.log.warning("The classifier does not know these labels, and misses them: %s", some(unknown))
    return arranged


def pooled_label_sets(
    trials: Iterable[tuple[Labeller, Sequences, Indices]],
    ids: list[str],
    truth: LabelMatrix,
    description: str,
) -> LabelSetEvaluation:
    """Each trial is a fitted classifier, whose labels are the first of the truth's; sequences; and rows."""
    given = np.zeros(truth.flags.shape, bool)
    probabilities = np.zeros(truth.flags.shape)
    fold_of = np.zeros(len(ids), np.int64)
    for fold, (classifier, X, rows) in enumerate(trials):
        flags, of_labels = _answers(classifier, X)
        given[rows, : flags.shape[1]] = flags
        probabilities[rows, : flags.shape[1]] = of_labels
        fold_of[rows] = fold
    return LabelSetEvaluation(
        ids, truth.labels.tolist(), truth.flags, given, probabilities, fold_of, description, truth.separator
    )


def _answers(classifier: Labeller, X: Sequences) -> tuple[Flags, Floats]:
    given = classifier.predict(X)
    flags = sparse.csr_array(given).toarray() if sparse.issparse(given) else np.asarray(given)
    if flags.ndim != 2:
        raise InputError("the items have several labels, but the classifier was trained to give each one")
    probabilities = classifier.predict_proba(X)
    if not isinstance(probabilities, np.ndarray) or probabilities.shape != flags.shape:
        raise InputError("predict_proba must give a column for each label, as OneVsRestClassifier's does")
    return flags.astype(bool), probabilities
