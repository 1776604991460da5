"""Characters read as words, which are numbered by a lexicon."""

import unicodedata
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Array, Codes, Indices, bounds_of, compilable, gather_runs, gather_spans
from ctxtree._support.hashing import mixed
from ctxtree._support.jit import ix, jit_bare
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.features.key_table import key_table, numbers_of

WORD_RULES = ("spaces", "letters")
_BETWEEN, _WITHIN, _ALONE = range(3)  # what a character is to a word


class Words(NamedTuple):
    """Word w is `codes[starts[w]:stops[w]]`. `bounds` part the words by sequence."""

    hashes: Indices
    starts: Indices
    stops: Indices
    bounds: Indices


def roles_of(alphabet: Alphabet, rule: str) -> Codes:
    """With "spaces" a word is what lies between them. With "letters" each other sign is a word of its own.

    So is each ideograph, since their scripts have no spaces. The last two entries serve the negative codes.
    """

    def role(symbol: Hashable) -> int:
        character = character_of(symbol)
        if character.isspace():
            return _BETWEEN
        if len(character) != 1:
            return _WITHIN
        is_letter = unicodedata.category(character)[0] in "LMN"
        is_ideograph = unicodedata.name(character, "").startswith("CJK")
        return _WITHIN if rule == "spaces" or (is_letter and not is_ideograph) else _ALONE

    return np.array([*map(role, alphabet.symbols), _BETWEEN, _BETWEEN], np.int32)


def character_of(symbol: Hashable) -> str:
    if not isinstance(symbol, int):
        return str(symbol)
    return chr(symbol) if symbol < 128 else "a"  # a byte past ASCII is part of some letter


def words_of(codes: Codes, bounds: Indices, roles: Codes) -> Words:
    room = np.empty((3, len(codes) + 1), np.int64)
    words = Words(room[0], room[1], room[2], np.zeros(len(bounds), np.int64))
    _split(compilable(codes), compilable(bounds), roles, words)
    hashes, starts, stops = room[:, : words.bounds[-1]]
    return Words(hashes, starts, stops, words.bounds)


@jit_bare
def _split(codes: Codes, bounds: Indices, roles: Codes, words: Words) -> None:
    n_words = 0
    for sequence in range(len(bounds) - 1):
        state = ix(0)
        start = bounds[sequence]
        stop = bounds[sequence + 1]
        for at in range(start, stop):
            # Without branches, which would be mispredicted at every word: an unfinished one is overwritten.
            role = roles[codes[ix(at)]]
            following = roles[codes[ix(at + 1)]] if at + 1 < stop else _BETWEEN
            state = mixed(state, codes[ix(at)] + 1)
            words.hashes[ix(n_words)] = state
            words.starts[ix(n_words)] = start
            words.stops[ix(n_words)] = at + 1
            goes_on = (role == _WITHIN) & (following == _WITHIN)
            n_words += (role != _BETWEEN) & (not goes_on)
            state = state * ix(goes_on)
            start = start if goes_on else at + 1
        words.bounds[sequence + 1] = n_words


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Word w is spelled `codes[bounds[w - 1]:bounds[w]]`. Number 0 stands for every other word."""

    codes: Codes
    bounds: Indices
    roles: Codes

    @classmethod
    def of(cls, blocks: Iterable[Encoded], roles: Codes) -> Self:
        """All the words of some collections."""
        lexicon = cls(np.empty(0, np.int32), bounds_of([]), roles)
        waiting: list[Self] = []
        for block in blocks:
            waiting.append(cls(block.codes, block.sequence_bounds, roles)._distinct())
            if sum(map(len, waiting)) > len(lexicon):
                lexicon = lexicon._joined(waiting)
                waiting = []
        return lexicon._joined(waiting)

    def __len__(self) -> int:
        return len(self.bounds)

    def numbers(self, words: Words) -> Codes:
        return numbers_of(self._table, words.hashes)

    def spelling(self, number: int) -> Codes:
        return self.codes[self.bounds[number - 1] : self.bounds[number]]

    def take(self, numbers: Array) -> Self:
        positions, bounds = gather_runs(self.bounds, numbers - 1)
        return type(self)(self.codes[positions], bounds, self.roles)

    @cached_property
    def _table(self) -> Indices:
        return key_table(words_of(self.codes, self.bounds, self.roles).hashes, np.arange(1, len(self)))

    def _distinct(self) -> Self:
        words = words_of(self.codes, self.bounds, self.roles)
        firsts = np.unique(words.hashes, return_index=True)[1]
        positions, bounds = gather_spans(words.starts[firsts], words.stops[firsts])
        return type(self)(self.codes[positions], bounds, self.roles)

    def _joined(self, others: list[Self]) -> Self:
        lengths = np.concatenate([np.diff(lexicon.bounds) for lexicon in (self, *others)])
        codes = np.concatenate([lexicon.codes for lexicon in (self, *others)])
        return type(self)(codes, bounds_of(lengths), self.roles)._distinct()
