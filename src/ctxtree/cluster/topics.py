"""Clusters of texts by what they are about.

Two texts on one subject share few words, so Ward's first merges are often wrong, and it never undoes one. A
text shares many words with its whole cluster, so the cut is only a start, from which texts move.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.metrics import silhouette_score
from threadpoolctl import threadpool_limits

from ctxtree._support import progress
from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree._support.limits import require_memory
from ctxtree._support.types import SparseMatrix
from ctxtree.cluster.approximate import needs_embedding, with_members
from ctxtree.cluster.cuts import Cut, best_cut, cut
from ctxtree.cluster.linkage import linkage_keeping, linkage_of
from ctxtree.cluster.spherical import Texts, spectral_axes, spectral_start
from ctxtree.data.alphabet import Encoded
from ctxtree.distances.comparison import Comparison
from ctxtree.distances.tfidf import TfidfMetric, distances_among, distances_from, unit_rows, unit_vectors
from ctxtree.features.products import inner_products

_FEWEST_TEXTS = 8  # with fewer, a cluster knows no more than its pairs do
_TEXTS_A_CLUSTER = 3  # on average; in smaller clusters likewise
_MOST_TOPICS = 200  # past this, moving texts costs too much, and the cut stays as it is
_SAMPLE = 4000  # texts, among which the clusters are found before the others join them
_MOST_CELLS = 2**18  # the commonest, in the centres of a collection that is larger than the sample
_AXES_A_CLUSTER = (1, 1.5, 2)  # one start for each
_MOST_TRIED = 12  # every number of topics up to this is tried
_MOST_CUTS = 100
_NO_PEAK = 0.85  # the share of the best silhouette that the finest cut keeps, if no number stands out
_NEIGHBOURS_A_ROOT = 0.5  # of each text, for each unit of the root of their number
_NEARLY = 0.98  # of the best modularity
_CLEARLY_BETTER = 0.05  # the share by which the cut's silhouette must be higher, for the cut to stay
_BLOCK_PAIRS = 2**22
_BYTES_A_PAIR = 48
_WHY = (
    "the fewest that keep texts with their nearest neighbours nearly as well as any number does. The groups "
    "are weak: they overlap, and finer ones lie within them"
)


class Topics(NamedTuple):
    distances: Floats | None  # None if the texts are too many for a matrix
    linkage: Floats
    cut: Cut


class _Found(NamedTuple):
    labels: Indices
    cut: Cut
    have_moved: bool  # False if the labels are a cut of Ward's dendrogram


def suits_topics(job: Comparison, method: str, threshold: float | None) -> bool:
    """Another linkage, or a threshold, asks for the plain dendrogram of the distances."""
    return isinstance(job.metric, TfidfMetric) and method == "ward" and threshold is None


def fit_topics(
    job: Comparison,
    n_clusters: int | None,
    weights: Floats | None,
    random: np.random.Generator,
    n_jobs: int | None,
) -> Topics:
    """The whole clustering, at any size, of a job that `suits_topics`."""
    items = job.rows
    assert isinstance(items, Encoded)
    is_large = needs_embedding(job, None)
    distinct, copy_of = items.distinct()
    totals = np.bincount(copy_of, weights).astype(np.float64)
    totals /= totals.mean()
    vectors = unit_vectors(items.take(distinct), n_jobs)
    size = max(_SAMPLE, 2 * (n_clusters or 0))
    sample = np.sort(random.permutation(len(distinct))[:size])
    require_memory(
        _BYTES_A_PAIR * len(sample) ** 2, f"linking {len(sample):,} texts", "ask for fewer clusters"
    )
    cosines = inner_products(vectors[sample])
    among = distances_from(cosines.copy())
    # One thread, so that the sums, and with them the clusters, are the same with any number of cores.
    with progress.task("Finding topics"), threadpool_limits(1):
        labels, chosen, have_moved = _among_sample(cosines, among, totals[sample], n_clusters, random)
        if len(sample) < len(distinct):
            labels = _with_the_others(labels, sample, vectors, totals)
            if have_moved:
                labels = Texts.of_vectors(_commonest_cells(vectors), totals).settled(labels).labels
    if is_large:
        progress.log.info(
            f"The dendrogram is that of {len(sample):,} texts; each other one is beside its nearest"
        )
        return Topics(None, _pooled_tree(labels, sample, vectors, totals, copy_of), chosen)
    distances = among if len(sample) == len(distinct) else distances_among(vectors)
    if len(distinct) < len(items):
        distances = distances[np.ix_(copy_of, copy_of)]
    return Topics(distances, linkage_keeping(labels[copy_of], distances, "ward", weights), chosen)


def _among_sample(
    cosines: Floats, distances: Floats, weights: Floats, n_clusters: int | None, random: np.random.Generator
) -> _Found:
    n_texts = len(distances)
    uneven = weights if np.ptp(weights) else None
    ward = linkage_of(distances, "ward", uneven)[0]
    chosen = Cut(int(n_clusters), "as asked", {}) if n_clusters else best_cut(ward, distances, uneven, random)
    plain = _Found(cut(ward, min(chosen.n_clusters, n_texts)), chosen, have_moved=False)
    to_others = cosines.astype(np.float32)
    np.fill_diagonal(to_others, 0)
    most = min(n_texts // _TEXTS_A_CLUSTER, _MOST_TOPICS)
    if n_texts < _FEWEST_TEXTS or chosen.n_clusters == 1 or not to_others.any():
        return plain
    texts = Texts.of_cosines(to_others, weights)
    if n_clusters is None:
        if not _has_no_peak(chosen):  # the cut was chosen for being a good one
            return plain
        chosen = chosen._replace(
            n_clusters=_number_of_topics(texts, to_others, ward, most, random), reason=_WHY
        )
    elif n_clusters > most:
        return plain

    number = chosen.n_clusters
    of_ward = cut(ward, number)
    axes = spectral_axes(to_others, int(max(_AXES_A_CLUSTER) * number), random)
    starts = [
        spectral_start(axes[:, : round(each * number)], number, weights, random) for each in _AXES_A_CLUSTER
    ]
    moved = texts.best_from([of_ward, *starts], number)
    # Moves even out the sizes, which spoils groups that are distinct and of very different sizes.
    before, after = (silhouette_score(distances, each, metric="precomputed") for each in (of_ward, moved))
    if before - after > _CLEARLY_BETTER * abs(after):
        return _Found(of_ward, chosen, have_moved=False)
    return _Found(moved, chosen, have_moved=True)


def _has_no_peak(chosen: Cut) -> bool:
    """Subjects have finer subjects within them, down to single stories, so the silhouette does not fall."""
    scores = chosen.silhouettes
    return len(scores) > 2 * _MOST_TRIED and scores[max(scores)] > _NO_PEAK * max(scores.values())


def _number_of_topics(
    texts: Texts, cosines: Array, ward: Floats, most: int, random: np.random.Generator
) -> int:
    """By the modularity (Newman and Girvan, 2004) of the graph that joins each text to its nearest."""
    graph = _neighbour_graph(cosines)
    cuts = range(2, min(most, _MOST_CUTS) + 1)
    best_of_cuts = max(cuts, key=lambda number: _modularity(graph, cut(ward, number)))
    numbers = sorted({*range(2, min(most, _MOST_TRIED) + 1), best_of_cuts})
    axes = spectral_axes(cosines, numbers[-1], random)
    scores = {}
    for number in numbers:
        starts = [cut(ward, number), spectral_start(axes[:, :number], number, texts.weights, random)]
        scores[number] = _modularity(graph, texts.best_from(starts, number))
    best = max(scores.values())
    return next(number for number in numbers if scores[number] >= min(best, _NEARLY * best))


def _neighbour_graph(cosines: Array) -> sparse.coo_array:
    n_texts = len(cosines)
    n_neighbours = round(_NEIGHBOURS_A_ROOT * np.sqrt(n_texts))
    nearest = np.argpartition(-cosines, n_neighbours, axis=1)[:, :n_neighbours].ravel()
    rows = np.arange(n_texts).repeat(n_neighbours)
    is_related = cosines[rows, nearest] > 0
    graph = sparse.coo_array((is_related.astype(np.float64), (rows, nearest)), cosines.shape)
    return sparse.coo_array(graph + graph.T)


def _modularity(graph: sparse.coo_array, labels: Indices) -> float:
    """The share of the edges that lie within clusters, less the share that would by chance."""
    shares = graph.data / graph.data.sum()
    within = shares[labels[graph.row] == labels[graph.col]].sum()
    return float(within - (np.bincount(labels[graph.row], shares) ** 2).sum())


def _with_the_others(of_sample: Indices, sample: Indices, vectors: SparseMatrix, weights: Floats) -> Indices:
    """Each text outside the sample joins the nearest centre."""
    members = sparse.csr_array((weights[sample], (of_sample, np.arange(len(sample)))))
    labels = _nearest(vectors, unit_rows(members @ vectors[sample]))
    labels[sample] = of_sample
    return labels


def _commonest_cells(vectors: SparseMatrix) -> SparseMatrix:
    if vectors.shape[1] <= _MOST_CELLS:
        return vectors
    n_holders = np.bincount(vectors.indices, minlength=vectors.shape[1])
    return unit_rows(vectors[:, np.sort(np.argsort(-n_holders, kind="stable")[:_MOST_CELLS])])


def _pooled_tree(
    labels: Indices, sample: Indices, vectors: SparseMatrix, weights: Floats, copy_of: Indices
) -> Floats:
    """The sample's dendrogram, where each other text stands with the nearest of its own cluster."""
    sample = np.union1d(sample, np.unique(labels, return_index=True)[1])  # so that no cluster is left out
    pools = np.empty(len(labels), np.int64)
    for cluster in range(labels.max() + 1):
        texts = np.flatnonzero(labels == cluster)
        candidates = np.flatnonzero(labels[sample] == cluster)
        pools[texts] = candidates[_nearest(vectors[texts], vectors[sample[candidates]])]
    pools[sample] = np.arange(len(sample))
    distances = distances_among(vectors[sample])
    sizes = np.bincount(pools, weights).astype(np.float64)
    upper = linkage_keeping(labels[sample], distances, "ward", sizes)
    return with_members(upper, pools[copy_of])


def _nearest(vectors: SparseMatrix, targets: SparseMatrix) -> Indices:
    step = max(_BLOCK_PAIRS // targets.shape[0], 1)
    columns = targets.T.tocsr()
    blocks = (vectors[first : first + step] @ columns for first in range(0, vectors.shape[0], step))
    return np.concatenate([block.toarray().argmax(axis=1) for block in blocks])
