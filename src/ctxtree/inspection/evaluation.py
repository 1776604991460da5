"""Measuring a classifier on a test set or by cross-validation."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from ctxtree._support import progress
from ctxtree._support.arrays import Array, Indices
from ctxtree._support.checks import check_integer, check_random_state
from ctxtree._support.wording import some
from ctxtree.data.alphabet import gathered
from ctxtree.data.dataset import Dataset, as_rows, ids_of, required_labels, take_rows
from ctxtree.errors import InputError
from ctxtree.inspection.outcomes import Evaluation
from ctxtree.supervised.base import one_each
from ctxtree.supervised.splits import evaluation_folds


def evaluate(
    classifier: Any,
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    folds: int | None = None,
    random_state: Any = 0,
) -> Evaluation:
    """Measure how well a classifier labels sequences.

    A fitted classifier is tested as it is. An unfitted one, or any if `folds` is given, is cross-validated:
    copies are trained afresh, choice of recipe included.

    Parameters
    ----------
    classifier : SequenceClassifier
        Fitted or not. Any scikit-learn classifier with `predict_proba` will do.
    X : collection of sequences
        Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a pandas
        column or a Dataset.
    y : array-like of shape (n_items,), optional
        The labels. A Dataset brings its own.
    groups : array-like of shape (n_items,), optional
        No group is split between folds. A Dataset brings its own.
    folds : int, optional
        The number of folds, 5 by default. Small data get fewer.
    random_state : int, Generator or None, default=0
        The seed of every random choice.

    Returns
    -------
    Evaluation
        It has `metrics`, `per_class`, `confusion`, `mistakes`, and every prediction.

    Examples
    --------
    >>> from ctxtree import SequenceClassifier, evaluate
    >>> X, y = ["ACACACACAC", "CACACACAAC", "GGTGGTGGTG", "GTGGTGGTGG"], ["pair", "pair", "triple", "triple"]
    >>> classifier = SequenceClassifier().fit(X, y)
    >>> evaluate(classifier, ["CACACA", "GGTGGT"], ["pair", "triple"]).metrics["accuracy"]
    1.0
    """
    if y is None and not isinstance(X, Dataset):
        raise InputError("give the labels as y, or X as a Dataset that has them")
    X = list(X) if isinstance(X, Iterator) else X
    items = gathered(X)
    labels = np.array(one_each(required_labels(X) if y is None else y, items, "label").tolist())
    if folds is None and hasattr(classifier, "classes_"):
        parts = [(np.arange(len(items)), classifier.classes_, classifier.predict_proba(X))]
        how = f"Tested on {len(items):,} sequences"
    else:
        groups = getattr(X, "groups", None) if groups is None and isinstance(X, Dataset) else groups
        groups = None if groups is None else np.array(one_each(groups, items, "group").tolist())
        folds = check_integer("folds", 5 if folds is None else folds, 2)
        tests = evaluation_folds(labels, groups, folds, int(check_random_state(random_state).integers(2**31)))
        parts = _cross_validate(classifier, X, labels, groups, tests)
        how = f"{len(tests)}-fold cross-validation on {len(items):,} sequences"
        how += "" if groups is None else f", with {len(set(groups.tolist())):,} groups kept whole"
    return _assembled(ids_of(items), labels, parts, how)


def warn_of_overlap(train: Dataset, test: Dataset) -> None:
    """A test that repeats the training data flatters the classifier."""
    known = {_hashable(sequence) for sequence in train}
    if repeated := [name for name, s in zip(test.ids, test, strict=True) if _hashable(s) in known]:
        progress.log.warning("These test sequences are in the training data too: %s", some(repeated))
    if shared := sorted(set(train.groups or ()) & set(test.groups or ())):
        progress.log.warning("The training and test data both have groups named %s", some(shared))


def _hashable(sequence: Any) -> Any:
    return tuple(sequence) if isinstance(sequence, list) else sequence


def _cross_validate(
    classifier: Any, X: Any, labels: Array, groups: Array | None, tests: list[Indices]
) -> list[tuple[Indices, Any, Any]]:
    take = partial(take_rows, as_rows(X))
    parts, takes_groups = [], has_fit_parameter(classifier, "groups")
    with progress.task("Cross-validating", len(tests)) as advance:
        for test in tests:
            train = np.setdiff1d(np.arange(len(labels)), test)
            extra = {"groups": groups[train]} if groups is not None and takes_groups else {}
            fitted = clone(classifier).fit(take(train), labels[train], **extra)
            parts.append((test, fitted.classes_, fitted.predict_proba(take(test))))
            advance(1)
    return parts


def _assembled(ids: list[str], labels: Array, parts: list[tuple[Indices, Any, Any]], how: str) -> Evaluation:
    known = dict.fromkeys(name for _, own, _ in parts for name in np.asarray(own).tolist())
    present = dict.fromkeys(labels.tolist())
    if all(isinstance(name, str) for name in present) and not known.keys() & present.keys():
        # Labels from files are strings, and a classifier trained in Python may have numbers.
        parts = [(rows, [str(name) for name in own], values) for rows, own, values in parts]
        known = dict.fromkeys(map(str, known))
    if not known.keys() & present.keys():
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
    return Evaluation(ids, classes, truth, probabilities, folds, how)
