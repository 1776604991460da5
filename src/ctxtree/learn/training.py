"""Fitting one recipe, and scoring it on items that it has not seen."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ctxtree import progress
from ctxtree.arrays import Floats, Indices
from ctxtree.encoded import Encoded
from ctxtree.kernel.base import Kernel
from ctxtree.learn import svm
from ctxtree.learn.calibration import Calibration, calibrate
from ctxtree.learn.class_models import ClassModels
from ctxtree.learn.folds import Folds, held_out, make_folds
from ctxtree.learn.generative import fit_class_models
from ctxtree.learn.machine import Gram
from ctxtree.models.base import TreeModel

# Past this many items, the matrix and its copies for the folds would take more than 2 GB.
MOST_EXACT = 12_000
_COSTS = [1.0, 4.0, 0.25]  # the first, unless another is clearly better


@dataclass(frozen=True, eq=False)
class Problem:
    """Training data, with its classes numbered from 0 and none of them empty."""

    items: Encoded
    classes: Indices
    groups: Indices
    seed: int
    n_jobs: int | None

    @property
    def n_classes(self) -> int:
        return int(self.classes.max()) + 1

    def random(self) -> np.random.Generator:
        """The same draws for every recipe, so that they meet the same folds."""
        return np.random.default_rng(self.seed)

    def folds(self) -> Folds:
        n_folds = 5 if len(self.items) * self.n_classes < 30_000 else 3
        return make_folds(self.classes, self.groups, n_folds, self.random())

    def part(self, rows: Indices) -> "Problem":
        return Problem(self.items.take(rows), self.classes[rows], self.groups[rows], self.seed, self.n_jobs)


class Validation(NamedTuple):
    """How a recipe did on held-out items."""

    calibration: Calibration
    losses: Floats  # minus the log-probability of each one's class
    accuracy: float


class Fitted(NamedTuple):
    scorer: Any  # has scores(items, n_jobs) and n_outputs
    validation: Validation | None


def validate(problem: Problem, rows: Indices, scores: Floats) -> Validation | None:
    """None where too few classes could be held out to learn anything from."""
    classes = problem.classes[rows]
    if len(np.unique(classes)) < 2:
        return None
    calibration = calibrate(scores, classes, np.bincount(problem.classes))
    logs = calibration.log_probabilities(scores)
    losses = -logs[np.arange(len(rows)), classes]
    return Validation(calibration, losses, float((logs.argmax(axis=1) == classes).mean()))


def best_of(losses: list[Floats | None]) -> int:
    """The first, unless another's loss is lower by more than the standard error of their difference."""
    first = losses[0]
    if first is None:
        return 0
    gains = [np.zeros(1) if other is None else first - other for other in losses]
    margins = [gain.mean() - gain.std() / np.sqrt(len(gain)) for gain in gains]
    return max(
        (at for at, margin in enumerate(margins) if margin > 0), key=lambda at: gains[at].mean(), default=0
    )


def losses_of(validations: list[Validation | None]) -> list[Floats | None]:
    return [None if validation is None else validation.losses for validation in validations]


def fit_svm(problem: Problem, kernel: Kernel, C: float | None) -> Fitted:
    if len(problem.items) > MOST_EXACT:
        return _fit_svm_on_landmarks(problem, kernel)
    gram = Gram(kernel, problem.items, problem.random(), problem.n_jobs)
    costs = _COSTS[: 3 if len(problem.items) * problem.n_classes < 30_000 else 1] if C is None else [C]
    validations: list[Validation | None] = [None]
    with progress.task("Fitting"):
        if folds := problem.folds():
            tried = svm.held_out_scores(
                gram.matrix, problem.classes, problem.n_classes, costs, folds, problem.n_jobs
            )
            validations = [validate(problem, held_out(folds), scores) for scores in tried]
        best = best_of(losses_of(validations))
        solution = svm.solve(gram.matrix, problem.classes, problem.n_classes, costs[best], problem.n_jobs)
    return Fitted(gram.machine(*solution), validations[best])


def _fit_svm_on_landmarks(problem: Problem, kernel: Kernel) -> Fitted:
    from ctxtree.learn.landmarks import fit_on_landmarks

    signs, weights = svm.signs_of(problem.classes, problem.n_classes), svm.class_weights(problem.classes)
    machine, rows, scores = fit_on_landmarks(
        kernel, problem.items, signs, weights, classify=True, random=problem.random(), n_jobs=problem.n_jobs
    )
    return Fitted(machine, validate(problem, rows, scores))


def fit_generative(problem: Problem, model: TreeModel) -> Fitted:
    def fitted_on(part: Problem, model: TreeModel) -> ClassModels:
        return ClassModels(fit_class_models(part.items, part.classes, model, part.n_jobs))

    scorer = fitted_on(problem, model)
    if not (folds := problem.folds()):
        return Fitted(scorer, None)
    settled = type(model)(**model.get_params() | {"depth": scorer.models[0].depth_})
    scores = [
        fitted_on(problem.part(train), settled).scores(problem.items.take(test), problem.n_jobs)
        for train, test in folds
    ]
    return Fitted(scorer, validate(problem, held_out(folds), np.concatenate(scores)))
