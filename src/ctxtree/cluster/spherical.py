"""Spherical k-means on the cosines among texts, from spectral starts."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.linalg import eigsh
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree._support.types import SparseMatrix

_MOST_ROUNDS = 40
_LEAST_GAIN = 1e-6  # a share of the cohesion, below which a gain may be rounding
# The share of the mean degree that is added to each, or a few texts that are unlike all others take an axis.
_ADDED_DEGREE = 0.5
_MOST_FOR_EVERY_AXIS = 500  # texts; of more, only the leading axes are computed
_AXIS_TOLERANCE = 1e-3
_CENTRES_IN_ALL = 40  # k-means starts again until it has placed so many
_MOST_RESTARTS = 5


class Partition(NamedTuple):
    labels: Indices
    cohesion: float  # the sum, over the clusters, of the length of the sum of their vectors


@dataclass(frozen=True)
class Texts:
    """Unit vectors with weights, which are known by their products alone."""

    times: Callable[[Array], Array]  # the matrix of cosines, with a diagonal of 0, times some columns
    weights: Floats

    @classmethod
    def of_cosines(cls, cosines: Array, weights: Floats) -> Self:
        """Their diagonal must be 0."""
        return cls(lambda columns: cosines @ columns, weights)

    @classmethod
    def of_vectors(cls, vectors: SparseMatrix, weights: Floats) -> Self:
        """With no square matrix."""
        squares = (np.diff(vectors.indptr) > 0)[:, None]
        return cls(lambda columns: vectors @ (vectors.T @ columns) - squares * columns, weights)

    def best_from(self, starts: Iterable[Indices], n_clusters: int) -> Indices:
        """The most cohesive partition that any start leads to. One that lacks a cluster is passed over."""
        whole = (start for start in starts if len(np.unique(start)) == n_clusters)
        return max(map(self.settled, whole), key=lambda partition: partition.cohesion).labels

    def settled(self, labels: Indices) -> Partition:
        """Move texts to the clusters where they add most to the cohesion. No cluster is emptied."""
        n_clusters = labels.max() + 1
        cohesion, gains = self._gains(labels)
        most_moves = len(labels)
        for _ in range(_MOST_ROUNDS):
            best = gains.max(axis=1)
            n_moves = min(most_moves, int((best > _LEAST_GAIN * cohesion / len(labels)).sum()))
            if not n_moves:
                break
            movers = np.argsort(-best, kind="stable")[:n_moves]
            moved = labels.copy()
            moved[movers] = gains[movers].argmax(axis=1)
            emptied = np.bincount(moved, minlength=n_clusters) == 0
            moved = np.where(emptied[labels], labels, moved)
            if len(np.unique(moved)) == n_clusters:
                new_cohesion, new_gains = self._gains(moved)
                if new_cohesion > cohesion:
                    labels, cohesion, gains = moved, new_cohesion, new_gains
                    most_moves *= 2
                    continue
            most_moves = n_moves // 2  # moves that each gain alone can spoil each other
        return Partition(labels, cohesion)

    def _gains(self, labels: Indices) -> tuple[float, Floats]:
        """The cohesion, and what it would gain if each text alone moved to each cluster."""
        rows = np.arange(len(labels))
        members = np.zeros((len(labels), labels.max() + 1), np.float32)
        members[rows, labels] = self.weights
        shared = np.maximum(self.times(members), 0) * self.weights[:, None]
        alone = self.weights**2
        squares = np.bincount(labels, shared[rows, labels] + alone)
        lengths = np.sqrt(squares)
        without = np.sqrt(np.maximum(squares[labels] - 2 * shared[rows, labels] - alone, 0))
        joining = np.sqrt(squares + 2 * shared + alone[:, None]) - lengths
        gains = joining - (lengths[labels] - without)[:, None]
        gains[rows, labels] = 0
        gains[np.bincount(labels)[labels] == 1] = 0
        return float(lengths.sum()), gains


def spectral_axes(cosines: Array, n_axes: int, random: np.random.Generator) -> Array:
    """The leading eigenvectors of the cosines, scaled by the texts' degrees, as columns."""
    n_texts = len(cosines)
    degrees = cosines.sum(axis=1)
    scales = 1 / np.sqrt(degrees + _ADDED_DEGREE * degrees.mean())
    scaled = cosines * scales[:, None] * scales
    if n_texts <= _MOST_FOR_EVERY_AXIS:
        axes = eigh(scaled)[1][:, -n_axes:]
    else:
        start = random.normal(size=n_texts)
        axes = eigsh(scaled, n_axes, which="LA", v0=start, tol=_AXIS_TOLERANCE)[1]
    return np.asarray(axes[:, ::-1])


def spectral_start(axes: Array, n_clusters: int, weights: Floats, random: np.random.Generator) -> Indices:
    """Clusters of the texts' directions along some axes."""
    n_starts = int(np.clip(_CENTRES_IN_ALL // n_clusters, 1, _MOST_RESTARTS))
    k_means = KMeans(n_clusters, n_init=n_starts, random_state=int(random.integers(2**31)))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # too few directions leave some clusters empty
        return np.asarray(k_means.fit_predict(normalize(axes), sample_weight=weights), np.int64)
