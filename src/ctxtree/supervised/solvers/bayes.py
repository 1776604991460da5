"""Naive Bayes on which cells an item has, after Wang et al. (2007). It suits many classes of close relatives.

A cell has a weight only for the classes that hold it, so the tree stays small however many there are.
"""

from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np
from scipy import sparse

from ctxtree._support.arrays import Array, Floats, Indices, gather_spans
from ctxtree._support.threads import map_threads
from ctxtree.counting.windows import counted_positions
from ctxtree.data.alphabet import Encoded
from ctxtree.features.parts import Part
from ctxtree.features.vectors import Rows, Vectors
from ctxtree.features.weights import SparseWeights, WeightTree
from ctxtree.supervised.problem import Fitted, Problem, Trials
from ctxtree.supervised.solvers.linear import MOST_CELLS
from ctxtree.supervised.splits import enough_of, held_out

# With so little smoothing, a class loses most for the cells that none of its members has.
_HOLDERS, _MEMBERS = 0.002, 0.02
_TESTED_ITEMS = 1000
_SHORTEST_READ, _LONGEST_UNCUT = 100, 500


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
            kept, reads = _as_reads(tested, random)
            own = scores[-1] if reads is tested else tree.scores(reads, problem.n_jobs)
            trials.append((test[kept], reads.lengths, own, coverage_levels(tree, reads, problem.n_jobs)))
    validation = problem.validate(held_out(folds), np.concatenate(scores)) if folds else None
    if validation and trials:
        validation = validation._replace(trials=Trials(*map(np.concatenate, zip(*trials, strict=True))))
    return Fitted(_tree(vectors, whole, np.bincount(classes, shares)), validation)


def coverage_levels(tree: WeightTree, items: Encoded, n_jobs: int | None) -> Floats:
    """Minus the logarithm of the share of an item's cells that each class lacks."""
    weights, vectors = cast(SparseWeights, tree.weights), tree.vectors
    held = replace(weights, values=np.ones_like(weights.values), shared=np.zeros_like(weights.shared))

    def of_block(block: Encoded) -> Floats:
        stream = vectors.vocabularies[0].reader.stream(block)
        tally, found = vectors.vocabularies[0].tally(stream), np.zeros((len(block), tree.n_outputs))
        held.add(
            Rows(tally.bounds, tally.columns, np.ones(len(tally.counts), np.float32), tally.counts), 0, found
        )
        return np.asarray(
            -np.log(1.01 - found / np.maximum(np.diff(tally.bounds) + tally.n_unknown, 1)[:, None])
        )

    return np.concatenate(list(vectors.by_block(of_block, items, n_jobs)))


def _as_reads(items: Encoded, random: np.random.Generator) -> tuple[Indices, Encoded]:
    """Whole genes are asked about short reads, so two stretches of each stand in for them, of any length."""
    if (
        not items.alphabet.traits.stranded
        or np.median(items.lengths) <= _LONGEST_UNCUT
        or len(items.sequence_bounds) > len(items) + 1
    ):
        return np.arange(len(items)), items
    rows = np.arange(len(items)).repeat(2)
    whole = items.lengths[rows]
    lengths = np.minimum(
        _SHORTEST_READ * (1.2 * whole / _SHORTEST_READ) ** random.random(len(rows)), whole
    ).astype(np.int64)
    starts = items.sequence_bounds[rows] + random.integers(whole - lengths + 1)
    positions, bounds = gather_spans(starts, starts + lengths)
    reads = Encoded(items.alphabet, items.codes[positions], bounds, np.arange(len(rows) + 1))
    usable = np.flatnonzero(counted_positions(reads, 12, "skip"))
    return (rows[usable], reads.take(usable)) if len(usable) else (np.arange(len(items)), items)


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
