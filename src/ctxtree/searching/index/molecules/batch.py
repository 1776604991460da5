"""The search of an index for a batch of queries, from their seeds to their ranked hits."""

from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree._support.threads import map_threads
from ctxtree.searching.index.molecules import extension
from ctxtree.searching.index.molecules.candidates import Pairs, aligned, likeliest_pairs
from ctxtree.searching.index.molecules.diagonals import (
    PIECE_NUMBER,
    SCORE,
    SHORT,
    Effort,
    Scratch,
    find_segments,
)
from ctxtree.searching.index.molecules.evalues import bits_of, log_evalues
from ctxtree.searching.index.molecules.index import MoleculeIndex
from ctxtree.searching.index.molecules.queries import Queries
from ctxtree.searching.index.scoring import scoring_for
from ctxtree.searching.matches import ALIGNMENT, no_alignments


class _Stages(NamedTuple):
    """How much passes each stage. Weak matches of proteins hide in chance, where those of DNA stand out."""

    hits_a_symbol: int  # of seeds. Time follows it, and more find next to nothing more.
    n_lone_hits: int  # with no more hits than this, one seed makes a diagonal
    n_diagonals: int  # of a piece
    n_by_chance: int  # a segment goes on if chance would give no more than so many as good
    n_aligned: int  # items


_STAGES = {
    "protein": _Stages(
        hits_a_symbol=2000, n_lone_hits=20_000, n_diagonals=2000, n_by_chance=10_000, n_aligned=150
    ),
    "dna": _Stages(hits_a_symbol=1000, n_lone_hits=200, n_diagonals=1000, n_by_chance=200, n_aligned=100),
}
# So many more pass for each hit that was asked for, or for each unit of the E-value.
_DIAGONALS_A_HIT = 10
_ALIGNED_A_HIT = 2
_CHANCE_SEGMENTS_A_HIT = 20
_PIECES_A_CALL = 128
_WALL = -(10**6)  # more than any piece scores

# Below this E-value, hits are ranked by score. Among near copies, the rest of an E-value is noise.
SURE_EVALUE = 1e-10


class Request(NamedTuple):
    top: int
    evalue: float
    n_symbols: int  # of the whole database


class Table(NamedTuple):
    """A row for each query, as in Matches."""

    indices: Indices
    distances: Floats
    evalues: Floats
    alignments: Array

    @staticmethod
    def empty(n_queries: int, top: int) -> "Table":
        shape = n_queries, top
        return Table(np.full(shape, -1), np.full(shape, np.nan), np.full(shape, np.inf), no_alignments(shape))


def search_batch(index: MoleculeIndex, queries: Queries, request: Request, n_jobs: int | None) -> Table:
    scoring = scoring_for(index.alphabet)
    segments = _segments(index, queries, request, n_jobs)
    n_aligned = _STAGES[index.alphabet.domain].n_aligned + _ALIGNED_A_HIT * request.top
    pairs = likeliest_pairs(segments, queries, index.starts, scoring, n_aligned)
    found, ratios = aligned(pairs, queries, index.symbols, index.walls, scoring)
    alignments = _described(index, queries, pairs, found)

    scores = found[:, extension.TOTAL]
    query_lengths = queries.lengths[pairs.queries]
    item_lengths = index.lengths[pairs.items]
    is_whole = (alignments["identity"] == 1) & (alignments["coverage"] == 1)
    is_as_long = item_lengths == query_lengths
    is_copy = is_whole & is_as_long
    # No alignment spans several sequences, or ambiguous ends.
    is_in_place = (alignments["identity"] == 1) & (alignments["query_start"] == alignments["match_start"])
    for pair in np.flatnonzero(is_as_long & is_in_place & ~is_whole).tolist():
        row = pairs.queries[pair]
        query = queries.symbols[queries.starts[row] : queries.starts[row + 1]]
        is_copy[pair] = np.array_equal(query, index.symbols_of(pairs.items[pair]))
    # Repeats and a shared bias are no evidence of kinship. But a record is always found by its copy.
    is_short = query_lengths <= SHORT
    ratios[is_short] = 1  # so few symbols have no composition to speak of
    plain_scores = scores - found[:, extension.IN_REPEATS].clip(0)
    nats = scoring.rate * np.where(is_copy, scores, ratios * plain_scores)
    logs = log_evalues(nats, query_lengths, item_lengths, request.n_symbols, queries.n_strands, scoring)
    # The statistics of alignment would count a short peptide's exact occurrence as chance.
    n_exact = query_lengths * plain_scores / scores
    log_exact = np.log(queries.n_strands * request.n_symbols) - n_exact * np.log(len(index.alphabet.known))
    logs = np.where(is_whole & is_short & ~is_copy, log_exact, logs)
    own_scores = scoring.matrix.diagonal().clip(0)[queries.symbols[: queries.starts[-1]]]
    perfect = np.add.reduceat(own_scores, queries.starts[:-1], dtype=np.int64).clip(1)
    distances = np.where(is_whole | is_copy, 0, (1 - scores / perfect[pairs.queries]).clip(0, 1).round(12))

    significance = logs.clip(np.log(SURE_EVALUE))
    significance[distances == 0] = -np.inf
    keys = [pairs.items, -alignments["strand"], item_lengths, -scores, significance, pairs.queries]
    order = np.lexsort(keys)
    order = order[logs[order] <= np.log(request.evalue)]
    rows = pairs.queries[order]
    ranks = np.arange(len(order)) - np.searchsorted(rows, rows)
    is_kept = ranks < request.top
    order = order[is_kept]
    places = rows[is_kept], ranks[is_kept]
    table = Table.empty(len(queries), request.top)
    table.indices[places] = pairs.items[order]
    table.distances[places] = distances[order]
    table.evalues[places] = np.exp(logs[order])
    table.alignments[places] = alignments[order]
    # No hit is given as better than one above it.
    np.maximum.accumulate(table.distances, axis=1, out=table.distances)
    np.maximum.accumulate(table.evalues, axis=1, out=table.evalues)
    return table


