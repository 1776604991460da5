"""The cells of one part that have a column, and items as vectors over them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from ctxtree._support.arrays import Codes, Indices, bounds_of
from ctxtree._support.checks import check_integer
from ctxtree._support.state import State, expect, stored_array, stored_as, stored_bounds
from ctxtree.data.alphabet import Alphabet, Encoded, separator_of
from ctxtree.errors import LimitError
from ctxtree.features.cell_loops import Tally, close_gaps, count_cells
from ctxtree.features.finding import CellFinder
from ctxtree.features.keys import FIRST_CELL, NO_WINDOW, UNKNOWN, Patterns, Tables
from ctxtree.features.parts import Part, Reader, Stream
from ctxtree.features.patterns import MOST_DIRECT, patterns_of, tables_of
from ctxtree.features.words import Lexicon, words_of

_BLOCK_SYMBOLS = 2**16
_LEXICON_BLOCK_SYMBOLS = 2**20


def blocks_of(items: Encoded, symbols: int = _BLOCK_SYMBOLS) -> Iterator[Encoded]:
    """Consecutive items, few enough that their cells stay in the cache and Ctrl-C is seen."""
    if items.size + len(items) <= symbols:
        return iter([items])
    offsets = items.sequence_bounds[items.item_bounds] + np.arange(len(items) + 1)
    cuts = np.unique([*np.searchsorted(offsets, range(0, offsets[-1], symbols)), len(items)])
    return (items.slice(*span) for span in pairwise(cuts.tolist()))


@stored_as("Vocabulary")
@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Column c is the cell that has `symbols[c]` at the lags of pattern number `pattern[c]`."""

    reader: Reader
    pattern: Codes
    symbols: Codes
    n_holders: Codes  # document frequencies: how many of the items that it was made from have each cell
    n_items: int

    @classmethod
    def of(cls, part: Part, items: Encoded) -> Self:
        """Every cell of the items."""
        reader = Reader(part, items.alphabet)
        if part.words:
            lexicon = Lexicon.of(
                map(reader.view.seen, blocks_of(items, _LEXICON_BLOCK_SYMBOLS)), reader.roles
            )
            reader = replace(reader, lexicon=lexicon)
        finder = CellFinder(patterns_of(reader))
        for block in blocks_of(items):
            finder.add(reader.stream(block))
        return cls(reader, *finder.found(), len(items))

    @classmethod
    def complete(cls, part: Part, alphabet: Alphabet) -> Self:
        """Every cell that could occur, for a part that has few."""
        reader = Reader(part, alphabet)
        patterns = patterns_of(reader)
        size = len(reader.shown)
        context_size = size + 1 if part.start == "pad" else size  # the marker too
        shapes = [[size] + [context_size] * (width - 1) for width in patterns.width.tolist()]
        sizes = list(map(math.prod, shapes))
        if part.words or sum(sizes) > MOST_DIRECT:
            raise LimitError("this kernel would have too many cells on this alphabet")
        symbols = np.zeros((sum(sizes), patterns.lags.shape[1]), np.int32)
        for shape, (first, stop) in zip(shapes, pairwise(bounds_of(sizes)), strict=True):
            symbols[first:stop, : len(shape)] = np.indices(shape).reshape(len(shape), -1).T
        pattern = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
        return cls(reader, pattern, symbols, np.ones(len(pattern), np.int32), 1)

    def __len__(self) -> int:
        return len(self.pattern)

    @property
    def part(self) -> Part:
        return self.reader.part

    def take(self, columns: Indices) -> Self:
        """These columns alone, and only the words that they use."""
        reader = self.reader
        symbols = self.symbols[columns]
        if reader.lexicon is not None:
            used = np.union1d(symbols, [0, len(reader.lexicon), len(reader.lexicon) + 1])
            reader = replace(reader, lexicon=reader.lexicon.take(used[1:-2]))
            symbols = np.searchsorted(used, symbols).astype(np.int32)
        return type(self)(reader, self.pattern[columns], symbols, self.n_holders[columns], self.n_items)

    def tally(self, stream: Stream) -> Tally:
        rooms = np.minimum(stream.n_windows * len(self.patterns.width), len(self))
        starts = bounds_of(rooms) + 1
        stops = starts[:-1].copy()
        # Two entries past the lists take the windows that have no column.
        columns = np.empty(starts[-1] + 2, np.int32)
        counts = np.zeros(len(columns), np.int32)
        entry_of = np.zeros(len(self) + FIRST_CELL, np.int32)
        entry_of[NO_WINDOW] = len(columns) - 2
        entry_of[UNKNOWN] = len(columns) - 1
        n_unknown = np.zeros(len(stops))
        of_pattern = np.empty_like(stops)
        for pattern, weight in enumerate(self.patterns.weight):
            cells = self.tables.numbers_of(self.patterns.keys_along(stream.codes, pattern))
            count_cells(cells, stream.spans, stops, entry_of, columns, counts, of_pattern)
            n_unknown += weight * of_pattern
        close_gaps(starts, stops, columns, counts)
        bounds = bounds_of(stops - starts[:-1])
        return Tally(bounds, columns[: bounds[-1]], counts[: bounds[-1]], n_unknown)

    def columns_along(self, stream: Codes, pattern: int) -> Codes:
        """The column of one pattern's cell at each position; negative where there is none."""
        return self.tables.numbers_of(self.patterns.keys_along(stream, pattern)) - FIRST_CELL

    def name(self, column: int) -> str:
        """A cell in time order, with a dot for each position that it passes over."""
        pattern = self.pattern[column]
        reader = self.reader
        lags = self.patterns.lags[pattern, : self.patterns.width[pattern]].tolist()
        names = ["·"] * (lags[-1] + 1)
        for lag, code in zip(lags, self.symbols[column].tolist(), strict=False):
            names[-1 - lag] = reader.name(code)
        separator = " " if self.part.words or self.part.columns else separator_of(reader.alphabet)
        return separator.join(names)

    @cached_property
    def patterns(self) -> Patterns:
        return patterns_of(self.reader)

    @cached_property
    def tables(self) -> Tables:
        return tables_of(self.patterns, self.pattern, self.symbols)

    def _state(self) -> State:
        lexicon = self.reader.lexicon
        return {
            "part": self.part,
            "pattern": self.pattern,
            "symbols": self.symbols,
            "n_holders": self.n_holders,
            "n_items": self.n_items,
            "alphabet": self.reader.alphabet,
            "words": None if lexicon is None else (lexicon.codes, lexicon.bounds),
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        part = state["part"]
        alphabet = state["alphabet"]
        expect(isinstance(part, Part) and isinstance(alphabet, Alphabet), "its cells have no settings")
        reader = Reader(part, alphabet)
        if part.words:
            codes = stored_array(state["words"][0], np.int32, (None,), 0, len(reader.view.alphabet) - 1)
            lexicon = Lexicon(codes, stored_bounds(state["words"][1], len(codes)), reader.roles)
            whole = words_of(lexicon.codes, lexicon.bounds, lexicon.roles).bounds
            expect((np.diff(whole) == 1).all(), "its words are malformed")
            reader = replace(reader, lexicon=lexicon)
        n_patterns, width = patterns_of(reader).lags.shape
        pattern = stored_array(state["pattern"], np.int32, (None,), 0, n_patterns - 1)
        symbols = stored_array(state["symbols"], np.int32, (len(pattern), width), 0, reader.shown.marker)
        n_items = check_integer("n_items", state["n_items"], 1)
        n_holders = stored_array(state["n_holders"], np.int32, pattern.shape, 1, n_items)
        return cls(reader, pattern, symbols, n_holders, n_items)
