"""Which recipes get a weight, within a budget that follows from the data's size."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.wording import option
from ctxtree.data.splits import sample_rows
from ctxtree.training.problem import Fitted, HeldOutScores, Problem
from ctxtree.training.request import STYLE
from ctxtree.training.solvers.ridge import MOST_EXACT
from ctxtree.training.validation import Validation, enough_to_compare, is_clearly_lower, validated
from ctxtree.training.weighting import Weighting, can_weigh, for_all_books, losses_of, weigh

_FITTING_WORK = 400e9
_CHEAP_WORK = 1.5e9  # a recipe that takes less on all the items is not worth dropping on a sample's word
_SLOW_WORK, _SLOW_RATIO = 30e9, 20  # half a minute, and so many times the quickest recipe's work
CLASSES_FOR_FREE = 50  # past so many, their number sets the cost of a linear fit
_ROUNDS = (300, 1.5e9), (2000, 10e9)  # the most items and the most work of each round of screening
_FEWEST_ITEMS, _ITEMS_A_CLASS, _FEWEST_CLASSES = 40, 6, 10
_NEARLY_ALL = 0.5  # a larger sample saves too little to be worth fitting twice
FEWEST_TO_CHOOSE = 16  # with fewer, one of many recipes often wins by luck, and its score flatters
_FEWEST_LANDMARKS = 500

# The share by which a recipe must lower the held-out loss to get a weight: any recipe; one that is slow to
# use or keeps its training items; and one that reads what should not matter, such as the case or the strand.
USUAL_GAIN, COSTLY_GAIN, CLEAR_GAIN = 0.005, 0.02, 0.05
_SMALL_LOSS = 0.2  # gains are measured against at least this, since halving a tiny loss changes little
_LUCK = 3.0  # the fall in the total loss that one useless weight seldom exceeds
_ENOUGH_FOR_STYLE, _ALLOWANCE_FOR_STYLE = 3000, 0.05  # symbols, which is about 500 words; and accuracy
_MOST_CROSS_FITTED = 1000  # with more questions, a few weights fitted to them cannot flatter the score


class Work(NamedTuple):
    """In about a nanosecond of one core. It is never measured, so that every run chooses alike."""

    an_item: float
    a_pair: float = 0.0

    def on(self, n_items: int) -> float:
        n_pairs = n_items**2 / 2 if n_items <= MOST_EXACT else n_items * _FEWEST_LANDMARKS
        return self.an_item * n_items + self.a_pair * n_pairs


class Candidate(NamedTuple):
    recipe: str
    work: Work
    fit: Callable[[Problem], Fitted]
    both_strands: bool = False
    reads_plain_spelling: bool = False
    least_gain: float | None = USUAL_GAIN  # None for one that the user asked for
    is_other_strand: bool = False  # it reads one strand, where both were not ruled out

    @property
    def name(self) -> str:
        return f"{self.recipe} on one strand" if self.is_other_strand else self.recipe


class Tried(NamedTuple):
    candidate: Candidate
    fitted: Fitted


class Mixture(NamedTuple):
    members: list[Tried]
    weighting: Weighting | None  # None, as is the next, where too little could be held out
    validation: Validation | None
    scores: dict[str, float]  # of each recipe alone, in the last round that it took part in

    @property
    def reads_both_strands(self) -> bool:
        return all(candidate.both_strands for candidate, _ in self.members)


def mix(problem: Problem, candidates: list[Candidate]) -> Mixture:
    """Fit the candidates that samples do not rule out, and weight those that help."""
    candidates = _affordable(candidates, len(problem))
    if problem.n_tested < FEWEST_TO_CHOOSE:
        asked_for = [one for one in candidates if one.least_gain is None and not one.is_other_strand]
        candidates = asked_for or candidates[:1]
    scores: dict[str, float] = {}
    for most_items, most_work in _ROUNDS:
        sample = _sample(problem, candidates, most_items, most_work)
        if sample is not None and (judged := _judged(sample, _tried(sample, candidates), scores)):
            candidates = _promising(sample, *judged, problem)
    tried = _tried(problem, candidates)
    judged = _judged(problem, tried, scores)
    if judged is None:
        return Mixture(tried[:1], None, None, scores)
    members = _chosen(problem, *judged)
    asked = _asked_of_all(members)
    weighting = weigh(problem, asked, _scores(members, asked))
    if problem.is_cut and not problem.n_whole_groups:
        members, weighting = _by_style_where_long(problem, asked, tried, members, weighting)
    if len(tried) > 1 and len(asked) <= _MOST_CROSS_FITTED and not problem.is_cut:
        validation = _cross_fitted(problem, tried, judged[1], members)
    else:
        validation = Validation(asked, weighting.answers(problem, asked, _scores(members, asked)))
    return Mixture(members, for_all_books(problem, weighting), validation, scores)


def _tried(problem: Problem, candidates: list[Candidate]) -> list[Tried]:
    tried = []
    with progress.task("Trying recipes", len(candidates)) as advance:
        for candidate in candidates:
            as_read = problem.in_plain_spelling if candidate.reads_plain_spelling else problem
            tried.append(Tried(candidate, candidate.fit(as_read)))
            advance(1)
    return tried


def _judged(
    problem: Problem, tried: list[Tried], scores: dict[str, float]
) -> tuple[list[Tried], Indices] | None:
    """The fits and the questions to compare them on, if there are enough. Each one's score is recorded."""
    asked = enough_to_compare(problem, _asked_of_all(tried))
    if not can_weigh(problem, asked):
        return None
    if len(tried) > 1:
        for candidate, fitted in tried:
            if alone := validated(problem, fitted.held_out):
                scores[candidate.name] = alone.of_whole_items(problem).score(problem)
    return tried, asked


