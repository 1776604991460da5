"""How much of an item each class has seen. For naive Bayes this measures likeness, as scores do not."""

from dataclasses import replace
from typing import cast

import numpy as np

from ctxtree._support.arrays import Floats, Indices, gather_spans
from ctxtree.counting.windows import counted_positions
from ctxtree.data.alphabet import Encoded
from ctxtree.features.vectors import Rows
from ctxtree.features.weights import SparseWeights, WeightTree

_SHORTEST_READ, _LONGEST_UNCUT = 100, 500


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


def as_reads(items: Encoded, random: np.random.Generator) -> tuple[Indices, Encoded]:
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
