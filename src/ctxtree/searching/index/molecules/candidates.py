"""From segments without gaps to the best alignment of each likely pair of a query and an item."""

import math
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Array, Codes, Floats, Indices, bounds_of, gather_runs, owners_of, sums_by
from ctxtree._support.jit import ix, jit_apart, jit_bare
from ctxtree.searching.index.molecules.diagonals import FIRST, PIECE_NUMBER, SCORE, SHIFT, STOP
from ctxtree.searching.index.molecules.extension import (
    MATCH_FIRST,
    MATCH_STOP,
    N_COLUMNS,
    QUERY_FIRST,
    QUERY_STOP,
    TOTAL,
    Aligner,
    align_from,
)
from ctxtree.searching.index.molecules.queries import Queries
from ctxtree.searching.index.scoring import Scoring

_SEGMENTS = 3  # the most that count, of one piece against one item
_JOINING_SHARE = (
    0.6  # of the logarithm of a pair's area: what a further segment must beat, to be more than chance
)
_ANCHOR = 12  # an alignment starts from the middle of a segment's best stretch of this length
_SYMBOLS_A_CALL = 2**22  # of queries, over all their pairs

_FLANK = 100  # symbols on each side of an alignment that count towards its composition
_LOWEST_RATIO = 0.05
_HIGHEST_RATIO = 1.1  # a short stretch says too little of its composition to be trusted further
_BISECTIONS = 10


class Pairs(NamedTuple):
    """Pair i has `segments[bounds[i]:bounds[i + 1]]`, best first."""

    queries: Indices
    items: Indices
    bounds: Indices
    segments: Indices


def likeliest_pairs(
    segments: Indices, queries: Queries, starts: Indices, scoring: Scoring, most: int
) -> Pairs:
    """At most so many for each query. `starts` are those of the items."""
    items = np.searchsorted(starts, segments[:, FIRST] + segments[:, SHIFT], side="right") - 1
    # Those of one piece against one item stand together, the best first.
    groups = segments[:, PIECE_NUMBER] * len(starts) + items
    order = _by_group_and_score(groups, segments[:, SCORE])
    leads = _firsts(groups[order])
    is_counted = np.arange(len(order)) - leads < _SEGMENTS
    leaders = segments[order[leads[is_counted]]]
    is_leader = (leads == np.arange(len(order)))[is_counted]
    order = order[is_counted]
    segments = segments[order]

    keys, pair_of = np.unique(
        queries.owners(segments[:, FIRST]) * len(starts) + items[order], return_inverse=True
    )
    owners, items = np.divmod(keys, len(starts))
    log_areas = np.log(queries.lengths[owners] * (starts[items + 1] - starts[items]))
    # A further segment helps by as much as it beats chance, in a part of the query that the best one leaves.
    overlaps = np.minimum(segments[:, STOP], leaders[:, STOP]) - np.maximum(
        segments[:, FIRST], leaders[:, FIRST]
    )
    shares = np.where(is_leader, 1, 1 - overlaps.clip(0) / (segments[:, STOP] - segments[:, FIRST]))
    excess = scoring.ungapped_rate * segments[:, SCORE] * shares - _JOINING_SHARE * log_areas[pair_of]
    order = _by_group_and_score(pair_of, segments[:, SCORE])
    bounds = bounds_of(np.bincount(pair_of))
    merits = sums_by(pair_of, excess.clip(0)) + excess[order[bounds[:-1]]].clip(max=0)
    merits -= (1 - _JOINING_SHARE) * log_areas

    ranked = np.lexsort([-merits, owners])
    chosen = ranked[np.arange(len(ranked)) - _firsts(owners[ranked]) < most]
    rows, bounds = gather_runs(bounds, chosen)
    return Pairs(owners[chosen], items[chosen], bounds, segments[order[rows]])


def _by_group_and_score(groups: Indices, scores: Indices) -> Indices:
    return np.argsort(groups * (scores.max(initial=0) + 1) - scores, kind="stable")


def _firsts(groups: Indices) -> Indices:
    """For each element, where its run of equal ones starts."""
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    return starts[owners_of(np.append(starts, len(groups)))]


