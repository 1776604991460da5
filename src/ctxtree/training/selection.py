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
from ctxtree.training.training import MOST_EXACT

# Work is counted in about a nanosecond of one core, but never measured, so that every run chooses alike.
_FITTING_WORK = 400e9
_ROUNDS = (300, 1.5e9), (2000, 10e9)  # the most items and the most work of each round of comparison
_FEWEST_ITEMS, _ITEMS_A_CLASS, _FEWEST_CLASSES = 40, 6, 10
FEWEST_TO_CHOOSE = 16  # with fewer, one of many recipes often wins by luck, and its score flatters
_FEWEST_LANDMARKS = 500
_MATTERS = 0.005  # the least gain in squared error that is worth leaving the first guess for


class Candidate(NamedTuple):
    recipe: str
    work: Floats  # for each item, and for each pair
    fit: Callable[[Problem], Fitted]
    both_strands: bool = False
    handicapped: bool = False  # it reads one strand, which must be better by enough to matter

    @property
    def name(self) -> str:
        return self.recipe + " on one strand" * self.handicapped


class Choice(NamedTuple):
    candidate: Candidate
    fitted: Fitted
    scores: dict[str, float]  # of each recipe, in the last round that it took part in


def choose(problem: Problem, candidates: list[Candidate]) -> Choice:
    """Fit the first candidate, or one that does clearly better. One that clearly loses is dropped."""
    candidates = _affordable(candidates, len(problem))
    scores: dict[str, float] = {}
    for most_items, most_work in _ROUNDS:
        sample = _sample(problem, candidates, most_items, most_work) if len(candidates) > 1 else None
        if sample is None or not sample.folds():
            continue
        with progress.task("Trying recipes", len(candidates)) as advance:
            fits = []
            for candidate in candidates:
                fits.append(candidate.fit(sample))
                advance(1)
        judged = [(own, fit.validation) for own, fit in zip(candidates, fits, strict=True) if fit.validation]
        if len(judged) == len(candidates):
            scores |= {own.name: validation.score for own, validation in judged}
            listed = ", ".join(f"{own.name} {validation.score:.3f}" for own, validation in judged)
            progress.log.info(f"Recipes, cross-validated on {len(sample):,} items: {listed}")
            kept = _survivors(judged, sample, last=sample is problem or most_items == _ROUNDS[-1][0])
            candidates, fits = [candidates[at] for at in kept], [fits[at] for at in kept]
        if sample is problem:
            return Choice(candidates[0], fits[0], scores)
    return Choice(candidates[0], candidates[0].fit(problem), scores)


def _affordable(candidates: list[Candidate], n: int) -> list[Candidate]:
    n_pairs = n * n / 2 if n <= MOST_EXACT else n * _FEWEST_LANDMARKS
    work = [float(own.work @ [n, n_pairs]) for own in candidates]
    # A first guess whose cost is linear in the input is always affordable.
    limit = max(_FITTING_WORK, 2 * (min(work) if candidates[0].work[1] else work[0]))
    is_slow = [cost > limit for cost in work]
    if skipped := [own.name for own, slow in zip(candidates, is_slow, strict=True) if slow]:
        progress.log.info(
            f"Too slow to try on this much data: {', '.join(skipped)} (force one with {option('recipe')})"
        )
    return [own for own, slow in zip(candidates, is_slow, strict=True) if not slow]


def _sample(problem: Problem, candidates: list[Candidate], most_items: int, most_work: float) -> Problem:
    """Even across the classes, or across some of them if there are very many."""
    by_item, by_pair = np.sum([own.work for own in candidates], axis=0)
    sizes = np.arange(most_items + 1)
    size = max(_FEWEST_ITEMS, int(sizes[by_item * sizes + by_pair * sizes**2 / 2 <= most_work].max()))
    if size > 0.7 * len(problem):
        return problem
    random, counts = problem.random(), np.bincount(problem.classes)
    n_classes = max(_FEWEST_CLASSES, size // _ITEMS_A_CLASS)
    chosen = (
        np.lexsort([random.random(len(counts)), counts < 2])[:n_classes] if len(counts) > n_classes else None
    )
    rows = np.arange(len(problem)) if chosen is None else np.flatnonzero(np.isin(problem.classes, chosen))
    return replace(problem.part(rows[sample_rows(problem.classes[rows], size, random)]), is_sample=True)


def _survivors(judged: list[tuple[Candidate, Validation]], sample: Problem, last: bool) -> list[int]:
    """Those that are not clearly behind the leader, in their order; in the last round, the winner."""
    tested = reduce(np.intersect1d, [own.rows for _, own in judged])
    errors: list[Floats] = []
    for candidate, own in judged:
        on_tested = own.errors[np.intersect1d(own.rows, tested, return_indices=True)[1]]
        on_tested = 1.05 * on_tested + _MATTERS if candidate.handicapped else on_tested
        errors.append(on_tested + _MATTERS * bool(errors))
    # The few items of a rare class carry most of the loss, which makes its standard error unreliable.
    margin = 3 if sample.n_classes == 2 and np.bincount(sample.classes).min() < 50 else 2
    leader = int(np.argmin([own.mean() for own in errors]))
    if len(tested) < FEWEST_TO_CHOOSE:
        return [0]
    if last:
        return [leader if is_clearly_lower(errors[leader], errors[0], margin) else 0]
    # A small sample can mislead, so the first guess goes on unless it is far behind.
    return [
        at
        for at, own in enumerate(errors)
        if not is_clearly_lower(errors[leader], own, margin + 1 if at == 0 else 1.5)
    ]
