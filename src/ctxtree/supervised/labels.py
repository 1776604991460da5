"""From a user's labels and weights of classes to numbers."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Protocol, runtime_checkable

import numpy as np

from ctxtree._support.arrays import Array, Flags, Floats, Indices
from ctxtree._support.checks import check_choice, check_number
from ctxtree._support.progress import log
from ctxtree._support.types import Column, Label
from ctxtree._support.wording import as_typed, option, some
from ctxtree.data.alphabet import Encoded
from ctxtree.data.columns import dense, one_each
from ctxtree.data.label_names import refuse_unsettled
from ctxtree.data.label_sets import LabelMatrix, LabelSet, joining_mark
from ctxtree.data.lineages import ranks_of
from ctxtree.data.sequences import Items
from ctxtree.errors import InputError, InputTypeError

_FEWEST_IN_STRATUM = 5  # one for each fold
# Whole numbers are quantities if more than this share of them are distinct, and more than so many. The share
# leaves room for a training fold of classes that have two examples each.
_DISTINCT_SHARE = 0.75
_MOST_NUMBERED_CLASSES = 10
_COLLECTIONS = (set, frozenset, list, tuple, np.ndarray)  # that may hold the labels of one item


@runtime_checkable
class _DataFrame(Protocol):
    """Of pandas or Polars."""

    @property
    def columns(self) -> Iterable[object]: ...


def classes_of(y: Column, items: Encoded, lineage: bool) -> tuple[Array, Indices]:
    """The sorted labels, and each item's place among them."""
    given = one_each(y, items, "label")
    refuse_unsettled(given)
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
    if are_numbers and len(labels) > max(_DISTINCT_SHARE * len(given), _MOST_NUMBERED_CLASSES):
        raise InputError(
            f"the labels are {len(labels):,} different numbers among {len(given):,}: use SequenceRegressor "
            "to predict a quantity, or give them as strings to keep them as classes"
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


def label_sets_of(y: Column, n_items: int) -> LabelMatrix | None:
    """From a 0/1 matrix, as scikit-learn takes it, or a collection of labels for each item. Else None."""
    rows = np.asarray(dense(y), object)
    if rows.ndim == 1 and any(isinstance(row, _COLLECTIONS) for row in rows):
        matrix = _from_names(rows)
    elif rows.ndim != 2 or rows.shape[1] == 1:
        return None
    elif isinstance(y, list | tuple) and all(isinstance(label, str) for label in rows.flat):
        matrix = _from_names(y)
    else:
        matrix = _from_flags(rows, list(y.columns) if isinstance(y, _DataFrame) else [])
    if len(matrix.flags) != n_items:
        raise InputError(f"there are {n_items} sequences, but {len(matrix.flags)} rows of labels")
    return matrix


def _from_flags(rows: Array, titles: list[object]) -> LabelMatrix:
    if not all(isinstance(value, Real | np.bool_) and value in (0, 1) for value in set(rows.flat)):
        raise InputError("several labels for each sequence need a matrix of 0 and 1, or a set for each")
    if len({title for title in titles if isinstance(title, str)}) == rows.shape[1]:
        return LabelMatrix(np.array(titles), rows.astype(bool), are_named=True)
    return LabelMatrix(np.arange(rows.shape[1]), rows.astype(bool), are_named=False)


def _from_names(rows: Column) -> LabelMatrix:
    for item, row in enumerate(rows):
        if not isinstance(row, _COLLECTIONS):
            raise InputError(
                f"y[{item}] is {row!r}, but others have several labels: give each a set, which may be empty"
            )
    names = {name for row in rows for name in row}
    refuse_unsettled(names)
    if not any(all(isinstance(name, kind) for name in names) for kind in (str, Integral)):
        raise InputTypeError("labels must be all strings or all whole numbers")
    column_of = {name: column for column, name in enumerate(sorted(names))}
    flags = np.zeros((len(rows), len(names)), bool)
    for item, row in enumerate(rows):
        flags[item, [column_of[name] for name in row]] = True
    separator = rows[0].separator if len(rows) and isinstance(rows[0], LabelSet) else None
    return LabelMatrix(np.array(list(column_of)), flags, are_named=True, separator=separator)


def as_label_sets(y: Column, items: Items | Encoded) -> LabelMatrix:
    """For testing a classifier of several labels, on items that may all happen to have one."""
    several = label_sets_of(y, len(items))
    return several or _from_names([{label} for label in one_each(y, items, "label")])


def in_columns_of(known: Array, matrix: LabelMatrix) -> LabelMatrix:
    """With a column for each label that a classifier knows, and then for each other.

    Names are compared as text, since files give no numbers. Columns with no names go by their order.
    """
    column_of = {str(label): column for column, label in enumerate(known)}
    if not matrix.are_named:
        if len(matrix.labels) != len(known):
            raise InputError(
                f"the classifier has {len(known)} labels, but y has {len(matrix.labels)} columns"
            )
        return matrix._replace(labels=known)
    labels = known.tolist()
    for label in matrix.labels.tolist():
        if column_of.setdefault(str(label), len(labels)) == len(labels):
            labels.append(label)
    flags = np.zeros((len(matrix.flags), len(labels)), bool)
    flags[:, [column_of[str(label)] for label in matrix.labels]] = matrix.flags
    return matrix._replace(labels=np.array(labels, object), flags=flags)


def require_variety(matrix: LabelMatrix) -> None:
    """Refuse labels from which nothing can be learned."""
    if (matrix.flags == matrix.flags[:1]).all():
        names = some(map(str, matrix.labels[matrix.flags[0]])) or "none"
        raise InputError(f"every sequence has the same labels ({names}), so there is nothing to learn")
    if len(matrix.labels) < 2:
        raise InputError(
            f"there is only one label, {matrix.labels[0].item()!r}: give the sequences that lack it another"
        )


def warn_of_combinations(labels: Array) -> None:
    if mark := joining_mark([label for label in labels.tolist() if isinstance(label, str)]):
        log.warning(
            "The labels look like several joined by %r, and each of the %d combinations is taken as a class. "
            "For several labels, give each item a set of them",
            mark,
            len(labels),
        )


def strata_of(label_sets: Flags) -> Indices:
    """Each item's rarest label, by which the folds are dealt. Very few join the commonest stratum."""
    sizes = label_sets.sum(axis=0)
    rarest = np.where(label_sets, sizes, np.inf).argmin(axis=1)
    rarest[np.bincount(rarest)[rarest] < _FEWEST_IN_STRATUM] = np.bincount(rarest).argmax()
    return np.unique(rarest, return_inverse=True)[1]
