"""Alignment with gaps outwards from a point, while the score stays near its best (Zhang et al., 1998).

A row of the table is one symbol of the database, against the stretch of the query that is still in play, in
chunks of one SIMD vector. A long alignment is made of blocks, each of which starts from the best cell of the
one before, so that scores fit in 16 bits, and time and memory follow its length.
"""

from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Array, Codes, Flags, Indices
from ctxtree._support.jit import ix, jit_apart, jit_part, wide
from ctxtree._support.lanes import (
    LANES,
    add,
    any_above,
    empty_rows,
    larger,
    largest,
    load,
    load_bytes,
    repeat,
    repeat_last,
    running_largest,
    shifted,
    smaller,
    store,
)
from ctxtree.searching.index.scoring import Scoring

# The columns of an alignment. The first four are places in the two streams.
QUERY_FIRST, QUERY_STOP, MATCH_FIRST, MATCH_STOP = range(4)
TOTAL, IN_REPEATS, LENGTH, IDENTICAL, MISMATCHES, GAP_OPENINGS = range(4, 10)
N_COLUMNS = 10

_NEVER = -16_000  # the score of a cell that is out of play
_HIGHEST = 30_000
_DROP = 64  # from the best score, at which a cell goes out of play. BLAST's for proteins is 65.
_DEEPEST_IN_DNA = 110  # in a second try. It is the 100 bits of BLAST, which cross a gap of 52 bases.
_DNA_CODES = 6  # the bases, an ambiguous one and a wall
_MOST_CHUNKS = 2**18  # of a block
_MOST_CHUNKS_A_ROW = 2**11


