"""The innermost loops: one shared node or cell, for every pair from its two lists.

Each takes a lane-full of columns at a time and runs down the rows, so that the columns' values and the
polynomial stay in registers. All matrices live in one array, `work`, and are known by their offsets. Their
rows are whole numbers of lanes, and come in whole stacks. What lands in the spare room is never used.
"""

from typing import NamedTuple

import numpy as np

from ctxtree.arrays import Codes, Floats
from ctxtree.jit import jit_part
from ctxtree.kernel.functions import log, log_rising, logaddexp
from ctxtree.kernel.polynomials import FIRST_COEFFICIENT, INVERSE, REACH, RECORD
from ctxtree.lanes import (
    STACKED,
    WIDTH,
    Lanes,
    add_at,
    layers,
    load,
    load_rows,
    load_stack,
    multiply_at,
    repeat,
    store,
)


class Run(NamedTuple):
    """One list of entries, and the same stretch of their factors for the current component."""

    first: int
    size: int
    factors: int
    tame: bool


class Matrix(NamedTuple):
    """A node's matrix. The pair of entries (i, j) is at `origin + i·stride + j`."""

    origin: int
    stride: int
    first_column: int
    n_columns: int


class Side(NamedTuple):
    """What a sweep reads from one block."""

    above: Codes
    mass: Floats
    factor: Floats
    split: Floats


class _Polynomial(NamedTuple):
    middle: float
    inverse: float
    lowest: tuple[float, float, float, float, float, float, float, float]
    higher: int
    stop: int


@jit_part
def polynomial(records: Floats, record: int, peak: float) -> _Polynomial:
    """The shortest of a parameter's polynomials that reaches `peak`."""
    n_higher = 0
    while records[np.uint64(record + REACH)] < peak:
        record, n_higher = record + RECORD, n_higher + 4
    c = record + FIRST_COEFFICIENT
    lowest = (
        records[np.uint64(c)],
        records[np.uint64(c + 1)],
        records[np.uint64(c + 2)],
        records[np.uint64(c + 3)],
        records[np.uint64(c + 4)],
        records[np.uint64(c + 5)],
        records[np.uint64(c + 6)],
        records[np.uint64(c + 7)],
    )
    middle, inverse = records[np.uint64(record + REACH)] * 0.5, records[np.uint64(record + INVERSE)]
    return _Polynomial(middle, inverse, lowest, c + 8, c + 8 + n_higher)


@jit_part
def over_rising(numerator: Lanes, t: Lanes, f: _Polynomial, records: Floats) -> Lanes:
    """numerator / g(t), for lanes or a stack of them."""
    s = t - f.middle
    c = f.lowest
    if f.stop > f.higher:
        value = s * records[np.uint64(f.stop - 1)] + records[np.uint64(f.stop - 2)]
        for at in range(f.stop - 3, f.higher, -2):
            value = (value * s + records[np.uint64(at)]) * s + records[np.uint64(at - 1)]
        value = (value * s + c[7]) * s + c[6]
    else:
        value = s * c[7] + c[6]
    value = (((((value * s + c[5]) * s + c[4]) * s + c[3]) * s + c[2]) * s + c[1]) * s + c[0]
    return (value * t + 1.0) * (t * (numerator * f.inverse) + numerator)


@jit_part
def _fold(
    work: Floats, into: Matrix, row: int, above: Codes, columns: Run, at: int, values: Lanes, tame: bool
) -> None:
    """Multiply, or add, the values of the columns from `at` into a row of the matrix above."""
    target = into.origin + row * into.stride
    if columns.size == into.n_columns:
        target += into.first_column + at
        old = load(work, target)
        store(work, target, old * values if tame else old + values)
    elif tame:
        multiply_at(work, target, above, columns.first + at, columns.size - at, values)
    else:
        add_at(work, target, above, columns.first + at, columns.size - at, values)


@jit_part
def _fold_stack(
    work: Floats,
    into: Matrix,
    x_above: Codes,
    rows: Run,
    row: int,
    y_above: Codes,
    columns: Run,
    at: int,
    stack: Lanes,
) -> None:
    """Multiply in the rows from `row`, as many as there are."""
    first, second, third, fourth = layers(stack)
    entry = rows.first + row
    if row + STACKED <= rows.size:
        a, b = x_above[np.uint64(entry)], x_above[np.uint64(entry + 1)]
        c, d = x_above[np.uint64(entry + 2)], x_above[np.uint64(entry + 3)]
        _fold(work, into, a, y_above, columns, at, first, True)
        _fold(work, into, b, y_above, columns, at, second, True)
        _fold(work, into, c, y_above, columns, at, third, True)
        _fold(work, into, d, y_above, columns, at, fourth, True)
    else:
        store(work, 0, first)
        store(work, WIDTH, second)
        store(work, 2 * WIDTH, third)
        store(work, 3 * WIDTH, fourth)
        for layer in range(rows.size - row):
            values = load(work, layer * WIDTH)
            _fold(work, into, x_above[np.uint64(entry + layer)], y_above, columns, at, values, True)


