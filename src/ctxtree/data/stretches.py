"""Parts of items, by position: the one way to cut windows, chunks and pieces."""

from collections.abc import Hashable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ctxtree._support.arrays import Codes, Indices, bounds_of, gather_spans, owners_of
from ctxtree.data.alphabet import BREAK, GAP, Alphabet, Encoded
from ctxtree.data.sequences import Items
from ctxtree.data.spelling import spelled

_SHOWN_AS = {BREAK: "?", GAP: "-"}


def symbols_of(X: Items | Encoded, item: int, start: int, stop: int, alphabet: Alphabet) -> list[Hashable]:
    """The symbols at some positions of an item, as the user wrote them."""
    if isinstance(X, Encoded):
        codes = X.slice(item, item + 1).codes[start:stop].tolist()
        return [alphabet.symbols[code] if code >= 0 else _SHOWN_AS[code] for code in codes]
    symbols: list[Hashable] = []
    for index in range(*X.item_bounds[item : item + 2]):
        sequence = spelled(X, index, alphabet.kind)
        symbols += sequence[max(start, 0) : max(stop, 0)]
        start -= len(sequence)
        stop -= len(sequence)
    return symbols


def window_starts(length: int, window: int, step: int, *, first: int = 0, flush: bool = True) -> Indices:
    """Where windows start, a step apart. One more is `flush` with the end, or else the last is cut short."""
    if not flush:
        return np.arange(first, length, step)
    return np.append(np.arange(first, length - window, step), max(length - window, 0))


def stretches(items: Encoded, starts: Indices, stops: Indices) -> Encoded:
    """Stretches of `items.codes`, each as an item. Where one covers several sequences, they stay apart."""
    edges = bounds_of(stops - starts)
    bounds = items.sequence_bounds
    first_inside = np.searchsorted(bounds, starts, side="right")
    stop_inside = np.maximum(np.searchsorted(bounds, stops), first_inside)
    inside, inside_bounds = gather_spans(first_inside, stop_inside)
    owners = owners_of(inside_bounds)
    cuts = bounds[inside] - starts[owners] + edges[owners]
    sequence_bounds = np.sort(np.concatenate([edges, cuts]))
    item_bounds = inside_bounds + np.arange(len(edges))
    return Encoded(items.alphabet, _end_to_end(items.codes, starts, stops), sequence_bounds, item_bounds)


def _end_to_end(codes: Codes, starts: Indices, stops: Indices) -> Codes:
    widths = stops - starts
    if len(widths) and widths.min() == widths.max():  # copied as rows, with no index for each symbol
        return sliding_window_view(codes, int(widths[0]))[starts].ravel()
    return codes[gather_spans(starts, stops)[0]]
