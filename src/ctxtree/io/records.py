"""What every format gives back."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from ctxtree._support.types import Label
from ctxtree.data.sequences import SequenceSet

# A string, bytes or a list of tokens, or several of them as one item.
Item: TypeAlias = Sequence[Hashable] | SequenceSet

LIST_MARK = "\ue000"  # before each token of a cell that was a list


@dataclass(slots=True)
class Record:
    """One item of a file. An empty id is filled in from the record's place."""

    id: str
    sequence: Item
    label: Label = None
    group: str | None = None
    weight: str | float | None = None  # text until the Annotator has read it
    is_case: bool = False  # of an event log
    is_molecule: bool = False  # from a format of DNA or proteins
    attributes: dict[str, list[str | float | None]] | None = None


def item_of(runs: list[list[str]]) -> Item:
    """Runs of events with gaps between them, which no context may span."""
    if len(runs) > 1:
        return SequenceSet(runs)
    return runs[0] if runs else []
