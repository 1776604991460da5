"""Least squares or the squared hinge by dual coordinate descent, on vectors that need not fit the memory.

A cell's weights for every class, penalty and fold lie side by side, so that one pass trains them all. The
libraries' solvers need the whole matrix, and go over it again for each of these.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Array, Codes, Floats, Indices
from ctxtree._support.jit import ix, jit_bare
from ctxtree._support.lanes import SINGLES, add_scaled, single_rows
from ctxtree._support.limits import require_memory
from ctxtree._support.simd import prefetch
from ctxtree._support.threads import map_threads
from ctxtree._support.types import SparseMatrix
from ctxtree.features.vectors import Vectors
from ctxtree.training.problem import HeldOutScores, Problem
from ctxtree.training.solvers import hinge as hinge_solver
from ctxtree.training.validation import best_of

LEAST_SPREAD = 1e-6  # of the squared length; less is rounding
_MOST_PASSES = 40
_FEWEST_PASSES_OF_HINGE = 3  # it settles more slowly than least squares
_PASS_ENTRIES = 5e8  # over all the passes, unless that leaves less than two
_SHARE_MET_AGAIN = 1 / 3  # after a single pass. It gives most of what a second pass would.
_TOLERANCE = 1e-4  # on the squared relative change of the duals in a pass
_NO_SPREAD = 1e30  # stands for it where all the vectors are alike, so that every weight stays 0
_MEAN_ITEMS = 20_000  # enough for the mean vector
_MEAN_ITEMS_IF_STREAMED = 5000  # then each one's vector must be made for it
_PARTIAL_SUMS = 4  # of a score, so that no addition waits for the one before it
_AHEAD = 24  # entries whose weights are asked for early, so that their cache misses overlap
_MOST_FITS, _MOST_FLOATS = 128, 2**26
_BATCH_ENTRIES = 2**19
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
    mean: Array  # in float32, so that more of it stays in the cache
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
    n_sampled = _MEAN_ITEMS_IF_STREAMED if whole is None else _MEAN_ITEMS
    mean, spread = _moments(batches(random.permutation(len(problem))[:n_sampled]), problem.shares)
    # Least squares puts the intercept at the mean target. The hinge must learn it, as one more weight.
    bias = spread if hinge and spread < _NO_SPREAD else 0.0
    data = _Data(
        (problem.targets - origin) / scale,
        origin,
        problem.shares,
        left_out_of,
        mean.astype(np.float32),
        float(mean @ mean),
        bias,
        hinge,
    )
    passes = list(_passes(len(problem), vectors.n_entries, hinge, random))

    def solved(skipped_folds: Indices) -> tuple[Array, Floats]:
        """The weights and intercepts, by fold, penalty and output."""
        shape = len(skipped_folds), len(penalties), n_outputs
        skipped, which, output = np.indices(shape).reshape(3, -1)
        n_fits = len(output)
        require_memory(
            4 * (n_fits + SINGLES) * (len(problem) + 3 * len(mean)),
            "training",
            "use fewer classes or sequences",
        )
        fits = _Fits(
            output=output,
            skipped_fold=skipped_folds[skipped],
            penalty=spread * np.array(penalties)[which],
            duals=np.zeros((len(problem), n_fits), np.float32),
            sums=single_rows(len(mean), n_fits),
            totals=np.zeros(n_fits),
            along_mean=np.zeros(n_fits),
            changes=np.zeros(n_fits),
        )
        weights, totals = _descend(fits, data, batches, passes)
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
    return weights[:, -1, best].copy(), intercepts[-1, best], fits[best]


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
    """The mean vector as float32 can hold it, and the mean squared distance from it."""
    sums = np.zeros(1)
    squares = total = 0.0
    for rows, matrix in batches:
        sums = sums + shares[rows] @ matrix
        squares += np.repeat(shares[rows], np.diff(matrix.indptr)) @ matrix.data**2
        total += shares[rows].sum()
    spread = float(squares / total - sums @ sums / total**2)
    mean = (sums / total).astype(np.float32).astype(float)
    return mean, spread if spread > LEAST_SPREAD * squares / total else _NO_SPREAD


def _passes(n_items: int, n_entries: int, hinge: bool, random: np.random.Generator) -> Iterator[Indices]:
    """The items of each pass. A large problem has time for one, and a second look at its first items.

    Those were met when little had been learned, so their steps were the furthest from right.
    """
    n_passes = min(int(_PASS_ENTRIES / max(n_entries, 1)), _MOST_PASSES)
    if hinge:
        n_passes = max(n_passes, _FEWEST_PASSES_OF_HINGE)
    if n_passes > 1:
        yield from (random.permutation(n_items) for _ in range(n_passes))
    else:
        rows = random.permutation(n_items)
        yield rows
        yield random.permutation(rows[: math.ceil(_SHARE_MET_AGAIN * n_items)])


def _descend(
    fits: _Fits, data: _Data, batches: Callable[[Indices], _Batches], passes: list[Indices]
) -> tuple[Array, Floats]:
    """The weights and the duals' totals. If they do not settle, their less noisy mean over the last pass."""
    scratch = single_rows(_PARTIAL_SUMS, fits.sums.shape[1])
    sums = np.zeros_like(fits.sums)
    totals = np.zeros_like(fits.totals)
    n_taken = 0
    with progress.task("Fitting", sum(map(len, passes))) as advance:
        for of_pass in passes:
            fits.changes[:] = 0
            n_done = 0
            for rows, matrix in batches(of_pass):
                bounds = matrix.indptr.astype(np.int64)
                columns = matrix.indices.astype(np.int32, copy=False)
                _update(bounds, columns, matrix.data, rows, fits, data, scratch)
                n_done += len(rows)
                if of_pass is passes[-1] and n_done * _SNAPSHOTS >= (n_taken + 1) * len(of_pass):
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
    sums -= np.outer(data.mean, totals.astype(np.float32))
    return sums, totals


@jit_bare
def _update(
    bounds: Indices, columns: Codes, values: Array, items: Indices, fits: _Fits, data: _Data, scratch: Array
) -> None:
    sums = fits.sums
    width = sums.shape[1]
    steps = scratch[0]
    targets, origin, shares, left_out_of, mean, mean_square, bias, is_hinge = data
    for row in range(len(items)):
        item = items[row]
        square = along = 0.0
        for fit in range(width):
            steps[fit] = 0
        for entry in range(bounds[row], bounds[row + 1]):
            if entry + _AHEAD < len(columns):
                prefetch(sums, columns[ix(entry + _AHEAD)] * width)
            cell = columns[ix(entry)]
            value = values[ix(entry)]
            square += np.float64(value) * value
            along += value * mean[ix(cell)]
            for fit in range(0, width, SINGLES):
                add_scaled(
                    scratch, (entry & _PARTIAL_SUMS - 1) * width + fit, sums, cell * width + fit, value
                )
        for partial_sum in range(1, _PARTIAL_SUMS):
            for fit in range(width):
                steps[fit] += scratch[partial_sum, fit]
                scratch[partial_sum, fit] = 0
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
            for fit in range(0, width, SINGLES):
                add_scaled(sums, columns[entry] * width + fit, steps, fit, values[entry])
