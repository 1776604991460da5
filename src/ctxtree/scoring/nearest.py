"""Labels from the nearest hits in an index of the training items."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ctxtree._support.arrays import Flags, Floats, Indices
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree._support.threads import map_threads
from ctxtree.counting.windows import counted_positions, refuse_short
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.splits import held_out
from ctxtree.searching.index.aligning import AligningIndex
from ctxtree.training.problem import Fitted, Problem

_HITS, _TESTED_ITEMS = 10, 400
_WEAKEST = 4.0  # the logarithm of the E-value at which a hit says nothing


@stored_as("NearestHits")
@dataclass(frozen=True, eq=False)
class NearestHits:
    index: AligningIndex
    classes: Indices
    kernel = None

    @property
    def alphabet(self) -> Alphabet:
        return self.index.alphabet

    @property
    def n_outputs(self) -> int:
        return int(self.classes.max()) + 1

    def scores(self, items: Encoded, n_jobs: int | None = -1) -> Floats:
        refuse_short(items, counted_positions(items, 0, "pad"), "pad")
        return np.array(
            list(map_threads(lambda at: self.scores_of(items.slice(at, at + 1)), range(len(items)), n_jobs))
        )

    def scores_of(self, item: Encoded, hidden: Flags | None = None) -> Floats:
        """Each class's evidence, on a scale at which weak hits and strong ones both tell classes apart."""
        hits, evidence = self.index.hits(item, _HITS, hidden), np.full(self.n_outputs, -_WEAKEST)
        np.logaddexp.at(evidence, self.classes[hits.items], -hits.log_evalues)
        return np.asarray(np.sqrt(1 + evidence + _WEAKEST))

    def _state(self) -> State:
        return {"index": self.index, "classes": self.classes}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        expect(isinstance(index := state["index"], AligningIndex), "it has no index")
        return cls(index, stored_array(state["classes"], np.int64, (len(index),), 0, len(index)))


def fit_nearest(problem: Problem) -> Fitted:
    """Each tested item is searched for with its own group hidden."""
    scorer, groups = NearestHits(AligningIndex.of(problem.items), problem.classes), problem.groups
    rows = np.sort(problem.random().permutation(held_out(problem.folds()))[:_TESTED_ITEMS])
    scores = map_threads(
        lambda at: scorer.scores_of(problem.items.slice(at, at + 1), groups == groups[at]),
        rows.tolist(),
        problem.n_jobs,
    )
    return Fitted(scorer, problem.validate(rows, np.array(list(scores))) if len(rows) else None)
