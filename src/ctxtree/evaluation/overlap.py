"""A test that repeats the training data flatters the classifier."""

from collections.abc import Hashable

from ctxtree._support import progress
from ctxtree._support.wording import some
from ctxtree.data.dataset import Dataset


def warn_of_overlap(train: Dataset, test: Dataset) -> None:
    """Name the sequences and the groups that are on both sides."""
    known = {_hashable(sequence) for sequence in train}
    repeated = [name for name, sequence in zip(test.ids, test, strict=True) if _hashable(sequence) in known]
    if repeated:
        progress.log.warning("These test sequences are in the training data too: %s", some(repeated))
    shared = sorted(set(train.groups or ()) & set(test.groups or ()))
    if shared:
        progress.log.warning("The training and test data both have groups named %s", some(shared))


def _hashable(sequence: Hashable | list[Hashable]) -> Hashable:
    return tuple(sequence) if isinstance(sequence, list) else sequence