def _asked_of_all(tried: list[Tried]) -> Indices:
    none = np.empty(0, np.int64)
    asked = [none if fitted.held_out is None else np.sort(fitted.held_out.asked) for _, fitted in tried]
    return reduce(np.intersect1d, asked)


def held_out_of(tried: Tried, asked: Indices) -> HeldOutScores:
    assert tried.fitted.held_out is not None
    return tried.fitted.held_out.only(asked)


def _scores(tried: list[Tried], asked: Indices) -> list[Floats]:
    return [held_out_of(one, asked).scores for one in tried]


def _losses(problem: Problem, tried: list[Tried], asked: Indices) -> Floats:
    given = problem, asked, _scores(tried, asked)
    return losses_of(problem, asked, weigh(*given).answers(*given))


def _gains_enough(losses: Floats, without: Floats, least_gain: float) -> bool:
    needed = least_gain * max(losses.mean(), _SMALL_LOSS) + _LUCK / len(losses)
    return bool(without.mean() - losses.mean() > needed)


def _pruned(problem: Problem, tried: list[Tried], asked: Indices) -> tuple[list[Tried], Floats]:
    """Without each recipe that the others make needless, from the last. And the losses of those left."""
    kept = tried
    losses = _losses(problem, kept, asked)
    # Those with most to prove go first, while all the others are there to stand in for them.
    by_burden = sorted(tried, key=lambda one: one.candidate.least_gain or 0)
    for one in reversed(by_burden):
        if one.candidate.least_gain is not None and len(kept) > 1:
            others = [other for other in kept if other is not one]
            without = _losses(problem, others, asked)
            if not _gains_enough(losses, without, one.candidate.least_gain):
                kept = others
                losses = without
    return kept, losses


def _by_strand(tried: list[Tried]) -> list[list[Tried]]:
    """Those that read the strands as usual, and any that read only one."""
    sides = ([one for one in tried if one.candidate.is_other_strand == side] for side in (False, True))
    return [side for side in sides if side]


def _chosen(problem: Problem, tried: list[Tried], asked: Indices) -> list[Tried]:
    if len(tried) == 1:
        return tried
    (usual, usual_losses), *others = (_pruned(problem, side, asked) for side in _by_strand(tried))
    for on_one_strand, losses in others:
        if _gains_enough(losses, usual_losses, CLEAR_GAIN) and is_clearly_lower(losses, usual_losses):
            return on_one_strand
    return usual


def _by_style_where_long(
    problem: Problem, asked: Indices, tried: list[Tried], members: list[Tried], weighting: Weighting
) -> tuple[list[Tried], Weighting]:
    """Pages of a training book reward a recipe for learning its subject, which another book will not share.

    So the recipe of common words answers long questions alone, if it does about as well on them.
    """
    styles = [one for one in tried if one.candidate.recipe == STYLE]
    long = asked[problem.questions.lengths[asked] >= _ENOUGH_FOR_STYLE]
    is_long = weighting.lengths >= _ENOUGH_FOR_STYLE
    if not styles or not is_long.any():
        return members, weighting
    alone = weigh(problem, asked, _scores(styles, asked))
    of_style, of_all = (
        Validation(long, fit.answers(problem, long, _scores(recipes, long))).score(problem)
        for fit, recipes in ((alone, styles), (weighting, members))
    )
    if of_style < of_all - _ALLOWANCE_FOR_STYLE:
        return members, weighting
    members = [one for one in members if one.candidate.recipe != STYLE] + styles
    weighting = weigh(problem, asked, _scores(members, asked))
    is_style = np.arange(len(members)) == len(members) - 1
    weights = np.where(is_long[:, None], alone.weights * is_style, weighting.weights)
    shares = np.where(is_long[:, None], is_style, weighting.shares).mean(axis=0)
    return members, weighting._replace(weights=weights, shares=shares)


