"""GenBank, alignments and the other formats of sequences that Biopython reads."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from ctxtree.errors import InputError, LimitError
from ctxtree.io.readers.foreign import refusing
from ctxtree.io.readers.headers import record_of
from ctxtree.io.records import Record
from ctxtree.io.settings import ReadOptions
from ctxtree.io.source import Source

if TYPE_CHECKING:
    from Bio.SeqRecord import SeqRecord

BINARY = ("abi", "sff", "snapgene", "twobit", "xdna", "gck")
_ANNOTATIONS_AS_FIELDS = ("organism", "taxonomy")
# The formats whose records end in "//", with where each states its length.
_WITH_END_MARK = {
    "genbank": r"(?m)^LOCUS .* (\d{1,18}) (?:bp|aa)\b",
    "embl": r"(?m)^ID .* (\d{1,18}) (?:BP|AA)\b",
}
_MOST_READS_AT_END = 100  # a parser that works reads the end once or twice
_MOST_TAXA_BY_ROWS = 400_000_000  # 20,000 taxa with a row each, which take some seconds
_N_TAXA = re.compile(r"\bntax\s*+=\s*+(\d{1,18})", re.IGNORECASE)
_INTERLEAVED = re.compile(r"\binterleave\b(?!\s*+=\s*+no\b)", re.IGNORECASE)


class _EndingText(io.StringIO):
    """Some parsers wait for ever for a line that a truncated file lacks, as Clustal's does."""

    n_reads_at_end = 0

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = super().readline(size)
        if not line and size:
            self.n_reads_at_end += 1
            if self.n_reads_at_end > _MOST_READS_AT_END:
                raise ValueError("it ends early")
        return line


def read_with_biopython(
    name: str, source: Source, lines: Iterable[str], options: ReadOptions
) -> Iterator[Record]:
    from Bio import SeqIO

    content = source.content() if name in BINARY else "".join(lines).lstrip("\n")
    if name == "nexus":
        _check_size_of_nexus(source, str(content))
    with refusing(source, name):
        if isinstance(content, bytes):
            entries = SeqIO.parse(io.BytesIO(content), name)
        elif name == "phylip":
            entries = _phylip_entries(content)
        else:
            entries = SeqIO.parse(_EndingText(content), name)
        found = [(entry, str(entry.seq)) for entry in entries]
    if found and name in _WITH_END_MARK:
        _refuse_truncated(source, name, str(content), *found[-1])
    for entry, sequence in found:
        record = record_of(_header_of(entry), sequence.replace("?", "X"), options)
        record.id = entry.id
        yield record


def _refuse_truncated(source: Source, name: str, text: str, last: "SeqRecord", sequence: str) -> None:
    """Biopython only warns, and gives what there is. A record that lacks just its end mark is whole."""
    tail = text.rpartition("\n//")[2]
    stated = re.search(_WITH_END_MARK[name], tail)
    if stated and len(sequence) < int(stated[1]):
        raise InputError(
            f"{source} is truncated: its last record, {last.id!r}, stops after {len(sequence):,} of "
            f"{int(stated[1]):,} residues; fetch the file again"
        )


def _check_size_of_nexus(source: Source, text: str) -> None:
    """For each row of the matrix, Biopython goes through the names of all the taxa."""
    n_taxa = max(map(int, _N_TAXA.findall(text)), default=0)
    n_lines = text.count("\n")
    n_rows = n_lines if _INTERLEAVED.search(text) else min(n_taxa, n_lines)
    if n_taxa * n_rows > _MOST_TAXA_BY_ROWS:
        raise LimitError(
            f"{source} has {n_taxa:,} taxa in {n_rows:,} rows, and in NEXUS their product has a limit of "
            f"{_MOST_TAXA_BY_ROWS:,}; save the alignment as FASTA"
        )


def _phylip_entries(text: str) -> list["SeqRecord"]:
    """Its dialects cannot be told apart before they are parsed. The right one gives the stated length."""
    from Bio import SeqIO

    for dialect in ("phylip-relaxed", "phylip"):
        with suppress(ValueError, AssertionError, IndexError):
            entries = list(SeqIO.parse(_EndingText(text), dialect))
            stated_length = int(text.split(None, 2)[1])
            if entries and all(len(entry) == stated_length for entry in entries):
                return entries
    return list(SeqIO.parse(_EndingText(text), "phylip-sequential"))


def _header_of(entry: "SeqRecord") -> str:
    """As FASTA would have it, so that labels are found in the same way."""
    header: str = entry.description
    if not header.startswith(entry.id):
        header = f"{entry.id} {header}"
    for key, value in entry.annotations.items():
        if key in _ANNOTATIONS_AS_FIELDS:
            text = "; ".join(map(str, value)) if isinstance(value, list) else value
            header += f' {key}="{text}"'
    return header
