"""The innermost loops: one shared node or cell, for every pair from its two lists.

Each takes a lane-full of columns at a time and runs down the rows, so that the columns' values and the
polynomial stay in registers. All matrices live in one array, `work`, and are known by their offsets. Their
rows are whole numbers of lanes, and what lands in the spare lanes is never used.
"""

from typing import NamedTuple

import numpy as np

from ctxtree.arrays import Codes, Floats
from ctxtree.jit import jit_part
from ctxtree.kernel.functions import log, log_rising, logaddexp
from ctxtree.kernel.lanes import WIDTH, Lanes, add_at, load, multiply_at, repeat, store
from ctxtree.kernel.polynomials import FIRST_COEFFICIENT, INVERSE, REACH, RECORD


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
def _polynomial(records: Floats, record: int, peak: float) -> _Polynomial:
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
def _over_rising(numerator: Lanes, t: Lanes, f: _Polynomial, records: Floats) -> Lanes:
    """numerator / g(t). Even and odd powers are summed apart, which halves the chain of waits."""
    s = t - f.middle
    z = s * s
    even, odd, at = repeat(f.lowest[6]), repeat(f.lowest[7]), f.stop
    if at > f.higher:
        high_even = high_odd = repeat(0.0)
        while at > f.higher:
            at -= 4
            high_even = ((high_even + records[np.uint64(at + 2)]) * z + records[np.uint64(at)]) * z
            high_odd = ((high_odd + records[np.uint64(at + 3)]) * z + records[np.uint64(at + 1)]) * z
        even, odd = even + high_even, odd + high_odd
    even = ((even * z + f.lowest[4]) * z + f.lowest[2]) * z + f.lowest[0]
    odd = ((odd * z + f.lowest[5]) * z + f.lowest[3]) * z + f.lowest[1]
    return ((odd * s + even) * t + 1.0) * (t * (numerator * f.inverse) + numerator)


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
    f = _polynomial(records, record, peak)
    for at in range(0, columns.size, WIDTH):
        q, g = load(y.mass, columns.first + at), load(y.factor, columns.factors + at)
        for row in range(rows.size):
            entry = np.uint64(rows.first + row)
            values = _over_rising(g, q + x.mass[entry], f, records) * x.factor[np.uint64(rows.factors + row)]
            _fold(work, into, x.above[entry], y.above, columns, at, values, True)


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


class NodeStep(NamedTuple):
    """One component's term at a node. `own` and `cells` are offsets of matrices with rows of `stride`."""

    own: int  # holds the product over children, then R so far
    cells: int
    stride: int
    has_children: bool
    has_cells: bool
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
    f = _polynomial(records, record, peak)
    for at in range(0, columns.size, WIDTH):
        q, v = load(y.mass, columns.first + at), load(y.split, columns.first + at)
        u = load(y.factor, columns.factors + at)
        for row in range(rows.size):
            entry, place = np.uint64(rows.first + row), row * step.stride + at
            leaf = _over_rising(u, q + x.mass[entry], f, records)
            if step.has_cells:
                leaf = leaf / load(work, step.cells + place)
            rest = v * x.split[entry] if step.first else load(work, step.own + place)
            if step.first and step.has_children:
                rest = rest * load(work, step.own + place)
            values = leaf * x.factor[np.uint64(rows.factors + row)] + rest
            if not step.folds:
                store(work, step.own + place, values)
            elif step.parent_tame:
                _fold(work, into, x.above[entry], y.above, columns, at, values, True)
            else:
                _fold(work, into, x.above[entry], y.above, columns, at, log(values), False)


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
            if step.has_cells:
                leaf = leaf + load(work, step.cells + place)
            rest = v + work[np.uint64(splits + row)] if step.first else load(work, step.own + place)
            if step.first and step.has_children:
                rest = rest + load(work, step.own + place)
            values = logaddexp(leaf, rest)
            if step.folds:
                _fold(work, into, x.above[entry], y.above, columns, at, values, False)
            else:
                store(work, step.own + place, values)
