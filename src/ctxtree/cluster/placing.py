"""Placing new items in the clusters that were found."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree.data.alphabet import Encoded
from ctxtree.data.sequences import Items
from ctxtree.distances.comparison import Comparison
from ctxtree.distances.settings import Settings
from ctxtree.distances.table import metric_named
from ctxtree.features.sketches import Sketches

_MOST_MEMBERS = 2000
_FEWEST_OF_EACH = 5
_COPY = 1e-6  # a distance that is only rounding


@stored_as("Members")
@dataclass(frozen=True, eq=False)
class Members:
    """The clustered items, or of a large collection some from each cluster, as their metric reads them."""

    items: Encoded | Sketches
    rows: Indices
    weights: Floats
    view: str | None

    @classmethod
    def of(
        cls, job: Comparison, labels: Indices, weights: Floats | None, random: np.random.Generator
    ) -> Self:
        rows = np.arange(len(labels))
        if len(rows) > _MOST_MEMBERS:
            n_clusters = labels.max() + 1
            most = max(_MOST_MEMBERS // n_clusters, _FEWEST_OF_EACH)
            samples = [random.permutation(rows[labels == cluster])[:most] for cluster in range(n_clusters)]
            rows = np.sort(np.concatenate(samples))
        items = job.rows if len(rows) == len(labels) else job.rows.take(rows)
        return cls(items, rows, np.ones(len(rows)) if weights is None else weights[rows], job.metric.view)

    @classmethod
    def of_all(cls, items: Encoded, weights: Floats | None) -> Self:
        return cls(items, np.arange(len(items)), np.ones(len(items)) if weights is None else weights, None)

    def distances(
        self, X: Items | Encoded, name: str, settings: Settings, fitted: Floats | None
    ) -> tuple[Floats, Floats]:
        """From new items to the members, and among those. `fitted` is the clustering's matrix, if any."""
        metric = metric_named(name, self.view)
        estimator = settings.estimator_for(name)
        to_new = metric.to_new(estimator, self.items, X, settings.random_state, settings.n_jobs)
        if fitted is not None and len(fitted) == len(self.rows):
            return to_new, fitted
        return to_new, self.matrix(name, settings)

    def matrix(self, name: str, settings: Settings) -> Floats:
        """The distances among the members."""
        metric = metric_named(name, self.view)
        estimator = settings.estimator_for(name)
        measure = None
        if metric.by_pairs:
            measure = metric.measure(estimator, self.items.alphabet, settings.random_state)
        return Comparison(name, self.items, None, metric, estimator, measure).matrix(settings.n_jobs)

    def place(self, distances: Floats, among: Floats, labels: Indices, method: str) -> Indices:
        """The cluster that is nearest by the linkage's own rule. A copy of a member goes with that member."""
        lowest = min(among.min(), 0)
        costs = []
        for cluster in range(labels.max() + 1):
            inside = labels == cluster
            to_members = np.maximum(distances[:, inside] - lowest, 0)
            shares = self.weights[inside] / self.weights[inside].sum()
            if method == "ward":  # the squared distance from the centroid
                spread = shares @ (among[np.ix_(inside, inside)] - lowest) ** 2 @ shares / 2
                costs.append(to_members**2 @ shares - spread)
            elif method == "average":
                costs.append(to_members @ shares)
            elif method == "single":
                costs.append(to_members.min(axis=1))
            else:
                costs.append(to_members.max(axis=1))
        is_copy = np.abs(distances).min(axis=1) < _COPY
        nearest = np.abs(distances).argmin(axis=1)
        return np.asarray(np.where(is_copy, labels[nearest], np.argmin(costs, axis=0)))

    def _state(self) -> State:
        return {"items": self.items, "rows": self.rows, "weights": self.weights, "view": self.view}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        items = state["items"]
        expect(isinstance(items, Encoded | Sketches) and len(items), "it has no members")
        rows = stored_array(state["rows"], np.int64, (len(items),), 0)
        weights = stored_array(state["weights"], np.float64, (len(items),), 1e-300)
        return cls(items, rows, weights, state["view"])
