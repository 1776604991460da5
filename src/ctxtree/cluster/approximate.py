"""A dendrogram of more items than a matrix can hold: embed them, pool near neighbours, and link the pools."""

import warnings
from collections import deque
from typing import NamedTuple, cast

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from ctxtree._support import progress
from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.checks import check_random_state
from ctxtree._support.limits import require_memory
from ctxtree._support.types import Seed
from ctxtree._support.wording import option
from ctxtree.distances.comparison import Comparison
from ctxtree.distances.embedding import SequenceEmbedding
from ctxtree.distances.metric import StandIn, for_tiles
from ctxtree.distances.scaling import scaled_points

_BYTES_A_PAIR = 24  # the matrix, and the copies that linkage and silhouettes make
MOST_EXACT = 20_000
_LANDMARKS = 1000
_COLUMNS = 100
_POOLS = 2000
_POOLING_STEPS = 4


class ApproximateTree(NamedTuple):
    linkage: Floats  # of the items; those of one pool join at height 0
    pool_linkage: Floats
    pool_distances: Floats


def needs_embedding(job: Comparison, threshold: float | None) -> bool:
    """Whether to give up the exact matrix. A job that the embedding cannot stand in for is refused."""
    n_items = len(job.rows)
    size = _BYTES_A_PAIR * n_items**2
    # By the size alone, so that every machine gives the same clusters.
    if (
        threshold is None
        and n_items > MOST_EXACT
        and (job.metric.scales or job.metric.stand_in(job.estimator))
    ):
        return True
    way_out = f"use fewer, or past {MOST_EXACT:,} use {option('metric', 'kernel')} with no threshold"
    require_memory(size, f"clustering {n_items:,} items by their {job.name} distances", way_out)
    return False


def approximate_tree(
    job: Comparison,
    method: str,
    n_clusters: int | None,
    random_state: Seed,
    n_jobs: int | None,
    weights: Floats | None,
) -> ApproximateTree:
    X = job.rows
    n_pools = min(len(X), max(_POOLS, 2 * (n_clusters or 0)))
    require_memory(_BYTES_A_PAIR * n_pools**2, f"linking {n_pools:,} pools", "ask for fewer clusters")
    random = check_random_state(random_state)
    points = _points(job, random, n_jobs)
    # Random seeds and few steps keep the pools as dense as the items, so that linkage may ignore their sizes.
    seed = int(random.integers(2**31))
    pooling = KMeans(n_pools, init="random", n_init=1, max_iter=_POOLING_STEPS, random_state=seed)
    with progress.task("Pooling"), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # repeated items leave some pools empty
        used, pools = np.unique(pooling.fit_predict(points, sample_weight=weights), return_inverse=True)
    condensed = pdist(pooling.cluster_centers_[used])
    upper = hierarchy.linkage(condensed, method) if len(used) > 1 else np.empty((0, 4))
    return ApproximateTree(with_members(upper, pools), upper, squareform(condensed))


def _points(job: Comparison, random: np.random.Generator, n_jobs: int | None) -> Floats:
    if job.metric.scales and job.measure is not None:
        progress.log.warning(
            f"The matrix of {len(job.rows):,} items is too large, so the clusters are approximate"
        )
        return scaled_points(job.measure, for_tiles(job.rows), random, n_jobs)
    kernel, centre = cast(StandIn, job.metric.stand_in(job.estimator))
    by_kernel = (
        f"{job.name} metric" if kernel is job.estimator else f"{kernel}, in place of the {job.name} metric"
    )
    progress.log.warning(
        f"The matrix of {len(job.rows):,} items is too large, so the clusters are approximate: they come "
        f"from a Nystroem embedding of the {by_kernel}"
    )
    points: Floats = SequenceEmbedding(
        kernel=kernel,
        n_components=_COLUMNS,
        n_landmarks=_LANDMARKS,
        centre=centre,
        random_state=random,
        n_jobs=n_jobs,
    ).fit_transform(job.rows)
    return points


def with_members(upper: Floats, pools: Indices) -> Floats:
    """Put a balanced tree of its items in the place of each pool."""
    members: list[deque[int]] = [deque() for _ in range(len(upper) + 1)]
    for item, pool in enumerate(pools.tolist()):
        members[pool].append(item)
    sizes = [1] * len(pools)
    merges = []

    def join(left: int, right: int, height: float) -> int:
        sizes.append(sizes[left] + sizes[right])
        merges.append((left, right, height, sizes[-1]))
        return len(sizes) - 1

    for waiting in members:
        while len(waiting) > 1:
            waiting.append(join(waiting.popleft(), waiting.popleft(), 0))
    nodes = [waiting[0] for waiting in members]
    for left, right, height, _ in upper.tolist():
        nodes.append(join(nodes[int(left)], nodes[int(right)], height))
    return np.array(merges, np.float64).reshape(-1, 4)
