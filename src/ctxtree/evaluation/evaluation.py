"""Measuring a classifier on a test set or by cross-validation."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from ctxtree._support import progress
from ctxtree._support.arrays import Array, Indices
from ctxtree._support.checks import check_integer, check_random_state
from ctxtree._support.wording import option, some
from ctxtree.data.alphabet import gathered
from ctxtree.data.columns import numbers_for, one_each
from ctxtree.data.dataset import Dataset, as_rows, ids_of, required_labels, required_values, take_rows
from ctxtree.data.lineages import ranks_of
from ctxtree.data.settling import fit_alphabet
from ctxtree.decisions.lineage import USUAL_CONFIDENCE
from ctxtree.errors import InputError
from ctxtree.evaluation.folds import evaluation_folds, with_copies
from ctxtree.evaluation.next_symbols import evaluate_model
from ctxtree.evaluation.outcomes import Evaluation, by_rank
from ctxtree.evaluation.regression_outcomes import RegressionEvaluation
from ctxtree.models.base import TreeModel
from ctxtree.models.covariates.model import CovariateTree
from ctxtree.supervised.base import Supervised


def evaluate(
    classifier: Any,
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    folds: int | None = None,
    confidence: float = USUAL_CONFIDENCE,
    shortest_prefix: int = 0,
    random_state: Any = 0,
) -> Any:
    """Measure how well a classifier labels sequences, or a regressor predicts their values.

    A fitted classifier is tested as it is. An unfitted one, or any if `folds` is given, is cross-validated:
    copies are trained afresh, choice of recipe included.

    Parameters
    ----------
    classifier : SequenceClassifier or SequenceRegressor
        Fitted or not. Any scikit-learn regressor, or classifier with `predict_proba`, will do. A fitted model
        of sequences is tested on predicting each next symbol, and gives `metrics` alone.
    X : collection of sequences
        Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a pandas
        column or a Dataset.
    y : array-like of shape (n_items,), optional
        The labels. A Dataset brings its own.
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
        It has `metrics`, `mistakes` and every prediction, and for a classifier `per_class` and `confusion`.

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
    X = list(X) if isinstance(X, Iterator) else X
    items, regress = gathered(X), hasattr(classifier, "__sklearn_tags__") and is_regressor(classifier)
    if regress:
        labels = numbers_for(required_values(X) if y is None else y, items, "value")
    else:
        labels = np.array(one_each(required_labels(X) if y is None else y, items, "label").tolist())
    if lineage := getattr(classifier, "lineage", False):
        paths = ranks_of(list(map(str, labels)))[0]
        separator = ranks_of(list(map(str, getattr(classifier, "classes_", labels))))[1]
        labels, given = np.array(list(map(separator.join, paths))), np.empty(len(items), object)

    def tested(fitted: Any, part: Any, rows: Indices) -> tuple[Indices, Any, Any]:
        if lineage:
            given[rows] = fitted.predict_lineage(part, confidence)[0]
        return (
            (rows, None, fitted.predict(part))
            if regress
            else (rows, fitted.classes_, fitted.predict_proba(part))
        )

    if folds is None and _is_fitted(classifier, regress):
        parts = [tested(classifier, X, np.arange(len(items)))]
        how = f"Tested on {len(items):,} sequences"
    else:
        groups = getattr(X, "groups", None) if groups is None and isinstance(X, Dataset) else groups
        groups = None if groups is None else np.array(one_each(groups, items, "group").tolist())
        folds = check_integer("folds", 5 if folds is None else folds, 2)
        units, seed = (
            with_copies(
                groups,
                fit_alphabet(items, _alphabet_of(classifier)),
                np.zeros(len(items)) if regress else labels,
            ),
            int(check_random_state(random_state).integers(2**31)),
        )
        tests = evaluation_folds(None if regress else labels, units, len(items), folds, seed)
        parts = _cross_validate(classifier, X, labels, groups, tests, tested)
        how = f"{len(tests)}-fold cross-validation on {len(items):,} sequences"
        how += "" if units is None else f", with {len(set(units.tolist())):,} groups kept whole"
    if not regress:
        result = _assembled(ids_of(items), labels, parts, how, lineage)
        return replace(result, by_rank=by_rank(paths, given.tolist(), separator)) if lineage else result
    predicted, fold_of = np.zeros(len(items)), np.zeros(len(items), np.int64)
    for fold, (rows, _, values) in enumerate(parts):
        predicted[rows], fold_of[rows] = values, fold
    return RegressionEvaluation(ids_of(items), labels, predicted, fold_of, how)


