"""Every split and sample of items.

A split shuffles whole groups and then deals them out, so no group is ever on both sides. `groups` and
`classes` are a number from 0 for each item.
"""

from collections.abc import Hashable
from typing import TypeAlias

import numpy as np

from ctxtree._support.arrays import Floats, Indices, bounds_of
from ctxtree._support.jit import jit_bare
from ctxtree._support.types import Column
from ctxtree.errors import InputError

Folds: TypeAlias = list[tuple[Indices, Indices]]  # the rows that each fold trains on, and those it tests

_FEW_ITEMS = 100  # below this, `evened` trims the training sets
_NEVER_TESTED = -1  # in place of a fold's number


def group_codes(groups: Column, n_items: int) -> Indices:
    """A number for each item's group. Without groups, each item is a group."""
    if groups is None:
        return np.arange(n_items)
    numbers: dict[Hashable, int] = {}
    codes = np.array([numbers.setdefault(group, len(numbers)) for group in groups], np.int64)
    if len(codes) != n_items:
        raise InputError(f"there are {n_items} sequences and {len(codes)} groups: give one group for each")
    return codes


def groups_per_class(classes: Indices, groups: Indices) -> Indices:
    """How many groups have an item of each class."""
    n_classes = classes.max() + 1
    return np.bincount(np.unique(groups * n_classes + classes) % n_classes)


def make_folds(classes: Indices, groups: Indices, n_folds: int, random: np.random.Generator) -> Folds:
    """Folds that all train on every class. A class's only group is never tested, so there may be no fold."""
    indispensable = groups[groups_per_class(classes, groups)[classes] == 1]
    shuffled = random.permutation(np.setdiff1d(groups, indispensable))
    if np.bincount(groups).max() == 1:
        folds = _folds(_dealt_in_turn(shuffled, classes, groups, n_folds), groups, n_folds)
    else:
        # Large data use only the first folds, which should not be those that one large group fills.
        folds = _folds(_dealt_by_size(shuffled, classes, groups, n_folds), groups, n_folds)[::-1]
    n_classes = len(np.unique(classes))
    return [(train, test) for train, test in folds if len(np.unique(classes[train])) == n_classes]


def stratified_folds(classes: Indices, groups: Indices, n_folds: int, random: np.random.Generator) -> Folds:
    """Folds that test every item once, with the classes in proportion as far as the groups allow."""
    shuffled = random.permutation(np.unique(groups))
    deal = _dealt_in_turn if len(shuffled) == len(groups) else _dealt_by_size
    return _folds(deal(shuffled, classes, groups, n_folds), groups, n_folds)


def plain_folds(groups: Indices, n_folds: int, random: np.random.Generator | np.random.RandomState) -> Folds:
    """Folds that test every item once, for items that have no classes. Few groups give fewer folds."""
    fold_of = np.full(groups.max() + 1, _NEVER_TESTED)
    for fold, tested in enumerate(np.array_split(random.permutation(np.unique(groups)), n_folds)):
        fold_of[tested] = fold
    return _folds(fold_of, groups, n_folds)


def evened(folds: Folds, classes: Indices) -> Folds:
    """With few items, every fold trains on the same number from each class.

    Otherwise a tested item's class is the one that is short of an example, and scores fall below chance.
    """
    if len(classes) >= _FEW_ITEMS or not folds:
        return folds
    fewest = np.min([np.bincount(classes[train]) for train, _ in folds], axis=0)
    trimmed = []
    for train, test in folds:
        # Each fold counts from another item, so that it is not always the same ones that are left out.
        order = np.roll(np.arange(len(train)), -test[0])
        is_kept = _places(classes[train], order) < fewest[classes[train]]
        trimmed.append((train[is_kept], test))
    return trimmed


def enough_of(folds: Folds, n_tested: int) -> Folds:
    """The first folds that test so many items between them."""
    tested_so_far = np.cumsum([len(test) for _, test in folds])
    return folds[: 1 + np.searchsorted(tested_so_far, n_tested)]


