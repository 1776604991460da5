"""From a problem and a request to a Predictor."""

from typing import Generic, NamedTuple, TypeVar

from ctxtree._support.arrays import Array, Floats
from ctxtree._support.progress import log
from ctxtree._support.wording import either, option
from ctxtree.scoring.calibration import Calibration
from ctxtree.scoring.predictor import ClassPredictor, Predictor, ValuePredictor
from ctxtree.training.candidates import candidates_for
from ctxtree.training.decisions import fit_decisions
from ctxtree.training.problem import Problem
from ctxtree.training.request import Request
from ctxtree.training.selection import Choice, choose

P = TypeVar("P", bound=Predictor)

_UNCALIBRATED_SLOPE = 2.0  # scores of ±1 then give about 0.9 and 0.1


class Trained(NamedTuple, Generic[P]):
    predictor: P
    score: float | None  # on held-out items
    recipe_scores: dict[str, float]


def train_classifier(
    problem: Problem, request: Request, labels: Array, log_priors: Floats, lineage: bool
) -> Trained[ClassPredictor]:
    """`log_priors` serve only where too little can be held out to calibrate."""
    candidate, fitted, recipe_scores = _chosen(problem, request, "accuracy")
    validation = fitted.validation
    calibration = validation.calibration if validation else None
    if calibration is None:
        log.warning(
            "Could not calibrate the probabilities: that takes two classes with two distinct examples "
            "(or groups) each. They rank the classes, but are not frequencies"
        )
    predictor = ClassPredictor(
        scorer=fitted.scorer,
        recipe=candidate.recipe,
        both_strands=candidate.both_strands,
        classes=labels,
        calibration=calibration or Calibration(_UNCALIBRATED_SLOPE, log_priors),
        calibrated=calibration is not None,
        held_out=fit_decisions(problem, fitted, candidate.both_strands, labels.tolist() if lineage else None),
    )
    return Trained(predictor, validation.score if validation else None, recipe_scores)


def train_regressor(problem: Problem, request: Request) -> Trained[ValuePredictor]:
    candidate, (scorer, validation), recipe_scores = _chosen(problem, request, "R²")
    predictor = ValuePredictor(scorer=scorer, recipe=candidate.recipe, both_strands=candidate.both_strands)
    return Trained(predictor, validation.score if validation else None, recipe_scores)


def _chosen(problem: Problem, request: Request, score_name: str) -> Choice:
    """The best candidate, with notes of what was chosen."""
    candidates = candidates_for(problem, request)
    choice = choose(problem, candidates)
    chosen = choice.candidate
    if validation := choice.fitted.validation:
        note = f"Recipe: {chosen.recipe}; cross-validated {score_name} {validation.score:.3f}"
    else:
        note = f"Recipe: {chosen.recipe}; too few distinct items to cross-validate"
    if any(candidate.recipe != chosen.recipe for candidate in candidates):
        note += f" (pin it with {option('recipe', chosen.recipe)})"
    log.info(note)
    if problem.items.alphabet.traits.stranded and request.both_strands is None:
        if chosen.both_strands:
            log.info(f"Strands: both (change it with {either('both_strands=False', '--one-strand')})")
        else:
            why = ", which validated clearly better" if chosen.needs_clear_gain else ""
            log.info(f"Strands: only the one given{why} (change it with {option('both_strands', True)})")
    return choice
