"""The candidate places of changes: every one in a short sequence, and else a grid that is refined."""

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree.events.change_points.evidence import Evidence
from ctxtree.events.change_points.posterior import Posterior, posterior_on

# The work grows with the square of the number of points.
_MOST_EXACT_UNITS = 400
_FIRST_STEPS = 200  # of the even grid that a longer sequence starts from
_KEPT_STEPS = 40  # of that grid, in the later rounds
_POINTS_PER_CHANGE = 17  # across the interval of each
_REFINED_TAIL = 0.001  # the probability that is left out on each side of that interval
_MOST_REFINEMENTS = 11
_LEAST_SHRINKAGE = 0.2  # in the mean logarithm of the intervals' widths, for refining to go on


def refined_posterior(
    evidence: Evidence, n_units: int, max_changes: int, n_jobs: int | None
) -> tuple[Indices, Posterior]:
    """The last grid, and the posterior on it."""

    def solved(grid: Indices) -> Posterior:
        return posterior_on(grid, evidence.among(grid, n_jobs), max_changes)

    if n_units <= _MOST_EXACT_UNITS:
        grid = np.arange(n_units + 1)
        return grid, solved(grid)

    grid = _evenly_spaced(0, n_units, _FIRST_STEPS + 1)
    kept = grid[:: _FIRST_STEPS // _KEPT_STEPS]
    posterior = solved(grid)
    last_log_width = np.inf
    for _ in range(_MOST_REFINEMENTS):
        if not len(posterior.best):
            break
        spans = [credible_interval(grid, probabilities, _REFINED_TAIL) for probabilities in posterior.places]
        log_width = float(np.mean([np.log(last - first + _POINTS_PER_CHANGE) for first, last in spans]))
        if log_width > last_log_width - _LEAST_SHRINKAGE:
            break
        last_log_width = log_width
        around_changes = [
            _evenly_spaced(max(first - 1, 0), min(last + 1, n_units), _POINTS_PER_CHANGE)
            for first, last in spans
        ]
        grid = np.unique(np.concatenate([kept, [n_units], grid[posterior.best], *around_changes]))
        posterior = solved(grid)
    return grid, posterior


def credible_interval(grid: Indices, probabilities: Floats, tail: float) -> tuple[int, int]:
    """Widened to the neighbouring points of the grid, since nothing between them was tried."""
    quantiles = np.searchsorted(probabilities.cumsum(), [tail, 1 - tail])
    first, last = np.clip(quantiles, 1, len(grid) - 2)
    return int(grid[first - 1]) + 1, int(grid[last + 1]) - 1


def _evenly_spaced(first: int, last: int, n_points: int) -> Indices:
    return np.unique(np.linspace(first, last, n_points).round().astype(np.int64))