def aligned(pairs: Pairs, queries: Queries, database: Array, scoring: Scoring) -> Indices:
    """Each pair's best alignment."""
    aligner = Aligner.of(queries.symbols, queries.is_repeat, database, scoring)
    limits = limits_of(pairs.segments, queries)
    found = np.empty((len(pairs.items), N_COLUMNS), np.int64)
    tried = np.empty((np.diff(pairs.bounds).max(initial=0), N_COLUMNS), np.int64)
    pairs_a_call = max(_SYMBOLS_A_CALL // int(queries.lengths.max()), 1)
    for first in range(0, len(found), pairs_a_call):
        _align(
            aligner, pairs.segments, limits, pairs.bounds[first:], tried, found[first : first + pairs_a_call]
        )
    return found


def limits_of(segments: Indices, queries: Queries) -> Indices:
    """The start and the stop of the query's sequence that holds each."""
    after = np.searchsorted(queries.walls, segments[:, FIRST])
    return np.column_stack([queries.walls[after - 1] + 1, queries.walls[after]])


def spans_of(found: Indices, query_walls: Indices, walls: Indices) -> Indices:
    """The start and the stop of each alignment with its flanks, in the queries and then in the database."""
    return np.hstack(
        [
            _with_flanks(found[:, QUERY_FIRST], found[:, QUERY_STOP], query_walls),
            _with_flanks(found[:, MATCH_FIRST], found[:, MATCH_STOP], walls),
        ]
    )


def rate_ratios(query: Array, database: Array, spans: Indices, scoring: Scoring) -> Floats:
    """Of each span's λ to the usual one."""
    pair_scores = np.ascontiguousarray(scoring.matrix[:-2, :-2])
    counts = np.empty((2, len(scoring.matrix)))
    chances = np.empty(np.ptp(pair_scores) + 1)
    ratios = np.empty(len(spans))
    lowest = int(pair_scores.min())
    _rate_ratios(query, database, spans, pair_scores, lowest, scoring.ungapped_rate, counts, chances, ratios)
    return ratios


def _with_flanks(firsts: Indices, stops: Indices, walls: Indices) -> Indices:
    after = np.searchsorted(walls, firsts)
    starts = np.where(after > 0, walls[after - 1] + 1, 0)
    return np.column_stack([np.maximum(firsts - _FLANK, starts), np.minimum(stops + _FLANK, walls[after])])


@jit_bare
def _align(
    aligner: Aligner, segments: Indices, limits: Indices, bounds: Indices, tried: Indices, found: Indices
) -> None:
    """Extend each segment that is half as good as its pair's best, and lies outside the alignments so far."""
    for pair in range(len(found)):
        n_tried = 0
        best = 0
        for number in range(bounds[pair], bounds[pair + 1]):
            segment = segments[number]
            if 2 * segment[SCORE] < segments[bounds[pair], SCORE]:
                break
            at = anchor_of(aligner, segment)
            place = at + segment[SHIFT]
            is_new = True
            for earlier in range(n_tried):
                box = tried[earlier]
                if box[QUERY_FIRST] <= at < box[QUERY_STOP] and box[MATCH_FIRST] <= place < box[MATCH_STOP]:
                    is_new = False
                    break
            if is_new:
                align_from(aligner, at, place, limits[number, 0], limits[number, 1], tried[n_tried])
                if tried[n_tried, TOTAL] > tried[best, TOTAL]:
                    best = n_tried
                n_tried += 1
        for column in range(N_COLUMNS):
            found[pair, column] = tried[best, column]


@jit_apart
def anchor_of(aligner: Aligner, segment: Indices) -> int:
    query, database, matrix = aligner.query, aligner.database, aligner.matrix
    first, stop, shift = segment[FIRST], segment[STOP], segment[SHIFT]
    anchor: int = first
    running = 0
    best = 0
    for at in range(first, stop):
        running += matrix[ix(query[ix(at)]), ix(database[ix(at + shift)])]
        if at - _ANCHOR >= first:
            running -= matrix[ix(query[ix(at - _ANCHOR)]), ix(database[ix(at - _ANCHOR + shift)])]
        if running > best:
            best = running
            anchor = max(at - _ANCHOR // 2, first)
    return anchor


@jit_bare
def _rate_ratios(
    query: Array,
    database: Array,
    spans: Indices,
    matrix: Codes,
    lowest: int,
    rate: float,
    counts: Floats,
    chances: Floats,
    ratios: Floats,
) -> None:
    """λ is lower, the more two compositions would match by chance (Schäffer et al., 2001)."""
    for pair in range(len(spans)):
        for symbol in range(counts.shape[1]):
            counts[0, symbol] = counts[1, symbol] = 0
        for at in range(spans[pair, 0], spans[pair, 1]):
            counts[0, ix(query[ix(at)])] += 1
        for at in range(spans[pair, 2], spans[pair, 3]):
            counts[1, ix(database[ix(at)])] += 1
        for score in range(len(chances)):
            chances[score] = 0
        for symbol in range(len(matrix)):
            for other in range(len(matrix)):
                chances[ix(matrix[symbol, other] - lowest)] += counts[0, symbol] * counts[1, other]
        # λ is where the mean of exp(λ·score) comes back up to 1.
        low = _LOWEST_RATIO
        high = _HIGHEST_RATIO
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            factor = math.exp(rate * middle)
            power = math.exp(rate * middle * lowest)
            excess = 0.0
            for chance in chances:
                excess += chance * (power - 1)
                power *= factor
            if excess > 0:
                high = middle
            else:
                low = middle
        ratios[pair] = high
