"""How much of each cell each class has, in all the items or in those that a fold trains on."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.threads import map_threads
from ctxtree._support.types import SparseMatrix
from ctxtree.features.vectors import Vectors
from ctxtree.training.problem import Problem

_BATCH_ENTRIES = 2**21


class ClassCounts:
    """Sums of the items' vectors times their shares, with a row for each cell and a column for each class."""

    def __init__(self, problem: Problem, vectors: Vectors, shares: Floats) -> None:
        self._problem = problem
        self._vectors = vectors
        self._shares = shares
        self.whole = self._counted(np.arange(len(problem)))

    def of(self, rows: Indices) -> SparseMatrix:
        """Most rows are usually asked for, so the others are counted and taken away."""
        others = np.setdiff1d(np.arange(len(self._problem)), rows)
        if not len(others):
            return self.whole
        counts = self.whole - self._counted(others)
        counts.data[counts.data < 1e-9] = 0
        counts.eliminate_zeros()
        return counts

    def _counted(self, rows: Indices) -> SparseMatrix:
        problem = self._problem

        def of_batch(batch: Indices) -> SparseMatrix:
            places = problem.classes[batch], np.arange(len(batch))
            members = sparse.csr_array((self._shares[batch], places), (problem.n_classes, len(batch)))
            return members @ self._vectors.matrix(problem.items.take(batch))

        n_batches = min(len(rows), 1 + self._vectors.n_entries * len(rows) // len(problem) // _BATCH_ENTRIES)
        batches = np.array_split(rows[np.argsort(problem.classes[rows], kind="stable")], n_batches)
        none = sparse.csr_array((problem.n_classes, self._vectors.n_columns))
        return sum(map_threads(of_batch, batches, problem.n_jobs), none).T.tocsr()


def with_scale(vectors: Vectors, norm: str) -> Vectors:
    """The same cells of a single part, scaled in another way."""
    [cells] = vectors.vocabularies
    return Vectors([replace(cells, reader=replace(cells.reader, part=replace(cells.part, norm=norm)))])
