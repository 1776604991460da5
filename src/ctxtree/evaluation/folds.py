"""What `evaluate` asks of its folds: which items stay together, and whether there are enough to test."""

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Array, Indices
from ctxtree._support.wording import either, some
from ctxtree.data.alphabet import Encoded
from ctxtree.data.copies import joined_by_copies
from ctxtree.data.splits import Folds, group_codes, groups_per_class, plain_folds, stratified_folds
from ctxtree.errors import InputError
from ctxtree.training.relatives import joined_by_relatives

_LARGE_GROUP = 0.25  # of a fold. Folds with as many groups each would then differ much in size


def with_copies(groups: Array | None, items: Encoded, labels: Array | None) -> Array | None:
    """The groups, joined wherever they hold copies or relatives, unless a class could then not be tested.

    A regression has no labels.
    """
    given = group_codes(groups, len(items))
    classes = np.zeros(len(items), np.int64) if labels is None else _numbered(labels, len(items))
    joined = joined_by_copies(given, items)
    if ((groups_per_class(classes, given) > 1) & (groups_per_class(classes, joined) == 1)).any():
        progress.log.warning(
            "There are too few distinct sequences to keep copies in one fold, which flatters the result"
        )
        joined = given
    joined = joined_by_relatives(joined, items, classes)
    return groups if joined is given else joined


def regression_folds(groups: Array | None, n_items: int, n_folds: int, seed: int) -> Folds:
    codes = _numbered(groups, n_items)
    if not codes.any():
        raise InputError("cross-validation needs at least two distinct sequences, or groups")
    if np.bincount(codes).max() > _LARGE_GROUP * n_items / n_folds and np.ptp(np.bincount(codes)) > 1:
        return stratified_folds(np.zeros_like(codes), codes, n_folds, np.random.default_rng(seed))
    # With this kind of generator the folds are those of scikit-learn's shuffled GroupKFold.
    return plain_folds(codes, min(n_folds, codes.max() + 1), np.random.RandomState(seed))


def classification_folds(labels: Array, groups: Array | None, n_folds: int, seed: int) -> Folds:
    """There are no more folds than the best supplied class has groups."""
    names, classes = np.unique(labels, return_inverse=True)
    if len(names) < 2:
        raise InputError(f"every sequence has the label {names.tolist()[0]!r}: two classes are needed")
    codes = _numbered(groups, len(labels))
    n_groups = groups_per_class(classes, codes)
    lone = sorted(map(str, names[n_groups == 1].tolist()))
    unit = (
        "sequence" if groups is None else "group (such as the chunks of one file, or copies of one sequence)"
    )
    if len(names) - len(lone) < 2:
        raise InputError(
            f"cross-validation needs a class on both sides of a split, but there is only one {unit} of "
            f"{some(lone)}; add more, or {either('test on other data', 'give --test')}"
        )
    if lone:
        progress.log.warning("A class with only one %s cannot be labelled rightly: %s", unit, some(lone))
    return stratified_folds(classes, codes, min(n_folds, n_groups.max()), np.random.default_rng(seed))


def _numbered(names: Array | None, n_items: int) -> Indices:
    """The number of each name in sorted order. Without names, every item has a different number."""
    return np.arange(n_items) if names is None else np.unique(names, return_inverse=True)[1]
