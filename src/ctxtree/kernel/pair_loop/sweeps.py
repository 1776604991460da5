"""The innermost loops: one shared node or cell, for every pair from its two lists.

A sweep computes a few rows into scratch lines, and only then spreads them over the matrix above. Apart,
each of the two loops runs several turns at once; together, they would wait on each other.

All matrices live in one array, `work`, and are known by their offsets. Their rows are whole SIMD vectors,
and come in whole stacks. What lands in the spare room is never used.
"""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from ctxtree._support.arrays import Codes, Floats
from ctxtree._support.jit import ix, jit_apart, jit_part, wide
from ctxtree._support.simd import (
    STACKED,
    WIDTH,
    Vector,
    keep_loops_rolled,
    layers,
    load,
    load_rows,
    load_stack,
    repeat,
    store,
)
from ctxtree.kernel.pair_loop.log_functions import log, log_rising, logaddexp
from ctxtree.kernel.pair_loop.polynomials import over_rising, polynomial

SCRATCH_LINES = 5  # at the start of `work`, each as long as the longer list
# Sweeps leave the product of 1/h. Packed cells are few, and leave that of h, which saves dividing.
NOTHING, INVERSES, FACTORS = range(3)
flag = cast(Callable[[bool], bool], np.bool_)  # as `wide` does, this keeps a literal from compiling again


class Run(NamedTuple):
    """One list of entries, and where their factors for the current component start."""

    first: int
    size: int
    factors: int
    log_free: bool


class Side(NamedTuple):
    """What a sweep reads from one block."""

    above: Codes
    mass: Floats
    factor: Floats
    split: Floats


class Matrix(NamedTuple):
    """A node's matrix, with a row for each entry of one list and a column for each of the other."""

    offset: int
    stride: int
    n_columns: int
    log_free: bool


class Step(NamedTuple):
    """One component's term at a cell or a node. `node` and `cells` are offsets of a node's matrices."""

    of_node: bool
    node: int  # holds the product over children, then R so far
    cells: int
    has_children: bool
    cells_hold: int  # one of the three above
    first: bool
    folds: bool  # the values are complete after this step, and go into the matrix above
    upper: bool  # the two lists are one, and pairs below the diagonal are not needed


@jit_part
def whole_vectors(size: int) -> int:
    return (size + WIDTH - 1) & -WIDTH


@jit_part
def fill(work: Floats, start: int, stop: int, value: float) -> None:
    keep_loops_rolled()
    for at in range(start, stop, WIDTH):
        store(work, at, repeat(value))


@jit_part
def store_stack(work: Floats, at: int, stride: int, stack: Vector) -> None:
    for layer in layers(stack):
        store(work, at, layer)
        at += stride


@jit_part
def _take_stack(work: Floats, at: int, stride: int) -> Vector:
    """Read from a log-free matrix and leave ones, while its lines are in the cache, for the next node."""
    stack = load_stack(work, at, stride)
    for layer in range(STACKED):
        store(work, at + layer * stride, repeat(1.0))
    return stack


@jit_part
def fold_line(
    work: Floats, line: int, into: Matrix, row: int, above: Codes, columns: Run, start: int
) -> None:
    """Multiply, or add, one line's values from `start` into a row of the matrix above."""
    keep_loops_rolled()
    target = into.offset + row * into.stride
    if columns.size == into.n_columns:
        for at in range(start, columns.size, WIDTH):
            old = load(work, target + at)
            new = load(work, line + at)
            store(work, target + at, old * new if into.log_free else old + new)
    elif into.log_free:
        for at in range(start, columns.size):
            work[ix(target + above[ix(columns.first + at)])] *= work[ix(line + at)]
    else:
        for at in range(start, columns.size):
            work[ix(target + above[ix(columns.first + at)])] += work[ix(line + at)]


@jit_part
def _scatter_stack(
    work: Floats, stride: int, targets: tuple[int, int, int, int], above: Codes, columns: Run, start: int
) -> None:
    a, b, c, d = targets
    for at in range(start, columns.size):
        column = above[ix(columns.first + at)]
        first = work[ix(a + column)] * work[ix(at)]
        second = work[ix(b + column)] * work[ix(stride + at)]
        third = work[ix(c + column)] * work[ix(2 * stride + at)]
        fourth = work[ix(d + column)] * work[ix(3 * stride + at)]
        work[ix(a + column)] = first
        work[ix(b + column)] = second
        work[ix(c + column)] = third
        work[ix(d + column)] = fourth


