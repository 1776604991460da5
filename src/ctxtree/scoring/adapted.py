"""A kernel machine or class models, with what is done to items before they see them."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree._support.state import State, expect, stored_as
from ctxtree.counting.strands import with_both_strands
from ctxtree.data.alphabet import BREAK, Alphabet, Encoded, Special
from ctxtree.data.short_items import run_on_usable
from ctxtree.kernel.machine import KernelScorer
from ctxtree.scoring.class_models import ClassModels
from ctxtree.scoring.scorer import Scorer


@stored_as("Adapted")
@dataclass(frozen=True, eq=False)
class Adapted:
    scorer: Scorer
    both_strands: bool = False
    # Unseen tokens would pool into one heavy symbol, which validation never met.
    hides_unseen: bool = False

    @property
    def alphabet(self) -> Alphabet:
        return self.scorer.alphabet

    @property
    def n_outputs(self) -> int:
        return self.scorer.n_outputs

    def scores(self, items: Encoded, n_jobs: int | None = -1) -> Floats:
        if self.hides_unseen and isinstance(self.scorer, KernelScorer):
            return _scores_without_unseen(self.scorer, items, n_jobs)
        return self.scorer.scores(with_both_strands(items) if self.both_strands else items, n_jobs)

    def _state(self) -> State:
        return {"scorer": self.scorer, "both_strands": self.both_strands, "hides_unseen": self.hides_unseen}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        scorer = state["scorer"]
        expect(isinstance(scorer, KernelScorer | ClassModels), "it has no fit")
        expect(scorer.alphabet.traits.stranded or not state["both_strands"], "it has no strands")
        return cls(scorer, bool(state["both_strands"]), bool(state["hides_unseen"]))


def _scores_without_unseen(machine: KernelScorer, items: Encoded, n_jobs: int | None) -> Floats:
    machine.kernel.refuse_short(items)
    unseen = items.codes == items.alphabet.code_of.get(Special.UNSEEN)
    hidden = replace(items, codes=np.where(unseen, np.int32(BREAK), items.codes), ids=None)
    scores, kept = run_on_usable(partial(machine.scores, n_jobs=n_jobs), hidden, skip=True, warn=False)
    # An item with nothing known is as far from one class as from another.
    result = np.tile(machine.intercepts, (len(items), 1))
    result[kept] = scores
    return result
