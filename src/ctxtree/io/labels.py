"""Tables that give each id a label or a group."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from ctxtree._support.progress import log
from ctxtree._support.wording import option, some
from ctxtree.errors import InputError
from ctxtree.io.delimited import Row, Table, field, has_any
from ctxtree.io.records import LINEAGE_NAMES, RANK_NAMES, Location, ReadOptions, composed
from ctxtree.io.source import table_source
from ctxtree.io.writing.escaping import unguarded

_ID_NAMES = ("id", "name", "file", "filename", "accession", "feature id", "entry")


class Lookup:
    """Values by id, from a file or a mapping. It remembers which were asked for, to report the rest."""

    def __init__(
        self, origin: Location | Mapping[Any, Any], what: str, column: str | None, options: ReadOptions
    ) -> None:
        self.what = what
        self.values: dict[str, Any] = {}
        self._used: set[str] = set()
        self._by_file: bool | None = None
        self._perhaps_header: str | None = None
        if hasattr(origin, "items"):
            self.name = f"{what}s="
            self.values = {composed(str(name)): value for name, value in origin.items()}
            return
        source = table_source(origin, options.encoding)
        self.name = str(source)
        self._lineage = options.lineage and what == "label"
        names = (column,) if column else (what, *_ID_NAMES, *(LINEAGE_NAMES + RANK_NAMES) * self._lineage)
        lines = list(source.lines())
        if not any(mark in line for line in lines for mark in "\t,;"):
            lines = ["\t".join(line.strip().rsplit(None, 1)) + "\n" for line in lines]
        table = Table(
            source,
            lines,
            lambda row: has_any(row, names),
            options.quotes,
            "\t" if self._lineage and "\t" in "".join(lines[:2]) else None,
        )
        repeated = []
        for line, name, value in self._entries(table, column, options.id_column):
            if name in self.values:
                if self.values[name] != value:
                    problem = f"id {name!r} is repeated with two {what}s, {self.values[name]!r} and {value!r}"
                    raise source.error(line, f"{problem}; keep one")
                repeated.append(name)
            self.values[name] = value
        if repeated:
            log.warning("%s repeats ids, each with one %s: %s", source, what, some(repeated))

    def get(self, own_names: Iterable[str], file_names: Iterable[str]) -> Any:
        """By the first name that it has. A table names records or files, but never both."""
        for by_file, names in enumerate([own_names, () if self._by_file is False else file_names]):
            for name in filter(self.values.__contains__, names):
                if self._by_file and not by_file:
                    raise InputError(
                        f"{self.name} names both a file and the record {name!r}; give one kind of id"
                    )
                self._used.add(name)
                self._by_file = bool(by_file)
                return self.values[name]
        return None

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

    def _entries(
        self, table: Table, column: str | None, id_column: str | None
    ) -> Iterator[tuple[int, str, str | None]]:
        value = (
            table.column(column, f"for the {self.what}s")
            if column
            else table.find(self.what, *LINEAGE_NAMES * self._lineage)
        )
        ranks = [
            at
            for name in RANK_NAMES * (self._lineage and value is None)
            if (at := table.find(name)) is not None
        ]
        value = ranks[0] if ranks else value
        candidates = (table.find(name) for name in (*filter(None, [id_column]), *_ID_NAMES))
        key = next((at for at in candidates if at not in (None, value)), int(value == 0))
        if value is None:
            filled = [at for at, name in enumerate(table.header) if name and at != key]
            if len(filled) != 1:
                flag = f". Name one with {option('label_field')}" if self.what == "label" else ""
                raise table.missing(f"column {self.what!r}, and is not just ids and {self.what}s", flag)
            value = filled[0]
        rows: Iterator[tuple[int, Row]] = iter(table)
        if not table.found:
            # With no familiar name in it, the first row may be data. If it is a header, it matches nothing.
            rows = chain([(table.header_line, table.header)], rows)
            self._perhaps_header = field(table.header, key)
        for line, row in rows:
            if name := field(row, key):
                found = ";".join(field(row, at) or "" for at in ranks) if ranks else field(row, value)
                yield line, unguarded(name), found and unguarded(found)
            elif field(row, value):
                raise table.source.error(line, f"the row has a {self.what} but no id")
