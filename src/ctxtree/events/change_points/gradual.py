"""A gradual change, which the search finds as a flight of steps, is one change."""

from itertools import pairwise, product

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree.events.change_points.evidence import Evidence, evenly_spaced
from ctxtree.events.change_points.places import Place

_MIXTURES = 11
_MOST_LEFT = 0.25  # of the evidence against the nearer side, that the best mixture may leave
_BRIEF = 0.2  # of each side: so short a blend is the passage between them, such as the cases under way
_BINS = 60
_FLANK = 3  # times the length of the flight, on each side of it
_STEP_COST = 5  # in units of the noise's variance: about what a step with a free place gains by chance


def gradual_changes(evidence: Evidence, cuts: list[int], bar: float) -> dict[int, Place | None]:
    """The cuts, with each flight of steps as one. Those have their place, which spans the slope."""
    points = [0, *cuts, evidence.n_units]
    changes: dict[int, Place | None] = {}
    first = 1
    while first <= len(cuts):
        last = first
        while last < len(cuts) and _is_blend(evidence, points[last - 1 : last + 3], bar):
            last += 1
        place = None
        while last > first and not (place := _slope(evidence, points[first - 1 : last + 2])):
            last -= 1
        changes[place.cut if place else points[first]] = place
        first = last + 1
    return changes


def _slope(evidence: Evidence, points: list[int]) -> Place | None:
    """One change from the first of these segments to the last, if it fits as well as the steps between."""
    start, first, *_, last, stop = points
    if last - first <= _BRIEF * min(first - start, stop - last):
        return _evenly_across((first + last) // 2, first, last)

    before, _, after = np.diff(evidence.counts_before(np.array([start, first, last, stop])), axis=0)
    reach = _FLANK * (last - first)
    edges = np.union1d(evenly_spaced(max(first - reach, start), min(last + reach, stop), _BINS), points[1:-1])
    sizes = np.diff(edges).astype(np.float64)
    centres = (edges[:-1] + edges[1:]) / 2
    leanings = evidence.leanings(before, after, edges) / sizes

    steps = np.array([(low < centres) & (centres < high) for low, high in pairwise(points)], np.float64)
    of_steps = _misfit(steps, leanings, sizes)
    # A blend scatters more than its ends do, so the noise is that within the flight.
    inside = (first < centres) & (centres < last)
    freedom = max(inside.sum() - len(steps) + 2, 1)
    noise = _misfit(steps[1:-1, inside], leanings[inside], sizes[inside]) / freedom
    of_slopes = {}
    for low, high in product(edges[edges <= first].tolist(), edges[edges >= last].tolist()):
        risen = np.clip((centres - low) / (high - low), 0, 1)
        of_slopes[low, high] = _misfit(np.array([1 - risen, risen]), leanings, sizes)
    low, high = min(of_slopes, key=of_slopes.__getitem__)
    if of_slopes[low, high] > of_steps + _STEP_COST * (len(steps) - 1) * noise:
        return None
    cut = min(max((low + high) // 2, first), last)
    return _evenly_across(cut, max(low, start + 1), min(high, stop - 1))


def _evenly_across(cut: int, low: int, high: int) -> Place:
    points = evenly_spaced(low, high, _BINS)
    return Place(cut, points, np.full(len(points), 1 / len(points)), (low, high))


def _is_blend(evidence: Evidence, points: list[int], bar: float) -> bool:
    """Whether some mixture of the outer two of three segments is like the middle one, as neither is alone."""
    before, middle, after = np.diff(evidence.counts_before(np.array(points)), axis=0)
    if not (before.any() and after.any()):
        return False
    size = min(before.sum(), after.sum())
    shares = np.linspace(0, 1, _MIXTURES)[:, None]
    mixtures = size * ((1 - shares) * before / before.sum() + shares * after / after.sum())
    factors = [evidence.of_parts(middle[None], middle + mixture)[0] for mixture in mixtures]
    return bool(min(factors) < min(bar, _MOST_LEFT * min(factors[0], factors[-1])))


def _misfit(shapes: Floats, values: Floats, weights: Floats) -> float:
    """The weighted sum of squares that the best combination of the shapes leaves."""
    roots = np.sqrt(weights)
    heights = np.linalg.lstsq((shapes * roots).T, values * roots, rcond=None)[0]
    return float(weights @ (values - heights @ shapes) ** 2)
