"""Splits of the training data that keep groups whole and classes in proportion."""

from typing import Any, TypeAlias

import numpy as np

from ctxtree.arrays import Indices
from ctxtree.errors import InputError

Folds: TypeAlias = list[tuple[Indices, Indices]]


def group_codes(groups: Any, n_items: int) -> Indices:
    """A number for each item's group. Without groups, each item is its own."""
    if groups is None:
        return np.arange(n_items)
    numbers: dict[Any, int] = {}
    codes = np.array([numbers.setdefault(group, len(numbers)) for group in groups], np.int64)
    if len(codes) != n_items:
        raise InputError(f"there are {n_items} sequences and {len(codes)} groups: give one group for each")
    return codes


def make_folds(classes: Indices, groups: Indices, n_folds: int, random: np.random.Generator) -> Folds:
    """(train, test) pairs. A group that is all there is of some class always trains, so there may be none."""
    n_groups = int(groups.max()) + 1
    pairs = np.unique(np.column_stack([groups, classes]), axis=0)
    needed = pairs[np.bincount(pairs[:, 1])[pairs[:, 1]] == 1, 0]
    # Groups are dealt out in the order of their rarest class, which spreads every class over the folds.
    rarity = np.argsort(np.argsort(np.bincount(classes), kind="stable"))
    rarest = np.full(n_groups, len(rarity))
    np.minimum.at(rarest, groups, rarity[classes])
    free = random.permutation(np.setdiff1d(groups, needed))
    fold_of = np.full(n_groups, -1)
    fold_of[free[np.argsort(rarest[free], kind="stable")]] = np.arange(len(free)) % n_folds
    folds = [
        (np.flatnonzero(fold_of[groups] != k), np.flatnonzero(fold_of[groups] == k)) for k in range(n_folds)
    ]
    n_classes = len(np.unique(classes))
    return [
        (train, test) for train, test in folds if len(test) and len(np.unique(classes[train])) == n_classes
    ]


def held_out(folds: Folds) -> Indices:
    """The tested items, fold after fold."""
    return np.concatenate([np.empty(0, np.int64), *(test for _, test in folds)])


def sample_rows(classes: Indices, size: int, random: np.random.Generator) -> Indices:
    """About `size` items, as even across the classes as their sizes allow."""
    if size >= len(classes):
        return np.arange(len(classes))
    order = random.permutation(len(classes))
    order = order[np.argsort(classes[order], kind="stable")]
    rank = np.arange(len(order)) - np.searchsorted(classes[order], classes[order])
    return np.sort(order[rank <= np.sort(rank)[size - 1]])
