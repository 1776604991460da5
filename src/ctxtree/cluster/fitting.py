"""From items to a dendrogram and its clusters, by whichever way suits them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.checks import check_random_state
from ctxtree._support.types import Seed
from ctxtree._support.wording import option
from ctxtree.cluster.approximate import approximate_tree, needs_embedding
from ctxtree.cluster.central import central_members
from ctxtree.cluster.cuts import Cut, best_cut, clusters_below, cut
from ctxtree.cluster.graph.grouping import Grouping, by_centroids, by_neighbours
from ctxtree.cluster.linkage import linkage_keeping, linkage_of
from ctxtree.cluster.placing import Members
from ctxtree.cluster.representatives import abundances
from ctxtree.cluster.tight_groups import groups_of_near_copies
from ctxtree.cluster.topics import fit_topics, suits_topics
from ctxtree.counting.typography import is_prose
from ctxtree.data.alphabet import Encoded, gathered, usual_length
from ctxtree.data.dataset import Dataset
from ctxtree.data.sequences import Items
from ctxtree.distances.choice import LONGEST_GENE, Collections, Purpose
from ctxtree.distances.comparison import Comparison, comparison
from ctxtree.distances.settings import Settings

# The ways that take the place of a linkage. Both go by alignments, and need no matrix.
NEIGHBOURS = "neighbours"
CENTROIDS = "centroids"
ALIGNMENT = "alignment"

_FEW_SYMBOLS = 50_000  # in all. So few are aligned in every pair within a second
_FAR_MORE = 1.2  # times the clusters that were chosen, for groups of near copies to take their place


class Goal(NamedTuple):
    """The metric and the linkage, which may be "auto", and where to cut. By default the number is chosen."""

    metric: str
    linkage: str
    n_clusters: int | None
    threshold: float | None

    def method_for(self, job: Comparison) -> str:
        if self.linkage != "auto":
            return self.linkage
        if self.threshold is None:
            return job.metric.linkage
        # Ward's heights are not distances, and single linkage chains, but is what Vert (2001) used.
        return {ALIGNMENT: CENTROIDS, "likelihood": "single"}.get(job.name, "average")


@dataclass(frozen=True)
class Hierarchy:
    metric: str
    method: str  # a linkage, NEIGHBOURS or CENTROIDS
    distances: Floats | None
    linkage: Floats
    cut: Cut
    labels: Indices
    representatives: Indices
    members: Members
    is_embedded: bool = False

    @classmethod
    def of(cls, found: Grouping, method: str, items: Encoded, weights: Floats | None) -> Self:
        members = Members.of_all(items, weights)
        return cls(
            ALIGNMENT, method, None, found.linkage, found.cut, found.labels, found.representatives, members
        )

    @property
    def sentence(self) -> str:
        """How the number of clusters was reached."""
        clauses = ["1 cluster" if self.cut.n_clusters == 1 else f"{self.cut.n_clusters} clusters"]
        if self.is_embedded:
            clauses.append("in an embedding")
        return ", ".join([*clauses, self.cut.reason])


def fit_hierarchy(
    items: Items | Encoded, goal: Goal, weights: Floats | None, settings: Settings
) -> Hierarchy:
    molecules = _molecules_to_search(items, goal, settings)
    if molecules is not None:
        found = by_neighbours(molecules, goal.n_clusters, weights, settings.n_jobs)
        if found is not None:
            progress.log.info(
                f"Metric: {ALIGNMENT}, with each one's neighbours (change it with {option('metric')})"
            )
            return Hierarchy.of(found, NEIGHBOURS, molecules, weights)
    job = comparison(items, goal.metric, settings, Purpose.CLUSTERING)
    if goal.method_for(job) == CENTROIDS:
        return _around_centroids(job, goal, weights, settings.n_jobs)
    return _by_linkage(job, goal, weights, settings.random_state, settings.n_jobs)


def _molecules_to_search(items: Items | Encoded, goal: Goal, settings: Settings) -> Encoded | None:
    """Single proteins or genes, if no setting asks for a matrix."""
    if goal.metric != "auto" or goal.linkage != "auto" or any(settings.given):
        return None
    if not _could_be_genes(items):
        return None
    alphabet = Collections([items], settings.reader).alphabet
    return alphabet.encode(items) if alphabet.traits.molecular and not alphabet.end else None


def _could_be_genes(items: Items | Encoded) -> bool:
    if isinstance(items, Items) and items.summaries is not None:  # only samples of genomes were kept
        return False
    return bool((np.diff(items.item_bounds) == 1).all()) and usual_length(items) <= LONGEST_GENE


def with_abundances(
    data: Dataset, inputs: Sequence[str] = (), settings: Mapping[str, object] | None = None
) -> Dataset:
    """With each header's `size=` as its weight, unless there are weights. Of a contig, it is the length."""
    if data.weights is not None or not data.molecular or not _could_be_genes(gathered(data)):
        return data
    sizes = abundances(data, inputs, settings)
    if sizes is None or not sizes.all():
        return data
    progress.log.info("Weights: the size= of each header")
    return replace(data, weights=sizes.tolist())


