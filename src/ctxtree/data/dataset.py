"""Sequences together with their ids, labels and groups."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field, replace
from numbers import Integral
from typing import Any, Protocol

import numpy as np

from ctxtree._support.arrays import Indices
from ctxtree._support.progress import log
from ctxtree._support.types import Label, OneSequence, Sequences
from ctxtree._support.wording import option, some
from ctxtree.data.alphabet import Encoded, gathered
from ctxtree.data.label_names import DoubtfulLabel
from ctxtree.data.label_sets import distinct_labels
from ctxtree.data.sequences import Summarised, members_of
from ctxtree.errors import InputError

_COLUMNS = ("ids", "sequences", "labels", "groups", "weights", "attributes")


class _Identified(Protocol):
    """Gathered or encoded items, or a Dataset."""

    @property
    def ids(self) -> Sequence[str] | None: ...

    def __len__(self) -> int: ...


@dataclass(frozen=True, repr=False)
class Dataset:
    """Sequences with their ids, labels and groups, as `read` returns them.

    Pass it wherever `X` is asked for, and messages name records by their ids. Index it by a number for one
    sequence, or by a slice, a list of numbers or a mask for a Dataset. Its arguments are its attributes.

    Parameters
    ----------
    ids : list of str
        The name of each record.
    sequences : list
        The sequence or SequenceSet of each.
    labels : list, optional
        The label of each, or None for a record that lacks one. Where records have several, each has a set.
    groups : list of str, optional
        Records of one group, such as the chunks of one text, belong on one side of a train-test split.
    weights : list of float, optional
        How much each record counts, for training and clustering.
    attributes : list of dict, optional
        For each case of an event log, a list with a value for each event under each name. "time" is in
        seconds, and so is "time zone", the offset from UTC, if the times have one.
    end : bool, default=False
        Whether the place where a sequence stops is informative, as in an event log. `end="auto"` follows it.
    molecular : bool, default=False
        Whether the records come from a format of DNA or proteins, so that few kinds of residue still mean a
        protein.

    Attributes
    ----------
    shape : tuple
        The number of records, as for an array.

    Examples
    --------
    >>> from ctxtree import Dataset
    >>> data = Dataset(["a", "b"], ["ACGT", "GGA"], ["x", "y"])
    >>> data[1], data[:1].ids
    ('GGA', ['a'])
    """

    ids: list[str]
    sequences: list[OneSequence]
    labels: list[Label] | None = None
    _: KW_ONLY
    groups: list[str] | None = None
    weights: list[float] | None = None
    attributes: list[dict[str, list[Any]]] | None = field(default=None, compare=False)
    end: bool = False
    molecular: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        for name in _COLUMNS:
            column = getattr(self, name)
            if column is not None and len(column) != len(self):
                raise InputError(f"there are {len(self)} sequences, but {len(column)} {name}")

    def __len__(self) -> int:
        return len(self.sequences)

    def __iter__(self) -> Iterator[OneSequence]:
        return iter(self.sequences)

    def __getitem__(self, index: Any) -> Any:
        """One sequence by its number, or a Dataset by a slice, a list of numbers or a mask."""
        if isinstance(index, Integral):
            return self.sequences[int(index)]
        chosen = np.arange(len(self))[index].tolist()
        names = (*_COLUMNS, "summaries") if isinstance(self, Summarised) else _COLUMNS
        columns: dict[str, Any] = {}
        for name in names:
            column = getattr(self, name)
            if column is not None:
                columns[name] = [column[row] for row in chosen]
        return replace(self, **columns)

    @property
    def shape(self) -> tuple[int]:
        """Lets scikit-learn's splitters take rows as from an array, which keeps the ids."""
        return (len(self),)

    def __repr__(self) -> str:
        labelled = "" if self.labels is None else f" with {len(distinct_labels(self.labels))} labels"
        return f"<Dataset of {len(self)} sequences{labelled}>"


def labelled_rows(data: Dataset, *, are_values: bool = False) -> Dataset:
    """Without the records that have no label, and with a note of them. Among values, NA can only be none."""
    if data.labels is None:
        return data
    is_labelled = np.array(
        [
            label is not None and not (are_values and isinstance(label, DoubtfulLabel))
            for label in data.labels
        ],
        bool,
    )
    if is_labelled.all():
        return data
    if not is_labelled.any():
        raise InputError(f"no record has a label (the first is {data.ids[0]!r})")
    left_out = [data.ids[row] for row in np.flatnonzero(~is_labelled)]
    log.info(
        "Left out %s of %s records, which have no label: %s",
        f"{len(left_out):,}",
        f"{len(data):,}",
        some(left_out),
    )
    kept: Dataset = data[is_labelled]
    return kept


def required_labels(data: Dataset) -> list[Label]:
    """The labels, for a job that needs one on every record."""
    if data.labels is None:
        raise InputError(
            f"the input has no labels: read it with {option('labels')} or {option('label_field')}, "
            "or put the files in one sub-folder for each label"
        )
    if missing := [name for name, label in zip(data.ids, data.labels, strict=True) if label is None]:
        others = f", nor have {len(missing) - 1:,} more" if len(missing) > 1 else ""
        raise InputError(f"record {missing[0]!r} has no label{others}; label every record, or remove it")
    return data.labels


def required_values(data: Dataset) -> list[float]:
    """The labels as numbers, for a regression."""
    return [
        number_in(label, name, "value") for name, label in zip(data.ids, required_labels(data), strict=True)
    ]


def joined_batches(batches: Sequence[Dataset]) -> Dataset:
    """One Dataset. Where only some batches have a column, the others give None."""
    columns: dict[str, Any] = {
        name: [value for batch in batches for value in getattr(batch, name) or [None] * len(batch)]
        for name in _COLUMNS
        if any(getattr(batch, name) is not None for batch in batches)
    }
    return Dataset(**columns, end=batches[0].end, molecular=all(batch.molecular for batch in batches))


def number_in(text: object, record: str, what: str) -> float:
    with suppress(ValueError, TypeError):
        number = float(str(text).replace("\N{MINUS SIGN}", "-"))
        if math.isfinite(number):
            return number
    hint = ", with a point for decimals" if "," in str(text) else ""
    raise InputError(f"record {record!r} has the {what} {text!r}; write a number{hint}")


class UniqueIds:
    """Gives the second record of an id the id `id#2`, and so on."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}
        self._renamed: list[str] = []

    def claim(self, name: str) -> str:
        if name not in self._uses:
            self._uses[name] = 1
            return name
        unique = name
        while unique in self._uses:
            self._uses[name] += 1
            unique = f"{name}#{self._uses[name]}"
        self._uses[unique] = 1
        self._renamed.append(unique)
        return unique

    def report(self) -> None:
        if self._renamed:
            log.warning("Repeated ids were numbered: %s", some(self._renamed))


def as_rows(X: Sequences) -> Dataset | Encoded:
    """A collection in a form that `take_rows` accepts, with ids. They are numbers if it had none."""
    if isinstance(X, Dataset):
        return X
    if isinstance(X, Iterator):
        X = list(X)
    ids = ids_of(gathered(X))
    return replace(X, ids=ids) if isinstance(X, Encoded) else Dataset(ids, members_of(X, "X"))


def take_rows(X: Dataset | Encoded, rows: Indices) -> Sequences:
    return X[rows] if isinstance(X, Dataset) else X.take(rows)


def ids_of(X: _Identified) -> list[str]:
    """The ids of gathered or encoded items, or else their numbers."""
    return [str(number) for number in range(len(X))] if X.ids is None else list(X.ids)
