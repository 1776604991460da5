"""How like each class an item is, on a scale that does not depend on which class is best."""

from dataclasses import replace

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree.data.alphabet import Encoded
from ctxtree.features.vectors import Rows
from ctxtree.features.weights import SparseWeights, WeightTree
from ctxtree.scoring.calibration import by_class
from ctxtree.scoring.scorer import Scorer

_LEAST_LACKING = 0.01  # keeps the likeness finite where a class has every cell of an item


def likeness_of(scorer: Scorer, items: Encoded, scores: Floats, n_jobs: int | None) -> Floats:
    """The scores of naive Bayes grow with an item's length, so its likeness comes from coverage."""
    if isinstance(scorer, WeightTree) and isinstance(scorer.weights, SparseWeights):
        return _coverage(scorer, scorer.weights, items, n_jobs)
    return above_mean(scores)


def above_mean(scores: Floats) -> Floats:
    of_classes = by_class(scores)
    return np.asarray(of_classes - of_classes.mean(axis=1, keepdims=True))


def _coverage(tree: WeightTree, weights: SparseWeights, items: Encoded, n_jobs: int | None) -> Floats:
    """Minus the logarithm of the share of an item's cells that each class lacks."""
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
