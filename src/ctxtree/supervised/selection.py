"""Choosing among recipes by cross-validation, within a budget that follows from the data's size."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Floats
from ctxtree._support.wording import option
from ctxtree.supervised.problem import Fitted, Problem, best_of
from ctxtree.supervised.splits import sample_rows
from ctxtree.supervised.training import MOST_EXACT

# Work is counted in about a nanosecond of one core, but never measured, so that every run chooses alike.
_FITTING_WORK = 400e9
_COMPARING_WORK = 10e9
_SAMPLE_SIZES = np.unique(np.geomspace(40, 2000, 80).astype(int))
_FEWEST_LANDMARKS = 500


class Candidate(NamedTuple):
    work: Floats  # for each item, and for each pair
    fit: Callable[[Problem], Fitted]


class Choice(NamedTuple):
    name: str
    fitted: Fitted
    scores: dict[str, float]  # of the recipes compared, on the items that they were compared on


def choose(problem: Problem, candidates: dict[str, Candidate]) -> Choice:
    """Fit the first candidate, or one that does clearly better."""
    rates = {name: candidate.work for name, candidate in candidates.items()}
    n = len(problem)
    n_pairs = n * n / 2 if n <= MOST_EXACT else n * _FEWEST_LANDMARKS
    work = {name: by_item * n + by_pair * n_pairs for name, (by_item, by_pair) in rates.items()}
    names = [name for name in candidates if work[name] <= max(_FITTING_WORK, 2 * min(work.values()))]
    if skipped := [name for name in candidates if name not in names]:
        progress.log.info(
            f"Too slow to try on this much data: {', '.join(skipped)} (force one with {option('recipe')})"
        )

    by_item, by_pair = np.sum([rates[name] for name in names], axis=0)
    affordable = _SAMPLE_SIZES[by_item * _SAMPLE_SIZES + by_pair * _SAMPLE_SIZES**2 / 2 <= _COMPARING_WORK]
    size = max(affordable.max(initial=_SAMPLE_SIZES[0]), 4 * problem.n_classes)
    sample = problem if size > 0.7 * n else problem.part(sample_rows(problem.classes, size, problem.random()))
    if len(names) == 1 or not sample.folds():
        return Choice(names[0], candidates[names[0]].fit(problem), {})

    fits = []
    with progress.task("Trying recipes", len(names)) as advance:
        for name in names:
            fits.append(candidates[name].fit(sample))
            advance(1)
    scores = {name: fit.validation.score for name, fit in zip(names, fits, strict=True) if fit.validation}
    if scores:
        listed = ", ".join(f"{name} {score:.3f}" for name, score in scores.items())
        progress.log.info(f"Recipes, cross-validated on {len(sample):,} items: {listed}")
    # The few items of a rare class carry most of the loss, which makes its standard error unreliable.
    margin = 2 if np.bincount(sample.classes).min() >= 50 or sample.n_classes > 2 else 3
    best = best_of([fit.validation for fit in fits], margin)
    return Choice(
        names[best], fits[best] if sample is problem else candidates[names[best]].fit(problem), scores
    )
