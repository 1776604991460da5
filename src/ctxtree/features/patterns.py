"""The patterns of a part, and the tables that take a cell's key to its number. See keys.py."""

import hashlib

import numpy as np

from ctxtree._support.arrays import Codes, Indices
from ctxtree._support.state import expect
from ctxtree.features.key_table import key_table
from ctxtree.features.keys import FIRST_CELL, NO_WINDOW, Patterns, Tables
from ctxtree.features.parts import Part, Reader

MOST_DIRECT = 2**19  # keys of one pattern; more than this are hashed


def patterns_of(reader: Reader) -> Patterns:
    base = reader.shown.marker + 1
    guard_of = _guards(reader.part)
    width = np.array([len(pattern) for pattern in guard_of])
    is_direct = np.array([base ** len(pattern) <= MOST_DIRECT for pattern in guard_of])
    widest = int(width.max())
    lags = np.zeros((len(guard_of), widest), np.int64)
    factors = np.zeros_like(lags)
    # The same on every machine and in every release, though only speed depends on that.
    random = np.frombuffer(hashlib.shake_128().digest(8 * (widest + len(guard_of))), "<i8")
    origin = random[widest:].copy()
    n_direct = 1  # key 0 stands for no window
    for number, pattern in enumerate(guard_of):
        size = len(pattern)
        lags[number, :size] = pattern
        if is_direct[number]:
            factors[number, :size] = base ** np.arange(size)
            origin[number] = n_direct
            n_direct += base**size
        else:
            factors[number, :size] = random[:size] | 1
    guard = np.array(list(guard_of.values()), np.int64)
    weight = np.array(reader.part.context_weights or [1] * len(guard_of), np.float64)
    expect(len(weight) == len(guard_of), "its contexts lack weights")
    return Patterns(lags, factors, width, guard, origin, is_direct, weight, base - 1)


def _guards(part: Part) -> dict[tuple[int, ...], int]:
    """Each distinct pattern, and the lag at which the marker means that there is no window."""
    guard_of: dict[tuple[int, ...], int] = {}
    for context in part.contexts:
        shortest = 0 if part.every_depth else len(context)
        for depth in range(shortest, len(context) + 1):
            pattern = (0, *context[:depth])
            # With "pad", only the furthest symbol of a context may be the marker.
            within_sequence = context if part.start == "skip" else pattern[:-1]
            guard = max(within_sequence, default=0)
            # A pattern that several contexts share counts wherever any of them would count it.
            guard_of[pattern] = min(guard, guard_of.get(pattern, guard))
    return guard_of


def n_direct_keys(patterns: Patterns) -> int:
    return 1 + int(((patterns.marker + 1) ** patterns.width[patterns.is_direct]).sum())


def keys_of(patterns: Patterns, pattern: Codes, symbols: Codes) -> Indices:
    """The key of each cell."""
    # Direct keys fit 32 bits. That spares widening every symbol when a model is first used.
    factors = patterns.factors.astype(np.int32) if patterns.is_direct.all() else patterns.factors
    sums = np.einsum("ij,ij->i", symbols, factors.take(pattern, axis=0))
    keys: Indices = patterns.origin.take(pattern) + sums
    return keys


def tables_of(patterns: Patterns, pattern: Codes, symbols: Codes, room: int = 0) -> Tables:
    """The tables of these cells, with room for so many more."""
    keys = keys_of(patterns, pattern, symbols)
    numbers = np.arange(FIRST_CELL, FIRST_CELL + len(pattern))
    direct = np.zeros(n_direct_keys(patterns), np.int32)
    direct[0] = NO_WINDOW
    if patterns.is_direct.all():
        direct[keys] = numbers
        return Tables(direct, key_table(keys[:0], numbers[:0]))
    is_direct = patterns.is_direct[pattern]
    direct[keys[is_direct]] = numbers[is_direct]
    hashed = key_table(np.append(0, keys[~is_direct]), np.append(NO_WINDOW, numbers[~is_direct]), room)
    return Tables(direct, hashed)
