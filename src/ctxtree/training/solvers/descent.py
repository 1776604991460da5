"""Least squares or the squared hinge by dual coordinate descent, on vectors that need not fit the memory.

A cell's weights for every class, penalty and fold lie side by side, so that one pass trains them all. The
libraries' solvers need the whole matrix, and go over it again for each of these.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Array, Codes, Floats, Indices
from ctxtree._support.jit import ix, jit_bare
from ctxtree._support.limits import require_memory
from ctxtree._support.threads import map_threads
from ctxtree._support.types import SparseMatrix
from ctxtree.features.vectors import Vectors
from ctxtree.training.problem import HeldOutScores, Problem
from ctxtree.training.solvers import hinge as hinge_solver
from ctxtree.training.validation import best_of

LEAST_SPREAD = 1e-6  # of the squared length; less is rounding
_FEWEST_PASSES, _MOST_PASSES = 3, 40
_PASS_ENTRIES = 1e9  # over all the passes, unless that leaves too few
_TOLERANCE = 1e-4  # on the squared relative change of the duals in a pass
_NO_SPREAD = 1e30  # stands for it where all the vectors are alike, so that every weight stays 0
_MEAN_ITEMS = 20_000  # enough for the mean vector
_LANES = 32  # a row of weights is padded to a multiple of this, so that vector instructions cover it
_MOST_FITS, _MOST_FLOATS = 128, 2**26
_BATCH_ENTRIES = 2**20
_SNAPSHOTS = 16

_Batches: TypeAlias = Iterator[tuple[Indices, SparseMatrix]]


class _Fits(NamedTuple):
    """One column for each fit. Its weights are `sums - mean * totals`, so that centring keeps rows sparse."""

    output: Indices
    skipped_fold: Indices
    penalty: Floats
    duals: Array  # (items, fits)
    sums: Array  # (cells, fits): of duals times vectors
    totals: Floats  # of the duals
    along_mean: Floats  # sums @ mean
    changes: Floats


class _Data(NamedTuple):
    targets: Floats  # less the origin
    origin: Floats
    shares: Floats
    left_out_of: Indices  # for each item, a bit for each fold that does not train on it
    mean: Floats
    mean_square: float
    bias: float  # the square of a constant that every vector has besides
    is_hinge: bool


def fit_by_descent(
    problem: Problem,
    vectors: Vectors,
    whole: SparseMatrix | None,
    penalties: list[float],
    scale: float,
    hinge: bool,
) -> tuple[Array, Floats, HeldOutScores | None]:
    """The weights, intercepts and held-out scores of the first penalty, or of one that is clearly better."""
    batches = partial(_batches, problem, vectors, whole)
    random = problem.random()
    origin = np.average(problem.targets, axis=0, weights=problem.weights)
    n_outputs = len(origin)
    room = max(1, min(_MOST_FITS, _MOST_FLOATS // max(vectors.n_columns, 1)) // n_outputs)
    if len(penalties) * (len(problem.folds) + 1) > room:  # tuning would take further passes
        penalties = penalties[:1]
    # A small problem's folds leave out more than they test, to keep the classes even. The vectors are centred
    # on all the items, so a class that was short of one would give the tested item's label away.
    left_out_of = np.full(len(problem), 2 ** len(problem.folds) - 1)
    for number, fold in enumerate(problem.folds):
        left_out_of[fold.train] -= 2**number
    mean, spread = _moments(batches(random.permutation(len(problem))[:_MEAN_ITEMS]), problem.shares)
    # Least squares puts the intercept at the mean target. The hinge must learn it, as one more weight.
    bias = spread if hinge and spread < _NO_SPREAD else 0.0
    data = _Data(
        (problem.targets - origin) / scale,
        origin,
        problem.shares,
        left_out_of,
        mean,
        float(mean @ mean),
        bias,
        hinge,
    )
    n_passes = int(np.clip(_PASS_ENTRIES / max(vectors.n_entries, 1), _FEWEST_PASSES, _MOST_PASSES))

    def solved(skipped_folds: Indices) -> tuple[Array, Floats]:
        """The weights and intercepts, by fold, penalty and output."""
        shape = len(skipped_folds), len(penalties), n_outputs
        skipped, which, output = np.indices(shape).reshape(3, -1)
        n_fits = len(output)
        require_memory(
            4 * n_fits * (len(problem) + 3 * len(mean)), "training", "use fewer classes or sequences"
        )
        fits = _Fits(
            output=output,
            skipped_fold=skipped_folds[skipped],
            penalty=spread * np.array(penalties)[which],
            duals=np.zeros((len(problem), n_fits), np.float32),
            sums=np.zeros(
                (len(mean), -(-n_fits // _LANES) * _LANES if n_fits > _LANES else n_fits), np.float32
            ),
            totals=np.zeros(n_fits),
            along_mean=np.zeros(n_fits),
            changes=np.zeros(n_fits),
        )
        weights, totals = _descend(fits, data, lambda: batches(random.permutation(len(problem))), n_passes)
        intercepts = origin[output] + bias * totals - scale * np.einsum("i,ij->j", mean, weights)
        return weights.reshape(-1, *shape), intercepts.reshape(shape)

    # No item is in the fold after the last, so that fit has them all.
    n_runs = -(-(len(problem.folds) + 1) // max(1, room // len(penalties)))
    scores = []
    for skipped_folds in np.array_split(np.arange(len(problem.folds) + 1), n_runs):
        weights, intercepts = solved(skipped_folds)
        for place, fold in enumerate(problem.folds[skipped_folds[0] : skipped_folds[-1] + 1]):
            of_fold = np.ascontiguousarray(weights[:, place]).reshape(len(mean), -1)
            sums = _products(problem, vectors, whole, fold.asked, of_fold).reshape(-1, *intercepts.shape[1:])
            scores.append(sums * np.float64(scale) + intercepts[place])
    fits: list[HeldOutScores | None] = [None]
    if scores:
        fits = [
            HeldOutScores(problem.asked, of_penalty) for of_penalty in np.concatenate(scores).swapaxes(0, 1)
        ]
    best = best_of(problem, fits)
    return weights[:, -1, best], intercepts[-1, best], fits[best]


def _products(
    problem: Problem, vectors: Vectors, whole: SparseMatrix | None, asked: Indices, weights: Array
) -> Array:
    """Of the vectors of some questions with the weights."""
    if whole is not None and problem.pieces is None:
        return np.asarray(whole[asked] @ weights)
    blocks = vectors.by_block(
        lambda block: vectors.matrix(block) @ weights, problem.questions.take(asked), problem.n_jobs
    )
    return np.concatenate(list(blocks))


def _batches(problem: Problem, vectors: Vectors, whole: SparseMatrix | None, rows: Indices) -> _Batches:
    def with_vectors(batch: Indices) -> tuple[Indices, SparseMatrix]:
        return batch, vectors.matrix(problem.items.take(batch)) if whole is None else whole[batch]

    n_batches = max(_SNAPSHOTS, vectors.n_entries * len(rows) // len(problem) // _BATCH_ENTRIES)
    return map_threads(with_vectors, np.array_split(rows, min(n_batches, len(rows))), problem.n_jobs)


def _moments(batches: _Batches, shares: Floats) -> tuple[Floats, float]:
    """The mean vector, and the mean squared distance from it."""
    sums = np.zeros(1)
    squares = total = 0.0
    for rows, matrix in batches:
        sums = sums + shares[rows] @ matrix
        squares += np.repeat(shares[rows], np.diff(matrix.indptr)) @ matrix.data**2
        total += shares[rows].sum()
    spread = squares / total - sums @ sums / total**2
    return sums / total, float(spread) if spread > LEAST_SPREAD * squares / total else _NO_SPREAD


def _descend(
    fits: _Fits, data: _Data, shuffled: Callable[[], _Batches], n_passes: int
) -> tuple[Array, Floats]:
    """The weights and the duals' totals. If they do not settle, their less noisy mean over the last pass."""
    n_items = len(fits.duals)
    scratch = np.zeros(fits.sums.shape[1], np.float32)
    sums = np.zeros_like(fits.sums)
    totals = np.zeros_like(fits.totals)
    n_taken = 0
    with progress.task("Fitting", n_passes * n_items) as advance:
        for number in range(n_passes):
            fits.changes[:] = 0
            n_done = 0
            for rows, matrix in shuffled():
                bounds = matrix.indptr.astype(np.int64)
                columns = matrix.indices.astype(np.int32, copy=False)
                _update(bounds, columns, matrix.data, rows, fits, data, scratch)
                n_done += len(rows)
                if number == n_passes - 1 and n_done * _SNAPSHOTS >= (n_taken + 1) * n_items:
                    sums += fits.sums
                    totals += fits.totals
                    n_taken += 1
                advance(len(rows))
            tolerance = hinge_solver.TOLERANCE if data.is_hinge else _TOLERANCE
            if (fits.changes <= tolerance * np.einsum("ij,ij->j", fits.duals, fits.duals)).all():
                break
    if n_taken:
        sums /= n_taken
        totals /= n_taken
    else:
        sums = fits.sums
        totals = fits.totals
    sums = sums[:, : len(totals)]
    sums -= np.outer(data.mean.astype(np.float32), totals.astype(np.float32))
    return sums, totals


