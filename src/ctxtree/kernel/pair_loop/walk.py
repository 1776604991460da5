"""The pair loop: R at the root (see terms.py) for every pair from two blocks.

The two tries are walked together, depth first. Each shared node has a matrix with a row for each item of one
list and a column for each item of the other, which it folds into its parent's matrix when its children are
done. A node that is log-free in both blocks works with polynomials and products, any other in logarithms.
"""

from typing import Any

import numpy as np

from ctxtree._support.arrays import Codes, Floats, Indices, aligned_empty
from ctxtree._support.jit import ix, jit_bare, jit_part, wide
from ctxtree._support.simd import STACKED, WIDTH, keep_loops_rolled
from ctxtree.kernel.pair_loop.dense import DENSE_PLACES, FEWEST_ITEMS, TABLES, finish_dense, plan_dense
from ctxtree.kernel.pair_loop.low_rank import NO_FITS, LowRank
from ctxtree.kernel.pair_loop.packed import (
    PLACES,
    ROOM,
    Spans,
    are_short,
    fold_packed_cells,
    fold_packed_children,
    list_of,
    spans_of,
)
from ctxtree.kernel.pair_loop.polynomials import PriorTables
from ctxtree.kernel.pair_loop.sweeps import (
    FACTORS,
    INVERSES,
    NOTHING,
    SCRATCH_LINES,
    Matrix,
    Run,
    Side,
    Step,
    fill,
    log_free_sweep,
    logged_sweep,
    whole_vectors,
)
from ctxtree.kernel.pair_loop.terms import Settings, Terms

# What the walk keeps for each level.
_ROW_NODE, _COLUMN_NODE, _ROW_CHILD, _COLUMN_CHILD, _HAS_CHILDREN, _TOO_MANY, _N_FIELDS = range(7)
_flag: Any = np.bool_


