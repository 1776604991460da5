"""A classifier slid along sequences of any length."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, groupby

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Codes, Floats, Indices, bounds_of
from ctxtree._support.checks import check_integer, check_number
from ctxtree._support.types import Label, OneSequence, Sequences
from ctxtree._support.wording import either, option
from ctxtree.data.alphabet import BREAK, Alphabet, Encoded
from ctxtree.data.dataset import Dataset, ids_of
from ctxtree.data.screening import Screen
from ctxtree.data.sequences import gather
from ctxtree.data.strangers import with_strangers
from ctxtree.data.stretches import stretches, window_starts
from ctxtree.errors import InputError
from ctxtree.explanation.classes import (
    with_classes,
)
from ctxtree.genomes.windows import Track, WindowScore
from ctxtree.io.reader import read_pieces

_BATCH_SYMBOLS = 2**21
_STEP = 0.6  # of a window: every stretch of two fifths of one then lies whole in some window

_LIKE_LENGTH = 1.5  # a threshold holds for windows within this factor of the training items' length


def scan(
    classifier: object,
    X: Sequences,
    *,
    label: Label = None,
    window: int | None = None,
    step: int | None = None,
    false_discovery_rate: float | None = None,
    false_positive_rate: float | None = None,
    reading: Mapping[str, object] | None = None,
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
    false_discovery_rate : float, optional
        Give peaks instead, of which about this share at most would be there by chance: 0.05 is usual.
        The background is made by shuffling windows of `X`, all of which is read before the first peak.
    false_positive_rate : float, optional
        Give peaks by another rule: runs of windows that score higher than all but this share of the held-out
        training items of other classes.
    reading : dict, optional
        Arguments of `read`, for a path.

    Returns
    -------
    iterator of Track
        Each has an `id`, and `starts`, `stops` and `scores`. The windows of a long sequence come as
        several. Peaks come as one for each sequence that has any, and with `false_discovery_rate` they
        have `summits` and `q_values`. An empty record, or one of another kind, scores NaN.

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
    alphabet = scoring.predictor.alphabet
    sequences = _screened(alphabet, pieces_of(X, reading))
    if false_discovery_rate is not None:
        if false_positive_rate is not None:
            raise InputError("give false_discovery_rate= or false_positive_rate=, not both")
        rate = check_number("false_discovery_rate", false_discovery_rate, 0, 1, exclusive=True)
        return _discoveries(scoring, sequences, step, rate)
    tracks = chain.from_iterable(_tracks(scoring, name, codes, step) for name, codes in sequences)
    if false_positive_rate is None:
        return tracks
    rate = check_number("false_positive_rate", false_positive_rate, 1e-12, 0.5)
    held_out = with_classes(scoring.predictor).required_held_out()
    if not 1 / _LIKE_LENGTH < scoring.window / held_out.usual_length < _LIKE_LENGTH:
        raise InputError(
            f"{option('false_positive_rate')} is known only for windows of about {held_out.usual_length:,}, "
            f"the length of the training items; leave out {option('window')}, or give "
            f"{either('false_discovery_rate=', '--fdr')} instead"
        )
    threshold = held_out.threshold(scoring.number, rate)
    progress.log.info(
        f"Peaks reach log-odds of {threshold:.2f}, as {rate:g} of windows like the other classes would"
    )
    return _peaks(tracks, threshold)


def _is_path(item: object) -> bool:
    """A name such as "genome.fa" spells a protein too, but no sequence is a file with a suffix."""
    return isinstance(item, os.PathLike) or (isinstance(item, str) and "." in item and os.path.isfile(item))


def pieces_of(
    X: Sequences, reading: Mapping[str, object] | None
) -> Iterator[tuple[str, Iterable[OneSequence]]]:
    if isinstance(X, str | os.PathLike) or (isinstance(X, list) and X and all(map(_is_path, X))):
        return read_pieces(X, **reading or {})
    items = gather(X)
    if len(items) != len(items.sequences):
        raise InputError(
            "positions are those of single sequences: give the parts of a SequenceSet one by one"
        )
    return ((name, [sequence]) for name, sequence in zip(ids_of(items), items.sequences, strict=True))


def _screened(
    alphabet: Alphabet, sequences: Iterable[tuple[str, Iterable[OneSequence]]]
) -> Iterator[tuple[str, Iterable[Codes]]]:
    screen = Screen()
    for name, pieces in sequences:
        yield name, _codes(alphabet, name, pieces, screen)
    screen.finish()


def _codes(alphabet: Alphabet, name: str, pieces: Iterable[OneSequence], screen: Screen) -> Iterator[Codes]:
    """A piece of another kind than the model's is all breaks."""
    cause = None
    has_symbols = False
    for piece in pieces:
        # Words, events and bytes are counted only once a text is encoded whole.
        size = max(len(piece), 1) if alphabet.kind in ("words", "events", "bytes") else _BATCH_SYMBOLS
        for at in range(0, len(piece), size):
            items, causes = with_strangers(alphabet, gather(Dataset([name], [piece[at : at + size]])))
            if causes:
                cause = cause or causes[0]
                items.codes[:] = BREAK
            has_symbols = has_symbols or items.codes.max(initial=BREAK) >= 0
            yield items.codes
    if has_symbols or cause:
        screen.add_record(name, None if has_symbols else cause)
    else:
        screen.add_short([name])


