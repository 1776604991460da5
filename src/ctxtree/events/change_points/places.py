"""Where between its neighbours a change lies."""

from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree.events.change_points.evidence import Evidence, evenly_spaced

_COARSE_STEPS = 12  # of each grid, in the search for the best place
_FINE_STEPS = 48  # of the grid that gives the interval
_NEGLIGIBLE = 8  # nats below the best place
_TAIL = 0.025  # on each side of a 95% interval
_BLOCKS = 32  # on each side, whose scatter shows how far the model overstates its evidence


class Place(NamedTuple):
    """A change, with a weight for each point that it may lie at."""

    cut: int
    points: Indices
    weights: Floats
    interval: tuple[int, int]


def likeliest_place(evidence: Evidence, start: int, cut: int, stop: int, precision: int) -> int:
    """The best point on ever finer grids, whose steps come down to `precision`."""
    first = start + 1
    last = stop - 1
    while True:
        points = np.union1d(evenly_spaced(first, last, _COARSE_STEPS), [cut])
        best = int(evidence.of_cuts(start, points, stop).argmax())
        cut = int(points[best])
        if last - first <= _COARSE_STEPS * precision:
            return cut
        first = int(points[max(best - 1, 0)])
        last = int(points[min(best + 1, len(points) - 1)])


def place_of(evidence: Evidence, start: int, cut: int, stop: int) -> Place:
    """Weigh each point by its Bayes factor, flattened as far as the data scatter more than the model says."""
    dispersion = _dispersion(evidence, start, cut, stop)
    first = start + 1
    last = stop - 1
    while True:
        points = np.union1d(evenly_spaced(first, last, _FINE_STEPS), [cut])
        log_weights = evidence.of_cuts(start, points, stop) / dispersion
        log_weights -= log_weights.max()
        likely = np.flatnonzero(log_weights > -_NEGLIGIBLE)
        cut = int(points[log_weights.argmax()])
        width = last - first
        first = int(points[max(likely[0] - 1, 0)])
        last = int(points[min(likely[-1] + 1, len(points) - 1)])
        if len(points) > width or 2 * (last - first) > width:
            break
    weights = np.exp(log_weights)
    weights /= weights.sum()
    # The interval reaches up to the neighbouring points, since nothing between them was tried.
    low, middle, high = np.searchsorted(weights.cumsum(), [_TAIL, 0.5, 1 - _TAIL])
    padded = np.concatenate([[points[0] - 1], points, [points[-1] + 1]])
    return Place(int(points[middle]), points, weights, (int(padded[low]) + 1, int(padded[high + 2]) - 1))


def _dispersion(evidence: Evidence, start: int, cut: int, stop: int) -> float:
    """Under the model, the variance of a log-likelihood ratio is about twice the size of its mean."""
    before, after = np.diff(evidence.counts_before(np.array([start, cut, stop])), axis=0)
    variance = 0.0
    size = 0.0
    for first, last in (start, cut), (cut, stop):
        leanings = evidence.leanings(before, after, evenly_spaced(first, last, _BLOCKS))
        variance += leanings.var() * len(leanings)
        size += abs(leanings.sum())
    return max(variance / (2 * size), 1.0) if size else 1.0
