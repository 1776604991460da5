"""Fitting `Corrections`: each small tree corrects the odds that those before it gave to one next event."""

from math import ceil
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Array, Flags, Floats, Indices
from ctxtree.models.covariates import small_trees
from ctxtree.models.covariates.corrections import LONGEST_STEP, N_NODES, Candidates, Corrections, spans_of

_RATE = 0.15  # the share of a Newton step that a tree takes
_TRIAL_RATE = 0.4  # the same while variables are on trial, which needs speed more than precision
_RIDGE = 2.0  # the curvature that holds each step towards 0
_LEAST_GAIN = 1.0  # nats that a question must gain in training
_SURE_SLOPE = 0.2  # entries with a smaller slope are sampled in proportion to it
_OFFERED_SHARE = 0.5  # of the variables, for each tree
_MOST_ROUNDS = 300
_PATIENCE = 1.2  # whole Newton steps without progress on held-out cases, after which a run or an event stops
_LEAST_PROGRESS = 2e-4  # of the loss, for a run
_LEAST_EVENT_PROGRESS = 0.2  # nats, for one event
_NEARLY_BEST = 0.05  # of the loss; a hasty trial understates a start that leaves more to learn
_LEAST_WORTH = 2.0  # nats that a variable must gain on held-out cases


class Lesson(NamedTuple):
    """What boosting learns from. Candidates come from models that had not seen their rows' cases."""

    codes: Array  # a byte for each row and variable
    is_amount: Flags
    candidates: Candidates
    targets: Indices
    log_likelihoods: Floats  # of each row's target, before any correction


class _Run(NamedTuple):
    """The result of boosting without one fold."""

    trees: list[tuple[int, Array, Floats]]
    worth: Floats  # nats that each variable gained on that fold
    log_likelihood: float  # of that fold


def boosted(
    lessons: list[Lesson], tested: list[Indices], random: np.random.Generator
) -> tuple[int, Corrections, Floats]:
    """The first lesson that ends nearly best; the mean of its runs without each fold; and their `worth`."""
    everything = np.arange(len(lessons[0].is_amount))
    trials = [[_run(lesson, everything, rows, _TRIAL_RATE, random) for rows in tested] for lesson in lessons]
    losses = np.array([-sum(run.log_likelihood for run in runs) for runs in trials])
    chosen = int(np.argmax(losses <= losses.min() + _NEARLY_BEST * abs(losses.min())))
    useful = np.flatnonzero(sum(run.worth for run in trials[chosen]) > _LEAST_WORTH)
    runs = [_run(lessons[chosen], useful, rows, _RATE, random) for rows in tested]
    trees = [(event, questions, steps / len(runs)) for run in runs for event, questions, steps in run.trees]
    worth = np.sum([run.worth for run in runs], axis=0)
    return chosen, Corrections.of(trees), worth


def _run(
    lesson: Lesson, variables: Indices, tested: Indices, rate: float, random: np.random.Generator
) -> _Run:
    """Add a tree for each event in each round, for as long as the tested rows gain."""
    booster = _Booster(lesson, variables, tested, rate, random)
    best = booster.so_far()
    patience = round(_PATIENCE / rate)
    run_progress = _Progress(-_LEAST_PROGRESS * best.log_likelihood, patience)
    event_progress = {event: _Progress(_LEAST_EVENT_PROGRESS, patience) for event in booster.spans}
    last = best
    for _ in range(_MOST_ROUNDS):
        for event, progress in event_progress.items():
            if not progress.has_stalled:
                progress.add(booster.add_tree(event))
        now = booster.so_far()
        run_progress.add(now.log_likelihood - last.log_likelihood)
        last = now
        if now.log_likelihood > best.log_likelihood:
            best = now
        if run_progress.has_stalled:
            break
    return best


class _Progress:
    """Tells when a sum of gains has stopped rising."""

    def __init__(self, least: float, patience: int) -> None:
        self._least = least
        self._patience = patience
        self._since_best = 0.0
        self._n_idle = 0

    def add(self, gain: float) -> None:
        self._since_best += gain
        self._n_idle += 1
        if self._since_best > self._least:
            self._since_best = 0.0
            self._n_idle = 0

    @property
    def has_stalled(self) -> bool:
        return self._n_idle >= self._patience


class _Booster:
    """The trees of one run so far, and the odds that they give to every candidate."""

    def __init__(
        self, lesson: Lesson, variables: Indices, tested: Indices, rate: float, random: np.random.Generator
    ) -> None:
        candidates = lesson.candidates
        n_rows = len(lesson.targets)
        self.spans = spans_of(candidates.events)
        self._lesson = lesson
        self._variables = variables
        self._rate = rate
        self._random = random
        self._n_codes = lesson.codes.max(axis=0).astype(np.int64) + 1
        self._is_held_out = np.zeros(n_rows, bool)
        self._is_held_out[tested] = True
        self._came = candidates.events == lesson.targets[candidates.rows]
        self._hits = np.flatnonzero(self._came & self._is_held_out[candidates.rows])
        self._weights = candidates.probabilities.copy()
        self._totals = np.ones(n_rows)
        self._trees: list[tuple[int, Array, Floats]] = []
        self._worth = np.zeros(len(lesson.is_amount))

    def add_tree(self, event: int) -> float:
        """Grow and apply one, and give the nats that it gains on held-out rows."""
        codes, is_amount, candidates, _, _ = self._lesson
        span = self.spans[event]
        entries = (
            candidates.rows[span],
            self._came[span],
            self._weights[span],
            self._totals,
            self._is_held_out,
        )
        sample = small_trees.sampled(*entries, _SURE_SLOPE, self._random.random())
        offered = self._random.permutation(self._variables)[: ceil(_OFFERED_SHARE * len(self._variables))]
        questions = np.full((N_NODES, 3), -1, np.int32)
        steps = np.zeros(N_NODES)
        small_trees.grow(
            codes, self._n_codes, is_amount, offered, *sample, _RIDGE, _LEAST_GAIN, questions, steps
        )
        if questions[0, 0] < 0:
            return 0.0
        steps = np.clip(self._rate * steps, -LONGEST_STEP, LONGEST_STEP)
        self._trees.append((event, questions, steps))
        return small_trees.take_step(codes, questions, steps, *entries, self._worth)

    def so_far(self) -> _Run:
        lesson = self._lesson
        raised = np.log(self._weights[self._hits] / lesson.candidates.probabilities[self._hits]).sum()
        lowered = np.log(self._totals[self._is_held_out]).sum()
        at_first = lesson.log_likelihoods[self._is_held_out].sum()
        return _Run(self._trees.copy(), self._worth.copy(), at_first + raised - lowered)
