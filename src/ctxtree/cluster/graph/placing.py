"""Placing new molecules in clusters that have no matrix. The answer is a known item for each."""

import numpy as np

from ctxtree._support.arrays import Indices
from ctxtree.cluster.central import best_of_each
from ctxtree.cluster.centroids import nearest_centroids
from ctxtree.cluster.graph.neighbours import SURE, TOP, Edges
from ctxtree.cluster.graph.words import Words
from ctxtree.data.alphabet import Encoded
from ctxtree.searching.index.searcher import Searcher


def nearest_relatives(known: Encoded, new: Encoded, n_jobs: int | None) -> Indices:
    """The best hit, or before it a sure one that spans both sequences. With no hit, words decide."""
    found = Searcher.of(known, n_jobs).search(new, TOP, None, None, n_jobs)
    edges = Edges.of(found, np.arange(len(new)), np.arange(len(known)))
    nearest = np.full(len(new), -1)
    for hits in (edges, edges.take(edges.are_whole & (edges.evalues < SURE))):
        best = best_of_each(hits.items, hits.bits)
        nearest[hits.items[best]] = hits.others[best]
    strangers = np.flatnonzero(nearest < 0)
    if len(strangers):
        nearest[strangers] = Words.of(known, n_jobs).nearest(new.take(strangers))[0]
    return _copies_first(known, new, nearest)


def nearest_of_centroids(
    known: Encoded, centroids: Indices, new: Encoded, threshold: float, n_jobs: int | None
) -> Indices:
    """The nearest centroid within the threshold, or else the most closely related one."""
    targets = known.take(centroids)
    nearest = nearest_centroids(targets, new, threshold, n_jobs)[0]
    outside = np.flatnonzero(nearest < 0)
    if len(outside):
        nearest[outside] = nearest_relatives(targets, new.take(outside), n_jobs)
    return _copies_first(known, new, centroids[nearest])


def _copies_first(known: Encoded, new: Encoded, nearest: Indices) -> Indices:
    firsts, copy_of = known.followed_by(new).distinct()
    originals = firsts[copy_of[len(known) :]]
    return np.where(originals < len(known), originals, nearest)
