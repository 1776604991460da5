"""What a fit leaves: a scorer, and all that turns its scores into labels, values and decisions."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ctxtree._support.arrays import Array, Flags, Floats
from ctxtree._support.checks import check_number
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree._support.types import Label, Sequences
from ctxtree._support.wording import option
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.strangers import encoded_for_model
from ctxtree.decisions.held_out import HeldOut
from ctxtree.decisions.lineage import Lineages, ScoredLineages
from ctxtree.decisions.nearest_lineages import NearestLineages
from ctxtree.errors import InputError
from ctxtree.scoring.calibration import Calibration, by_class, log_odds_of
from ctxtree.scoring.likeness import Judged, judged
from ctxtree.scoring.linear_form import LinearForm
from ctxtree.scoring.weighted import WeightedSum

# Stored numbers past these could overflow a probability.
_LARGEST_SLOPE = 1e50
_LARGEST_OFFSET = 1e6
RECIPE_JOINER = "+"
_ABSENT = "(none)"


@dataclass(frozen=True, eq=False, kw_only=True)
class Predictor(ABC):
    scorer: WeightedSum
    both_strands: bool
    n_jobs: int | None = -1  # belongs to a run, and is not stored

    @property
    def alphabet(self) -> Alphabet:
        return self.scorer.alphabet

    @property
    def recipe(self) -> str:
        """The name of the whole."""
        return RECIPE_JOINER.join(member.name for member in self.scorer.members)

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
    def _in_outputs(self, contrast: Floats) -> tuple[Floats, float]:
        """The shares of the scorer's outputs in `outcome_scores @ contrast`, and the constant."""

    def likeliest(self, scores: Floats) -> int:
        """The outcome to explain unless another is asked for, given an item's `outcome_scores`."""
        return int(scores.argmax())

    def rival_of(self, chosen: int, scores: Floats) -> int:
        """The outcome that an explanation sets this one against, given an item's `outcome_scores`."""
        return next(int(other) for other in np.argsort(-scores, kind="stable") if other != chosen)

    def against_rest(self, chosen: int) -> Floats:
        """The contrast of one outcome with the others, whatever the item."""
        n_outcomes = len(self.outcomes)
        return np.where(np.arange(n_outcomes) == chosen, 1, -1 / (n_outcomes - 1))

    def contributions(self, item: Encoded, contrast: Floats) -> tuple[Floats, float] | None:
        """Each position's part in `outcome_scores @ contrast`, and the rest; None unless that is exact.

        A contrast adds up to 0.
        """
        if not self.scorer.is_additive:
            return None
        shares, constant = self._in_outputs(contrast)
        weights, rest = self.scorer.contributions(item, shares)
        return weights, rest + constant

    def linear_forms(self, contrast: Floats) -> list[LinearForm]:
        """What trees of weights give of `outcome_scores @ contrast`, for an item of middling length."""
        return self.scorer.linear_forms(self._in_outputs(contrast)[0], int(np.median(self.scorer.lengths)))

    def _state(self) -> State:
        return {"scorer": self.scorer, "both_strands": self.both_strands}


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

    def likeliest(self, scores: Floats) -> int:
        return self.outcomes.index("higher")

    def _in_outputs(self, contrast: Floats) -> tuple[Floats, float]:
        return contrast[1:], 0.0

    @classmethod
    def _from_state(cls, state: State) -> Self:
        scorer = _stored_scorer(state)
        expect(scorer.n_outputs == 1, "it is no regressor")
        return cls(scorer=scorer, both_strands=bool(state["both_strands"]))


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
        self.required_held_out().required_typicality()  # before the work
        return self.typicality_of(self.judge(X))

    def judge(self, X: Sequences) -> Judged:
        """The scores and the likeness, which labels, lineages and typicality can then share."""
        return judged(self.scorer, self.encode(X), self.n_jobs)

    def typicality_of(self, found: Judged) -> Floats:
        typicality = self.required_held_out().required_typicality()
        likeliest = self.calibration.log_probabilities(found.scores).argmax(axis=1)
        return typicality.p_values(found.items, found.likeness, likeliest, self.n_jobs)

    @property
    def lineages(self) -> Lineages | NearestLineages | None:
        return None if self.held_out is None else self.held_out.lineages

    def sure_lineages(
        self, X: Sequences, confidence: float, found: Judged | None = None
    ) -> tuple[Array, Floats]:
        """Each item's lineage, as deep as this confidence reaches, and how sure its last rank is.

        `found` is what `judge` gave for X, if it has been asked.
        """
        lineages = self.required_held_out().lineages
        if lineages is None:
            raise InputError(f"this classifier was not trained with {option('lineage', True)}")
        confidence = check_number("confidence", confidence, 0, 1)
        items = self.encode(X)
        if isinstance(lineages, NearestLineages):
            return lineages.named(items, confidence, self.n_jobs)
        found = found or self.judge(items)
        logs = self.calibration.log_probabilities(found.scores)
        names, confidences = lineages.named(
            logs, by_class(found.scores), found.likeness, found.items.lengths, confidence
        )
        typicality = self.required_held_out().typicality
        # Scores that compare the classes cannot tell that a molecule is of none. Its composition can.
        is_unguarded = isinstance(lineages, ScoredLineages) and lineages.least_likeness is None
        if is_unguarded and typicality is not None and self.alphabet.traits.molecular:
            is_foreign = self.typicality_of(found) <= typicality.least
            names[is_foreign] = None
            confidences[is_foreign] = 0
        return names, confidences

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

    def _in_outputs(self, contrast: Floats) -> tuple[Floats, float]:
        slope, offsets = self.calibration
        shares = contrast[1:] if self.scorer.n_outputs == 1 else contrast
        return slope * shares, float(offsets @ contrast)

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
            both_strands=bool(state["both_strands"]),
            classes=classes,
            calibration=calibration,
            calibrated=bool(state["calibrated"]),
            held_out=held_out,
        )


