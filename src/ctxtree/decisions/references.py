"""Reference genes, searched by the words of nine bases that they share with a query on either strand."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Array, Codes, Floats, Indices, bounds_of, compilable
from ctxtree._support.jit import ix, jit, jit_bare, jit_part
from ctxtree.data.alphabet import BREAK, GAP, Encoded

WIDTH = 9  # stored confidences depend on this and the next four
N_TAXA = 4  # that are compared at each rank
N_MEMBERS = 8  # of each such taxon, so that a crowd of near copies has no more say than a few
N_SAMPLES = 40  # of a query's words, for the bootstrap
_SAMPLE_SIZE = 32
# Scattered over [0, 1) like random numbers, but the same under every version of NumPy.
DRAWS = (np.arange(N_SAMPLES * _SAMPLE_SIZE) ** 2 * np.sqrt(2) % 1).reshape(N_SAMPLES, _SAMPLE_SIZE)
_N_CODES = 4**WIDTH
N_WORDS = _N_CODES // 2  # a word and its reverse complement are one
# A match has so many words beyond chance, and so many standard deviations more. Chance gives words in runs.
_FEWEST_SHARED, _DEVIATIONS = 10, 6
_COMMON = 0.125  # a word in this share of the references has a row of flags, which is added many at a time


class Runs(NamedTuple):
    """List i is `values[bounds[i]:bounds[i + 1]]`."""

    values: Array
    bounds: Indices

    def at(self, number: int) -> Array:
        return self.values[self.bounds[number] : self.bounds[number + 1]]


class Holders(NamedTuple):
    """The references that have each word: a list of them, or for a common word a row of `flags`."""

    lists: Codes
    bounds: Indices
    rows: Indices  # -1 for a word that has a list
    flags: Array


class Neighbours(NamedTuple):
    """For each rank, the `N_TAXA` nearest taxa, nearest first. Missing ones have a reference of -1."""

    references: Indices  # the nearest of each taxon
    similarities: Floats  # of that reference
    fits: Floats  # log-likelihood ratio for a word: the taxon's nearest members against all references
    exclusive: Floats  # two shares of the words: those only the nearest taxon has, and only the others have
    votes: Floats  # how many of the `N_SAMPLES` the nearest taxon wins


def bases_of(items: Encoded) -> Runs:
    """Each item's codes in a byte each, with a break after each of its sequences."""
    codes = np.insert(items.codes.astype(np.int8), items.sequence_bounds[1:], BREAK)
    return Runs(codes, items.sequence_bounds[items.item_bounds] + items.item_bounds)


def words_of(bases: Runs) -> Runs:
    """The distinct words of each item."""
    words = np.empty(len(bases.values), np.int32)
    bounds = np.zeros(len(bases.bounds), np.int64)
    _read_words(compilable(bases.values), compilable(bases.bounds), np.full(_N_CODES, -1), words, bounds)
    return Runs(words[: bounds[-1]], bounds)


