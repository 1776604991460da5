"""A dendrogram from distances, with a weight for each item if need be."""

from typing import NamedTuple

import numpy as np
from scipy.cluster import hierarchy
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial.distance import squareform

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.wording import option
from ctxtree.errors import InputError

LINKAGES = ("ward", "average", "complete", "single")
_STEP = 1e-6  # the share by which a raised merge lies above the one before


def linkage_of(distances: Floats, method: str, weights: Floats | None = None) -> tuple[Floats, float]:
    """In SciPy's format, and how far the distances were raised so that none is negative."""
    condensed = squareform(distances, checks=False)
    if not np.isfinite(condensed).all():
        raise InputError(f"some items are infinitely far apart; use {option('metric', 'kernel')}")
    shift = float(-condensed.min(initial=0))
    condensed += shift
    if len(distances) < 2:
        return np.empty((0, 4)), shift
    if weights is None or method in ("complete", "single"):
        return hierarchy.linkage(condensed, method), shift
    return as_linkage(_weighted_merges(squareform(condensed), weights.copy(), method == "ward")), shift


def linkage_keeping(labels: Indices, distances: Floats, method: str, weights: Floats | None = None) -> Floats:
    """A dendrogram that joins the items of each cluster first, so that one of its cuts gives these labels.

    A merge of clusters that would lie below a merge within one is raised to just above it.
    """
    lowest = min(distances.min(), 0)
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    within = []
    for rows in members:
        among = distances[np.ix_(rows, rows)] - lowest
        within.append(linkage_of(among, method, None if weights is None else weights[rows])[0])
    weights = np.ones(len(labels)) if weights is None else weights
    sizes = np.array([weights[rows].sum() for rows in members])
    between = _between_clusters(distances, lowest, members, method, weights)
    return grafted(linkage_of(between, method, sizes)[0], within, members)


def grafted(upper: Floats, within: list[Floats], members: list[Indices]) -> Floats:
    """One dendrogram from that of some clusters and those of each one's members, with `upper` on top."""
    merges = []
    for tree, rows in zip(within, members, strict=True):
        merges.extend(merges_of(tree, rows.tolist()))
    merges.sort(key=lambda merge: merge.height)
    height = merges[-1].height if merges else 0.0
    for merge in merges_of(upper, [int(rows[0]) for rows in members]):
        # Strictly higher, so that SciPy's `fcluster` can cut there too.
        height = max(merge.height, height * (1 + _STEP))
        merges.append(merge._replace(height=height))
    return as_linkage(merges).reshape(-1, 4)


def _between_clusters(
    distances: Floats, lowest: float, members: list[Indices], method: str, weights: Floats
) -> Floats:
    """The distances between clusters by the linkage's own rule; for Ward's, between their centroids."""
    order = np.concatenate(members)
    starts = np.cumsum([0, *map(len, members[:-1])])
    shares = np.concatenate([weights[rows] / weights[rows].sum() for rows in members])
    between = np.empty((len(members), len(members)))
    for cluster, rows in enumerate(members):
        block = distances[rows] - lowest
        block[np.arange(len(rows)), rows] = 0
        if method == "single":
            between[cluster] = np.minimum.reduceat(block.min(axis=0)[order], starts)
        elif method == "complete":
            between[cluster] = np.maximum.reduceat(block.max(axis=0)[order], starts)
        else:
            means = np.average(block**2 if method == "ward" else block, axis=0, weights=weights[rows])
            between[cluster] = np.add.reduceat(means[order] * shares, starts)
    if method != "ward":
        return between
    spreads = between.diagonal() / 2
    return np.asarray(np.sqrt(np.maximum(between - np.add.outer(spreads, spreads), 0)))


class Merge(NamedTuple):
    height: float
    one: int  # an item of each of the two clusters
    other: int


def merges_of(linkage: Floats, leaves: list[int]) -> list[Merge]:
    item_of = list(leaves)  # an item under each node
    merges = []
    for left, right, height, _ in linkage.tolist():
        merges.append(Merge(height, item_of[int(left)], item_of[int(right)]))
        item_of.append(item_of[int(left)])
    return merges


def _weighted_merges(costs: Floats, sizes: Floats, ward: bool) -> list[Merge]:
    """As if each item were there so many times, which SciPy cannot do; by chains of nearest neighbours."""
    if ward:
        costs = costs**2 * 2 / np.add.outer(1 / sizes, 1 / sizes)
    np.fill_diagonal(costs, np.inf)
    chain: list[int] = []
    merges: list[tuple[float, int, int]] = []
    while len(merges) < len(costs) - 1:
        chain = chain or [int(sizes.argmax())]
        one = chain[-1]
        if len(chain) == 1 or costs[one, chain[-2]] > costs[one].min():
            chain.append(int(costs[one].argmin()))
            continue
        other = chain[-2]
        chain = chain[:-2]
        cost = costs[one, other]
        merges.append((cost, one, other))
        # The update of Lance and Williams, in which only Ward's method counts the third cluster's size.
        third = sizes if ward else 0.0
        joined = (sizes[one] + third) * costs[one] + (sizes[other] + third) * costs[other] - third * cost
        costs[one] = costs[:, one] = joined / (sizes[one] + sizes[other] + third)
        costs[other] = costs[:, other] = np.inf
        sizes[one] += sizes[other]
        sizes[other] = 0
    merges.sort(key=lambda merge: merge[0])
    power = 0.5 if ward else 1
    return [Merge(max(cost, 0) ** power, one, other) for cost, one, other in merges]


def as_linkage(merges: list[Merge]) -> Floats:
    n_items = len(merges) + 1
    members = DisjointSet(range(n_items))
    node_of = list(range(n_items))  # by the root of each set of members
    rows = []
    for node, (height, one, other) in enumerate(merges, n_items):
        pair = sorted([node_of[members[one]], node_of[members[other]]])
        members.merge(one, other)
        node_of[members[one]] = node
        rows.append([*pair, height, members.subset_size(one)])
    return np.array(rows)
