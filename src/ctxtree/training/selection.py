"""Choosing among recipes by cross-validation, within a budget that follows from the data's size."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Floats
from ctxtree._support.wording import option
from ctxtree.data.splits import sample_rows
from ctxtree.training.problem import Fitted, Problem, Validation, is_clearly_lower
from ctxtree.training.solvers.ridge import MOST_EXACT

_FITTING_WORK = 400e9
_ROUNDS = (300, 1.5e9), (2000, 10e9)  # the most items and the most work of each round of comparison
_FEWEST_ITEMS, _ITEMS_A_CLASS, _FEWEST_CLASSES = 40, 6, 10
_NEARLY_ALL = 0.7  # a larger sample saves too little to be worth fitting twice
FEWEST_TO_CHOOSE = 16  # with fewer, one of many recipes often wins by luck, and its score flatters
_FEWEST_LANDMARKS = 500
_MATTERS = 0.005  # the least gain in squared error that is worth leaving the first guess for
_ONE_STRAND_FACTOR = 1.05
_RARE_CLASS = 50


class Work(NamedTuple):
    """In about a nanosecond of one core. It is never measured, so that every run chooses alike."""

    an_item: float
    a_pair: float = 0.0


class Candidate(NamedTuple):
    recipe: str
    work: Work
    fit: Callable[[Problem], Fitted]
    both_strands: bool = False
    needs_clear_gain: bool = False  # it reads one strand, which must be better by enough to matter

    @property
    def name(self) -> str:
        return f"{self.recipe} on one strand" if self.needs_clear_gain else self.recipe


class Choice(NamedTuple):
    candidate: Candidate
    fitted: Fitted
    scores: dict[str, float]  # of each recipe, in the last round that it took part in


def choose(problem: Problem, candidates: list[Candidate]) -> Choice:
    """Fit the first candidate, or one that does clearly better. One that clearly loses is dropped."""
    candidates = _affordable(candidates, len(problem))
    scores: dict[str, float] = {}
    for most_items, most_work in _ROUNDS:
        if len(candidates) == 1:
            break
        sample = _sample(problem, candidates, most_items, most_work)
        if not sample.folds():
            continue
        fits = []
        with progress.task("Trying recipes", len(candidates)) as advance:
            for candidate in candidates:
                fits.append(candidate.fit(sample))
                advance(1)
        validations = [fit.validation for fit in fits if fit.validation]
        if len(validations) == len(candidates):
            found = {
                one.name: validation.score for one, validation in zip(candidates, validations, strict=True)
            }
            scores |= found
            listed = ", ".join(f"{name} {score:.3f}" for name, score in found.items())
            progress.log.info(f"Recipes, cross-validated on {len(sample):,} items: {listed}")
            is_last = sample is problem or most_items == _ROUNDS[-1][0]
            kept = _survivors(candidates, validations, sample, is_last)
            candidates = [candidates[number] for number in kept]
            fits = [fits[number] for number in kept]
        if sample is problem:
            return Choice(candidates[0], fits[0], scores)
    return Choice(candidates[0], candidates[0].fit(problem), scores)


def _affordable(candidates: list[Candidate], n_items: int) -> list[Candidate]:
    n_pairs = n_items**2 / 2 if n_items <= MOST_EXACT else n_items * _FEWEST_LANDMARKS
    costs = [candidate.work.an_item * n_items + candidate.work.a_pair * n_pairs for candidate in candidates]
    # A first guess whose cost is linear in the input is always affordable.
    limit = max(_FITTING_WORK, 2 * (min(costs) if candidates[0].work.a_pair else costs[0]))
    if skipped := [candidate.name for candidate, cost in zip(candidates, costs, strict=True) if cost > limit]:
        progress.log.info(
            f"Too slow to try on this much data: {', '.join(skipped)} (force one with {option('recipe')})"
        )
    return [candidate for candidate in candidates if candidate.name not in skipped]


def _sample(problem: Problem, candidates: list[Candidate], most_items: int, most_work: float) -> Problem:
    """Even across the classes, or across some of them if there are very many."""
    an_item, a_pair = np.sum([candidate.work for candidate in candidates], axis=0)
    sizes = np.arange(most_items + 1)
    size = max(_FEWEST_ITEMS, int(sizes[an_item * sizes + a_pair * sizes**2 / 2 <= most_work].max()))
    if size > _NEARLY_ALL * len(problem):
        return problem
    random = problem.random()
    counts = np.bincount(problem.classes)
    n_classes = max(_FEWEST_CLASSES, size // _ITEMS_A_CLASS)
    rows = np.arange(len(problem))
    if len(counts) > n_classes:
        chosen = np.lexsort([random.random(len(counts)), counts < 2])[:n_classes]
        rows = np.flatnonzero(np.isin(problem.classes, chosen))
    return replace(problem.part(rows[sample_rows(problem.classes[rows], size, random)]), is_sample=True)


def _survivors(
    candidates: list[Candidate], validations: list[Validation], sample: Problem, is_last: bool
) -> list[int]:
    """Those that are not clearly behind the leader, in their order; in the last round, the winner."""
    tested = reduce(np.intersect1d, [validation.rows for validation in validations])
    if len(tested) < FEWEST_TO_CHOOSE:
        return [0]
    errors: list[Floats] = []
    for candidate, validation in zip(candidates, validations, strict=True):
        on_tested = validation.errors[np.intersect1d(validation.rows, tested, return_indices=True)[1]]
        if candidate.needs_clear_gain:
            on_tested = _ONE_STRAND_FACTOR * on_tested + _MATTERS
        if candidate is not candidates[0]:
            on_tested = on_tested + _MATTERS
        errors.append(on_tested)
    # The few items of a rare class carry most of the loss, which makes its standard error unreliable.
    margin = 3 if sample.n_classes == 2 and np.bincount(sample.classes).min() < _RARE_CLASS else 2
    leader = int(np.argmin([of_candidate.mean() for of_candidate in errors]))
    if is_last:
        return [leader if is_clearly_lower(errors[leader], errors[0], margin) else 0]
    # A small sample can mislead, so the first guess goes on unless it is far behind.
    return [
        number
        for number, of_candidate in enumerate(errors)
        if not is_clearly_lower(errors[leader], of_candidate, margin + 1 if number == 0 else 1.5)
    ]
