"""From a problem and a request to a Predictor."""

from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree._support.progress import log, quietly
from ctxtree._support.wording import either, option
from ctxtree.scoring.calibration import Calibration
from ctxtree.scoring.predictor import ClassPredictor, LabelSetPredictor, Predictor, ValuePredictor
from ctxtree.scoring.weighted import Member, WeightedSum
from ctxtree.training.candidates import prepared
from ctxtree.training.decisions import fit_decisions, judges_of
from ctxtree.training.learners import keeps_references
from ctxtree.training.problem import Problem
from ctxtree.training.relatives import with_relatives_together
from ctxtree.training.request import Request
from ctxtree.training.selection import FEWEST_TO_CHOOSE, Mixture, mix
from ctxtree.training.thresholds import label_thresholds
from ctxtree.training.validation import Validation

P = TypeVar("P", bound=Predictor)

_UNCALIBRATED_SLOPE = 2.0  # scores of ±1 then give about 0.9 and 0.1
_NOTED_LENGTHS = (150, 500, 5000, 50_000)  # a read, a paragraph, a few pages and a chapter or a contig
_PLAIN_GAIN = 0.2  # in score: what it takes for one strand to win, where a few items are all the evidence
_FEWEST_NOTED = 30  # pieces within a factor of 2 of such a length


class OutOfFold(NamedTuple):
    """What each of some training items got from fits that had not seen it."""

    items: Indices
    answers: Floats  # log-probabilities of classes, log-odds of labels, or values
    folds: Indices
    n_groups: int


class Trained(NamedTuple, Generic[P]):
    predictor: P
    score: float | None  # on held-out items
    recipe_scores: dict[str, float]
    out_of_fold: OutOfFold | None = None


def train_classifier(
    problem: Problem, request: Request, labels: Array, log_priors: Floats, lineage: bool
) -> Trained[ClassPredictor]:
    """`log_priors` serve only where too little can be held out to calibrate."""
    problem, mixture, scorer = _mixed(problem, request)
    if mixture.weighting is None:
        log.warning(
            "Could not calibrate the probabilities: that takes two classes with two distinct examples "
            "(or groups) each. They rank the classes, but are not frequencies"
        )
        calibration = Calibration(_UNCALIBRATED_SLOPE, log_priors)
    else:
        calibration = Calibration(1.0, mixture.weighting.offsets)
    predictor = ClassPredictor(
        scorer=scorer,
        both_strands=mixture.reads_both_strands,
        classes=labels,
        calibration=calibration,
        calibrated=mixture.weighting is not None,
        held_out=fit_decisions(problem, mixture, scorer, calibration, labels.tolist() if lineage else None),
    )
    return _trained(predictor, problem, mixture, "accuracy")


def train_labeller(problem: Problem, request: Request, labels: Array) -> Trained[LabelSetPredictor]:
    """For items with several labels."""
    problem, mixture, scorer = _mixed(problem, request)
    assert problem.label_sets is not None
    offsets = thresholds = np.zeros(len(labels))
    slopes = np.ones(len(labels))
    if mixture.weighting and mixture.validation:
        offsets = mixture.weighting.offsets
        slopes *= mixture.weighting.slopes
        thresholds = label_thresholds(
            mixture.validation.answers, problem.label_sets[mixture.validation.asked]
        )
    predictor = LabelSetPredictor(
        scorer=scorer,
        both_strands=mixture.reads_both_strands,
        classes=labels,
        slopes=slopes,
        offsets=offsets,
        thresholds=thresholds,
        calibrated=mixture.weighting is not None,
    )
    return _trained(predictor, problem, mixture, "micro F1")


def train_regressor(problem: Problem, request: Request) -> Trained[ValuePredictor]:
    problem, mixture, scorer = _mixed(problem, request)
    predictor = ValuePredictor(scorer=scorer, both_strands=mixture.reads_both_strands)
    return _trained(predictor, problem, mixture, "R²")


