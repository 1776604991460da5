"""Kernel least squares. One inverse gives the fit, and the exact score of every group when left out."""

import numpy as np
from scipy.linalg import lapack

from ctxtree._support import progress
from ctxtree._support.arrays import Floats, Indices, bounds_of, row_sums_by, sums_by
from ctxtree._support.threads import blas_threads, map_threads
from ctxtree.training.problem import HeldOutScores, Problem
from ctxtree.training.validation import best_of

MOST_EXACT = 11_000  # past this many items, a kernel matrix and one working copy would take more than 2 GB
MOST_TUNED = 4000  # each further penalty costs a cube of the size
NEIGHBOURS = [1.0, 0.25, 4.0]  # a first guess, and the factors to try beside it
_NEGLIGIBLE_SHIFT = 0.02  # of the spread of the scores
_BAND = 64  # rows that are copied at a time, so that they stay in the cache


def penalties_around(problem: Problem, penalty: float, tuned: bool) -> list[float]:
    """The likeliest to be best come first, since a large problem has room for only a few."""
    if not tuned or problem.is_sample or problem.is_cut:
        return [penalty]
    much_smaller = [] if problem.values is None else [1 / 16, 1 / 100]  # measurements may have little noise
    if len(problem) > MOST_EXACT:
        factors = [1.0, 4.0, 0.25, 16.0, *much_smaller]
    elif problem.values is None:
        factors = NEIGHBOURS
    else:
        factors = [*NEIGHBOURS, *much_smaller, 16.0]
    return [penalty * factor for factor in factors]


def fit_ridge(
    gram: Floats, targets: Floats, penalty: float | Floats, groups: Indices
) -> tuple[Floats, Floats, Floats]:
    """Dual coefficients, intercepts (which are not penalised) and held-out scores.

    Dividing an item's penalty by a number gives it that weight.
    """
    root = _root_of_inverse(gram, penalty)
    pull = root @ root.sum(axis=0)
    intercepts = pull @ targets / pull.sum()
    duals = root @ (root.T @ (targets - intercepts))

    # Leaving a group out changes its residuals by the inverse of its block of the centred inverse.
    sizes = np.bincount(groups)
    order = np.argsort(groups, kind="stable")
    bounds = bounds_of(sizes)
    held_out = np.full_like(duals, np.nan)
    for size in np.unique(sizes[(sizes > 0) & (sizes < len(groups))]):
        rows = order[bounds[:-1][sizes == size, None] + np.arange(size)]
        for some in np.array_split(rows, min(len(rows), -(-rows.size // _BAND))):
            of_groups = root[some]
            blocks = of_groups @ of_groups.swapaxes(1, 2)
            blocks -= pull[some[:, :, None]] * pull[some[:, None, :]] / pull.sum()
            held_out[some] = targets[some] - np.linalg.solve(blocks, duals[some])
    return duals, intercepts, held_out


def fit_exactly(
    problem: Problem, gram: Floats, penalties: list[float]
) -> tuple[Floats, Floats, HeldOutScores | None]:
    """The duals, intercepts and held-out scores of the first penalty, or of one that is clearly better."""
    rows = problem.asked
    targets = problem.targets
    # On a busy machine BLAS threads wait on each other for far longer than a small matrix takes.
    with progress.task("Fitting"), blas_threads(problem.n_jobs if len(problem) > MOST_TUNED else 1):
        jobs = map_threads(
            lambda penalty: fit_ridge(gram, targets, penalty / problem.shares, problem.groups),
            penalties,
            problem.n_jobs,
        )
        fits = list(jobs)
    held_out = [
        HeldOutScores(rows, _unshifted(problem, rows, scores[rows])) if len(rows) else None
        for _, _, scores in fits
    ]
    best = best_of(problem, held_out)
    return fits[best][0], fits[best][1], held_out[best]


def _unshifted(problem: Problem, rows: Indices, scores: Floats) -> Floats:
    """Leaving out a group moves the mean target away from its class. Undo that, unless it is negligible."""
    if problem.values is not None:
        return scores
    weighed = problem.targets * problem.shares[:, None]
    groups = problem.groups[rows]
    sums_of_rest = weighed.sum(axis=0) - row_sums_by(problem.groups, weighed)[groups]
    sizes_of_rest = len(problem) - sums_by(problem.groups, problem.shares)[groups, None]
    shifts = weighed.mean(axis=0) - sums_of_rest / sizes_of_rest
    return scores + shifts if shifts.std() > _NEGLIGIBLE_SHIFT * scores.std(axis=0).mean() else scores


def _root_of_inverse(gram: Floats, penalty: float | Floats) -> Floats:
    """Times its transpose, it is the inverse. Only a few blocks of that product are needed."""
    shifted = gram.copy()
    shifted[np.diag_indices_from(shifted)] += penalty
    # The transpose is the same matrix in the order that LAPACK works on in place.
    factor, failed = lapack.dpotrf(shifted.T, lower=True, overwrite_a=True)
    if failed:  # the penalty is below the matrix's rounding, as where centring magnifies that of like items
        return _root_of_inverse(gram, 10 * penalty + np.clip(1000 * penalty, 1e-9, 1))
    return np.asarray(lapack.dtrtri(factor, lower=True, overwrite_c=True)[0].T)
