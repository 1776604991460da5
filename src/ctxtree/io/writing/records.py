"""Some of the input's records, in its own kind of file.

A Dataset keeps no qualities, descriptions or other columns, so the input is read again, and records are
known by their places in it.
"""

import json
import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, dropwhile
from pathlib import Path
from typing import Any

from ctxtree._support import progress
from ctxtree.data.dataset import Dataset
from ctxtree.data.passages import lines_of
from ctxtree.errors import InputError
from ctxtree.io.checking import checked_options
from ctxtree.io.folders import find_sources, told_apart
from ctxtree.io.formats import opened, parsed
from ctxtree.io.mates import samples_of
from ctxtree.io.readers.fastq import read_fastq_lines
from ctxtree.io.settings import ReadOptions
from ctxtree.io.source import STDIN, Budget, Source
from ctxtree.io.suffixes import SEQUENCE_FORMATS, format_by_suffix
from ctxtree.io.writing.atomic import check_writable
from ctxtree.io.writing.forms import form_of, named_form
from ctxtree.io.writing.json_records import json_texts
from ctxtree.io.writing.rows import TABLE_SUFFIXES, check_tables, write_rows
from ctxtree.io.writing.sparing import overwriting
from ctxtree.io.writing.tables import json_list, tsv_line, write_text

_FILES = "a list of files"
_DOCUMENTS = ("text", "html", "tei", "docx", "bytes")
_FLAT_FILES = {"genbank": "LOCUS ", "embl": "ID   ", "swiss": "ID   "}  # and how a record starts
_ONE_A_LINE = ("lines", "fasttext")
_SUFFIXES = {_FILES: ".txt", "fasttext": ".txt", "lines": ".txt", "genbank": ".gb", **TABLE_SUFFIXES}


class RecordWriter:
    """Made before the work, so that it can refuse at once. `settings` are the arguments of `read`."""

    def __init__(self, inputs: Sequence[str], path: Path, settings: Mapping[str, Any]) -> None:
        self._path = path
        self._options = checked_options(ReadOptions(**settings), list(inputs))
        with progress.quietly(logging.ERROR):  # the input's notes are given when it is read for the work
            self._sources = _sources(inputs, self._options)
            self._formats = [opened(source, self._options)[0] for source in self._sources]
            self._kind = self._common_kind()
            self._check_path()
            if self._kind in TABLE_SUFFIXES:
                check_tables(self._kind, self._sources, self._options)
            elif self._kind == "jsonl" and self._options.is_event_log and not self._options.chunk:
                raise InputError(
                    f"the cases of a log in JSON cannot be copied to {path}; save the log as CSV"
                )

    def write(self, data: Dataset, rows: Iterable[int]) -> None:
        """These rows of all that `read` gave, in this order. Tables and logs keep their own order."""
        chosen = [int(row) for row in rows]
        with progress.quietly(logging.ERROR):
            if self._kind in TABLE_SUFFIXES:
                write_rows(self._kind, self._sources, self._options, set(chosen), self._path)
            elif self._kind == "jsonl" and named_form(self._path) == "json":
                write_text(json_list(map(str.strip, self._texts(data, chosen))), self._path)
            else:
                write_text(self._texts(data, chosen), self._path)

    def _texts(self, data: Dataset, chosen: list[int]) -> list[str]:
        if self._kind == _FILES:
            files = [[source] for source in self._sources]
            if self._options.per_file:
                files = [sample.sources for sample in samples_of(self._sources)]
            return [tsv_line([_shown(source)]) for row in chosen for source in files[row]]
        if self._options.chunk:
            return [_new_record(self._kind, data.ids[row], data[row]) for row in chosen]
        texts = dict.fromkeys(chosen, "")
        every_text = chain.from_iterable(_record_texts(source, self._options) for source in self._sources)
        n_records = 0
        for n_records, text in enumerate(every_text, 1):
            if n_records - 1 in texts:
                texts[n_records - 1] = text.removesuffix("\n") + "\n"
        if n_records != len(data):
            raise InputError(f"the input has changed since it was read, so {self._path} was not written")
        return list(texts.values())

    def _common_kind(self) -> str:
        kinds = [_kind_of(name, self._options) for name in self._formats]
        for source, kind in zip(self._sources, kinds, strict=True):
            if kind != kinds[0]:
                raise InputError(
                    f"{self._path} can hold one kind of record, but {self._sources[0]} gives {kinds[0]} and "
                    f"{source} gives {kind}; convert one of them"
                )
        return kinds[0]

    def _check_path(self) -> None:
        path = self._path
        if path.is_file() and any(path.samefile(source.path) for source in self._sources):
            raise overwriting(path)
        usual = _SUFFIXES.get(self._kind, f".{self._kind}")
        fitting = {None, self._kind, format_by_suffix(f"name{usual}")}
        if self._kind == _FILES:
            fitting |= {"lines", "tsv"}
        elif not self._options.chunk:  # the format may have been named against the input's suffix
            fitting |= {format_by_suffix(s.name) for s in self._sources if self._kind in self._formats}
        named = format_by_suffix(path.name) or named_form(path)
        if named not in fitting or path.suffix.lower() == ".bgz":
            raise InputError(
                f"the records are written as {self._kind}, which is not what {path} names; "
                f"end the name in {usual}"
            )
        if self._kind in ("xlsx", "parquet"):
            if str(path) == "-":
                raise InputError(f"a {usual} file cannot go to standard output; give it a name")
            form_of(path, [self._kind])
        if str(path) != "-":
            check_writable(path)


