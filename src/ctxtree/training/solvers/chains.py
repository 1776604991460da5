"""A Markov chain for each class, with Kneser-Ney smoothing, written as one tree of weights.

Going from a shorter context to a longer one multiplies a probability by the longer one's share for backing
off, and then by a further factor if the cell was seen. So a log-probability is a sum of one weight for each
context and one for each cell. A context is itself the cell that ended a position earlier, and has its weight
there. That leaves out the context before the first symbol, and counts the one after the last.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ctxtree._support.arrays import Codes, Floats, Indices, owners_of, sums_by
from ctxtree._support.types import SparseMatrix
from ctxtree.features.parts import Part
from ctxtree.features.patterns import keys_of
from ctxtree.features.vectors import Vectors
from ctxtree.features.vocabulary import Vocabulary
from ctxtree.features.weights import DenseWeights, SparseWeights, WeightTree
from ctxtree.training.privacy import without_secrets
from ctxtree.training.problem import Fitted, Problem, refitted_by_fold
from ctxtree.training.solvers.class_counts import ClassCounts, with_scale
from ctxtree.training.solvers.linear import MOST_CELLS

DISCOUNT = 0.85
_MOST_DENSE = 2**21  # weights; a small table is quicker with every class in each row


class _Entries(NamedTuple):
    """The pairs of a cell and a class that has it. Each has the numbers of two others, or -1."""

    keys: Indices  # the cell times the number of classes, plus the class
    depth: Indices
    shorter: Indices  # without the oldest symbol
    context: Indices  # without the newest; past the entries for the empty context, and then for the start


def fit_chains(problem: Problem, part: Part) -> Fitted:
    """The part has one context, at every depth."""
    vectors = Vectors.of([part], problem.items, 2 * MOST_CELLS, problem.n_jobs)
    vectors = without_secrets(vectors, problem.items)
    vectors.refuse_short(problem.items)
    counts = ClassCounts(problem, with_scale(vectors, "none"), np.ones(len(problem)))
    n_classes = problem.n_classes
    counts.whole.sort_indices()
    entries = _entries(vectors.vocabularies[0], counts.whole)

    def fit(rows: Indices) -> WeightTree:
        of_rows = counts.of(rows)
        seen = np.zeros(len(entries.keys))
        seen[np.searchsorted(entries.keys, _keys(of_rows))] = of_rows.data
        weights, of_root = _weights(entries, seen, len(problem.items.alphabet), n_classes)
        return WeightTree(vectors, _table(entries, weights, of_root, vectors), np.zeros(n_classes))

    return refitted_by_fold(problem, fit)


def _keys(counts: SparseMatrix) -> Indices:
    return np.asarray(owners_of(counts.indptr) * counts.shape[1] + counts.indices)


def _entries(cells: Vocabulary, counts: SparseMatrix) -> _Entries:
    n_classes = counts.shape[1]
    keys = _keys(counts)
    cell, classes = np.divmod(keys, n_classes)
    cell_keys = keys_of(cells.patterns, cells.pattern, cells.symbols)
    order = np.argsort(cell_keys)

    def entry_with(symbols: Codes) -> Indices:
        """That of the cell which is one shorter and starts with these symbols, in the same class."""
        wanted = keys_of(cells.patterns, np.maximum(cells.pattern - 1, 0), symbols)
        return _places(
            keys, np.append(order, -1)[_places(cell_keys[order], wanted)][cell] * n_classes + classes
        )

    depth = cells.pattern[cell].astype(np.int64)
    context = entry_with(np.roll(cells.symbols, -1, axis=1))
    context = np.where(context >= 0, context, len(keys) + n_classes + classes)
    context = np.where(depth > 0, context, len(keys) + classes)
    return _Entries(keys, depth, np.where(depth > 0, entry_with(cells.symbols), -1), context)


def _places(ordered: Indices, wanted: Indices) -> Indices:
    places = np.minimum(np.searchsorted(ordered, wanted), len(ordered) - 1)
    return np.where(ordered[places] == wanted, places, -1)


def _weights(entries: _Entries, seen: Floats, n_symbols: int, n_classes: int) -> tuple[Floats, Floats]:
    """Of each entry, and of the empty context in each class."""
    n_entries = len(seen)
    has_shorter = entries.shorter >= 0
    # Below the full depth, a cell counts once for each longer one that it is the end of.
    n_longer = sums_by(entries.shorter[has_shorter], (seen[has_shorter] > 0).astype(float), n_entries)
    counts = np.where(n_longer > 0, n_longer, seen)
    totals = sums_by(entries.context, counts, n_entries + 2 * n_classes)
    freed = DISCOUNT * sums_by(entries.context, (counts > 0).astype(float), len(totals))
    backing_off = np.divide(freed, totals, out=np.ones_like(totals), where=totals > 0)
    kept = np.maximum(counts - DISCOUNT, 0) / np.maximum(totals[entries.context], 1)
    probabilities = np.full(n_entries + 1, 1 / n_symbols)  # the last is that above the empty context
    weights = np.log(backing_off[:n_entries])
    for depth in range(entries.depth.max() + 1):
        at = np.flatnonzero(entries.depth == depth)
        from_shorter = backing_off[entries.context[at]] * probabilities[entries.shorter[at]]
        probabilities[at] = kept[at] + from_shorter
        weights[at] += np.log1p(kept[at] / from_shorter)
    return weights, np.log(backing_off[n_entries : n_entries + n_classes])


def _table(
    entries: _Entries, weights: Floats, of_root: Floats, vectors: Vectors
) -> DenseWeights | SparseWeights:
    """Every symbol follows the empty context, so the cells of depth 0 have its weight in every class."""
    shape = vectors.n_columns, len(of_root)
    symbols = np.flatnonzero(vectors.vocabularies[0].pattern == 0)
    cells, classes = np.divmod(entries.keys, len(of_root))
    places = (
        np.append(cells, symbols.repeat(len(of_root))),
        np.append(classes, np.tile(range(len(of_root)), len(symbols))),
    )
    table = sparse.coo_array(
        (np.append(weights, np.tile(of_root, len(symbols))).astype(np.float32), places), shape
    )
    if shape[0] * shape[1] <= _MOST_DENSE:
        dense = table.toarray()
        return DenseWeights.of(dense - dense.mean(axis=1, keepdims=True))
    table = table.tocsr()
    return SparseWeights(
        table.indptr.astype(np.int64), table.indices.astype(np.int32), table.data, np.zeros(shape[1])
    )
