"""Parts of an item, by position."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from ctxtree._support.arrays import Indices, bounds_of, gather_spans
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.spelling import spelled


def symbols_of(X: Any, item: int, start: int, stop: int, alphabet: Alphabet) -> list[Hashable]:
    """The symbols at some positions of an item, as the user wrote them."""
    if isinstance(X, Encoded):
        codes = X.slice(item, item + 1).codes[start:stop].tolist()
        return [alphabet.symbols[code] if code >= 0 else "-?"[code] for code in codes]
    symbols: list[Hashable] = []
    for index in range(*X.item_bounds[item : item + 2]):
        sequence = spelled(X, index, alphabet.kind)
        symbols += sequence[max(start, 0) : max(stop, 0)]
        start, stop = start - len(sequence), stop - len(sequence)
    return symbols


def stretches(item: Encoded, starts: Indices, stops: Indices) -> Encoded:
    """Stretches of one item, each as an item. Where the item has several sequences, they stay apart."""
    bounds = item.sequence_bounds
    first, last = np.searchsorted(bounds, starts, side="right"), np.searchsorted(bounds, stops)
    lengths = [np.diff([a, *bounds[i:j], b]) for a, b, i, j in zip(starts, stops, first, last, strict=True)]
    codes, sizes = item.codes[gather_spans(starts, stops)[0]], [len(own) for own in lengths]
    return Encoded(item.alphabet, codes, bounds_of(np.concatenate(lengths)), bounds_of(sizes))
