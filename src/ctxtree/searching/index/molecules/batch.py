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
    Effort,
    Scratch,
    find_segments,
)
from ctxtree.searching.index.molecules.index import MoleculeIndex
from ctxtree.searching.index.molecules.judging import Judged
from ctxtree.searching.index.molecules.loci import further_alignments
from ctxtree.searching.index.molecules.queries import Queries
from ctxtree.searching.index.scoring import scoring_for
from ctxtree.searching.matches import Loci, no_alignments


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
    every_locus: bool = False


class Table(NamedTuple):
    """A row for each query, as in Matches."""

    indices: Indices
    distances: Floats
    evalues: Floats
    alignments: Array
    further: Array  # as in MatchesWithLoci

    @staticmethod
    def empty(n_queries: int, top: int) -> "Table":
        shape = n_queries, top
        return Table(
            np.full(shape, -1),
            np.full(shape, np.nan),
            np.full(shape, np.inf),
            no_alignments(shape),
            np.full(shape, None),
        )


def search_batch(index: MoleculeIndex, queries: Queries, request: Request, n_jobs: int | None) -> Table:
    scoring = scoring_for(index.alphabet)
    segments = _segments(index, queries, request, n_jobs)
    n_aligned = _STAGES[index.alphabet.domain].n_aligned + _ALIGNED_A_HIT * request.top
    pairs = likeliest_pairs(segments, queries, index.starts, scoring, n_aligned)
    found = aligned(pairs, queries, index.symbols, scoring)
    judged = Judged.of(index, queries, pairs.queries, pairs.items, found, request.n_symbols)
    ties = [pairs.items, -judged.alignments["strand"], index.lengths[pairs.items], -found[:, extension.TOTAL]]
    order, ranks = _ranked(judged, pairs.queries, ties, request)
    while judged.check(order):  # only those that would be given
        order, ranks = _ranked(judged, pairs.queries, ties, request)

    places = pairs.queries[order], ranks
    table = Table.empty(len(queries), request.top)
    table.indices[places] = pairs.items[order]
    table.distances[places] = judged.distances[order]
    table.evalues[places] = np.exp(judged.logs[order])
    table.alignments[places] = judged.alignments[order]
    # No hit is given as better than one above it.
    np.maximum.accumulate(table.distances, axis=1, out=table.distances)
    np.maximum.accumulate(table.evalues, axis=1, out=table.evalues)
    if request.every_locus:
        owners, further = further_alignments(index, queries, segments, pairs, found, order)
        table.further[places] = _loci(index, queries, pairs, owners, further, request)[order]
    return table


def _ranked(judged: Judged, rows: Indices, ties: list[Array], request: Request) -> tuple[Indices, Indices]:
    """The pairs that are hits, and the rank of each among those of its query."""
    significance = judged.logs.clip(np.log(SURE_EVALUE))
    significance[judged.distances == 0] = -np.inf
    order = np.lexsort([*ties, significance, rows])
    order = order[judged.logs[order] <= np.log(request.evalue)]
    ranks = np.arange(len(order)) - np.searchsorted(rows[order], rows[order])
    is_kept = ranks < request.top
    return order[is_kept], ranks[is_kept]


def _loci(
    index: MoleculeIndex, queries: Queries, pairs: Pairs, owners: Indices, found: Indices, request: Request
) -> Array:
    """For each pair, those of its further alignments that are significant, or None."""
    judged = Judged.of(index, queries, pairs.queries[owners], pairs.items[owners], found, request.n_symbols)
    limit = np.log(request.evalue)
    judged.check(np.flatnonzero(judged.logs <= limit))
    kept = np.flatnonzero(judged.logs <= limit)
    loci = np.full(len(pairs.items), None)
    for rows in np.split(kept, np.flatnonzero(np.diff(owners[kept])) + 1):
        if len(rows):
            loci[owners[rows[0]]] = Loci(judged.alignments[rows], np.exp(judged.logs[rows]))
    return loci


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
