"""The settings of one part of a vector, and how it reads items."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from types import SimpleNamespace
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from ctxtree._support.arrays import Codes, Indices, owners_of
from ctxtree._support.checks import check_integer, check_number
from ctxtree._support.limits import MAX_RECORD_LENGTH
from ctxtree._support.state import State, expect, stored_as
from ctxtree.counting.views import View, checked_lags, view_of
from ctxtree.counting.windows import origins_of, windows_of
from ctxtree.counting.words import separators_of
from ctxtree.data.alphabet import Alphabet, Encoded, NumberedAlphabet, Special, separator_of, text_of
from ctxtree.features.words import WORD_RULES, Lexicon, Words, roles_of, words_of

Groups: TypeAlias = str | Iterable[Iterable[Hashable]] | None
Region: TypeAlias = tuple[int | None, int | None] | None

VALUES = ("counts", "roots", "logs", "presence")
NORMS = ("none", "unit", "length", "root")
# Stored settings past these are damage.
_MOST_CONTEXTS = 1000
_LARGEST_IDF = 4
_LARGEST_WEIGHT = 1e6
_MOST_NAMED_MEMBERS = 8  # a larger group is named by its first and last


@stored_as("Part")
@dataclass(frozen=True)
class Part:
    """Cells under one view, with one or more lists of lags. Each part of a vector is scaled separately."""

    contexts: tuple[tuple[int, ...], ...]  # lags, nearest first
    every_depth: bool = False  # whether each shorter context counts too
    start: str = "pad"
    groups: Groups = None
    region: Region = None
    both_strands: bool = False
    words: str | None = None  # one of WORD_RULES
    columns: tuple[int, int] | None = None  # (width, number): a symbol in each such stretch is another symbol
    values: str = "logs"  # of a count n: n, sqrt(n), 1 + log(n) or 1
    idf: float = 0.0  # the power of a cell's inverse document frequency that multiplies it
    norm: str = "unit"  # the part has length 1, or is divided by the value or root of its number of windows
    weight: float = 1.0  # its share of an inner product
    context_weights: tuple[float, ...] | None = None

    def _state(self) -> State:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        part = cls(**state)
        known = part.values in VALUES and part.norm in NORMS and part.words in (None, *WORD_RULES)
        expect(known and 0 < len(part.contexts) <= _MOST_CONTEXTS, "a part of its vectors is unknown")
        check_number("idf", part.idf, -_LARGEST_IDF, _LARGEST_IDF)
        for number in (part.weight, *(part.context_weights or ())):
            check_number("a weight", number, 0, _LARGEST_WEIGHT)
        for number in part.columns or ():
            check_integer("a number of columns", number, 1, MAX_RECORD_LENGTH)
        return part


class Stream(NamedTuple):
    """Codes with markers before each run. Item i lies from `spans[i, 0]` up to `spans[i, 1]`."""

    codes: Codes
    spans: Indices
    n_windows: Indices


@dataclass(frozen=True, eq=False)
class Reader:
    """A part's settings, checked and fitted to an alphabet."""

    part: Part
    alphabet: Alphabet
    lexicon: Lexicon | None = None

    @cached_property
    def view(self) -> View:
        reach = max(max(checked_lags(lags), default=0) for lags in self.part.contexts)
        furthest = [reach] if reach else []  # a stream needs only enough markers for the longest lag
        return view_of(self.alphabet, SimpleNamespace(**vars(self.part), depth=0, lags=furthest))

    @cached_property
    def roles(self) -> Codes:
        separators_of(self.alphabet)  # refuses an alphabet that has no words
        return roles_of(self.view.alphabet, str(self.part.words))

    @cached_property
    def shown(self) -> Alphabet:
        """The alphabet of the stream."""
        size = self.view.alphabet.n_context_symbols if self.lexicon is None else len(self.lexicon)
        _, n_columns = self.part.columns or (1, 1)
        return NumberedAlphabet.of(size * n_columns, self.alphabet.end)

    def stream(self, items: Encoded) -> Stream:
        windows = windows_of(self._symbols(items)[0], self.view.lags, "pad")
        firsts = windows.item_bounds[:-1]
        stops = windows.item_bounds[1:]
        spans = np.zeros((len(items), 2), np.int64)
        filled = stops > firsts
        spans[filled, 0] = windows.positions[firsts[filled]]
        spans[filled, 1] = windows.positions[stops[filled] - 1] + 1
        return Stream(windows.stream, spans, stops - firsts)

    def sources(self, items: Encoded) -> tuple[Indices, Indices]:
        """The span of `items.codes` behind each code of the stream. It is empty for a marker or an end."""
        symbols, words = self._symbols(items)
        places = self.view.sources(items).astype(np.int64)
        firsts = places if words is None else places[words.starts]
        lasts = places if words is None else places[words.stops - 1]
        windows = windows_of(symbols, self.view.lags, "pad")
        origins = origins_of(symbols, self.view.lags, "pad")
        at = windows.positions[origins >= 0]
        origins = origins[origins >= 0]
        starts, stops = np.zeros((2, len(windows.stream)), np.int64)
        starts[at] = firsts[origins]
        stops[at] = lasts[origins] + 1
        return starts, stops

    def name(self, code: int) -> str:
        """A code of the stream as users would write it."""
        if code >= self.shown.n_context_symbols:
            return str(Special.START if code == self.shown.marker else Special.END)
        if self.lexicon is not None:
            return "".join(self._names[letter] for letter in self.lexicon.spelling(code))
        column, code = divmod(code, self.view.alphabet.n_context_symbols)
        if not self.part.columns:
            return self._names[code]
        width, _ = self.part.columns
        return f"{self._names[code]}@{column * width + 1}"

    @cached_property
    def _names(self) -> list[str]:
        """A group is named by its members, or if it is a letter in both cases by the small one."""
        names = [
            text_of([symbol], self.alphabet)
            for symbol in self.alphabet.symbols[: self.alphabet.n_context_symbols]
        ]
        if self.view.group_of is None:
            return names
        members: list[list[str]] = [[] for _ in range(len(self.view.alphabet))]
        for name, group in zip(names, self.view.group_of.tolist(), strict=False):
            members[group].append(name)
        separator = separator_of(self.alphabet)
        return [_group_name(of_group, self.part.groups, separator) for of_group in members]

    def _symbols(self, items: Encoded) -> tuple[Encoded, Words | None]:
        seen = self.view.seen(items)
        words = None
        codes = seen.codes
        bounds = seen.sequence_bounds
        if self.lexicon is not None:
            words = words_of(codes, bounds, self.roles)
            codes = self.lexicon.numbers(words)
            bounds = words.bounds
        elif self.part.columns:
            width, number = self.part.columns
            column = np.minimum((np.arange(len(codes)) - bounds[owners_of(bounds)]) // width, number - 1)
            size = self.view.alphabet.n_context_symbols
            codes = np.where(codes < 0, codes, codes + size * column).astype(np.int32)
        return replace(seen, alphabet=self.shown, codes=codes, sequence_bounds=bounds), words


def _group_name(members: list[str], groups: Groups, separator: str) -> str:
    if len(members) == 1:
        return members[0]
    if groups in ("casefold", "letters"):
        return members[0].casefold() if len({name.casefold() for name in members}) == 1 else " "
    if len(members) <= _MOST_NAMED_MEMBERS:
        return f"[{separator.join(members)}]"
    return f"[{members[0]}…{members[-1]}]"
