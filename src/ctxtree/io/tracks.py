"""Formats of genome browsers and motif tools: bedGraph and BED count from 0, and leave out the end."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np


def bedgraph_lines(tracks: Iterable[Any]) -> Iterator[str]:
    for track in tracks:
        name, known = _word(track.id), np.isfinite(track.scores)
        columns = (own[known].tolist() for own in (*track.middles.T, track.scores))
        yield "".join(
            f"{name}\t{start}\t{stop}\t{score:.5g}\n" for start, stop, score in zip(*columns, strict=True)
        )


def bed_lines(tracks: Iterable[Any]) -> Iterator[str]:
    """BED6. Its score is the probability in thousandths, and the name has the log-odds."""
    for track in tracks:
        for start, stop, score in zip(track.starts, track.stops, track.scores, strict=True):
            shade = 500 + 500 * np.tanh(score / 2)
            yield f"{_word(track.id)}\t{start}\t{stop}\tlog_odds={score:.3f}\t{shade:.0f}\t.\n"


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
        yield f"\nMOTIF {_word(motif.label)}_{number} {motif.consensus}\n"
        # Readers turn probabilities into counts by nsites, so it is large enough to keep them.
        yield f"letter-probability matrix: alength= {len(symbols)} w= {len(motif.matrix)} nsites= 1000 E= 0\n"
        yield from (" ".join(f"{own:.6f}" for own in row) + "\n" for row in motif.matrix)


def _word(name: Any) -> str:
    return "_".join(str(name).split())
