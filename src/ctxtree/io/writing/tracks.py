"""Formats of genome browsers: bedGraph, BED and narrowPeak count from 0, and leave out the end."""

from collections.abc import Iterable, Iterator
from typing import Protocol

import numpy as np

from ctxtree._support.arrays import Floats, Indices

_MIDDLE_SCORE = 500  # BED's scores run from 0 to 1000
_NOT_GIVEN = -1  # in narrowPeak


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
    @property
    def summits(self) -> Indices | None: ...
    @property
    def q_values(self) -> Floats | None: ...


def bedgraph_lines(tracks: Iterable[Track]) -> Iterator[str]:
    for track in tracks:
        name = as_word(track.id)
        known = np.isfinite(track.scores)
        starts, stops = track.middles[known].T.tolist()
        rows = zip(starts, stops, track.scores[known].tolist(), strict=True)
        yield "".join(f"{name}\t{start}\t{stop}\t{score:.5g}\n" for start, stop, score in rows)


def bed_lines(tracks: Iterable[Track], measure: str = "log_odds") -> Iterator[str]:
    """BED6. Its score is the probability in thousandths, and the name has the log-odds or other `measure`."""
    for track in tracks:
        for columns in _bed_columns(track, measure):
            yield f"{columns}\n"


def narrowpeak_lines(tracks: Iterable[Track], measure: str = "log_odds") -> Iterator[str]:
    """BED6, then the score, no p-value, -log10 of the q-value, and the summit's offset from the start."""
    for track in tracks:
        not_given = np.full(len(track.starts), _NOT_GIVEN)
        log_q_values = not_given if track.q_values is None else -np.log10(track.q_values)
        offsets = not_given if track.summits is None else track.summits - track.starts
        rows = zip(_bed_columns(track, measure), track.scores, log_q_values, offsets, strict=True)
        for columns, score, log_q_value, offset in rows:
            yield f"{columns}\t{score:.6g}\t{_NOT_GIVEN}\t{log_q_value:.6g}\t{offset}\n"


def _bed_columns(track: Track, measure: str) -> Iterator[str]:
    for start, stop, score in zip(track.starts, track.stops, track.scores, strict=True):
        thousandths = _MIDDLE_SCORE + _MIDDLE_SCORE * np.tanh(score / 2)
        yield f"{as_word(track.id)}\t{start}\t{stop}\t{measure}={score:.3f}\t{thousandths:.0f}\t."


def as_word(name: object) -> str:
    return "_".join(str(name).split())