def _tracks(scoring: WindowScore, name: str, pieces: Iterable[Codes], step: int) -> Iterator[Track]:
    """`codes` start at `offset`. The last window is flush with the end."""
    window = scoring.window
    codes = np.empty(0, np.int32)
    offset = next_start = covered = 0
    for more in chain(pieces, [None]):
        is_last = more is None
        if more is not None:
            codes = np.concatenate([codes, more])
        if is_last and not len(codes):
            nowhere = np.zeros(1, np.int64)
            yield Track(name, nowhere, nowhere, np.array([np.nan]), np.zeros((1, 2), np.int64))
        if not len(codes) or (not is_last and len(codes) < _BATCH_SYMBOLS + 2 * window):
            continue
        end = offset + len(codes)
        width = min(window, end)
        starts = window_starts(end, width, step, first=next_start)
        if not is_last:  # the sequence goes on, so no window is flush with this end
            starts = starts[:-1]
        if len(starts):
            stops = np.minimum(starts + (width + step) // 2, starts + width)
            if is_last:
                stops[-1] = end
            middles = np.column_stack([np.maximum(np.append(covered, stops[:-1]), starts), stops])
            yield Track(
                name, starts, starts + width, _scores(scoring, codes, starts - offset, width), middles
            )
            next_start = int(starts[-1]) + step
            covered = int(stops[-1])
        codes = codes[-width:]
        offset = end - width


def _scores(scoring: WindowScore, codes: Codes, starts: Indices, width: int) -> Floats:
    sequence = Encoded(scoring.predictor.alphabet, codes, bounds_of([len(codes)]), bounds_of([1]))
    scores = np.full(len(starts), np.nan)
    for rows in np.array_split(np.arange(len(starts)), 1 + len(starts) * width // (2 * _BATCH_SYMBOLS)):
        windows = stretches(sequence, starts[rows], starts[rows] + width)
        usable = np.flatnonzero(np.count_nonzero(windows.codes.reshape(-1, width) >= 0, axis=1) * 2 >= width)
        if len(usable):
            scores[rows[usable]] = scoring(windows if len(usable) == len(rows) else windows.take(usable))
    return scores


def _discoveries(
    scoring: WindowScore, sequences: Iterable[tuple[str, Iterable[Codes]]], step: int, rate: float
) -> Iterator[Track]:
    from ctxtree.genomes.peaks import peaks_in
    from ctxtree.genomes.spool import Spool

    with Spool.opened(scoring.predictor.alphabet) as spool:
        for name, codes in sequences:
            for track in _tracks(scoring, name, spool.keeping(name, codes), step):
                spool.add_windows(track)
        peaks = peaks_in(spool, scoring, rate)
    yield from peaks


def _peaks(tracks: Iterator[Track], threshold: float) -> Iterator[Track]:
    """Windows that overlap or touch are joined, and keep the best score."""
    for name, parts in groupby(tracks, lambda track: track.id):
        high = []
        for track in parts:
            above = track.scores >= threshold
            high.append((track.starts[above], track.stops[above], track.scores[above]))
        starts, stops, scores = map(np.concatenate, zip(*high, strict=True))
        firsts = np.flatnonzero(starts > np.append(-1, stops[:-1])[: len(starts)])
        if len(firsts):
            spans = np.column_stack([starts[firsts], np.maximum.reduceat(stops, firsts)])
            yield Track(name, spans[:, 0], spans[:, 1], np.maximum.reduceat(scores, firsts), spans)
