"""A classifier's opinion along a long sequence, and the places where it changes."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.checks import check_integer
from ctxtree._support.limits import require_memory
from ctxtree._support.types import Label, Sequences
from ctxtree.data.alphabet import Encoded, gathered
from ctxtree.data.dataset import ids_of
from ctxtree.data.stretches import stretches, window_starts
from ctxtree.errors import InputError
from ctxtree.explanation.classes import predictor_in, where_possible, with_classes
from ctxtree.scoring.predictor import ClassPredictor

_MOST_WINDOWS = 2000  # unless a step is given
_SHORTEST_WINDOW = 20
_BATCH_SYMBOLS, _BATCH_WINDOWS = 2**20, 4096
_CHANGE_COST = 0.75  # in window lengths of unanimous votes


class Segment(NamedTuple):
    """`sequence[start:stop]` is best given to `label`."""

    start: int
    stop: int
    label: Label


@dataclass(frozen=True, eq=False)
class Profile:
    """A classifier's opinion along one sequence.

    Attributes
    ----------
    id : str
        The name of the sequence.
    classes : list
        The labels, in the order of the columns.
    starts, stops : ndarray of int
        Window w is `sequence[starts[w]:stops[w]]`.
    probabilities : ndarray of shape (n_windows, n_classes)
        NaN for a window with no position to count.
    segments : list of Segment
        They cover the sequence, and pass over brief changes.
    """

    id: str
    classes: list[Label]
    starts: Indices
    stops: Indices
    probabilities: Floats
    segments: list[Segment]


def rolling_profile(
    classifier: object, X: Sequences, *, window: int | None = None, step: int | None = None
) -> list[Profile]:
    """Classify a window that slides along each sequence, and find where the class changes.

    Parameters
    ----------
    classifier : SequenceClassifier
        A fitted classifier.
    X : collection of sequences
        Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a pandas
        column or a Dataset.
    window : int, optional
        The length of the window. The default is about 10 times the square root of the length.
    step : int, optional
        How far it moves. The default is a quarter of itself.

    Returns
    -------
    list of Profile
        For each sequence: the `starts`, `stops` and `probabilities` of its windows, and its `segments`.

    Examples
    --------
    >>> from ctxtree import SequenceClassifier, rolling_profile
    >>> X, y = ["ACACACACAC", "CACACACAAC", "GGTGGTGGTG", "GTGGTGGTGG"], ["pair", "pair", "triple", "triple"]
    >>> classifier = SequenceClassifier().fit(X, y)
    >>> [profile] = rolling_profile(classifier, ["CA" * 60 + "GGT" * 40], window=20)
    >>> [segment.label for segment in profile.segments]
    ['pair', 'triple']
    """
    predictor = with_classes(predictor_in(classifier))
    X = gathered(X)
    window = None if window is None else check_integer("window", window, 1)
    step = None if step is None else check_integer("step", step, 1)
    items = predictor.encode(X)
    classes = predictor.outcomes
    profiles = []
    for number, name in enumerate(ids_of(X)):
        item = items.slice(number, number + 1)
        starts, stops = _windows(len(item.codes), window, step)
        probabilities = _probabilities(predictor, item, starts, stops)
        if np.isnan(probabilities).all():
            predictor.probabilities(item)  # names the record, if all of it is too short
            raise InputError(f"no window of {items.name(number)} has a position to count; use a longer one")
        segments = _segments(probabilities, starts, stops, classes)
        profiles.append(Profile(name, classes, starts, stops, probabilities, segments))
    return profiles


def _windows(length: int, window: int | None, step: int | None) -> tuple[Indices, Indices]:
    if window is None:
        usual = max(min(10 * length**0.5, length / 4), length / _MOST_WINDOWS, _SHORTEST_WINDOW)
        window = int(float(f"{usual:.1g}"))  # a round number
    window = min(window, length)
    if step is None:
        step = max(window // 4, min(window, length // _MOST_WINDOWS), 1)
    starts = window_starts(length, window, step)
    return starts, starts + window


def _probabilities(predictor: ClassPredictor, item: Encoded, starts: Indices, stops: Indices) -> Floats:
    shape = len(starts), len(predictor.classes)
    require_memory(32 * shape[0] * shape[1], f"a profile of {shape[0]:,} windows", "use a larger step")
    result = np.empty(shape)
    size = int(np.clip(_BATCH_SYMBOLS // max(stops[0], 1), 1, _BATCH_WINDOWS))
    with progress.task("Profiling", len(starts)) as advance:
        for first in range(0, len(starts), size):
            batch = slice(first, first + size)
            windows = stretches(item, starts[batch], stops[batch])
            result[batch] = where_possible(predictor.probabilities, windows, shape[1])
            advance(len(windows))
    return result


def _segments(probabilities: Floats, starts: Indices, stops: Indices, classes: list[Label]) -> list[Segment]:
    """The labelling that collects the most votes, less a cost for each change: Viterbi's algorithm."""
    # Scaled within each window, so that a timid classifier gets the same segments as a bold one.
    votes = np.nan_to_num(probabilities - probabilities.min(axis=1, keepdims=True))
    votes /= max(np.median(votes.max(axis=1)[votes.any(axis=1)]) if votes.any() else 1, 1e-300)
    overlap = stops[0] / starts[1] if len(starts) > 1 else 1
    cost = _CHANGE_COST * max(overlap, 1)
    totals = votes.copy()
    for at in range(1, len(votes)):
        totals[at] += np.maximum(totals[at - 1], totals[at - 1].max() - cost)
    path = np.full(len(votes), totals[-1].argmax())
    for at in range(len(votes) - 2, -1, -1):
        stays = totals[at, path[at + 1]] >= totals[at].max() - cost
        path[at] = path[at + 1] if stays else totals[at].argmax()
    changes = np.flatnonzero(np.diff(path))
    centres = (starts + stops) / 2
    edges = [0, *((centres[changes] + centres[changes + 1]) // 2), stops[-1]]
    labels = path[[0, *(changes + 1)]]
    return [Segment(int(a), int(b), classes[c]) for (a, b), c in zip(pairwise(edges), labels, strict=True)]
