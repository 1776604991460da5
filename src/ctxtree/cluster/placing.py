"""Placing new items in the clusters that were found."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree.data.alphabet import Encoded
from ctxtree.distances.pairwise import Comparison
from ctxtree.features.sketches import Sketches

_MOST_MEMBERS, _FEWEST_OF_EACH = 2000, 5


@stored_as("Members")
@dataclass(frozen=True, eq=False)
class Members:
    """The clustered items, or of a large collection some from each cluster, as their metric reads them."""

    items: Any
    rows: Indices
    weights: Floats
    view: str | None

    @classmethod
    def of(
        cls, job: Comparison, labels: Indices, weights: Floats | None, random: np.random.Generator
    ) -> Self:
        rows = np.arange(len(labels))
        if len(rows) > _MOST_MEMBERS:
            most = max(_MOST_MEMBERS // (labels.max() + 1), _FEWEST_OF_EACH)
            rows = np.sort(
                np.concatenate(
                    [random.permutation(rows[labels == own])[:most] for own in range(labels.max() + 1)]
                )
            )
        items = job.rows if len(rows) == len(labels) else job.rows.take(rows)
        return cls(items, rows, np.ones(len(rows)) if weights is None else weights[rows], job.metric.view)

    def place(self, distances: Floats, among: Floats, labels: Indices, method: str) -> Indices:
        """The cluster that is nearest by the linkage's own rule. A copy of a member goes with that member."""
        costs, lowest = [], min(among.min(), 0)
        for cluster in range(labels.max() + 1):
            inside = labels == cluster
            own, shares = (
                np.maximum(distances[:, inside] - lowest, 0),
                self.weights[inside] / self.weights[inside].sum(),
            )
            if method == "ward":  # the squared distance from the centroid
                costs.append(
                    own**2 @ shares - shares @ (among[np.ix_(inside, inside)] - lowest) ** 2 @ shares / 2
                )
            else:
                costs.append(
                    own @ shares
                    if method == "average"
                    else own.min(axis=1)
                    if method == "single"
                    else own.max(axis=1)
                )
        nearest = np.abs(distances).argmin(axis=1)
        return np.asarray(
            np.where(np.abs(distances).min(axis=1) < 1e-6, labels[nearest], np.argmin(costs, axis=0))
        )

    def _state(self) -> State:
        return {name: getattr(self, name) for name in ("items", "rows", "weights", "view")}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        expect(isinstance(items := state["items"], Encoded | Sketches) and len(items), "it has no members")
        rows, weights = (
            stored_array(state["rows"], np.int64, (len(items),), 0),
            stored_array(state["weights"], np.float64, (len(items),), 1e-300),
        )
        return cls(items, rows, weights, state["view"])
