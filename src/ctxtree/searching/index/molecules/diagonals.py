"""Compiled loops from a piece of a query to its best segments without gaps.

A diagonal is a place in the database's stream less one in the piece, plus the piece's length.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Array, Codes, Flags, Indices
from ctxtree._support.jit import ix, jit_apart, jit_bare, wide
from ctxtree._support.simd import prefetch
from ctxtree.searching.index.molecules.lists import SeedLists
from ctxtree.searching.index.molecules.queries import PIECE

# The columns of a segment, which faces `database[first + shift:stop + shift]`.
PIECE_NUMBER, FIRST, STOP, SHIFT, SCORE = range(5)
# The columns of a seed.
_FROM, _TO, _OFFSET, _WEIGHT = range(4)

SHORT = 32  # symbols. A sequence up to this long has few seeds, so parts of seeds count, and one is enough.
_LONGEST_SHORT_LIST = 5000  # places that such a seed may bring
_SHORT_DIAGONALS = 20_000  # they cost little each

_ROOM = 5_000_000  # for the hits of a piece
_WEIGHT_BITS = 6
_STRIP_BITS = 13  # the sums of so many diagonals stay in the nearest cache
# A diagonal needs the weight of so many average seeds; more, with so many hits for each diagonal wanted.
_TWO_SEEDS = 1.3
_THREE_SEEDS = 2.2
_CROWDED = 100
# Diagonals of so many seeds, and this near each other, are taken for one match with a gap.
_SURE_SEEDS = 6
_NEAR = 8
_AHEAD = 4  # seeds or diagonals, by which memory is asked for before it is needed


class Effort(NamedTuple):
    n_diagonals: int  # of a piece, that are scored
    hits_a_symbol: int  # the commonest seeds, which say least, are passed over to stay within this
    n_lone_hits: int  # where a piece has no more, one seed is enough

    @property
    def most_segments(self) -> int:
        """Of one piece."""
        return max(self.n_diagonals, _SHORT_DIAGONALS)


class Scratch(NamedTuple):
    seeds: Indices
    by_weight: Indices  # how many hits have each weight
    strips: Codes
    sums: Codes  # zeros, between uses
    hits: Codes
    diagonals: Codes
    weights: Codes

    @classmethod
    def of(cls, n_patterns: int, n_symbols: int) -> Self:
        return cls(
            np.empty((n_patterns * PIECE, 4), np.int64),
            np.empty(2**_WEIGHT_BITS, np.int64),
            np.empty(((n_symbols + PIECE) >> _STRIP_BITS) + 2, np.int32),
            np.zeros(2**_STRIP_BITS + 2 * _NEAR, np.int32),
            np.empty(_ROOM, np.int32),
            np.empty(_ROOM + _AHEAD, np.int32),
            np.empty(_ROOM + _AHEAD, np.int32),
        )


@jit_bare
def find_segments(
    lists: SeedLists,
    database: Array,
    matrix: Codes,
    query: Array,
    keys: Codes,
    unseeded: Flags,
    pieces: Indices,
    least_scores: Indices,
    effort: Effort,
    scratch: Scratch,
    segments: Indices,
) -> int:
    """List the segments that reach their piece's least score, and count them."""
    size = 0
    for piece in range(len(pieces)):
        first = pieces[piece, 1]
        stop = pieces[piece, 2]
        is_short = stop - first <= SHORT
        n_seeds = _look_up(lists, len(database), keys, unseeded, pieces[piece, 0], first, stop, scratch.seeds)
        budget = len(scratch.hits) if is_short else effort.hits_a_symbol * (stop - first)
        seeds = scratch.seeds[:n_seeds]
        n_hits, mean_weight = _keep_rarest(seeds, budget, len(scratch.hits), scratch.by_weight)
        floor = 1
        if not is_short and n_hits > effort.n_lone_hits:
            floor = int(
                mean_weight * (_THREE_SEEDS if n_hits > _CROWDED * effort.n_diagonals else _TWO_SEEDS)
            )
        _sort_into_strips(lists.places, seeds, scratch.strips, scratch.hits)
        sure = int(_SURE_SEEDS * mean_weight)
        n_found = _add_up(scratch, floor, sure)
        wanted = max(effort.n_diagonals, _SHORT_DIAGONALS) if is_short else effort.n_diagonals
        if n_found > wanted:
            wall = len(matrix) - 1
            _favour_copies(database, wall, stop - first, sure, scratch.diagonals, scratch.weights[:n_found])
        n_found = _keep_heaviest(scratch.diagonals, scratch.weights[:n_found], wanted)
        for number in range(n_found):
            prefetch(database, scratch.diagonals[number + _AHEAD] - (stop - first))
            shift = scratch.diagonals[number] - stop
            if _best_segment(
                query, database, matrix, first, stop, shift, least_scores[piece], segments[size]
            ):
                segments[size, PIECE_NUMBER] = piece
                size += 1
    return size


