"""The cells of one part that have a column, and items as vectors over them."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from ctxtree._support.arrays import Codes, Indices, bounds_of
from ctxtree._support.checks import check_integer
from ctxtree._support.limits import require_memory
from ctxtree._support.state import State, expect, stored_array, stored_as, stored_bounds
from ctxtree.data.alphabet import Alphabet, Encoded, separator_of
from ctxtree.errors import LimitError
from ctxtree.features import cell_loops
from ctxtree.features.cell_loops import CHUNK, FIRST_CELL, NO_WINDOW, Found, Patterns, Tables, Tally
from ctxtree.features.key_table import key_table
from ctxtree.features.parts import Part, Reader, Stream
from ctxtree.features.words import Lexicon, words_of

_MOST_DIRECT = 2**19  # keys of one pattern
_BLOCK_SYMBOLS = 2**16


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
    n_holders: Codes  # how many of the items that it was made from have each cell
    n_items: int

    @classmethod
    def of(cls, part: Part, items: Encoded) -> Self:
        """Every cell of the items."""
        reader = Reader(part, items.alphabet)
        if part.words:
            lexicon = Lexicon.of(map(reader.view.seen, blocks_of(items, 2**20)), reader.roles)
            reader = replace(reader, lexicon=lexicon)
        patterns, n_done, n_cells = patterns_of(reader), 0, FIRST_CELL
        shapes: list[Any] = [FIRST_CELL, (FIRST_CELL, patterns.lags.shape[1]), FIRST_CELL, FIRST_CELL]
        found, tables = _with_room(patterns, Found(*(np.zeros(shape, np.int32) for shape in shapes)), n_cells)
        for stream, spans, _ in map(reader.stream, blocks_of(items)):
            while len(spans):
                done, n_cells = cell_loops.grow(
                    patterns, tables, stream, spans, n_done, found, n_cells, *_scratch()
                )
                spans, n_done = spans[done:], n_done + done
                if len(spans):
                    found, tables = _with_room(patterns, found, n_cells)
        cells = slice(FIRST_CELL, n_cells)
        return cls(reader, found.pattern[cells], found.symbols[cells], found.n_items[cells], len(items))

    @classmethod
    def complete(cls, part: Part, alphabet: Alphabet) -> Self:
        """Every cell that could occur, for a part that has few."""
        reader = Reader(part, alphabet)
        patterns, size = patterns_of(reader), len(reader.shown)
        shapes = [[size] + [size + (part.start == "pad")] * (width - 1) for width in patterns.width.tolist()]
        sizes = list(map(math.prod, shapes))
        if part.words or sum(sizes) > _MOST_DIRECT:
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
        reader, symbols = self.reader, self.symbols[columns]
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
        return result._replace(
            columns=entries[0, : result.bounds[-1]], counts=entries[1, : result.bounds[-1]]
        )

    def columns_along(self, stream: Codes, pattern: int) -> Codes:
        """The column of one pattern's cell at each position; negative where there is none."""
        cells, reach = np.zeros(len(stream), np.int32), int(self.patterns.lags.max())
        cell_loops.cells_along(self.patterns, pattern, self.tables, stream, reach, _scratch()[0], cells)
        return cells - FIRST_CELL

    def name(self, column: int) -> str:
        """A cell in time order, with a dot for each position that it passes over."""
        pattern, reader = self.pattern[column], self.reader
        lags = self.patterns.lags[pattern, : self.patterns.width[pattern]].tolist()
        names = ["·"] * (lags[-1] + 1)
        for lag, code in zip(lags, self.symbols[column].tolist(), strict=False):
            names[-1 - lag] = reader.name(code)
        return (" " if self.part.words or self.part.columns else separator_of(reader.alphabet)).join(names)

    @cached_property
    def patterns(self) -> Patterns:
        return patterns_of(self.reader)

    @cached_property
    def tables(self) -> Tables:
        return _tables(self.patterns, self.pattern, self.symbols)

    def _state(self) -> State:
        lexicon = self.reader.lexicon
        words = None if lexicon is None else (lexicon.codes, lexicon.bounds)
        own = {name: getattr(self, name) for name in ("part", "pattern", "symbols", "n_holders", "n_items")}
        return own | {"alphabet": self.reader.alphabet, "words": words}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        part, alphabet = state["part"], state["alphabet"]
        expect(isinstance(part, Part) and isinstance(alphabet, Alphabet), "its cells have no settings")
        reader = Reader(part, alphabet)
        if part.words:
            codes = stored_array(state["words"][0], np.int32, (None,), 0, len(reader.view.alphabet) - 1)
            lexicon = Lexicon(codes, stored_bounds(state["words"][1], len(codes)), reader.roles)
            whole = words_of(lexicon.codes, lexicon.bounds, lexicon.roles).bounds
            expect((np.diff(whole) == 1).all(), "its words are malformed")
            reader = replace(reader, lexicon=lexicon)
        n_patterns, width = patterns_of(reader).lags.shape
        expect(len(part.context_weights or [0] * n_patterns) == n_patterns, "its contexts lack weights")
        pattern = stored_array(state["pattern"], np.int32, (None,), 0, n_patterns - 1)
        symbols = stored_array(state["symbols"], np.int32, (len(pattern), width), 0, reader.shown.marker)
        n_items = check_integer("n_items", state["n_items"], 1)
        return cls(
            reader,
            pattern,
            symbols,
            stored_array(state["n_holders"], np.int32, pattern.shape, 1, n_items),
            n_items,
        )


