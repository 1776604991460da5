"""Training data, and how scores on held-out items are judged."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree.data.alphabet import Encoded
from ctxtree.supervised.calibration import Calibration, calibrate
from ctxtree.supervised.solvers.svm import signs_of
from ctxtree.supervised.splits import Folds, make_folds


class Validation(NamedTuple):
    losses: Floats  # for each held-out item: minus the log-probability of its class, or its squared error
    score: float  # accuracy, or R²
    calibration: Calibration | None = None


class Fitted(NamedTuple):
    scorer: Any  # a KernelScorer or ClassModels
    validation: Validation | None


@dataclass(frozen=True, eq=False)
class Problem:
    """Classes are numbered from 0, and none is empty. A regression has `values`, and a single class."""

    items: Encoded
    classes: Indices
    groups: Indices
    values: Floats | None
    seed: int
    n_jobs: int | None

    def __len__(self) -> int:
        return len(self.items)

    @property
    def n_classes(self) -> int:
        return int(self.classes.max()) + 1

    @property
    def targets(self) -> Floats:
        return signs_of(self.classes, self.n_classes) if self.values is None else self.values[:, None]

    @property
    def is_small(self) -> bool:
        """Whether many SVMs can be afforded."""
        return len(self) * self.n_classes < 30_000

    def random(self) -> np.random.Generator:
        """The same draws for every recipe, so that they meet the same folds."""
        return np.random.default_rng(self.seed)

    def folds(self) -> Folds:
        return make_folds(self.classes, self.groups, 5 if self.is_small else 3, self.random())

    def part(self, rows: Indices) -> Self:
        values = None if self.values is None else self.values[rows]
        items, classes, groups = self.items.take(rows), self.classes[rows], self.groups[rows]
        return replace(self, items=items, classes=classes, groups=groups, values=values)

    def validate(self, rows: Indices, scores: Floats) -> Validation | None:
        """None where too little could be held out to learn anything from."""
        if self.values is not None:
            errors, spread = (scores[:, 0] - self.values[rows]) ** 2, self.values.var()
            return Validation(errors, float(1 - errors.mean() / spread)) if len(rows) > 2 and spread else None
        classes = self.classes[rows]
        if len(np.unique(classes)) < 2:
            return None
        calibration = calibrate(scores, classes, np.bincount(self.classes))
        logs = calibration.log_probabilities(scores)
        accuracy = float((logs.argmax(axis=1) == classes).mean())
        return Validation(-logs[np.arange(len(rows)), classes], accuracy, calibration)


def best_of(validations: list[Validation | None], margin: float = 2) -> int:
    """The first, unless another's loss is lower by `margin` standard errors of their difference."""
    first = validations[0]
    if first is None or len(first.losses) < 10:
        return 0
    gains = {at: first.losses - other.losses for at, other in enumerate(validations) if other is not None}
    clear = [
        at for at, gain in gains.items() if gain.mean() > margin * gain.std() / np.sqrt(len(gain)) + 1e-12
    ]
    return max(clear, key=lambda at: gains[at].mean(), default=0)
