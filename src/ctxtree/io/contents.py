"""What a file holds, by its first lines, where its name says no more than that it is text."""

import csv
import json
import re
from collections import Counter

from ctxtree._support.wording import option
from ctxtree.errors import InputError
from ctxtree.io.names import TEXT_NAMES, name_key
from ctxtree.io.readers.fasta import are_residues
from ctxtree.io.source import Source

_DELIMITER_NAMES = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
_LONGEST_LINE = 2**16  # no more of a line is looked at; the csv module refuses cells of twice this
_FEWEST_ROWS = 3  # two lines of prose may have as many commas by chance
_EVEN_SHARE = 0.8  # of a table's rows are equally wide; the others are titles, or lack their last cells
_EVEN_SHARE_UNDER_HEADER = 0.5  # a column named "text" is evidence itself
_LONGEST_NAME = 20  # of such a column, with its padding
_FEWEST_RESIDUES = 10  # fewer letters may be a word
_MOST_STRAY_SHARE = 0.1  # of the lines of a FASTA file may have a digit or a space


def format_by_lines(source: Source, head: list[str], *, lists_events: bool) -> str | None:
    """FASTA, FASTQ, JSON lines or a table; None for prose. A table that may be a text is refused."""
    lines = [line[:_LONGEST_LINE].rstrip("\n") for line in head if not line.isspace()]
    if not lines:
        return None
    if _is_fasta(lines):
        return "fasta"
    if _is_fastq(lines):
        return "fastq"
    if lines[0].startswith("{") and all(map(_is_json_object, filter(str.strip, head))):
        return "jsonl"
    for delimiter, name in _DELIMITER_NAMES.items():
        rows, share = _even_rows(lines, delimiter)
        if len(rows) > 1 and share >= _EVEN_SHARE_UNDER_HEADER and _names_a_text(rows[0]):
            return "csv"
        is_even = len(rows) >= _FEWEST_ROWS and share >= _EVEN_SHARE
        if is_even and not lists_events and not _are_lines_of_text(rows, delimiter):
            raise InputError(
                f"{source} looks like a table, with {len(rows[0])} columns parted by {name}: name the one "
                f"with the sequences in {option('text_column')}, or give {option('format', 'lines')} for a "
                f"sequence a line, or {option('format', 'text')} for one text"
            )
    return None


def _are_lines_of_text(rows: list[list[str]], delimiter: str) -> bool:
    """Verses and the lines of a program's log often have one comma each, or a number and a tab."""
    if len(rows[0]) > 2:
        return False
    starts = [row[0] for row in rows]
    have_words = any(" " in cell or not cell.isascii() for cell in rows[-1])
    are_numbered = all(start[:1].isdecimal() for start in starts) and len(set(starts)) == len(starts)
    if delimiter == "\t":
        return are_numbered and have_words
    return have_words and len(set(starts)) > len(starts) / 2  # labels would recur


def _is_fasta(lines: list[str]) -> bool:
    """A reply to a letter starts with ">" too, but words follow."""
    kept = (line.strip() for line in lines if not line.startswith((";", "#")))
    header = next(kept, "")
    if not header.startswith(">"):
        return False
    body = [line for line in kept if not line.startswith(">")]
    residues = list(filter(are_residues, body))
    if len(residues) < (1 - _MOST_STRAY_SHARE) * len(body):
        return False
    if header.startswith("> "):  # as a quotation does, so a word such as "OK" is not enough
        return sum(map(len, residues)) >= _FEWEST_RESIDUES
    return bool(residues)


def _is_fastq(lines: list[str]) -> bool:
    if not lines[0].startswith("@"):
        return False
    plus = next((at for at, line in enumerate(lines) if line.startswith("+")), 0)
    return plus > 1 and all(are_residues(line.strip()) for line in lines[1:plus])


def _is_json_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def _even_rows(lines: list[str], delimiter: str) -> tuple[list[list[str]], float]:
    """The rows of the commonest width above 1, and their share of all."""
    if delimiter not in "".join(lines):
        return [], 0
    if delimiter != "\t" and not _names_a_text(lines[0].split(delimiter)):
        # In prose, a space follows each mark.
        tight = re.compile(rf"{re.escape(delimiter)}[\w\"]")
        if len(list(filter(tight.search, lines))) < len(lines) / 2:
            return [], 0
    try:
        rows = list(csv.reader(lines, delimiter=delimiter))
    except csv.Error:
        return [], 0
    filled = [row for row in rows if sum(1 for cell in row if cell.strip()) > 1]  # an indent makes no column
    if not filled:
        return [], 0
    [(width, n_rows)] = Counter(map(len, filled)).most_common(1)
    return [row for row in filled if len(row) == width], n_rows / len(rows)


def _names_a_text(row: list[str]) -> bool:
    return any(len(cell) <= _LONGEST_NAME and name_key(cell) in TEXT_NAMES for cell in row)
