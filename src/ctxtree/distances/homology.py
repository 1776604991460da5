"""Which bases of two related pieces of DNA correspond, in time that grows with their length alone.

Seeds are extended without gaps, on both strands of the longer piece, and each base of the shorter goes to
the best stretch that has it. So rotations, inversions and the order of contigs do not matter. What lies
between two stretches that follow each other in both pieces is then aligned with gaps.
"""

import math
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Array
from ctxtree._support.jit import ix, jit, jit_inline
from ctxtree.features.sketch import UNKNOWN

# A seed leaves out every third base, where genes change most. It has 8 bases, or 10 in longer pieces.
_SHORT_SEED = int("33033033033", 4)
_LONG_SEED = int("33033033033033", 4)
_LONGEST_FOR_SHORT_SEEDS = 3000
_MOST_SEEDS = 32_768  # of the shorter piece, so that their table stays in the processor's cache
# Long pieces are first tried with few seeds. That stands if they prove near, and little is left over.
_SPARSE_STEP = 32
_NEAR_ALIGNED = 0.98  # of the shorter piece's known bases
_NEAR_DIFFERING = 0.05
_NEAR_SAMPLE = 1000  # bases in stretches, after which a pair that differs more is given up at once
_PLACE_BITS = 24
_DROP = 12  # a stretch scores 1 a match and -1 a mismatch, and ends where it falls this far
_BY_CHANCE = 0.01  # stretches that are kept between two random pieces
_MOST_CHANCE_OF_A_MATCH = 0.42  # at a half, as in DNA of two letters, no score would be enough
_ANCHOR = 6  # matches in a row, which are taken as settled
_FEW_MISMATCHES = 4  # which cost less than the two gaps that might mend them
# Between two anchors. Past these, what is there was put in or replaced, and is left out.
_LONGEST_BRIDGE = 500
_LONGEST_SHIFT = 100
_BAND = 8  # diagonals beyond those of the two anchors
# A match is 2 and a mismatch -2, which suit DNA that differs at a quarter of its bases.
_OPENING = 8
_EXTENDING = 1
_NEVER = -(10**6)
# The bits of a cell's trace: how it is best reached, and whether each kind of gap was open before it.
_DOWN = 1
_ACROSS = 2
_STILL_DOWN = 4
_STILL_ACROSS = 8


class Homology(NamedTuple):
    partners: Array  # for each base of the shorter piece, its place in the longer, or -1
    differs: Array  # for each base of the shorter piece
    n_sites: int
    n_differing: int


def homology(shorter: Array, longer: Array) -> Homology:
    """Of two sketches' bases. A site has a known base in both."""
    strands = _both_strands(longer)
    if len(shorter) > _LONGEST_FOR_SHORT_SEEDS:
        found = Homology(*_homology(shorter, strands, True))
        is_whole = found.n_sites >= _NEAR_ALIGNED * np.count_nonzero(shorter != UNKNOWN)
        if is_whole and found.n_differing <= _NEAR_DIFFERING * found.n_sites:
            return found
    return Homology(*_homology(shorter, strands, False))


@jit
def _both_strands(longer: Array) -> Array:
    last = 2 * len(longer)
    strands = np.empty(last + 1, np.uint8)
    strands[len(longer)] = UNKNOWN
    for at in range(len(longer)):
        strands[ix(at)] = longer[ix(at)]
    for at in range(len(longer)):
        strands[ix(last - at)] = UNKNOWN if longer[ix(at)] == UNKNOWN else 3 - longer[ix(at)]
    return strands


@jit
def _homology(shorter: Array, strands: Array, is_sparse: bool) -> tuple[Array, Array, int, int]:
    last = len(strands) - 1
    partners = _stretches(shorter, strands, is_sparse)
    _bridge_anchors(shorter, strands, partners)
    differs = np.zeros(len(shorter), np.uint8)
    n_sites = 0
    n_differing = 0
    for at in range(len(shorter)):
        partner = partners[ix(at)]
        if partner < 0 or shorter[ix(at)] == UNKNOWN or strands[ix(partner)] == UNKNOWN:
            partners[ix(at)] = -1
            continue
        partners[ix(at)] = min(partner, last - partner)
        differs[ix(at)] = shorter[ix(at)] != strands[ix(partner)]
        n_sites += 1
        n_differing += differs[ix(at)]
    return partners, differs, n_sites, n_differing


