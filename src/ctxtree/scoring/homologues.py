"""Remote homology: alignments that are each too weak to be a hit, averaged over a class's references."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ctxtree._support.arrays import Array, Floats
from ctxtree._support.state import State, expect, stored_as, stored_coefficients
from ctxtree.counting.windows import counted_positions, refuse_short
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.kernel.machine import KernelScorer
from ctxtree.scoring.close_relatives import CloseRelatives
from ctxtree.scoring.local_alignment import aligned_part, evidence_in, local_scores

# Limits on minus the logarithm of an E-value. The upper one keeps a close relative from outvoting the rest.
_LEAST_EVIDENCE, _MOST_EVIDENCE = -3.0, 12.0
_BATCH = 4096  # items whose alignments are held at once


@stored_as("Homologues")
@dataclass(frozen=True, eq=False)
class Homologues:
    """Scores are `evidence of homology with the references @ coefficients`, plus those of the other two."""

    references: Encoded  # as `aligned_part` gives them
    coefficients: Floats  # (references, outputs)
    machine: KernelScorer | None = None
    relatives: CloseRelatives | None = None

    @property
    def alphabet(self) -> Alphabet:
        return self.references.alphabet

    @property
    def n_outputs(self) -> int:
        return int(self.coefficients.shape[1])

    def scores(self, items: Encoded, n_jobs: int | None = -1) -> Floats:
        refuse_short(items, counted_positions(items, 0, "pad"), "pad")
        scores = np.empty((len(items), self.n_outputs))
        for first in range(0, len(items), _BATCH):
            batch = aligned_part(items.slice(first, first + _BATCH))
            evidence = evidence_of(local_scores(batch, self.references, n_jobs), batch, self.references)
            scores[first : first + _BATCH] = evidence @ self.coefficients
            if self.relatives is not None:
                scores[first : first + _BATCH] += self.relatives.scores(batch)
        return scores if self.machine is None else scores + self.machine.scores(items, n_jobs)

    def _state(self) -> State:
        state = {"references": self.references, "coefficients": self.coefficients, "machine": self.machine}
        return state if self.relatives is None else state | {"relatives": self.relatives}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        references = state["references"]
        expect(isinstance(references, Encoded) and len(references), "it has no references")
        expect(references.alphabet.kind == "protein", "it reads no proteins")
        shape = len(references), None
        coefficients = stored_coefficients(state["coefficients"], shape)
        expect(coefficients.size, "it has no outputs")
        machine = state["machine"]
        if machine is not None:
            expect(isinstance(machine, KernelScorer), "it has no kernel")
            expect(machine.alphabet == references.alphabet, "its parts have different alphabets")
            expect(machine.n_outputs == coefficients.shape[1], "its parts do not match")
        relatives = state.get("relatives")
        if relatives is not None:
            expect(isinstance(relatives, CloseRelatives), "it has no relatives")
            expect(relatives.references.alphabet == references.alphabet, "its parts have different alphabets")
            expect(relatives.coefficients.shape[1] == coefficients.shape[1], "its parts do not match")
        return cls(aligned_part(references), coefficients, machine, relatives)


def evidence_of(scores: Array, items: Encoded, references: Encoded) -> Floats:
    """Minus the logarithm of each pair's E-value, within the limits."""
    return np.asarray(np.clip(evidence_in(scores, items, references), _LEAST_EVIDENCE, _MOST_EVIDENCE))
