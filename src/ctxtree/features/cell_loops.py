"""Compiled loops that find cells in a padded stream of codes.

A pattern is a list of lags, and a cell is a pattern with a symbol at each. Its key is a weighted sum of those
symbols. Where a pattern has few possible keys they index a table directly. Otherwise the weights are random
64-bit numbers and the keys go in a hash table, where two cells share one with odds below 1 in 10^13.
"""

from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Codes, Flags, Floats, Indices
from ctxtree._support.jit import ix, jit_apart, jit_bare, jit_part, wide
from ctxtree.features.key_table import row_of

# What a look-up gives. The number of a cell is its column plus FIRST_CELL.
UNKNOWN, NO_WINDOW, FIRST_CELL = range(3)
CHUNK = 1024  # positions at a time, so that the scratch arrays stay in the cache


class Patterns(NamedTuple):
    lags: Indices  # a row for each: 0 for the target, and then its context, nearest first
    factors: Indices  # the weight of each lag in the key
    width: Indices
    guard: Indices  # there is no window where the marker stands this far back
    origin: Indices  # the key of a cell whose codes are all 0
    is_direct: Flags
    weight: Floats  # its share of an inner product
    marker: int


class Tables(NamedTuple):
    direct: Codes
    hashed: Indices


class Found(NamedTuple):
    """The cells of a vocabulary while it grows, by their numbers."""

    pattern: Codes
    symbols: Codes
    n_items: Codes  # how many have it
    last_item: Codes  # from 1


@jit_part
def _keys(patterns: Patterns, p: int, stream: Codes, first: int, size: int, keys: Indices) -> None:
    origin = patterns.origin[p]
    for at in range(size):
        keys[ix(at)] = origin
    for place in range(patterns.width[p]):
        start = first - patterns.lags[p, place]
        factor = patterns.factors[p, place]
        if patterns.is_direct[p]:  # a product of 32-bit numbers is a much quicker instruction
            small = ix(np.uint32(factor))
            for at in range(size):
                keys[ix(at)] += ix(np.uint32(stream[ix(start + at)])) * small
        else:
            for at in range(size):
                keys[ix(at)] += stream[ix(start + at)] * factor


@jit_apart
def _look_up(
    patterns: Patterns,
    p: int,
    tables: Tables,
    stream: Codes,
    first: int,
    size: int,
    keys: Indices,
    cells: Codes,
) -> None:
    """The cell of one pattern at each of `size` positions."""
    _keys(patterns, p, stream, first, size, keys)
    guarded = first - patterns.guard[p]
    marker = patterns.marker
    if patterns.is_direct[p]:
        for at in range(size):
            absent = (stream[ix(first + at)] == marker) | (stream[ix(guarded + at)] == marker)
            keys[ix(at)] *= not absent  # the first slot holds NO_WINDOW
        for at in range(size):
            cells[ix(at)] = tables.direct[ix(keys[ix(at)])]
        return
    # The first probes do not wait for each other, so their cache misses overlap.
    mask = len(tables.hashed) - 1
    for at in range(size):
        row = ix(keys[ix(at)] >> 32 & mask)
        cell = tables.hashed[row, 1]
        # -1 if the row holds another key, and the search must go on. A branch would be mispredicted.
        cells[ix(at)] = cell - (cell + 1) * ((tables.hashed[row, 0] != keys[ix(at)]) & (cell != UNKNOWN))
    for at in range(size):
        if (stream[ix(first + at)] == marker) | (stream[ix(guarded + at)] == marker):
            cells[ix(at)] = NO_WINDOW
        elif cells[ix(at)] < 0:
            cells[ix(at)] = tables.hashed[ix(row_of(tables.hashed, keys[ix(at)])), 1]


@jit_bare
def cells_along(
    patterns: Patterns, p: int, tables: Tables, stream: Codes, first: int, keys: Indices, cells: Codes
) -> None:
    """The cell of one pattern at every position from `first`."""
    for at in range(first, len(stream), CHUNK):
        _look_up(patterns, p, tables, stream, at, min(CHUNK, len(stream) - at), keys, cells[at:])


@jit_bare
def grow(
    patterns: Patterns,
    tables: Tables,
    stream: Codes,
    spans: Indices,
    n_before: int,
    found: Found,
    n_cells: int,
    keys: Indices,
    cells: Codes,
) -> tuple[int, int]:
    """Add the cells of some items. Returns how many items were done while room lasted, and the cells."""
    for item in range(len(spans)):
        for first in range(spans[item, 0], spans[item, 1], CHUNK):
            size = min(CHUNK, spans[item, 1] - first)
            for p in range(len(patterns.width)):
                if n_cells + size > len(found.pattern):
                    return item, n_cells
                _look_up(patterns, p, tables, stream, first, size, keys, cells)
                for at in range(size):
                    cell = wide(cells[ix(at)])
                    if cell == UNKNOWN:
                        cell = _number(patterns, p, tables, keys[at], n_cells)
                    if cell == n_cells:
                        found.pattern[cell] = p
                        n_cells += 1
                        for place in range(patterns.width[p]):
                            found.symbols[cell, place] = stream[first + at - patterns.lags[p, place]]
                    found.n_items[ix(cell)] += found.last_item[ix(cell)] != n_before + item + 1
                    found.last_item[ix(cell)] = n_before + item + 1
    return len(spans), n_cells


@jit_part
def _number(patterns: Patterns, p: int, tables: Tables, key: int, unused: int) -> int:
    """A key's number, which is `unused` if it had none."""
    if patterns.is_direct[p]:
        tables.direct[key] = tables.direct[key] or unused
        return int(tables.direct[key])
    row = row_of(tables.hashed, key)
    tables.hashed[row, 0] = key
    tables.hashed[row, 1] = tables.hashed[row, 1] or unused
    return int(tables.hashed[row, 1])


class Tally(NamedTuple):
    """The counts of some items, as the rows of a CSR matrix."""

    bounds: Indices
    columns: Codes
    counts: Codes
    n_unknown: Floats  # for each item, its windows whose cells have no column, by their patterns' weights


@jit_bare
def tally(
    patterns: Patterns,
    tables: Tables,
    stream: Codes,
    spans: Indices,
    result: Tally,
    seen: Codes,
    keys: Indices,
    cells: Codes,
) -> None:
    """`seen` has a zero for each number, and is left so."""
    size = 0
    for item in range(len(spans)):
        seen[UNKNOWN] = seen[NO_WINDOW] = 1  # so that neither is listed
        n_unknown = 0.0
        for first in range(spans[item, 0], spans[item, 1], CHUNK):
            n_positions = min(CHUNK, spans[item, 1] - first)
            for p in range(len(patterns.width)):
                _look_up(patterns, p, tables, stream, first, n_positions, keys, cells)
                for at in range(n_positions):
                    cell = ix(cells[ix(at)])
                    result.columns[ix(size)] = cell
                    size += seen[cell] == 0  # without a branch: a repeat is overwritten
                    seen[cell] += 1
                n_unknown += (seen[UNKNOWN] - 1) * patterns.weight[p]
                seen[UNKNOWN] = 1
        for entry in range(result.bounds[item], size):
            cell = ix(result.columns[ix(entry)])
            count = seen[cell]
            result.columns[ix(entry)] = cell - ix(FIRST_CELL)
            result.counts[ix(entry)] = count
            seen[cell] = 0
        result.bounds[item + 1] = size
        result.n_unknown[item] = n_unknown