@jit_apart
def _look_up(
    lists: SeedLists,
    n_symbols: int,
    keys: Codes,
    unseeded: Flags,
    start: int,
    first: int,
    stop: int,
    seeds: Indices,
) -> int:
    """List the seeds of a piece that the database has. `start` is that of the piece's sequence."""
    n_patterns, n_lags = lists.lags.shape
    n_keys = (len(lists.bounds) - 1) // n_patterns
    is_short = stop - first <= SHORT
    size = 0
    for pattern in range(n_patterns):
        for at in range(first, stop):
            prefetch(lists.bounds, pattern * n_keys + keys[pattern, min(at + 4 * _AHEAD, stop - 1)])
            key = wide(keys[pattern, at])
            if key < 0 or unseeded[at]:
                continue
            n_lists = 1  # of the seeds that agree with all that lies within the sequence
            for lag in range(n_lags):
                if lists.lags[pattern, lag] > at - start:
                    n_lists *= lists.n_letters
            if n_lists > 1:
                is_telling = n_symbols * n_lists <= _LONGEST_SHORT_LIST * n_keys and n_lists * SHORT < n_keys
                if not (is_short and (is_telling or at == stop - 1)):
                    continue
                key -= key % n_lists
            begin = lists.bounds[pattern * n_keys + key]
            n_places = lists.bounds[pattern * n_keys + key + n_lists] - begin
            if n_places:
                prefetch(lists.places, begin)
                seeds[size, _FROM] = begin
                seeds[size, _TO] = begin + n_places
                seeds[size, _OFFSET] = stop - at
                seeds[size, _WEIGHT] = 1 + int(math.log2(max(n_symbols / n_places, 1.0)))
                if is_short and n_lists > 1:
                    seeds[size, _TO] = begin + min(n_places, 4 * _LONGEST_SHORT_LIST)
                size += 1
    return size


@jit_apart
def _keep_rarest(seeds: Indices, budget: int, room: int, by_weight: Indices) -> tuple[int, float]:
    """Empty the lists of the others. Gives the number of hits that are left, and their mean weight."""
    for weight in range(len(by_weight)):
        by_weight[weight] = 0
    for seed in range(len(seeds)):
        by_weight[seeds[seed, _WEIGHT]] += seeds[seed, _TO] - seeds[seed, _FROM]
    least = len(by_weight) - 1
    while least > 0 and by_weight[least] <= budget:
        budget -= by_weight[least]
        least -= 1
    # What is left goes to seeds of the next weight, all along the piece, and to one of them at least.
    share = budget / max(by_weight[least], 1)
    credit = 0.0
    n_hits = 0
    total = 0
    for seed in range(len(seeds)):
        n_places = seeds[seed, _TO] - seeds[seed, _FROM]
        weight = seeds[seed, _WEIGHT]
        is_kept = weight > least
        if weight == least:
            is_kept = credit >= 0
            credit += share * n_places
            if is_kept:
                credit -= n_places
        n_kept = min(n_places, room - n_hits) if is_kept else 0
        seeds[seed, _TO] = seeds[seed, _FROM] + n_kept
        n_hits += n_kept
        total += n_kept * weight
    return n_hits, total / max(n_hits, 1)