def patterns_of(reader: Reader) -> Patterns:
    part, base = reader.part, reader.shown.marker + 1
    listed = [
        ((0, *lags[:depth]), lags[-1:] if part.start == "skip" else lags[: max(depth - 1, 0)][-1:])
        for lags in part.contexts
        for depth in range(0 if part.every_depth else len(lags), len(lags) + 1)
    ]
    # A pattern that several contexts share counts wherever any of them would count it.
    listed = [(own, min(g for other, g in listed if other == own)) for own in dict(listed)]
    width = np.array([len(own) for own, _ in listed])
    lags, factors = np.zeros((2, len(listed), width.max()), np.int64)
    # The same on every machine and in every release, though only speed depends on that.
    random = np.frombuffer(hashlib.shake_128().digest(8 * (lags.shape[1] + len(listed))), "<i8")
    is_direct = np.array([base**size <= _MOST_DIRECT for size in width.tolist()])
    origin, n_slots = random[lags.shape[1] :].copy(), 1
    for number, (own, _) in enumerate(listed):
        lags[number, : len(own)], factors[number, : len(own)] = own, random[: len(own)] | 1
        if is_direct[number]:
            factors[number, : len(own)], origin[number] = base ** np.arange(len(own)), n_slots
            n_slots += base ** len(own)
    guard = np.array([sum(own) for _, own in listed], np.int64)
    weight = np.array(part.context_weights or [1] * len(listed), np.float64)
    return Patterns(lags, factors, width, guard, origin, is_direct, weight, base - 1)


def _tables(patterns: Patterns, pattern: Codes, symbols: Codes, room: int = 0) -> Tables:
    keys = patterns.origin[pattern] + np.einsum("ij,ij->i", symbols, patterns.factors[pattern])
    is_direct, numbers = patterns.is_direct[pattern], np.arange(len(pattern)) + FIRST_CELL
    direct = np.zeros(1 + ((patterns.marker + 1) ** patterns.width[patterns.is_direct]).sum(), np.int32)
    direct[0], direct[keys[is_direct]] = NO_WINDOW, numbers[is_direct]
    return Tables(
        direct, key_table(keys[~is_direct], numbers[~is_direct], room * (not patterns.is_direct.all()))
    )


def _with_room(patterns: Patterns, found: Found, n_cells: int) -> tuple[Found, Tables]:
    room = 2 * n_cells + 16 * CHUNK
    require_memory(room * (100 + found.symbols[0].nbytes), "the table of contexts", "use a smaller depth")
    found = Found(*(np.concatenate([a[:n_cells], np.zeros((room, *a.shape[1:]), np.int32)]) for a in found))
    cells = slice(FIRST_CELL, n_cells)
    return found, _tables(patterns, found.pattern[cells], found.symbols[cells], room)


def _scratch() -> tuple[Indices, Codes]:
    return np.empty(CHUNK, np.int64), np.empty(CHUNK, np.int32)
