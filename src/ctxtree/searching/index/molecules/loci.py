"""The other alignments of a query with an item, besides their best: more copies, exons or domains."""

import numpy as np

from ctxtree._support.arrays import Flags, Indices
from ctxtree._support.jit import jit_bare
from ctxtree.searching.index.molecules.candidates import Pairs, anchor_of, limits_of
from ctxtree.searching.index.molecules.diagonals import FIRST, PIECE_NUMBER, SCORE, SHIFT
from ctxtree.searching.index.molecules.extension import (
    IDENTICAL,
    LENGTH,
    MATCH_FIRST,
    MATCH_STOP,
    MISMATCHES,
    N_COLUMNS,
    QUERY_FIRST,
    QUERY_STOP,
    TOTAL,
    Aligner,
    align_from,
)
from ctxtree.searching.index.molecules.index import MoleculeIndex
from ctxtree.searching.index.molecules.queries import PIECE, Queries
from ctxtree.searching.index.scoring import scoring_for


def further_alignments(
    index: MoleculeIndex, queries: Queries, segments: Indices, pairs: Pairs, best: Indices, chosen: Indices
) -> tuple[Indices, Indices]:
    """Of the chosen pairs: each alignment's pair, and its columns. A pair's stand together, best first."""
    aligner = Aligner.of(queries.symbols, queries.is_repeat, index.symbols, scoring_for(index.alphabet))
    items = np.searchsorted(index.starts, segments[:, FIRST] + segments[:, SHIFT], side="right") - 1
    keys = queries.owners(segments[:, FIRST]) * len(index) + items
    wanted = pairs.queries[chosen] * len(index) + pairs.items[chosen]
    order = np.flatnonzero(np.isin(keys, wanted))
    order = order[np.lexsort([-segments[order, SCORE], segments[order, PIECE_NUMBER], keys[order]])]
    segments = segments[order]
    limits = limits_of(segments, queries)
    firsts, stops = (np.searchsorted(keys[order], wanted, side).tolist() for side in ("left", "right"))
    owners = []
    alignments = []
    for pair, first, stop in zip(chosen.tolist(), firsts, stops, strict=True):
        found = np.empty((1 + stop - first, N_COLUMNS), np.int64)
        found[0] = best[pair]
        size = _align_all(
            aligner, segments[first:stop], limits[first:stop], np.empty(len(found), np.int64), found
        )
        if size > 1:
            alignments.append(found[:size])
            owners.append(pair)
    if not alignments:
        return np.empty(0, np.int64), np.empty((0, N_COLUMNS), np.int64)
    groups = np.arange(len(alignments)).repeat(list(map(len, alignments)))
    found = np.concatenate(alignments)
    rows = _distinct(found, groups)
    return np.array(owners)[groups[rows]], found[rows]


def _distinct(found: Indices, groups: Indices) -> Indices:
    """The rows after each group's first, by score. Those that start or end alike are versions of one."""
    is_further = ~_is_first(groups)
    order = np.lexsort([-found[:, TOTAL], is_further, groups])
    found = found[order]
    starts_anew = _is_first(groups, found[:, QUERY_FIRST], found[:, MATCH_FIRST])
    ends_anew = _is_first(groups, found[:, QUERY_STOP], found[:, MATCH_STOP])
    return np.asarray(order[is_further & starts_anew & ends_anew])


def _is_first(*columns: Indices) -> Flags:
    """Whether no earlier row has the same values."""
    order = np.lexsort(columns)
    is_first = np.ones(len(order), np.bool_)
    is_first[order[1:]] = np.diff(np.array(columns)[:, order]).any(axis=0)
    return is_first


@jit_bare
def _align_all(aligner: Aligner, segments: Indices, limits: Indices, nearby: Indices, found: Indices) -> int:
    """Extend each segment that no alignment so far may pass through. `found` has one; gives how many now.

    The segments come piece by piece, so only the alignments that reach this piece are kept `nearby`.
    """
    size = 1
    n_nearby = 1
    nearby[0] = 0
    for number in range(len(segments)):
        at = anchor_of(aligner, segments[number])
        shift = segments[number, SHIFT]
        is_new = True
        for slot in range(n_nearby - 1, -1, -1):
            box = found[nearby[slot]]
            if box[QUERY_STOP] + PIECE < at:
                n_nearby -= 1
                nearby[slot] = nearby[n_nearby]
            elif (
                box[QUERY_FIRST] <= at < box[QUERY_STOP] and box[MATCH_FIRST] <= at + shift < box[MATCH_STOP]
            ):
                # Only its gaps take an alignment off the diagonal on which it starts.
                n_in_gaps = box[LENGTH] - box[IDENTICAL] - box[MISMATCHES]
                if abs(box[MATCH_FIRST] - box[QUERY_FIRST] - shift) <= n_in_gaps:
                    is_new = False
                    break
        if is_new:
            align_from(aligner, at, at + shift, limits[number, 0], limits[number, 1], found[size])
            if found[size, TOTAL] > 0:
                nearby[n_nearby] = size
                n_nearby += 1
                size += 1
    return size
