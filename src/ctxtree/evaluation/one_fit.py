"""The cross-validation within one fit, whose score is exactly that fit's `cv_score_`."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from sklearn.base import clone

from ctxtree._support import progress
from ctxtree._support.arrays import Array
from ctxtree._support.types import Column, Seed, Sequences
from ctxtree.data.dataset import Dataset
from ctxtree.data.splits import group_codes, groups_per_class
from ctxtree.scoring.predictor import Predictor
from ctxtree.supervised.base import Supervised, trained_copy
from ctxtree.training.fitting import Trained
from ctxtree.training.problem import MOST_ITEMS_ALL_TESTED


def testing_every_item(
    estimator: Supervised[Predictor],
    X: Sequences,
    targets: Array,
    groups: Column,
    random_state: Seed,
    *,
    are_classes: bool,
) -> Trained[Predictor] | None:
    """One fit, if its cross-validation tests every item. Otherwise None, and its notes are not shown."""
    if groups is None and isinstance(X, Dataset):
        groups = X.groups
    if not _may_test_every_item(targets, groups, are_classes):
        return None
    if not isinstance(random_state, int) or random_state:
        estimator = clone(estimator).set_params(random_state=random_state)
    with _held_notes() as notes:
        trained = trained_copy(estimator, X, targets, groups)
        if trained.out_of_fold is None or len(trained.out_of_fold.items) < len(targets):
            notes.clear()
            return None
    return trained


def _may_test_every_item(targets: Array, groups: Column, are_classes: bool) -> bool:
    """What can be told before the work of a fit."""
    if len(targets) > MOST_ITEMS_ALL_TESTED:
        return False
    codes = group_codes(groups, len(targets))
    if not are_classes:
        return len(np.unique(codes)) > 1
    n_groups = groups_per_class(np.unique(targets, return_inverse=True)[1], codes)
    return len(n_groups) > 1 and bool(n_groups.min() > 1)


@contextmanager
def _held_notes() -> Iterator[list[logging.LogRecord]]:
    """This thread's notes and warnings go to a list. Those still in it at the end are shown then."""
    notes: list[logging.LogRecord] = []
    thread = threading.get_ident()

    def hold(note: logging.LogRecord) -> bool:
        if threading.get_ident() != thread:
            return True
        notes.append(note)
        return False

    progress.log.addFilter(hold)
    try:
        yield notes
    finally:
        progress.log.removeFilter(hold)
        for note in notes:
            progress.log.handle(note)
