"""What a fit leaves: a scorer, and all that turns its scores into labels, values and decisions."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ctxtree._support.arrays import Array, Floats
from ctxtree._support.checks import check_number
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree._support.types import Label, Sequences
from ctxtree._support.wording import option
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.strangers import encoded_for_model
from ctxtree.decisions.held_out import HeldOut
from ctxtree.decisions.lineage import Lineages
from ctxtree.errors import InputError
from ctxtree.features.weights import WeightTree
from ctxtree.scoring.calibration import Calibration, by_class, log_odds_of
from ctxtree.scoring.likeness import likeness_of
from ctxtree.scoring.linear_form import LinearForm
from ctxtree.scoring.scorer import Scorer

# Stored numbers past these could overflow a probability.
_LARGEST_SLOPE = 1e50
_LARGEST_OFFSET = 1e6


@dataclass(frozen=True, eq=False, kw_only=True)
class Predictor(ABC):
    scorer: Scorer
    recipe: str
    both_strands: bool
    n_jobs: int | None = -1  # belongs to a run, and is not stored

    @property
    def alphabet(self) -> Alphabet:
        return self.scorer.alphabet

    def with_threads(self, n_jobs: int | None) -> Self:
        return self if n_jobs == self.n_jobs else replace(self, n_jobs=n_jobs)

    def encode(self, X: Sequences) -> Encoded:
        return encoded_for_model(self.alphabet, X)

    def scores(self, X: Sequences) -> Floats:
        """The scorer's raw scores."""
        return self.scorer.scores(self.encode(X), self.n_jobs)

    @property
    @abstractmethod
    def outcomes(self) -> list[Label]:
        """What an explanation sets against each other."""

    @abstractmethod
    def outcome_scores(self, X: Sequences) -> Floats:
        """A column for each of `outcomes`. Two columns differ by the lead of one over the other."""

    @abstractmethod
    def linear_form(self, contrast: Floats) -> LinearForm | None:
        """`outcome_scores @ contrast` as a function of cells, if it is linear. `contrast` adds up to 0."""

    def _state(self) -> State:
        return {"scorer": self.scorer, "recipe": self.recipe, "both_strands": self.both_strands}


@stored_as("ValuePredictor")
@dataclass(frozen=True, eq=False, kw_only=True)
class ValuePredictor(Predictor):
    """Predicts a number, which explanations take as the lead of "higher" over "lower"."""

    def values(self, X: Sequences) -> Floats:
        return self.scores(X)[:, 0]

    @property
    def outcomes(self) -> list[Label]:
        return ["lower", "higher"]

    def outcome_scores(self, X: Sequences) -> Floats:
        return _against_zero(self.values(X))

    def linear_form(self, contrast: Floats) -> LinearForm | None:
        return LinearForm(self.scorer, contrast[1:], 0.0) if isinstance(self.scorer, WeightTree) else None

    @classmethod
    def _from_state(cls, state: State) -> Self:
        scorer = _stored_scorer(state)
        expect(scorer.n_outputs == 1, "it is no regressor")
        return cls(scorer=scorer, recipe=str(state["recipe"]), both_strands=bool(state["both_strands"]))


@stored_as("ClassPredictor")
@dataclass(frozen=True, eq=False, kw_only=True)
class ClassPredictor(Predictor):
    """Gives each item one of `classes`."""

    classes: Array
    calibration: Calibration
    calibrated: bool  # whether the calibration was fitted to held-out items
    held_out: HeldOut | None  # the first release kept none

    def log_probabilities(self, X: Sequences) -> Floats:
        return self.calibration.log_probabilities(self.scores(X))

    def probabilities(self, X: Sequences) -> Floats:
        return np.exp(self.log_probabilities(X))

    def log_odds(self, X: Sequences) -> Floats:
        return log_odds_of(self.log_probabilities(X))

    def typicality(self, X: Sequences) -> Floats:
        """The p-value of each item within its likeliest class."""
        typicality = self.required_held_out().required_typicality()
        items = self.encode(X)
        scores = self.scores(items)
        likeliest = self.calibration.log_probabilities(scores).argmax(axis=1)
        likeness = likeness_of(self.scorer, items, scores, self.n_jobs)
        return typicality.p_values(items, likeness, likeliest, self.n_jobs)

    @property
    def lineages(self) -> Lineages | None:
        return None if self.held_out is None else self.held_out.lineages

    def sure_lineages(self, X: Sequences, confidence: float) -> tuple[Array, Floats]:
        """Each item's lineage, as deep as this confidence reaches, and how sure its last rank is."""
        lineages = self.required_held_out().lineages
        if lineages is None:
            raise InputError(f"this classifier was not trained with {option('lineage', True)}")
        items = self.encode(X)
        confidence = check_number("confidence", confidence, 0, 1)
        scores = self.scores(items)
        logs = self.calibration.log_probabilities(scores)
        is_needed = lineages.coefficients.any()  # and otherwise it is not worth a second pass
        likeness = likeness_of(self.scorer, items, scores, self.n_jobs) if is_needed else scores
        confidences = lineages.confidences(logs, by_class(scores), likeness, items.lengths)
        return lineages.cut(logs.argmax(axis=1), confidences, confidence)

    def required_held_out(self) -> HeldOut:
        if self.held_out is None:
            raise InputError(
                "this model was saved by ctxtree 0.1.0, which kept no held-out scores: "
                "train it again for this"
            )
        return self.held_out

    @property
    def outcomes(self) -> list[Label]:
        return list(self.classes.tolist())

    def outcome_scores(self, X: Sequences) -> Floats:
        logs = self.log_probabilities(X)
        return _against_zero(logs[:, 1] - logs[:, 0]) if len(self.classes) == 2 else logs

    def linear_form(self, contrast: Floats) -> LinearForm | None:
        if not isinstance(self.scorer, WeightTree):
            return None
        slope, offsets = self.calibration
        shares = contrast[1:] if self.scorer.n_outputs == 1 else contrast
        return LinearForm(self.scorer, slope * shares, float(offsets @ contrast))

    def _state(self) -> State:
        return super()._state() | {
            "classes": self.classes,
            "calibrated": self.calibrated,
            "slope": self.calibration.slope,
            "offsets": self.calibration.offsets,
            "held_out": self.held_out,
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        scorer = _stored_scorer(state)
        classes = state["classes"]
        expect(
            isinstance(classes, np.ndarray) and classes.ndim == 1 and len(classes) > 1, "it has no classes"
        )
        expect(max(scorer.n_outputs, 2) == len(classes), "its scores do not match its classes")
        held_out = state["held_out"]
        expect(
            held_out is None
            or (isinstance(held_out, HeldOut) and held_out.suits(len(classes), scorer.alphabet)),
            "its held-out scores do not match it",
        )
        calibration = Calibration(
            check_number("slope", state["slope"], 0, _LARGEST_SLOPE),
            stored_array(state["offsets"], np.float64, (len(classes),), -_LARGEST_OFFSET, _LARGEST_OFFSET),
        )
        return cls(
            scorer=scorer,
            recipe=str(state["recipe"]),
            both_strands=bool(state["both_strands"]),
            classes=classes,
            calibration=calibration,
            calibrated=bool(state["calibrated"]),
            held_out=held_out,
        )


def _stored_scorer(state: State) -> Scorer:
    scorer: Scorer = state["scorer"]
    expect(isinstance(scorer, Scorer), "it has no fit")
    return scorer


def _against_zero(leads: Floats) -> Floats:
    return np.stack([np.zeros_like(leads), leads], axis=1)
