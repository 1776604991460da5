"""Training data, and how scores on held-out items are judged."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree.data.alphabet import Encoded
from ctxtree.data.splits import Folds, evened, make_folds
from ctxtree.scoring.calibration import Calibration
from ctxtree.scoring.scorer import Scorer
from ctxtree.training.calibration import calibrate

_SMALL = 30_000  # items times classes
_FOLDS_IF_SMALL, _FOLDS_IF_LARGE = 5, 3
_FEWEST_TO_COMPARE = 10  # losses; a standard error from fewer means little


class Trials(NamedTuple):
    """Held-out items, or stretches of them, with their raw scores."""

    rows: Indices
    lengths: Indices
    scores: Floats
    likeness: Floats | None = None  # to each class, where the scores do not say


class Validation(NamedTuple):
    rows: Indices  # the held-out items
    losses: Floats  # for each: minus the log-probability of its class, or its squared error
    score: float  # accuracy, or R²
    errors: Floats  # for each: the squared error of its probabilities, or of its value in variances
    calibration: Calibration | None = None
    trials: Trials | None = None


class Fitted(NamedTuple):
    scorer: Scorer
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
        return len(self) * self.n_classes < _SMALL

    def random(self) -> np.random.Generator:
        """The same draws for every recipe, so that they meet the same folds."""
        return np.random.default_rng(self.seed)

    def folds(self, number: int | None = None) -> Folds:
        if number is None:
            number = _FOLDS_IF_SMALL if self.is_small else _FOLDS_IF_LARGE
        folds = make_folds(self.classes, self.groups, number, self.random())
        return evened(folds, self.classes) if self.values is None else folds

    def part(self, rows: Indices) -> Self:
        return replace(
            self,
            items=self.items.take(rows),
            classes=np.unique(self.classes[rows], return_inverse=True)[1],
            groups=np.unique(self.groups[rows], return_inverse=True)[1],
            values=None if self.values is None else self.values[rows],
            weights=None if self.weights is None else self.weights[rows],
        )

    def validate(self, rows: Indices, scores: Floats) -> Validation | None:
        """None where too little could be held out to learn anything from."""
        if self.values is None:
            return self._validate_classes(rows, scores)
        if len(rows) <= 2 or np.ptp(self.values) == 0:
            return None
        shares = self.shares[rows]
        losses = shares * (scores[:, 0] - self.values[rows]) ** 2
        variance = np.mean(self.shares * (self.values - np.average(self.values, weights=self.weights)) ** 2)
        explained = float(1 - losses.mean() / shares.mean() / variance)
        return Validation(rows, losses, explained, losses / variance)

    def _validate_classes(self, rows: Indices, scores: Floats) -> Validation | None:
        classes = self.classes[rows]
        if len(np.unique(classes)) < 2:
            return None
        shares = self.shares[rows]
        calibration = calibrate(scores, classes, np.bincount(self.classes, self.shares), shares)
        logs = calibration.log_probabilities(scores)
        of_truth = logs[np.arange(len(rows)), classes]
        accuracy = float(np.average(logs.argmax(axis=1) == classes, weights=shares))
        errors = 1 - 2 * np.exp(of_truth) + np.exp(2 * logs).sum(axis=1)
        trials = Trials(rows, self.items.lengths[rows], scores)
        return Validation(rows, -shares * of_truth, accuracy, shares * errors, calibration, trials)


def is_clearly_lower(losses: Floats, others: Floats, margin: float = 2) -> bool:
    """By `margin` standard errors of their difference."""
    gains = others - losses
    if len(gains) < _FEWEST_TO_COMPARE:
        return False
    return bool(gains.mean() > margin * gains.std() / np.sqrt(len(gains)) + 1e-12)


def best_of(validations: list[Validation | None]) -> int:
    """The first, unless another's loss is clearly lower."""
    first = validations[0]
    if first is None:
        return 0
    clearly_lower = {
        number: other.losses.mean()
        for number, other in enumerate(validations)
        if other is not None and is_clearly_lower(other.losses, first.losses)
    }
    return min(clearly_lower, key=clearly_lower.__getitem__, default=0)


def signs_of(classes: Indices, n_classes: int) -> Floats:
    """+1 for an item's class and -1 for the others. Two classes need one column, for the second."""
    scored = np.array([1]) if n_classes == 2 else np.arange(n_classes)
    return np.where(classes[:, None] == scored, 1.0, -1.0)
