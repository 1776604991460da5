"""Text without what differs between editions: letter case, quotation marks, dashes and line wraps."""

import unicodedata
from dataclasses import replace

import numpy as np

from ctxtree._support.arrays import Codes, Indices, compilable
from ctxtree._support.jit import ix, jit_bare
from ctxtree._support.types import Sequences
from ctxtree._support.wording import option
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.settling import fit_alphabet
from ctxtree.errors import InputError

# Beside dashes and paired quotation marks, which Unicode knows: the others, and plain text's marks of
# emphasis.
_LIKE_SPACE = frozenset("\"'`´‚„′″＂＇「」『』〝〞〟<>‹›«»−_*ʼ")
_SPACE_CATEGORIES = ("Pd", "Pi", "Pf", "Zs", "Zl", "Zp", "Cc")
_DROPPED = -1
# Prose has an alphabet larger than this, with more letters than this.
_MOST_STATES = 25
_MOST_LETTERED_STATES = 15


def is_prose(alphabet: Alphabet) -> bool:
    """Rather than states or events, with a character for each."""
    if alphabet.kind != "chars" or len(alphabet) <= _MOST_STATES:
        return False
    return sum(str(symbol).isalpha() for symbol in alphabet.known) > _MOST_LETTERED_STATES


def plain_text(items: Encoded, letters_only: bool = False) -> Encoded:
    """Characters in a new alphabet, where each run of spaces, quotation marks and dashes is one space."""
    names = [_plain_character(str(symbol), letters_only) for symbol in items.alphabet.known]
    alphabet = Alphabet("chars", tuple(sorted({" ", *names} - {""})), items.alphabet.end)
    space = alphabet.code_of[" "]
    known_codes = [alphabet.code_of.get(name, _DROPPED) for name in names]
    # After the known symbols comes the unseen one. The negative codes index the table from its end.
    table = np.array([*known_codes, len(alphabet.known), space, space], np.int32)
    codes = np.empty(items.size, np.int32)
    bounds = np.zeros(len(items.sequence_bounds), np.int64)
    _collapse(compilable(items.codes), compilable(items.sequence_bounds), table, space, codes, bounds)
    return replace(items, alphabet=alphabet, codes=codes[: bounds[-1]], sequence_bounds=bounds)


def plain_text_like(X: Sequences, alphabet: Alphabet, letters_only: bool = False) -> Encoded:
    """New texts in the alphabet that others were given. They may have marks that those lacked."""
    return plain_text(fit_alphabet(X, "chars", end=alphabet.end), letters_only).recoded(alphabet)


def require_characters(metric: str, alphabet: Alphabet) -> None:
    if alphabet.kind not in ("chars", "letters"):
        raise InputError(
            f"{option('metric', metric)} is for text as characters, and these sequences are read as "
            f"{alphabet.kind!r}"
        )


def _plain_character(character: str, letters_only: bool) -> str:
    category = unicodedata.category(character)
    if category == "Cf":  # soft hyphens and joiners
        return ""
    if (
        character in _LIKE_SPACE
        or category in _SPACE_CATEGORIES
        or (letters_only and category[0] not in "LM")
    ):
        return " "
    folded = character.casefold()
    return folded if len(folded) == 1 else character.lower()[0]


@jit_bare
def _collapse(
    codes: Codes, bounds: Indices, table: Codes, space: int, result: Codes, result_bounds: Indices
) -> None:
    size = 0
    for sequence in range(len(bounds) - 1):
        first = size
        after_space = True
        for at in range(bounds[sequence], bounds[sequence + 1]):
            code = table[codes[ix(at)]]
            if code != _DROPPED:
                result[ix(size)] = code
                size += (code != space) | (not after_space)
                after_space = code == space
        if size > first:
            size -= after_space
        elif bounds[sequence + 1] > bounds[sequence]:  # nothing but signs is still something to count
            result[size] = space
            size += 1
        result_bounds[sequence + 1] = size
