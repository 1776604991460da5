"""Windows for what is not a plain pass over sequences: histories, given pairs and a gap to fill."""

from collections.abc import Hashable, Sized
from dataclasses import replace
from numbers import Integral

import numpy as np

from ctxtree._support.arrays import Codes, bounds_of
from ctxtree._support.types import AlphabetSetting, OneSequence, Sequences
from ctxtree.counting.windows import Windows, origins_of, windows_of
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.sequences import Items, Plain, SequenceSet, gather, plain
from ctxtree.data.settling import settle_alphabet
from ctxtree.errors import InputError, InputTypeError


def windows_after(histories: Encoded, depth: int, targets: Codes | int = 0) -> Windows:
    """One window after each history, as one item. Markers stand for whatever a history lacks."""
    several = np.flatnonzero(np.diff(histories.item_bounds) != 1)
    if len(several):
        raise InputTypeError(f"{histories.name(int(several[0]))} must be one sequence, not a SequenceSet")
    bounds = histories.sequence_bounds
    extended = replace(
        histories,
        codes=np.insert(histories.codes, bounds[1:], targets),
        sequence_bounds=bounds + np.arange(len(bounds)),
    )
    windows = windows_of(extended, depth, "pad")
    last = windows.item_bounds[1:] - 1
    if histories.alphabet.end:  # the last window is then that of the end symbol
        last -= 1
    return windows.take(last)


def context_lengths(windows: Windows) -> Codes:
    """How many symbols of each window's context are not markers."""
    lengths = np.zeros(len(windows), np.int32)
    for lag in windows.lags:
        lengths += windows.stream[windows.positions - lag] != windows.n_symbols
    return lengths


def encode_pairs(
    contexts: Sequences, symbols: OneSequence, alphabet: AlphabetSetting, end: bool | str
) -> tuple[Encoded, Codes]:
    """Contexts and the symbols that followed them, in an alphabet settled on both."""
    before = gather(contexts, "contexts")
    following = plain(symbols if isinstance(symbols, Sized) else list(symbols), "symbols")
    if len(following) != len(before):
        raise InputError(f"there are {len(before)} contexts but {len(following)} symbols; give one for each")
    example = next((sequence for sequence in before.sequences if len(sequence)), following)
    singles = [_as_sequence(symbol, example) for symbol in following]
    after = Items(singles, np.arange(len(singles) + 1), None, "symbols")
    settled = settle_alphabet(alphabet, [before, after], end)
    targets = settled.encode(after)
    wrong = np.flatnonzero(targets.lengths != 1)
    if not len(wrong):
        wrong = np.flatnonzero(targets.codes < 0)
    if len(wrong):
        raise InputError(f"symbols[{wrong[0]}] is {following[wrong[0]]!r}, not one symbol of the alphabet")
    return settled.encode(before), targets.codes


def encode_one(alphabet: Alphabet, sequence: OneSequence, name: str) -> Encoded:
    """A single sequence as a collection of one."""
    if isinstance(sequence, SequenceSet):
        raise InputTypeError(f"{name} must be one sequence, not a SequenceSet")
    return alphabet.encode([plain(sequence, name)], name)


def windows_around(before: Encoded, after: Encoded, depth: int, candidates: Codes) -> Windows:
    """For each candidate between two sequences, as one item, the windows that can see it."""
    codes = np.concatenate([before.codes, np.zeros(1, np.int32), after.codes])
    joined = Encoded(before.alphabet, codes, bounds_of([len(codes)]), bounds_of([1]))
    windows = windows_of(joined, depth, "pad")
    gap = int(windows.positions[origins_of(joined, depth, "pad") == len(before.codes)][0])
    sees_gap = (windows.positions >= gap) & (windows.positions <= gap + depth)
    offsets = windows.positions[sees_gap] - gap + depth
    streams = np.tile(windows.stream[gap - depth : gap + depth + 1], (len(candidates), 1))
    streams[:, depth] = candidates
    positions = np.arange(len(candidates))[:, None] * streams.shape[1] + offsets
    bounds = np.arange(len(candidates) + 1) * len(offsets)
    return Windows(streams.reshape(-1), positions.reshape(-1), windows.lags, windows.n_symbols, bounds)


def _as_sequence(symbol: Hashable, like: Plain) -> Plain:
    """One symbol as a sequence of the same kind as `like`."""
    if isinstance(like, str) and isinstance(symbol, str):
        return str(symbol)
    if isinstance(like, bytes) and isinstance(symbol, bytes):
        return symbol
    if isinstance(like, bytes) and isinstance(symbol, Integral) and int(symbol) in range(256):
        return bytes([int(symbol)])
    return [symbol]
