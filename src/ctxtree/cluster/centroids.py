"""Greedy clusters around centroids, by the alignment metric: OTUs, or proteins without redundancy."""

from typing import NamedTuple

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Floats, Indices, bounds_of, sums_by
from ctxtree._support.threads import map_threads, thread_count
from ctxtree._support.wording import option
from ctxtree.cluster.centroid_loops import (
    NONE,
    Nearest,
    WordIndex,
    add_centroids,
    found_centroids,
    search_index,
)
from ctxtree.data.alphabet import Encoded
from ctxtree.distances.alignment import molecules_of, require_alignable, scoring_of
from ctxtree.distances.alignment_loops import Molecules, Scoring
from ctxtree.errors import InputError

_ROUNDING = 1e-9  # 1 - 0.9 is a little less than 0.1
# A batch is searched on all threads, and then the centroids that arise in it are found on one. Its size is
# fixed, so that the result does not depend on the threads.
_BATCH = 256
_JOB = 16  # items in one compiled call
_WORD_LENGTHS = {"dna": range(8, 2, -1), "protein": range(5, 0, -1)}
_FEWEST_SHARED = 6  # words that a short member at the threshold is expected to share with its centroid
_SHORT = 0.1  # the quantile of the lengths that counts as short


class CentroidClusters(NamedTuple):
    labels: Indices  # numbered by first appearance
    centroids: Indices  # an item for each cluster
    distances: Floats  # from each item to its centroid


def centroid_clusters(
    items: Encoded, threshold: float, weights: Floats | None = None, n_jobs: int | None = None
) -> CentroidClusters:
    """Each item in turn joins a centroid within the threshold, or else becomes one.

    Of several, it joins the one with which it shares the most words, as in vsearch, and then the nearest.
    The commonest sequence is first, by the sum of its copies' weights. Ties keep their order if there are
    weights, and otherwise the longest is first.
    """
    _check_threshold(threshold)
    require_alignable(items)
    distinct, copy_of = items.distinct()
    abundances = sums_by(copy_of, weights)
    if weights is None:
        lengths = np.diff(molecules_of(items, 1).bounds)[distinct]  # without gaps
        order = np.lexsort((-lengths, -abundances))
    else:
        order = np.argsort(-abundances, kind="stable")
    nearest = _greedy(items.take(distinct[order]), threshold, thread_count(n_jobs))

    turn_of = np.argsort(order)[copy_of]
    centroid_of = distinct[order][nearest.centroids[turn_of]]
    centroids, first_members, cluster_of = np.unique(centroid_of, return_index=True, return_inverse=True)
    by_appearance = np.argsort(first_members)
    labels = np.argsort(by_appearance)[cluster_of]
    return CentroidClusters(labels, centroids[by_appearance], nearest.distances[turn_of])


def nearest_centroids(
    centroids: Encoded, items: Encoded, threshold: float, n_jobs: int | None = None
) -> tuple[Indices, Floats]:
    """The centroid that each new item would join, and its distance; or -1 and NaN."""
    _check_threshold(threshold)
    word_length = _word_length(centroids, threshold)
    targets = molecules_of(centroids, word_length)
    queries = molecules_of(items, word_length)
    index = _empty_index(targets)
    add_centroids(index, targets, np.arange(len(centroids)))
    nearest = _nothing_found(len(items), threshold)
    _search(queries, range(len(items)), targets, index, scoring_of(centroids.alphabet), nearest, n_jobs)
    return nearest.centroids, np.where(nearest.centroids == NONE, np.nan, nearest.distances)


def _greedy(items: Encoded, threshold: float, n_threads: int) -> Nearest:
    """For distinct items, in the order of their turns."""
    molecules = molecules_of(items, _word_length(items, threshold))
    scoring = scoring_of(items.alphabet)
    index = _empty_index(molecules)
    nearest = _nothing_found(len(items), threshold)
    with progress.task("Clustering", len(items)) as advance:
        first = 0
        while first < len(items):
            # Centroids arise most often at the start, so the first batches are small.
            stop = min(first + min(first + _JOB, _BATCH), len(items))
            _search(molecules, range(first, stop), molecules, index, scoring, nearest, n_threads)
            add_centroids(index, molecules, found_centroids(molecules, first, stop, scoring, nearest))
            advance(stop - first)
            first = stop
    return nearest


def _search(
    queries: Molecules,
    span: range,
    targets: Molecules,
    index: WordIndex,
    scoring: Scoring,
    nearest: Nearest,
    n_jobs: int | None,
) -> None:
    def search_from(first: int) -> None:
        search_index(queries, first, min(first + _JOB, span.stop), targets, index, scoring, nearest)

    list(map_threads(search_from, span[::_JOB], n_jobs))


def _word_length(items: Encoded, threshold: float) -> int:
    """The longest words that relatives still share, since the longer a word, the fewer strangers have it."""
    short = float(np.quantile(items.lengths, _SHORT))
    choices = _WORD_LENGTHS[items.alphabet.kind]
    for length in choices:
        if (short - length + 1) * (1 - threshold) ** length >= _FEWEST_SHARED:
            return length
    return choices[-1]


def _empty_index(molecules: Molecules) -> WordIndex:
    """With room for every sequence to be a centroid."""
    words = molecules.words[: molecules.word_bounds[-1]]
    starts = bounds_of(np.bincount(words, minlength=molecules.n_possible_words))[:-1]
    return WordIndex(np.empty(len(words), np.int32), starts, starts.copy())


def _nothing_found(n_items: int, threshold: float) -> Nearest:
    return Nearest(
        threshold=float(threshold) + _ROUNDING,
        centroids=np.full(n_items, NONE),
        distances=np.full(n_items, np.inf),
        n_shared=np.zeros(n_items, np.int64),
        merits=np.full(n_items, -np.inf),
    )


def _check_threshold(threshold: float) -> None:
    if not 0 <= threshold < 1:
        raise InputError(
            f"{option('threshold')} is a share of differences, from 0 to below 1, not {threshold:g}; "
            f"for 97% identity give {option('threshold', 0.03)}"
        )
