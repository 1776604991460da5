"""Naive Bayes on which cells an item has, after Wang et al. (2007). It suits many classes of close relatives.

A cell has a weight only for the classes that hold it, so the tree stays small however many there are.
"""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree._support.threads import map_threads
from ctxtree.data.splits import enough_of, held_out
from ctxtree.decisions.coverage import as_reads, coverage_levels
from ctxtree.features.parts import Part
from ctxtree.features.vectors import Vectors
from ctxtree.features.weights import SparseWeights, WeightTree
from ctxtree.training.problem import Fitted, Problem, Trials
from ctxtree.training.solvers.linear import MOST_CELLS

# With so little smoothing, a class loses most for the cells that none of its members has.
_HOLDERS, _MEMBERS = 0.002, 0.02
_TESTED_ITEMS = 1000


def fit_bayes(problem: Problem, parts: list[Part]) -> Fitted:
    vectors = Vectors.of(parts, problem.items, 4 * MOST_CELLS, problem.n_jobs)
    vectors.refuse_short(problem.items)
    everything, classes = np.arange(len(problem)), problem.classes
    # A class's own weight acts through the calibration.
    shares = problem.shares / (np.bincount(classes, problem.shares) / np.bincount(classes))[classes]
    holders = partial(_holders, problem, vectors, shares)
    whole, scores, trials, random = holders(everything), [], [], problem.random()
    folds = enough_of(problem.folds(5), _TESTED_ITEMS)
    for train, test in folds:
        rest = whole - holders(np.setdiff1d(everything, train))
        rest.data[rest.data < 1e-9] = 0
        rest.eliminate_zeros()
        tree, tested = (
            _tree(vectors, rest, np.bincount(classes[train], shares[train])),
            problem.items.take(test),
        )
        scores.append(tree.scores(tested, problem.n_jobs))
        if not problem.is_sample:
            kept, reads = as_reads(tested, random)
            own = scores[-1] if reads is tested else tree.scores(reads, problem.n_jobs)
            trials.append((test[kept], reads.lengths, own, coverage_levels(tree, reads, problem.n_jobs)))
    validation = problem.validate(held_out(folds), np.concatenate(scores)) if folds else None
    if validation and trials:
        validation = validation._replace(trials=Trials(*map(np.concatenate, zip(*trials, strict=True))))
    return Fitted(_tree(vectors, whole, np.bincount(classes, shares)), validation)


def _holders(problem: Problem, vectors: Vectors, shares: Floats, rows: Indices) -> Any:
    """A row for each cell, with the weight of each class's items that have it."""
    shape = problem.n_classes, vectors.n_columns

    def counted(own: Indices) -> Any:
        matrix = vectors.matrix(problem.items.take(own))
        matrix.data[:] = 1
        members = sparse.csr_array(
            (shares[own], (problem.classes[own], np.arange(len(own)))), (shape[0], len(own))
        )
        return members @ matrix

    n_batches = min(len(rows), 1 + vectors.n_entries * len(rows) // len(problem) // 2**21)
    batches = np.array_split(rows[np.argsort(problem.classes[rows], kind="stable")], n_batches)
    return sum(map_threads(counted, batches, problem.n_jobs), sparse.csr_array(shape)).T.tocsr()


def _tree(vectors: Vectors, holders: Any, sizes: Array) -> WeightTree:
    [cells], held = vectors.vocabularies, np.flatnonzero(np.diff(holders.indptr))
    holders = holders[held]
    values, shared = np.log1p(holders.data / _HOLDERS), np.log(_HOLDERS / (sizes + _MEMBERS))
    weights = SparseWeights(
        holders.indptr.astype(np.int64), holders.indices.astype(np.int32), values.astype(np.float32), shared
    )
    return WeightTree(Vectors([cells.take(held)]), weights, np.zeros(len(sizes)))
