"""What a classifier keeps of its held-out items, to turn scores into decisions."""

from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ctxtree._support.arrays import Floats
from ctxtree._support.checks import check_integer
from ctxtree._support.state import State, expect, stored_as
from ctxtree._support.wording import option
from ctxtree.data.alphabet import Alphabet
from ctxtree.decisions.lineage import Lineages
from ctxtree.decisions.thresholds import stored_thresholds, threshold_at, thresholds_of
from ctxtree.decisions.typicality import Typicality
from ctxtree.errors import InputError
from ctxtree.scoring.calibration import log_odds_of
from ctxtree.training.problem import Problem, Validation


@stored_as("HeldOut")
@dataclass(frozen=True, eq=False)
class HeldOut:
    usual_length: int  # of the training items
    typicality: Typicality | None
    thresholds: Floats | None
    lineages: Lineages | None

    @classmethod
    def of(
        cls,
        problem: Problem,
        scorer: Any,
        validation: Validation | None,
        both_strands: bool,
        lineages: list[str] | None,
    ) -> Self:
        typicality = thresholds = telling = None
        if validation and (trials := validation.trials) and (calibration := validation.calibration):
            typicality = Typicality.of(problem, scorer, trials, calibration, both_strands)
            thresholds = thresholds_of(
                log_odds_of(calibration.log_probabilities(trials.scores)), problem.classes[trials.rows]
            )
            telling = None if typicality.compositions else trials
        ranks = None if lineages is None else Lineages.of(lineages, problem.classes, telling)
        return cls(max(int(np.median(problem.items.lengths)), 1), typicality, thresholds, ranks)

    def required_typicality(self) -> Typicality:
        if self.typicality is None:
            raise InputError(
                "no training item could be held out, and this needs some: train on more, or with "
                f"{option('chunk')}"
            )
        return self.typicality

    def threshold(self, number: int, rate: float) -> float:
        """The log-odds of a class that this share of items of other classes reach."""
        self.required_typicality()
        return threshold_at(cast(Floats, self.thresholds)[number], rate)

    def suits(self, n_classes: int, alphabet: Alphabet) -> bool:
        compositions = self.typicality and self.typicality.compositions
        tables: tuple[Any, ...] = (
            self.thresholds,
            self.lineages and self.lineages.sizes,
            compositions and compositions.means,
        )
        return all(own is None or len(own) == n_classes for own in tables) and (
            not compositions or compositions.vectors.alphabet == alphabet
        )

    def _state(self) -> State:
        return {
            name: getattr(self, name) for name in ("usual_length", "typicality", "thresholds", "lineages")
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        typicality, lineages = state["typicality"], state["lineages"]
        expect(
            isinstance(typicality, Typicality | None) and isinstance(lineages, Lineages | None),
            "it has no held-out items",
        )
        thresholds = typicality and stored_thresholds(state["thresholds"])
        return cls(check_integer("length", state["usual_length"], 1), typicality, thresholds, lineages)


def held_out_of(classifier: Any) -> HeldOut:
    check_is_fitted(classifier)
    if getattr(classifier, "_held_out", None) is None:
        raise InputError(
            "this model was saved by ctxtree 0.1.0, which kept no held-out scores: train it again for this"
        )
    return cast(HeldOut, classifier._held_out)
