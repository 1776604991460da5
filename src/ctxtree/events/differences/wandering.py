"""Whether long sequences change along their own length, as books and genomes do.

If they do, neighbouring blocks are alike however long they are, and permuting them would find a difference
between any two stretches.
"""

import numpy as np

from ctxtree._support.arrays import Flags, Floats, Indices
from ctxtree.counting.windows import Windows

_MOST_FEATURES = 100  # the commonest symbols,
_MOST_PAIRED = 10  # or pairs, in an alphabet no larger than this
_SHUFFLES = 199
_LEVEL = 0.15  # generous: a needless rotation costs some power, and a missed one costs the level
_ROUNDING = 1e-9


def wanders(
    windows: Windows, piece_of: Indices, in_a: Flags, per_block: int, random: np.random.Generator
) -> bool:
    """Whether the blocks of one side vary more than blocks of its shuffled pieces. `in_a` is by piece."""
    counts = _commonest(windows, piece_of, len(in_a))
    sides = [_standardised(counts[side]) for side in (in_a, ~in_a)]

    def variation(sides: list[Floats]) -> float:
        blocks = (side.reshape(len(side) // per_block, per_block, side.shape[1]) for side in sides)
        return sum(float((side.sum(axis=1) ** 2).sum()) for side in blocks)

    observed = variation(sides)
    shuffled = [variation([random.permutation(side) for side in sides]) for _ in range(_SHUFFLES)]
    return bool(observed > np.quantile(shuffled, 1 - _LEVEL) * (1 + _ROUNDING))


def _commonest(windows: Windows, piece_of: Indices, n_pieces: int) -> Floats:
    """A row of counts for each piece."""
    features = windows.targets
    if windows.n_symbols <= _MOST_PAIRED and windows.depth > 0:
        features = features + windows.n_symbols * windows.stream[windows.positions - 1]
    sizes = np.bincount(features)
    chosen = np.argsort(-sizes, kind="stable")[:_MOST_FEATURES]
    width = len(chosen) + 1
    column_of = np.full(len(sizes), len(chosen))  # the last column has all the rest
    column_of[chosen] = np.arange(len(chosen))
    counts = np.bincount(piece_of * width + column_of[features], minlength=n_pieces * width)
    return counts.reshape(n_pieces, width).astype(np.float64)


def _standardised(counts: Floats) -> Floats:
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(counts.sum(), 1)
    residuals = counts - expected
    spreads = residuals.std(axis=0)
    varies = spreads > _ROUNDING
    return np.asarray(residuals[:, varies] / spreads[varies])
