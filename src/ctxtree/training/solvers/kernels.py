"""Fitting an SVM or least squares on a kernel, and scoring items that the fit has not seen."""

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.threads import blas_threads
from ctxtree.data.alphabet import Encoded
from ctxtree.kernel.combinations import Kernel
from ctxtree.kernel.gram import Gram
from ctxtree.tiles.runner import matrix
from ctxtree.training.problem import Fitted, HeldOutScores, Problem
from ctxtree.training.solvers import svm
from ctxtree.training.solvers.landmarks import fit_on_landmarks, svm_on_landmarks
from ctxtree.training.solvers.ridge import MOST_EXACT, MOST_TUNED, NEIGHBOURS, fit_exactly, penalties_around
from ctxtree.training.validation import best_of

_COST_OF_MANY_CLASSES = 4.0  # these want a harder margin
_MANY_SVMS = 30_000  # items times classes, from which only one cost is tried
_SAMPLE_ITEMS, _SAMPLE_SYMBOLS = 100, 200_000  # enough for a median


def fit_svm(problem: Problem, kernel: Kernel, C: float | None) -> Fitted:
    """With C None, it is the usual one unless a neighbouring value is clearly better."""
    if len(problem) > MOST_EXACT:
        scorer, rows, scores = svm_on_landmarks(problem, kernel, C or 1.0)
        return Fitted(scorer, _held_out(rows, scores))
    gram = Gram(kernel, problem.items, problem.random(), problem.n_jobs)
    costs = [C] if C else _usual_costs(problem)
    data = gram.matrix, problem.classes, problem.n_classes, problem.shares
    fits: list[HeldOutScores | None] = [None]
    with progress.task("Fitting"):
        if problem.folds:
            folds = [(fold.train, fold.asked) for fold in problem.folds]
            fits = [
                HeldOutScores(problem.asked, scores)
                for scores in svm.held_out_scores(*data, costs, folds, problem.n_jobs)
            ]
        best = best_of(problem, fits)
        return Fitted(gram.scorer(*svm.solve(*data, costs[best], problem.n_jobs)), fits[best])


def _usual_costs(problem: Problem) -> list[float]:
    usual = _COST_OF_MANY_CLASSES if problem.n_classes > 2 else 1.0
    return (
        [usual * factor for factor in NEIGHBOURS]
        if len(problem) * problem.n_classes < _MANY_SVMS
        else [usual]
    )


def fit_least_squares(
    problem: Problem, kernel: Kernel, penalty: float, *, tuned: bool, given: bool = False
) -> Fitted:
    """A penalty that the user has `given` holds at every size."""
    if len(problem) > MOST_EXACT:
        scorer, rows, scores = fit_on_landmarks(problem, kernel, penalty if given else None)
        return Fitted(scorer, _held_out(rows, scores))
    with blas_threads(1):
        gram = Gram(kernel, problem.items, problem.random(), problem.n_jobs)
    penalties = penalties_around(problem, penalty, tuned and len(problem) <= MOST_TUNED)
    duals, intercepts, held_out = fit_exactly(problem, gram.matrix, penalties)
    return Fitted(gram.scorer(duals, intercepts), held_out)


def _held_out(rows: Indices, scores: Floats) -> HeldOutScores | None:
    return HeldOutScores(rows, scores) if len(rows) else None


def usual_distance(kernel: Kernel, items: Encoded) -> float:
    """The median of minus the log-cosine between unlike items, or 0 if there are none."""
    size = int(np.clip(_SAMPLE_SYMBOLS / max(items.lengths.mean(), 1), 4, _SAMPLE_ITEMS))
    sample = items.take(np.unique(np.linspace(0, len(items) - 1, size).astype(int)))
    logs = matrix(kernel.measure(items.alphabet, "log_cosine"), sample, None, 1)
    apart = -logs[logs < -1e-12]
    return float(np.median(apart)) if len(apart) else 0.0
