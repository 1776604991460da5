"""Selecting a tree for each of several samples at once.

One text is a millisecond's work, much of it in Python and so on one thread. Here a sample's number becomes
the nearest symbol of its contexts, so that a single trie holds the tries of all, and is solved in one go.
"""

from collections.abc import Sequence

import numpy as np

from ctxtree.arrays import Indices
from ctxtree.counting.counts import count_and_trace
from ctxtree.counting.windows import Windows
from ctxtree.models.incomplete.vertices import SplitCounts, Trie


def joint_counts(windows: Windows, samples: Sequence[Indices], n_train: Sequence[int]) -> SplitCounts:
    """Counts whose root has a child for each sample, of which there are at most `n_symbols`.

    Sample i holds numbers of the windows of item i, and the first `n_train[i]` of them train.
    """
    parts = [(sample[:size], sample[size:]) for sample, size in zip(samples, n_train, strict=True)]
    drawn = np.concatenate([train for train, _ in parts] + [valid for _, valid in parts])
    used = np.zeros(len(windows), np.bool_)
    used[drawn] = True
    distinct = np.flatnonzero(used)
    positions = windows.positions[distinct]
    rows = np.empty((len(distinct), windows.depth + 2), np.int32)
    for column, lag in enumerate(windows.lags[::-1]):
        rows[:, column] = windows.stream[positions - lag]
    rows[:, -2] = np.repeat(np.arange(len(samples)), np.diff(np.searchsorted(distinct, windows.item_bounds)))
    rows[:, -1] = windows.stream[positions]
    counts, cells = count_and_trace(Windows.from_rows(rows, windows.n_symbols))
    cell_of = np.empty(len(windows), np.int32)
    cell_of[distinct] = cells
    return SplitCounts.tallied(Trie.of(counts, False), cell_of[drawn], sum(n_train))
