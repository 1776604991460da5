"""From the records of files to items: split into events, merged, or cut into chunks."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from ctxtree.data.sequences import SequenceSet
from ctxtree.io.records import LIST_MARK, ReadOptions, Record
from ctxtree.io.source import Source


def parts_of(item: Any) -> tuple[Any, ...]:
    """The sequences of an item."""
    return item.sequences if isinstance(item, SequenceSet) else (item,)


def length_of(item: Any) -> int:
    return sum(map(len, item.sequences)) if isinstance(item, SequenceSet) else len(item)


def split_events(text: str, options: ReadOptions) -> Any:
    """Brackets around the list and quotes around its events are dropped. No context spans a missing event."""
    if text[:1] == LIST_MARK:
        events = text.split(LIST_MARK)[1:]
    else:
        inner, mark = text.strip(), str(options.separator).replace("\\t", "\t")
        brackets = inner[:1] + inner[-1:]
        # In "<s> a </s>" the first bracket closes before the end, so it belongs to an event.
        if brackets in ("[]", "()", "<>") and not re.match(rf"[^\{brackets[0]}]*\{brackets[1]}", inner[1:-1]):
            inner = inner[1:-1]
        events = [own.strip().strip("'\"") for line in inner.splitlines() for own in line.split(mark)]
    runs = [
        list(run)
        for absent, run in groupby(filter(None, events), (options.missing or ()).__contains__)
        if not absent
    ]
    return SequenceSet(runs) if len(runs) > 1 else runs[0] if runs else []


def merged(source: Source, records: Iterable[Record]) -> Record:
    """All of a file as one item."""
    listed = list(records)
    parts = [part for record in listed for part in parts_of(record.sequence)]
    whole = Record(
        source.name,
        parts[0] if len(parts) == 1 else SequenceSet(parts),
        is_case=listed[0].is_case,
        is_molecule=listed[0].is_molecule,
    )
    for name in ("label", "group", "weight"):
        # Records that disagree leave the file without one.
        if len(values := {getattr(record, name) for record in listed} - {None}) == 1:
            setattr(whole, name, values.pop())
    return whole


def chunks_of(record: Record, size: int) -> Iterator[Record]:
    """Pieces named by the positions that they cover, from 1. The last of each sequence may be short."""
    group = record.group or record.id
    if not length_of(record.sequence):
        yield replace(record, group=group)
    done = 0
    for part in parts_of(record.sequence):
        for start in range(0, len(part), size):
            piece = part[start : start + size]
            yield replace(
                record, id=f"{record.id}:{done + 1}-{done + len(piece)}", sequence=piece, group=group
            )
            done += len(piece)
