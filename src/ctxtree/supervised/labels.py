"""From a user's labels and weights of classes to numbers."""

from collections.abc import Mapping
from numbers import Real

import numpy as np
from scipy import sparse

from ctxtree._support.arrays import Array, Flags, Floats, Indices
from ctxtree._support.checks import check_choice, check_number
from ctxtree._support.progress import log
from ctxtree._support.types import Column, Label
from ctxtree._support.wording import as_typed, either, option
from ctxtree.data.alphabet import Encoded
from ctxtree.data.columns import one_each
from ctxtree.data.dataset import are_quantities
from ctxtree.data.lineages import ranks_of
from ctxtree.errors import InputError, InputTypeError

_FEWEST_IN_STRATUM = 5  # one for each fold


def classes_of(y: Column, items: Encoded, lineage: bool) -> tuple[Array, Indices]:
    """The sorted labels, and each item's place among them."""
    given = one_each(y, items, "label")
    are_numbers = all(isinstance(label, Real | np.bool_) for label in given)
    if not are_numbers and not all(isinstance(label, str | bytes) for label in given):
        raise InputTypeError("labels must be all strings or all whole numbers")
    if are_numbers and any(label % 1 for label in given):
        raise InputError("the labels are fractional numbers: to predict a quantity, use SequenceRegressor")
    if lineage:
        given = one_each(_tidied_lineages(given), items, "named rank")
    labels, classes = np.unique(np.array(given.tolist()), return_inverse=True)
    if len(labels) < 2:
        raise InputError(f"there is only one class, {labels[0].item()!r}: a classifier needs at least two")
    if are_quantities(labels[classes].tolist()):
        log.warning(
            "The labels are %d different numbers, and each is taken as a class. To predict a quantity, %s",
            len(labels),
            either("use SequenceRegressor", "give --regress"),
        )
    return labels, classes


def _tidied_lineages(labels: Array) -> list[str | None]:
    paths, separator = ranks_of([str(label) for label in labels])
    if max(map(len, paths)) < 2:
        raise InputError(
            f"{option('lineage', True)} needs labels with ranks, such as 'a; b' or 'a/b', not {labels[0]!r}"
        )
    return [separator.join(path) or None for path in paths]


def weights_of_classes(
    class_weight: Mapping[Label, float] | str | None, labels: Array, sizes: Array
) -> Floats:
    if class_weight is None:
        return np.ones(len(labels))
    if not isinstance(class_weight, Mapping):
        check_choice("class_weight, unless a weight for each label,", class_weight, ["balanced"])
        return np.asarray(sizes.mean() / sizes)
    known = labels.tolist()
    if unknown := [label for label in class_weight if label not in known]:
        raise InputError(as_typed(f"class_weight names {unknown[0]!r}, which is not among the labels"))
    return np.array(
        [check_number("class_weight", class_weight.get(label, 1.0), 0, exclusive=True) for label in known]
    )


def label_sets_of(y: Column, items: Encoded) -> tuple[Array, Flags] | None:
    """For a 0/1 matrix, as scikit-learn takes it: the labels, and which each item has. Otherwise None."""
    if sparse.issparse(y):
        y = y.toarray()
    try:
        matrix = np.asarray(y)
    except ValueError:  # its rows differ in length
        return None
    if matrix.ndim != 2 or matrix.shape[1] < 2:
        return None
    if len(matrix) != len(items) or not np.isin(matrix, [0, 1]).all():
        raise InputError(
            f"several labels for each of {len(items)} sequences need a matrix of 0 and 1 with so many rows, "
            "such as MultiLabelBinarizer makes"
        )
    return np.arange(matrix.shape[1]), matrix.astype(bool)


def strata_of(label_sets: Flags) -> Indices:
    """Each item's rarest label, by which the folds are dealt. Very few join the commonest stratum."""
    sizes = label_sets.sum(axis=0)
    rarest = np.where(label_sets, sizes, np.inf).argmin(axis=1)
    rarest[np.bincount(rarest)[rarest] < _FEWEST_IN_STRATUM] = np.bincount(rarest).argmax()
    return np.unique(rarest, return_inverse=True)[1]