@dataclass(frozen=True, eq=False)
class References:
    words: Runs  # of each reference
    holders: Holders
    n_holders: Indices  # of each word
    taxa: Indices  # a row for each rank, and a column for each reference; -1 where it is unknown

    @classmethod
    def of(cls, bases: Runs, taxa: Indices) -> Self:
        words = words_of(bases)
        n_references = len(words.bounds) - 1
        n_holders = _count_holders(words.values)
        is_common = n_holders > _COMMON * n_references
        bounds = bounds_of(np.where(is_common, 0, n_holders))
        holders = Holders(
            np.empty(bounds[-1], np.int32),
            bounds,
            np.where(is_common, is_common.cumsum() - 1, -1),
            np.zeros((is_common.sum(), n_references), np.uint8),
        )
        _file(*words, holders.lists, bounds.copy(), holders.rows, holders.flags)
        return cls(words, holders, n_holders, np.ascontiguousarray(taxa))

    @cached_property
    def _sizes(self) -> Indices:
        return np.diff(self.words.bounds)

    @cached_property
    def _most_shared(self) -> Floats:
        """A long query needs to cover only the reference. A fragment counts as one of the usual length."""
        return np.maximum(self._sizes, max(float(np.median(self._sizes)), 1))

    @cached_property
    def _terms(self) -> Floats:
        """log(1 + c / frequency) of a word, by how many references have it, and how many members, c."""
        n_references = len(self._sizes)
        frequencies = (np.arange(n_references + 1) + 0.5) / (n_references + 1)
        return np.log1p(np.arange(N_MEMBERS + 1) / frequencies[:, None])

    def similarities(self, words: Codes, without: int | None = None) -> Floats:
        """The share of a query's distinct words that each reference has, beyond those of chance.

        All are 0 if no reference has more than chance could give. `without` is one to pass over.
        """
        shared = np.zeros(len(self._sizes), np.int32)
        _count_shared(words, *self.holders, shared)
        if without is not None:
            shared[without] = 0
        by_chance = self._sizes * (len(words) / N_WORDS)
        excess = np.maximum(shared - by_chance, 0)
        if not (excess >= _FEWEST_SHARED + _DEVIATIONS * np.sqrt(by_chance)).any():
            return np.zeros(len(shared))
        return np.asarray(excess / np.minimum(len(words), self._most_shared))

    def neighbours(self, words: Codes, similarities: Floats) -> Neighbours:
        """References of similarity 0 are passed over."""
        members = _nearest_members(similarities, self.taxa)
        words = np.sort(words)  # so that both strands give the same samples
        distinct = np.unique(members)
        has_word = _word_flags(words, distinct, *self.words)
        rows = np.where(members >= 0, np.searchsorted(distinct, members), -1)
        fits, exclusive = _compare_taxa(has_word, rows, self.n_holders[words], self._terms)
        votes = _votes(has_word, rows, (DRAWS * len(words)).astype(np.int64))
        nearest = members[:, :, 0]
        return Neighbours(nearest, np.where(nearest >= 0, similarities[nearest], 0), fits, exclusive, votes)


@jit_bare
def _read_words(codes: Array, bounds: Indices, last_holder: Indices, words: Codes, stops: Indices) -> None:
    size = 0
    for item in range(len(bounds) - 1):
        forward = backward = n_in_a_row = 0
        for code in codes[bounds[item] : bounds[item + 1]]:
            if code == GAP:
                continue
            if code == BREAK:
                n_in_a_row = 0
                continue
            forward = (forward << 2 | code) & (_N_CODES - 1)
            backward = backward >> 2 | (3 - code) << 2 * (WIDTH - 1)
            n_in_a_row += 1
            word = min(forward, backward)
            if n_in_a_row >= WIDTH and last_holder[ix(word)] != item:
                last_holder[ix(word)] = item
                words[ix(size)] = word
                size += 1
        stops[item + 1] = size


@jit
def _count_holders(words: Codes) -> Indices:
    """np.bincount would first copy the words to twice their size."""
    counts = np.zeros(_N_CODES, np.int64)
    for word in words:
        counts[ix(word)] += 1
    return counts


@jit_bare
def _file(
    words: Codes, bounds: Indices, lists: Codes, next_place: Indices, rows: Indices, flags: Array
) -> None:
    for reference in range(len(bounds) - 1):
        for word in words[bounds[reference] : bounds[reference + 1]]:
            if rows[word] >= 0:
                flags[rows[word], reference] = 1
            else:
                lists[next_place[word]] = reference
                next_place[word] += 1


@jit_bare
def _count_shared(
    words: Codes, lists: Codes, bounds: Indices, rows: Indices, flags: Array, shared: Codes
) -> None:
    for word in words:
        if rows[word] >= 0:
            row = flags[rows[word]]
            for reference in range(len(shared)):
                shared[reference] += row[reference]
        for at in range(bounds[word], bounds[word + 1]):
            shared[ix(lists[ix(at)])] += 1


@jit_part
def _insert(ranking: Indices, place: int, reference: int, similarities: Floats) -> None:
    """Put a reference in the stead of the one at this place, and move it up to where it belongs."""
    while place > 0 and (
        ranking[place - 1] < 0 or similarities[ranking[place - 1]] < similarities[reference]
    ):
        ranking[place] = ranking[place - 1]
        place -= 1
    ranking[place] = reference


@jit
def _nearest_members(similarities: Floats, taxa: Indices) -> Indices:
    """By rank, taxon and member, each nearest first. Of equals, the earlier reference is nearer."""
    members = np.full((len(taxa), N_TAXA, N_MEMBERS), -1)
    for rank in range(len(taxa)):
        _rank_members(similarities, taxa[rank], _nearest_taxa(similarities, taxa[rank]), members[rank])
    return members