@contextmanager
def readable_twice(inputs: Sequence[str]) -> Iterator[list[str]]:
    """The same inputs, with a temporary copy in place of standard input and of each pipe."""
    with ExitStack() as stack:
        paths = []
        for path in inputs:
            if path != STDIN and (os.path.isfile(path) or os.path.isdir(path)):
                paths.append(path)
                continue
            stream = sys.stdin.buffer if path == STDIN else stack.enter_context(open(path, "rb"))
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="ctxtree-"))
            paths.append(os.path.join(folder, "stdin" if path == STDIN else os.path.basename(path)))
            with open(paths[-1], "wb") as copy:
                shutil.copyfileobj(stream, copy)
        yield paths


def _sources(inputs: Sequence[str], options: ReadOptions) -> list[Source]:
    """As `read` finds them."""
    for path in inputs:
        if path == STDIN or (os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)):
            raise InputError(f"{path} can be read only once, so its records cannot be copied; save it first")
    places = (options.labels, options.groups, options.weights)
    side_tables = [os.fspath(p) for p in places if isinstance(p, str | os.PathLike) and os.path.isfile(p)]
    sequences_only = options.format in (None, *SEQUENCE_FORMATS)
    sources = find_sources(
        inputs, Budget(), options.encoding, side_tables=side_tables, sequences_only=sequences_only
    )
    return sources if options.lineage else told_apart(sources)


def _kind_of(format_name: str, options: ReadOptions) -> str:
    """What is written for input in this format."""
    if options.chunk:
        return "fasta" if format_name in SEQUENCE_FORMATS else "jsonl"
    if options.per_file or format_name in _DOCUMENTS:
        return _FILES
    if format_name in SEQUENCE_FORMATS and format_name not in ("fastq", *_FLAT_FILES):
        return "fasta"  # a record cannot be cut out of an alignment or a binary file
    return format_name


def _record_texts(source: Source, options: ReadOptions) -> Iterator[str]:
    """Each record as it stands in the file."""
    name, lines = opened(source, options)
    if name in _ONE_A_LINE:
        texts: Iterable[str] = (line for line in lines if not line.isspace())
    elif name == "jsonl":
        texts = json_texts(source, lines, options)
    elif name == "fasta":
        texts = _cut_before(">", (line.lstrip() for line in lines_of(lines)))
    elif name in _FLAT_FILES:
        texts = _cut_before(_FLAT_FILES[name], lines)
    elif name == "fastq":
        texts = _fastq_texts(source, lines_of(lines), options)
    else:
        texts = (
            _new_record("fasta", found.id, found.sequence) for found in parsed(source, name, lines, options)
        )
    for text in texts:
        source.budget.release()
        yield text


def _cut_before(start: str, lines: Iterable[str]) -> Iterator[str]:
    record: list[str] = []
    for line in dropwhile(lambda line: not line.startswith(start), lines):
        if record and line.startswith(start):
            yield "".join(record)
            record = []
        record.append(line)
    if record:
        yield "".join(record)


def _fastq_texts(source: Source, lines: Iterable[str], options: ReadOptions) -> Iterator[str]:
    """Only the reader can tell a header from qualities. It gives a record once it has seen the next line."""
    seen: list[str] = []

    def watched() -> Iterator[str]:
        for line in dropwhile(str.isspace, lines):
            seen.append(line)
            yield line
        seen.append("")

    for _ in read_fastq_lines(source, watched(), options):
        yield "".join(seen[:-1])
        del seen[:-1]


def _new_record(kind: str, name: str, sequence: object) -> str:
    if kind == "fasta":
        return f">{name}\n{sequence}\n"
    text = list(sequence) if isinstance(sequence, bytes) else sequence
    return json.dumps({"id": name, "text": text}, ensure_ascii=False) + "\n"


def _shown(source: Source) -> str:
    return os.fsencode(source.path).decode("utf-8", "backslashreplace")