def _around_centroids(job: Comparison, goal: Goal, weights: Floats | None, n_jobs: int | None) -> Hierarchy:
    assert isinstance(job.rows, Encoded)
    assert goal.threshold is not None
    found = by_centroids(job.rows, goal.threshold, weights, n_jobs)
    hierarchy = Hierarchy.of(found, CENTROIDS, job.rows, weights)
    if job.rows.size > _FEW_SYMBOLS:
        return hierarchy
    distances = job.matrix(n_jobs)
    linkage = linkage_keeping(found.labels, distances, "average", weights)
    return replace(hierarchy, distances=distances, linkage=linkage)


def _may_be_near_copies(job: Comparison, goal: Goal) -> bool:
    """Short texts or names, with nothing said of how to compare, link or cut them."""
    is_open = goal == Goal("auto", "auto", None, None)
    return is_open and job.name in ("tfidf", "centred") and is_prose(job.rows.alphabet)


def _by_linkage(
    job: Comparison, goal: Goal, weights: Floats | None, random_state: Seed, n_jobs: int | None
) -> Hierarchy:
    random = check_random_state(random_state)
    method = goal.method_for(job)
    chosen = None if goal.n_clusters is None else Cut(int(goal.n_clusters), "as asked", {})
    is_embedded = False
    if suits_topics(job, method, goal.threshold):
        distances, linkage, chosen = fit_topics(job, goal.n_clusters, weights, random, n_jobs)
    elif needs_embedding(job, goal.threshold):
        is_embedded = True
        pooled = approximate_tree(job, method, goal.n_clusters, random_state, n_jobs, weights)
        distances = None
        linkage = pooled.linkage
        chosen = chosen or best_cut(pooled.pool_linkage, pooled.pool_distances, None, random)
    else:
        distances = job.matrix(n_jobs)
        linkage, shift = linkage_of(distances, method, weights)
        if goal.threshold is not None:
            reason = f"joined by {method} linkage at {job.name} distances below {goal.threshold:g}"
            chosen = Cut(clusters_below(linkage, goal.threshold + shift), reason, {})
        chosen = chosen or best_cut(linkage, distances, weights, random)
    if distances is not None and isinstance(job.rows, Encoded) and _may_be_near_copies(job, goal):
        tight = groups_of_near_copies(distances, job.rows.distinct()[0])
        if tight is not None and tight[1].n_clusters > _FAR_MORE * chosen.n_clusters:
            linkage, chosen = tight
            method = "average"
    labels = cut(linkage, chosen.n_clusters)
    representatives = central_members(labels, distances, weights)
    members = Members.of(job, labels, weights, random)
    return Hierarchy(
        job.name, method, distances, linkage, chosen, labels, representatives, members, is_embedded
    )
