"""The member that stands for each cluster."""

import numpy as np

from ctxtree._support.arrays import Floats, Indices


def central_members(labels: Indices, distances: Floats | None, weights: Floats | None) -> Indices:
    """Those with the least mean distance to their cluster's cases. With no distances, the commonest."""
    if weights is None:
        weights = np.ones(len(labels))
    if distances is None:
        return best_of_each(labels, weights)
    sums = np.empty(len(labels))
    for item, row in enumerate(distances):
        inside = labels == labels[item]
        sums[item] = row[inside] @ weights[inside]
    return best_of_each(labels, -sums)


def best_of_each(labels: Indices, merits: Floats) -> Indices:
    """The member of each cluster with the highest merit, and of equals the first."""
    order = np.lexsort([-merits, labels])
    return order[np.unique(labels[order], return_index=True)[1]]