@jit
def _nearest_taxa(similarities: Floats, taxa: Indices) -> Indices:
    """The nearest reference of each."""
    nearest = np.full(N_TAXA, -1)
    least = 0.0
    for reference in range(len(taxa)):
        if similarities[reference] <= least or taxa[reference] < 0:
            continue
        place = 0
        while place < N_TAXA - 1 and nearest[place] >= 0 and taxa[nearest[place]] != taxa[reference]:
            place += 1
        if nearest[place] < 0 or similarities[reference] > similarities[nearest[place]]:
            _insert(nearest, place, reference, similarities)
        if nearest[-1] >= 0:
            least = similarities[nearest[-1]]
    return nearest


@jit
def _rank_members(similarities: Floats, taxa: Indices, nearest: Indices, members: Indices) -> None:
    place_of = np.full(taxa.max() + 2, N_TAXA)  # of each taxon, after one for the unknown
    least = np.zeros(N_TAXA + 1)
    least[N_TAXA] = np.inf
    for place in range(N_TAXA):
        if nearest[place] >= 0:
            place_of[taxa[nearest[place]] + 1] = place
    for reference in range(len(taxa)):
        place = place_of[ix(taxa[reference] + 1)]
        if similarities[reference] > least[ix(place)]:
            _insert(members[place], N_MEMBERS - 1, reference, similarities)
            if members[place, -1] >= 0:
                least[place] = similarities[members[place, -1]]


@jit
def _word_flags(query: Codes, references: Indices, words: Codes, bounds: Indices) -> Array:
    """Which of the query's words each reference has. A reference of -1 has none."""
    has_word = np.zeros((len(references), len(query) + 1), np.int8)  # the last column takes all other words
    places = np.full(_N_CODES, len(query), np.int32)
    places[query] = np.arange(len(query))
    for row, reference in enumerate(references):
        if reference >= 0:
            flags = has_word[row]
            for at in range(bounds[reference], bounds[reference + 1]):
                flags[ix(places[ix(words[ix(at)])])] = 1
    return has_word


@jit
def _compare_taxa(has_word: Array, rows: Indices, n_holders: Indices, terms: Floats) -> tuple[Floats, Floats]:
    """The fits and the exclusive shares. `rows` has each member's row of `has_word`, or -1.

    As in Wang et al. (2007), a word that c of m members have has a chance of (c + frequency) / (m + 1).
    """
    n_words = len(n_holders)
    fits = np.zeros(rows.shape[:2])
    exclusive = np.zeros((len(rows), 2))
    for rank in range(len(rows)):
        counts = np.zeros((N_TAXA, n_words), np.int8)
        for taxon in range(N_TAXA):
            of_taxon = counts[taxon]
            size = 0
            for row in rows[rank, taxon]:
                if row >= 0:
                    flags = has_word[row]
                    for at in range(n_words):
                        of_taxon[at] += flags[at]
                    size += 1
            total = 0.0
            for at in range(n_words):
                total += terms[ix(n_holders[at]), ix(of_taxon[at])]
            fits[rank, taxon] = total / max(n_words, 1) - np.log(size + 1)
        only_nearest = only_rivals = 0
        for at in range(n_words):
            in_rivals = 0
            for taxon in range(1, N_TAXA):
                in_rivals += counts[taxon, at]
            only_nearest += counts[0, at] > 0 and in_rivals == 0
            only_rivals += counts[0, at] == 0 and in_rivals > 0
        exclusive[rank, 0] = only_nearest / max(n_words, 1)
        exclusive[rank, 1] = only_rivals / max(n_words, 1)
    return fits, exclusive


@jit
def _votes(has_word: Array, rows: Indices, samples: Indices) -> Floats:
    """As in Edgar (2016), a sample of words votes for the member that has most of them. Ties share it."""
    votes = np.zeros(len(rows))
    shared = np.zeros(len(has_word), np.int64)
    for sample in samples:
        for row in range(len(has_word)):
            total = 0
            for at in range(_SAMPLE_SIZE):
                total += has_word[row, ix(sample[at])]
            shared[row] = total
        for rank in range(len(rows)):
            most = n_best = n_of_nearest = 0
            for taxon in range(N_TAXA):
                for member in range(N_MEMBERS):
                    row = rows[rank, taxon, member]
                    if row < 0 or shared[row] < most:
                        continue
                    if shared[row] > most:
                        most = shared[row]
                        n_best = n_of_nearest = 0
                    n_best += 1
                    n_of_nearest += taxon == 0
            votes[rank] += n_of_nearest / max(n_best, 1)
    return votes
