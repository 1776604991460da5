"""What counts as a sequence and as a collection, and the one plain form that both are brought to."""

import sys
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set, Sized
from dataclasses import dataclass
from itertools import pairwise
from os import PathLike
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np

from ctxtree._support.arrays import Array, Indices, bounds_of
from ctxtree._support.limits import MAX_RECORD_LENGTH
from ctxtree._support.types import Column, OneSequence, Sequences
from ctxtree.errors import InputError, InputTypeError, LimitError

Plain: TypeAlias = str | bytes | list[Hashable]


@runtime_checkable
class Records(Protocol):
    """A collection that names its items, as a Dataset does."""

    @property
    def ids(self) -> Sequence[str] | None: ...

    @property
    def sequences(self) -> Sequence[OneSequence]: ...

    @property
    def molecular(self) -> bool: ...

    @property
    def end(self) -> bool: ...


@runtime_checkable
class Summarised(Protocol):
    """A Dataset that holds a summary of each whole item, such as a sketch, and only the item's beginning."""

    @property
    def summaries(self) -> Sequence[object]: ...


@runtime_checkable
class _Frame(Protocol):
    """A table of pandas or Polars."""

    @property
    def columns(self) -> Sequence[Hashable]: ...

    def __getitem__(self, name: Hashable, /) -> Column: ...

    def to_numpy(self) -> Array: ...


class SequenceSet:
    """Several sequences that are one item, such as a genome's contigs.

    No context crosses from one into the next.

    Parameters
    ----------
    sequences : collection of sequences
        The parts.

    Attributes
    ----------
    sequences : tuple
        The sequences, as str, bytes or lists.

    Examples
    --------
    >>> from ctxtree import SequenceSet
    >>> SequenceSet(["ACGT", "GGA"]).sequences
    ('ACGT', 'GGA')
    """

    # There is no __getitem__, so NumPy and scikit-learn keep a set whole instead of unpacking it.
    def __init__(self, sequences: Sequences) -> None:
        parts = gather(sequences, "SequenceSet's argument", allow_empty=True)
        self.sequences: tuple[Plain, ...] = tuple(parts.sequences)

    def __len__(self) -> int:
        return len(self.sequences)

    def __iter__(self) -> Iterator[Plain]:
        return iter(self.sequences)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SequenceSet) and self.sequences == other.sequences

    def __hash__(self) -> int:
        return hash(tuple(map(tuple, self.sequences)))

    def __repr__(self) -> str:
        return f"<SequenceSet of {len(self)} sequences>"


@dataclass(frozen=True)
class Items:
    """A collection in plain form. Item i holds `sequences[item_bounds[i]:item_bounds[i + 1]]`."""

    sequences: list[Plain]
    item_bounds: Indices
    ids: Sequence[str] | None = None
    argument: str = "X"
    molecular: bool = False
    summaries: Sequence[Any] | None = None  # of whole items, where `sequences` are only their beginnings
    end: bool = False  # whether they are the cases of an event log

    def __len__(self) -> int:
        return len(self.item_bounds) - 1

    def name_of_sequence(self, sequence: int) -> str:
        """How a message refers to a sequence."""
        item = int(np.searchsorted(self.item_bounds, sequence, side="right")) - 1
        name = item_name(self.ids, item, self.argument)
        first, stop = self.item_bounds[item : item + 2]
        return name if stop - first == 1 else f"sequence {sequence - first + 1} of {name}"


def item_name(ids: Sequence[str] | None, item: int, argument: str = "X") -> str:
    """How a message refers to an item: by its id where it has one."""
    return f"{argument}[{item}]" if ids is None else f"record {ids[item]!r}"


