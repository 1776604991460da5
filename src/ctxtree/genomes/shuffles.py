"""Shuffles of windows, which keep their composition and lose their motifs."""

from dataclasses import replace

import numpy as np

from ctxtree._support.arrays import Codes, Indices, compilable
from ctxtree._support.hashing import mixed
from ctxtree._support.jit import ix, jit, jit_part, wide
from ctxtree.data.alphabet import GAP, Encoded


def shuffled(windows: Encoded, seeds: Indices, *, keep_pairs: bool) -> Encoded:
    """Each sequence in a random order. With `keep_pairs`, every pair of neighbours keeps its count too.

    A sequence's order depends on its seed alone. An ambiguous symbol or a gap counts as a symbol of its own.
    """
    symbols = windows.codes - np.int32(GAP)
    bounds = compilable(windows.sequence_bounds)
    if keep_pairs:
        _shuffle_pairs(symbols, bounds, compilable(seeds))
    else:
        _shuffle_each(symbols, bounds, compilable(seeds))
    return replace(windows, codes=symbols + np.int32(GAP))


@jit_part
def _next(state: int) -> int:
    return mixed(mixed(ix(state), 1), 1)


@jit_part
def _below(limit: int, state: int) -> int:
    """The upper half of a random state, scaled to a number from 0 up to `limit`."""
    return wide((state >> ix(32)) * ix(limit) >> ix(32))  # type: ignore[no-any-return]


@jit_part
def _shuffle(symbols: Codes, start: int, stop: int, state: int) -> int:
    for last in range(stop - 1, start, -1):
        state = _next(state)
        other = start + _below(last - start + 1, state)
        symbols[last], symbols[other] = symbols[other], symbols[last]
    return state


@jit
def _shuffle_each(symbols: Codes, bounds: Indices, seeds: Indices) -> None:
    for number in range(len(bounds) - 1):
        _shuffle(symbols, bounds[number], bounds[number + 1], _next(seeds[number]))


@jit
def _shuffle_pairs(symbols: Codes, bounds: Indices, seeds: Indices) -> None:
    """A uniformly random Eulerian path through the graph whose edges are a sequence's pairs.

    A path uses every edge just if the edges by which it last leaves each symbol make a tree that leads
    to the final symbol. So that tree is drawn first, by loop-erased walks, and the other edges are shuffled.
    """
    n_symbols = 0
    for symbol in symbols:
        n_symbols = max(n_symbols, symbol + 1)
    followers = np.empty_like(symbols)  # those of one symbol lie together, from `first` up to `stop`
    first = np.empty(n_symbols, np.int64)
    stop = np.empty(n_symbols, np.int64)
    last_exit = np.empty(n_symbols, np.int64)
    in_tree = np.empty(n_symbols, np.bool_)
    for number in range(len(bounds) - 1):
        start = bounds[number]
        final = bounds[number + 1] - 1
        if final <= start:
            continue
        state = _next(seeds[number])
        stop[:] = 0
        for at in range(start, final):
            stop[symbols[at]] += 1
        place = start
        for symbol in range(n_symbols):
            count = stop[symbol]
            in_tree[symbol] = count == 0 or symbol == symbols[final]
            first[symbol] = stop[symbol] = place
            place += count
        for at in range(start, final):
            followers[stop[symbols[at]]] = symbols[at + 1]
            stop[symbols[at]] += 1

        for symbol in range(n_symbols):
            here = symbol
            while not in_tree[here]:
                state = _next(state)
                last_exit[here] = first[here] + _below(stop[here] - first[here], state)
                here = followers[last_exit[here]]
            here = symbol
            while not in_tree[here]:
                in_tree[here] = True
                here = followers[last_exit[here]]

        for symbol in range(n_symbols):
            end = stop[symbol]
            if end > first[symbol] and symbol != symbols[final]:
                end -= 1
                chosen = last_exit[symbol]
                followers[end], followers[chosen] = followers[chosen], followers[end]
            state = _shuffle(followers, first[symbol], end, state)
        for at in range(start, final):
            symbols[at + 1] = followers[first[symbols[at]]]
            first[symbols[at]] += 1
