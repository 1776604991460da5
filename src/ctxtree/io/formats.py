"""Which format a file is in, and its records."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import PurePath

from ctxtree._support.progress import log
from ctxtree._support.wording import option
from ctxtree.errors import InputError
from ctxtree.io.columns import read_state_columns, read_text_column
from ctxtree.io.event_log import read_event_log
from ctxtree.io.fasta import read_fasta, read_fastq
from ctxtree.io.json_lines import read_json_lines
from ctxtree.io.records import ReadOptions, Record
from ctxtree.io.source import STDIN, Source, without_compression
from ctxtree.io.texts import read_lines, read_text

_SUFFIXES = {
    "fasta": "fasta fa fas fna faa ffn frn fsa mfa afa mpfa pep pro nu",
    "fastq": "fastq fq",
    "text": "txt text md py",
    "lines": "lines",
    "jsonl": "jsonl ndjson",
    "csv": "csv",
    "tsv": "tsv tab",
    "bytes": "",
}
FORMATS = tuple(_SUFFIXES)
_FORMAT_OF = {f".{suffix}": name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
# Read as one text, each of these would give a number that means nothing.
_EXPORTS = {
    ".xlsx .xls .ods .parquet": "save it as CSV",
    ".docx .doc .odt .rtf .pdf .epub": "save it as plain text",
    ".zip .tar .tgz .7z .rar": "unpack it, and give the folder",
    ".gb .gbk .gbff .embl .sam .bam .sto .aln": "convert it to FASTA",
    ".json": "if it has one record a line, give {jsonl}",
}
_PARSERS: dict[str, Callable[[Source, Iterable[str], ReadOptions], Iterator[Record]]] = {
    "fasta": read_fasta,
    "fastq": read_fastq,
    "text": read_text,
    "lines": read_lines,
    "jsonl": read_json_lines,
}
_BARE_SEQUENCE = re.compile(r"[A-Za-z*-]{10,}\s*")


def records_of(source: Source, options: ReadOptions) -> Iterator[Record]:
    """The records of one file."""
    return parsed(source, *opened(source, options), options)


def opened(source: Source, options: ReadOptions) -> tuple[str, Iterable[str]]:
    """The format given, else the suffix's, else the one that the file starts as; and its lines."""
    if options.format == "bytes":
        return "bytes", ()
    name = options.format or _format_by_suffix(source)
    lines = source.lines()
    head = _head(lines)
    if not head and source.path == STDIN:
        raise InputError("standard input is empty")
    first = next((line.lstrip()[0] for line in head if _has_content(line)), "")
    if options.format is None:
        if name in (None, "text") and (options.text_column or options.state_columns or options.is_event_log):
            name = "jsonl" if first == "{" else "csv"
        elif name == "text" and first == ">" and _BARE_SEQUENCE.fullmatch(head[-1]):
            log.warning("%s is read as one text; if it is FASTA, give %s", source, option("format", "fasta"))
    return name or {">": "fasta", "@": "fastq"}.get(first, "text"), chain(head, lines)


def parsed(source: Source, name: str, lines: Iterable[str], options: ReadOptions) -> Iterator[Record]:
    if name == "bytes":
        return iter([Record(source.name, source.content())])
    if name in ("csv", "tsv"):
        parse = read_state_columns if options.state_columns else read_text_column
        return (read_event_log if options.is_event_log else parse)(source, lines, options)
    if options.state_columns or options.is_event_log:
        raise InputError(
            f"{source} is read as {name}, but states and events need a table: give {option('format', 'csv')}"
        )
    return _PARSERS[name](source, lines, options)


def _format_by_suffix(source: Source) -> str | None:
    suffix = PurePath(without_compression(source.name).lower()).suffix
    for suffixes, way_out in _EXPORTS.items():
        if suffix in suffixes.split():
            way_out = way_out.format(jsonl=option("format", "jsonl"))
            raise InputError(f"{source} is a {suffix} file, which is not read as it is; {way_out}")
    return _FORMAT_OF.get(suffix)


def _head(lines: Iterator[str]) -> list[str]:
    """The lines up to the second that has content."""
    head, n_filled = [], 0
    for line in lines:
        head.append(line)
        if (n_filled := n_filled + _has_content(line)) == 2:
            break
    return head


def _has_content(line: str) -> bool:
    return not line.isspace() and not line.startswith(";")