def held_out(folds: Folds) -> Indices:
    """The tested items, fold after fold."""
    return np.concatenate([np.empty(0, np.int64), *(test for _, test in folds)])


def sample_rows(classes: Indices, size: int, random: np.random.Generator) -> Indices:
    """About `size` items, as even across the classes as their sizes allow."""
    if size >= len(classes):
        return np.arange(len(classes))
    places = _places(classes, random.permutation(len(classes)))
    return np.flatnonzero(places <= np.sort(places)[size - 1])


def sample_by_root(strata: Indices, size: int, random: np.random.Generator) -> Indices:
    """A sample in which each stratum's share follows the square root of its size, so rare ones are seen."""
    places = _places(strata, np.argsort(random.random(len(strata))))
    turns = places / np.sqrt(np.bincount(strata)[strata])
    return np.sort(np.argsort(turns, kind="stable")[:size])


def _dealt_in_turn(shuffled: Indices, classes: Indices, groups: Indices, n_folds: int) -> Indices:
    """The fold of each group. They go in the order of their rarest class, which spreads every class."""
    rarity = np.argsort(np.argsort(np.bincount(classes), kind="stable"))
    rarest = np.full(groups.max() + 1, len(rarity))
    np.minimum.at(rarest, groups, rarity[classes])
    fold_of = np.full(len(rarest), _NEVER_TESTED)
    fold_of[_sorted_by(rarest, shuffled)] = np.arange(len(shuffled)) % n_folds
    return fold_of


def _dealt_by_size(shuffled: Indices, classes: Indices, groups: Indices, n_folds: int) -> Indices:
    """The fold of each group. Largest first, each goes to the fold that has least of its classes."""
    class_sizes = np.bincount(classes)
    pairs, counts = np.unique(groups * len(class_sizes) + classes, return_counts=True)
    pair_groups, pair_classes = np.divmod(pairs, len(class_sizes))
    group_sizes = np.bincount(groups)
    fold_of = np.full(len(group_sizes), _NEVER_TESTED)
    _deal(
        _sorted_by(-group_sizes, shuffled),
        group_sizes,
        bounds_of(np.bincount(pair_groups)),
        pair_classes,
        counts / class_sizes[pair_classes],
        np.zeros((n_folds, len(class_sizes))),
        np.zeros(n_folds, np.int64),
        fold_of,
    )
    return fold_of


@jit_bare
def _deal(
    order: Indices,
    group_sizes: Indices,
    bounds: Indices,
    classes: Indices,
    shares: Floats,
    fold_shares: Floats,
    fold_sizes: Indices,
    fold_of: Indices,
) -> None:
    """Group g holds `shares` of the `classes` from `bounds[g]` up to `bounds[g + 1]`."""
    for group in order:
        best = 0
        least = np.inf
        for fold in range(len(fold_sizes)):
            crowding = 0.0
            for at in range(bounds[group], bounds[group + 1]):
                crowding += fold_shares[fold, classes[at]] * shares[at]
            if crowding < least or (crowding == least and fold_sizes[fold] < fold_sizes[best]):
                best = fold
                least = crowding
        for at in range(bounds[group], bounds[group + 1]):
            fold_shares[best, classes[at]] += shares[at]
        fold_sizes[best] += group_sizes[group]
        fold_of[group] = best


def _folds(fold_of: Indices, groups: Indices, n_folds: int) -> Folds:
    """The folds that have something to test, given the fold of each group."""
    tests = (fold_of[groups] == fold for fold in range(n_folds))
    return [(np.flatnonzero(~is_tested), np.flatnonzero(is_tested)) for is_tested in tests if is_tested.any()]


def _sorted_by(keys: Indices, order: Indices) -> Indices:
    """Elements sorted by their keys. Those with equal keys stay in this order."""
    return order[np.argsort(keys[order], kind="stable")]


def _places(strata: Indices, order: Indices) -> Indices:
    """Each element's place within its stratum, when all are taken in this order."""
    order = _sorted_by(strata, order)
    places = np.empty(len(strata), np.int64)
    places[order] = np.arange(len(strata)) - np.searchsorted(strata[order], strata[order])
    return places