@jit_bare
def _update(
    bounds: Indices, columns: Codes, values: Array, items: Indices, fits: _Fits, data: _Data, steps: Array
) -> None:
    sums = fits.sums
    targets, origin, shares, left_out_of, mean, mean_square, bias, is_hinge = data
    for row in range(len(items)):
        item = items[row]
        square = along = 0.0
        for fit in range(len(steps)):
            steps[fit] = 0
        for entry in range(ix(bounds[row]), ix(bounds[row + 1])):
            cell, value = ix(columns[entry]), values[entry]
            square += np.float64(value) * value
            along += value * mean[cell]
            for fit in range(len(steps)):
                steps[ix(fit)] += value * sums[cell, ix(fit)]
        for fit in range(len(fits.totals)):
            score = steps[fit] - fits.along_mean[fit] - fits.totals[fit] * (along - mean_square - bias)
            penalty = fits.penalty[fit] / shares[item]
            target = targets[item, fits.output[fit]]
            miss = target - score - penalty * fits.duals[item, fit]
            is_left_out = left_out_of[item] >> fits.skipped_fold[fit] & 1
            steps[fit] = 0 if is_left_out else miss / (square - 2 * along + mean_square + bias + penalty)
            # Under the hinge a dual has the sign of its target, or is 0.
            if is_hinge and (fits.duals[item, fit] + steps[fit]) * (target + origin[fits.output[fit]]) < 0:
                steps[fit] = -fits.duals[item, fit]
            fits.duals[item, fit] += steps[fit]
            fits.totals[fit] += steps[fit]
            fits.along_mean[fit] += steps[fit] * along
            fits.changes[fit] += steps[fit] ** 2
        for entry in range(ix(bounds[row]), ix(bounds[row + 1])):
            cell, value = ix(columns[entry]), values[entry]
            for fit in range(len(steps)):
                sums[cell, ix(fit)] += value * steps[ix(fit)]
