"""Each record's label, group and weight: from tables, from its file's name, or from its folder."""

import re
from collections.abc import Iterator

from ctxtree._support.progress import log
from ctxtree._support.wording import option, some
from ctxtree.data.dataset import number_in
from ctxtree.errors import InputError
from ctxtree.io.labels import Lookup
from ctxtree.io.records import ReadOptions, Record, label_by_pattern
from ctxtree.io.source import Source
from ctxtree.io.suffixes import suffix_of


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
