"""The compiled search for an item's nearest centroid: shared words make a shortlist, which is aligned."""

from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Array, Codes, Floats, Indices
from ctxtree._support.jit import jit, jit_inline, wide
from ctxtree._support.lanes import WIDE_LANES
from ctxtree.distances.alignment_loops import (
    FORWARD,
    LEAST_OVERLAP,
    REVERSE,
    Molecules,
    Scoring,
    distances_to,
    opposite_word,
    shared_words,
    toggle_marks,
    words_of,
)

NONE = -1

_ALIGNED = WIDE_LANES  # centroids for each item, which cost no more than one does
_COUNTED = 4 * _ALIGNED  # centroids whose shared words are all counted
# Every amplicon has the conserved words. They are passed over once so many entries were read, which takes
# less time than the alignment, and once so many more words were read than a member can lack.
_ENOUGH_ENTRIES = 20_000
_SPARE_WORDS = 32
_BIAS = 2.0  # uneven composition makes chance words about so much commoner


class WordIndex(NamedTuple):
    """The centroids that have word w are `holders[starts[w]:stops[w]]`. There is room for more."""

    holders: Codes
    starts: Indices
    stops: Indices


class Nearest(NamedTuple):
    """What has been found so far for each query."""

    threshold: float
    centroids: Indices  # or NONE
    distances: Floats  # or infinity
    n_shared: Indices  # words
    merits: Floats  # what a further centroid needs to get on the shortlist


@jit
def add_centroids(index: WordIndex, molecules: Molecules, centroids: Indices) -> None:
    for centroid in centroids:
        for word in words_of(molecules, centroid):
            index.holders[index.stops[word]] = centroid
            index.stops[word] += 1


@jit
def search_index(
    queries: Molecules,
    first: int,
    stop: int,
    targets: Molecules,
    index: WordIndex,
    scoring: Scoring,
    nearest: Nearest,
) -> None:
    """Find the nearest of the indexed centroids for some consecutive queries."""
    marks = np.zeros(queries.n_possible_words, np.uint8)
    votes = np.zeros(len(targets.n_known), np.int32)
    voted = np.empty(len(votes), np.int64)
    for query in range(first, stop):
        words = words_of(queries, query)
        lacking = queries.word_length * nearest.threshold * queries.n_known[query]
        n_voted = _vote(words, index, lacking, votes, voted, wide(0))
        if scoring.stranded:
            opposites = np.empty(len(words), np.int32)
            for at, word in enumerate(words):
                opposites[at] = opposite_word(word, queries.word_length)
            n_voted = _vote(opposites, index, lacking, votes, voted, n_voted)
        candidates = np.empty(_COUNTED, np.int64)
        merits = np.empty(_COUNTED)
        n_candidates = wide(0)
        for target in voted[:n_voted]:
            merit = _merit(votes[target], len(words), len(words_of(targets, target)), len(marks))
            n_candidates = _offer(candidates, merits, n_candidates, target, merit)
            votes[target] = 0
        _try_candidates(queries, query, targets, candidates[:n_candidates], marks, scoring, nearest)


@jit
def found_centroids(
    molecules: Molecules, first: int, stop: int, scoring: Scoring, nearest: Nearest
) -> Indices:
    """Try each of some consecutive items on the centroids that arise among them, and return those."""
    marks = np.zeros(molecules.n_possible_words, np.uint8)
    founded = np.empty(stop - first, np.int64)
    n_founded = 0
    for item in range(first, stop):
        _try_candidates(molecules, item, molecules, founded[:n_founded], marks, scoring, nearest)
        if nearest.centroids[item] == NONE:
            nearest.centroids[item] = item
            nearest.distances[item] = 0
            founded[n_founded] = item
            n_founded += 1
    return founded[:n_founded]


@jit
def _vote(words: Codes, index: WordIndex, lacking: float, votes: Codes, voted: Indices, n_voted: int) -> int:
    """Count a vote for each holder of each word, the rarer words first. Returns the new `n_voted`."""
    n_words = 0
    n_entries = 0
    fewest = 0
    while n_words < len(words) and (n_entries < _ENOUGH_ENTRIES or n_words < lacking + _SPARE_WORDS):
        most = 2 * fewest + _COUNTED
        for word in words:
            n_holders = index.stops[word] - index.starts[word]
            if fewest <= n_holders < most:
                n_words += 1
                n_entries += n_holders
                for holder in index.holders[index.starts[word] : index.stops[word]]:
                    if votes[holder] == 0:
                        voted[n_voted] = holder
                        n_voted += 1
                    votes[holder] += 1
        fewest = most
    return n_voted


