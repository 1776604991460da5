"""The alleles of a VCF file."""

from collections.abc import Iterator
from typing import NamedTuple

from ctxtree.io.source import Source

_N_COLUMNS = 5  # CHROM, POS, ID, REF and ALT; the rest are not used


class Allele(NamedTuple):
    id: str
    sequence: str
    position: int  # from 1
    ref: str
    alt: str
    line: int = 0


def read_alleles(source: Source) -> Iterator[Allele]:
    """One for each alternative. Where there is no id, it is made of the place and the change."""
    for number, line in enumerate(source.lines(), 1):
        source.budget.release()
        if line.startswith("#") or line.isspace():
            continue
        separator = "\t" if "\t" in line else None
        cells = [cell.strip() for cell in line.split(separator, _N_COLUMNS)[:_N_COLUMNS]]
        if len(cells) < _N_COLUMNS or not cells[1].isdecimal() or not int(cells[1]) or not cells[3].isalpha():
            raise source.error(number, "a line of VCF starts with CHROM, POS (from 1), ID, REF and ALT")
        sequence, position, name, ref, alts = cells
        for alt in alts.split(","):
            allele_id = f"{sequence}:{position}:{ref}>{alt}" if name in (".", "") else name
            yield Allele(allele_id, sequence, int(position), ref, alt, number)
