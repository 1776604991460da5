"""Cutting a dendrogram into clusters, and choosing where."""

import numpy as np

from ctxtree._support.arrays import Floats, Indices

_MOST_CLUSTERS = 100


def cut(linkage: Floats, n_clusters: int) -> Indices:
    """Exactly this many clusters, even where merges tie, numbered by first appearance."""
    n_items = len(linkage) + 1
    top = np.arange(2 * n_items - 1)
    for merge in range(n_items - n_clusters - 1, -1, -1):
        top[linkage[merge, :2].astype(np.int64)] = top[n_items + merge]
    _, first, labels = np.unique(top[:n_items], return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[labels]


def best_cut(linkage: Floats, distances: Floats) -> tuple[int, str, dict[int, float]]:
    """The number of clusters, the reason in words, and the mean silhouette of every number tried.

    The best silhouette alone cuts too finely, so the fewest clusters within a standard error of it win.
    """
    n_items = len(distances)
    if not distances.any():
        return 1, "since no two items differ" if n_items > 1 else "since there is one item", {}
    if n_items == 2:
        return 2, "since two items are too few to choose from", {}
    most = min(n_items - 1, _MOST_CLUSTERS)
    finest = cut(linkage, most)
    members = np.eye(most)[finest]
    sums = distances @ members  # from each item to each of the finest clusters
    widths = {}
    for number in range(2, most + 1):
        labels = cut(linkage, number)
        joined = np.eye(number)[labels[members.argmax(axis=0)]]
        widths[number] = _silhouettes(sums @ joined, labels)
    scores = {number: float(values.mean()) for number, values in widths.items()}
    best = max(scores, key=scores.__getitem__)
    losses = {number: widths[best] - values for number, values in widths.items()}
    chosen = next(number for number, loss in losses.items() if loss.mean() <= loss.std() / np.sqrt(n_items))
    how = f"the fewest of 2 to {most} whose mean silhouette ({scores[chosen]:.3f}) is within a standard error"
    return chosen, f"{how} of the best", scores


def _silhouettes(sums: Floats, labels: Indices) -> Floats:
    """scikit-learn's values, from distances already summed by cluster: it would sum them for every cut."""
    sizes, items = np.bincount(labels), np.arange(len(labels))
    within = sums[items, labels] / np.maximum(sizes[labels] - 1, 1)
    means = sums / sizes
    means[items, labels] = np.inf
    nearest = means.min(axis=1)
    widths = (nearest - within) / np.maximum(np.maximum(nearest, within), np.finfo(float).tiny)
    return np.where(sizes[labels] > 1, widths, 0)
