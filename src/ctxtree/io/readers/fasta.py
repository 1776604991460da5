"""FASTA. It is parsed here, since importing Biopython's parser takes longer than reading a small file."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from ctxtree._support.progress import log
from ctxtree._support.wording import option
from ctxtree.io.names import first_word
from ctxtree.io.readers.headers import record_of
from ctxtree.io.records import Record
from ctxtree.io.settings import ReadOptions
from ctxtree.io.source import Source

_COMMENT_MARKS = ";#!"
_MOST_JOINED_LINES = 4096  # bounds the size of a piece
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


def read_fasta(source: Source, lines: Iterable[str], options: ReadOptions) -> Iterator[Record]:
    header = None
    pieces: list[str] = []
    for line in _fasta_lines(source, lines):
        if line[0] != ">":
            pieces.append(line)
            continue
        if header is not None:
            yield record_of(header, "".join(pieces), options)
        header = line[1:]
        pieces = []
    if header is not None:
        yield record_of(header, "".join(pieces), options)


def fasta_pieces(source: Source, lines: Iterable[str]) -> Iterator[tuple[str, Iterator[str]]]:
    """Each record's id, and its sequence a little at a time, so that no chromosome is held whole."""
    n_headers = 0

    def record_number(line: str) -> int:
        nonlocal n_headers
        source.budget.release()
        if line[0] == ">":
            n_headers += 1
        return n_headers

    for number, record in groupby(_fasta_lines(source, lines), record_number):
        header = next(record)[1:]
        yield first_word(header) or str(number), record  # noqa: B031 (the rest of the same group)


def _fasta_lines(source: Source, lines: Iterable[str]) -> Iterator[str]:
    """Headers, and pieces of sequence with no spaces in them. The first is a header."""
    numbered = enumerate(map(str.strip, lines), 1)
    first_header = _first_header(source, numbered)
    if first_header is None:
        return
    yield first_header
    run: list[str] = []
    for number, line in numbered:
        # Lines of letters alone need no check, and are handed on many as one.
        if line.isalpha() and number % _MOST_JOINED_LINES:
            run.append(line)
            continue
        if run:
            yield "".join(run)
            run = []
        if not line or line[0] in _COMMENT_MARKS:
            continue
        if line[0] == ">":
            yield line
        elif ">" in line:
            raise source.error(
                number,
                "there is a '>' inside a sequence, as when files without a last newline are joined; "
                f"start a new line before it, or, if this is not FASTA, give {option('format', 'text')}",
            )
        else:
            yield "".join(line.split())
    if run:
        yield "".join(run)


def _first_header(source: Source, numbered: Iterator[tuple[int, str]]) -> str | None:
    """Passes over a title, and refuses whatever would be lost with it."""
    title_line = None
    for number, line in numbered:
        if not line or line[0] in _COMMENT_MARKS:
            continue
        if line[0] == ">":
            if title_line:
                log.info("%s, line %d: passed over text before the first '>' header", source, title_line)
            return line
        if not title_line and line[0] == "@":
            raise source.error(number, f"this looks like FASTQ, not FASTA; give {option('format', 'fastq')}")
        if len(line) >= _SHORTEST_BARE_SEQUENCE and line[0].isalpha() and are_residues(line):
            raise source.error(
                number,
                f"a sequence comes before any '>' header; add one, or give {option('format', 'lines')}",
            )
        title_line = title_line or number
    if title_line:
        raise source.error(
            title_line, f"no '>' header follows, so this is not FASTA; name another {option('format')}"
        )
    return None
