"""From items that are ready to compare to a dendrogram and its clusters."""

from dataclasses import dataclass
from typing import NamedTuple

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.checks import check_random_state
from ctxtree._support.types import Seed
from ctxtree.cluster.approximate import approximate_tree, needs_embedding
from ctxtree.cluster.cuts import Cut, best_cut, clusters_below, cut
from ctxtree.cluster.linkage import linkage_of
from ctxtree.cluster.placing import Members
from ctxtree.distances.comparison import Comparison


class Goal(NamedTuple):
    """The linkage, and where to cut. With neither a number nor a threshold, the number is chosen."""

    method: str
    n_clusters: int | None
    threshold: float | None


@dataclass(frozen=True)
class Hierarchy:
    distances: Floats | None  # None if the items were embedded instead
    linkage: Floats
    cut: Cut
    labels: Indices
    members: Members

    @property
    def sentence(self) -> str:
        """How the number of clusters was reached."""
        clauses = ["1 cluster" if self.cut.n_clusters == 1 else f"{self.cut.n_clusters} clusters"]
        if self.distances is None:
            clauses.append("in an embedding")
        return ", ".join([*clauses, self.cut.reason])


def fit_hierarchy(
    job: Comparison, goal: Goal, weights: Floats | None, random_state: Seed, n_jobs: int | None
) -> Hierarchy:
    random = check_random_state(random_state)
    chosen = None if goal.n_clusters is None else Cut(int(goal.n_clusters), "as asked", {})
    if needs_embedding(job, goal.threshold):
        pooled = approximate_tree(job, goal.method, goal.n_clusters, random_state, n_jobs, weights)
        distances = None
        linkage = pooled.linkage
        chosen = chosen or best_cut(pooled.pool_linkage, pooled.pool_distances, None, random)
    else:
        distances = job.matrix(n_jobs)
        linkage, shift = linkage_of(distances, goal.method, weights)
        if goal.threshold is not None:
            reason = f"joined by {goal.method} linkage at {job.name} distances below {goal.threshold:g}"
            chosen = Cut(clusters_below(linkage, goal.threshold + shift), reason, {})
        chosen = chosen or best_cut(linkage, distances, weights, random)
    labels = cut(linkage, chosen.n_clusters)
    return Hierarchy(distances, linkage, chosen, labels, Members.of(job, labels, weights, random))