def warn_of_overlap(train: Dataset, test: Dataset) -> None:
    """A test that repeats the training data flatters the classifier."""
    known = {_hashable(sequence) for sequence in train}
    if repeated := [name for name, s in zip(test.ids, test, strict=True) if _hashable(s) in known]:
        progress.log.warning("These test sequences are in the training data too: %s", some(repeated))
    if shared := sorted(set(train.groups or ()) & set(test.groups or ())):
        progress.log.warning("The training and test data both have groups named %s", some(shared))


def _hashable(sequence: Any) -> Any:
    return tuple(sequence) if isinstance(sequence, list) else sequence


def _alphabet_of(estimator: Any) -> Any:
    return estimator.alphabet if isinstance(estimator, Supervised) else "auto"


def _is_fitted(estimator: Any, regress: bool) -> bool:
    if not regress:
        return hasattr(estimator, "classes_")
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True


def _cross_validate(
    classifier: Any,
    X: Any,
    labels: Array,
    groups: Array | None,
    tests: list[Indices],
    tested: Callable[..., Any],
) -> list[tuple[Indices, Any, Any]]:
    take = partial(take_rows, as_rows(X))
    parts, takes_groups = [], has_fit_parameter(classifier, "groups")
    with progress.task("Cross-validating", len(tests)) as advance:
        for test in tests:
            train = np.setdiff1d(np.arange(len(labels)), test)
            extra = {"groups": groups[train]} if groups is not None and takes_groups else {}
            fitted = clone(classifier).fit(take(train), labels[train], **extra)
            parts.append(tested(fitted, take(test), test))
            advance(1)
    return parts


def _assembled(
    ids: list[str], labels: Array, parts: list[tuple[Indices, Any, Any]], how: str, may_be_new: bool
) -> Evaluation:
    known = dict.fromkeys(name for _, own, _ in parts for name in np.asarray(own).tolist())
    present = dict.fromkeys(labels.tolist())
    if all(isinstance(name, str) for name in present) and not known.keys() & present.keys():
        # Labels from files are strings, and a classifier trained in Python may have numbers.
        spelling = {name: str(name) for name in known}
        for name in present:
            with suppress(ValueError):
                spelling |= {own: name for own in known if own == float(name)}
        parts = [
            (rows, [spelling[name] for name in np.asarray(own).tolist()], values)
            for rows, own, values in parts
        ]
        known = dict.fromkeys(spelling.values())
    if not known.keys() & present.keys() and not may_be_new:
        raise InputError(
            f"the labels ({some(map(str, present))}) are none of the classifier's ({some(map(str, known))})"
        )
    if len(parts) == 1 and (new := [str(name) for name in present if name not in known]):
        progress.log.warning("The classifier does not know these labels, and gets them wrong: %s", some(new))
    classes = sorted(known | present)
    column = {name: number for number, name in enumerate(classes)}
    probabilities, folds = np.zeros((len(ids), len(classes))), np.zeros(len(ids), np.int64)
    for fold, (rows, own, values) in enumerate(parts):
        probabilities[np.ix_(rows, np.array([column[name] for name in np.asarray(own).tolist()]))] = values
        folds[rows] = fold
    truth = np.array([column[name] for name in labels.tolist()])
    sizes = np.bincount(truth, minlength=len(classes))
    missed = np.setdiff1d(
        np.flatnonzero((sizes >= 2) & (3 * sizes < sizes.max())), probabilities.argmax(axis=1)
    )
    if names := [str(classes[at]) for at in missed if classes[at] in known]:
        progress.log.warning(
            "These rare classes are never predicted: %s. Try %s",
            some(names),
            option("class_weight", "balanced"),
        )
    return Evaluation(ids, classes, truth, probabilities, folds, how)