@jit_inline
def _merit(n_shared: int, n_query: int, n_target: int, n_possible: int) -> float:
    """The share of the shorter sequence's words that the other has, beyond chance."""
    return (n_shared - _BIAS * n_query * n_target / n_possible) / max(min(n_query, n_target), 1)


@jit_inline
def _offer(chosen: Indices, merits: Floats, n_chosen: int, target: int, merit: float) -> int:
    """Keep the best targets, best first. Returns the new `n_chosen`."""
    at = n_chosen
    while at > 0 and merits[at - 1] < merit:
        if at < len(chosen):
            chosen[at] = chosen[at - 1]
            merits[at] = merits[at - 1]
        at -= 1
    if at < len(chosen):
        chosen[at] = target
        merits[at] = merit
    return min(n_chosen + 1, len(chosen))


@jit
def _try_candidates(
    queries: Molecules,
    query: int,
    targets: Molecules,
    candidates: Indices,
    marks: Array,
    scoring: Scoring,
    nearest: Nearest,
) -> None:
    """Align the likeliest. Of those within the threshold, keep the one that shares the most words."""
    toggle_marks(marks, queries, query, scoring.stranded)
    n_query = len(words_of(queries, query))
    chosen = np.empty(_ALIGNED, np.int64)
    merits = np.empty(_ALIGNED)
    n_chosen = wide(0)
    for target in candidates:
        words = words_of(targets, target)
        forward, reverse = shared_words(marks, words)
        merit = _merit(max(forward, reverse), n_query, len(words), len(marks))
        if max(forward, reverse) < nearest.n_shared[query] or merit <= nearest.merits[query]:
            continue
        # A difference spoils at most a word's length of words, and so does an end or an ambiguous letter.
        spoilt_share = queries.word_length * nearest.threshold
        n_flaws = 1 + _n_ambiguous(queries, query) + _n_ambiguous(targets, target)
        n_unlisted = targets.n_known[target] - len(words)  # repeats, whose differences count too
        slack = queries.word_length * n_flaws + spoilt_share * n_unlisted
        overlap = max(1, int(LEAST_OVERLAP * min(n_query, len(words))))
        strand = FORWARD if forward >= reverse else REVERSE
        if _has_stretch(marks, words, strand, overlap, spoilt_share, slack):
            n_chosen = _offer(chosen, merits, n_chosen, target, merit)
    if n_chosen == _ALIGNED:
        nearest.merits[query] = merits[-1]

    distances = distances_to(queries, query, targets, chosen[:n_chosen], marks, scoring)
    for place, distance in enumerate(distances):
        target = chosen[place]
        n_shared = max(shared_words(marks, words_of(targets, target)))
        held = (-nearest.n_shared[query], nearest.distances[query], nearest.centroids[query])
        if distance <= nearest.threshold and (-n_shared, distance, target) < held:
            nearest.centroids[query] = target
            nearest.distances[query] = distance
            nearest.n_shared[query] = n_shared
    toggle_marks(marks, queries, query, scoring.stranded)


@jit
def _has_stretch(marks: Array, words: Codes, strand: int, fewest: int, share: float, slack: float) -> bool:
    """Whether, of some `fewest` or more consecutive words, the query lacks at most a share and the slack."""
    excess = 0.0  # of the last `fewest` words
    lead_in = 0.0  # the lowest of any run of words that ends just before those
    for at in range(len(words)):
        excess += _excess(marks, words[at], strand, share)
        if at >= fewest:
            passed = _excess(marks, words[at - fewest], strand, share)
            excess -= passed
            lead_in = min(0.0, lead_in + passed)
        if at >= fewest - 1 and excess + lead_in <= slack:
            return True
    return len(words) == 0


@jit_inline
def _excess(marks: Array, word: int, strand: int, share: float) -> float:
    return -share if marks[np.uint32(word)] & strand else 1 - share


@jit_inline
def _n_ambiguous(molecules: Molecules, sequence: int) -> int:
    return int(molecules.bounds[sequence + 1] - molecules.bounds[sequence] - molecules.n_known[sequence])
