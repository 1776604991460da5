"""Labels from the nearest hits in an index of the training items."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ctxtree._support.arrays import Flags, Floats, Indices
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree._support.threads import map_threads
from ctxtree.counting.windows import counted_positions, refuse_short
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.scoring.likeness import above_mean
from ctxtree.searching.index.aligning import AligningIndex

_HITS = 10  # weaker hits seldom change which class leads
_WEAKEST = 4.0  # the logarithm of the E-value at which a hit says nothing


@stored_as("NearestHits")
@dataclass(frozen=True, eq=False)
class NearestHits:
    index: AligningIndex
    classes: Indices

    @property
    def alphabet(self) -> Alphabet:
        return self.index.alphabet

    @property
    def n_outputs(self) -> int:
        return int(self.classes.max()) + 1

    def scores(self, items: Encoded, n_jobs: int | None = -1) -> Floats:
        refuse_short(items, counted_positions(items, 0, "pad"), "pad")
        one_by_one = (items.slice(number, number + 1) for number in range(len(items)))
        return np.array(list(map_threads(self.scores_of, one_by_one, n_jobs)))

    def scores_of(self, item: Encoded, hidden: Flags | None = None) -> Floats:
        """Each class's evidence, on a scale at which weak hits and strong ones both tell classes apart."""
        hits = self.index.hits(item, _HITS, hidden)
        evidence = np.full(self.n_outputs, -_WEAKEST)
        np.logaddexp.at(evidence, self.classes[hits.items], -hits.log_evalues)
        return np.asarray(np.sqrt(1 + evidence + _WEAKEST))

    def likeness(self, items: Encoded, scores: Floats) -> Floats:
        return above_mean(scores)

    def _state(self) -> State:
        return {"index": self.index, "classes": self.classes}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        index = state["index"]
        expect(isinstance(index, AligningIndex), "it has no index")
        return cls(index, stored_array(state["classes"], np.int64, (len(index),), 0, len(index)))
