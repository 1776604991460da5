"""The squared hinge from a matrix of inner products, by dual coordinate descent.

It solves the problem of descent.py. With few items and long vectors it is much quicker, since most items are
beyond the margin of most classes and then cost nothing.
"""

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree._support.jit import ix, jit_bare
from ctxtree._support.threads import map_threads
from ctxtree.training.problem import HeldOutScores, Problem

TOLERANCE = 3e-3  # on the squared relative change of the duals in a pass
_MOST_PASSES = 40


def fit_hinge(problem: Problem, gram: Floats, penalty: float) -> tuple[Floats, Floats, HeldOutScores | None]:
    """The duals, intercepts and held-out scores. The matrix is centred, and its diagonal has a mean of 1."""
    products = (gram + 1).astype(np.float32)  # the intercept is the weight of one more, constant, cell
    targets = np.ascontiguousarray(problem.targets.T)
    origin = np.average(targets, axis=1, weights=problem.weights)
    penalties = penalty / problem.shares

    def solved(rows: Indices) -> tuple[Floats, Array]:
        """The duals, and the scores of every item."""
        duals = np.zeros_like(targets)
        scores = np.repeat(origin[:, None], len(problem), axis=1).astype(np.float32)
        random = problem.random()
        for _ in range(_MOST_PASSES):
            change = _one_pass(products, targets, penalties, random.permutation(rows), duals, scores)
            if change <= TOLERANCE * np.sum(duals**2):
                break
        return duals.T, scores.T

    with progress.task("Fitting"):
        jobs = [*(fold.train for fold in problem.folds), np.arange(len(problem))]
        *of_folds, (duals, _) = map_threads(solved, jobs, problem.n_jobs)
    scores = [of_all[fold.asked] for fold, (_, of_all) in zip(problem.folds, of_folds, strict=True)]
    held_out = HeldOutScores(problem.asked, np.concatenate(scores).astype(np.float64)) if scores else None
    return duals, origin + duals.sum(axis=0), held_out


@jit_bare
def _one_pass(
    products: Array, targets: Floats, penalties: Floats, rows: Indices, duals: Floats, scores: Array
) -> float:
    change = 0.0
    for item in rows:
        for output in range(len(targets)):
            target, dual = targets[output, item], duals[output, item]
            miss = target - scores[output, item] - penalties[item] * dual
            step = miss / (products[item, item] + penalties[item])
            if (dual + step) * target < 0:  # a dual has the sign of its target, or is 0
                step = -dual
            if step != 0:
                duals[output, item] += step
                change += step * step
                small_step = np.float32(step)
                for other in range(len(products)):
                    scores[ix(output), ix(other)] += small_step * products[ix(item), ix(other)]
    return change
