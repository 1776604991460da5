"""Many small and tight groups, as of amplicons or of near copies. Their number has no limit."""

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree.cluster.cuts import Cut
from ctxtree.cluster.linkage import linkage_of

MANY = 20  # clusters
_LARGEST = 0.5  # the share of the items that one may hold
_TIGHT = 0.4  # their least mean silhouette
_NO_WEIGHT = 1e-9
_PROBED = 200  # items
_MOST = 0.5  # the share of them that must have a near copy
_NEAR = 0.7  # of an item's median distance, within which another is a near copy


def tight_groups(linkage: Floats) -> Cut | None:
    """The best cut of a dendrogram of distinct items, if it is clear and gives many clusters."""
    n_items = len(linkage) + 1
    is_tried = np.maximum.accumulate(linkage[:, 3]) <= _LARGEST * n_items
    silhouettes = np.where(is_tried, silhouettes_of_cuts(linkage), 0)
    # With the usual silhouette of 0 for a lone item, any two strangers would gain by joining.
    n_alone = n_items - np.cumsum((linkage[:, :2] < n_items).sum(axis=1))
    best = int((silhouettes + _TIGHT * n_alone / n_items).argmax())
    number = n_items - 1 - best
    if silhouettes[best] < _TIGHT or number <= MANY:
        return None
    reason = (
        f"the tight groups with the best mean silhouette ({silhouettes[best]:.3f}), "
        f"joined at distances up to {linkage[best, 2]:.3f}"
    )
    return Cut(number, reason, {})


def groups_of_near_copies(distances: Floats, distinct: Indices) -> tuple[Floats, Cut] | None:
    """A dendrogram by average linkage and its cut, if most of the distinct items lie in tight groups."""
    if len(distinct) <= 2 * MANY:
        return None
    probed = distinct[:: 1 + len(distinct) // _PROBED]
    rows = np.sort(distances[np.ix_(probed, distinct)], axis=1)
    if np.mean(rows[:, 1] < _NEAR * np.median(rows, axis=1)) < _MOST:
        return None
    linkage = linkage_of(distances[np.ix_(distinct, distinct)], "average")[0]
    chosen = tight_groups(linkage)
    if chosen is None:
        return None
    if len(distinct) < len(distances):  # a copy joins at once, and counts for nothing after that
        weights = np.full(len(distances), _NO_WEIGHT)
        weights[distinct] = 1
        linkage = linkage_of(distances, "average", weights)[0]
    return linkage, chosen


def silhouettes_of_cuts(linkage: Floats) -> Floats:
    """The mean silhouette after each merge, were any two items as far apart as the merge that joins them."""
    n_items = len(linkage) + 1
    children = linkage[:, :2].astype(np.int64)
    heights = linkage[:, 2]
    sizes = np.concatenate([np.ones(n_items), linkage[:, 3]])
    pair_sums = np.zeros(len(sizes))  # of the distances within each node
    for merge, (left, right) in enumerate(children.tolist()):
        across = heights[merge] * sizes[left] * sizes[right]
        pair_sums[n_items + merge] = pair_sums[left] + pair_sums[right] + across
    within = pair_sums / np.maximum(sizes * (sizes - 1) / 2, 1)
    nearest = np.zeros(len(sizes))
    nearest[children] = heights[:, None]
    counts = (sizes > 1) & (nearest > 0)  # a lone item has a silhouette of 0
    sums = np.zeros(len(sizes))
    sums[counts] = sizes[counts] * (1 - within[counts] / nearest[counts])
    return np.asarray(np.cumsum(sums[n_items:] - sums[children].sum(axis=1)) / n_items)
