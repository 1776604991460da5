"""Versions of one alignment are dropped for all pairs at once."""

import numpy as np

from ctxtree.searching.index.molecules import extension as columns
from ctxtree.searching.index.molecules.loci import _distinct


def test_against_a_loop_over_each_pair():
    random = np.random.default_rng(0)
    groups = np.sort(random.integers(40, size=300))
    found = random.integers(4, size=(len(groups), columns.N_COLUMNS))
    expected = []
    for group in np.unique(groups):
        best, *others = np.flatnonzero(groups == group)
        starts = set()
        stops = set()
        for row in [best, *sorted(others, key=lambda row: -found[row, columns.TOTAL])]:
            start = found[row, columns.QUERY_FIRST], found[row, columns.MATCH_FIRST]
            stop = found[row, columns.QUERY_STOP], found[row, columns.MATCH_STOP]
            if row != best and start not in starts and stop not in stops:
                expected.append(row)
            starts.add(start)
            stops.add(stop)
    assert _distinct(found, groups).tolist() == expected
