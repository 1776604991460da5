"""A dendrogram from distances, with a weight for each item if need be."""

from typing import NamedTuple

import numpy as np
from scipy.cluster import hierarchy
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial.distance import squareform

from ctxtree._support.arrays import Floats
from ctxtree._support.wording import option
from ctxtree.errors import InputError

LINKAGES = ("ward", "average", "complete", "single")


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
    return _as_linkage(_weighted_merges(squareform(condensed), weights.copy(), method == "ward")), shift


class _Merge(NamedTuple):
    height: float
    one: int  # an item of each of the two clusters
    other: int


def _weighted_merges(costs: Floats, sizes: Floats, ward: bool) -> list[_Merge]:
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
    return [_Merge(max(cost, 0) ** power, one, other) for cost, one, other in merges]


def _as_linkage(merges: list[_Merge]) -> Floats:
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
