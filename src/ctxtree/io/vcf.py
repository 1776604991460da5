"""The alleles of a VCF file."""

from collections.abc import Iterator
from typing import NamedTuple

from ctxtree.io.source import Source

_N_COLUMNS = 5  # CHROM, POS, ID, REF and ALT; the rest are not used
_MOST_DIGITS = 18  # of a position, which then fits in 64 bits


class Allele(NamedTuple):
    id: str
    sequence: str
    position: int  # from 1; 0 stands for a telomere
    ref: str
    alt: str
    line: int = 0


def contig_key(name: str) -> str:
    """The same for UCSC's and Ensembl's names of a chromosome: chr1 and 1, or chrM and MT."""
    key = name.lower().removeprefix("chr")
    return "mt" if key == "m" else key


def read_alleles(source: Source) -> Iterator[Allele]:
    """One for each alternative. Where there is no id, it is made of the place and the change."""
    for number, line in enumerate(source.lines(), 1):
        source.budget.release()
        if line.startswith("#") or line.isspace():
            continue
        separator = "\t" if "\t" in line else None
        cells = [cell.strip() for cell in line.split(separator, _N_COLUMNS)[:_N_COLUMNS]]
        if len(cells) < _N_COLUMNS or not cells[1].isdecimal() or len(cells[1]) > _MOST_DIGITS:
            raise source.error(number, "a line of VCF starts with CHROM, POS (from 1), ID, REF and ALT")
        sequence, position, name, ref, alts = cells
        for alt in alts.split(","):
            allele_id = f"{sequence}:{position}:{ref}>{alt}" if name in (".", "") else name
            yield Allele(allele_id, sequence, int(position), ref, alt, number)
