"""The index of proteins or DNA."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ctxtree._support.arrays import Array, Indices
from ctxtree._support.state import State, expect, stored_array, stored_as, stored_bounds
from ctxtree._support.types import Sequences
from ctxtree.data.alphabet import Alphabet, Encoded, gathered
from ctxtree.errors import LimitError
from ctxtree.searching.index.layout import MOST_SYMBOLS, laid_out
from ctxtree.searching.index.molecules.lists import LONGEST_LAG, SeedLists, letters_of
from ctxtree.searching.query_kinds import refuse_other_kind


@stored_as("MoleculeIndex")
@dataclass(frozen=True, eq=False)
class MoleculeIndex:
    """`symbols` and `starts` are as `laid_out` gives them."""

    alphabet: Alphabet
    symbols: Array
    starts: Indices
    lists: SeedLists

    @classmethod
    def of(cls, items: Encoded, n_jobs: int | None = 1) -> Self:
        if items.size + len(items.sequence_bounds) > MOST_SYMBOLS:
            raise LimitError(
                f"the database has {items.size:,} symbols, past an index's limit of {MOST_SYMBOLS:,}; "
                "split it"
            )
        return cls.of_stream(items.alphabet, *laid_out(items), n_jobs)

    @classmethod
    def of_stream(cls, alphabet: Alphabet, symbols: Array, starts: Indices, n_jobs: int | None) -> Self:
        _check_walls(alphabet, symbols, starts)
        return cls(alphabet, symbols, starts, SeedLists.of(symbols, alphabet, n_jobs))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def walls(self) -> Indices:
        return np.flatnonzero(self.symbols == len(self.alphabet.known) + 1)

    @cached_property
    def lengths(self) -> Indices:
        """Of the items, without walls."""
        return np.diff(self.starts - np.searchsorted(self.walls, self.starts))

    def symbols_of(self, item: int) -> Array:
        return self.symbols[self.starts[item] : self.starts[item + 1]]

    def read(self, X: Sequences) -> Encoded:
        queries = gathered(X, "queries")
        refuse_other_kind(queries, self.alphabet.domain)
        return self.alphabet.encode(queries, "queries")

    def _state(self) -> State:
        return {
            "alphabet": self.alphabet,
            "symbols": self.symbols,
            "starts": self.starts,
            "lags": self.lists.lags,
            "bounds": self.lists.bounds,
            "places": self.lists.places,
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        alphabet = state["alphabet"]
        is_plain = isinstance(alphabet, Alphabet) and not alphabet.end
        expect(is_plain and alphabet.traits.molecular, "it indexes no molecules")
        symbols = stored_array(state["symbols"], np.int8, (None,), 0, len(alphabet.known) + 1)
        starts = stored_bounds(state["starts"], len(symbols))
        _check_walls(alphabet, symbols, starts)
        lags = stored_array(state["lags"], np.int64, (None, None), 0, LONGEST_LAG)
        expect(0 < min(lags.shape) <= max(lags.shape) <= LONGEST_LAG, "its patterns are malformed")
        places = stored_array(state["places"], np.int32, (None,), 0, len(symbols) - 1)
        bounds = stored_array(state["bounds"], np.int32, (None,), 0, len(places))
        letters = letters_of(alphabet)
        lists = SeedLists(letters, int(letters.max()) + 1, lags, bounds, places)
        is_ordered = (np.diff(bounds) >= 0).all()
        expect(
            is_ordered and len(bounds) == len(lags) * lists.n_keys + 1, "its lists do not match its patterns"
        )
        return cls(alphabet, symbols, starts, lists)


def _check_walls(alphabet: Alphabet, symbols: Array, starts: Indices) -> None:
    """Compiled loops stop at them."""
    has_items = 0 < len(symbols) <= MOST_SYMBOLS
    expect(has_items and (symbols[starts[1:] - 1] == len(alphabet.known) + 1).all(), "its items run together")
