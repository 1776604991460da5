"""Sequences together with their ids, labels and groups."""

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Integral
from typing import Any, TypeVar

import numpy as np

from ctxtree.arrays import Indices
from ctxtree.errors import InputError, ShortItemError
from ctxtree.io.records import some
from ctxtree.progress import log

T = TypeVar("T")


@dataclass(frozen=True, repr=False)
class Dataset:
    """What `read` returns. Pass it wherever `X` is asked for, and messages name records by their ids.

    `labels` is None if no record has one, and holds None for each record that lacks one. Records with
    the same entry in `groups`, such as the chunks of one text, belong on one side of a train-test split.
    `end` says that where a sequence stops is informative, as in an event log: pass it on as `end=`.

    >>> data = Dataset(["a", "b"], ["ACGT", "GGA"], ["x", "y"])
    >>> data[1], data[:1].ids
    ('GGA', ['a'])
    """

    ids: list[str]
    sequences: list[Any]
    labels: list[Any] | None = None
    _: KW_ONLY
    groups: list[str] | None = None
    end: bool = False

    def __post_init__(self) -> None:
        for name in ("ids", "labels", "groups"):
            column = getattr(self, name)
            if column is not None and len(column) != len(self):
                raise InputError(f"there are {len(self)} sequences, but {len(column)} {name}")

    def __len__(self) -> int:
        return len(self.sequences)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.sequences)

    def __getitem__(self, index: Any) -> Any:
        """One sequence by its number, or a Dataset by a slice, a list of numbers or a mask."""
        if isinstance(index, Integral):
            return self.sequences[int(index)]
        chosen = np.arange(len(self))[index].tolist()
        columns: dict[str, Any] = {
            name: [column[row] for row in chosen]
            for name in ("ids", "sequences", "labels", "groups")
            if (column := getattr(self, name)) is not None
        }
        return replace(self, **columns)

    @property
    def shape(self) -> tuple[int]:
        """Lets scikit-learn's splitters take rows as from an array, which keeps the ids."""
        return (len(self),)

    def __repr__(self) -> str:
        labelled = "" if self.labels is None else f" with {len(set(self.labels) - {None})} labels"
        return f"<Dataset of {len(self)} sequences{labelled}>"


def required_labels(data: Dataset) -> list[str]:
    """The labels, for a job that needs one on every record."""
    if data.labels is None:
        raise InputError(
            "the input has no labels: give --labels TABLE or --label-field NAME, "
            "or put the files in one sub-folder for each label"
        )
    if missing := [name for name, label in zip(data.ids, data.labels, strict=True) if label is None]:
        others = f", nor have {len(missing) - 1:,} more" if len(missing) > 1 else ""
        raise InputError(f"record {missing[0]!r} has no label{others}; label every record, or remove it")
    return data.labels


def without_short(job: Callable[[Dataset], T], data: Dataset, skip: bool = True) -> tuple[T | None, Indices]:
    """The result of `job` on the records that have a position to count, and the numbers of those records.

    The result is None if there are none. Unless `skip` is set, a short record is an error as usual.
    """
    kept = np.arange(len(data))
    while len(kept):
        try:
            return job(data if len(kept) == len(data) else data[kept]), kept
        except ShortItemError as error:
            short = set(getattr(error, "ids", ()))
            is_short = np.array([data.ids[row] in short for row in kept])
            if not skip or not is_short.any():
                raise
            names = some(data.ids[row] for row in kept[is_short])
            log.warning("Left out, for having no position to count: %s", names)
            kept = kept[~is_short]
    return None, kept
