"""Naive Bayes on which cells an item has, after Wang et al. (2007). It suits many classes of close relatives.

A cell has a weight only for the classes that hold it, so the tree stays small however many there are.
"""

import numpy as np

from ctxtree._support.arrays import Array
from ctxtree._support.types import SparseMatrix
from ctxtree.features.parts import Part
from ctxtree.features.vectors import Vectors
from ctxtree.features.weights import SparseWeights, WeightTree
from ctxtree.training.problem import Fitted, Problem, refitted_by_fold
from ctxtree.training.solvers.class_counts import ClassCounts, with_scale
from ctxtree.training.solvers.linear import MOST_CELLS

# With so little smoothing, a class loses most for the cells that none of its members has.
_PSEUDOCOUNT_OF_CELL, _PSEUDOCOUNT_OF_CLASS = 0.002, 0.02


def fit_bayes(problem: Problem, parts: list[Part]) -> Fitted:
    vectors = Vectors.of(parts, problem.items, 4 * MOST_CELLS, problem.n_jobs)
    vectors.refuse_short(problem.items)
    classes = problem.classes
    # A class's weight acts through the calibration.
    shares = problem.shares / (np.bincount(classes, problem.shares) / np.bincount(classes))[classes]
    counts = ClassCounts(problem, with_scale(vectors, "none"), shares)
    return refitted_by_fold(
        problem, lambda rows: _tree(vectors, counts.of(rows), np.bincount(classes[rows], shares[rows]))
    )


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
