"""Records that have any number of labels."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Array, Flags
from ctxtree._support.types import Label

USUAL_SEPARATORS = (",", "|", ";")


class LabelSet(frozenset[str]):
    """The labels of one record. As text they are sorted, and joined as they were in their file."""

    __slots__ = ("separator",)
    separator: str | None

    def __new__(cls, labels: Iterable[str] = (), separator: str | None = None) -> Self:
        self = super().__new__(cls, labels)
        self.separator = separator
        return self

    def __str__(self) -> str:
        return separator_for(self, self.separator).join(sorted(self))

    def __repr__(self) -> str:
        return "{" + ", ".join(map(repr, sorted(self))) + "}" if self else "set()"


class LabelMatrix(NamedTuple):
    """Which labels each item has."""

    labels: Array
    flags: Flags  # a row for each item, and a column for each label
    are_named: bool  # or else the labels are only the numbers of the columns
    separator: str | None = None


def separator_for(labels: Collection[Label], preferred: str | None) -> str:
    """One that is in none of the labels, so that they can be parted again."""
    candidates = (preferred, *USUAL_SEPARATORS) if preferred else USUAL_SEPARATORS
    unused = (mark for mark in candidates if not any(mark in str(label) for label in labels))
    return next(unused, candidates[0])


def label_sets_in(flags: Flags, labels: Collection[Label], separator: str | None) -> list[LabelSet]:
    """A set for each row."""
    names = np.array([str(label) for label in labels], object)
    separator = separator_for(labels, separator)
    return [LabelSet(names[row], separator) for row in flags]


def as_text(labels: list[Label] | None) -> list[Label] | None:
    """With each set as one name, for a job that takes one label a record."""
    if labels is None:
        return None
    return [str(label) if isinstance(label, LabelSet) else label for label in labels]


def distinct_labels(labels: Iterable[Label]) -> set[Label]:
    """Those that occur, alone or in a set."""
    distinct: set[Label] = set()
    for label in labels:
        if isinstance(label, set | frozenset | list | tuple):
            distinct.update(label)
        elif label is not None:
            distinct.add(label)
    return distinct


def renamed(labels: Iterable[Label], changes: Mapping[str, str]) -> list[Label]:
    """With some names changed, alone or in a set."""

    def changed(label: Label) -> Label:
        if isinstance(label, LabelSet):
            return LabelSet((changes.get(name, name) for name in label), label.separator)
        return changes.get(label, label) if isinstance(label, str) else label

    return list(map(changed, labels))


def joining_mark(labels: Collection[str]) -> str | None:
    """The separator, if these distinct labels are clearly combinations of fewer.

    A label that is combined with others comes now first and now later. The parts of a lineage, or of a name
    such as "Austen, Jane", keep their places.
    """
    for mark in USUAL_SEPARATORS:
        if not any(mark in label for label in labels):
            continue
        paths = [[part.strip() for part in label.split(mark) if part.strip()] for label in labels]
        joined = [path for path in paths if len(path) > 1]
        firsts = {path[0] for path in paths if path}
        n_moving = sum(any(part in firsts and part != path[0] for part in path) for path in joined)
        if 2 * n_moving > len(joined) and len(distinct_labels(paths)) < len(labels):
            return mark
    return None
