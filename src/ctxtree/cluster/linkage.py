"""A dendrogram from distances, with a weight for each item if need be."""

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
    condensed += (shift := float(-condensed.min(initial=0)))
    if len(distances) < 2:
        return np.empty((0, 4)), shift
    if weights is None or method in ("complete", "single"):
        return hierarchy.linkage(condensed, method), shift
    return _weighted(squareform(condensed), weights.copy(), method == "ward"), shift


def _weighted(costs: Floats, sizes: Floats, ward: bool) -> Floats:
    """As if each item were there so many times, which SciPy cannot do; by chains of nearest neighbours."""
    n = len(costs)
    if ward:
        costs = costs**2 * 2 / np.add.outer(1 / sizes, 1 / sizes)
    np.fill_diagonal(costs, np.inf)
    chain: list[int] = []
    merges: list[tuple[float, int, int]] = []
    while len(merges) < n - 1:
        chain = chain or [int(sizes.argmax())]
        one = chain[-1]
        if len(chain) == 1 or costs[one, chain[-2]] > costs[one].min():
            chain.append(int(costs[one].argmin()))
            continue
        other, chain = chain[-2], chain[:-2]
        merges.append((cost := costs[one, other], one, other))
        extra = sizes * ward
        joined = (sizes[one] + extra) * costs[one] + (sizes[other] + extra) * costs[other] - extra * cost
        costs[one] = costs[:, one] = joined / (sizes[one] + sizes[other] + extra)
        costs[other] = costs[:, other] = np.inf
        sizes[one], sizes[other] = sizes[one] + sizes[other], 0
    tree, node, members = [], list(range(n)), DisjointSet(range(n))
    for number, (cost, one, other) in enumerate(sorted(merges, key=lambda merge: merge[0])):
        pair = sorted([node[members[one]], node[members[other]]])
        members.merge(one, other)
        node[members[one]] = n + number
        tree.append([*pair, max(cost, 0) ** (0.5 if ward else 1), members.subset_size(one)])
    return np.array(tree)
