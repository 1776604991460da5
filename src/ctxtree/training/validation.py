"""How good held-out scores are: the one score that users see, and comparisons between fits."""

from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Flags, Floats, Indices
from ctxtree.training.problem import HeldOutScores, Problem
from ctxtree.training.thresholds import label_thresholds
from ctxtree.training.weighting import can_weigh, losses_of, weigh

_FEWEST_TO_COMPARE = 10  # losses; a standard error from fewer means little
_MOST_QUESTIONS, _MOST_SCORES = 4000, 300_000  # that are weighed only to compare fits


class Validation(NamedTuple):
    asked: Indices
    answers: Floats  # as `Weighting.answers` gives them

    def of_whole_items(self, problem: Problem) -> "Validation":
        """Without the pieces, unless no item could be held out whole."""
        if problem.pieces is None:
            return self
        is_whole = problem.pieces.whole_of[self.asked] >= 0
        return Validation(self.asked[is_whole], self.answers[is_whole]) if is_whole.any() else self

    def score(self, problem: Problem) -> float:
        """Accuracy, micro F1 or R²."""
        rows = problem.rows_of(self.asked)
        if problem.values is not None:
            truth = problem.values[rows]
            return float(1 - np.mean((self.answers[:, 0] - truth) ** 2) / (truth.var() or np.inf))
        if problem.label_sets is not None:
            labels = problem.label_sets[rows]
            return _micro_f1(self.answers >= label_thresholds(self.answers, labels), labels)
        return float(np.mean(self.answers.argmax(axis=1) == problem.classes[rows]))

    def score_of_guessing(self, problem: Problem) -> float:
        """With the same answer, the best one, for every question."""
        rows = problem.rows_of(self.asked)
        if problem.values is not None:
            return 0.0
        if problem.label_sets is not None:
            sizes = np.sort(problem.label_sets[rows].sum(axis=0))[::-1]
            n_given = len(rows) * np.arange(1, len(sizes) + 1)
            return float(np.max(2 * sizes.cumsum() / (n_given + sizes.sum())))
        return float(np.bincount(problem.classes[rows]).max() / len(rows))


def validated(problem: Problem, held_out: HeldOutScores | None) -> Validation | None:
    """One fit by itself. None where too little could be held out to learn anything from."""
    if held_out is None:
        return None
    held_out = held_out.only(enough_to_compare(problem, held_out.asked))
    if not can_weigh(problem, held_out.asked):
        return None
    given = problem, held_out.asked, [held_out.scores]
    return Validation(held_out.asked, weigh(*given).answers(*given))


def enough_to_compare(problem: Problem, asked: Indices) -> Indices:
    most = max(min(_MOST_QUESTIONS, _MOST_SCORES // problem.n_outputs), 3 * problem.n_classes)
    return asked if len(asked) <= most else np.sort(problem.random().permutation(asked)[:most])


def best_of(problem: Problem, fits: list[HeldOutScores | None]) -> int:
    """Of fits that answered the same questions, the first, unless another's loss is clearly lower."""
    validations = [validated(problem, held_out) for held_out in fits] if len(fits) > 1 else []
    losses = [losses_of(problem, *validation) for validation in validations if validation is not None]
    clearly_lower = [number for number, other in enumerate(losses) if is_clearly_lower(other, losses[0])]
    return min(clearly_lower, key=lambda number: losses[number].mean(), default=0)


def is_clearly_lower(losses: Floats, others: Floats, margin: float = 2) -> bool:
    """By `margin` standard errors of their difference."""
    gains = others - losses
    if len(gains) < _FEWEST_TO_COMPARE:
        return False
    return bool(gains.mean() > margin * gains.std() / np.sqrt(len(gains)) + 1e-12)


def _micro_f1(given: Flags, truth: Flags) -> float:
    return float(2 * np.sum(given & truth) / max(given.sum() + truth.sum(), 1))
