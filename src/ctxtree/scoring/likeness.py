"""How like each class an item is, on a scale that does not depend on which class is best."""

from dataclasses import replace
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree.data.alphabet import Encoded
from ctxtree.features.vectors import Rows
from ctxtree.features.weights import SparseWeights, WeightTree
from ctxtree.scoring.calibration import by_class
from ctxtree.scoring.scorer import Scorer
from ctxtree.scoring.weighted import WeightedSum

_LEAST_LACKING = 0.01  # keeps the likeness finite where a class has every cell of an item


@runtime_checkable
class FindsMatches(Protocol):
    """A scorer that looks an item up, and so knows when it has found nothing."""

    def likeness(self, items: Encoded, scores: Floats) -> Floats: ...


class Judged(NamedTuple):
    items: Encoded  # as the scorer reads them
    scores: Floats
    likeness: Floats


def judged(fit: WeightedSum, items: Encoded, n_jobs: int | None) -> Judged:
    as_read = fit.as_each_reads(items)
    of_members = fit.scores_of_each(as_read, n_jobs)
    items = fit.as_all_read(as_read)
    scores = fit.sum_of(of_members, items.lengths)
    likeness = None
    if len(fit.judges) == 1:
        [judge] = fit.judges
        likeness = measured_likeness(fit.members[judge].scorer, as_read[judge], of_members[judge], n_jobs)
    if likeness is None:
        likeness = above_mean(fit.sum_of_judges(of_members, items.lengths))
    return Judged(items, scores, likeness)


def measured_likeness(scorer: Scorer, items: Encoded, scores: Floats, n_jobs: int | None) -> Floats | None:
    """None from a scorer that only compares the classes."""
    if isinstance(scorer, WeightTree):
        counts_presence = scorer.vectors.vocabularies[0].part.values == "presence"
        is_naive_bayes = counts_presence and isinstance(scorer.weights, SparseWeights)
        return _coverage(scorer, items, n_jobs) if is_naive_bayes else None
    return scorer.likeness(items, scores) if isinstance(scorer, FindsMatches) else None


def above_mean(scores: Floats) -> Floats:
    of_classes = by_class(scores)
    return np.asarray(of_classes - of_classes.mean(axis=1, keepdims=True))


def _coverage(tree: WeightTree, items: Encoded, n_jobs: int | None) -> Floats:
    """Minus the logarithm of the share of an item's cells that each class lacks."""
    weights = tree.weights
    assert isinstance(weights, SparseWeights)
    has_cell = replace(weights, values=np.ones_like(weights.values), shared=np.zeros_like(weights.shared))
    cells = tree.vectors.vocabularies[0]

    def of_block(block: Encoded) -> Floats:
        tally = cells.tally(cells.reader.stream(block))
        present = Rows(tally.bounds, tally.columns, np.ones(len(tally.counts), np.float32), tally.counts)
        n_shared = np.zeros((len(block), tree.n_outputs))
        has_cell.add(present, 0, n_shared)
        n_cells = np.maximum(np.diff(tally.bounds) + tally.n_unknown, 1)
        return np.asarray(-np.log(1 + _LEAST_LACKING - n_shared / n_cells[:, None]))

    return np.concatenate(list(tree.vectors.by_block(of_block, items, n_jobs)))
