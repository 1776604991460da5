"""Which format a file is in, and its records."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain

from ctxtree._support.progress import log
from ctxtree._support.wording import option
from ctxtree.errors import InputError
from ctxtree.io.biopython_formats import BINARY, read_with_biopython
from ctxtree.io.columns import read_state_columns, read_text_column
from ctxtree.io.documents import decoded_lines, read_docx, read_html, read_tei
from ctxtree.io.event_log import read_event_log
from ctxtree.io.fasta import read_fasta, read_fastq
from ctxtree.io.foreign_tables import parquet_lines, workbook_lines, xes_lines
from ctxtree.io.json_lines import read_json_lines
from ctxtree.io.records import ReadOptions, Record, UsualEncoding
from ctxtree.io.source import STDIN, Source
from ctxtree.io.suffixes import format_by_start, format_by_suffix, suffix_of
from ctxtree.io.texts import read_fasttext, read_lines, read_text

# Read as one text, each of these would give a number that means nothing.
_EXPORTS = {
    ".xls .ods .feather .arrow .rds .rdata .sav .dta": "save it as CSV",
    ".doc .odt .rtf .pdf .epub": "save it as plain text",
    ".zip .tar .tgz .7z .rar": "unpack it, and give the folder",
    ".sam .bam .cram .gff .gff3 .gtf .vcf .bed .fai .msf": "give the sequences as FASTA",
    ".json": "if it has one record a line, give {jsonl}",
}
_PARSERS: dict[str, Callable[[Source, Iterable[str], ReadOptions], Iterator[Record]]] = {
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
_AS_TABLES = {"xlsx": workbook_lines, "parquet": parquet_lines, "xes": xes_lines}
_READ_AS_BYTES = ("bytes", "tei", "docx", *_AS_TABLES, *BINARY)
_BARE_SEQUENCE = re.compile(r"[A-Za-z*-]{10,}\s*")


def records_of(source: Source, options: ReadOptions) -> Iterator[Record]:
    """The records of one file."""
    return parsed(source, *opened(source, options), options)


def opened(source: Source, options: ReadOptions) -> tuple[str, Iterable[str]]:
    """The format given, else the suffix's, else the one that the file starts as; and its lines."""
    name, is_file = (
        options.format or _format_by_suffix(source),
        source.path != STDIN and os.path.isfile(source.path),
    )
    names_columns = bool(options.text_column or options.state_columns or options.is_event_log)
    start = source.start() if is_file and name in (None, "text") else ""
    if options.format is None and name in (None, "text"):
        name = format_by_start(start) or name or ("tei" if suffix_of(source.name) == ".xml" else None)
    if name in _READ_AS_BYTES:
        return str(name), ()
    is_document = name in ("text", "html") or (name is None and not re.match(r"\ufeff?\s*[>@;]", start))
    decodes = is_file and is_document and not names_columns and isinstance(source.encoding, UsualEncoding)
    lines = decoded_lines(source) if decodes else source.lines()
    head = _head(lines)
    if not head and source.path == STDIN:
        raise InputError("standard input is empty")
    first = next((line.lstrip()[0] for line in head if _has_content(line)), "")
    if options.format is None and name in (None, "text"):
        if (name := format_by_start("".join(head)[:4096]) or name) in _READ_AS_BYTES:
            raise InputError(f"{source} is XML: give {option('format')} tei or xes, or text to read it raw")
        if names_columns:
            name = "jsonl" if first == "{" else "csv"
        elif name == "text" and first == ">" and _BARE_SEQUENCE.fullmatch(head[-1]):
            log.warning("%s is read as one text; if it is FASTA, give %s", source, option("format", "fasta"))
    return name or {">": "fasta", "@": "fastq"}.get(first, "text"), chain(head, lines)


def parsed(source: Source, name: str, lines: Iterable[str], options: ReadOptions) -> Iterator[Record]:
    if name == "bytes":
        return iter([Record(source.name, source.content())])
    if name in _AS_TABLES:
        lines, options = _AS_TABLES[name](source, replace(options, quotes=True))
    if name in ("csv", "tsv", *_AS_TABLES):
        parse = read_state_columns if options.state_columns else read_text_column
        return (read_event_log if options.is_event_log else parse)(source, lines, options)
    if options.state_columns or options.is_event_log:
        raise InputError(
            f"{source} is read as {name}, but states and events need a table: give {option('format', 'csv')}"
        )
    return (
        _PARSERS[name](source, lines, options)
        if name in _PARSERS
        else read_with_biopython(name, source, lines, options)
    )


def _format_by_suffix(source: Source) -> str | None:
    for suffixes, way_out in _EXPORTS.items():
        if (suffix := suffix_of(source.name)) in suffixes.split():
            way_out = way_out.format(jsonl=option("format", "jsonl"))
            raise InputError(f"{source} is a {suffix} file, which is not read as it is; {way_out}")
    return format_by_suffix(source.name)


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
