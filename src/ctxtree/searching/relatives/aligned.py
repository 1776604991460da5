"""Relatives among proteins, genes and reads. Spaced seeds propose pairs, and alignment in a band decides."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Array, Codes, Flags, Indices
from ctxtree._support.hashing import mixed
from ctxtree._support.jit import ix, jit_bare, jit_part, wide
from ctxtree.counting.views import AMINO_ACID_GROUPS
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.copies import components
from ctxtree.data.kinds import LAST_BASE
from ctxtree.searching.index.layout import laid_out
from ctxtree.searching.index.scoring import Scoring, scoring_for
from ctxtree.searching.index.seeds import banded_scores
from ctxtree.searching.relatives.shortlist import EARLIER, LATER, Links, Pairs, Seeds, SortedSeeds

LONGEST_ALIGNED = 4000  # symbols


class _Effort(NamedTuple):
    n_patterns: int
    n_shortlisted: int  # for each item; these are scored without gaps
    n_aligned: int  # the best of those
    band: int


_THOROUGH = _Effort(n_patterns=2, n_shortlisted=12, n_aligned=4, band=33)
_QUICK = _Effort(n_patterns=1, n_shortlisted=4, n_aligned=2, band=17)
_MOST_THOROUGH = 2_000_000  # symbols
# Past so many seeds, those with the lowest hashes are kept, down to so many for the average item.
_MOST_SEEDS = 2**23
_FEWEST_SEEDS_AN_ITEM = 16

# A seed reads the positions marked 1, and as many of them as leave it few chance matches in the collection.
_PROTEIN_PATTERNS = ("1101011001110101", "1110010100110111")
_RESIDUE_GROUPS = AMINO_ACID_GROUPS["murphy10"].split()
_CHANCE_OF_A_GROUP = 0.15  # that two unrelated residues are in the same one
_PROTEIN_CHANCE_MATCHES = 40
_FEWEST_RESIDUES = 4
_HALF_DNA_PATTERN = "110110101110111"  # it is mirrored, so that both strands read the same positions
_DNA_CHANCE_MATCHES = 0.25
_FEWEST_BASES = 8

_E_VALUE = 1e-3  # links that chance may give an item
_LEAST_UNGAPPED_NATS = 4  # past what chance gives one pair, for an alignment with gaps to be tried
# A shared motif, or a short domain, does not make relatives. These are about 25% and 75% identity throughout.
_LEAST_LIKENESS = {"protein": 0.12, "dna": 0.4}


def aligned_links(items: Encoded, groups: Indices) -> Links:
    """Likeness is the score of two items over the geometric mean of their scores with themselves."""
    if items.lengths.min() > LONGEST_ALIGNED:
        return Links.none()
    symbols, starts = laid_out(items)
    lengths = np.diff(starts) - 1  # without the last wall
    lengths[lengths > LONGEST_ALIGNED] = 0
    molecules = _Molecules(symbols, starts, lengths, items.alphabet)
    effort = _THOROUGH if lengths.sum() <= _MOST_THOROUGH else _QUICK
    seeds = SortedSeeds.of(molecules.seeds(effort.n_patterns))
    everything = np.arange(len(items))
    links = _verified(molecules, seeds.shortlisted(everything, groups, effort.n_shortlisted, EARLIER), effort)
    if not len(links.items):
        return links
    # The first members of a family have few earlier ones to find, and later ones may all prefer each other.
    families = components(groups[links.items], groups[links.others], groups.max() + 1)[groups]
    firsts = np.setdiff1d(everything, links.items)
    pairs = seeds.shortlisted(firsts, families, effort.n_shortlisted, LATER)
    return links.followed_by(_verified(molecules, pairs, effort))


def _verified(molecules: "_Molecules", pairs: Pairs, effort: _Effort) -> Links:
    scoring = molecules.scoring
    ungapped = scoring.ungapped_rate * molecules.scores(pairs, band=1) - molecules.chance_nats(pairs)
    promising = np.flatnonzero(ungapped >= _LEAST_UNGAPPED_NATS)
    pairs = pairs.take(promising[np.lexsort([-ungapped[promising], pairs.items[promising]])])
    pairs = pairs.take(
        np.arange(len(promising)) - np.searchsorted(pairs.items, pairs.items) < effort.n_aligned
    )

    scores = molecules.scores(pairs, effort.band)
    likeness = scores / np.sqrt(molecules.self_scores(pairs.items) * molecules.self_scores(pairs.others))
    alike = np.flatnonzero(likeness >= _LEAST_LIKENESS[molecules.alphabet.domain])
    pairs = pairs.take(alike)
    # Repeats and biased stretches match as well backwards, where homologues do not.
    backwards = scoring.rate * molecules.scores(pairs, effort.band, backwards=True)
    evidence = scoring.rate * scores[alike] - np.maximum(molecules.chance_nats(pairs), backwards)
    is_linked = evidence >= np.log(len(molecules.lengths) / _E_VALUE)
    return Links(pairs.items[is_linked], pairs.others[is_linked], likeness[alike[is_linked]])


@dataclass(frozen=True, eq=False)
class _Molecules:
    """Item i has `lengths[i]` of the symbols from `starts[i]`. One that is too long has none."""

    symbols: Array
    starts: Indices
    lengths: Indices
    alphabet: Alphabet

    @property
    def scoring(self) -> Scoring:
        return scoring_for(self.alphabet)

    def seeds(self, n_patterns: int) -> Seeds:
        size = max(int(self.lengths.sum()), 1)
        is_dna = self.alphabet.traits.stranded
        if is_dna:
            patterns = [_dna_pattern(size)]
            letters = [0, 1, 2, 3]
        else:
            patterns = _protein_patterns(size)[:n_patterns]
            group_of = {residue: number for number, group in enumerate(_RESIDUE_GROUPS) for residue in group}
            letters = [group_of[str(residue)] for residue in self.alphabet.known]
        bits = max(letters).bit_length()
        masks = [int("".join(mark * bits for mark in pattern), 2) for pattern in patterns]
        share = min(max(_MOST_SEEDS, _FEWEST_SEEDS_AN_ITEM * len(self.lengths)) / size, 1)
        room = int(min(2 * share, 1) * size * len(patterns))
        seeds = Seeds(np.empty(room, np.uint32), np.empty(room, np.int32), np.zeros_like(self.starts))
        _list_seeds(
            self.symbols,
            self.starts,
            self.lengths,
            np.array(letters, np.uint64),
            bits,
            np.array(masks, np.uint64),
            np.array([len(pattern) for pattern in patterns], np.int64),
            is_dna,
            int(share * 2**32),
            *seeds,
        )
        return Seeds(seeds.keys[: seeds.bounds[-1]], seeds.places[: seeds.bounds[-1]], seeds.bounds)

    def scores(self, pairs: Pairs, band: int, backwards: bool = False) -> Indices:
        """The best local scores near the shared seeds. `backwards` turns one item round about the match."""
        is_opposite = (pairs.places > 0) != (pairs.other_places > 0)
        lengths = self.lengths[pairs.items]
        places = np.where(is_opposite, lengths + 1 - np.abs(pairs.places), np.abs(pairs.places))
        scores = np.zeros(len(lengths), np.int64)
        _score_pairs(
            self.symbols,
            self.starts,
            self.lengths,
            pairs.items,
            pairs.others,
            np.abs(pairs.other_places) - places + lengths,
            is_opposite,
            backwards,
            self.scoring.matrix,
            np.array([self.scoring.gap_open, self.scoring.gap_extend], np.int64),
            np.empty(LONGEST_ALIGNED, np.int8),
            np.empty((2, band + 1), np.int32),
            scores,
        )
        return scores

    def self_scores(self, items: Indices) -> Indices:
        distinct, number_of = np.unique(items, return_inverse=True)
        places = np.ones(len(distinct), np.int32)
        return self.scores(Pairs(distinct, distinct, places, places), band=1)[number_of]

    def chance_nats(self, pairs: Pairs) -> Array:
        """What unrelated items of these lengths would score."""
        space = self.lengths[pairs.items] * self.lengths[pairs.others]
        return np.asarray(np.log(self.scoring.constant * space))


def _protein_patterns(size: int) -> list[str]:
    weight = np.ceil(np.log(_PROTEIN_CHANCE_MATCHES / size) / np.log(_CHANCE_OF_A_GROUP))
    return [_shortened(pattern, max(int(weight), _FEWEST_RESIDUES)) for pattern in _PROTEIN_PATTERNS]


def _dna_pattern(size: int) -> str:
    weight = max(np.log(size / _DNA_CHANCE_MATCHES) / np.log(4), _FEWEST_BASES)
    half = _shortened(_HALF_DNA_PATTERN, int(np.ceil(weight / 2)))
    return half + "0" + half[::-1]


def _shortened(pattern: str, weight: int) -> str:
    """The beginning that reads so many positions, or all of it."""
    ends = [at + 1 for at, mark in enumerate(pattern) if mark == "1"]
    return pattern[: ends[:weight][-1]]


@jit_bare
def _list_seeds(
    symbols: Array,
    starts: Indices,
    lengths: Indices,
    letters: Array,
    bits: int,
    masks: Array,
    spans: Indices,
    is_dna: bool,
    limit: int,
    keys: Array,
    places: Codes,
    bounds: Indices,
) -> None:
    """Those with a hash below `limit`. A seed's place is its middle, which is the same on both strands."""
    size = 0
    for item in range(len(lengths)):
        window = ix(0)
        opposite = ix(0)
        n_known = 0
        for at in range(lengths[item]):
            symbol = symbols[ix(starts[item] + at)]
            if symbol >= len(letters):
                n_known = 0
                continue
            n_known += 1
            window = window << ix(bits) | letters[ix(symbol)]
            if is_dna:
                opposite = opposite >> ix(bits) | ix(LAST_BASE - symbol) << ix(bits * (spans[0] - 1))
            for pattern in range(len(masks)):
                word = window & masks[pattern]
                place = at + 1 - spans[pattern] // 2
                if is_dna and opposite & masks[pattern] < word:
                    word = opposite & masks[pattern]
                    place = -place
                hashed = mixed(mixed(word, wide(1)), wide(pattern))
                if n_known >= spans[pattern] and wide(hashed >> ix(32)) < limit and size < len(keys):
                    keys[size] = hashed
                    places[size] = place
                    size += 1
        bounds[item + 1] = size


