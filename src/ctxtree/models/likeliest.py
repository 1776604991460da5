"""The likeliest symbols of predicted distributions."""

from collections.abc import Hashable, Sequence

import numpy as np

from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree.data.alphabet import Alphabet, Special


def likeliest(probabilities: Floats, alphabet: Alphabet) -> Array:
    """The likeliest symbol of each row."""
    return np.fromiter(alphabet.decode(ranked(probabilities, alphabet.symbols, 1)[:, 0]), object)


def ranked(probabilities: Floats, symbols: Sequence[Hashable], top: int) -> Indices:
    """The codes of the likeliest symbols. The one for unseen symbols names nothing, and is left out."""
    named = np.flatnonzero([symbol is not Special.UNSEEN for symbol in symbols])
    candidates = probabilities[:, named]
    if top == 1:
        best = candidates.argmax(axis=1, keepdims=True)
    else:
        best = np.argsort(-candidates, kind="stable")[:, :top]
    return np.asarray(named[best])
