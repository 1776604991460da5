"""Naive Bayes on which cells an item has, after Wang et al. (2007). It suits many classes of close relatives.

A cell has a weight only for the classes that hold it, so the tree stays small however many there are.
"""

from functools import partial

import numpy as np
from scipy import sparse

from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree._support.threads import map_threads
from ctxtree._support.types import SparseMatrix
from ctxtree.counting.windows import counted_positions
from ctxtree.data.alphabet import Encoded
from ctxtree.data.splits import enough_of, held_out
from ctxtree.data.stretches import stretches
from ctxtree.features.parts import Part
from ctxtree.features.vectors import Vectors
from ctxtree.features.weights import SparseWeights, WeightTree
from ctxtree.scoring.likeness import likeness_of
from ctxtree.training.problem import Fitted, Problem, Trials
from ctxtree.training.solvers.linear import MOST_CELLS

# With so little smoothing, a class loses most for the cells that none of its members has.
_PSEUDOCOUNT_OF_CELL, _PSEUDOCOUNT_OF_CLASS = 0.002, 0.02
_TESTED_ITEMS = 1000
_BATCH_ENTRIES = 2**21
_SHORTEST_READ, _LONGEST_UNCUT = 100, 500
_OVERSHOOT = 1.2  # lengths are drawn up to so many times the item's, so that some reads are whole
_FEWEST_IN_A_ROW = 12  # unambiguous bases that a read must have


def fit_bayes(problem: Problem, parts: list[Part]) -> Fitted:
    vectors = Vectors.of(parts, problem.items, 4 * MOST_CELLS, problem.n_jobs)
    vectors.refuse_short(problem.items)
    everything = np.arange(len(problem))
    classes = problem.classes
    # A class's weight acts through the calibration.
    shares = problem.shares / (np.bincount(classes, problem.shares) / np.bincount(classes))[classes]
    counts_of = partial(_counts_by_class, problem, vectors, shares)
    all_counts = counts_of(everything)
    random = problem.random()
    folds = enough_of(problem.folds(5), _TESTED_ITEMS)
    scores = []
    trials = []
    for train, test in folds:
        counts = all_counts - counts_of(np.setdiff1d(everything, train))
        counts.data[counts.data < 1e-9] = 0
        counts.eliminate_zeros()
        tree = _tree(vectors, counts, np.bincount(classes[train], shares[train]))
        tested = problem.items.take(test)
        scores.append(tree.scores(tested, problem.n_jobs))
        if not problem.is_sample:
            kept, reads = _as_reads(tested, random)
            of_reads = scores[-1] if reads is tested else tree.scores(reads, problem.n_jobs)
            likeness = likeness_of(tree, reads, of_reads, problem.n_jobs)
            trials.append((test[kept], reads.lengths, of_reads, likeness))
    validation = problem.validate(held_out(folds), np.concatenate(scores)) if folds else None
    if validation and trials:
        validation = validation._replace(trials=Trials(*map(np.concatenate, zip(*trials, strict=True))))
    return Fitted(_tree(vectors, all_counts, np.bincount(classes, shares)), validation)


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


def _as_reads(items: Encoded, random: np.random.Generator) -> tuple[Indices, Encoded]:
    """Whole genes are asked about short reads, so two stretches of each stand in for them, of any length."""
    are_genes = items.alphabet.traits.stranded and np.median(items.lengths) > _LONGEST_UNCUT
    if not are_genes or len(items.sequence_bounds) > len(items) + 1:
        return np.arange(len(items)), items
    rows = np.arange(len(items)).repeat(2)
    whole = items.lengths[rows]
    drawn = _SHORTEST_READ * (_OVERSHOOT * whole / _SHORTEST_READ) ** random.random(len(rows))
    lengths = np.minimum(drawn, whole).astype(np.int64)
    starts = items.sequence_bounds[rows] + random.integers(whole - lengths + 1)
    reads = stretches(items, starts, starts + lengths)
    usable = np.flatnonzero(counted_positions(reads, _FEWEST_IN_A_ROW, "skip"))
    return (rows[usable], reads.take(usable)) if len(usable) else (np.arange(len(items)), items)
