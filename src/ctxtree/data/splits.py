"""Every split and sample of labelled items. Splits keep groups whole and classes in proportion."""

from typing import Any, TypeAlias

import numpy as np

from ctxtree._support.arrays import Indices
from ctxtree.errors import InputError

Folds: TypeAlias = list[tuple[Indices, Indices]]

_HELD_OUT_SHARE, MOST_HELD_OUT = 0.2, 8000
_FEW_ITEMS = 100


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


def evened(folds: Folds, classes: Indices) -> Folds:
    """With few items, every fold trains on the same number from each class.

    Otherwise a tested item's class is the one that is short of an example, and scores fall below chance.
    """
    if len(classes) >= _FEW_ITEMS or not folds:
        return folds
    fewest = np.min([np.bincount(classes[train]) for train, _ in folds], axis=0)
    return [
        (
            train[_ranks(classes[train], np.roll(np.arange(len(train)), -test[0])) < fewest[classes[train]]],
            test,
        )
        for train, test in folds
    ]


def enough_of(folds: Folds, n_tested: int) -> Folds:
    """The first folds that test so many items between them."""
    return folds[: 1 + np.searchsorted(np.cumsum([len(test) for _, test in folds]), n_tested)]


def held_out(folds: Folds) -> Indices:
    """The tested items, fold after fold."""
    return np.concatenate([np.empty(0, np.int64), *(test for _, test in folds)])


def sample_rows(classes: Indices, size: int, random: np.random.Generator) -> Indices:
    """About `size` items, as even across the classes as their sizes allow."""
    if size >= len(classes):
        return np.arange(len(classes))
    ranks = _ranks(classes, random.permutation(len(classes)))
    return np.flatnonzero(ranks <= np.sort(ranks)[size - 1])


def sample_by_root(strata: Indices, size: int, random: np.random.Generator) -> Indices:
    """A sample in which each stratum's share follows the square root of its size, so rare ones are seen."""
    sizes = np.bincount(strata)[strata]
    return np.sort(
        np.argsort(_ranks(strata, np.argsort(random.random(len(strata)))) / np.sqrt(sizes), kind="stable")[
            :size
        ]
    )


def hold_out(strata: Indices, groups: Indices, random: np.random.Generator) -> Indices:
    """The same share of each stratum, by whole groups. Every stratum keeps some rows to fit."""
    _, firsts, group_of = np.unique(groups, return_index=True, return_inverse=True)
    kinds = strata[firsts]
    sizes = np.bincount(kinds)[kinds]
    share = min(_HELD_OUT_SHARE, MOST_HELD_OUT / len(strata))
    is_out = _ranks(kinds, np.argsort(random.random(len(kinds)))) < np.minimum(
        np.ceil(share * sizes), sizes - 1
    )
    return np.flatnonzero(is_out[group_of])


def _ranks(strata: Indices, order: Indices) -> Indices:
    """Each element's place within its stratum, when all are taken in this order."""
    order, ranks = order[np.argsort(strata[order], kind="stable")], np.empty(len(strata), np.int64)
    ranks[order] = np.arange(len(strata)) - np.searchsorted(strata[order], strata[order])
    return ranks
