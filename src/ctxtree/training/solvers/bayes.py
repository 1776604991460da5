"""Naive Bayes on which cells an item has, after Wang et al. (2007). It suits many classes of close relatives.

A cell has a weight only for the classes that hold it, so the tree stays small however many there are.
"""

from functools import partial

import numpy as np
from scipy import sparse

from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree._support.threads import map_threads
from ctxtree._support.types import SparseMatrix
from ctxtree.features.parts import Part
from ctxtree.features.vectors import Vectors
from ctxtree.features.weights import SparseWeights, WeightTree
from ctxtree.training.problem import Fitted, Problem, refitted_by_fold
from ctxtree.training.solvers.linear import MOST_CELLS

# With so little smoothing, a class loses most for the cells that none of its members has.
_PSEUDOCOUNT_OF_CELL, _PSEUDOCOUNT_OF_CLASS = 0.002, 0.02
_BATCH_ENTRIES = 2**21


def fit_bayes(problem: Problem, parts: list[Part]) -> Fitted:
    vectors = Vectors.of(parts, problem.items, 4 * MOST_CELLS, problem.n_jobs)
    vectors.refuse_short(problem.items)
    everything = np.arange(len(problem))
    classes = problem.classes
    # A class's weight acts through the calibration.
    shares = problem.shares / (np.bincount(classes, problem.shares) / np.bincount(classes))[classes]
    counts_of = partial(_counts_by_class, problem, vectors, shares)
    all_counts = counts_of(everything)

    def fit(rows: Indices) -> WeightTree:
        counts = all_counts
        if len(rows) < len(problem):
            counts = all_counts - counts_of(np.setdiff1d(everything, rows))
            counts.data[counts.data < 1e-9] = 0
            counts.eliminate_zeros()
        return _tree(vectors, counts, np.bincount(classes[rows], shares[rows]))

    return refitted_by_fold(problem, fit)


def _counts_by_class(problem: Problem, vectors: Vectors, shares: Floats, rows: Indices) -> SparseMatrix:
    """A row for each cell, with the weight of each class's items that have it."""

    def counted(batch: Indices) -> SparseMatrix:
        has_cell = vectors.matrix(problem.items.take(batch))
        has_cell.data[:] = 1
        places = problem.classes[batch], np.arange(len(batch))
        return sparse.csr_array((shares[batch], places), (problem.n_classes, len(batch))) @ has_cell

    n_batches = min(len(rows), 1 + vectors.n_entries * len(rows) // len(problem) // _BATCH_ENTRIES)
    batches = np.array_split(rows[np.argsort(problem.classes[rows], kind="stable")], n_batches)
    none = sparse.csr_array((problem.n_classes, vectors.n_columns))
    return sum(map_threads(counted, batches, problem.n_jobs), none).T.tocsr()


def _tree(vectors: Vectors, counts: SparseMatrix, sizes: Array) -> WeightTree:
    [cells] = vectors.vocabularies
    seen = np.flatnonzero(np.diff(counts.indptr))
    counts = counts[seen]
    weights = SparseWeights(
        counts.indptr.astype(np.int64),
        counts.indices.astype(np.int32),
        np.log1p(counts.data / _PSEUDOCOUNT_OF_CELL).astype(np.float32),
        np.log(_PSEUDOCOUNT_OF_CELL / (sizes + _PSEUDOCOUNT_OF_CLASS)),
    )
    return WeightTree(Vectors([cells.take(seen)]), weights, np.zeros(len(sizes)))
