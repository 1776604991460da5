"""A classifier slid along sequences of any length."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, groupby
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ctxtree._support import progress
from ctxtree._support.arrays import Codes, Floats, Indices
from ctxtree._support.checks import check_integer, check_number
from ctxtree._support.limits import MAX_RECORD_LENGTH
from ctxtree._support.wording import option
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.dataset import Dataset, ids_of
from ctxtree.data.sequences import gather
from ctxtree.decisions.held_out import held_out_of
from ctxtree.errors import InputError
from ctxtree.explanation.classes import (
    class_number,
    fitted_classifier,
    positive_class,
    where_possible,
)
from ctxtree.io.reader import read_pieces

_BATCH_SYMBOLS = 2**21
_STEP = 0.6  # of a window: every stretch of two fifths of one then lies whole in some window


@dataclass(frozen=True, eq=False)
class Track:
    """Consecutive windows, or peaks, of one sequence. Positions count from 0, and a stop is left out.

    Attributes
    ----------
    id : str
        The name of the sequence.
    starts, stops : ndarray of int
        Those of each window or peak.
    scores : ndarray
        The log-odds of the class, or a regressor's value; NaN where over half of a window is ambiguous.
    middles : ndarray of shape (n, 2)
        The start and stop of the stretch that each window stands for. These do not overlap.
    """

    id: str
    starts: Indices
    stops: Indices
    scores: Floats
    middles: Indices


@dataclass(frozen=True)
class WindowScore:
    """The score of one class, in windows of one length."""

    model: Any
    number: int
    window: int

    @classmethod
    def of(cls, model: Any, label: Any, window: int | None) -> Self:
        model = fitted_classifier(model, or_regressor=True)
        number = positive_class(model) if label is None else class_number(model, label)
        if window is None:
            if getattr(model, "classes_", None) is None:
                raise InputError(
                    f"give {option('window')}, such as the length of the regressor's training sequences"
                )
            window = held_out_of(model).usual_length
            progress.log.info(
                f"Window: {window:,}, as long as the training items (change it with {option('window')})"
            )
        return cls(model, number, check_integer("window", window, 1, MAX_RECORD_LENGTH))

    def __call__(self, items: Encoded) -> Floats:
        if not hasattr(self.model, "classes_"):
            return (2 * self.number - 1) * where_possible(
                lambda own: self.model.predict(own)[:, None], items, 1
            )[:, 0]
        return where_possible(self.model.predict_log_odds, items, len(self.model.classes_))[:, self.number]


def scan(
    classifier: Any,
    X: Any,
    *,
    label: Any = None,
    window: int | None = None,
    step: int | None = None,
    false_positive_rate: float | None = None,
    reading: Mapping[str, Any] | None = None,
) -> Iterator[Track]:
    """Slide a classifier along sequences, in bounded memory.

    Parameters
    ----------
    classifier : SequenceClassifier or SequenceRegressor
        A fitted one.
    X : collection of sequences, or path
        A FASTA file is read a little at a time.
    label : label, optional
        The class to score. Of two, the default is the one whose name says yes, or else the second.
    window : int, optional
        The default is the usual length of the training items. A shorter sequence is one window.
    step : int, optional
        How far the window moves. The default is three fifths of itself.
    false_positive_rate : float, optional
        Give peaks instead: runs of windows that score higher than all but this share of the held-out
        training items of other classes.
    reading : dict, optional
        Arguments of `read`, for a path.

    Returns
    -------
    iterator of Track
        Each has an `id`, and `starts`, `stops` and `scores`. A long sequence comes as several.

    Examples
    --------
    >>> from ctxtree import SequenceClassifier, scan
    >>> X, y = ["ACACACACAC", "CACACACAAC", "GGAGGAGGAG", "GAGGAGGAGG"], [0, 0, 1, 1]
    >>> [track] = scan(SequenceClassifier().fit(X, y), ["CA" * 10 + "GGA" * 4], step=11)
    >>> track.starts.tolist(), (track.scores > 0).tolist()
    ([0, 11, 22], [False, False, True])
    """
    scoring = WindowScore.of(classifier, label, window)
    step = max(int(_STEP * scoring.window), 1) if step is None else check_integer("step", step, 1)
    tracks = chain.from_iterable(
        _tracks(scoring, name, pieces, step) for name, pieces in pieces_of(X, reading)
    )
    if false_positive_rate is None:
        return tracks
    rate, held_out = (
        check_number("false_positive_rate", false_positive_rate, 1e-12, 0.5),
        held_out_of(fitted_classifier(classifier)),
    )
    threshold = held_out.threshold(scoring.number, rate)
    progress.log.info(
        f"Peaks reach log-odds of {threshold:.2f}, as {rate:g} of windows like the other classes would"
    )
    if not 0.67 < scoring.window / held_out.usual_length < 1.5:
        progress.log.warning(
            f"That rate holds for windows of about {held_out.usual_length:,}, the length of the training "
            "items"
        )
    return _peaks(tracks, threshold)


def _is_path(item: Any) -> bool:
    """A name such as "genome.fa" spells a protein too, but no sequence is a file with a suffix."""
    return isinstance(item, os.PathLike) or (isinstance(item, str) and "." in item and os.path.isfile(item))


def pieces_of(X: Any, reading: Mapping[str, Any] | None) -> Iterator[tuple[str, Iterable[Any]]]:
    if isinstance(X, str | os.PathLike) or (isinstance(X, list) and X and all(map(_is_path, X))):
        return read_pieces(X, **reading or {})
    if len(items := gather(X)) != len(items.sequences):
        raise InputError(
            "positions are those of single sequences: give the parts of a SequenceSet one by one"
        )
    return ((name, [own]) for name, own in zip(ids_of(items), items.sequences, strict=True))


def _codes(alphabet: Alphabet, name: str, pieces: Iterable[Any]) -> Iterator[Codes]:
    done = 0
    for piece in pieces:
        # Words and bytes are counted only once a text is encoded whole.
        size = _BATCH_SYMBOLS if alphabet.kind not in ("words", "bytes") else max(len(piece), 1)
        for at in range(0, len(piece), size):
            codes = alphabet.encode(
                Dataset([f"{name}:{done + 1}-" if done else name], [piece[at : at + size]])
            ).codes
            done += len(codes)
            yield codes


def _tracks(scoring: WindowScore, name: str, pieces: Iterable[Any], step: int) -> Iterator[Track]:
    """`codes` start at `offset`. The last window is flush with the end."""
    window, alphabet = scoring.window, scoring.model.alphabet_
    codes, offset, start, covered = np.empty(0, np.int32), 0, 0, 0
    for more in chain(_codes(alphabet, name, pieces), [None]):
        codes = codes if more is None else np.concatenate([codes, more])
        if (more is not None and len(codes) < _BATCH_SYMBOLS + 2 * window) or not len(codes):
            continue
        width, end = min(window, offset + len(codes)), offset + len(codes)
        starts = np.arange(start, end - width, step)
        if more is None:
            starts = np.append(starts, end - width)
        if len(starts):
            stops = np.minimum(starts + (width + step) // 2, starts + width)
            stops[-1] = end if more is None else stops[-1]
            firsts = np.maximum(np.append(covered, stops[:-1]), starts)
            yield Track(
                name,
                starts,
                starts + width,
                _scores(scoring, codes, starts - offset, width),
                np.column_stack([firsts, stops]),
            )
            start, covered = int(starts[-1]) + step, int(stops[-1])
        codes, offset = codes[-width:], end - width


def _scores(scoring: WindowScore, codes: Codes, starts: Indices, width: int) -> Floats:
    scores = np.full(len(starts), np.nan)
    for rows in np.array_split(np.arange(len(starts)), 1 + len(starts) * width // (2 * _BATCH_SYMBOLS)):
        windows = sliding_window_view(codes, width)[starts[rows]]
        if not (usable := np.count_nonzero(windows >= 0, axis=1) * 2 >= width).all():
            rows, windows = rows[usable], windows[usable]
        if len(rows):
            numbers = np.arange(len(rows) + 1)
            scores[rows] = scoring(
                Encoded(scoring.model.alphabet_, windows.ravel(), numbers * width, numbers)
            )
    return scores


def _peaks(tracks: Iterator[Track], threshold: float) -> Iterator[Track]:
    """Windows that overlap or touch are joined, and keep the best score."""
    for name, parts in groupby(tracks, lambda track: track.id):
        high = [
            (own.starts[above], own.stops[above], own.scores[above])
            for own in parts
            for above in [own.scores >= threshold]
        ]
        starts, stops, scores = map(np.concatenate, zip(*high, strict=True))
        if len(firsts := np.flatnonzero(starts > np.append(-1, stops[:-1])[: len(starts)])):
            spans = np.column_stack([starts[firsts], np.maximum.reduceat(stops, firsts)])
            yield Track(name, spans[:, 0], spans[:, 1], np.maximum.reduceat(scores, firsts), spans)
