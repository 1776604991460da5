"""Items as points, from any Measure of distance, by classical scaling of landmarks."""

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree.data.alphabet import Encoded
from ctxtree.tiles.blocks import Measure
from ctxtree.tiles.runner import matrix, row_bands

_LANDMARKS = 300
_NEGLIGIBLE = 1e-9
_SHORTEST_AXIS = 0.05  # of the longest: on shorter ones, distances that are not Euclidean misplace items


def principal_axes(squares: Floats) -> tuple[Floats, Floats]:
    """Classical scaling of squared distances: the axes as columns, and their lengths, longest first."""
    squares = squares - squares.mean(axis=0)
    values, axes = np.linalg.eigh((squares.mean(axis=1, keepdims=True) - squares) / 2)
    kept = values > _NEGLIGIBLE * values[-1]
    return axes[:, kept][:, ::-1], np.sqrt(values[kept])[::-1]


def scaled_points(
    measure: Measure, items: Encoded, random: np.random.Generator, n_jobs: int | None
) -> Floats:
    """A row for each item, in time that follows their number. Landmarks come from the longest quarter."""
    longer = np.flatnonzero(items.lengths >= np.quantile(items.lengths, 0.75))
    landmarks = items.take(random.permutation(longer)[:_LANDMARKS])
    squares = matrix(measure, landmarks, None, n_jobs) ** 2
    if not squares.any():  # nearly all are copies of one, so it only matters how far from it the rest are
        return matrix(measure, items, landmarks.slice(0, 1), n_jobs)
    axes, sizes = principal_axes(squares)
    kept = sizes >= _SHORTEST_AXIS * sizes[0]
    projection = axes[:, kept] / (2 * sizes[kept])
    points = np.empty((len(items), kept.sum()))

    def place(rows: slice, distances: Floats) -> None:
        points[rows] = (squares.mean(axis=0) - distances**2) @ projection

    row_bands(measure, items, landmarks, place, n_jobs)
    return points
