"""Cutting a dendrogram into clusters, and choosing where."""

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree.cluster.no_groups import FEWEST_ITEMS, has_groups

_MOST_CLUSTERS, _MOST_WEAK = 100, 12
_FAIR, _CLEAR = 0.5, 0.6  # mean silhouettes
_NO_PEAK = 0.85


def cut(linkage: Floats, n_clusters: int) -> Indices:
    """Exactly this many clusters, even where merges tie, numbered by first appearance."""
    n_items = len(linkage) + 1
    top = np.arange(2 * n_items - 1)
    for merge in range(n_items - n_clusters - 1, -1, -1):
        top[linkage[merge, :2].astype(np.int64)] = top[n_items + merge]
    _, first, labels = np.unique(top[:n_items], return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[labels]


def best_cut(
    linkage: Floats, distances: Floats, weights: Floats | None, random: np.random.Generator
) -> tuple[int, str, dict[int, float]]:
    """The number of clusters, the reason in words, and the mean silhouette of every number tried.

    The best silhouette alone cuts too finely, so the fewest clusters within a standard error of it win.
    """
    n_items = len(distances)
    if not distances.any():
        return 1, "since no two items differ" if n_items > 1 else "since there is one item", {}
    if n_items == 2:
        return 2, "since two items are too few to choose from", {}
    if (lowest := distances.min()) < 0:
        np.fill_diagonal(distances := distances - lowest, 0)
    most, weights = (
        min(n_items - 1, _MOST_CLUSTERS),
        np.ones(n_items) if weights is None else weights / weights.mean(),
    )
    members = np.eye(most)[cut(linkage, most)]
    sums = distances @ (members * weights[:, None])  # from each item to each of the finest clusters
    widths = {}
    for number in range(2, most + 1):
        labels = cut(linkage, number)
        joined = np.eye(number)[labels[members.argmax(axis=0)]]
        widths[number] = weights * _silhouettes(sums @ joined, labels, weights)
    scores = {number: float(values.mean()) for number, values in widths.items()}
    peak = max(scores.values())
    if n_items >= FEWEST_ITEMS and peak < _CLEAR and not has_groups(distances, random):
        return 1, "since the items form no tighter groups than data with none would", scores
    is_weak = most > 2 * _MOST_WEAK and peak < _FAIR and scores[most] > _NO_PEAK * peak
    tried = range(2, (_MOST_WEAK if is_weak else most) + 1)
    losses = {number: widths[max(tried, key=scores.__getitem__)] - widths[number] for number in tried}
    chosen = next(number for number, loss in losses.items() if loss.mean() <= loss.std() / np.sqrt(n_items))
    how = f"the fewest of 2 to {tried[-1]} whose mean silhouette ({scores[chosen]:.3f}) is within"
    how += " a standard error of the best"
    if is_weak:
        how += ". The groups are weak: finer cuts do as well, so no number is the natural one"
    elif n_items < FEWEST_ITEMS:
        how += ". There are too few items to test whether these are real groups"
    return chosen, how, scores


def _silhouettes(sums: Floats, labels: Indices, weights: Floats) -> Floats:
    """scikit-learn's values, from distances already summed by cluster: it would sum them for every cut."""
    sizes, items = np.bincount(labels, weights), np.arange(len(labels))
    within = sums[items, labels] / np.maximum(sizes[labels] - weights, 1e-300)
    means = sums / sizes
    means[items, labels] = np.inf
    nearest = means.min(axis=1)
    widths = (nearest - within) / np.maximum(np.maximum(nearest, within), np.finfo(float).tiny)
    return np.where(np.bincount(labels)[labels] > 1, widths, 0)
