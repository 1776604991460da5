"""How tight clusters come out in data that has none."""

import numpy as np
from sklearn.preprocessing import normalize

from ctxtree._support.arrays import Floats
from ctxtree._support.threads import blas_threads
from ctxtree.cluster.linkage import linkage_of
from ctxtree.distances.scaling import principal_axes

FEWEST_ITEMS = 8
_MOST_ITEMS = 400  # of more, a sample is tested
_MOST_CLUSTERS = 40
_ITEMS_A_CLUSTER = 3  # on average, in the finest cut that is tested
_DRAWS = 39
# The bar, in standard deviations of the draws. Many items show even a trivial unevenness, so it rises with
# the root of their number.
_BAR = 1.9
_BAR_RISE = 0.35
# A few close pairs among noise make fine cuts a little tighter, so those past _COARSE need this gap too.
_COARSE = 8
_FINE_GAP = 0.1
# Noise with few dimensions, such as random spells of a few states, has corners that a normal cloud lacks.
# With a faint silhouette, such items need this gap by _COARSE clusters.
_CORNERS_GAP = 0.25
_FEW_DIMENSIONS = 40
_ITEMS_A_DIMENSION = 4  # with fewer, it is the sample that limits the dimensions
_NEGLIGIBLE = 1e-9


def has_groups(distances: Floats, random: np.random.Generator, is_faint: bool = False) -> bool:
    """Whether the gap statistic (Tibshirani et al., 2001) is clear for any number of clusters.

    A draw is one cloud of points with the same principal variances as the items. Only directions from the
    centre are clustered, since a short or odd item is far from everything without being a group.
    `is_faint` says that the silhouette is low, and stands out at no number.
    """
    rows = random.permutation(len(distances))[:_MOST_ITEMS]
    squares = distances[np.ix_(rows, rows)] ** 2
    if not squares.any():
        return False
    axes, sizes = principal_axes(squares)
    most = int(np.clip(len(rows) // _ITEMS_A_CLUSTER, 2, _MOST_CLUSTERS))

    def draw() -> Floats:
        normal = random.normal(size=axes.shape)
        return _log_spreads(np.linalg.qr(normal - normal.mean(axis=0))[0] * sizes, most)

    with blas_threads(1):
        drawn = np.array([draw() for _ in range(_DRAWS)])
    bar = (_BAR + _BAR_RISE * np.sqrt(len(rows))) * drawn.std(axis=0, ddof=1)
    bar[_COARSE - 1 :] = np.maximum(bar[_COARSE - 1 :], _FINE_GAP)
    gaps = drawn.mean(axis=0) - _log_spreads(axes * sizes, most)
    n_dimensions = (sizes**2).sum() ** 2 / (sizes**4).sum()
    is_flat = n_dimensions < min(_FEW_DIMENSIONS, len(rows) / _ITEMS_A_DIMENSION)
    if is_flat and is_faint and gaps[: _COARSE - 1].max() < _CORNERS_GAP:
        return False
    return bool((gaps > bar).any())


def _log_spreads(points: Floats, most: int) -> Floats:
    """The logarithm of the share of the sum of squares that is left within Ward's clusters."""
    points = normalize(points)
    heights = linkage_of(np.sqrt(np.maximum(2 - 2 * points @ points.T, 0)), "ward")[0][:, 2]
    within = np.cumsum(heights**2)[::-1]
    return np.asarray(np.log(within[1:most] / within[0] + _NEGLIGIBLE))
