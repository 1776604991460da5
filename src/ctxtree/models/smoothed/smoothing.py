"""Compiled loops of hierarchical smoothing. docs/methods/models.md gives the formula.

A cell has two counts: n, of the windows through it, and m, to which each child gives min(1, its own m); at
a leaf m = n. A node has five sums over its cells: the parts of m in [0, 1], [1, 2] and [2, 3], then m and n.
A path holds, for each level of a window, those five sums and then the m and n of its target.
`table[level, kind]` holds a discount for each of the three parts, the concentration, and the share of n - m
that counts. A node's kind follows from how many symbols it has seen.
"""

import numpy as np

from ctxtree._support.arrays import Codes, Floats, Indices
from ctxtree._support.jit import ix, jit_bare, jit_part
from ctxtree._support.simd import prefetch
from ctxtree.counting.counts import ContextCounts

N_KINDS = 4
KIND_BOUNDS = (1.5, 2.5, 5.5)  # the kinds are one symbol seen, two, three to five, and more
N_SUMS = 5
N_FIELDS = N_SUMS + 2  # of a path at one level
_AHEAD = 16  # windows between a prefetch and its use


@jit_part
def _part(m: float, which: int) -> float:
    """The part of m between `which` and `which + 1`."""
    return min(max(m - which, 0.0), 1.0)


@jit_part
def _kind(n_seen: float) -> int:
    """Sums of flags need no branches."""
    return (n_seen > KIND_BOUNDS[0]) + (n_seen > KIND_BOUNDS[1]) + (n_seen > KIND_BOUNDS[2])


def summary_of(counts: ContextCounts) -> tuple[Floats, Floats]:
    """m for each cell, and the sums of each node."""
    m = np.zeros(len(counts.cell_count))
    sums = np.zeros((counts.n_nodes, N_SUMS))
    _summarise(counts.child_start, counts.cell_start, counts.cell_parent, counts.cell_count, m, sums)
    return m, sums


@jit_bare
def _summarise(
    child_start: Codes, cell_start: Codes, cell_parent: Codes, cell_count: Floats, m: Floats, sums: Floats
) -> None:
    for node in range(len(sums) - 1, -1, -1):
        for cell in range(cell_start[node], cell_start[node + 1]):
            if child_start[node] == child_start[node + 1]:
                m[cell] = cell_count[cell]
            for which in range(3):
                sums[node, which] += _part(m[cell], which)
            sums[node, 3] += m[cell]
            sums[node, 4] += cell_count[cell]
            if node > 0:
                m[cell_parent[cell]] += min(m[cell], 1.0)


@jit_bare
def trace_paths(
    cells: Codes,
    nodes: Codes,
    level_start: Indices,
    parent: Codes,
    cell_parent: Codes,
    n: Floats,
    m: Floats,
    sums: Floats,
    learn: bool,
    changes: Floats,
    paths: Floats,
) -> None:
    """The path of each deepest cell: before it is added to the counts if `learn`, else with it left out.

    All windows climb a level together, so that their memory can be asked for long before it is needed.
    `cells` and `nodes` are used up, and `changes` is scratch: to a window's n, and to its m at this level.
    """
    for window in range(len(cells)):
        changes[window, 0] = changes[window, 1] = 1.0 if learn else -min(n[cells[window]], 1.0)
    for level in range(len(level_start) - 2, -1, -1):
        for window in range(len(cells)):
            later = ix(min(window + _AHEAD, len(cells) - 1))
            _look_ahead(cells[later], nodes[later], parent, cell_parent, n, m, sums)
            cell = ix(cells[window])
            node = ix(nodes[window])
            path = paths[window, level]
            if nodes[window] < level_start[level]:
                path[:] = 0.0
                continue
            step = changes[window, 0]
            change = changes[window, 1]
            old = m[cell]
            new = old + change
            node_sums = sums[node]
            first = _part(new, 0) - _part(old, 0)
            shifts = first, _part(new, 1) - _part(old, 1), _part(new, 2) - _part(old, 2), change, step
            if learn:
                for which in range(N_SUMS):
                    path[which] = node_sums[which]
                    node_sums[which] += shifts[which]
                path[N_SUMS] = old
                path[N_SUMS + 1] = n[cell]
                m[cell] = new
                n[cell] = n[cell] + step
            else:
                for which in range(N_SUMS):
                    path[which] = node_sums[which] + shifts[which]
                path[N_SUMS] = new
                path[N_SUMS + 1] = n[cell] + step
            cells[window] = cell_parent[cell]
            nodes[window] = parent[node]
            changes[window, 1] = first


@jit_part
def _look_ahead(
    cell: int, node: int, parent: Codes, cell_parent: Codes, n: Floats, m: Floats, sums: Floats
) -> None:
    prefetch(cell_parent, cell)
    prefetch(n, cell)
    prefetch(m, cell)
    prefetch(parent, node)
    prefetch(sums, node * N_SUMS)
    prefetch(sums, node * N_SUMS + N_SUMS - 1)


def interpolate(counts: ContextCounts, table: Floats) -> tuple[Floats, Floats]:
    """The probability of each cell, and the factor by which each node scales its parent's other symbols."""
    probability = np.empty(len(counts.cell_count))
    passed = np.ones(counts.n_nodes)
    links = counts.level_start, counts.cell_start, counts.cell_parent
    _interpolate(*links, counts.cell_count, *summary_of(counts), table, counts.n_symbols, probability, passed)
    return probability, passed


@jit_bare
def _interpolate(
    level_start: Indices,
    cell_start: Codes,
    cell_parent: Codes,
    n: Floats,
    m: Floats,
    sums: Floats,
    table: Floats,
    n_symbols: int,
    probability: Floats,
    passed: Floats,
) -> None:
    for level in range(len(level_start) - 1):
        for node in range(level_start[level], level_start[level + 1]):
            if cell_start[node] == cell_start[node + 1]:
                continue
            kind = _kind(sums[node, 0])
            freed = table[level, kind, 3]
            share = table[level, kind, 4]
            scale = 1.0 / (freed + sums[node, 3] + share * (sums[node, 4] - sums[node, 3]))
            for which in range(3):
                freed += table[level, kind, which] * sums[node, which]
            passed[node] = freed * scale
            for cell in range(cell_start[node], cell_start[node + 1]):
                kept = m[cell] + share * (n[cell] - m[cell])
                for which in range(3):
                    kept -= table[level, kind, which] * _part(m[cell], which)
                above = probability[cell_parent[cell]] if node > 0 else 1.0 / n_symbols
                probability[cell] = kept * scale + passed[node] * above
