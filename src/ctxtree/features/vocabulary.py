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
from ctxtree._support.limits import require_memory
from ctxtree._support.state import State, expect, stored_array, stored_as, stored_bounds
from ctxtree.data.alphabet import Alphabet, Encoded, separator_of
from ctxtree.errors import LimitError
from ctxtree.features import cell_loops
from ctxtree.features.cell_loops import CHUNK, FIRST_CELL, Found, Patterns, Tables, Tally
from ctxtree.features.parts import Part, Reader, Stream
from ctxtree.features.patterns import MOST_DIRECT, patterns_of, tables_of
from ctxtree.features.words import Lexicon, words_of

_BLOCK_SYMBOLS = 2**16
_LEXICON_BLOCK_SYMBOLS = 2**20
_LEAST_ROOM = 16 * CHUNK  # new cells that a growing vocabulary has room for
_BYTES_PER_CELL = 100  # in the tables and counts of a growing vocabulary, besides the cell's symbols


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
        patterns = patterns_of(reader)
        n_done = 0
        n_cells = FIRST_CELL
        zeros = np.zeros(FIRST_CELL, np.int32)
        no_cells = Found(zeros, np.zeros((FIRST_CELL, patterns.lags.shape[1]), np.int32), zeros, zeros)
        found, tables = _with_room(patterns, no_cells, n_cells)
        for stream, spans, _ in map(reader.stream, blocks_of(items)):
            while len(spans):
                done, n_cells = cell_loops.grow(
                    patterns, tables, stream, spans, n_done, found, n_cells, *_scratch()
                )
                spans = spans[done:]
                n_done += done
                if len(spans):
                    found, tables = _with_room(patterns, found, n_cells)
        cells = slice(FIRST_CELL, n_cells)
        return cls(reader, found.pattern[cells], found.symbols[cells], found.n_items[cells], len(items))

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
        room = int(np.minimum(stream.n_windows * len(self.patterns.width), len(self)).sum()) + 1
        n_items = len(stream.spans)
        entries = np.empty((2, room), np.int32)
        result = Tally(np.zeros(n_items + 1, np.int64), entries[0], entries[1], np.empty(n_items))
        seen = np.zeros(len(self) + FIRST_CELL, np.int32)
        cell_loops.tally(self.patterns, self.tables, stream.codes, stream.spans, result, seen, *_scratch())
        n_entries = result.bounds[-1]
        return result._replace(columns=entries[0, :n_entries], counts=entries[1, :n_entries])

    def columns_along(self, stream: Codes, pattern: int) -> Codes:
        """The column of one pattern's cell at each position; negative where there is none."""
        cells = np.zeros(len(stream), np.int32)
        reach = int(self.patterns.lags.max())
        cell_loops.cells_along(self.patterns, pattern, self.tables, stream, reach, _scratch()[0], cells)
        return cells - FIRST_CELL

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


def _with_room(patterns: Patterns, found: Found, n_cells: int) -> tuple[Found, Tables]:
    """The cells so far, in longer arrays and larger tables."""
    room = 2 * n_cells + _LEAST_ROOM
    n_bytes = room * (_BYTES_PER_CELL + found.symbols[0].nbytes)
    require_memory(n_bytes, "the table of contexts", "use a smaller depth")

    def lengthened(array: Codes) -> Codes:
        return np.concatenate([array[:n_cells], np.zeros((room, *array.shape[1:]), np.int32)])

    found = Found(*map(lengthened, found))
    cells = slice(FIRST_CELL, n_cells)
    return found, tables_of(patterns, found.pattern[cells], found.symbols[cells], room)


def _scratch() -> tuple[Indices, Codes]:
    return np.empty(CHUNK, np.int64), np.empty(CHUNK, np.int32)
