"""Measuring a classifier on a test set or by cross-validation."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from ctxtree._support import progress
from ctxtree._support.arrays import Array, Indices
from ctxtree._support.checks import check_integer, check_random_state
from ctxtree._support.types import Column, Seed, Sequences
from ctxtree.data.alphabet import Encoded, gathered
from ctxtree.data.columns import numbers_for, one_each
from ctxtree.data.dataset import (
    Dataset,
    as_rows,
    ids_of,
    labelled_rows,
    required_labels,
    required_values,
    take_rows,
)
from ctxtree.data.label_names import as_known, refuse_unsettled
from ctxtree.data.lineages import ranks_of
from ctxtree.data.sequences import Items
from ctxtree.data.settling import fit_alphabet
from ctxtree.data.splits import Folds
from ctxtree.decisions.lineage import USUAL_CONFIDENCE
from ctxtree.errors import InputError
from ctxtree.evaluation.folds import classification_folds, regression_folds, with_copies
from ctxtree.evaluation.label_set_outcomes import LabelSetEvaluation
from ctxtree.evaluation.label_set_pooling import as_known_to, label_sets_out_of_fold, pooled_label_sets
from ctxtree.evaluation.next_symbols import NextSymbolEvaluation, evaluate_model
from ctxtree.evaluation.one_fit import testing_every_item
from ctxtree.evaluation.outcomes import Evaluation
from ctxtree.evaluation.pooling import (
    described,
    labels_out_of_fold,
    pooled_labels,
    pooled_lineages,
    pooled_values,
    values_out_of_fold,
)
from ctxtree.evaluation.regression_outcomes import RegressionEvaluation
from ctxtree.models.base import TreeModel
from ctxtree.models.covariates.model import CovariateTree
from ctxtree.scoring.predictor import LabelSetPredictor, Predictor
from ctxtree.supervised.base import Supervised, predictor_of
from ctxtree.supervised.classifier import SequenceClassifier
from ctxtree.supervised.labels import as_label_sets, label_sets_of, require_variety
from ctxtree.training.fitting import Trained

# A fitted estimator, the sequences to test it on, and their rows.
_Trial: TypeAlias = tuple[BaseEstimator, Sequences, Indices]

_USUAL_FOLDS = 5


def evaluate(
    classifier: BaseEstimator,
    X: Sequences,
    y: Column = None,
    *,
    groups: Column = None,
    folds: int | None = None,
    confidence: float = USUAL_CONFIDENCE,
    shortest_prefix: int = 0,
    random_state: Seed = 0,
) -> Evaluation | LabelSetEvaluation | RegressionEvaluation | NextSymbolEvaluation:
    """Measure how well a classifier labels sequences, or a regressor predicts their values.

    A fitted classifier is tested as it is. An unfitted one, or any if `folds` is given, is cross-validated.
    By default that is the cross-validation of `fit`, whose score is `cv_score_`. With `folds`, or where that
    does not test every item, a copy is trained afresh for each fold.

    Parameters
    ----------
    classifier : SequenceClassifier or SequenceRegressor
        Fitted or not. Any scikit-learn regressor, or classifier with `predict_proba`, will do. A fitted model
        of sequences is tested on predicting each next symbol, and gives `metrics` alone.
    X : collection of sequences
        Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a pandas
        column or a Dataset.
    y : array-like of shape (n_items,) or (n_items, n_labels), optional
        The labels, in any form that `fit` takes. A Dataset brings its own, and its records that have none
        are left out.
    groups : array-like of shape (n_items,), optional
        No group is split between folds. A Dataset brings its own.
    folds : int, optional
        The number of folds, 5 by default. Small data get fewer.
    confidence : float, default=0.8
        For a classifier of lineages, how sure a rank must be to count as given in `by_rank`.
    shortest_prefix : int, default=0
        For a model of sequences, only what follows at least so many symbols is predicted.
    random_state : int, Generator or None, default=0
        The seed of every random choice.

    Returns
    -------
    Evaluation
        It has `metrics`, `mistakes` and every prediction. That of a classifier has `per_class`, and unless
        items have several labels, `confusion`.

    Examples
    --------
    >>> from ctxtree import SequenceClassifier, evaluate
    >>> X, y = ["ACACACACAC", "CACACACAAC", "GGTGGTGGTG", "GTGGTGGTGG"], ["pair", "pair", "triple", "triple"]
    >>> classifier = SequenceClassifier().fit(X, y)
    >>> evaluate(classifier, ["CACACA", "GGTGGT"], ["pair", "triple"]).metrics["accuracy"]
    1.0
    """
    if isinstance(classifier, TreeModel | CovariateTree):
        if y is not None or folds is not None:
            raise InputError("a fitted model of sequences is tested as it is, without y or folds")
        return evaluate_model(classifier, X, shortest_prefix)
    if y is None and not isinstance(X, Dataset):
        raise InputError("give the labels as y, or X as a Dataset that has them")
    if isinstance(X, Iterator):
        X = list(X)
    if y is None and isinstance(X, Dataset):
        if groups is not None:  # so that they lose the same rows
            X = replace(X, groups=one_each(groups, gathered(X), "group").tolist())
            groups = None
        X = labelled_rows(X, are_values=_is_regressor(classifier))
    items = gathered(X)
    ids = ids_of(items)
    is_tested_as_fitted = folds is None and _is_fitted(classifier)

    @contextmanager
    def trials_for(targets: Array) -> Iterator[tuple[Iterable[_Trial], str]]:
        if is_tested_as_fitted:
            yield [(classifier, X, np.arange(len(items)))], f"Tested on {len(items):,} sequences"
            return
        trials, description = _cross_validation(classifier, X, items, targets, groups, folds, random_state)
        with closing(trials):  # which ends their progress bar, even if a test fails
            yield trials, description

    def as_in_training(targets: Array) -> Trained[Predictor] | None:
        if folds is not None or not isinstance(classifier, Supervised) or _is_fitted(classifier):
            return None
        are_classes = _are_classes(classifier, targets)
        return testing_every_item(classifier, X, targets, groups, random_state, are_classes=are_classes)

    if _is_regressor(classifier):
        values = numbers_for(required_values(X) if y is None else y, items, "value")
        if trained := as_in_training(values):
            return values_out_of_fold(trained, ids, values)
        with trials_for(values) as (trials, description):
            return pooled_values(trials, ids, values, description)

    if y is None:
        y = required_labels(X)
    if isinstance(y, list):
        if is_tested_as_fitted:
            y = as_known(y, classifier.classes_)
        refuse_unsettled(y)
    several = as_label_sets(y, items) if _gives_several_labels(classifier) else label_sets_of(y, len(items))
    if several:
        if is_tested_as_fitted:
            several = as_known_to(classifier, several)
        else:
            require_variety(several)
        if trained := as_in_training(several.flags):
            return label_sets_out_of_fold(trained, ids, several)
        with trials_for(several.flags) as (trials, description):
            return pooled_label_sets(trials, ids, several, description)

    labels = np.array(one_each(y, items, "label").tolist())
    if not (isinstance(classifier, SequenceClassifier) and classifier.lineage):
        if trained := as_in_training(labels):
            return labels_out_of_fold(trained, ids, labels)
        with trials_for(labels) as (trials, description):
            return pooled_labels(trials, ids, labels, description)

    known = list(map(str, classifier.classes_)) if _is_fitted(classifier) else []
    lineages, separator = ranks_of(list(map(str, labels)), beside=known)
    if known:  # the labels must be spelled as its classes are
        _, separator = ranks_of(known)
    labels = np.array([separator.join(lineage) for lineage in lineages])
    with trials_for(labels) as (trials, description):
        return pooled_lineages(trials, ids, lineages, description, separator=separator, confidence=confidence)


def _is_regressor(estimator: BaseEstimator) -> bool:
    # A classifier from another library may have no tags to ask.
    return hasattr(estimator, "__sklearn_tags__") and bool(is_regressor(estimator))


def _are_classes(estimator: BaseEstimator, targets: Array) -> bool:
    """And so neither values nor a matrix of several labels."""
    return targets.ndim == 1 and not _is_regressor(estimator)


def _is_fitted(estimator: BaseEstimator) -> bool:
    if not (isinstance(estimator, Supervised) or _is_regressor(estimator)):
        return hasattr(estimator, "classes_")  # all that a classifier from another library is sure to have
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True


def _gives_several_labels(estimator: BaseEstimator) -> bool:
    if not isinstance(estimator, SequenceClassifier) or not _is_fitted(estimator):
        return False
    return isinstance(predictor_of(estimator), LabelSetPredictor)


def _cross_validation(
    estimator: BaseEstimator,
    X: Sequences,
    items: Items | Encoded,
    targets: Array,
    groups: Column,
    n_folds: int | None,
    random_state: Seed,
) -> tuple[Generator[_Trial, None, None], str]:
    """A trial for each fold, and a description of them."""
    if groups is None and isinstance(X, Dataset):
        groups = X.groups
    if groups is not None:
        groups = np.array(one_each(groups, items, "group").tolist())
    n_folds = check_integer("folds", _USUAL_FOLDS if n_folds is None else n_folds, 2)
    encoded = fit_alphabet(items, estimator.alphabet if isinstance(estimator, Supervised) else "auto")
    seed = int(check_random_state(random_state).integers(2**31))
    if not _are_classes(estimator, targets):
        kept_whole = with_copies(groups, encoded, None)
        folds = regression_folds(kept_whole, len(items), n_folds, seed)
    else:
        kept_whole = with_copies(groups, encoded, targets)
        folds = classification_folds(targets, kept_whole, n_folds, seed)
    n_groups = len(items) if kept_whole is None else len(np.unique(kept_whole))
    description = described(len(folds), len(items), n_groups)
    return _fitted_by_fold(estimator, as_rows(X), targets, groups, folds), description


def _fitted_by_fold(
    estimator: BaseEstimator, X: Dataset | Encoded, targets: Array, groups: Array | None, folds: Folds
) -> Generator[_Trial, None, None]:
    """One at a time, so that the estimators of all the folds are never in memory together."""
    takes_groups = has_fit_parameter(estimator, "groups")
    with progress.task("Cross-validating", len(folds)) as advance:
        for train, test in folds:
            settings = {"groups": groups[train]} if groups is not None and takes_groups else {}
            fitted = clone(estimator).fit(take_rows(X, train), targets[train], **settings)
            yield fitted, take_rows(X, test), test
            advance(1)
