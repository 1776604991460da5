"""Training data, and how scores on held-out items are judged."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree.data.alphabet import Encoded
from ctxtree.data.splits import Folds, evened, make_folds
from ctxtree.scoring.calibration import Calibration, calibrate


class Trials(NamedTuple):
    """Held-out items, or stretches of them, with their raw scores."""

    rows: Indices
    lengths: Indices
    scores: Floats
    levels: Floats | None = None  # how like each class they are, where the scores do not say


class Validation(NamedTuple):
    rows: Indices  # the held-out items
    losses: Floats  # for each: minus the log-probability of its class, or its squared error
    score: float  # accuracy, or R²
    errors: Floats  # for each: the squared error of its probabilities, or of its value in variances
    calibration: Calibration | None = None
    trials: Trials | None = None


class Fitted(NamedTuple):
    scorer: Any  # a WeightTree, KernelScorer, ClassModels, NearestHits or Adapted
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
    weights: Floats | None = None  # positive
    is_sample: bool = False  # then it serves only to compare recipes, and penalties are not tuned

    def __len__(self) -> int:
        return len(self.items)

    @property
    def n_classes(self) -> int:
        return int(self.classes.max()) + 1

    @property
    def targets(self) -> Floats:
        return signs_of(self.classes, self.n_classes) if self.values is None else self.values[:, None]

    @property
    def shares(self) -> Floats:
        """The weights, with a mean of 1."""
        return np.ones(len(self)) if self.weights is None else self.weights / self.weights.mean()

    @property
    def is_small(self) -> bool:
        """Whether many SVMs can be afforded."""
        return len(self) * self.n_classes < 30_000

    def random(self) -> np.random.Generator:
        """The same draws for every recipe, so that they meet the same folds."""
        return np.random.default_rng(self.seed)

    def folds(self, number: int | None = None) -> Folds:
        folds = make_folds(self.classes, self.groups, number or (5 if self.is_small else 3), self.random())
        return evened(folds, self.classes) if self.values is None else folds

    def part(self, rows: Indices) -> Self:
        values, weights = (None if own is None else own[rows] for own in (self.values, self.weights))
        classes, groups = (
            np.unique(own[rows], return_inverse=True)[1] for own in (self.classes, self.groups)
        )
        return replace(
            self, items=self.items.take(rows), classes=classes, groups=groups, values=values, weights=weights
        )

    def validate(self, rows: Indices, scores: Floats) -> Validation | None:
        """None where too little could be held out to learn anything from."""
        shares = self.shares[rows]
        if self.values is not None:
            losses = shares * (scores[:, 0] - self.values[rows]) ** 2
            spread = np.mean(self.shares * (self.values - np.average(self.values, weights=self.weights)) ** 2)
            if len(rows) <= 2 or np.ptp(self.values) == 0:
                return None
            return Validation(
                rows, losses, float(1 - losses.mean() / shares.mean() / spread), losses / spread
            )
        classes = self.classes[rows]
        if len(np.unique(classes)) < 2:
            return None
        calibration = calibrate(scores, classes, np.bincount(self.classes, self.shares), shares)
        logs = calibration.log_probabilities(scores)
        own = logs[np.arange(len(rows)), classes]
        accuracy = float(np.average(logs.argmax(axis=1) == classes, weights=shares))
        errors = 1 - 2 * np.exp(own) + np.exp(2 * logs).sum(axis=1)
        return Validation(
            rows,
            -shares * own,
            accuracy,
            shares * errors,
            calibration,
            Trials(rows, self.items.lengths[rows], scores),
        )


def is_clearly_lower(losses: Floats, others: Floats, margin: float = 2) -> bool:
    """By `margin` standard errors of their difference."""
    gains = others - losses
    return len(gains) >= 10 and bool(gains.mean() > margin * gains.std() / np.sqrt(len(gains)) + 1e-12)


def best_of(validations: list[Validation | None]) -> int:
    """The first, unless another's loss is clearly lower."""
    losses = {at: own.losses for at, own in enumerate(validations) if own is not None}
    clear = [at for at in losses if 0 in losses and is_clearly_lower(losses[at], losses[0])]
    return min(clear, key=lambda at: losses[at].mean(), default=0)


def signs_of(classes: Indices, n_classes: int) -> Floats:
    """+1 for an item's own class and -1 for the others. Two classes need one column, for the second."""
    return np.where(classes[:, None] == np.arange(n_classes == 2, n_classes), 1.0, -1.0)
