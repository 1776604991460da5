"""Windows drawn with replacement from each item, by a generator that the item's content seeds.

The generator is SplitMix64 (Steele, Lea and Flood, 2014). Starting one of NumPy's for each item would hold
the GIL for longer than the draws take.
"""

import zlib

import numpy as np

from ctxtree._support.arrays import Array, Codes, Indices, bounds_of
from ctxtree._support.jit import jit_bare, jit_part
from ctxtree.counting.windows import Windows
from ctxtree.data.alphabet import Alphabet

_word = np.uint64
_STEP = _word(0x9E3779B97F4A7C15)
_FEW_SYMBOLS = 512  # past this, only the symbols that occur are hashed


def content_seeds(windows: Windows, alphabet: Alphabet, seed: int) -> Array:
    """A hash of each item's targets as they are spelled, so a learned alphabet's codes do not matter."""
    if len(alphabet) <= _FEW_SYMBOLS:
        codes = list(range(len(alphabet)))
    else:
        codes = np.unique(windows.targets).tolist()
    spelled = np.zeros(len(alphabet), np.uint64)
    spelled[codes] = [zlib.crc32(ascii(alphabet.symbols[code]).encode()) for code in codes]
    seeds = np.full(len(windows.item_bounds) - 1, seed, np.uint64)
    _hash(windows.stream, windows.positions, windows.item_bounds, spelled, seeds)
    return seeds


def draw(item_bounds: Indices, sizes: Indices, seeds: Array) -> Indices:
    """The numbers of `sizes[i]` windows of each item i, end to end."""
    drawn = np.empty(sizes.sum(), np.int64)
    _draw(item_bounds, bounds_of(sizes), seeds, drawn)
    return drawn


@jit_part
def _mixed(state: np.uint64) -> np.uint64:
    state = (state ^ state >> _word(30)) * _word(0xBF58476D1CE4E5B9)
    state = (state ^ state >> _word(27)) * _word(0x94D049BB133111EB)
    return state ^ state >> _word(31)


@jit_bare
def _hash(stream: Codes, positions: Indices, bounds: Indices, spelled: Array, seeds: Array) -> None:
    for item in range(len(seeds)):
        state = total = _mixed(seeds[item])
        for window in range(bounds[item], bounds[item + 1]):
            state += _STEP
            total += _mixed(state ^ spelled[_word(stream[_word(positions[_word(window)])])])
        seeds[item] = total


@jit_bare
def _draw(item_bounds: Indices, bounds: Indices, seeds: Array, drawn: Indices) -> None:
    for item in range(len(seeds)):
        state = seeds[item]
        first = item_bounds[item]
        size = item_bounds[item + 1] - first
        for at in range(bounds[item], bounds[item + 1]):
            state += _STEP
            share = np.int64(_mixed(state) >> _word(12)) * 2.0**-52
            drawn[_word(at)] = first + int(share * size)
