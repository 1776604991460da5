"""FASTA and FASTQ, parsed by Biopython."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, dropwhile, groupby

from ctxtree._support.progress import log
from ctxtree._support.wording import option
from ctxtree.errors import InputError
from ctxtree.io.records import ReadOptions, Record, composed, label_by_pattern
from ctxtree.io.source import Source

_NEXT_FIELD = re.compile(r"\s+\[?[\w.-]+=")


def read_fasta(source: Source, lines: Iterable[str], options: ReadOptions) -> Iterator[Record]:
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    for header, sequence in SimpleFastaParser(_fasta_lines(source, lines)):
        yield record_of(header, sequence if sequence.isalpha() else "".join(sequence.split()), options)


def fasta_pieces(source: Source, lines: Iterable[str]) -> Iterator[tuple[str, Iterator[str]]]:
    """Each record's id, and its sequence a little at a time, so that no chromosome is held whole."""
    n_headers = 0

    def record_number(line: str) -> int:
        nonlocal n_headers
        source.budget.in_record = source.budget.held = 0
        return (n_headers := n_headers + (line[0] == ">"))

    for number, record in groupby(_fasta_lines(source, lines), record_number):
        if number:
            yield (
                "".join(next(record)[1:].split(None, 1)[:1]) or str(number),
                ("".join(own.split()) for own in record),
            )


def read_fastq(source: Source, lines: Iterable[str], options: ReadOptions) -> Iterator[Record]:
    from Bio.SeqIO.QualityIO import FastqGeneralIterator

    place = "at its first record"
    try:
        for header, sequence, _quality in FastqGeneralIterator(_Handle(lines)):
            record = record_of(header, sequence, options)
            place = f"after record {record.id!r}"
            yield record
    except InputError:
        raise
    except ValueError as error:
        raise InputError(
            f"{source} is not valid FASTQ {place}: {str(error).rstrip('.')}; "
            f"if it is in another format, name that with {option('format')}"
        ) from None


def header_field(header: str, name: str) -> str | None:
    """The value of `name=value` in a header.

    A value ends at its closing quote or bracket, at `;` or `|`, or at the next field. With none of those
    after it, it is one word, except for UniProt's organism field.

    >>> header_field("P1 Ferredoxin OS=Homo sapiens OX=9606", "OS"), header_field("P1 kind=a or so", "kind")
    ('Homo sapiens', 'a')
    """
    found = _field_pattern(name, 0).search(header) or _field_pattern(name, re.IGNORECASE).search(header)
    if not found:
        return None
    rest = header[found.end() :]
    if rest[:1] in ('"', "'") and rest[0] in rest[1:]:
        return rest[1:].partition(rest[0])[0].strip() or None
    if header[: found.start()].endswith("["):
        return rest.partition("]")[0].strip() or None
    value = re.split(r"[;|\t]", _NEXT_FIELD.split(rest, 1)[0], maxsplit=1)[0]
    if value == rest and name.upper() != "OS":
        value = "".join(value.split()[:1])
    return value.strip().rstrip(",") or None


@cache
def _field_pattern(name: str, flags: int) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.-]){re.escape(composed(name))}=", flags)


def record_of(header: str, sequence: str, options: ReadOptions) -> Record:
    name, label = "".join(header.split(None, 1)[:1]), None
    if options.label_pattern:
        label = label_by_pattern(options.label_pattern, header)
    elif options.lineage:
        name, label = _lineage_in(header, name, options.label_field)
    elif options.label_field:
        label = header_field(header, options.label_field)
    group = header_field(header, str(options.groups)) if options.groups else None
    weight = header_field(header, str(options.weights)) if options.weights else None
    return Record(name, sequence, label, group, weight, is_molecule=True)


def _lineage_in(header: str, name: str, field: str | None) -> tuple[str, str | None]:
    """The id, and the lineage: a field (SINTAX), the description (SILVA), or the whole header (DADA2)."""
    for key in [field] if field else ["tax", "taxonomy", "lineage", "taxon"]:
        if found := _field_pattern(key, re.IGNORECASE).search(header):
            rest = header[found.end() :]
            is_open = rest[:1] not in "\"'" and not header[: found.start()].endswith((";", "["))
            return name.partition(f";{found[0]}")[0], _NEXT_FIELD.split(rest, 1)[
                0
            ] if is_open else header_field(header, key)
    if field or not any(mark in header for mark in ";/"):
        return name, None
    description = header[len(name) :].strip()
    return ("", header) if ";" in name or not description else (name, description)


def _fasta_lines(source: Source, lines: Iterable[str]) -> Iterator[str]:
    """Lines without comments, refusing what the parser would drop or merge without a word."""
    started = False
    stray = 0
    run: list[str] = []
    for number, line in enumerate(map(str.strip, lines), 1):
        # Lines of letters alone go to the parser many as one, which is much quicker.
        if started and line.isalpha() and number & 4095:
            run.append(line)
            continue
        if run:
            yield "".join(run)
            run = []
        if not line or line[0] in ";#!":
            continue
        if line[0] == ">":
            if stray and not started:
                log.warning("%s, line %d: passed over text before the first '>' header", source, stray)
            started = True
        elif ">" in line and started:
            raise source.error(
                number,
                "there is a '>' inside a sequence, as when files without a last newline are joined; "
                f"start a new line before it, or, if this is not FASTA, give {option('format', 'text')}",
            )
        elif not started:
            if not stray and line[0] == "@":
                raise source.error(
                    number, f"this looks like FASTQ, not FASTA; give {option('format', 'fastq')}"
                )
            stray = stray or number
            if len(line) >= 10 and line.isalpha() and (line.isupper() or line.islower()):
                raise source.error(
                    number,
                    f"a sequence comes before any '>' header; add one, or give {option('format', 'lines')}",
                )
        yield line
    if run:
        yield "".join(run)
    if stray and not started:
        raise source.error(
            stray, f"no '>' header follows, so this is not FASTA; name another {option('format')}"
        )


class _Handle:
    """Lines as the text file that Biopython's FASTQ parser asks for, from the first that is not blank."""

    def __init__(self, lines: Iterable[str]) -> None:
        rest = dropwhile(str.isspace, lines)
        first = next(rest, "")
        # An empty last read needs its empty line of qualities, which editors trim.
        self.lines = chain([first], rest, ["\n"]) if first else iter(())

    def __iter__(self) -> Iterator[str]:
        return self.lines

    def __next__(self) -> str:
        return next(self.lines)

    def readline(self) -> str:
        return next(self.lines, "")

    def read(self, _size: int) -> str:
        """Biopython reads nothing, to tell text from bytes."""
        return ""
