import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import GroupKFold

from ctxtree.data.splits import (
    evened,
    group_codes,
    held_out,
    make_folds,
    plain_folds,
    stratified_folds,
)

# The class and the group of each item.
ITEMS = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 12)), min_size=2, max_size=40)


def numbered(items):
    return (group_codes(column, len(items)) for column in zip(*items, strict=True))


@given(ITEMS, st.integers(2, 6))
def test_no_split_parts_a_group(items, n_folds):
    classes, groups = numbered(items)
    random = np.random.default_rng(0)
    for_training = make_folds(classes, groups, n_folds, random)
    complete = [stratified_folds(classes, groups, n_folds, random), plain_folds(groups, n_folds, random)]
    every_row = list(range(len(items)))
    for folds in [for_training, *complete]:
        for train, test in folds:
            assert len(test)
            assert sorted([*train, *test]) == every_row
            assert not set(groups[train]) & set(groups[test])
    assert all(set(classes[train]) == set(classes) for train, _ in for_training)
    assert all(sorted(held_out(folds)) == every_row for folds in complete)


@pytest.mark.parametrize("split", [make_folds, stratified_folds])
@pytest.mark.parametrize("group_size", [1, 3])
def test_every_class_is_spread_over_the_folds(split, group_size):
    classes = np.repeat([0, 1, 2], np.array([40, 10, 5]) * group_size)
    folds = split(classes, np.arange(len(classes)) // group_size, 5, np.random.default_rng(0))
    assert [(np.bincount(classes[test]) / group_size).tolist() for _, test in folds] == [[8, 2, 1]] * 5


def test_uneven_groups_are_balanced_by_their_items():
    groups = np.repeat(np.arange(10), [1, 1, 1, 1, 4, 2, 2, 2, 2, 8])
    classes = (groups >= 5).astype(int)
    for seed in range(5):
        folds = stratified_folds(classes, groups, 2, np.random.default_rng(seed))
        assert [np.bincount(classes[test]).tolist() for _, test in folds] == [[4, 8]] * 2


def test_training_folds_fill_up_around_a_large_group_which_comes_last():
    groups = np.repeat(np.arange(82), [20, 10, *[1] * 80])
    folds = make_folds(np.zeros(110, np.int64), groups, 5, np.random.default_rng(0))
    assert [len(test) for _, test in folds] == [22] * 5
    assert 0 in folds[-1][1]


def test_the_only_group_of_a_class_trains_in_every_fold():
    folds = make_folds(np.array([0, 0, 0, 1, 1]), np.array([0, 1, 2, 3, 3]), 3, np.random.default_rng(0))
    assert sorted(held_out(folds)) == [0, 1, 2]


def test_plain_folds_can_be_those_of_scikit_learn():
    groups = np.random.default_rng(0).integers(13, size=80)
    theirs = GroupKFold(4, shuffle=True, random_state=7).split(groups, groups=groups)
    ours = plain_folds(groups, 4, np.random.RandomState(7))
    assert [test.tolist() for _, test in ours] == [test.tolist() for _, test in theirs]


def test_few_items_train_on_the_same_numbers_in_every_fold():
    classes = np.repeat([0, 1], [4, 3])
    folds = evened(make_folds(classes, np.arange(7), 7, np.random.default_rng(0)), classes)
    assert [np.bincount(classes[train]).tolist() for train, _ in folds] == [[3, 2]] * 7