@jit_apart
def log_free_sweep(
    x: Side,
    rows: Run,
    y: Side,
    columns: Run,
    work: Floats,
    step: Step,
    into: Matrix,
    records: Floats,
    record: int,
    peak: float,
) -> None:
    """A cell's 1/h or a node's term, by polynomials."""
    keep_loops_rolled()
    f = polynomial(records, record, peak)
    stride = whole_vectors(columns.size)
    for row in range(0, rows.size, STACKED):
        entry = rows.first + row
        start = row & -WIDTH if step.upper else 0
        p = load_rows(x.mass, entry)
        u = load_rows(x.factor, rows.factors + row)
        if step.of_node:
            node = step.node + row * stride
            cells = step.cells + row * stride
            v = load_rows(x.split, entry)
            for at in range(start, columns.size, WIDTH):
                t = load(y.mass, columns.first + at) + p
                leaf = over_rising(load(y.factor, columns.factors + at), t, f, records)
                if step.cells_hold == INVERSES:
                    leaf = leaf / _take_stack(work, cells + at, stride)
                elif step.cells_hold == FACTORS:
                    leaf = leaf * _take_stack(work, cells + at, stride)
                if not step.first:
                    rest = _take_stack(work, node + at, stride)
                elif step.has_children:
                    rest = load(y.split, columns.first + at) * v * _take_stack(work, node + at, stride)
                else:
                    rest = load(y.split, columns.first + at) * v
                store_stack(work, at if step.folds else node + at, stride, leaf * u + rest)
            for at in range(0, start, WIDTH):
                _take_stack(work, node + at, stride)
                _take_stack(work, cells + at, stride)
        else:
            for at in range(start, columns.size, WIDTH):
                t = load(y.mass, columns.first + at) + p
                values = over_rising(load(y.factor, columns.factors + at), t, f, records)
                store_stack(work, at, stride, values * u)
        if not step.folds:
            continue
        if into.log_free and columns.size < into.n_columns and row + STACKED <= rows.size:
            targets = (
                into.offset + x.above[ix(entry)] * into.stride,
                into.offset + x.above[ix(entry + 1)] * into.stride,
                into.offset + x.above[ix(entry + 2)] * into.stride,
                into.offset + x.above[ix(entry + 3)] * into.stride,
            )
            _scatter_stack(work, stride, targets, y.above, columns, start)
            continue
        for layer in range(min(STACKED, rows.size - row)):
            if not into.log_free:
                for at in range(layer * stride + start, (layer + 1) * stride, WIDTH):
                    store(work, at, log(load(work, at)))
            fold_line(work, layer * stride, into, x.above[ix(entry + layer)], y.above, columns, start)


@jit_part
def _copy_logs(work: Floats, line: int, values: Floats, first: int, run: Run) -> None:
    keep_loops_rolled()
    for at in range(0, run.size, WIDTH):
        stored = load(values, first + at)
        store(work, line + at, log(stored) if run.log_free else stored)


@jit_apart
def logged_sweep(
    x: Side, rows: Run, y: Side, columns: Run, work: Floats, step: Step, into: Matrix, b: float
) -> None:
    """A cell's log h, or the logarithm of a node's term."""
    keep_loops_rolled()
    stride = whole_vectors(columns.size)
    line = whole_vectors(max(rows.size, columns.size))
    row_factors = line
    column_factors = 2 * line
    row_splits = 3 * line
    column_splits = 4 * line
    for source in range(4 if step.of_node else 2):
        # In the order of the four lines above.
        side, run = (y, columns) if source % 2 else (x, rows)
        values, first = (side.factor, run.factors) if source < 2 else (side.split, run.first)
        _copy_logs(work, (source + 1) * line, values, first, run)
    for row in range(rows.size):
        entry = ix(rows.first + row)
        start = row & -WIDTH if step.upper else 0
        node = step.node + row * stride
        cells = step.cells + row * stride
        for at in range(start, columns.size, WIDTH):
            rising = log_rising(repeat(b), load(y.mass, columns.first + at) + x.mass[entry])
            store(work, at, rising - (load(work, column_factors + at) + work[ix(row_factors + row)]))
        for at in range(start, columns.size if step.of_node else 0, WIDTH):
            leaf = (repeat(0.0) if step.cells_hold == NOTHING else load(work, cells + at)) - load(work, at)
            if step.first:
                rest = load(work, column_splits + at) + work[ix(row_splits + row)]
                rest = rest + load(work, node + at) if step.has_children else rest
            else:
                rest = load(work, node + at)
            store(work, at if step.folds else node + at, logaddexp(leaf, rest))
        if step.folds:
            fold_line(work, wide(0), into, x.above[entry], y.above, columns, start)
