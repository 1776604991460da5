"""Kernel least squares. One inverse gives the fit, and the exact score of every group when left out."""

import numpy as np
from scipy.linalg import lapack

from ctxtree._support.arrays import Floats, Indices, bounds_of


def fit_ridge(
    gram: Floats, targets: Floats, penalty: float, groups: Indices
) -> tuple[Floats, Floats, Floats]:
    """Dual coefficients, intercepts (which are not penalised) and held-out scores."""
    inverse = _inverse(gram, penalty)
    pull = inverse.sum(axis=1)
    intercepts = pull @ targets / pull.sum()
    duals = inverse @ (targets - intercepts)

    # Leaving a group out changes its residuals by the inverse of its block of this matrix.
    sizes = np.bincount(groups)
    order, bounds = np.argsort(groups, kind="stable"), bounds_of(sizes)
    held_out = np.full_like(duals, np.nan)
    for size in np.unique(sizes[(sizes > 0) & (sizes < len(groups))]):
        rows = order[bounds[:-1][sizes == size, None] + np.arange(size)]
        across, down = rows[:, None, :], rows[:, :, None]
        held_out[rows] = targets[rows] - np.linalg.solve(
            inverse[down, across] - pull[down] * pull[across] / pull.sum(), duals[rows]
        )
    return duals, intercepts, held_out


def _inverse(gram: Floats, penalty: float) -> Floats:
    shifted = gram.copy()
    shifted[np.diag_indices_from(shifted)] += penalty
    # The transpose is the same matrix in the order that LAPACK works on in place.
    factor, failed = lapack.dpotrf(shifted.T, lower=True, overwrite_a=True)
    if failed:  # only where items are so alike that centring has magnified rounding
        return _inverse(gram, 10 * penalty + 1)
    lower, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
    for first in range(0, len(lower), 512):
        stop = first + 512
        lower[first:stop, first:] += np.tril(lower[first:, first:stop], -1).T
    return np.asarray(lower.T)
