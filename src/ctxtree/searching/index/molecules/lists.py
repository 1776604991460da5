"""Where each seed occurs in a stream of symbols.

A seed is the letters at a pattern's lags before a place. Its key has them as digits, the nearest first. So
seeds that begin alike have neighbouring lists, and a query too short for a seed can look up a part of one.
"""

from itertools import product
from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Array, Codes, Indices
from ctxtree._support.jit import ix, jit_bare
from ctxtree._support.simd import prefetch
from ctxtree._support.threads import map_threads, thread_count
from ctxtree.counting.views import AMINO_ACID_GROUPS
from ctxtree.data.alphabet import Alphabet


class _Design(NamedTuple):
    """A database uses as many of each pattern's lags as keep its lists short. Fewer lags find more."""

    patterns: tuple[tuple[int, ...], ...]
    fewest_lags: int
    chance: float  # that two unrelated symbols have the same letter
    longest_list: int  # on average


_PROTEIN = _Design(
    (
        (0, 1, 2, 3, 5, 8, 9),
        (0, 1, 3, 4, 7, 9, 12),
        (0, 1, 4, 5, 6, 10, 12),
        (0, 2, 3, 6, 8, 9, 13),
        (0, 1, 4, 7, 9, 11, 14),
        (0, 3, 4, 8, 10, 11, 13),
    ),
    fewest_lags=4,
    chance=0.15,
    longest_list=1500,
)
# The first eleven are the spaced seed of Ma, Tromp and Li (2002).
_DNA = _Design(((0, 1, 2, 4, 7, 9, 12, 13, 15, 16, 17, 20),), fewest_lags=7, chance=0.25, longest_list=8)

LONGEST_LAG = 32
_SYMBOLS_A_CALL = 2**17  # their keys stay in the cache
_CALLS_A_TURN = 256  # between turns, Ctrl-C is seen
_MOST_PARTS = 8  # of a stream, to be listed at once. Each has its own table of counts.
_AHEAD = 16  # places, by which memory is asked for before it is needed


class SeedLists(NamedTuple):
    """Seed k of pattern p ends at `places[bounds[c]:bounds[c + 1]]`, where c is `p * n_keys + k`."""

    letters: Codes  # for each symbol that is known
    n_letters: int
    lags: Indices  # a row for each pattern
    bounds: Codes
    places: Codes

    @classmethod
    def of(cls, symbols: Array, alphabet: Alphabet, n_jobs: int | None) -> Self:
        design = _DNA if alphabet.traits.stranded else _PROTEIN
        n_lags = np.ceil(np.log(design.longest_list / len(symbols)) / np.log(design.chance))
        lags = np.array(design.patterns)[:, : max(int(n_lags), design.fewest_lags)].copy()
        letters = letters_of(alphabet)
        empty = cls(letters, int(letters.max()) + 1, lags, np.empty(0, np.int32), np.empty(0, np.int32))
        return empty._filled(symbols, n_jobs)

    @property
    def n_keys(self) -> int:
        return int(self.n_letters ** self.lags.shape[1])

    def keys(self, symbols: Array, pattern: int, first: int, stop: int) -> Codes:
        """Of the seeds that end from `first` up to `stop`; -1 at a wall or an ambiguous symbol."""
        keys = np.empty(stop - first, np.int32)
        scratch = np.empty(len(keys) + LONGEST_LAG, np.int32)
        _fill_keys(symbols, first, self.letters, self.n_letters, self.lags[pattern], scratch, keys)
        return keys

    def _filled(self, symbols: Array, n_jobs: int | None) -> Self:
        """A counting sort, of each pattern and each part of the stream on its own thread."""
        n_patterns = len(self.lags)
        firsts = np.arange(0, len(symbols), _SYMBOLS_A_CALL)
        if len(firsts) == 1:
            n_jobs = 1
        n_parts = min(-(-thread_count(n_jobs) // n_patterns), _MOST_PARTS, len(firsts))
        parts = np.array_split(firsts, n_parts)
        cursors = np.zeros((n_parts, n_patterns, self.n_keys), np.int32)

        def pass_over(places: Codes) -> None:
            def file(job: tuple[int, int, int]) -> None:
                part, pattern, turn = job
                for first in parts[part][turn : turn + _CALLS_A_TURN].tolist():
                    keys = self.keys(symbols, pattern, first, min(first + _SYMBOLS_A_CALL, len(symbols)))
                    _file(keys, first, cursors[part, pattern], places)

            for turn in range(0, len(parts[0]), _CALLS_A_TURN):
                list(map_threads(file, list(product(range(n_parts), range(n_patterns), [turn])), n_jobs))

        pass_over(np.empty(0, np.int32))
        bounds = np.zeros(n_patterns * self.n_keys + 1, np.int32)
        _start_lists(cursors.reshape(n_parts, -1), bounds)
        places = np.empty(bounds[-1], np.int32)
        pass_over(places)
        return self._replace(bounds=bounds, places=places)


def letters_of(alphabet: Alphabet) -> Codes:
    """Residues that often replace each other share a letter."""
    if alphabet.traits.stranded:
        return np.arange(len(alphabet.known), dtype=np.int32)
    groups = AMINO_ACID_GROUPS["murphy10"].split()
    group_of = {residue: number for number, group in enumerate(groups) for residue in group}
    return np.array([group_of[str(residue)] for residue in alphabet.known], np.int32)


@jit_bare
def _fill_keys(
    symbols: Array, first: int, letters: Codes, n_letters: int, lags: Indices, read: Codes, keys: Codes
) -> None:
    """An earlier wall or ambiguity counts as the first letter, so a sequence's first places are listed."""
    for at in range(len(read)):
        read[at] = 0
        place = first - LONGEST_LAG + at
        if place >= 0 and symbols[ix(place)] < len(letters):
            read[at] = letters[ix(symbols[ix(place)])]
    for at in range(len(keys)):
        keys[at] = 0
    for lag in lags:
        for at in range(len(keys)):
            keys[at] = keys[at] * n_letters + read[ix(at + LONGEST_LAG - lag)]
    for at in range(len(keys)):
        if symbols[ix(first + at)] >= len(letters):
            keys[at] = -1


@jit_bare
def _file(keys: Codes, first: int, cursors: Codes, places: Codes) -> None:
    """Add each place to its key's list. With no room for places, just count them."""
    for at in range(len(keys)):
        if at + 2 * _AHEAD < len(keys):
            prefetch(cursors, keys[ix(at + 2 * _AHEAD)])
            if len(places):
                prefetch(places, cursors[ix(max(keys[ix(at + _AHEAD)], 0))])
        key = keys[at]
        if key >= 0:
            if len(places):
                places[ix(cursors[ix(key)])] = first + at
            cursors[ix(key)] += 1


@jit_bare
def _start_lists(counts: Codes, bounds: Codes) -> None:
    """Each part's count of each seed becomes the start of its share of that list."""
    total = 0
    for seed in range(counts.shape[1]):
        for part in range(len(counts)):
            count = counts[part, seed]
            counts[part, seed] = total
            total += count
        bounds[seed + 1] = total
