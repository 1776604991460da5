"""Selecting a tree for each of several samples at once.

One text is a millisecond's work, much of it in Python and so on one thread. Here a sample's number becomes
the nearest symbol of its contexts, so that a single trie holds the tries of all, and is solved in one go.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ctxtree._support.arrays import Indices
from ctxtree.counting.counts import count_and_trace
from ctxtree.counting.windows import Windows
from ctxtree.models.incomplete.vertices import SplitCounts, VertexTrie

_JOINT_PAIRS = 2**16  # about so many pairs share one trie


def joint_counts(
    windows: Windows, samples: Sequence[Indices], n_train: Callable[[int], int]
) -> Iterator[SplitCounts]:
    """Counts for a few samples at a time. Sample i holds numbers of the windows of item i."""
    size = min(max(_JOINT_PAIRS * len(samples) // sum(map(len, samples)), 1), windows.n_symbols)
    for first in range(0, len(samples), size):
        bounds = windows.item_bounds[first : first + size + 1]
        part = replace(
            windows, positions=windows.positions[bounds[0] : bounds[-1]], item_bounds=bounds - bounds[0]
        )
        few = [sample - bounds[0] for sample in samples[first : first + size]]
        yield _counted(part, few, [n_train(len(sample)) for sample in few])


def _counted(windows: Windows, samples: Sequence[Indices], n_train: Sequence[int]) -> SplitCounts:
    """Counts whose root has a child for each sample. The first `n_train[i]` windows of sample i train."""
    parts = [(sample[:size], sample[size:]) for sample, size in zip(samples, n_train, strict=True)]
    drawn = np.concatenate([train for train, _ in parts] + [valid for _, valid in parts])
    used = np.zeros(len(windows), np.bool_)
    used[drawn] = True
    distinct = np.flatnonzero(used)
    counts, cells = count_and_trace(_numbered(windows).take(distinct))
    cell_of = np.empty(len(windows), np.int32)
    cell_of[distinct] = cells
    return SplitCounts.tallied(VertexTrie.of(counts, compressed=False), cell_of.take(drawn), sum(n_train))


def _numbered(windows: Windows) -> Windows:
    """With each item's number as the nearest symbol: a negative lag reads it from after the stream."""
    start, stop = windows.positions[0] - windows.lags.max(initial=0), windows.positions[-1] + 1
    edges = np.concatenate([[start], windows.positions[windows.item_bounds[1:-1]], [stop]])
    numbers = np.arange(len(edges) - 1, dtype=np.int32).repeat(np.diff(edges))
    return replace(
        windows,
        stream=np.concatenate([windows.stream[start:stop], numbers]),
        positions=windows.positions - start,
        lags=np.concatenate([[start - stop], windows.lags]),
    )
