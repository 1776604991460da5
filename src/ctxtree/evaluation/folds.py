"""The folds of `evaluate`, which test every item once and keep groups and copies whole."""

import warnings
from collections import Counter

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, StratifiedKFold

from ctxtree._support import progress
from ctxtree._support.arrays import Array, Indices
from ctxtree._support.wording import either, some
from ctxtree.data.alphabet import Encoded
from ctxtree.data.copies import joined_by_copies
from ctxtree.data.splits import group_codes
from ctxtree.errors import InputError


def with_copies(groups: Array | None, items: Encoded, labels: Array) -> Array | None:
    """The groups, joined wherever they hold the same sequence, unless a class could then not be tested."""
    given, classes = group_codes(groups, len(items)), np.unique(labels, return_inverse=True)[1]
    if (units := joined_by_copies(given, items)) is given:
        return groups
    before, after = (np.bincount(np.unique([classes, own], axis=1)[0]) > 1 for own in (given, units))
    if (before == after).all():
        return units
    progress.log.warning(
        "There are too few distinct sequences to keep copies in one fold, which flatters the result"
    )
    return groups


def evaluation_folds(
    labels: Array | None, groups: Array | None, n_items: int, folds: int, seed: int
) -> list[Indices]:
    """The items that each of scikit-learn's folds tests, so that every item is tested once."""
    units = np.arange(n_items) if groups is None else groups
    if labels is None:  # a regression
        if (n_units := len(np.unique(units))) < 2:
            raise InputError("cross-validation needs at least two distinct sequences, or groups")
        splitter = GroupKFold(min(folds, n_units), shuffle=True, random_state=seed)
        return [test for _, test in splitter.split(units, groups=units)]
    sizes = Counter(label for label, _ in set(zip(labels.tolist(), units.tolist(), strict=True)))
    unit = (
        "sequence" if groups is None else "group (such as the chunks of one file, or copies of one sequence)"
    )
    if len(sizes) < 2:
        raise InputError(f"every sequence has the label {next(iter(sizes))!r}: two classes are needed")
    lone = sorted(str(label) for label, size in sizes.items() if size == 1)
    if len(sizes) - len(lone) < 2:
        raise InputError(
            f"cross-validation needs a class on both sides of a split, but there is only one {unit} of "
            f"{some(lone)}; add more, or {either('test on other data', 'give --test')}"
        )
    if lone:
        progress.log.warning("A class with only one %s cannot be labelled rightly: %s", unit, some(lone))
    kind = StratifiedKFold if groups is None else StratifiedGroupKFold
    splitter = kind(min(folds, max(sizes.values())), shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        splits = splitter.split(units, np.unique(labels, return_inverse=True)[1], groups)
        return [test for _, test in splits if len(test)]
