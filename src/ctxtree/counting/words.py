"""Characters read as words, without a vocabulary: each word is known by a hash of its codes."""

from dataclasses import replace

import numpy as np

from ctxtree._support.arrays import Codes, Flags, Indices, compilable
from ctxtree._support.jit import jit
from ctxtree.data.alphabet import Alphabet, Encoded, NumberedAlphabet
from ctxtree.errors import InputError

# Saved models depend on both. Three words fit one 64-bit key, and two words collide once in a million.
_N_HASHES = 2**20 - 2
_MULTIPLIER = 0x9E3779B97F4A7C15


def separators_of(alphabet: Alphabet) -> Flags:
    """Which codes are white space. The last two entries serve the negative codes."""
    if alphabet.kind == "bytes":
        return np.array([*(bytes([byte]).isspace() for byte in range(256)), True, True])
    if not all(isinstance(symbol, str) and len(symbol) == 1 for symbol in alphabet.known):
        raise InputError("words=True needs an alphabet of characters or bytes")
    return np.array([*(str(symbol).isspace() for symbol in alphabet.symbols), True, True])


def as_words(items: Encoded, separators: Flags) -> Encoded:
    codes, bounds = _hash_words(compilable(items.codes), compilable(items.sequence_bounds), separators)
    return replace(
        items,
        alphabet=NumberedAlphabet.of(_N_HASHES, items.alphabet.end),
        codes=codes,
        sequence_bounds=bounds,
    )


@jit
def _hash_words(codes: Codes, bounds: Indices, separators: Flags) -> tuple[Codes, Indices]:
    words = np.empty(len(codes) // 2 + len(bounds), np.int32)
    word_bounds = np.empty(len(bounds), np.int64)
    word_bounds[0] = 0
    n_words = 0
    for sequence in range(len(bounds) - 1):
        state = np.uint64(0)
        for at in range(bounds[sequence], bounds[sequence + 1]):
            if separators[codes[at]]:
                continue
            state = (state + np.uint64(codes[at] + 1)) * np.uint64(_MULTIPLIER)
            state ^= state >> np.uint64(32)
            if at + 1 == bounds[sequence + 1] or separators[codes[at + 1]]:
                words[n_words] = state % np.uint64(_N_HASHES)
                n_words += 1
                state = np.uint64(0)
        word_bounds[sequence + 1] = n_words
    return words[:n_words], word_bounds