@jit_part
def _logs(values: Floats, at: int, tame: bool) -> Lanes:
    stored = load(values, at)
    return log(stored) if tame else stored


@jit_part
def tame_cell(
    x: Side,
    rows: Run,
    y: Side,
    columns: Run,
    work: Floats,
    into: Matrix,
    records: Floats,
    record: int,
    peak: float,
) -> None:
    """Multiply 1/h into the node's matrix."""
    f = polynomial(records, record, peak)
    for at in range(0, columns.size, WIDTH):
        q, g = load(y.mass, columns.first + at), load(y.factor, columns.factors + at)
        for row in range(0, rows.size, STACKED):
            values = over_rising(g, q + load_rows(x.mass, rows.first + row), f, records)
            values = values * load_rows(x.factor, rows.factors + row)
            _fold_stack(work, into, x.above, rows, row, y.above, columns, at, values)


@jit_part
def logged_cell(x: Side, rows: Run, y: Side, columns: Run, work: Floats, into: Matrix, b: float) -> None:
    """Add log h into the node's matrix. The start of `work` is scratch."""
    for at in range(0, rows.size, WIDTH):
        store(work, at, _logs(x.factor, rows.factors + at, rows.tame))
    for at in range(0, columns.size, WIDTH):
        q, g = load(y.mass, columns.first + at), _logs(y.factor, columns.factors + at, columns.tame)
        for row in range(rows.size):
            entry = np.uint64(rows.first + row)
            values = log_rising(repeat(b), q + x.mass[entry]) - (g + work[np.uint64(row)])
            _fold(work, into, x.above[entry], y.above, columns, at, values, False)


# Sweeps leave the product of 1/h. Packed cells are few, and leave that of h, which saves dividing.
NOTHING, INVERSES, FACTORS = range(3)


class NodeStep(NamedTuple):
    """One component's term at a node. `own` and `cells` are offsets of matrices with rows of `stride`."""

    own: int  # holds the product over children, then R so far
    cells: int
    stride: int
    has_children: bool
    cells_hold: int  # one of the three above
    first: bool
    folds: bool  # R is complete after this step, and goes into the parent
    parent_tame: bool


@jit_part
def tame_node(
    x: Side,
    rows: Run,
    y: Side,
    columns: Run,
    work: Floats,
    step: NodeStep,
    into: Matrix,
    records: Floats,
    record: int,
    peak: float,
) -> None:
    f = polynomial(records, record, peak)
    for at in range(0, columns.size, WIDTH):
        q, v = load(y.mass, columns.first + at), load(y.split, columns.first + at)
        u = load(y.factor, columns.factors + at)
        for row in range(0, rows.size, STACKED):
            place = row * step.stride + at
            leaf = over_rising(u, q + load_rows(x.mass, rows.first + row), f, records)
            if step.cells_hold == INVERSES:
                leaf = leaf / load_stack(work, step.cells + place, step.stride)
            elif step.cells_hold == FACTORS:
                leaf = leaf * load_stack(work, step.cells + place, step.stride)
            rest = v * load_rows(x.split, rows.first + row)
            if not step.first:
                rest = load_stack(work, step.own + place, step.stride)
            elif step.has_children:
                rest = rest * load_stack(work, step.own + place, step.stride)
            values = leaf * load_rows(x.factor, rows.factors + row) + rest
            if step.folds and step.parent_tame:
                _fold_stack(work, into, x.above, rows, row, y.above, columns, at, values)
            else:
                for layer in layers(values):
                    store(work, step.own + place, layer)
                    place += step.stride
        if step.folds and not step.parent_tame:
            for row in range(rows.size):
                logs = log(load(work, step.own + row * step.stride + at))
                _fold(work, into, x.above[np.uint64(rows.first + row)], y.above, columns, at, logs, False)


@jit_part
def logged_node(
    x: Side, rows: Run, y: Side, columns: Run, work: Floats, step: NodeStep, into: Matrix, b: float
) -> None:
    splits = rows.size + WIDTH
    for at in range(0, rows.size, WIDTH):
        store(work, at, _logs(x.factor, rows.factors + at, rows.tame))
        store(work, splits + at, _logs(x.split, rows.first + at, rows.tame))
    for at in range(0, columns.size, WIDTH):
        q, v = load(y.mass, columns.first + at), _logs(y.split, columns.first + at, columns.tame)
        u = _logs(y.factor, columns.factors + at, columns.tame)
        for row in range(rows.size):
            entry, place = np.uint64(rows.first + row), row * step.stride + at
            leaf = u + work[np.uint64(row)] - log_rising(repeat(b), q + x.mass[entry])
            if step.cells_hold != NOTHING:
                leaf = leaf + load(work, step.cells + place)
            rest = v + work[np.uint64(splits + row)] if step.first else load(work, step.own + place)
            if step.first and step.has_children:
                rest = rest + load(work, step.own + place)
            values = logaddexp(leaf, rest)
            if step.folds:
                _fold(work, into, x.above[entry], y.above, columns, at, values, False)
            else:
                store(work, step.own + place, values)
