"""What counts as a sequence and as a collection, and the one plain form that both are brought to."""

import sys
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set, Sized
from dataclasses import dataclass
from os import PathLike
from typing import Any, TypeAlias, cast

import numpy as np

from ctxtree._support.arrays import Indices, bounds_of
from ctxtree._support.limits import MAX_RECORD_LENGTH
from ctxtree.errors import InputError, InputTypeError, LimitError

Plain: TypeAlias = str | bytes | list[Hashable]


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
    def __init__(self, sequences: Iterable[Any]) -> None:
        self.sequences: tuple[Plain, ...] = tuple(gather(sequences, "SequenceSet's argument", True).sequences)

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


def gather(X: Any, argument: str = "X", allow_empty: bool = False) -> Items:
    """Bring any accepted collection to plain form, keeping the ids of a Dataset or of Biopython records."""
    if isinstance(X, Items):
        return X
    members = members_of(X, argument)
    if not members and not allow_empty:
        raise InputError(f"{argument} is empty: it must hold at least one sequence")
    ids = getattr(X, "ids", None) if hasattr(X, "sequences") else None
    if ids is None and members and all(_is_a(m, "Bio.SeqRecord", "SeqRecord") for m in members):
        ids = [str(member.id) for member in members]
    sequences: list[Plain] = []
    sizes = np.ones(len(members), np.int64)
    for index, member in enumerate(members):
        if isinstance(member, SequenceSet):
            sequences.extend(member.sequences)
            sizes[index] = len(member)
        else:
            sequences.append(
                member if type(member) is str else plain(member, item_name(ids, index, argument))
            )
    items = Items(
        sequences,
        bounds_of(sizes),
        ids,
        argument,
        getattr(X, "molecular", False),
        getattr(X, "summaries", None),
    )
    for index, length in enumerate(map(len, sequences)):
        if length > MAX_RECORD_LENGTH:
            raise LimitError(
                f"{items.name_of_sequence(index)} has {length:,} symbols, past the limit of "
                f"{MAX_RECORD_LENGTH:,}; cut it into pieces"
            )
    return items


def plain(sequence: Any, name: str = "the sequence") -> Plain:
    """One sequence as a str, bytes or a list of tokens."""
    if _is_a(sequence, "Bio.SeqRecord", "SeqRecord"):
        sequence = sequence.seq
    if isinstance(sequence, str):
        return str.__str__(sequence)
    if _is_a(sequence, "Bio.Seq", "Seq") or _is_a(sequence, "Bio.Seq", "MutableSeq"):
        return str(sequence)
    if isinstance(sequence, bytes | bytearray | memoryview):
        return bytes(sequence)
    if getattr(sequence, "ndim", None) == 1:
        return list(sequence.tolist())
    if isinstance(sequence, Sequence):
        return list(sequence)
    raise InputTypeError(
        f"{name} is {sequence!r:.40}, which is not a sequence: a str, bytes, or a list or array of tokens"
    )


def members_of(X: Any, argument: str) -> list[Any]:
    single = isinstance(X, str | bytes | bytearray) or _is_a(X, "Bio.Seq", "Seq")
    if single or _is_a(X, "Bio.SeqRecord", "SeqRecord"):
        raise InputTypeError(
            f"{argument} is a single string, but a collection of sequences is needed: wrap it in a list, "
            "or open a file with ctxtree.read"
        )
    if isinstance(X, SequenceSet):
        return [X]
    if isinstance(X, Mapping | Set | PathLike) or not isinstance(X, Iterable):
        raise InputTypeError(f"{argument} must be an ordered collection of sequences, not {type(X).__name__}")
    if hasattr(X, "columns") and hasattr(X, "to_numpy"):  # a frame of pandas or Polars
        return list(cast(Any, X)[X.columns[0]].to_list()) if len(X.columns) == 1 else list(X.to_numpy())
    if getattr(X, "ndim", None) == 2:
        table = np.asarray(X)
        # One column of whole texts is what a DataFrame selection or a ColumnTransformer hands over.
        if table.shape[1] == 1 and any(isinstance(cell, Sized) and len(cell) > 1 for cell in table[:, 0]):
            return list(table[:, 0])
        return list(table)
    return list(X)


def _is_a(value: Any, module: str, name: str) -> bool:
    """isinstance, without importing a library that the caller has not used."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))