@jit_apart
def _sort_into_strips(places: Codes, seeds: Indices, strips: Codes, hits: Codes) -> None:
    """A hit is its diagonal within its strip, and its weight. `strips` gets the end of each strip's hits."""
    for strip in range(len(strips)):
        strips[strip] = 0
    for seed in range(len(seeds)):
        offset = seeds[seed, _OFFSET]
        for at in range(seeds[seed, _FROM], seeds[seed, _TO]):
            strips[ix((places[ix(at)] + offset) >> _STRIP_BITS)] += 1
    total = 0
    for strip in range(len(strips)):
        count = strips[strip]
        strips[strip] = total
        total += count
    for seed in range(len(seeds)):
        offset = seeds[seed, _OFFSET]
        weight = seeds[seed, _WEIGHT]
        for at in range(seeds[seed, _FROM], seeds[seed, _TO]):
            diagonal = places[ix(at)] + offset
            strip = ix(diagonal >> _STRIP_BITS)
            cursor = strips[strip]
            hits[ix(cursor)] = (diagonal & (2**_STRIP_BITS - 1)) << _WEIGHT_BITS | weight
            prefetch(hits, cursor + 4 * _AHEAD)
            strips[strip] = cursor + 1


@jit_apart
def _add_up(scratch: Scratch, floor: int, sure: int) -> int:
    """List the diagonals whose weight reaches the floor, and count them."""
    _, _, strips, sums, hits, diagonals, weights = scratch
    size = 0
    first = 0
    for strip in range(len(strips)):
        stop = wide(strips[strip])
        origin = (strip << _STRIP_BITS) - _NEAR
        listed = size
        for at in range(first, stop):
            hit = hits[ix(at)]
            sums[ix((hit >> _WEIGHT_BITS) + _NEAR)] += hit & (2**_WEIGHT_BITS - 1)
        for at in range(first, stop):
            slot = (hits[ix(at)] >> _WEIGHT_BITS) + _NEAR
            if sums[ix(slot)] >= floor:
                diagonals[ix(size)] = origin + slot
                weights[ix(size)] = sums[ix(slot)]
                size += 1
            sums[ix(slot)] = 0
        first = stop
        # Or among many near copies, one with a gap would weigh half as much as the others.
        for entry in range(listed, size):
            if weights[entry] >= sure:
                sums[diagonals[entry] - origin] = weights[entry]
        for entry in range(listed, size):
            if weights[entry] >= sure:
                weights[entry] = 0
                for slot in range(diagonals[entry] - origin - _NEAR, diagonals[entry] - origin + _NEAR + 1):
                    weights[entry] += sums[ix(slot)]
        for entry in range(listed, size):
            sums[diagonals[entry] - origin] = 0
    return size


@jit_apart
def _favour_copies(
    database: Array, wall: int, length: int, sure: int, diagonals: Codes, weights: Codes
) -> None:
    """A sequence that starts and ends with the piece wins its tie with all those that contain the piece."""
    for at in range(len(weights)):
        stop = diagonals[at]
        if weights[at] >= sure and length <= stop < len(database) and database[stop] == wall:
            starts_there = stop == length or database[stop - length - 1] == wall
            if starts_there:
                weights[at] += 1


@jit_apart
def _keep_heaviest(diagonals: Codes, weights: Codes, wanted: int) -> int:
    if len(weights) <= wanted:
        return len(weights)
    # By bisection, the least weight that no more than so many exceed.
    low = -1
    high = 2**20
    n_above = 0
    while high - low > 1:
        middle = (low + high) // 2
        count = 0
        for at in range(len(weights)):
            if weights[at] > middle:
                count += 1
        if count > wanted:
            low = middle
        else:
            high = middle
            n_above = count
    n_tied = wanted - n_above
    size = 0
    for at in range(len(weights)):
        if weights[at] == high:
            n_tied -= 1
        if size < wanted and (weights[at] > high or (weights[at] == high and n_tied >= 0)):
            diagonals[size] = diagonals[at]
            size += 1
    return size


@jit_apart
def _best_segment(
    query: Array,
    database: Array,
    matrix: Codes,
    first: int,
    stop: int,
    shift: int,
    least: int,
    segment: Indices,
) -> bool:
    """Whether the best on this diagonal scores enough."""
    running = 0
    best = 0
    last = 0
    for at in range(max(first, -shift), min(stop, len(database) - shift)):
        running = max(running + matrix[ix(query[ix(at)]), ix(database[ix(at + shift)])], 0)
        last = at if running > best else last
        best = max(best, running)
    if best < least:
        return False
    segment[STOP] = last + 1
    segment[SHIFT] = shift
    segment[SCORE] = best
    while best > 0:
        best -= matrix[ix(query[ix(last)]), ix(database[ix(last + shift)])]
        last -= 1
    segment[FIRST] = last + 1
    return True