def root_ratios(rows: Terms, columns: Terms, settings: Settings, depth: int) -> tuple[Floats, bool]:
    """The matrix of R, and whether it is given as logarithms.

    For a block against itself, only the values above the diagonal are right.
    """
    n_rows, n_columns = int(rows.first[1]), int(columns.first[1])
    stride = -(-n_columns // WIDTH) * WIDTH
    # Scratch, then a matrix for the cells of the current node, then one for each level.
    scratch = max(ROOM, SCRATCH_LINES * WIDTH * (max(n_rows, n_columns) // WIDTH + 1))
    size = -(-n_rows // STACKED) * STACKED * stride
    work = aligned_empty(scratch + (depth + 2) * size)
    work[:ROOM] = 1.0  # spare elements are computed too, and stray bits that read as subnormals would be slow
    stack, ones = np.zeros((depth + 1, _N_FIELDS), np.int64), np.zeros(depth + 2, np.int64)
    low = settings.low_rank if min(n_rows, n_columns) >= FEWEST_ITEMS else NO_FITS
    tables, places = (
        aligned_empty(TABLES * (low is not NO_FITS)),
        np.empty(max(PLACES, DENSE_PLACES), np.int32),
    )
    _walk(
        rows, columns, rows is columns, settings.prior, low, work, tables, places, stack, ones, scratch, size
    )
    ratios = work[scratch + size :][:size].reshape(-1, stride)[:n_rows, :n_columns]
    return ratios, not (rows.log_free[0] and columns.log_free[0])


@jit_part
def _run(terms: Terms, number: int, k: int, log_free: bool) -> Run:
    first, size = list_of(terms.first, number)
    return Run(first, size, k * (len(terms.mass) - WIDTH) + first, log_free)


@jit_part
def _matrix(x: Terms, s: int, y: Terms, t: int, offset: int) -> Matrix:
    n_columns = list_of(y.first, t)[1]
    return Matrix(offset, whole_vectors(n_columns), n_columns, x.log_free[ix(s)] and y.log_free[ix(t)])


@jit_part
def _clear(work: Floats, matrix: Matrix, n_rows: int, ones: Indices, number: int) -> None:
    """Log-free sweeps leave ones behind them. `ones[number]` is how much of this matrix holds them."""
    size, known = (n_rows + STACKED - 1 & -STACKED) * matrix.stride, ones[ix(number)] * matrix.log_free
    fill(work, matrix.offset + known, matrix.offset + size, 1.0 * matrix.log_free)
    ones[ix(number)] = max(known, size) * matrix.log_free


@jit_part
def _next_shared(x: Terms, y: Terms, spans: Spans, upper: bool) -> Spans:
    """From the next place where the symbols agree; i is -1 if there is none."""
    i, i_stop, j, j_stop = spans
    while i < i_stop and j < j_stop:
        left, right = x.symbol[ix(i)], y.symbol[ix(j)]
        if left == right and not (upper and list_of(x.first, i)[1] == 1):
            return Spans(i, i_stop, j, j_stop)
        i += left <= right
        j += left >= right
    return Spans(wide(-1), i_stop, j, j_stop)


@jit_part
def _sweep(
    x: Terms,
    i: int,
    x_log_free: bool,
    y: Terms,
    j: int,
    y_log_free: bool,
    k: int,
    prior: PriorTables,
    work: Floats,
    step: Step,
    into: Matrix,
) -> None:
    left, right = Side(x.above, x.mass, x.factor, x.split), Side(y.above, y.mass, y.factor, y.split)
    rows, columns = _run(x, i, k, x_log_free), _run(y, j, k, y_log_free)
    parameter = ix(k), ix(prior.parameters.shape[1] - 1 if step.of_node else x.symbol[ix(i)])
    if x_log_free and y_log_free:
        record, peak = prior.record_of[parameter], x.peak[ix(i)] + y.peak[ix(j)]
        log_free_sweep(left, rows, right, columns, work, step, into, prior.records, record, peak)
    else:
        logged_sweep(left, rows, right, columns, work, step, into, prior.parameters[parameter])


@jit_bare
def _walk(
    x: Terms,
    y: Terms,
    upper: bool,
    prior: PriorTables,
    low: LowRank,
    work: Floats,
    tables: Floats,
    places: Codes,
    stack: Indices,
    ones: Indices,
    cells: int,
    size: int,
) -> None:
    keep_loops_rolled()
    level, no, yes = wide(0), _flag(False), _flag(True)
    of_cell = Step(no, cells, cells, no, wide(NOTHING), yes, yes, upper)
    stack[0, _ROW_CHILD] = stack[0, _COLUMN_CHILD] = 1
    while level >= 0:
        frame = stack[ix(level)]
        s, t = frame[_ROW_NODE], frame[_COLUMN_NODE]
        own, n_rows = _matrix(x, s, y, t, cells + (level + 1) * size), list_of(x.first, s)[1]

        _, i_stop, _, j_stop = spans_of(x.child_start, s, y.child_start, t)
        rest = _next_shared(x, y, Spans(frame[_ROW_CHILD], i_stop, frame[_COLUMN_CHILD], j_stop), upper)
        if rest.i >= 0:
            if not frame[_HAS_CHILDREN]:
                _clear(work, own, n_rows, ones, level + 1)
                frame[_HAS_CHILDREN] = 1
            if own.log_free and not frame[_TOO_MANY] and are_short(x.first, y.first, rest):
                after = fold_packed_children(x, y, rest, upper, own, prior, work, places)
                if after[0] >= 0:
                    frame[_ROW_CHILD], frame[_COLUMN_CHILD] = after
                    continue
                frame[_TOO_MANY] = 1
            s, _, t, _ = rest
            frame[_ROW_CHILD], frame[_COLUMN_CHILD] = s + 1, t + 1
            level += 1
            frame = stack[ix(level)]
            frame[_ROW_NODE], frame[_COLUMN_NODE], frame[_HAS_CHILDREN], frame[_TOO_MANY] = s, t, 0, 0
            frame[_ROW_CHILD], frame[_COLUMN_CHILD] = x.child_start[ix(s)], y.child_start[ix(t)]
            continue

        above = stack[ix(level - (level > 0))]
        parent = _matrix(x, above[_ROW_NODE], y, above[_COLUMN_NODE], own.offset - size)
        of_cells, x_log_free, y_log_free = _matrix(x, s, y, t, cells), x.log_free[ix(s)], y.log_free[ix(t)]
        ones[ix(level + 1)] *= own.log_free
        plan = plan_dense(x, s, y, t, low, places)
        if own.log_free and plan.rank > 0:
            if not frame[_HAS_CHILDREN]:
                _clear(work, own, n_rows, ones, level + 1)
            finish_dense(x, s, y, t, upper, prior, low, plan, tables, places, work, own, parent)
            level -= 1
            continue
        for k in range(len(prior.parameters)):
            rest = _next_shared(x, y, spans_of(x.cell_start, s, y.cell_start, t), upper)
            cells_hold = wide(NOTHING)
            if rest.i >= 0:
                _clear(work, of_cells, n_rows, ones, wide(0))
                cells_hold = wide(FACTORS if own.log_free and are_short(x.first, y.first, rest) else INVERSES)
            if cells_hold == FACTORS:
                fold_packed_cells(x, y, rest, k, of_cells, prior, work, places)
            while cells_hold == INVERSES and rest.i >= 0:
                _sweep(x, rest.i, x_log_free, y, rest.j, y_log_free, k, prior, work, of_cell, of_cells)
                rest = _next_shared(x, y, Spans(rest.i + 1, rest.i_stop, rest.j + 1, rest.j_stop), upper)
            has_children, folds = frame[_HAS_CHILDREN] > 0, level > 0 and k == len(prior.parameters) - 1
            step = Step(yes, own.offset, cells, has_children, cells_hold, k == 0, folds, upper)
            _sweep(x, s, x_log_free, y, t, y_log_free, k, prior, work, step, parent)
        level -= 1