def gather(X: Sequences, argument: str = "X", allow_empty: bool = False) -> Items:
    """Bring any accepted collection to plain form, keeping the ids of a Dataset or of Biopython records."""
    if isinstance(X, Items):
        return X
    members = members_of(X, argument)
    if not members and not allow_empty:
        raise InputError(f"{argument} is empty: it must hold at least one sequence")
    ids: Sequence[str] | None = None
    molecular = False
    end = False
    summaries = None
    if not isinstance(X, list) and isinstance(X, Records):  # testing for a Protocol takes microseconds
        ids = X.ids
        molecular = X.molecular
        end = X.end
        if isinstance(X, Summarised):
            summaries = X.summaries
    if ids is None and members and all(map(_is_biopython_record, members)):
        ids = [str(member.id) for member in members]
    sequences, sizes = _plain_members(members, ids, argument)
    items = Items(sequences, bounds_of(sizes), ids, argument, molecular, summaries, end)
    if max(map(len, sequences), default=0) > MAX_RECORD_LENGTH:
        index = next(at for at, sequence in enumerate(sequences) if len(sequence) > MAX_RECORD_LENGTH)
        raise LimitError(
            f"{items.name_of_sequence(index)} has {len(sequences[index]):,} symbols, past the limit of "
            f"{MAX_RECORD_LENGTH:,}; cut it into pieces"
        )
    return items


def _plain_members(
    members: list[OneSequence], ids: Sequence[str] | None, argument: str
) -> tuple[list[Plain], Indices]:
    """All their sequences, and how many each has."""
    sizes = np.ones(len(members), np.int64)
    if set(map(type, members)) <= {str}:  # the usual case, which must be quick
        return members, sizes
    sequences: list[Plain] = []
    for index, member in enumerate(members):
        if isinstance(member, SequenceSet):
            sequences.extend(member.sequences)
            sizes[index] = len(member)
        elif type(member) is str:
            sequences.append(member)
        else:
            sequences.append(plain(member, item_name(ids, index, argument)))
    return sequences, sizes


def plain(sequence: OneSequence, name: str = "the sequence") -> Plain:
    """One sequence as a str, bytes or a list of tokens."""
    if _is_biopython_record(sequence):
        sequence = sequence.seq
    if isinstance(sequence, str):
        return str.__str__(sequence)
    if _is_a(sequence, "Bio.Seq", "Seq") or _is_a(sequence, "Bio.Seq", "MutableSeq"):
        return str(sequence)
    if isinstance(sequence, bytes | bytearray | memoryview):
        return bytes(sequence)
    if _n_dimensions(sequence) == 1:
        return list(sequence.tolist())
    if isinstance(sequence, Sequence):
        return list(sequence)
    raise InputTypeError(
        f"{name} is {sequence!r:.40}, which is not a sequence: a str, bytes, or a list or array of tokens"
    )


def members_of(X: Sequences, argument: str) -> list[OneSequence]:
    """The items of a collection, as they were given."""
    if isinstance(X, list):
        return list(X)
    if isinstance(X, str | bytes | bytearray) or _is_a(X, "Bio.Seq", "Seq") or _is_biopython_record(X):
        raise InputTypeError(
            f"{argument} is a single string, but a collection of sequences is needed: wrap it in a list, "
            "or open a file with ctxtree.read"
        )
    if isinstance(X, SequenceSet):
        return [X]
    if isinstance(X, Items):
        parts = (X.sequences[first:stop] for first, stop in pairwise(X.item_bounds.tolist()))
        return [part[0] if len(part) == 1 else SequenceSet(part) for part in parts]
    if isinstance(X, Mapping | Set | PathLike) or not isinstance(X, Iterable):
        raise InputTypeError(f"{argument} must be an ordered collection of sequences, not {type(X).__name__}")
    if isinstance(X, _Frame):
        if len(X.columns) == 1:
            return list(X[X.columns[0]].to_list())
        return list(X.to_numpy())
    if _n_dimensions(X) == 2:
        table = np.asarray(X)
        # One column of whole texts is what a DataFrame selection or a ColumnTransformer hands over.
        if table.shape[1] == 1 and any(isinstance(cell, Sized) and len(cell) > 1 for cell in table[:, 0]):
            return list(table[:, 0])
        return list(table)
    return list(X)


def _n_dimensions(value: object) -> int | None:
    """Of an array or a column, from any library that states them."""
    return getattr(value, "ndim", None)


def _is_biopython_record(value: object) -> bool:
    return _is_a(value, "Bio.SeqRecord", "SeqRecord")


def _is_a(value: object, module: str, name: str) -> bool:
    """isinstance, without importing a library that the caller has not used."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))
