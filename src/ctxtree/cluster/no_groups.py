"""How tight clusters come out in data that has none."""

import numpy as np
from sklearn.preprocessing import normalize

from ctxtree._support.arrays import Floats
from ctxtree._support.threads import blas_threads
from ctxtree.cluster.linkage import linkage_of

_DRAWS, _COARSE, _FINE_GAP = 39, 8, 0.1
FEWEST_ITEMS, _MOST_ITEMS, _MOST_CLUSTERS = 8, 400, 40


def has_groups(distances: Floats, random: np.random.Generator) -> bool:
    """Whether the gap statistic (Tibshirani et al., 2001) is clear for any number of clusters.

    A draw is one cloud of points with the same principal variances as the items. Only directions from the
    centre are clustered, since a short or odd item is far from everything without being a group.
    """
    rows = random.permutation(len(distances))[:_MOST_ITEMS]
    squares, most = distances[np.ix_(rows, rows)] ** 2, int(np.clip(len(rows) // 3, 2, _MOST_CLUSTERS))
    if not squares.any():
        return False
    squares -= squares.mean(axis=0)
    values, axes = np.linalg.eigh((squares.mean(axis=1, keepdims=True) - squares) / 2)
    sizes, axes = np.sqrt(values[values > 1e-9 * values[-1]]), axes[:, values > 1e-9 * values[-1]][:, ::-1]
    sizes = sizes[::-1]

    def draw() -> Floats:
        normal = random.normal(size=axes.shape)
        return _log_spreads(np.linalg.qr(normal - normal.mean(axis=0))[0] * sizes, most)

    with blas_threads(1):
        drawn = np.array([draw() for _ in range(_DRAWS)])
    # Many items show even a trivial unevenness, so the bar rises with their number.
    bar = (1.9 + 0.35 * np.sqrt(len(rows))) * drawn.std(axis=0, ddof=1)
    # A few close pairs among noise make fine cuts a little tighter, so those must be a good deal so.
    bar[_COARSE - 1 :] = np.maximum(bar[_COARSE - 1 :], _FINE_GAP)
    return bool((drawn.mean(axis=0) - _log_spreads(axes * sizes, most) > bar).any())


def _log_spreads(points: Floats, most: int) -> Floats:
    """The logarithm of the share of the sum of squares that is left within Ward's clusters."""
    points = normalize(points)
    heights = linkage_of(np.sqrt(np.maximum(2 - 2 * points @ points.T, 0)), "ward")[0][:, 2]
    within = np.cumsum(heights**2)[::-1]
    return np.asarray(np.log(within[1:most] / within[0] + 1e-9))
