"""Choosing a depth from the data. Every depth is judged on the same positions, whatever their order."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ctxtree.counting.windows import Windows, windows_of
from ctxtree.data.alphabet import BREAK, Encoded

_KEPT_SHARE = 0.75  # of the positions, when the first symbols of each sequence are skipped
_MOST_WINDOWS = 250_000  # that trial fits and their tests share
_HELD_OUT_ONE_IN = 5
_MOST_COUNTED = 1_000_000  # windows, for a choice that needs counts alone
_PATIENCE = 3  # depths in a row without a gain
_LEAST_GAIN = 1e-3  # nats a symbol


def deepest_candidate(items: Encoded, start: str) -> int:
    """The greatest depth worth trying on these sequences."""
    cuts = np.union1d(items.sequence_bounds, np.flatnonzero(items.codes == BREAK))
    runs = np.diff(cuts)
    if items.codes.min(initial=0) < 0:
        runs = np.add.reduceat(items.codes >= 0, cuts[:-1], dtype=np.int64)
    if items.alphabet.end:
        runs += 1
    depth = min(deepest_for_alphabet(len(items.alphabet)), int(runs.max(initial=0)))
    while start == "skip" and np.maximum(runs - depth, 0).sum() < _KEPT_SHARE * runs.sum():
        depth -= 1
    return depth


def windows_by_content(items: Encoded, depth: int, start: str) -> Windows:
    """With the sequences sorted by content, no sample of these depends on the order that they came in."""
    sequences = replace(items, item_bounds=np.arange(len(items.sequence_bounds)), ids=None)
    if len(sequences) > 1:
        sequences = sequences.take(np.argsort(sequences.digests()))
    return windows_of(sequences, depth, start)


def deepest_for_alphabet(n_symbols: int) -> int:
    """Contexts of a large alphabet become unique sooner."""
    if n_symbols <= 6:
        return 20
    if n_symbols < 32:
        return 11
    if n_symbols < 512:
        return 8
    return 4


def held_out_depth(
    windows: Windows, log_likelihood: Callable[[Windows, Windows], float], rng: np.random.Generator
) -> int:
    """The depth at which a fit on four fifths of the windows best predicts the others."""
    chosen = rng.choice(len(windows), min(len(windows), _MOST_WINDOWS), replace=False)
    n_test = len(chosen) // _HELD_OUT_ONE_IN
    if n_test < 2:
        return 0
    test = windows.take(np.sort(chosen[:n_test]))
    train = windows.take(np.sort(chosen[n_test:]))

    def mean_log_likelihood(depth: int) -> float:
        return log_likelihood(train.shortened(depth), test.shortened(depth)) / n_test

    return best_depth(mean_log_likelihood, windows.depth)


def best_depth(mean_log_likelihood: Callable[[int], float], deepest: int) -> int:
    """Go deeper until several levels in a row have gained nothing."""
    chosen = 0
    best = -np.inf
    for depth in range(deepest + 1):
        value = mean_log_likelihood(depth)
        if value > best + _LEAST_GAIN:
            chosen = depth
            best = value
        elif depth - chosen >= _PATIENCE:
            break
    return chosen


def some_of(windows: Windows, rng: np.random.Generator, n_groups: int = 1) -> Windows:
    """As many of the windows as it is worth counting just to choose a depth."""
    most = _MOST_COUNTED // n_groups
    if len(windows) <= most:
        return windows
    return windows.take(np.sort(rng.choice(len(windows), most, replace=False)))