@jit_bare
def _score_pairs(
    symbols: Array,
    starts: Indices,
    lengths: Indices,
    items: Indices,
    others: Indices,
    diagonals: Indices,
    is_opposite: Flags,
    backwards: bool,
    matrix: Codes,
    gaps: Indices,
    query: Array,
    rows: Codes,
    scores: Indices,
) -> None:
    for pair in range(len(items)):
        first = starts[items[pair]]
        length = lengths[items[pair]]
        for at in range(length):
            symbol = symbols[ix(first + length - 1 - at if is_opposite[pair] else first + at)]
            query[at] = LAST_BASE - symbol if is_opposite[pair] and symbol <= LAST_BASE else symbol
        other = symbols[starts[others[pair]] : starts[others[pair]] + lengths[others[pair]]]
        if backwards:
            diagonals[pair] = _turn_round(query[:length], other, matrix, diagonals[pair])
        banded_scores(query[:length], other, matrix, gaps, diagonals[pair : pair + 1], rows, scores[pair:])


@jit_part
def _turn_round(query: Array, other: Array, matrix: Codes, diagonal: int) -> int:
    """Reverse the query. Gives the diagonal on which its best segment then faces the same symbols."""
    shift = diagonal - len(query)
    running = 0
    best = 0
    first = 0
    twice_middle = 0
    for at in range(max(0, -shift), min(len(query), len(other) - shift)):
        if running == 0:
            first = at
        running = max(running + matrix[ix(query[at]), ix(other[at + shift])], 0)
        if running > best:
            best = running
            twice_middle = first + at
    last = len(query) - 1
    for at in range(len(query) // 2):
        query[at], query[last - at] = query[last - at], query[at]
    return diagonal + twice_middle - last
