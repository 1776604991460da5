"""From the records of files to items: split into events, merged, or cut into chunks."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TypeVar

from ctxtree.data.label_sets import LabelSet
from ctxtree.data.sequences import SequenceSet
from ctxtree.data.stretches import window_starts
from ctxtree.io.records import LIST_MARK, Item, Record, item_of
from ctxtree.io.settings import ReadOptions
from ctxtree.io.several_labels import united

_Value = TypeVar("_Value")


def parts_of(item: Item) -> tuple[Sequence[Hashable], ...]:
    """The sequences of an item."""
    return item.sequences if isinstance(item, SequenceSet) else (item,)


def length_of(item: Item) -> int:
    return sum(map(len, item.sequences)) if isinstance(item, SequenceSet) else len(item)


def split_events(text: str, options: ReadOptions) -> Item:
    """Brackets around the list and quotes around its events are dropped. No context spans a missing event."""
    if text.startswith(LIST_MARK):
        events = text.split(LIST_MARK)[1:]
    else:
        separator = str(options.separator).replace("\\t", "\t")
        lines = _unbracketed(text.strip()).splitlines()
        events = [event.strip().strip("'\"") for line in lines for event in line.split(separator)]
    missing = options.missing or ()
    runs = groupby(filter(None, events), missing.__contains__)
    return item_of([list(run) for is_missing, run in runs if not is_missing])


def _unbracketed(text: str) -> str:
    if text[:1] + text[-1:] not in ("[]", "()", "<>"):
        return text
    inner = text[1:-1]
    # In "<s> a </s>" the first bracket closes before the end, so it belongs to an event.
    closes_early = re.match(rf"[^\{text[0]}]*\{text[-1]}", inner)
    return text if closes_early else inner


def merged(name: str, records: Iterable[Record], options: ReadOptions) -> Record:
    """All of a file, or of a sample's files, as one item."""
    listed = list(records)
    parts = [part for record in listed for part in parts_of(record.sequence)]
    labels = [record.label for record in listed]
    are_sets = any(isinstance(label, LabelSet) for label in labels)
    return Record(
        name,
        parts[0] if len(parts) == 1 else SequenceSet(parts),
        label=united(labels, options) if are_sets else _agreed(labels),
        group=_agreed(record.group for record in listed),
        weight=_agreed(record.weight for record in listed),
        is_case=listed[0].is_case,
        is_molecule=listed[0].is_molecule,
    )


def _agreed(values: Iterable[_Value | None]) -> _Value | None:
    """The one value that is given. Records that disagree leave their file without one."""
    given = {value for value in values if value is not None}
    return given.pop() if len(given) == 1 else None


def chunks_of(record: Record, size: int) -> Iterator[Record]:
    """Pieces named by the positions that they cover, from 1. The last of each sequence may be short."""
    group = record.group or record.id
    if not length_of(record.sequence):
        yield replace(record, group=group)
    done = 0
    for part in parts_of(record.sequence):
        for start in window_starts(len(part), size, size, flush=False).tolist():
            piece = part[start : start + size]
            name = f"{record.id}:{done + 1}-{done + len(piece)}"
            yield Record(name, piece, record.label, group, record.weight, is_molecule=record.is_molecule)
            done += len(piece)
