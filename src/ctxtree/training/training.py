"""Fitting one kernel or model, and scoring it on items that it has not seen."""

import numpy as np
from sklearn.base import clone

from ctxtree._support import progress
from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.threads import blas_threads
from ctxtree.data.splits import held_out
from ctxtree.kernel.combinations import Kernel
from ctxtree.kernel.gram import Gram
from ctxtree.kernel.machine import KernelScorer
from ctxtree.models.base import TreeModel
from ctxtree.models.per_class import fit_class_models
from ctxtree.scoring.class_models import ClassModels
from ctxtree.training.problem import Fitted, Problem, Validation, best_of
from ctxtree.training.solvers import svm
from ctxtree.training.solvers.landmarks import fit_on_landmarks, svm_on_landmarks
from ctxtree.training.solvers.ridge import MOST_TUNED, fit_exactly

# Past this many items, the matrix and one working copy would take more than 2 GB.
MOST_EXACT = 11_000
_STEPS = [1.0, 0.25, 4.0]


def fit_svm(problem: Problem, kernel: Kernel, C: float | None) -> Fitted:
    """With C None, it is 1 unless a neighbouring value is clearly better."""
    if len(problem) > MOST_EXACT:
        return _validated(problem, *svm_on_landmarks(problem, kernel, C or 1.0))
    gram = Gram(kernel, problem.items, problem.random(), problem.n_jobs)
    many_classes = problem.n_classes > 2  # these want a harder margin
    costs = [C] if C else [4.0**many_classes * step for step in _STEPS[: 3 if problem.is_small else 1]]
    data = gram.matrix, problem.classes, problem.n_classes, problem.shares
    validations: list[Validation | None] = [None]
    with progress.task("Fitting"):
        if folds := problem.folds():
            tried = svm.held_out_scores(*data, costs, folds, problem.n_jobs)
            validations = [problem.validate(held_out(folds), scores) for scores in tried]
        best = best_of(validations)
        return Fitted(gram.scorer(*svm.solve(*data, costs[best], problem.n_jobs)), validations[best])


def fit_least_squares(
    problem: Problem, kernel: Kernel, penalty: float, tuned: bool, given: bool = False
) -> Fitted:
    """A penalty that the user has `given` holds at every size."""
    if len(problem) > MOST_EXACT:
        return _validated(problem, *fit_on_landmarks(problem, kernel, penalty if given else None))
    with blas_threads(1):
        gram = Gram(kernel, problem.items, problem.random(), problem.n_jobs)
    penalties = penalties_around(problem, penalty, tuned and len(problem) <= MOST_TUNED)
    duals, intercepts, validation = fit_exactly(problem, gram.matrix, penalties)
    return Fitted(gram.scorer(duals, intercepts), validation)


def penalties_around(problem: Problem, penalty: float, tuned: bool) -> list[float]:
    steps = _STEPS if problem.values is None else [*_STEPS, 1 / 16, 1 / 100, 16.0]
    steps = [1.0, 4.0, 0.25, 16.0, *steps[3:5]] if len(problem) > MOST_EXACT else steps
    return [penalty * step for step in (steps if tuned and not problem.is_sample else [1.0])]


def fit_generative(problem: Problem, model: TreeModel) -> Fitted:
    def fitted_on(part: Problem, model: TreeModel) -> ClassModels:
        return ClassModels(fit_class_models(part.items, part.classes, model, part.n_jobs))

    scorer = fitted_on(problem, model)
    if not (folds := problem.folds()):
        return Fitted(scorer, None)
    settled = clone(model).set_params(depth=scorer.models[0].depth_)
    scores = [
        fitted_on(problem.part(train), settled).scores(problem.items.take(test), problem.n_jobs)
        for train, test in folds
    ]
    return Fitted(scorer, problem.validate(held_out(folds), np.concatenate(scores)))


def _validated(problem: Problem, scorer: KernelScorer, rows: Indices, scores: Floats) -> Fitted:
    return Fitted(scorer, problem.validate(rows, scores))