def _segments(index: MoleculeIndex, queries: Queries, request: Request, n_jobs: int | None) -> Indices:
    scoring = scoring_for(index.alphabet)
    stages = _STAGES[index.alphabet.domain]
    lists = index.lists
    pieces = queries.pieces()
    space = (
        scoring.constant
        * queries.n_strands
        * len(index.symbols)
        * queries.lengths[queries.owners(pieces[:, 1])]
    )
    n_by_chance = max(stages.n_by_chance, _CHANCE_SEGMENTS_A_HIT * request.evalue)
    least_scores = (np.log((space / n_by_chance).clip(1)) / scoring.ungapped_rate).astype(np.int64).clip(1)
    keys = np.array(
        [lists.keys(queries.symbols, pattern, 0, len(queries.symbols)) for pattern in range(len(lists.lags))]
    )
    unseeded = queries.unseeded()
    matrix = scoring.matrix.copy()
    matrix[:, -1] = _WALL
    effort = Effort(
        stages.n_diagonals + _DIAGONALS_A_HIT * request.top, stages.hits_a_symbol, stages.n_lone_hits
    )

    def from_piece(first: int) -> Indices:
        some = slice(first, first + _PIECES_A_CALL)
        scratch = Scratch.of(len(lists.lags), len(index.symbols))
        segments = np.empty((len(pieces[some]) * effort.most_segments, SCORE + 1), np.int64)
        size = find_segments(
            lists,
            index.symbols,
            matrix,
            queries.symbols,
            keys,
            unseeded,
            pieces[some],
            least_scores[some],
            effort,
            scratch,
            segments,
        )
        segments[:size, PIECE_NUMBER] += first
        return segments[:size].copy()

    return np.concatenate(list(map_threads(from_piece, range(0, len(pieces), _PIECES_A_CALL), n_jobs)))


def _described(index: MoleculeIndex, queries: Queries, pairs: Pairs, found: Indices) -> Array:
    """As in BLAST's tabular form."""
    query_ends = np.array([found[:, extension.QUERY_FIRST], found[:, extension.QUERY_STOP] - 1])
    match_ends = np.array([found[:, extension.MATCH_FIRST], found[:, extension.MATCH_STOP] - 1])
    is_opposite = query_ends[0] >= queries.starts[-1]
    query_ends = _positions(queries.forward(query_ends), queries.starts[pairs.queries], queries.walls)
    match_ends = _positions(match_ends, index.starts[pairs.items], index.walls)
    described = np.empty(len(found), ALIGNMENT)
    described["identity"] = found[:, extension.IDENTICAL] / found[:, extension.LENGTH]
    described["coverage"] = (np.ptp(query_ends, axis=0) + 1) / queries.lengths[pairs.queries]
    described["match_coverage"] = (np.ptp(match_ends, axis=0) + 1) / index.lengths[pairs.items]
    described["bits"] = bits_of(found[:, extension.TOTAL], scoring_for(index.alphabet))
    described["strand"] = np.where(is_opposite, -1, 1)
    described["query_start"], described["query_end"] = np.where(is_opposite, query_ends[::-1], query_ends)
    described["match_start"], described["match_end"] = np.where(is_opposite, match_ends[::-1], match_ends)
    described["length"] = found[:, extension.LENGTH]
    described["mismatches"] = found[:, extension.MISMATCHES]
    described["gap_openings"] = found[:, extension.GAP_OPENINGS]
    return described


def _positions(places: Indices, starts: Indices, walls: Indices) -> Indices:
    """From 1, along an item's sequences end to end."""
    return places - starts - (np.searchsorted(walls, places) - np.searchsorted(walls, starts)) + 1
