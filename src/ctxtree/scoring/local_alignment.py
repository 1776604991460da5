"""The best local alignment's score for every pair from two collections (Smith and Waterman; Gotoh).

Each lane of a SIMD vector holds another sequence, as in Rognes (2011).
"""

from functools import partial

import numpy as np

from ctxtree._support.arrays import Array, Codes, Floats, Indices, bounds_of, owners_of
from ctxtree._support.jit import ix, jit_bare
from ctxtree._support.lanes import LANES, add, empty_rows, larger, load, repeat, store
from ctxtree._support.threads import map_threads
from ctxtree.data.alphabet import BREAK, GAP, Encoded
from ctxtree.searching.index.scoring import Scoring, scoring_for

LONGEST = 1000  # symbols of an item that are aligned. This bounds the cost, and keeps a score within 16 bits.


def aligned_part(items: Encoded) -> Encoded:
    """The beginning of each item as one sequence, without its gaps."""
    is_kept = items.codes != GAP
    bounds = bounds_of(is_kept)[items.sequence_bounds[items.item_bounds]]
    return Encoded(items.alphabet, items.codes[is_kept], bounds, np.arange(len(bounds))).beginnings(LONGEST)


def local_scores(items: Encoded, others: Encoded, n_jobs: int | None) -> Array:
    """A row for each item, and a column for each of the others. Both are as `aligned_part` gives them."""
    if len(items) < len(others):  # the larger collection fills the lanes better
        return local_scores(others, items, n_jobs).T
    by_length = np.argsort(items.lengths, kind="stable")
    blocks = [items.take(by_length[first : first + LANES]) for first in range(0, len(items), LANES)]
    of_block = partial(_block_scores, others=others, scoring=scoring_for(items.alphabet))
    scores = np.empty((len(items), len(others)), np.int16)
    scores[by_length] = np.concatenate(list(map_threads(of_block, blocks, n_jobs)))
    return scores


def evidence_in(scores: Array, items: Encoded, others: Encoded) -> Floats:
    """Minus the logarithm of each pair's E-value."""
    scoring = scoring_for(items.alphabet)
    n_cells = np.maximum(np.outer(items.lengths, others.lengths), 1)
    return np.asarray(scoring.rate * scores - np.log(scoring.constant * n_cells))


def _block_scores(block: Encoded, others: Encoded, scoring: Scoring) -> Array:
    wall = len(scoring.matrix) - 1
    lanes = owners_of(block.sequence_bounds)
    padded = np.full((block.lengths.max(), LANES), wall)
    padded[np.arange(block.size) - block.sequence_bounds[lanes], lanes] = _rows_of_matrix(block, scoring)
    profiles = empty_rows(len(padded) * len(scoring.matrix)).reshape(-1, len(scoring.matrix), LANES)
    profiles[:] = scoring.matrix.astype(np.int16)[:, padded].transpose(1, 0, 2)
    best = empty_rows(len(others))
    _align(
        profiles,
        _rows_of_matrix(others, scoring),
        bounds_of(others.lengths),
        int(scoring.gap_open),
        int(scoring.gap_extend),
        empty_rows(int(others.lengths.max())),
        empty_rows(int(others.lengths.max())),
        best,
    )
    return best.T[: len(block)]


def _rows_of_matrix(items: Encoded, scoring: Scoring) -> Codes:
    return np.where(items.codes == BREAK, np.int32(len(scoring.matrix) - 2), items.codes)


@jit_bare
def _align(
    profiles: Array,
    codes: Codes,
    bounds: Indices,
    gap_open: int,
    gap_extend: int,
    column: Array,
    gaps_across: Array,
    best: Array,
) -> None:
    """`profiles` has, for each position of the block, the score of every symbol against every lane."""
    zero = repeat(0)
    opening = repeat(-gap_open - gap_extend)
    extension = repeat(-gap_extend)
    for other in range(len(best)):
        symbols = codes[bounds[other] : bounds[other + 1]]
        for at in range(len(symbols)):
            store(column, at, zero)
            store(gaps_across, at, zero)
        highest = zero
        for position in range(len(profiles)):
            profile = profiles[position]
            diagonal = gap_down = zero
            for at in range(len(symbols)):
                gap_across = load(gaps_across, at)
                matched = larger(add(diagonal, load(profile, symbols[ix(at)])), zero)
                score = larger(larger(matched, gap_across), gap_down)
                highest = larger(highest, score)
                diagonal = load(column, at)
                store(column, at, score)
                opened = add(score, opening)
                store(gaps_across, at, larger(add(gap_across, extension), opened))
                gap_down = larger(add(gap_down, extension), opened)
        store(best, other, highest)
