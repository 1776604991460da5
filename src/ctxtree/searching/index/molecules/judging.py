"""What alignments amount to: BLAST's columns, a distance and an E-value."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ctxtree._support.arrays import Array, Flags, Floats, Indices
from ctxtree.searching.index.molecules import extension
from ctxtree.searching.index.molecules.candidates import rate_ratios, spans_of
from ctxtree.searching.index.molecules.diagonals import SHORT
from ctxtree.searching.index.molecules.evalues import bits_of, log_evalues
from ctxtree.searching.index.molecules.index import MoleculeIndex
from ctxtree.searching.index.molecules.queries import Queries
from ctxtree.searching.index.molecules.reversal import unearned_nats
from ctxtree.searching.index.scoring import scoring_for
from ctxtree.searching.matches import ALIGNMENT

_CLEAR_IDENTITY = 0.5  # A period alone does not make two proteins so alike, short of a repeat.


@dataclass(frozen=True, eq=False)
class Judged:
    """Each array has a row for each alignment. A log E-value that `is_in_doubt` may rise when checked."""

    index: MoleculeIndex
    queries: Queries
    alignments: Array
    distances: Floats
    logs: Floats
    is_in_doubt: Flags
    spans: Indices
    plain_scores: Indices
    rates: Floats

    @classmethod
    def of(
        cls,
        index: MoleculeIndex,
        queries: Queries,
        rows: Indices,
        items: Indices,
        found: Indices,
        n_symbols: int,
    ) -> Self:
        """Alignment i is of the query `rows[i]` with `items[i]`. `n_symbols` is of the whole database."""
        scoring = scoring_for(index.alphabet)
        alignments = _described(index, queries, rows, items, found)
        scores = found[:, extension.TOTAL]
        query_lengths = queries.lengths[rows]
        item_lengths = index.lengths[items]
        is_whole = (alignments["identity"] == 1) & (alignments["coverage"] == 1)
        is_as_long = item_lengths == query_lengths
        is_copy = is_whole & is_as_long
        # No alignment spans several sequences, or ambiguous ends.
        is_in_place = (alignments["identity"] == 1) & (alignments["query_start"] == alignments["match_start"])
        for pair in np.flatnonzero(is_as_long & is_in_place & ~is_whole).tolist():
            query = queries.symbols[queries.starts[rows[pair]] : queries.starts[rows[pair] + 1]]
            is_copy[pair] = np.array_equal(query, index.symbols_of(items[pair]))
        # Repeats and a shared bias are no evidence of kinship. But a record is always found by its copy.
        is_short = query_lengths <= SHORT
        spans = spans_of(found, queries.walls, index.walls)
        rates = scoring.rate * rate_ratios(queries.symbols, index.symbols, spans, scoring)
        rates[is_short] = scoring.rate  # so few symbols have no composition to speak of
        plain_scores = scores - found[:, extension.IN_REPEATS].clip(0)
        nats = np.where(is_copy, scoring.rate * scores, rates * plain_scores)
        logs = log_evalues(nats, query_lengths, item_lengths, n_symbols, queries.n_strands, scoring)
        # The statistics of alignment would count a short peptide's exact occurrence as chance.
        n_exact = query_lengths * plain_scores / scores
        log_exact = np.log(queries.n_strands * n_symbols) - n_exact * np.log(len(index.alphabet.known))
        logs = np.where(is_whole & is_short & ~is_copy, log_exact, logs)
        own_scores = scoring.matrix.diagonal().clip(0)[queries.symbols[: queries.starts[-1]]]
        perfect = np.add.reduceat(own_scores, queries.starts[:-1], dtype=np.int64).clip(1)
        distances = np.where(is_whole | is_copy, 0, (1 - scores / perfect[rows]).clip(0, 1).round(12))
        is_in_doubt = (
            (alignments["identity"] < _CLEAR_IDENTITY) & ~is_short & (index.alphabet.domain == "protein")
        )
        return cls(index, queries, alignments, distances, logs, is_in_doubt, spans, plain_scores, rates)

    def check(self, wanted: Indices) -> bool:
        """Settle these E-values, which costs more than aligning did. Gives whether any rose."""
        some = wanted[self.is_in_doubt[wanted]]
        if not len(some):
            return False
        unearned = unearned_nats(
            self.queries,
            self.index.symbols,
            self.spans[some],
            self.plain_scores[some],
            self.rates[some],
            scoring_for(self.index.alphabet),
        )
        self.logs[some] += unearned
        self.is_in_doubt[some] = False
        return bool(unearned.any())


def _described(
    index: MoleculeIndex, queries: Queries, rows: Indices, items: Indices, found: Indices
) -> Array:
    """As in BLAST's tabular form."""
    query_ends = np.array([found[:, extension.QUERY_FIRST], found[:, extension.QUERY_STOP] - 1])
    match_ends = np.array([found[:, extension.MATCH_FIRST], found[:, extension.MATCH_STOP] - 1])
    is_opposite = query_ends[0] >= queries.starts[-1]
    query_ends = _positions(queries.forward(query_ends), queries.starts[rows], queries.walls)
    match_ends = _positions(match_ends, index.starts[items], index.walls)
    described = np.empty(len(found), ALIGNMENT)
    described["identity"] = found[:, extension.IDENTICAL] / found[:, extension.LENGTH]
    described["coverage"] = (np.ptp(query_ends, axis=0) + 1) / queries.lengths[rows]
    described["match_coverage"] = (np.ptp(match_ends, axis=0) + 1) / index.lengths[items]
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