def _mixed(problem: Problem, request: Request) -> tuple[Problem, Mixture, WeightedSum]:
    """The problem as it was learned, and the weighted recipes, with notes of what was chosen."""
    problem, mixture = _mixture_on_strands(with_relatives_together(problem), request)
    weighting = mixture.weighting
    shares = np.ones(1) if weighting is None else weighting.shares
    members = [
        Member(candidate.recipe, fitted.scorer, share, candidate.reads_plain_spelling)
        for (candidate, fitted), share in zip(mixture.members, shares.tolist(), strict=True)
    ]
    if weighting is None:
        scorer = WeightedSum(members, np.ones(1), np.ones((1, 1)))
    else:
        scorer = WeightedSum(members, weighting.lengths, weighting.weights, judges_of(problem, mixture))
    if problem.items.alphabet.traits.stranded and request.both_strands is None:
        if mixture.reads_both_strands:
            log.info(f"Strands: both (change it with {either('both_strands=False', '--one-strand')})")
        else:
            why = ", which validated clearly better" if mixture.members[0].candidate.is_other_strand else ""
            log.info(f"Strands: only the one given{why} (change it with {option('both_strands', True)})")
    return problem, mixture, scorer


def _mixture_on_strands(problem: Problem, request: Request) -> tuple[Problem, Mixture]:
    """A method, a kernel or a model that reads one strand of DNA is tried on both too, as the recipes are."""
    learned, candidates = prepared(problem, request)
    is_open = problem.items.alphabet.traits.stranded and request.both_strands is None
    if not is_open or any(candidate.both_strands or candidate.is_other_strand for candidate in candidates):
        return learned, mix(learned, candidates)
    with quietly():
        _, on_both = prepared(problem, replace(request, both_strands=True))
    if learned.is_cut:  # pieces all come from the strand that was given, and reads will not
        return learned, mix(learned, on_both)
    on_one = [candidate._replace(is_other_strand=True) for candidate in candidates]
    if learned.n_tested >= FEWEST_TO_CHOOSE:
        return learned, mix(learned, on_both + on_one)
    both = mix(learned, on_both)
    one = mix(learned, on_one)
    if both.validation is None or one.validation is None:
        return learned, both
    gain = one.validation.score(learned) - both.validation.score(learned)
    return learned, one if gain >= _PLAIN_GAIN else both


def _trained(predictor: P, problem: Problem, mixture: Mixture, score_name: str) -> Trained[P]:
    members = predictor.scorer.members
    if len(members) > 1:
        log.info("Weights: %s", ", ".join(f"{member.name} {member.share:.2f}" for member in members))
    if keepers := [member.name for member in members if keeps_references(member.scorer)]:
        log.info(f"The model holds its training sequences, or stretches of them, for {' and '.join(keepers)}")
    if mixture.validation is None:
        log.info(f"Recipe: {predictor.recipe}; too few distinct items to cross-validate")
        return Trained(predictor, None, mixture.scores)
    validation = mixture.validation.of_whole_items(problem)
    score = validation.score(problem)
    pin = f" (pin it with {option('recipe', predictor.recipe)})" if len(mixture.scores) > len(members) else ""
    log.info(
        f"Recipe: {predictor.recipe}; cross-validated {score_name} {score:.3f}, "
        f"where guessing gives {validation.score_of_guessing(problem):.3f}{pin}"
    )
    if problem.pieces is not None:
        _note_lengths(problem, mixture.validation)
    return Trained(predictor, score, mixture.scores, _out_of_fold(problem, validation))


def _note_lengths(problem: Problem, validation: Validation) -> None:
    lengths = problem.questions.lengths[validation.asked]
    figures = []
    for length in _NOTED_LENGTHS:
        is_near = np.abs(np.log2(lengths / length)) <= 1
        if is_near.sum() >= _FEWEST_NOTED:
            accuracy = Validation(validation.asked[is_near], validation.answers[is_near]).score(problem)
            figures.append(f"{accuracy:.0%} at about {length:,} symbols")
    if figures:
        log.info("Test pieces are labelled rightly for %s", ", ".join(figures))


def _out_of_fold(problem: Problem, validation: Validation) -> OutOfFold:
    fold_of = np.zeros(len(problem.questions), np.int64)
    for number, fold in enumerate(problem.folds):
        fold_of[fold.asked] = number
    items = validation.asked if problem.pieces is None else problem.pieces.whole_of[validation.asked]
    is_whole = items >= 0
    return OutOfFold(
        items[is_whole],
        validation.answers[is_whole],
        fold_of[validation.asked[is_whole]],
        len(np.unique(problem.groups)),
    )
