"""From the records of files to items: merged, named uniquely, labelled and cut into chunks."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from ctxtree._support.progress import log
from ctxtree._support.wording import option, some
from ctxtree.data.dataset import number_in
from ctxtree.data.sequences import SequenceSet
from ctxtree.errors import InputError
from ctxtree.io.labels import Lookup
from ctxtree.io.records import LIST_MARK, ReadOptions, Record, label_by_pattern
from ctxtree.io.source import Source
from ctxtree.io.suffixes import suffix_of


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
        inner = inner[1:-1] if inner[:1] + inner[-1:] in ("[]", "()", "<>") else inner
        events = [own.strip().strip("'\"") for line in inner.splitlines() for own in line.split(mark)]
    runs = [
        list(run)
        for absent, run in groupby(filter(None, events), (options.missing or ()).__contains__)
        if not absent
    ]
    return SequenceSet(runs) if len(runs) > 1 else runs[0] if runs else []


def _keys_of(record: Record, source: Source) -> tuple[Iterator[str], Iterator[str]]:
    """What a table may call a record: its id or accession; or its file, with or without the suffix."""

    def own() -> Iterator[str]:
        yield record.id
        for part in record.id.split("|")[1:] or [record.id]:
            yield from (part, re.sub(r"\.\d+$", "", part))

    names = source.name, source.name.rpartition("/")[2], source.path
    return own(), (key for name in names for key in (name, _stem(name)))


def _stem(name: str) -> str:
    return name[: name.lower().rfind(suffix)] if (suffix := suffix_of(name)) else name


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


class Annotator:
    """Settles each record's label, group and weight, and reports those that were asked for and not found."""

    def __init__(
        self, labels: Lookup | None, groups: Lookup | None, weights: Lookup | None, options: ReadOptions
    ) -> None:
        self._labels, self._options = labels, options
        self._asked = {
            what: table
            for what, table in (("group", groups), ("weight", weights))
            if getattr(options, f"{what}s")
        }
        settings = (
            options.label_field,
            options.label_pattern,
            options.file_labels,
            options.lineage,
            options.missing,
        )
        self._is_idle = not (labels or self._asked or any(settings))
        self._unlabelled: list[str] = []
        self._n_records = 0
        self._example = ""

    def annotate(self, record: Record, source: Source) -> None:
        if self._is_idle:  # the usual case, which must be quick
            record.label = record.label or source.folder
            return
        self._n_records += 1
        self._example = self._example or record.id
        if self._labels:
            record.label = self._labels.get(*_keys_of(record, source))
        elif self._options.file_labels:
            record.label = _stem(source.name)
        elif pattern := self._options.label_pattern:
            record.label = record.label or label_by_pattern(pattern, source.name.rpartition("/")[2])
        elif not self._options.label_field:
            record.label = record.label or (
                source.name.rpartition("/")[0] or None if self._options.lineage else source.folder
            )
        if self._options.missing and record.label in self._options.missing:
            record.label = None
        if record.label is None and (
            self._labels or self._options.label_field or self._options.label_pattern
        ):
            self._unlabelled.append(record.id)
        for what, table in self._asked.items():
            if table:
                setattr(record, what, table.get(*_keys_of(record, source)))
            if getattr(record, what) is None:
                given = f"{getattr(self._options, what + 's')!r} ({option(what + 's')})"
                where = f"in {table.name}" if table else f"since {given} is no file, nor a field of it"
                raise InputError(f"record {record.id!r} has no {what} {where}")
        if record.weight is not None:
            record.weight = number_in(record.weight, record.id, "weight")

    def report(self) -> None:
        for table in (self._labels, *self._asked.values()):
            if table:
                table.report(self._example)
        if not self._unlabelled:
            return
        where = self._labels.name if self._labels else f"the field {self._options.label_field!r}"
        if self._options.label_pattern:
            where = f"its header or its file's name that matches {self._options.label_pattern!r}"
        if len(self._unlabelled) == self._n_records:
            raise InputError(f"no record has a label in {where} (the first is {self._example!r})")
        log.warning("These records have no label in %s: %s", where, some(self._unlabelled))
