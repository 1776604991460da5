"""Motifs, as the MEME suite reads them."""

from collections.abc import Iterator
from typing import Any

from ctxtree.io.writing.tracks import as_word


def meme_lines(motifs: list[Any]) -> Iterator[str]:
    """MEME's minimal format."""
    symbols = motifs[0].symbols
    yield f"MEME version 4\n\nALPHABET= {symbols}\n\n" + "strands: + -\n\n" * (len(symbols) == 4)
    yield (
        "Background letter frequencies\n"
        + " ".join(f"{own} {1 / len(symbols):.3f}" for own in symbols)
        + "\n"
    )
    for number, motif in enumerate(motifs, 1):
        yield f"\nMOTIF {as_word(motif.label)}_{number} {motif.consensus}\n"
        # Readers turn probabilities into counts by nsites, so it is large enough to keep them.
        yield f"letter-probability matrix: alength= {len(symbols)} w= {len(motif.matrix)} nsites= 1000 E= 0\n"
        yield from (" ".join(f"{own:.6f}" for own in row) + "\n" for row in motif.matrix)
