"""The posterior of the changes, by sums over all segmentations on a grid."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, logsumexp, softmax

from ctxtree._support.arrays import Floats, Indices


class Posterior(NamedTuple):
    numbers: Floats  # the probability of each number of changes
    best: Indices  # the grid points of the likeliest segmentation with the likeliest number
    places: Floats  # given that number, for each change, the probability of each grid point


def posterior_on(grid: Indices, evidence: Floats, most: int) -> Posterior:
    """The number of changes is uniform, and the prior on their places is the product of the lengths.

    A point of a coarse grid stands for as many positions as lie between it and its nearer neighbour.
    """
    n, numbers = int(grid[-1]), np.arange(min(most, len(grid) - 2) + 1)
    widths = np.log(np.concatenate([[1], np.minimum(np.diff(grid)[:-1], np.diff(grid)[1:]), [1]]))
    plain = evidence + np.log(np.maximum(grid - grid[:, None], 1))
    forward, backward, best = [plain[0] + widths], [plain[:, -1]], [plain[0]]
    for _ in numbers[1:]:
        forward.append(logsumexp(forward[-1][:, None] + plain, axis=0) + widths)
        backward.append(logsumexp(plain + widths + backward[-1], axis=1))
        best.append((best[-1][:, None] + plain).max(axis=0))
    # Over all placings of k changes, the products of the lengths add up to C(n + k, 2k + 1).
    totals = gammaln(n + numbers + 1) - gammaln(2 * numbers + 2) - gammaln(n - numbers)
    probabilities = softmax(np.array(forward)[:, -1] - totals)
    k, cuts = int(probabilities.argmax()), [len(grid) - 1]
    for before in reversed(best[:k]):
        cuts.append(int((before + plain[:, cuts[-1]]).argmax()))
    places = np.array([softmax(forward[at] + backward[k - 1 - at]) for at in range(k)]).reshape(k, len(grid))
    return Posterior(probabilities, np.array(cuts[:0:-1], np.int64), places)