def _cross_fitted(problem: Problem, tried: list[Tried], asked: Indices, members: list[Tried]) -> Validation:
    """Each fold's questions answered by recipes that were chosen and weighted without them."""
    all_asked = _asked_of_all(members)
    answers = []
    for fold in problem.folds:
        rest = np.setdiff1d(asked, fold.asked)
        if not can_weigh(problem, rest):
            rest = asked
        chosen = _chosen(problem, tried, rest)
        tested = np.intersect1d(np.intersect1d(all_asked, fold.asked), _asked_of_all(chosen))
        weighting = weigh(problem, rest, _scores(chosen, rest))
        answers.append((tested, weighting.answers(problem, tested, _scores(chosen, tested))))
    return Validation(*map(np.concatenate, zip(*answers, strict=True)))


def _without_slow_and_needless(
    sample: Problem, tried: list[Tried], asked: Indices, problem: Problem
) -> list[Tried]:
    """With many classes a fit for each is slow, and a recipe that only counts is often as good."""
    costs = [one.candidate.work.on(len(problem)) for one in tried]
    limit = max(_SLOW_WORK, _SLOW_RATIO * min(costs))
    quick = [
        one for one, cost in zip(tried, costs, strict=True) if cost <= limit or not one.candidate.least_gain
    ]
    if problem.n_classes <= CLASSES_FOR_FREE or len(quick) == len(tried):
        return tried
    are_needed = _gains_enough(_losses(sample, tried, asked), _losses(sample, quick, asked), COSTLY_GAIN)
    return tried if are_needed else quick


def _promising(sample: Problem, tried: list[Tried], asked: Indices, problem: Problem) -> list[Candidate]:
    """A small sample can mislead, so only what adds nothing and is clearly behind is dropped."""
    tried = _without_slow_and_needless(sample, tried, asked, problem)
    sides = [(side, *_pruned(sample, side, asked)) for side in _by_strand(tried)]
    if len(sides) == 2:
        on_both, on_one = (losses for _, _, losses in sides)
        if not _gains_enough(on_one, on_both, CLEAR_GAIN / 2):
            del sides[1]
        elif is_clearly_lower((1 + CLEAR_GAIN) * on_one, on_both, 3):
            del sides[0]
    promising = []
    for side, kept, _ in sides:
        alone = [_losses(sample, [one], asked) for one in side]
        leader = min(alone, key=np.mean)
        for one, losses in zip(side, alone, strict=True):
            is_behind = is_clearly_lower(leader, losses, 3 if one is side[0] else 1.5)
            is_cheap = one.candidate.work.on(len(problem)) <= _CHEAP_WORK and len(sides) == 1
            if any(one is member for member in kept) or not is_behind or is_cheap:
                promising.append(one.candidate)
    return promising


def _affordable(candidates: list[Candidate], n_items: int) -> list[Candidate]:
    costs = [candidate.work.on(n_items) for candidate in candidates]
    limit = max(_FITTING_WORK, 2 * min(costs))
    first = candidates[0].work
    if not first.a_pair and n_items > MOST_EXACT:  # its cost is linear in the input, and so is affordable
        limit = max(limit, 2 * costs[0])
    slow = [one.name for one, cost in zip(candidates, costs, strict=True) if cost > limit and one.least_gain]
    if slow:
        progress.log.info(
            f"Too slow to try on this much data: {', '.join(slow)} (force one with {option('recipe')})"
        )
    return [candidate for candidate in candidates if candidate.name not in slow]


def _sample(
    problem: Problem, candidates: list[Candidate], most_items: int, most_work: float
) -> Problem | None:
    """Even across the classes, or some of them if there are very many. None if it would save little."""
    costs = [candidate.work.on(len(problem)) for candidate in candidates]
    is_cheap = max(costs) <= _CHEAP_WORK and not any(one.is_other_strand for one in candidates)
    if len(candidates) == 1 or is_cheap or problem.is_cut:
        return None
    an_item, a_pair = np.sum([candidate.work for candidate in candidates], axis=0)
    sizes = np.arange(most_items + 1)
    size = max(_FEWEST_ITEMS, int(sizes[an_item * sizes + a_pair * sizes**2 / 2 <= most_work].max()))
    if size > _NEARLY_ALL * len(problem):
        return None
    random = problem.random()
    counts = np.bincount(problem.classes)
    n_classes = max(_FEWEST_CLASSES, size // _ITEMS_A_CLASS)
    rows = np.arange(len(problem))
    if len(counts) > n_classes:
        chosen = np.lexsort([random.random(len(counts)), counts < 2])[:n_classes]
        rows = np.flatnonzero(np.isin(problem.classes, chosen))
    sample = replace(problem.part(rows[sample_rows(problem.classes[rows], size, random)]), is_sample=True)
    return sample if len(sample.asked) >= FEWEST_TO_CHOOSE else None
