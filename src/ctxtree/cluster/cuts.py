"""Cutting a dendrogram into clusters, and choosing where."""

from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree.cluster.no_groups import FEWEST_ITEMS, has_groups

_MOST_CLUSTERS = 100
_CLEAR = 0.6  # a mean silhouette from which groups need no further test
# Groups are weak if the best mean silhouette is below _FAIR, and the finest cut keeps _NO_PEAK of it.
_FAIR = 0.5
_NO_PEAK = 0.85
_MOST_WEAK = 12  # clusters, if they are


class Cut(NamedTuple):
    n_clusters: int
    reason: str
    silhouettes: dict[int, float]  # the mean of each number that was tried


def cut(linkage: Floats, n_clusters: int) -> Indices:
    """Exactly this many clusters, even where merges tie, numbered by first appearance."""
    n_items = len(linkage) + 1
    top = np.arange(2 * n_items - 1)
    for merge in range(n_items - n_clusters - 1, -1, -1):
        top[linkage[merge, :2].astype(np.int64)] = top[n_items + merge]
    _, first, labels = np.unique(top[:n_items], return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[labels]


def clusters_below(linkage: Floats, height: float) -> int:
    """How many clusters the merges below this height leave."""
    return len(linkage) + 1 - int((linkage[:, 2] < height).sum())


def best_cut(linkage: Floats, distances: Floats, weights: Floats | None, random: np.random.Generator) -> Cut:
    """The best silhouette alone cuts too finely, so the fewest clusters within a standard error of it win."""
    n_items = len(distances)
    if not distances.any():
        return Cut(1, "since no two items differ" if n_items > 1 else "since there is one item", {})
    if n_items == 2:
        return Cut(2, "since two items are too few to choose from", {})
    if distances.min() < 0:
        distances = distances - distances.min()
        np.fill_diagonal(distances, 0)
    most = min(n_items - 1, _MOST_CLUSTERS)
    widths = _silhouettes_by_number(linkage, distances, weights, most)
    scores = {number: float(values.mean()) for number, values in widths.items()}
    peak = max(scores.values())
    if n_items >= FEWEST_ITEMS and peak < _CLEAR and not has_groups(distances, random):
        return Cut(1, "since the items form no tighter groups than data with none would", scores)

    is_weak = most > 2 * _MOST_WEAK and peak < _FAIR and scores[most] > _NO_PEAK * peak
    tried = range(2, (_MOST_WEAK if is_weak else most) + 1)
    best = max(tried, key=scores.__getitem__)
    chosen = next(number for number in tried if _is_within_error(widths[best] - widths[number]))
    reason = (
        f"the fewest of 2 to {tried[-1]} whose mean silhouette ({scores[chosen]:.3f}) is within "
        "a standard error of the best"
    )
    if is_weak:
        reason += ". The groups are weak: finer cuts do as well, so no number is the natural one"
    elif n_items < FEWEST_ITEMS:
        reason += ". There are too few items to test whether these are real groups"
    return Cut(chosen, reason, scores)


def _is_within_error(losses: Floats) -> bool:
    standard_error = losses.std() / np.sqrt(len(losses))
    return bool(losses.mean() <= standard_error)


def _silhouettes_by_number(
    linkage: Floats, distances: Floats, weights: Floats | None, most: int
) -> dict[int, Floats]:
    """Each item's silhouette times its weight, for each number of clusters from 2 to `most`."""
    weights = np.ones(len(distances)) if weights is None else weights / weights.mean()
    members = np.eye(most)[cut(linkage, most)]
    sums = distances @ (members * weights[:, None])  # from each item to each of the finest clusters
    widths = {}
    for number in range(2, most + 1):
        labels = cut(linkage, number)
        joined = np.eye(number)[labels[members.argmax(axis=0)]]
        widths[number] = weights * _silhouettes(sums @ joined, labels, weights)
    return widths


def _silhouettes(sums: Floats, labels: Indices, weights: Floats) -> Floats:
    """scikit-learn's values, from distances already summed by cluster: it would sum them for every cut."""
    sizes = np.bincount(labels, weights)
    items = np.arange(len(labels))
    within = sums[items, labels] / np.maximum(sizes[labels] - weights, 1e-300)
    means = sums / sizes
    means[items, labels] = np.inf
    nearest = means.min(axis=1)
    widths = (nearest - within) / np.maximum(np.maximum(nearest, within), np.finfo(float).tiny)
    return np.where(np.bincount(labels)[labels] > 1, widths, 0)
