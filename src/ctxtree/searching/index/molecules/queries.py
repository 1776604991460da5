"""Some queries as one stream of symbols, with both strands of DNA, and with their repeats marked."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ctxtree._support.arrays import Array, Flags, Indices, bounds_of, owners_of
from ctxtree._support.jit import ix, jit_bare
from ctxtree.data.alphabet import Alphabet
from ctxtree.data.kinds import LAST_BASE

PIECE = 1000  # symbols whose seeds are added up together. In more, chance would drown a short match.
_FEWEST_PLAIN = 20  # a sequence with fewer symbols outside its repeats is looked up by its repeats too

# A repeat is a stretch that is like itself, so many symbols earlier at most. Each symbol that agrees or not
# adds the log odds, in quarters of a nat, of a repeat (85% alike in DNA, 60% in proteins) against chance.
_LONGEST_PERIOD = 16
_BASE_ODDS = (5, -7)
_RESIDUE_ODDS = (9, -4)
_LEAST_ODDS = 52  # chance reaches it about once in 30,000 symbols


@dataclass(frozen=True, eq=False)
class Queries:
    """Each sequence stands between walls. For DNA, the second half is the first's reverse complement."""

    symbols: Array
    is_repeat: Flags
    walls: Indices
    starts: Indices  # of each query in the first half
    lengths: Indices  # without walls
    n_strands: int

    @classmethod
    def of(cls, symbols: Array, starts: Indices, alphabet: Alphabet) -> Self:
        """From what `laid_out` gives."""
        wall = len(alphabet.known) + 1
        symbols = np.concatenate([np.array([wall], np.int8), symbols])
        starts = starts + 1
        lengths = np.diff(starts) - np.diff(np.searchsorted(np.flatnonzero(symbols == wall), starts))
        is_repeat = np.zeros(len(symbols), np.bool_)
        is_dna = alphabet.traits.stranded
        _mark_repeats(symbols, len(alphabet.known), *(_BASE_ODDS if is_dna else _RESIDUE_ODDS), is_repeat)
        if is_dna:
            opposite = np.where(symbols <= LAST_BASE, LAST_BASE - symbols, symbols)[::-1]
            symbols = np.concatenate([symbols, opposite])
            is_repeat = np.concatenate([is_repeat, is_repeat[::-1]])
        return cls(symbols, is_repeat, np.flatnonzero(symbols == wall), starts, lengths, 2 if is_dna else 1)

    def __len__(self) -> int:
        return len(self.lengths)

    def forward(self, places: Indices) -> Indices:
        """The same places, on the strand that was given."""
        return np.where(places < self.starts[-1], places, len(self.symbols) - 1 - places)

    def owners(self, places: Indices) -> Indices:
        """The query that holds each."""
        return np.searchsorted(self.starts, self.forward(places), side="right") - 1

    def pieces(self) -> Indices:
        """Rows of: the start of a sequence, and the start and the stop of one of its equal pieces."""
        lengths = np.diff(self.walls) - 1
        counts = -(-lengths // PIECE)
        bounds = bounds_of(counts)
        sequences = owners_of(bounds)
        numbers = np.arange(len(sequences)) - bounds[sequences]
        starts = self.walls[sequences] + 1
        cuts = [starts + lengths[sequences] * cut // counts[sequences] for cut in (numbers, numbers + 1)]
        return np.column_stack([starts, *cuts])

    def unseeded(self) -> Flags:
        """The places whose seeds are not looked up."""
        n_plain = np.add.reduceat(~self.is_repeat, self.walls, dtype=np.int64) - 1
        sizes = np.diff(self.walls, append=len(self.symbols))
        return np.asarray(self.is_repeat & np.repeat(n_plain >= _FEWEST_PLAIN, sizes))


@jit_bare
def _mark_repeats(symbols: Array, n_known: int, if_same: int, if_not: int, is_repeat: Flags) -> None:
    """The first copy in a repeat is not marked."""
    for period in range(1, _LONGEST_PERIOD + 1):
        odds = 0
        highest = 0
        unmarked = period  # where the stretch starts, or the part of it that is not marked yet
        after_wall = 1
        for at in range(period, len(symbols)):
            symbol = symbols[ix(at)]
            odds += if_same if symbol == symbols[ix(at - period)] else if_not
            if symbol > n_known:
                after_wall = at + 1
            # A long repeat must not carry on, on its credit, through what follows it.
            is_over = (
                (odds <= max(highest - _LEAST_ODDS, 0)) | (symbol >= n_known) | (at - period < after_wall)
            )
            odds = 0 if is_over else odds
            highest = 0 if is_over else max(highest, odds)
            unmarked = at + 1 if is_over else unmarked
            if odds >= _LEAST_ODDS and odds == highest:
                for place in range(unmarked, at + 1):
                    is_repeat[ix(place)] = True
                unmarked = at + 1
