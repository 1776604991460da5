"""The probabilities of paths (see smoothing.py) and their gradient, a SIMD vector of windows at a time.

Paths in lanes have the shape (groups of windows, levels, fields, WIDTH). Spare lanes hold zeros.
"""

import numpy as np

from ctxtree._support.arrays import Floats, aligned_empty
from ctxtree._support.jit import ix, jit_bare, jit_part, wide
from ctxtree._support.simd import WIDTH, Vector, if_less, load, repeat, store
from ctxtree.models.smoothed.smoothing import KIND_BOUNDS, N_FIELDS, N_KINDS, N_SUMS

_EMPTY = 1e-12  # what rounding can leave of a count
_LEAST_PROBABILITY = 1e-300  # keeps its logarithm and its inverse finite
# What a level keeps for the way back: its own probability's slope in each column of the table, and in its
# parent's probability.
_KEPT = N_SUMS + 1
_KIND_EDGES = (-1.0, *KIND_BOUNDS, np.inf)
_EVERY_LANE = np.ones(WIDTH)  # a product sums short rows several times as fast as `sum`


def in_lanes(paths: Floats) -> Floats:
    """From the shape (windows, levels, fields)."""
    spare = np.zeros((-len(paths) % WIDTH, *paths.shape[1:]))
    groups = np.concatenate([paths, spare]).reshape(-1, WIDTH, *paths.shape[1:])
    return np.ascontiguousarray(groups.transpose(0, 2, 3, 1))


def predict_paths(paths: Floats, weights: Floats, table: Floats, n_symbols: int) -> tuple[Floats, Floats]:
    """log P of each path's target, and the gradient of their weighted sum with respect to the table."""
    values = np.zeros(len(paths) * WIDTH)
    values[: len(weights)] = weights
    room = aligned_empty((table.size + len(table) * _KEPT) * WIDTH)
    gradient = room[: table.size * WIDTH].reshape(-1, WIDTH)
    gradient.fill(0.0)
    _predict(paths, table, 1 / n_symbols, room[gradient.size :], values, gradient)
    return np.log(values[: len(weights)]), (gradient @ _EVERY_LANE).reshape(table.shape)


@jit_part
def _by_kind(table: Floats, level: int, column: int, n_seen: Vector) -> Vector:
    value = repeat(table[ix(level), 0, ix(column)])
    for kind in range(1, N_KINDS):
        value = if_less(_KIND_EDGES[kind], n_seen, table[ix(level), ix(kind), ix(column)], value)
    return value


@jit_bare
def _predict(
    paths: Floats, table: Floats, uniform: float, slopes: Floats, values: Floats, gradient: Floats
) -> None:
    """Each of `values` goes in as a window's weight, and comes out as its probability."""
    n_levels = len(table)
    for group in range(len(paths)):
        p = repeat(uniform)
        for level in range(n_levels):
            path = (group * n_levels + level) * N_FIELDS * WIDTH
            slope = level * _KEPT * WIDTH
            n_seen = load(paths, path)
            sum_m = load(paths, path + 3 * WIDTH)
            sum_n = load(paths, path + 4 * WIDTH)
            m = load(paths, path + 5 * WIDTH)
            surplus = load(paths, path + 6 * WIDTH) - m
            freed = _by_kind(table, level, wide(3), n_seen)
            share = _by_kind(table, level, wide(4), n_seen)
            scale = if_less(_EMPTY, sum_n, 1.0 / (freed + sum_m + share * (sum_n - sum_m)), 0.0)
            kept = m + share * surplus
            for which in range(3):
                discount = _by_kind(table, level, which, n_seen)
                parts = load(paths, path + which * WIDTH)
                part = if_less(m, 1.0, m, 1.0)
                m = m - part
                kept = kept - discount * part
                freed = freed + discount * parts
                store(slopes, slope + which * WIDTH, (parts * p - part) * scale)
            passed = if_less(_EMPTY, sum_n, freed * scale, 1.0)
            deeper = kept * scale + passed * p
            deeper = if_less(deeper, _LEAST_PROBABILITY, _LEAST_PROBABILITY, deeper)
            store(slopes, slope + 3 * WIDTH, (p - deeper) * scale)
            store(slopes, slope + 4 * WIDTH, (surplus - deeper * (sum_n - sum_m)) * scale)
            store(slopes, slope + N_SUMS * WIDTH, passed)
            p = deeper
        pull = load(values, group * WIDTH) / p
        store(values, group * WIDTH, p)
        for level in range(n_levels - 1, -1, -1):
            slope = level * _KEPT * WIDTH
            n_seen = load(paths, (group * n_levels + level) * N_FIELDS * WIDTH)
            for kind in range(N_KINDS):
                here = if_less(_KIND_EDGES[kind], n_seen, pull, 0.0)
                here = if_less(_KIND_EDGES[kind + 1], n_seen, 0.0, here)
                for which in range(N_SUMS):
                    at = ((level * N_KINDS + kind) * N_SUMS + which) * WIDTH
                    store(gradient, at, load(gradient, at) + here * load(slopes, slope + which * WIDTH))
            pull = pull * load(slopes, slope + N_SUMS * WIDTH)
