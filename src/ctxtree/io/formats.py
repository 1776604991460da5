"""Which format a file is in, and which reader gives its records."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain

from ctxtree._support.wording import option
from ctxtree.data.passages import lines_of
from ctxtree.errors import InputError
from ctxtree.io.contents import format_by_lines
from ctxtree.io.readers.biopython_formats import BINARY, read_with_biopython
from ctxtree.io.readers.delimited import delimited_table
from ctxtree.io.readers.documents import read_docx, read_html, read_tei
from ctxtree.io.readers.fasta import read_fasta
from ctxtree.io.readers.fastq import read_fastq
from ctxtree.io.readers.json_lines import json_lines_table, read_json_lines
from ctxtree.io.readers.parquet import parquet_rows
from ctxtree.io.readers.texts import read_fasttext, read_lines, read_text
from ctxtree.io.readers.workbooks import workbook_rows
from ctxtree.io.readers.xes import with_xes_columns, xes_rows
from ctxtree.io.records import Record
from ctxtree.io.settings import ReadOptions
from ctxtree.io.source import START_LENGTH, STDIN, Source
from ctxtree.io.suffixes import format_by_start, format_by_suffix, suffix_of
from ctxtree.io.tables.cells import table_of_values
from ctxtree.io.tables.columns import read_state_columns, read_text_column
from ctxtree.io.tables.event_log import read_event_log
from ctxtree.io.tables.table import OpenTable

TABLE_FORMATS = ("csv", "tsv", "xlsx", "parquet", "xes")
# Read as one text, each of these would give a number that means nothing.
_WAYS_OUT = {
    ".xls .ods .feather .arrow .rds .rdata .sav .dta": "save it as CSV",
    ".doc .odt .rtf .pdf .epub": "save it as plain text",
    ".zip .tar .tgz .7z .rar": "unpack it, and give the folder",
    ".sam .bam .cram .gff .gff2 .gff3 .gtf .vcf .gvcf .bcf .fai .msf .paf .psl .chain .agp "
    ".bed .bed6 .bed12 .bedpe .bedmethyl .narrowpeak .broadpeak .gappedpeak .regionpeak .tagalign "
    ".interval_list .bedgraph .bdg .bg .wig .wiggle .bigwig .bw .bigbed .bb": "give the sequences as FASTA",
}
_READERS: dict[str, Callable[[Source, Iterable[str], ReadOptions], Iterator[Record]]] = {
    "fasta": read_fasta,
    "fastq": read_fastq,
    "text": read_text,
    "lines": read_lines,
    "fasttext": read_fasttext,
    "jsonl": read_json_lines,
    "html": read_html,
    "tei": read_tei,
    "docx": read_docx,
}
_READ_AS_BYTES = ("bytes", "tei", "docx", "xlsx", "parquet", "xes", *BINARY)
_READ_AS_PASSAGES = ("fasta", "fastq")
# What a file's name says of it, if its content may say otherwise.
_UNSETTLED = (None, "text")
_FORMAT_BY_FIRST_CHARACTER = {">": "fasta", "@": "fastq"}
_WRITTEN_BY_HAND = (".md", ".py")  # one text each, whatever they quote
# The first lines that tell a table from prose. Fewer serve where they are long, but FASTQ needs three.
_HEAD_LINES = 20
_FEWEST_HEAD_LINES = 4
_HEAD_CHARACTERS = 2**16


def opened(source: Source, options: ReadOptions) -> tuple[str, Iterable[str]]:
    """The format given, else the suffix's, else the one that the file starts as; and its lines.

    Those of FASTA and FASTQ come as passages.
    """
    name = options.format or _format_by_suffix(source)
    is_file = source.path != STDIN and os.path.isfile(source.path)  # a pipe can be read only once
    if options.format is None and name in _UNSETTLED:
        name = format_by_start(source.start() if is_file else "") or name
        if name is None and suffix_of(source.name) == ".xml":
            name = "tei"
    if name in _READ_AS_BYTES:
        return str(name), ()

    passages = source.passages()
    is_unsettled = options.format is None and name in _UNSETTLED
    seen: list[str] = []
    head = _head(lines_of(_noted(passages, seen)), _HEAD_LINES if is_unsettled else 1)
    if not head and source.path == STDIN:
        raise InputError("standard input is empty")
    if name is None or is_unsettled:
        name = _format_by_head(source, head, name, options)
    whole = chain(seen, passages)
    return name, whole if name in _READ_AS_PASSAGES else lines_of(whole)


def parsed(source: Source, name: str, lines: Iterable[str], options: ReadOptions) -> Iterator[Record]:
    """The records of a file, from what `opened` gave."""
    if name == "bytes":
        return iter([Record(source.name, source.content())])
    if name in TABLE_FORMATS:
        return _read_table(*table_opener(source, name, lines, options))
    if name == "jsonl" and (options.state_columns or options.is_event_log):
        return _read_table(partial(json_lines_table, source, lines), options)
    if options.state_columns or options.is_event_log:
        raise InputError(
            f"{source} is read as {name}, but states and events need a table: give {option('format', 'csv')}"
        )
    if name in _READERS:
        return _READERS[name](source, lines, options)
    return read_with_biopython(name, source, lines, options)


def table_opener(
    source: Source, name: str, lines: Iterable[str], options: ReadOptions
) -> tuple[OpenTable, ReadOptions]:
    """For one of the TABLE_FORMATS: what opens the table once, and the settings that name its columns."""
    if name == "xes":
        header, rows = xes_rows(source)
        return partial(table_of_values, source, chain([header], rows)), with_xes_columns(options, header)
    if name == "xlsx":
        return partial(table_of_values, source, workbook_rows(source, options)), options
    if name == "parquet":
        return partial(table_of_values, source, parquet_rows(source)), options
    return partial(delimited_table, source, lines, quotes=options.quotes), options


def _read_table(open_table: OpenTable, options: ReadOptions) -> Iterator[Record]:
    if options.is_event_log:
        return read_event_log(open_table, options)
    if options.state_columns:
        return read_state_columns(open_table, options)
    return read_text_column(open_table, options)


def _names_columns(options: ReadOptions) -> bool:
    return bool(options.text_column or options.state_columns or options.is_event_log)


def _format_by_suffix(source: Source) -> str | None:
    suffix = suffix_of(source.name)
    for suffixes, way_out in _WAYS_OUT.items():
        if suffix in suffixes.split():
            raise InputError(f"{source} is a {suffix} file, which is not read as it is; {way_out}")
    return format_by_suffix(source.name)


def _format_by_head(source: Source, head: list[str], by_suffix: str | None, options: ReadOptions) -> str:
    name = format_by_start("".join(head)[:START_LENGTH]) or by_suffix
    if name in _READ_AS_BYTES:
        raise InputError(f"{source} is XML: give {option('format')} tei or xes, or text to read it raw")
    first = next((line.lstrip()[0] for line in head if _has_content(line)), "")
    if _names_columns(options):
        return "jsonl" if first == "{" else "csv"
    if name is None and first in _FORMAT_BY_FIRST_CHARACTER:
        return _FORMAT_BY_FIRST_CHARACTER[first]
    if name in _UNSETTLED and suffix_of(source.name) not in _WRITTEN_BY_HAND:
        name = format_by_lines(source, head, lists_events=bool(options.separator))
    return name or "text"


def _noted(passages: Iterator[str], seen: list[str]) -> Iterator[str]:
    for passage in passages:
        seen.append(passage)
        yield passage


def _head(lines: Iterator[str], n_wanted: int) -> list[str]:
    """The first lines, of which `n_wanted` have content."""
    head = []
    n_filled = 0
    n_characters = 0
    for line in lines:
        head.append(line)
        n_characters += len(line)
        if _has_content(line):
            n_filled += 1
        if n_filled == n_wanted or (n_filled >= _FEWEST_HEAD_LINES and n_characters > _HEAD_CHARACTERS):
            break
    return head


def _has_content(line: str) -> bool:
    return not line.isspace() and not line.startswith(";")
