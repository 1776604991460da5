"""Formats of genome browsers: bedGraph and BED count from 0, and leave out the end."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np


def bedgraph_lines(tracks: Iterable[Any]) -> Iterator[str]:
    for track in tracks:
        name, known = as_word(track.id), np.isfinite(track.scores)
        columns = (own[known].tolist() for own in (*track.middles.T, track.scores))
        yield "".join(
            f"{name}\t{start}\t{stop}\t{score:.5g}\n" for start, stop, score in zip(*columns, strict=True)
        )


def bed_lines(tracks: Iterable[Any]) -> Iterator[str]:
    """BED6. Its score is the probability in thousandths, and the name has the log-odds."""
    for track in tracks:
        for start, stop, score in zip(track.starts, track.stops, track.scores, strict=True):
            shade = 500 + 500 * np.tanh(score / 2)
            yield f"{as_word(track.id)}\t{start}\t{stop}\tlog_odds={score:.3f}\t{shade:.0f}\t.\n"


def as_word(name: Any) -> str:
    return "_".join(str(name).split())
