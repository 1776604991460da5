"""Compiled loops over the cells that one pattern has along a stream.

A block of items meets one pattern at a time, so that the numbers of its cells stay in the cache.
"""

from typing import NamedTuple

from ctxtree._support.arrays import Codes, Floats, Indices
from ctxtree._support.jit import ix, jit_bare
from ctxtree.features.keys import FIRST_CELL


class Tally(NamedTuple):
    """The counts of some items, as the rows of a CSR matrix."""

    bounds: Indices
    columns: Codes
    counts: Codes
    n_unknown: Floats  # for each item, its windows whose cells have no column, by their patterns' weights


@jit_bare
def count_holders(cells: Codes, spans: Indices, n_before: int, last_holder: Codes, n_holders: Codes) -> None:
    """`last_holder` numbers the items from 1, and `n_before` of them came before these."""
    for item in range(len(spans)):
        holder = n_before + item + 1
        for at in range(ix(spans[item, 0]), ix(spans[item, 1])):
            cell = ix(cells[at])
            n_holders[cell] += last_holder[cell] != holder
            last_holder[cell] = holder


@jit_bare
def count_cells(
    cells: Codes,
    spans: Indices,
    stops: Indices,
    entry_of: Codes,
    columns: Codes,
    counts: Codes,
    n_unknown: Indices,
) -> None:
    """Add each item's cells to its list, which ends at `stops`. The lists lie in order, from entry 1.

    `entry_of` is where a cell was last listed. For an unknown cell it is the last entry, past every list.
    """
    last = len(counts) - 1
    for item in range(len(spans)):
        start = stop = stops[item]
        for at in range(ix(spans[item, 0]), ix(spans[item, 1])):
            cell = cells[at]
            entry = entry_of[ix(cell)]
            is_new = entry < start
            entry = stop if is_new else entry
            stop += is_new  # a branch would be mispredicted
            entry_of[ix(cell)] = entry
            columns[ix(entry)] = cell - FIRST_CELL
            counts[ix(entry)] += 1
        stops[item] = stop
        n_unknown[item] = counts[last]
        counts[last] = 0


@jit_bare
def close_gaps(starts: Indices, stops: Indices, columns: Codes, counts: Codes) -> None:
    """Move the lists together."""
    size = ix(0)
    for item in range(len(stops)):
        for entry in range(ix(starts[item]), ix(stops[item])):
            columns[size] = columns[entry]
            counts[size] = counts[entry]
            size += ix(1)
