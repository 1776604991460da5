"""Motifs, as the MEME suite reads them."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from ctxtree._support.arrays import Floats
from ctxtree.io.writing.tracks import as_word

_N_BASES = 4
# Readers turn probabilities into counts by the number of sites, so it is large enough to keep them.
_N_SITES = 1000


class Motif(Protocol):
    """What is written of a motif."""

    @property
    def label(self) -> object: ...
    @property
    def consensus(self) -> str: ...
    @property
    def symbols(self) -> str: ...
    @property
    def matrix(self) -> Floats: ...


def meme_lines(motifs: Sequence[Motif]) -> Iterator[str]:
    """MEME's minimal format."""
    symbols = motifs[0].symbols
    yield f"MEME version 4\n\nALPHABET= {symbols}\n\n"
    if len(symbols) == _N_BASES:
        yield "strands: + -\n\n"
    yield "Background letter frequencies\n"
    yield " ".join(f"{symbol} {1 / len(symbols):.3f}" for symbol in symbols) + "\n"
    for number, motif in enumerate(motifs, 1):
        yield f"\nMOTIF {as_word(motif.label)}_{number} {motif.consensus}\n"
        shape = f"alength= {len(symbols)} w= {len(motif.matrix)}"
        yield f"letter-probability matrix: {shape} nsites= {_N_SITES} E= 0\n"
        for row in motif.matrix:
            yield " ".join(f"{probability:.6f}" for probability in row) + "\n"
