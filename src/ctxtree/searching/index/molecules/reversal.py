"""What two proteins score when one is read backwards (Karplus et al., 2005).

That keeps their composition and their periods, such as the heptads of coiled coils, but not their kinship.
"""

import numpy as np

from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree._support.jit import ix, jit_bare
from ctxtree._support.lanes import (
    LANES,
    add,
    empty_rows,
    larger,
    largest,
    load,
    load_bytes,
    repeat,
    repeat_last,
    running_largest,
    shifted,
    store,
)
from ctxtree.searching.index.molecules.queries import Queries
from ctxtree.searching.index.scoring import Scoring

_LONGEST = 2500  # residues of each that are compared. This bounds the cost, and keeps a score within 16 bits.
_MARGIN = 3.0  # nats above the usual best score of chance, which ordinary pairs pass less than once in 20
_REACH = 2  # A score is suspect up to so many times the reversed one, which varies widely where it is high.


def unearned_nats(
    queries: Queries, database: Array, spans: Indices, scores: Indices, rates: Floats, scoring: Scoring
) -> Floats:
    """How much of each `rates * scores` is no evidence. A span is a stretch of a query, and one of an item.

    Where the reversed score is beyond chance, λ is lowered to the value at which it would not be.
    """
    lengths = spans[:, 1::2] - spans[:, ::2]
    compared = lengths.clip(max=_LONGEST)
    firsts = spans[:, ::2] + (lengths - compared) // 2
    # Repeats are left out of the score already.
    plain = np.where(queries.is_repeat, len(scoring.matrix) - 2, queries.symbols)
    matrix = scoring.matrix[:-1].clip(np.iinfo(np.int8).min).astype(np.int8)
    wall = len(scoring.matrix) - 1
    ramp = np.arange(LANES, dtype=np.int16) * int(scoring.gap_extend)
    ramps = np.array([ramp, -ramp])
    rows = empty_rows(2 * (_LONGEST // LANES + 1))
    backwards = np.empty(len(spans))
    for pair, ((at, place), (width, height)) in enumerate(
        zip(firsts.tolist(), compared.tolist(), strict=True)
    ):
        query = np.full(width + -width % LANES, wall)
        query[:width] = plain[at : at + width][::-1]
        backwards[pair] = _local_score(
            matrix.take(query, axis=1),
            database[place : place + height],
            int(scoring.gap_open),
            int(scoring.gap_extend),
            ramps,
            rows,
        )
    by_chance = np.log(scoring.constant * compared.prod(axis=1)).clip(0) + _MARGIN
    excess = (rates * backwards - by_chance).clip(0)
    return np.asarray(excess * (scores / backwards.clip(1)).clip(0, _REACH))


@jit_bare
def _local_score(
    profile: Array, item: Array, gap_open: int, gap_extend: int, ramps: Array, rows: Array
) -> int:
    """Smith and Waterman's, a row at a time as in extension.py. `profile` runs along the query."""
    n_chunks = profile.shape[1] // LANES
    zero = repeat(0)
    opening = repeat(-gap_open)
    extension = repeat(-gap_extend)
    across_chunk = repeat(-gap_extend * LANES)
    rising = load(ramps, 0)
    falling = add(load(ramps, 1), opening)
    for row in range(2 * n_chunks):
        store(rows, row, zero)
    highest = zero
    for place in range(len(item)):
        against = profile[ix(item[place])]
        before = carried = zero
        for chunk in range(n_chunks):
            up = load(rows, 2 * chunk)
            down = add(larger(load(rows, 2 * chunk + 1), add(up, opening)), extension)
            paired = add(shifted(before, up), load_bytes(against, LANES * chunk))
            scores = larger(larger(paired, down), zero)
            sources = larger(running_largest(add(scores, rising)), carried)
            carried = add(repeat_last(sources), across_chunk)
            store(rows, 2 * chunk, larger(scores, add(sources, falling)))
            store(rows, 2 * chunk + 1, down)
            highest = larger(highest, scores)
            before = up
    best: int = largest(highest)
    return best
