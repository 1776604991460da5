"""FASTA. It is parsed here, since importing Biopython's parser takes longer than reading a small file."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter
from typing import NamedTuple

from ctxtree._support.progress import log
from ctxtree._support.wording import option
from ctxtree.data.passages import are_bare, count_line_ends, lines_in
from ctxtree.io.names import first_word
from ctxtree.io.readers.headers import record_of, records_of
from ctxtree.io.records import Record
from ctxtree.io.settings import ReadOptions
from ctxtree.io.source import Source

_COMMENT_MARKS = ";#!"
_SHORTEST_BARE_SEQUENCE = 10  # a shorter word above the first header is taken for a title
_LONGEST_WORD = 24  # a longer run of letters is a sequence, whatever their case
_LETTERS = re.compile(r"(?:[A-Za-z*.-]{10} )*+[A-Za-z*.-]+")  # perhaps in groups of ten
_BASES = re.compile(r"[ACGTUNacgtun. -]+")


def are_residues(line: str) -> bool:
    """Whether a stripped line is a stretch of DNA or protein, rather than a word."""
    if not _LETTERS.fullmatch(line):
        return False
    if line.isupper() or not line.strip("*.-") or _BASES.fullmatch(line):
        return True
    return len(line) > _LONGEST_WORD or (line.islower() and len(line) >= _SHORTEST_BARE_SEQUENCE)


class _Cut(NamedTuple):
    """A passage, cut at its headers. Its sequences have no spaces in them."""

    carried: str  # goes on with the record of an earlier passage
    headers: list[str]
    sequences: list[str]  # the last may go on in the next passage


def read_fasta(source: Source, passages: Iterable[str], options: ReadOptions) -> Iterator[Record]:
    header = None
    pieces: list[str] = []
    for carried, headers, sequences in _cuts(source, passages):
        pieces.append(carried)
        if not headers:
            continue
        if header is not None:
            yield record_of(header, "".join(pieces), options)
        header = headers.pop()
        pieces = [sequences.pop()]
        yield from records_of(headers, sequences, options)
    if header is not None:
        yield record_of(header, "".join(pieces), options)


def fasta_pieces(source: Source, passages: Iterable[str]) -> Iterator[tuple[str, Iterator[str]]]:
    """Each record's id, and its sequence a little at a time, so that no chromosome is held whole."""

    def pieces() -> Iterator[tuple[tuple[int, str], str]]:
        number = 0
        name = ""
        for carried, headers, sequences in _cuts(source, passages):
            source.budget.release()
            if carried:
                yield (number, name), carried
            for header, sequence in zip(headers, sequences, strict=True):
                number += 1
                name = first_word(header) or str(number)
                yield (number, name), sequence

    for (_, name), of_record in groupby(pieces(), itemgetter(0)):
        yield name, (piece for _, piece in of_record if piece)


def _cuts(source: Source, passages: Iterable[str]) -> Iterator[_Cut]:
    """The first starts with a header."""
    rest = iter(passages)
    number, opening = _first_header(source, rest)
    for passage in chain([opening], rest):
        carried, *records = f"\n{passage}".split("\n>") if ">" in passage else [passage]
        parted = [record.partition("\n") for record in records]
        sequences = [body.replace("\n", "") for _, _, body in parted]
        carried = carried.replace("\n", "")
        if are_bare([carried, *sequences], ">" + _COMMENT_MARKS):
            yield _Cut(carried, [header.rstrip() for header, _, _ in parted], sequences)
        else:
            yield _cut_by_line(source, passage, number)
        number += count_line_ends(passage)


def _cut_by_line(source: Source, passage: str, first_number: int) -> _Cut:
    """For a passage that may have comments, spaces or faults."""
    headers = []
    pieces: list[list[str]] = [[]]
    for number, line in enumerate(map(str.strip, lines_in(passage)), first_number):
        if not line or line[0] in _COMMENT_MARKS:
            continue
        if line[0] == ">":
            headers.append(line[1:])
            pieces.append([])
        elif ">" in line:
            raise source.error(
                number,
                "there is a '>' inside a sequence, as when files without a last newline are joined; "
                f"start a new line before it, or, if this is not FASTA, give {option('format', 'text')}",
            )
        else:
            pieces[-1] += line.split()
    carried, *sequences = map("".join, pieces)
    return _Cut(carried, headers, sequences)


def _first_header(source: Source, passages: Iterator[str]) -> tuple[int, str]:
    """The number of its line, and its passage from there on, which is empty if the file has no content.

    Passes over a title, and refuses whatever would be lost with it.
    """
    title_line = None
    number = 0
    for lines in map(lines_in, passages):
        for at, line in enumerate(map(str.strip, lines)):
            number += 1
            if not line or line[0] in _COMMENT_MARKS:
                continue
            if line[0] == ">":
                if title_line:
                    log.info("%s, line %d: passed over text before the first '>' header", source, title_line)
                return number, "".join(lines[at:])
            _refuse_unless_title(source, number, line, is_first=not title_line)
            title_line = title_line or number
    if title_line:
        raise source.error(
            title_line, f"no '>' header follows, so this is not FASTA; name another {option('format')}"
        )
    return number, ""


def _refuse_unless_title(source: Source, number: int, line: str, *, is_first: bool) -> None:
    if is_first and line[0] == "@":
        raise source.error(number, f"this looks like FASTQ, not FASTA; give {option('format', 'fastq')}")
    if len(line) >= _SHORTEST_BARE_SEQUENCE and line[0].isalpha() and are_residues(line):
        raise source.error(
            number, f"a sequence comes before any '>' header; add one, or give {option('format', 'lines')}"
        )