@stored_as("LabelSetPredictor")
@dataclass(frozen=True, eq=False, kw_only=True)
class LabelSetPredictor(Predictor):
    """Gives each item every one of `classes` whose log-odds reach its threshold."""

    classes: Array
    slopes: Floats
    offsets: Floats
    thresholds: Floats
    calibrated: bool
    separator: str | None = None  # that joins an item's labels, if they were read so

    def log_odds(self, X: Sequences) -> Floats:
        return self.slopes * self.scores(X) + self.offsets

    def log_probabilities(self, X: Sequences) -> Floats:
        return np.asarray(-np.logaddexp(0, -self.log_odds(X)))

    def probabilities(self, X: Sequences) -> Floats:
        return np.exp(self.log_probabilities(X))

    def label_sets(self, X: Sequences) -> Flags:
        return self.log_odds(X) >= self.thresholds

    @property
    def outcomes(self) -> list[Label]:
        """Each label is explained against the last outcome, its absence."""
        return [*self.classes.tolist(), _ABSENT]

    def outcome_scores(self, X: Sequences) -> Floats:
        return np.pad(self.log_odds(X), [(0, 0), (0, 1)])

    def likeliest(self, scores: Floats) -> int:
        return int(np.argmax(scores[:-1] - self.thresholds))

    def rival_of(self, chosen: int, scores: Floats) -> int:
        return len(self.classes) if chosen < len(self.classes) else super().rival_of(chosen, scores)

    def against_rest(self, chosen: int) -> Floats:
        contrast = np.zeros(len(self.classes) + 1)
        contrast[chosen] += 1
        contrast[-1] -= 1
        return contrast

    def _in_outputs(self, contrast: Floats) -> tuple[Floats, float]:
        return self.slopes * contrast[:-1], float(self.offsets @ contrast[:-1])

    def _state(self) -> State:
        return super()._state() | {
            "classes": self.classes,
            "slopes": self.slopes,
            "offsets": self.offsets,
            "thresholds": self.thresholds,
            "calibrated": self.calibrated,
            "separator": self.separator,
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        scorer = _stored_scorer(state)
        shape = (scorer.n_outputs,)
        expect(
            isinstance(state["classes"], np.ndarray) and state["classes"].shape == shape, "it has no labels"
        )
        return cls(
            scorer=scorer,
            both_strands=bool(state["both_strands"]),
            classes=state["classes"],
            slopes=stored_array(state["slopes"], np.float64, shape, 0, _LARGEST_SLOPE),
            offsets=stored_array(state["offsets"], np.float64, shape, -_LARGEST_OFFSET, _LARGEST_OFFSET),
            thresholds=stored_array(state["thresholds"], np.float64, shape),
            calibrated=bool(state["calibrated"]),
            separator=None if state["separator"] is None else str(state["separator"]),
        )


def _stored_scorer(state: State) -> WeightedSum:
    scorer: WeightedSum = state["scorer"]
    expect(isinstance(scorer, WeightedSum), "it has no fit")
    return scorer


def _against_zero(leads: Floats) -> Floats:
    return np.stack([np.zeros_like(leads), leads], axis=1)