class Aligner(NamedTuple):
    """`query` is a stream and then its reverse, so that an extension to the left reads forwards too."""

    query: Array
    is_repeat: Flags
    profile: Array  # for each symbol in turn, its scores along `query`
    database: Array
    matrix: Codes
    gap_open: int
    gap_extend: int
    best_pair: int
    deepest_drop: int
    ramps: Array  # the cost of extending a gap to each lane, and its negative
    caps: Array  # row n puts all but n lanes out of play
    table: Array
    gaps_down: Array
    rows: Indices  # for each: where its chunk 0 would be in the table, its first chunk, and its stop

    @classmethod
    def of(cls, query: Array, is_repeat: Flags, database: Array, scoring: Scoring) -> Self:
        query = np.concatenate([query, query[::-1], np.zeros(LANES, np.int8)])
        ramp = np.arange(LANES, dtype=np.int16) * int(scoring.gap_extend)
        is_in_play = np.arange(LANES) < np.arange(LANES + 1)[:, None]
        best_pair = int(scoring.matrix.max())
        is_dna = len(scoring.matrix) == _DNA_CODES
        return cls(
            query,
            np.concatenate([is_repeat, is_repeat[::-1]]),
            scoring.matrix[:-1].clip(np.iinfo(np.int8).min).astype(np.int8).take(query, axis=1).ravel(),
            database,
            scoring.matrix,
            int(scoring.gap_open),
            int(scoring.gap_extend),
            best_pair,
            _DEEPEST_IN_DNA if is_dna else _DROP,
            np.array([ramp, -ramp]),
            np.where(is_in_play, np.iinfo(np.int16).max, _NEVER).astype(np.int16),
            empty_rows(_MOST_CHUNKS + _MOST_CHUNKS_A_ROW),
            empty_rows(_MOST_CHUNKS_A_ROW),
            np.empty((_HIGHEST // best_pair, 3), np.int64),
        )


@jit_apart
def align_from(aligner: Aligner, at: int, place: int, first: int, stop: int, found: Indices) -> None:
    """Through the point before `query[at]` and `database[place]`, within `query[first:stop]`."""
    for column in range(N_COLUMNS):
        found[column] = 0
    found[QUERY_FIRST] = found[QUERY_STOP] = at
    found[MATCH_FIRST] = found[MATCH_STOP] = place
    for turn in range(4):
        # Right and left, and then both again, when it is known how deep a drop the alignment can afford.
        step = -1 if turn % 2 else 1
        is_stuck = turn >= 2
        while True:
            at = found[QUERY_STOP]
            place = found[MATCH_STOP]
            room = stop - at
            if step < 0:
                at = len(aligner.is_repeat) - found[QUERY_FIRST]
                place = found[MATCH_FIRST] - 1
                room = found[QUERY_FIRST] - first
            drop = _DROP
            enough = _HIGHEST
            if is_stuck:
                drop = min(found[TOTAL], room * aligner.best_pair, aligner.deepest_drop)
                enough = _DROP
                if drop <= _DROP:
                    break
            score, row, column, is_cut_short = _fill_block(aligner, at, room, place, step, drop, enough)
            _trace_back(aligner, at, place, step, row, column, found)
            found[TOTAL] += score
            found[QUERY_STOP if step > 0 else QUERY_FIRST] += step * column
            found[MATCH_STOP if step > 0 else MATCH_FIRST] += step * row
            if is_cut_short and score > 0:
                is_stuck = False
            elif turn < 2 or is_stuck:
                break
            else:
                is_stuck = True


@jit_apart
def _fill_block(
    aligner: Aligner, at: int, room: int, place: int, step: int, drop: int, enough: int
) -> tuple[int, int, int, bool]:
    """Gives the best score, its row and its column, and whether cells were still in play at the end."""
    table, gaps_down, rows, database = aligner.table, aligner.gaps_down, aligner.rows, aligner.database
    never = repeat(_NEVER)
    opening = repeat(-aligner.gap_open)
    extension = repeat(-aligner.gap_extend)
    across_chunk = repeat(-aligner.gap_extend * LANES)
    rising = load(aligner.ramps, 0)
    falling = add(load(aligner.ramps, 1), opening)
    n_chunks = min(room // LANES + 1, len(gaps_down))
    low = 0
    high = min(n_chunks, drop // (aligner.gap_extend * LANES) + 1)
    for chunk in range(high):
        store(table, chunk, add(falling, repeat(-aligner.gap_extend * LANES * chunk)))
        store(gaps_down, chunk, never)
    table[0, 0] = 0
    rows[0, 0] = rows[0, 1] = 0
    rows[0, 2] = high
    used = high
    best = 0
    best_row = 0
    is_cut_short = False
    for row in range(1, len(rows)):
        if not 0 <= place < len(database) or database[ix(place)] == len(aligner.matrix) - 1:
            is_cut_short = False
            break
        scores_at = database[ix(place)] * len(aligner.query) + at - 1
        place += step
        above = rows[row - 1, 0]
        here = used - low
        floor = repeat(best - drop)
        before = carried = highest = never
        next_low = n_chunks
        next_high = 0
        chunk = low
        while chunk < n_chunks:
            up = down = never
            if chunk < high:
                up = load(table, above + chunk)
                down = larger(add(larger(load(gaps_down, chunk), add(up, opening)), extension), never)
            scores = larger(
                add(shifted(before, up), load_bytes(aligner.profile, scores_at + LANES * chunk)), down
            )
            # A gap along the row may open at any earlier cell. The ramp makes that a running maximum.
            sources = larger(running_largest(add(scores, rising)), carried)
            carried = add(repeat_last(sources), across_chunk)
            cap = load(aligner.caps, min(room + 1 - LANES * chunk, LANES))
            scores = smaller(larger(scores, add(sources, falling)), cap)
            store(table, here + chunk, scores)
            store(gaps_down, chunk, down)
            highest = larger(highest, scores)
            before = up
            if any_above(scores, floor):
                next_low = min(next_low, chunk)
                next_high = chunk + 1
            chunk += 1
            if chunk >= high and not any_above(repeat_last(larger(scores, up)), floor):
                break
        rows[row, 0] = here
        rows[row, 1] = low
        rows[row, 2] = chunk
        used = here + chunk
        low = next_low
        high = next_high
        score = largest(highest)
        best_row = row if score > best else best_row
        best = max(best, score)
        is_cut_short = low < high
        if not is_cut_short or best >= enough or used >= _MOST_CHUNKS:
            break
    column = rows[best_row, 1] * LANES
    while _cell(table, rows, best_row, column) != best:
        column += 1
    return best, best_row, column, is_cut_short


@jit_part
def _cell(table: Array, rows: Indices, row: int, column: int) -> int:
    chunk = column // LANES
    if row < 0 or not rows[ix(row), 1] <= chunk < rows[ix(row), 2]:
        return _NEVER
    score: int = wide(table[ix(rows[ix(row), 0] + chunk), ix(column % LANES)])
    return score


@jit_apart
def _trace_back(
    aligner: Aligner, at: int, place: int, step: int, row: int, column: int, found: Indices
) -> None:
    """Count the columns on the way to a block's cell. The scores alone show which way that was."""
    table, rows = aligner.table, aligner.rows
    score = _cell(table, rows, row, column)
    while row > 0 or column > 0:
        symbol = aligner.query[ix(at + column - 1)]
        is_repeat = aligner.is_repeat[ix(at + column - 1)]
        before = _cell(table, rows, row - 1, column - 1)
        other = aligner.database[ix(place + step * max(row - 1, 0))]
        length = 1
        if before + aligner.matrix[ix(symbol), ix(other)] == score:
            found[IDENTICAL if symbol == other else MISMATCHES] += 1
            row -= 1
            column -= 1
        else:
            found[GAP_OPENINGS] += 1
            while True:
                before = score + aligner.gap_open + aligner.gap_extend * length
                if _cell(table, rows, row - length, column) == before:
                    row -= length
                    break
                if _cell(table, rows, row, column - length) == before:
                    column -= length
                    break
                length += 1
        found[LENGTH] += length
        if is_repeat:
            found[IN_REPEATS] += score - before
        score = before