@jit_inline
def _score(one: int, other: int) -> int:
    agreement = 1 if one == other else -1
    return 0 if (one | other) & UNKNOWN else agreement


@jit_inline
def _slot(seed: int, n_bits: int) -> int:
    slot: int = ix(seed) * ix(0x9E3779B97F4A7C15) >> ix(64 - n_bits)
    return slot


@jit
def _stretches(shorter: Array, strands: Array, is_sparse: bool) -> Array:
    """Each base's partner in the best stretch without gaps that has it.

    A sparse try has few seeds, passes over what it has placed, and places nothing if the pair is not near.
    """
    mask = _SHORT_SEED if len(shorter) <= _LONGEST_FOR_SHORT_SEEDS else _LONG_SEED
    span = int(math.log2(mask)) // 2 + 1
    step = 1 + len(shorter) // _MOST_SEEDS
    if is_sparse:
        step = max(step, _SPARSE_STEP)
    n_bits = int(math.log2(len(shorter) // step + 1)) + 2
    table = np.full(1 << n_bits, -1, np.int64)  # a seed, and then the first place where it ends
    word = 0
    next_end = span - 1
    n_weak = 0
    n_known = 0
    for at in range(len(shorter)):
        base = shorter[ix(at)]
        word = word << 2 | base & 3
        if base == UNKNOWN:
            next_end = at + span
            continue
        n_known += 1
        n_weak += (base == 0) | (base == 3)
        if at == next_end:
            next_end += step
            slot = _slot(word & mask, n_bits)
            if table[slot] < 0:
                table[slot] = (word & mask) << _PLACE_BITS | at

    # The statistics of Karlin and Altschul, for the share of A and T that there is.
    weak = n_weak / max(n_known, 1)
    match = min((weak**2 + (1 - weak) ** 2) / 2, _MOST_CHANCE_OF_A_MATCH)
    least = math.log(len(shorter) * len(strands) / 3 / _BY_CHANCE) / math.log((1 - match) / match)
    partners = np.full(len(shorter), -1, np.int32)
    scores = np.zeros(len(shorter), np.int32)
    next_end = span - 1
    covered = 0
    n_placed = 0
    n_differing = 0
    there = -1
    while there + 1 < len(strands):
        there += 1
        base = strands[ix(there)]
        word = word << 2 | base & 3
        if base == UNKNOWN:
            next_end = there + span
        entry = table[_slot(word & mask, n_bits)]
        if entry >> _PLACE_BITS != word & mask or there < next_end:
            continue
        here = entry & (1 << _PLACE_BITS) - 1
        if there < covered and scores[here]:
            continue
        left, behind = _extension(shorter, strands, here, there, -1)
        right, ahead = _extension(shorter, strands, here + 1, there + 1, 1)
        if left + right < least:
            continue
        covered = max(covered, there + 1 + ahead)
        for at in range(here + 1 - behind, here + 1 + ahead):
            if scores[ix(at)] < left + right:
                if scores[ix(at)] == 0:
                    n_placed += 1
                    n_differing += _score(shorter[ix(at)], strands[ix(at + there - here)]) < 0
                scores[ix(at)] = left + right
                partners[ix(at)] = at + there - here
        if is_sparse:
            if n_placed > _NEAR_SAMPLE and n_differing > _NEAR_DIFFERING * n_placed:
                return np.full(len(shorter), -1, np.int32)
            if n_placed >= len(shorter) - _SPARSE_STEP:
                break
            there = covered - 1
            next_end = there + span
    return partners


@jit_inline
def _extension(one: Array, other: Array, here: int, there: int, step: int) -> tuple[int, int]:
    """The best score from these places on, and how many bases give it."""
    room = min(len(one) - here, len(other) - there) if step > 0 else min(here, there) + 1
    score = 0
    best = 0
    length = 0
    for taken in range(room):
        score += _score(one[ix(here + step * taken)], other[ix(there + step * taken)])
        length = taken + 1 if score > best else length
        best = max(best, score)
        if score < best - _DROP:
            break
    return best, length


@jit
def _bridge_anchors(shorter: Array, strands: Array, partners: Array) -> None:
    """Align what is between each anchor and the next."""
    settled = -1  # the last base of the last anchor
    run = 0
    for at in range(len(shorter)):
        partner = partners[ix(at)]
        if partner < 0 or _score(shorter[ix(at)], strands[ix(partner)]) <= 0:
            run = 0
            continue
        run = run + 1 if run and partner == partners[ix(at - 1)] + 1 else 1
        if run == _ANCHOR and settled >= 0:
            start = settled + 1
            stop = at + 1 - _ANCHOR
            first = partners[settled] + 1
            length = partners[stop] - first
            if 0 <= length <= _LONGEST_BRIDGE and abs(length - (stop - start)) <= _LONGEST_SHIFT:
                _bridge(shorter[start:stop], strands[first : first + length], first, partners[start:stop])
        if run >= _ANCHOR:
            settled = at


@jit
def _bridge(one: Array, other: Array, first: int, partners: Array) -> None:
    """Align the two from end to end, by Gotoh's method in a band. `other` starts at the place `first`."""
    if len(one) == len(other):
        n_mismatches = 0
        for at in range(len(one)):
            partners[ix(at)] = first + at
            n_mismatches += _score(one[ix(at)], other[ix(at)]) < 0
        if n_mismatches <= max(_FEW_MISMATCHES, len(one) // 2):
            return
    shift = len(other) - len(one)
    trace = np.empty((len(one) + 1, len(other) + 1), np.uint8)
    best = np.full(len(other) + 1, _NEVER, np.int32)
    down = np.full(len(other) + 1, _NEVER, np.int32)
    best[0] = 0
    for column in range(1, min(len(other), max(shift, 0) + _BAND) + 1):
        best[column] = -_OPENING - _EXTENDING * (column - 1)
    for row in range(1, len(one) + 1):
        low = max(row + min(shift, 0) - _BAND, 1)
        diagonal = best[low - 1]
        before = -_OPENING - _EXTENDING * (row - 1) if low == 1 else _NEVER
        best[low - 1] = before
        across = _NEVER
        for column in range(low, min(row + max(shift, 0) + _BAND, len(other)) + 1):
            above = best[ix(column)]
            way = _STILL_DOWN if down[ix(column)] - _EXTENDING > above - _OPENING else 0
            way |= _STILL_ACROSS if across - _EXTENDING > before - _OPENING else 0
            down[ix(column)] = max(down[ix(column)] - _EXTENDING, above - _OPENING)
            across = max(across - _EXTENDING, before - _OPENING)
            paired = diagonal + 2 * _score(one[ix(row - 1)], other[ix(column - 1)])
            way |= _DOWN if down[ix(column)] > paired else 0
            way |= _ACROSS if across > max(paired, down[ix(column)]) else 0
            before = max(paired, down[ix(column)], across)
            best[ix(column)] = before
            trace[ix(row), ix(column)] = way
            diagonal = above
    _trace_back(trace, first, partners)


@jit_inline
def _trace_back(trace: Array, first: int, partners: Array) -> None:
    for at in range(len(partners)):
        partners[at] = -1
    row = trace.shape[0] - 1
    column = trace.shape[1] - 1
    gap = 0  # the kind that is open
    while row and column:
        way = trace[row, column]
        gap = gap or way & (_DOWN | _ACROSS)
        if gap & _ACROSS:
            column -= 1
            gap = _ACROSS if way & _STILL_ACROSS else 0
        elif gap:
            row -= 1
            gap = _DOWN if way & _STILL_DOWN else 0
        else:
            row -= 1
            column -= 1
            partners[row] = first + column
