"""Each record's label, group and weight: from tables, from its file's name, or from its folder."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from ctxtree._support.progress import log
from ctxtree._support.types import FilePath, Label
from ctxtree._support.wording import option, some
from ctxtree.data.dataset import number_in
from ctxtree.data.label_names import DoubtfulLabel
from ctxtree.errors import InputError
from ctxtree.io.labels import Lookup
from ctxtree.io.names import label_by_pattern
from ctxtree.io.records import Record
from ctxtree.io.reshape import length_of
from ctxtree.io.settings import ReadOptions
from ctxtree.io.several_labels import parted
from ctxtree.io.source import RECORD_OVERHEAD, Source
from ctxtree.io.suffixes import stem_of
from ctxtree.io.suspect_names import SUSPECT_LABELS, stated_label

_VERSION = re.compile(r"\.\d+$")  # of an accession
_MOST_BEFORE_A_LABEL = 2**22  # symbols; a file with more before its first label starts as one with no labels


class Annotator:
    """Settles each record's label, group and weight, and reports those that were asked for and not found."""

    def __init__(
        self, labels: Lookup | None, groups: Lookup | None, weights: Lookup | None, options: ReadOptions
    ) -> None:
        self._labels = labels
        self._groups = groups if options.groups else None
        self._weights = weights if options.weights else None
        self._options = options
        self._expects_labels = bool(labels or options.label_field or options.label_pattern)
        # Whether records need nothing but the labels that they came with.
        self._is_plain = not (
            labels
            or options.file_labels
            or options.parts_labels_at
            or options.lineage
            or options.missing is not None
            or options.groups
            or options.weights
        )
        self._parts_labels = options.parts_labels_at is not None
        self._unlabelled: list[str] = []
        self._n_records = 0
        self._first_id = ""
        self._has_own_labels = False  # of the file that is being read

    def start_file(self, source: Source, records: Iterable[Record]) -> Iterable[Record]:
        """The same records. In a folder, the first are looked at for labels of the file's own."""
        self._has_own_labels = False
        if "/" not in source.name:
            return records
        rest = iter(records)
        ahead = []
        size = 0
        for record in rest:
            ahead.append(record)
            size += length_of(record.sequence) + RECORD_OVERHEAD
            self._has_own_labels = record.label is not None
            if self._has_own_labels or size > _MOST_BEFORE_A_LABEL:
                break
        return chain(ahead, rest)

    def annotate(self, record: Record, source: Source) -> None:
        self._n_records += 1
        if self._is_plain:  # the usual cases, which must be quick
            if not self._expects_labels:
                if record.label in SUSPECT_LABELS or source.folder is not None:
                    record.label = self._own_or_folder(record, source.folder)
                return
            if record.label and record.label not in SUSPECT_LABELS:
                return
        options = self._options
        self._first_id = self._first_id or record.id
        record.label = parted(self._label_of(record, source), options)
        if options.missing and record.label in options.missing:
            record.label = None
        if record.label is None and self._expects_labels:
            self._unlabelled.append(record.id)
        if options.groups:
            if self._groups:
                record.group = _look_up(self._groups, record, source)
            if record.group is None:
                raise _lacking(record, "group", self._groups, options.groups)
        if options.weights:
            if self._weights:
                record.weight = _look_up(self._weights, record, source)
            if record.weight is None:
                raise _lacking(record, "weight", self._weights, options.weights)
            record.weight = number_in(record.weight, record.id, "weight")

    def report(self) -> None:
        for table in (self._labels, self._groups, self._weights):
            if table:
                table.report(self._first_id)
        if not self._unlabelled:
            return
        if self._labels:
            where = self._labels.name
        elif self._options.label_pattern:
            where = f"its header or its file's name that matches {self._options.label_pattern!r}"
        else:
            where = f"the field {self._options.label_field!r}"
        if len(self._unlabelled) == self._n_records:
            raise InputError(f"no record has a label in {where} (the first is {self._first_id!r})")
        log.warning("These records have no label in %s: %s", where, some(self._unlabelled))

    def _label_of(self, record: Record, source: Source) -> Label:
        options = self._options
        if self._labels:
            return self._stated(_look_up(self._labels, record, source))
        if options.file_labels:
            return stem_of(source.name)
        folders, _, file_name = source.name.rpartition("/")
        if options.label_pattern and record.label is None:
            return self._stated(label_by_pattern(options.label_pattern, file_name))
        if options.label_field or options.label_pattern:
            return self._stated(record.label)
        return self._own_or_folder(record, (folders or None) if options.lineage else source.folder)

    def _own_or_folder(self, record: Record, folder: str | None) -> Label:
        """A folder labels only files that have no labels of their own. In the others a blank is a blank."""
        if record.label is not None:
            self._has_own_labels = True
        return self._stated(record.label) if self._has_own_labels else folder

    def _stated(self, label: Label) -> Label:
        """Names of files and folders are never doubted: only a cell or a field can be left unfilled."""
        if self._parts_labels:
            return label  # `parted` sees to each of its names
        label = stated_label(label, self._options.missing)
        is_lineage = self._options.lineage and isinstance(label, str)
        if is_lineage and (isinstance(label, DoubtfulLabel) or not label.strip("; ")):
            return None
        return label


def _lacking(record: Record, what: str, table: Lookup | None, setting: FilePath) -> InputError:
    if table:
        return InputError(f"record {record.id!r} has no {what} in {table.name}")
    given = f"{setting!r} ({option(what + 's')})"
    return InputError(f"record {record.id!r} has no {what} since {given} is no file, nor a field of it")


def _look_up(table: Lookup, record: Record, source: Source) -> Label:
    return table.get(_record_names(record), _file_names(source), source.path)


def _record_names(record: Record) -> Iterator[str]:
    """What a table may call a record: its id, or its accession with or without the version."""
    yield record.id
    for accession in record.id.split("|")[1:] or [record.id]:
        yield accession
        yield _VERSION.sub("", accession)


def _file_names(source: Source) -> Iterator[str]:
    """What a table may call a file: its name or its path, with or without the suffix."""
    for name in (source.name, source.path, source.name.rpartition("/")[2]):
        yield name
        yield stem_of(name)
