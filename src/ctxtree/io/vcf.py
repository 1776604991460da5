"""The alleles of a VCF file."""

from collections.abc import Iterator
from typing import NamedTuple

from ctxtree.io.source import Source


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
        source.budget.in_record = source.budget.held = 0
        if line.startswith("#") or line.isspace():
            continue
        cells = [cell.strip() for cell in line.split("\t" if "\t" in line else None, 5)[:5]]
        if len(cells) < 5 or not cells[1].isdecimal() or not int(cells[1]) or not cells[3].isalpha():
            raise source.error(number, "a line of VCF starts with CHROM, POS (from 1), ID, REF and ALT")
        sequence, position, name, ref, alts = cells
        for alt in alts.split(","):
            yield Allele(
                f"{sequence}:{position}:{ref}>{alt}" if name in (".", "") else name,
                sequence,
                int(position),
                ref,
                alt,
                number,
            )
