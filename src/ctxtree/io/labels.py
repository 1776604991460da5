"""Tables that give each id a label, a group or a weight."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal, Protocol, runtime_checkable

from ctxtree._support.progress import log
from ctxtree._support.types import FilePath, Label
from ctxtree._support.wording import option, some
from ctxtree.errors import InputError
from ctxtree.io.formulas import unguarded
from ctxtree.io.names import LINEAGE_NAMES, RANK_NAMES, composed
from ctxtree.io.readers.delimited import delimited_table
from ctxtree.io.settings import ReadOptions
from ctxtree.io.source import Source, table_source
from ctxtree.io.tables.table import DELIMITERS, NumberedRow, Table, field, has_any

_ID_NAMES = ("id", "name", "file", "filename", "accession", "feature id", "entry")


@runtime_checkable
class ValuesById(Protocol):
    """A mapping, or a pandas Series, which is not one."""

    def items(self) -> Iterable[tuple[object, Label]]: ...


class Lookup:
    """Values by id, from a file or a mapping. It remembers which were asked for, to report the rest."""

    def __init__(
        self, origin: FilePath | ValuesById, what: str, column: str | None, options: ReadOptions
    ) -> None:
        self.what = what
        self.values: dict[str, Label] = {}
        self._is_lineage = options.lineage and what == "label"
        self._may_be_joined = options.parts_labels_at is not None and what == "label"
        self._path_of: dict[str, str] = {}  # the first file that each id was found for
        self._used: set[str] = set()
        self._ids_are_of: Literal["records", "files"] | None = None
        self._perhaps_header: str | None = None
        if isinstance(origin, ValuesById):
            self.name = f"{what}s="
            self.values = {composed(str(name)): value for name, value in origin.items()}
        else:
            source = table_source(origin, options.encoding)
            self.name = str(source)
            self._fill(self._table(source, column, options.quotes), column, options.id_column)

    def get(self, record_names: Iterable[str], file_names: Iterable[str], path: str) -> Label:
        """By the first name that it has. A table names records or files, but never both."""
        name = self._first_known(record_names)
        if name is not None:
            if self._ids_are_of == "files":
                raise InputError(
                    f"{self.name} names both a file and the record {name!r}; give one kind of id"
                )
            self._ids_are_of = "records"
        else:
            name = None if self._ids_are_of == "records" else self._first_known(file_names)
            if name is None:
                return None
            self._ids_are_of = "files"
            self._refuse_namesake(name, path)
        self._used.add(name)
        return self.values[name]

    def report(self, example: str) -> None:
        """Say which ids matched no record, after all were read. `example` is the id of one record."""
        unused = [name for name in self.values if name not in self._used and name != self._perhaps_header]
        if not self._used:
            raise InputError(
                f"no id in {self.name} matches a record: it has {some(unused) or 'none'}, "
                f"and the records have ids like {example!r}"
            )
        if unused:
            log.warning("%s has ids that match no record: %s", self.name, some(unused))

    def _refuse_namesake(self, name: str, path: str) -> None:
        """Files of one name in two folders may well share a group or a weight, but hardly a label."""
        earlier = self._path_of.setdefault(name, path)
        if earlier != path and self.what == "label" and os.path.dirname(earlier) != os.path.dirname(path):
            raise InputError(
                f"the id {name!r} in {self.name} fits both {earlier} and {path}; give each its folder there"
            )

    def _first_known(self, names: Iterable[str]) -> str | None:
        return next(filter(self.values.__contains__, names), None)

    def _table(self, source: Source, column: str | None, quotes: bool) -> Table:
        if column:
            names = [column]
        elif self._is_lineage:
            names = [self.what, *_ID_NAMES, *LINEAGE_NAMES, *RANK_NAMES]
        else:
            names = [self.what, *_ID_NAMES]
        lines = list(source.lines())
        if not any(mark in line for line in lines for mark in "\t,;"):  # then the last word is the value
            lines = ["\t".join(line.strip().rsplit(None, 1)) + "\n" for line in lines]
        # The semicolons and commas of a lineage, or of several labels, would pass for delimiters.
        has_marks = self._is_lineage or self._may_be_joined
        delimiters = "\t" if has_marks and "\t" in "".join(lines[:2]) else DELIMITERS
        return delimited_table(
            source, lines, lambda row: has_any(row, names), quotes=quotes, delimiters=delimiters
        )

    def _fill(self, table: Table, column: str | None, id_column: str | None) -> None:
        repeated = []
        for line, name, value in self._entries(table, column, id_column):
            if name in self.values:
                earlier = self.values[name]
                if earlier != value:
                    problem = f"id {name!r} is repeated with two {self.what}s, {earlier!r} and {value!r}"
                    raise table.source.error(line, f"{problem}; keep one")
                repeated.append(name)
            self.values[name] = value
        if repeated:
            log.info("%s repeats ids, each with one %s: %s", table.source, self.what, some(repeated))

    def _entries(
        self, table: Table, column: str | None, id_column: str | None
    ) -> Iterator[tuple[int, str, str | None]]:
        """Each row's line, id and value."""
        value_column = self._named_column(table, column)
        ranks = _rank_columns(table) if self._is_lineage and value_column is None else []
        if ranks:
            value_column = ranks[0]
        key_column = _key_column(table, id_column, value_column)
        if value_column is None:
            value_column = self._only_other_column(table, key_column)
        rows: Iterator[NumberedRow] = iter(table)
        if not table.header_found:
            # With no familiar name in it, the first row may be data. If it is a header, it matches nothing.
            rows = chain([(table.header_line, table.header)], rows)
            self._perhaps_header = field(table.header, key_column)
        for line, row in rows:
            if name := field(row, key_column):
                value = ";".join(field(row, at) or "" for at in ranks) if ranks else field(row, value_column)
                if value is None and self._may_be_joined:
                    value = ""  # it has no label, which is not to be missing from the table
                yield line, unguarded(name), value and unguarded(value)
            elif field(row, value_column):
                raise table.source.error(line, f"the row has a {self.what} but no id")

    def _named_column(self, table: Table, column: str | None) -> int | None:
        if column:
            return table.column(column, f"for the {self.what}s")
        if self._is_lineage:
            return table.find(self.what, *LINEAGE_NAMES)
        return table.find(self.what)

    def _only_other_column(self, table: Table, key_column: int) -> int:
        others = [at for at, name in enumerate(table.header) if name and at != key_column]
        if len(others) != 1:
            way_out = f". Name one with {option('label_field')}" if self.what == "label" else ""
            raise table.missing(f"column {self.what!r}, and is not just ids and {self.what}s", way_out)
        return others[0]


def _rank_columns(table: Table) -> list[int]:
    return [at for at in map(table.find, RANK_NAMES) if at is not None]


def _key_column(table: Table, id_column: str | None, value_column: int | None) -> int:
    """The column of ids: by its name, or else the first that does not hold the values."""
    names = (id_column, *_ID_NAMES) if id_column else _ID_NAMES
    for at in map(table.find, names):
        if at is not None and at != value_column:
            return at
    return 1 if value_column == 0 else 0
