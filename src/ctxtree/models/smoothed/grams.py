"""The paths of windows that are learned in turn from nothing, without a trie.

A gram is a run of symbols. The gram that is one window's cell is the next window's node, a level deeper, so
one record serves as both: a window fetches one line of memory for each level, and knows where long before.
"""

import math

import numpy as np

from ctxtree._support.arrays import Codes, Floats, Indices, aligned_empty, bounds_of
from ctxtree._support.jit import ix, jit_bare
from ctxtree._support.limits import free_memory
from ctxtree._support.simd import WIDTH, prefetch
from ctxtree.counting.windows import Windows
from ctxtree.models.smoothed.smoothing import N_FIELDS, N_SUMS

# Most long grams occur once, so they are empty whenever they are read. All those read one record, and write
# to another. So do grams that reach past a start marker, which makes the marker's node a leaf.
_BLANK, _DISCARDED, _ROOT = range(3)
_RECORD = 8  # the fields of a path, rounded up to half a cache line
# Between a prefetch and its use.
_WINDOWS_AHEAD = 8
_GRAMS_AHEAD = 32
_MOST_BYTES_A_GRAM = 20  # its number, and half a record
_MOST_PLACES_A_WINDOW = 2  # the markers before short items have grams too, which a trie does without
_MOST_GRAMS = 2**28  # a trie is smaller for repetitive input, which past this matters more than time


def suits(windows: Windows) -> bool:
    if len(windows.stream) > _MOST_PLACES_A_WINDOW * len(windows):
        return False
    n_grams = (windows.depth + 2) * (len(windows.stream) + 1)
    return n_grams <= _MOST_GRAMS and n_grams * _MOST_BYTES_A_GRAM <= free_memory()


class GramCounts:
    """Whole counts for windows with the lags 1 … depth."""

    def __init__(self, windows: Windows) -> None:
        self._positions = windows.positions
        self._grams, n_records = _numbered(windows.stream, windows.n_symbols, windows.depth + 1)
        self._records = aligned_empty(n_records * _RECORD // 2).view(np.int32)
        self._records[:] = 0

    def learn(self, batch: slice) -> Floats:
        """The paths of these windows, in lanes, each before it is added to the counts."""
        positions = self._positions[batch]
        n_groups = -(-len(positions) // WIDTH)
        shape = n_groups, len(self._grams) - 1, N_FIELDS, WIDTH
        paths = aligned_empty(math.prod(shape)).reshape(shape)
        paths[-1] = 0.0  # for its spare lanes
        _trace(self._grams, positions, self._records, paths.reshape(-1))
        return paths


def _numbered(stream: Codes, marker: int, longest: int) -> tuple[Codes, int]:
    """`grams[k, t]`, the record of the k symbols before place t; and how many records there are."""
    grams = np.zeros((longest + 1, len(stream) + 1), np.int32)
    grams[0] = _ROOT
    bounds = bounds_of(np.bincount(stream, minlength=marker + 1))
    repeated = np.empty((len(stream), 2), np.int32)
    repeated[:, 0] = np.arange(len(stream), dtype=np.int32)
    repeated[:, 1] = _ROOT
    scratch = np.empty((len(stream) + 1, 2), np.int32)
    n_records = _ROOT + 1
    for length in range(1, longest + 1):
        starts = bounds[:-1] if length == 1 else bounds[:-2]  # a marker can only begin a gram
        n_repeated, n_records = _extend(
            stream, repeated, scratch, starts, bounds.copy(), n_records, grams[length]
        )
        repeated = repeated[:n_repeated]
    return grams, n_records


@jit_bare
def _extend(
    stream: Codes,
    repeated: Codes,
    scratch: Codes,
    starts: Indices,
    stops: Indices,
    n_records: int,
    row: Codes,
) -> tuple[int, int]:
    """Lengthen each repeated gram by its next symbol, and number those that still repeat.

    `repeated` holds a place and a record for each occurrence, with equal grams together. One pass of a radix
    sort keeps them so. Returns how many occurrences are left in it, and the new number of records.
    """
    for at in range(len(repeated)):
        prefetch(stream, repeated[ix(min(at + _GRAMS_AHEAD, len(repeated) - 1)), 0])
        place = repeated[at, 0]
        if place < len(stream):
            symbol = ix(stream[ix(place)])
            to = ix(stops[symbol])
            stops[symbol] += 1
            scratch[to, 0] = place + 1
            scratch[to, 1] = repeated[at, 1]
    n_repeated = 0
    for symbol in range(len(starts)):
        stop = stops[symbol]
        like_last = False
        for at in range(starts[symbol], stop):
            # Flags in place of branches, which would be mispredicted half the time.
            like_next = (scratch[ix(at), 1] == scratch[ix(at + 1), 1]) & (at + 1 < stop)
            n_records += like_next & (not like_last)
            repeated[ix(n_repeated), 0] = scratch[ix(at), 0]
            repeated[ix(n_repeated), 1] = n_records - 1
            n_repeated += like_last | like_next
            like_last = like_next
    for at in range(n_repeated):
        prefetch(row, repeated[ix(min(at + _GRAMS_AHEAD, n_repeated - 1)), 0])
        row[ix(repeated[at, 0])] = repeated[at, 1]
    return n_repeated, n_records


@jit_bare
def _trace(grams: Codes, positions: Indices, records: Codes, paths: Floats) -> None:
    """As `smoothing.trace_paths` when it learns. A record has a node's five sums, then a cell's m and n."""
    n_levels = len(grams) - 1
    for window in range(len(positions)):
        place = positions[window]
        later = ix(positions[ix(min(window + _WINDOWS_AHEAD, len(positions) - 1))] + 1)
        first = (window // WIDTH) * n_levels * N_FIELDS * WIDTH + window % WIDTH
        change = 1  # to m: the cell below was new
        for level in range(n_levels - 1, -1, -1):
            prefetch(records, grams[ix(level + 1), later] * _RECORD)
            node = grams[ix(level), ix(place)] * _RECORD
            cell = grams[ix(level + 1), ix(place + 1)] * _RECORD + N_SUMS
            new_node = max(node, _DISCARDED * _RECORD)
            new_cell = max(cell, _DISCARDED * _RECORD + N_SUMS)
            path = first + level * N_FIELDS * WIDTH
            m = records[ix(cell)]
            n = records[ix(cell + 1)]
            shifts = change & (m == 0), change & (m == 1), change & (m == 2), change, 1
            for which in range(N_SUMS):
                old = records[ix(node + which)]
                paths[ix(path + which * WIDTH)] = old
                records[ix(new_node + which)] = old + shifts[which]
            paths[ix(path + N_SUMS * WIDTH)] = m
            paths[ix(path + (N_SUMS + 1) * WIDTH)] = n
            records[ix(new_cell)] = m + change
            records[ix(new_cell + 1)] = n + 1
            change = shifts[0]
