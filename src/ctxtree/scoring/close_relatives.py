"""A protein with a sure homologue among the training items is probably of that one's class."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.state import State, expect, stored_array, stored_as, stored_coefficients
from ctxtree._support.types import SparseMatrix
from ctxtree.data.alphabet import Encoded
from ctxtree.features.parts import Part
from ctxtree.features.vectors import Vectors
from ctxtree.scoring.local_alignment import aligned_part, evidence_in, local_scores

# Stored coefficients depend on these.
_SEEDS = Part(((1, 2, 3), (1, 3, 4), (1, 2, 4), (2, 3, 5)), values="presence", idf=1.0)
_MOST_SEEDS = 2**21
_SHORTLISTED = 32  # references that share most seeds with an item, and are aligned with it
_SURE, _CERTAIN = 10.0, 20.0  # minus the logarithm of an E-value, at which a hit starts and stops to count

_BATCH = 256  # items whose shared seeds with every reference are held at once


@stored_as("CloseRelatives")
@dataclass(frozen=True, eq=False)
class CloseRelatives:
    """Scores are `the sureness of each class's best hit, from 0 to 1 @ coefficients`."""

    references: Encoded  # as `aligned_part` gives them
    classes: Indices
    coefficients: Floats  # (classes, outputs)

    def scores(self, items: Encoded) -> Floats:
        """The items are as `aligned_part` gives them."""
        best = np.zeros((len(items), len(self.coefficients)))
        for first in range(0, len(items), _BATCH):
            batch = items.slice(first, first + _BATCH)
            shared = (self._seeds.matrix(batch) @ self._seeds_of_references).toarray()
            shortlists = np.argsort(-shared, axis=1, kind="stable")[:, :_SHORTLISTED]
            for row, shortlist in enumerate(shortlists):
                pair = batch.slice(row, row + 1), self.references.take(shortlist)
                [evidence] = evidence_in(local_scores(*pair, 1), *pair)
                np.maximum.at(best[first + row], self.classes[shortlist], evidence)
        return np.asarray(np.clip((best - _SURE) / (_CERTAIN - _SURE), 0, 1) @ self.coefficients)

    @cached_property
    def _seeds(self) -> Vectors:
        return Vectors.of([_SEEDS], self.references, _MOST_SEEDS, 1)

    @cached_property
    def _seeds_of_references(self) -> SparseMatrix:
        return self._seeds.matrix(self.references).T.tocsr()

    def _state(self) -> State:
        return {"references": self.references, "classes": self.classes, "coefficients": self.coefficients}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        references = state["references"]
        expect(isinstance(references, Encoded) and len(references), "it has no references")
        coefficients = stored_coefficients(state["coefficients"], (None, None))
        classes = stored_array(state["classes"], np.int64, (len(references),), 0, len(coefficients) - 1)
        return cls(aligned_part(references), classes, coefficients)
