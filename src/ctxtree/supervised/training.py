"""Fitting one kernel or model, and scoring it on items that it has not seen."""

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from ctxtree._support import progress
from ctxtree.distances.kernel_scorer import Gram
from ctxtree.kernel.combinations import Kernel
from ctxtree.models.base import TreeModel
from ctxtree.models.per_class import fit_class_models
from ctxtree.supervised.problem import Fitted, Problem, Validation, best_of
from ctxtree.supervised.solvers import svm
from ctxtree.supervised.solvers.class_models import ClassModels
from ctxtree.supervised.solvers.landmarks import fit_on_landmarks
from ctxtree.supervised.solvers.ridge import fit_ridge
from ctxtree.supervised.splits import held_out

# Past this many items, the matrix and one working copy would take more than 2 GB.
MOST_EXACT = 11_000
_MOST_TUNED = 4000  # each further penalty costs a cube of the size
_STEPS = [1.0, 0.25, 4.0]


def fit_svm(problem: Problem, kernel: Kernel, C: float | None) -> Fitted:
    """With C None, it is 1 unless a neighbouring value is clearly better."""
    if len(problem) > MOST_EXACT:
        return _fit_on_landmarks(problem, kernel)
    gram = Gram(kernel, problem.items, problem.random(), problem.n_jobs)
    many_classes = problem.n_classes > 2  # these want a harder margin
    costs = [C] if C else [4.0**many_classes * step for step in _STEPS[: 3 if problem.is_small else 1]]
    data = gram.matrix, problem.classes, problem.n_classes
    validations: list[Validation | None] = [None]
    with progress.task("Fitting"):
        if folds := problem.folds():
            tried = svm.held_out_scores(*data, costs, folds, problem.n_jobs)
            validations = [problem.validate(held_out(folds), scores) for scores in tried]
        best = best_of(validations)
        return Fitted(gram.scorer(*svm.solve(*data, costs[best], problem.n_jobs)), validations[best])


def fit_least_squares(problem: Problem, kernel: Kernel, penalty: float, tuned: bool) -> Fitted:
    if len(problem) > MOST_EXACT:
        return _fit_on_landmarks(problem, kernel)
    gram = Gram(kernel, problem.items, problem.random(), problem.n_jobs)
    steps = _STEPS if problem.values is None else [*_STEPS, 1 / 16, 1 / 100, 16.0]
    rows, steps = held_out(problem.folds()), steps if tuned and len(problem) <= _MOST_TUNED else [1.0]
    # On a busy machine BLAS threads wait on each other for far longer than a small matrix takes.
    with progress.task("Fitting"), threadpool_limits(1 if len(problem) <= _MOST_TUNED else None, "blas"):
        fits = [fit_ridge(gram.matrix, problem.targets, penalty * step, problem.groups) for step in steps]
    validations = [problem.validate(rows, scores[rows]) for _, _, scores in fits]
    best = best_of(validations)
    return Fitted(gram.scorer(*fits[best][:2]), validations[best])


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


def _fit_on_landmarks(problem: Problem, kernel: Kernel) -> Fitted:
    scorer, rows, scores = fit_on_landmarks(problem, kernel)
    return Fitted(scorer, problem.validate(rows, scores))
