"""Formats of genome browsers: bedGraph and BED count from 0, and leave out the end."""

from collections.abc import Iterable, Iterator
from typing import Protocol

import numpy as np

from ctxtree._support.arrays import Floats, Indices

_MIDDLE_SCORE = 500  # BED's scores run from 0 to 1000


class Track(Protocol):
    """What is written of the windows or peaks of one sequence."""

    @property
    def id(self) -> str: ...
    @property
    def starts(self) -> Indices: ...
    @property
    def stops(self) -> Indices: ...
    @property
    def scores(self) -> Floats: ...
    @property
    def middles(self) -> Indices: ...


def bedgraph_lines(tracks: Iterable[Track]) -> Iterator[str]:
    for track in tracks:
        name = as_word(track.id)
        known = np.isfinite(track.scores)
        starts, stops = track.middles[known].T.tolist()
        rows = zip(starts, stops, track.scores[known].tolist(), strict=True)
        yield "".join(f"{name}\t{start}\t{stop}\t{score:.5g}\n" for start, stop, score in rows)


def bed_lines(tracks: Iterable[Track]) -> Iterator[str]:
    """BED6. Its score is the probability in thousandths, and the name has the log-odds."""
    for track in tracks:
        for start, stop, score in zip(track.starts, track.stops, track.scores, strict=True):
            thousandths = _MIDDLE_SCORE + _MIDDLE_SCORE * np.tanh(score / 2)
            yield f"{as_word(track.id)}\t{start}\t{stop}\tlog_odds={score:.3f}\t{thousandths:.0f}\t.\n"


def as_word(name: object) -> str:
    return "_".join(str(name).split())
