"""Clusters of proteins or DNA that need no matrix: from the graph of neighbours, or around centroids."""

from typing import NamedTuple

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Floats, Indices, sums_by
from ctxtree.cluster.central import best_of_each
from ctxtree.cluster.centroids import centroid_clusters
from ctxtree.cluster.cuts import Cut, cut
from ctxtree.cluster.graph.families import families_of
from ctxtree.cluster.graph.forests import Forest
from ctxtree.cluster.graph.neighbours import SURE, Edges, edges_among, neighbour_graph
from ctxtree.cluster.graph.sparse_linkage import Join, average_joins
from ctxtree.cluster.tight_groups import MANY, tight_groups
from ctxtree.counting.windows import counted_positions, refuse_short
from ctxtree.data.alphabet import Encoded

_PROBED = 100  # items of DNA that are searched to see whether most have a relative
_MOST = 0.5
# A family that holds this share is looked into for tight groups. Amplicons often come with a second marker.
_DOMINANT = {"protein": 0.9, "dna": 0.5}
_SEVERAL = 3  # families of more than one. With fewer, a set that one of them dominates is left to a matrix
_MOST_FOR_A_MATRIX = 5000  # unrelated proteins, which may still differ in composition
_MOST_JOINED = 4  # families for each cluster that is asked for, if most of them are singletons


class Grouping(NamedTuple):
    linkage: Floats
    cut: Cut
    labels: Indices
    representatives: Indices


def by_centroids(items: Encoded, threshold: float, weights: Floats | None, n_jobs: int | None) -> Grouping:
    """In the dendrogram, each member joins its centroid at their distance."""
    found = centroid_clusters(items, threshold, weights, n_jobs)
    centroid_of = found.centroids[found.labels]
    is_centroid = centroid_of == np.arange(len(items))
    members = np.flatnonzero(~is_centroid)
    forest = Forest.of(len(items), found.distances[members], centroid_of[members], members)
    linkage = forest.completed(items, is_centroid.astype(float), "average", n_jobs).linkage()
    reason = f"each within an alignment distance of {threshold:g} of its centroid"
    return Grouping(linkage, Cut(len(found.centroids), reason, {}), found.labels, found.centroids)


def by_neighbours(
    items: Encoded, n_clusters: int | None, weights: Floats | None, n_jobs: int | None
) -> Grouping | None:
    """None if the items are not made of families, or of many tight groups within one."""
    refuse_short(items, counted_positions(items, 0, "pad"), "pad")
    firsts, copy_of = items.distinct()
    distinct = items.take(firsts)
    if len(distinct) < 3 or (items.alphabet.traits.stranded and not _most_have_relatives(distinct, n_jobs)):
        return None
    graph = neighbour_graph(distinct, n_jobs)
    families = families_of(graph)
    edges = graph.edges
    inner = edges.within(families)
    forest = _forest_of(inner, edges, families)
    merits = _merits(inner, distinct, sums_by(copy_of, weights))
    forest = forest.completed(distinct, merits, "ward", n_jobs)
    chosen = _chosen_cut(forest, families, items.alphabet.kind, n_clusters)
    if chosen is None:
        return None
    linkage = forest.with_copies(firsts, copy_of).linkage()
    labels = cut(linkage, chosen.n_clusters)
    return Grouping(linkage, chosen, labels, best_of_each(labels, merits[copy_of]))


def _most_have_relatives(items: Encoded, n_jobs: int | None) -> bool:
    queries = np.unique(np.linspace(0, len(items) - 1, _PROBED).astype(np.int64))
    with progress.quietly():
        edges = edges_among(items, queries, np.arange(len(items)), n_jobs)
    related = np.unique(edges.items[(edges.evalues < SURE) & edges.are_whole])
    return len(related) >= _MOST * len(queries)


def _forest_of(inner: Edges, edges: Edges, families: Indices) -> Forest:
    """Each family by average linkage, and then the families that have weak or partial hits to each other."""
    within = list(average_joins(inner.items, inner.others, 1 - inner.distances))
    forest = Forest.of(len(families), *_as_merges(within))
    first_of = np.unique(families, return_index=True)[1][families]
    sizes = np.bincount(first_of, minlength=len(families)).astype(float)
    between = average_joins(
        first_of[edges.items], first_of[edges.others], (1 - edges.distances) / (1 + edges.evalues), sizes
    )
    return forest.then(*_as_merges(list(between)))


def _as_merges(joins: list[Join]) -> tuple[Floats, Indices, Indices]:
    """Their heights, which rounding must not put out of order, and an item of either side."""
    table = np.array(joins, float).reshape(-1, 3)
    heights = np.maximum.accumulate(np.maximum(1 - table[:, 0], 0))
    return heights, table[:, 1].astype(np.int64), table[:, 2].astype(np.int64)


def _merits(inner: Edges, items: Encoded, abundances: Floats) -> Floats:
    """As representatives: the commonest, and of equals the one most like its relatives from end to end."""
    whole = inner.take(inner.are_whole).both_ways()
    likeness = sums_by(whole.items, 1 - whole.distances, len(items))
    order = np.lexsort((-np.arange(len(items)), items.lengths, likeness, abundances))
    return np.argsort(order).astype(float)


def _chosen_cut(tree: Forest, families: Indices, kind: str, n_clusters: int | None) -> Cut | None:
    sizes = np.bincount(families)
    n_lone = int((sizes == 1).sum())
    if n_lone == len(families):
        if n_clusters is not None or len(families) <= _MOST_FOR_A_MATRIX:
            return None
        return Cut(len(sizes), "since no sequence is related to another", {})

    natural = Cut(len(sizes), "the families of sequences that align from end to end", {})
    if sizes.max() > _DOMINANT[kind] * len(families):
        natural = tight_groups(tree.linkage()) or natural
        is_one_family = len(sizes) - n_lone < _SEVERAL
        if is_one_family and min(natural.n_clusters, n_clusters or natural.n_clusters) <= MANY:
            return None
    if n_clusters is None:
        return natural
    if n_lone > _MOST * len(families) and len(sizes) > _MOST_JOINED * n_clusters:
        return None
    return Cut(n_clusters, f"as asked, from {natural.n_clusters} groups of relatives", {})
