"""A linear function in a kernel's space, held as support sequences and their coefficients."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.state import State, expect, stored_array, stored_as, stored_coefficients
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.kernel.definition import KernelDefinition
from ctxtree.tiles.runner import matrix

_BATCH_ENTRIES = 2**25  # cosines that are held at once
# Below this squared length, an item's direction from the centre is rounding noise.
_SHORTEST = 1e-10


@dataclass(frozen=True, eq=False)
class Centre:
    """The mean of some items in the kernel's space.

    Cosines crowd near 1 because all sequences point much the same way. Seen from their mean, and scaled
    to length 1 again, they spread out. A sample serves as the mean, so that few items must be kept.
    """

    members: Indices
    squared_length: float

    def products_and_distances(self, cosines: Floats) -> tuple[Floats, Floats]:
        """For each row, its inner product with the centre and its distance from it."""
        products = cosines[:, self.members].mean(axis=1)
        return products, np.sqrt(np.maximum(1 - 2 * products + self.squared_length, _SHORTEST))


@stored_as("KernelMachine")
@dataclass(frozen=True, eq=False)
class KernelScorer:
    """Scores are `cosines with the support @ coefficients + intercepts`.

    With a centre, whose members are among the support, the first term and `offsets` are divided by the
    item's distance from it.
    """

    kernel: KernelDefinition
    support: Encoded
    coefficients: Floats  # (support, outputs)
    intercepts: Floats
    centre: Centre | None = None
    offsets: Floats | None = None

    @property
    def alphabet(self) -> Alphabet:
        return self.support.alphabet

    @property
    def n_outputs(self) -> int:
        return len(self.intercepts)

    def scores(self, items: Encoded, n_jobs: int | None = -1) -> Floats:
        """A row for each item. Only a bounded batch of cosines is held at a time."""
        self.kernel.refuse_short(items)
        measure = self.kernel.measure(items.alphabet, "cosine")
        step = max(1, _BATCH_ENTRIES // len(self.support))
        scores = []
        for first in range(0, len(items), step):
            batch = items.slice(first, first + step)
            scores.append(self._scores_from(matrix(measure, batch, self.support, n_jobs)))
        return np.concatenate(scores)

    def _scores_from(self, cosines: Floats) -> Floats:
        sums = cosines @ self.coefficients
        if self.centre is not None and self.offsets is not None:
            _, distances = self.centre.products_and_distances(cosines)
            sums = (sums + self.offsets) / distances[:, None]
        return sums + self.intercepts

    def _state(self) -> State:
        state: State = {
            "kernel": self.kernel,
            "support": self.support,
            "coefficients": self.coefficients,
            "intercepts": self.intercepts,
        }
        if self.centre is not None:
            state["centre"] = (self.centre.members, self.centre.squared_length)
            state["offsets"] = self.offsets
        return state

    @classmethod
    def _from_state(cls, state: State) -> Self:
        kernel = state["kernel"]
        support = state["support"]
        is_whole = isinstance(kernel, KernelDefinition) and isinstance(support, Encoded) and len(support) > 0
        expect(is_whole, "it has no kernel")
        kernel.refuse_short(support)
        coefficients = stored_coefficients(state["coefficients"], (len(support), None))
        intercepts = stored_coefficients(state["intercepts"], coefficients.shape[1:])
        if "centre" not in state:
            return cls(kernel, support, coefficients, intercepts)
        members = stored_array(state["centre"][0], np.int64, (None,), 0, len(support) - 1)
        squared_length = state["centre"][1]
        expect(len(members) and -1 <= squared_length <= 2, "its centre is invalid")
        offsets = stored_coefficients(state["offsets"], intercepts.shape)
        return cls(kernel, support, coefficients, intercepts, Centre(members, squared_length), offsets)
