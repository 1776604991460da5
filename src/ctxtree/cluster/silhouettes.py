"""The silhouettes of every cut of a dendrogram."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from ctxtree._support.arrays import Floats, Indices

# After a peak, some cut up to _REACH times as fine scores under _FALL of it.
_REACH = 3
_FALL = 0.85
_TINY = 1e-300


def nodes_at(linkage: Floats, n_clusters: int) -> Indices:
    """The node of the dendrogram that holds each item, when it is cut into this many clusters."""
    n_items = len(linkage) + 1
    top = np.arange(2 * n_items - 1)
    for merge in range(n_items - n_clusters - 1, -1, -1):
        top[linkage[merge, :2].astype(np.int64)] = top[n_items + merge]
    return top[:n_items]


@dataclass(frozen=True)
class Silhouettes:
    """How good each cut of a dendrogram is, by its number of clusters from 2."""

    linkage: Floats
    widths: dict[int, Floats]  # each item's silhouette times its weight
    scores: dict[int, float]  # the means of those
    separations: dict[int, float]  # the mean distance to the next cluster, over that to all other clusters

    @classmethod
    def of(cls, linkage: Floats, distances: Floats, weights: Floats | None, most: int) -> Self:
        """scikit-learn would sum the distances by cluster afresh for every cut."""
        n_items = len(distances)
        weights = np.ones(n_items) if weights is None else weights / weights.mean()
        nodes = nodes_at(linkage, most)
        labels = np.unique(nodes, return_inverse=True)[1]
        members = sparse.csr_array((weights, (labels, np.arange(n_items))))
        sums = members @ distances  # from each cluster to each item
        totals = sums.sum(axis=0)
        widths = {}
        separations = {}
        for number in range(most, 1, -1):
            own = sums[labels, np.arange(n_items)]
            sizes = np.bincount(labels, weights)
            within = own / np.maximum(sizes[labels] - weights, _TINY)
            means = sums / sizes[:, None]
            means[labels, np.arange(n_items)] = np.inf
            nearest = means.min(axis=0)
            width = (nearest - within) / np.maximum(np.maximum(nearest, within), _TINY)
            widths[number] = weights * np.where(np.bincount(labels)[labels] > 1, width, 0)
            outside = (totals - own) / np.maximum(n_items - sizes[labels], _TINY)
            separations[number] = float(weights @ nearest / max(weights @ outside, _TINY))

            merge = n_items - number
            joins = np.isin(nodes, linkage[merge, :2])
            pair = np.unique(labels[joins])
            sums = np.vstack([np.delete(sums, pair, axis=0), sums[pair].sum(axis=0)])
            nodes[joins] = n_items + merge
            labels = np.unique(nodes, return_inverse=True)[1]
        scores = {number: float(widths[number].mean()) for number in sorted(widths)}
        return cls(linkage, widths, scores, separations)

    @property
    def most(self) -> int:
        return max(self.scores)

    def best(self, numbers: range) -> float:
        return max((self.scores[number] for number in numbers if number in self.scores), default=0.0)

    def fewest_near_best(self, numbers: range) -> int:
        """The best silhouette alone cuts too finely, so the fewest within a standard error of it win."""
        best = self.widths[max(numbers, key=self.scores.__getitem__)]
        return next(number for number in numbers if _is_within_error(best - self.widths[number]))

    def falls_after(self, number: int) -> bool:
        finer = range(number + 1, min(_REACH * number, self.most) + 1)
        return any(self.scores[other] < _FALL * self.scores[number] for other in finer)


def _is_within_error(losses: Floats) -> bool:
    standard_error = losses.std() / np.sqrt(len(losses))
    return bool(losses.mean() <= standard_error)
