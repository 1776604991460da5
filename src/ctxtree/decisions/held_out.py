"""What a classifier keeps of its held-out items, to turn scores into decisions."""

from dataclasses import dataclass
from typing import Self

from ctxtree._support.arrays import Floats
from ctxtree._support.checks import check_integer
from ctxtree._support.state import State, expect, stored_as
from ctxtree._support.wording import option
from ctxtree.data.alphabet import Alphabet
from ctxtree.decisions.lineage import Lineages
from ctxtree.decisions.nearest_lineages import NearestLineages
from ctxtree.decisions.thresholds import stored_thresholds, threshold_at
from ctxtree.decisions.typicality import Typicality
from ctxtree.errors import InputError


@stored_as("HeldOut")
@dataclass(frozen=True, eq=False)
class HeldOut:
    usual_length: int  # of the training items
    typicality: Typicality | None
    thresholds: Floats | None
    lineages: Lineages | NearestLineages | None

    def required_typicality(self) -> Typicality:
        if self.typicality is None:
            raise _none_held_out()
        return self.typicality

    def threshold(self, number: int, rate: float) -> float:
        """The log-odds of a class that this share of items of other classes reach."""
        if self.thresholds is None:
            raise _none_held_out()
        return threshold_at(self.thresholds[number], rate)

    def suits(self, n_classes: int, alphabet: Alphabet) -> bool:
        if self.thresholds is not None and len(self.thresholds) != n_classes:
            return False
        if self.lineages is not None and len(self.lineages.labels) != n_classes:
            return False
        if isinstance(self.lineages, NearestLineages) and not alphabet.traits.stranded:
            return False
        if self.typicality is None or self.typicality.compositions is None:
            return True
        compositions = self.typicality.compositions
        return len(compositions.means) == n_classes and compositions.vectors.alphabet == alphabet

    def _state(self) -> State:
        return {
            "usual_length": self.usual_length,
            "typicality": self.typicality,
            "thresholds": self.thresholds,
            "lineages": self.lineages,
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        typicality = state["typicality"]
        lineages = state["lineages"]
        expect(
            isinstance(typicality, Typicality | None)
            and isinstance(lineages, Lineages | NearestLineages | None),
            "it has no held-out items",
        )
        thresholds = None if typicality is None else stored_thresholds(state["thresholds"])
        return cls(check_integer("length", state["usual_length"], 1), typicality, thresholds, lineages)


def _none_held_out() -> InputError:
    return InputError(
        f"no training item could be held out, and this needs some: train on more, or with {option('chunk')}"
    )
