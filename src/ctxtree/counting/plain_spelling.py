"""Text without what typists vary: letter case, spacing, the style of quotation marks, and a closing mark.

Unlike `typography.plain_text`, it keeps the alphabet and the other punctuation, and can trace each symbol
back to its place.
"""

from collections.abc import Hashable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ctxtree._support.arrays import Codes, Indices, compilable
from ctxtree._support.jit import ix, jit_bare
from ctxtree.data.alphabet import Alphabet, Encoded

_CLOSING_MARKS = ".?!…。？！؟।"
_PAUSES = ",;:"
_SPACES = " \t\n\r\xa0\u2009\u202f\u3000"
_STRAIGHT_QUOTES = {"‘": "'", "’": "'", "“": '"', "”": '"'}
# What a symbol is to its neighbours. No space is kept before a pause or a closing mark.
_ORDINARY, _SPACE, _PAUSE, _CLOSING = range(4)


def with_other_spellings(alphabet: Alphabet) -> Alphabet:
    """A learned alphabet of characters, with every one whose plain spelling it has or would leave out."""
    known = {str(symbol) for symbol in alphabet.known}
    cases = {form for symbol in known for form in (symbol.upper(), symbol.lower(), _plain(symbol))}
    added = {form for form in cases if len(form) == 1}
    added |= {*_CLOSING_MARKS, *_SPACES, *_STRAIGHT_QUOTES, *_STRAIGHT_QUOTES.values()}
    return replace(alphabet, known=tuple(sorted(known | added)))


def plainly_spelled(items: Encoded) -> Encoded:
    """Each sequence then ends in one space, so that its last word is like any other."""
    return _respelled(items, np.empty(0, np.int64))


def plain_with_places(items: Encoded) -> tuple[Encoded, Indices]:
    """And for each code, the place in `items.codes` that it comes from."""
    places = np.empty(items.size + len(items.sequence_bounds), np.int64)
    plain = _respelled(items, places)
    return plain, places[: plain.size]


def _respelled(items: Encoded, places: Indices) -> Encoded:
    table, roles, space = _tables(items.alphabet)
    codes = np.empty(items.size + len(items.sequence_bounds), np.int32)
    bounds = np.zeros(len(items.sequence_bounds), np.int64)
    given = compilable(items.codes), compilable(items.sequence_bounds)
    _respell(*given, table, roles, space, codes, bounds, places)
    return replace(items, codes=codes[: bounds[-1]], sequence_bounds=bounds)


def _plain(character: str) -> str:
    if character.isspace():
        return " "
    folded = character.upper().casefold()  # by way of the capital, which ı and i share
    return _STRAIGHT_QUOTES.get(character, folded if len(folded) == 1 else character.lower()[0])


def _character(symbol: Hashable) -> str | None:
    if isinstance(symbol, int):  # a byte
        return chr(symbol) if symbol < 128 else None
    return symbol if isinstance(symbol, str) else None


@lru_cache(16)
def _tables(alphabet: Alphabet) -> tuple[Codes, Codes, int]:
    """The plain code and the role of each code, and the code of a space. The negative codes come last."""
    characters = [_character(symbol) for symbol in alphabet.symbols]
    code_of = {character: code for code, character in enumerate(characters)}
    table = np.array([*range(len(alphabet)), -2, -1], np.int32)
    roles = np.full(len(table), _ORDINARY, np.int32)
    for code, character in enumerate(characters):
        if character is None:
            continue
        table[code] = code_of.get(_plain(character), code)
        if character.isspace():
            roles[code] = _SPACE
        elif character in _PAUSES:
            roles[code] = _PAUSE
        elif character in _CLOSING_MARKS:
            roles[code] = _CLOSING
    return table, roles, code_of[" "]


@jit_bare
def _respell(
    codes: Codes,
    bounds: Indices,
    table: Codes,
    roles: Codes,
    space: int,
    plain: Codes,
    plain_bounds: Indices,
    places: Indices,
) -> None:
    """`places` is filled unless it is empty."""
    size = 0
    for sequence in range(len(bounds) - 1):
        first = size
        stop = bounds[sequence + 1]
        while stop > bounds[sequence] and roles[codes[stop - 1]] in (_SPACE, _CLOSING):
            stop -= 1
        after_space = True
        for at in range(bounds[sequence], stop):
            role = roles[codes[ix(at)]]
            if role >= _PAUSE and after_space and size > first:
                size -= 1
            if role != _SPACE or not after_space:
                plain[ix(size)] = table[codes[ix(at)]]
                if len(places):
                    places[ix(size)] = at
                size += 1
            after_space = role == _SPACE
        if bounds[sequence + 1] > bounds[sequence]:
            plain[size] = space
            if len(places):
                places[size] = max(stop - 1, bounds[sequence])
            size += 1
        plain_bounds[sequence + 1] = size
