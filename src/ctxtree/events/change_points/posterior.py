"""The posterior of the changes, by sums over all segmentations on a grid."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, logsumexp, softmax

from ctxtree._support.arrays import Floats, Indices


class Posterior(NamedTuple):
    numbers: Floats  # the probability of each number of changes
    best: Indices  # the grid points of the likeliest segmentation with the likeliest number
    places: Floats  # given that number, for each change, the probability of each grid point


def posterior_on(grid: Indices, evidence: Floats, max_changes: int) -> Posterior:
    """The number of changes is uniform, and the prior on their places is the product of the lengths.

    A point of a coarse grid stands for as many positions as lie between it and its nearer neighbour.
    """
    n = int(grid[-1])
    numbers = np.arange(min(max_changes, len(grid) - 2) + 1)
    gaps = np.diff(grid)
    log_widths = np.log(np.concatenate([[1], np.minimum(gaps[:-1], gaps[1:]), [1]]))
    segments = evidence + np.log(np.maximum(grid - grid[:, None], 1))  # from each point to each later one

    # Entry k of each list is for k changes on the way, and has a logarithm for each point.
    forward = [segments[0] + log_widths]  # the sum over all ways from the start to the point
    backward = [segments[:, -1]]  # the sum over all ways from the point to the end
    best = [segments[0]]  # the best way from the start to the point
    for _ in numbers[1:]:
        forward.append(logsumexp(forward[-1][:, None] + segments, axis=0) + log_widths)
        backward.append(logsumexp(segments + log_widths + backward[-1], axis=1))
        best.append((best[-1][:, None] + segments).max(axis=0))

    # Over all placings of k changes, the products of the lengths add up to C(n + k, 2k + 1).
    log_totals = gammaln(n + numbers + 1) - gammaln(2 * numbers + 2) - gammaln(n - numbers)
    probabilities = softmax(np.array(forward)[:, -1] - log_totals)
    n_changes = int(probabilities.argmax())
    places = np.empty((n_changes, len(grid)))
    for change in range(n_changes):
        places[change] = softmax(forward[change] + backward[n_changes - 1 - change])
    return Posterior(probabilities, _traced_back(best[:n_changes], segments), places)


def _traced_back(best: list[Floats], segments: Floats) -> Indices:
    """The points of the best segmentation that has a change for each entry of `best`."""
    points = np.empty(len(best), np.int64)
    following = len(segments) - 1
    for change in reversed(range(len(best))):
        following = int((best[change] + segments[:, following]).argmax())
        points[change] = following
    return points
