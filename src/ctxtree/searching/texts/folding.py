"""Records without what a searcher does not mean: letter case, accents, Unicode forms and punctuation."""

import unicodedata
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Codes, Flags, Indices, bounds_of, compilable
from ctxtree._support.jit import jit_bare
from ctxtree.counting.typography import is_prose
from ctxtree.data.alphabet import Alphabet, Encoded

# The first two plain codes. Compiled code freezes them.
SPACE = 0
UNSEEN = 1
_N_RESERVED = 2

# The accents of Latin, Greek and Cyrillic, and the vowel points of Hebrew and Arabic, which writers omit.
_ACCENTS = frozenset([*range(0x300, 0x370), *range(0x591, 0x5BE), *range(0x64B, 0x653)])
_STROKED = str.maketrans("øłđħ", "oldh")  # Unicode does not take these apart
_N_ASCII = 128
_BRAILLE = 0x2800  # 256 signs that folding leaves alone, to stand for bytes


class Plain(NamedTuple):
    """Item i is `codes[bounds[i]:bounds[i + 1]]`. A `SPACE` parts its words and its sequences."""

    codes: Codes
    bounds: Indices

    def usual_length(self) -> float:
        """The median, of the items that are not empty."""
        lengths = np.diff(self.bounds)
        return float(np.median(lengths[lengths > 0])) if len(self.codes) else 0.0


class Table(NamedTuple):
    """Code c becomes `codes[bounds[c]:bounds[c + 1]]`, which may be none or several."""

    codes: Codes
    bounds: Indices


@dataclass(frozen=True, eq=False)
class Folding:
    """The plain symbols of a database. Tokens are their own plain symbols."""

    code_of: dict[Hashable, int]
    of_characters: bool
    of_text: bool  # rather than of states, among which a punctuation mark is one more

    @classmethod
    def of(cls, alphabet: Alphabet) -> Self:
        if alphabet.traits.of_tokens:
            return cls(_numbered(list(alphabet.known)), of_characters=False, of_text=False)
        of_text = alphabet.kind != "chars" or " " in alphabet.known or is_prose(alphabet)
        characters = {plain for symbol in alphabet.known for plain in _folded(symbol, of_text)} - {" "}
        return cls(_numbered([*sorted(characters)]) | {" ": SPACE}, of_characters=True, of_text=of_text)

    def __len__(self) -> int:
        return _N_RESERVED + len(self.code_of)

    def whole_words(self) -> Flags:
        """For each plain code, whether it is a word by itself, as a Chinese character is."""
        flags = np.zeros(len(self), np.bool_)
        if self.of_characters:
            for symbol, code in self.code_of.items():
                flags[code] = unicodedata.east_asian_width(str(symbol)) == "W"
        return flags

    def table(self, alphabet: Alphabet) -> Table:
        """For items in this alphabet, which need not be the database's."""
        spellings: list[list[int]] = []
        for symbol in alphabet.known:
            plain = list(_folded(symbol, self.of_text)) if self.of_characters else [symbol]
            spellings.append([self.code_of.get(part, UNSEEN) for part in plain])
        spellings.append([UNSEEN])
        codes = np.array([code for spelling in spellings for code in spelling], np.int32)
        return Table(codes, bounds_of([len(spelling) for spelling in spellings]))


def plain_items(items: Encoded, table: Table) -> Plain:
    given = compilable(items.codes), compilable(items.sequence_bounds), compilable(items.item_bounds)
    bounds = np.zeros(len(items) + 1, np.int64)
    _fold(*given, *table, np.empty(0, np.int32), bounds)
    codes = np.empty(bounds[-1], np.int32)
    _fold(*given, *table, codes, bounds)
    return Plain(codes, bounds)


def _numbered(symbols: list[Hashable]) -> dict[Hashable, int]:
    return {symbol: code for code, symbol in enumerate(symbols, _N_RESERVED)}


def _folded(symbol: Hashable, of_text: bool) -> str:
    if isinstance(symbol, int):  # a byte
        if symbol >= _N_ASCII:
            return chr(_BRAILLE + symbol)
        symbol = chr(symbol)
        if not symbol.isprintable() and not symbol.isspace():  # binary data, where it is no separator
            return symbol
    # By way of the capital, which ı and i share.
    parts = unicodedata.normalize("NFKD", str(symbol)).upper().casefold().translate(_STROKED)
    return "".join(_plain_part(part, of_text) for part in parts)


def _plain_part(character: str, of_text: bool) -> str:
    category = unicodedata.category(character)
    if category == "Cf" or ord(character) in _ACCENTS:
        return ""
    if of_text and (category[0] in "PZ" or category in ("Cc", "Sm", "Sk", "Sc")):
        return " "
    return character


@jit_bare
def _fold(
    codes: Codes,
    sequence_bounds: Indices,
    item_bounds: Indices,
    table: Codes,
    table_bounds: Indices,
    plain: Codes,
    plain_bounds: Indices,
) -> None:
    """Fill `plain_bounds`, and `plain` unless it is empty. Spaces are single, and at neither end."""
    size = 0
    for item in range(len(item_bounds) - 1):
        for sequence in range(item_bounds[item], item_bounds[item + 1]):
            parted = True
            for code in codes[sequence_bounds[sequence] : sequence_bounds[sequence + 1]]:
                if code < 0:
                    parted = True
                    continue
                for at in range(table_bounds[code], table_bounds[code + 1]):
                    if table[at] == SPACE:
                        parted = True
                        continue
                    if parted and size > plain_bounds[item]:
                        if len(plain):
                            plain[size] = SPACE
                        size += 1
                    parted = False
                    if len(plain):
                        plain[size] = table[at]
                    size += 1
        plain_bounds[item + 1] = size
