"""The edits between a short query and some records, with a column of each table in the bits of one number.

The recurrences are Hyyrö's, for the longest common subsequence and for edits that include swaps.
"""

import numpy as np

from ctxtree._support.arrays import Codes, Floats, Indices
from ctxtree._support.jit import jit_bare
from ctxtree.searching.texts.folding import Plain

LONGEST_QUERY = 63  # the bits of a signed number


def edit_costs(query: Codes, records: Plain, items: Indices, n_codes: int) -> Floats:
    """1 for a symbol dropped or added, and 1.5 for one changed or two swapped. Twice `LONGEST_QUERY` symbols
    of a record are compared, and the rest count as added.

    It is the mean of two distances: in one a change or a swap is one edit, and in the other two.
    """
    costs = np.empty(len(items))
    _fill_costs(query, *records, items, np.zeros(n_codes, np.int64), costs)
    return costs


@jit_bare
def _fill_costs(
    query: Codes, codes: Codes, bounds: Indices, items: Indices, places_of: Indices, costs: Floats
) -> None:
    for at in range(len(query)):
        places_of[query[at]] |= 1 << at
    last = len(query) - 1
    for hit in range(len(items)):
        record = codes[bounds[items[hit]] : bounds[items[hit] + 1]]
        compared = record[: 2 * LONGEST_QUERY]
        edits = len(query) + len(record) - len(compared)
        unmatched = -1
        rises = -1
        falls = 0
        level = 0
        previous_places = 0
        for code in compared:
            places = places_of[code]
            matched = unmatched & places
            unmatched = (unmatched + matched) | (unmatched - matched)

            swaps = ((~level & places) << 1) & previous_places
            level = (((places & rises) + rises) ^ rises) | places | falls | swaps
            rises_across = falls | ~(level | rises)
            falls_across = level & rises
            edits += ((rises_across >> last) & 1) - ((falls_across >> last) & 1)
            rises_across = (rises_across << 1) | 1
            rises = (falls_across << 1) | ~(level | rises_across)
            falls = rises_across & level
            previous_places = places
        common = 0
        for at in range(len(query)):
            common += (~unmatched >> at) & 1
        costs[hit] = (edits + len(query) + len(record) - 2 * common) / 2
