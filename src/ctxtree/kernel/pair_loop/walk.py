"""The pair loop: R at the root (see terms.py) for every pair from two blocks.

The two tries are walked together, depth first. Each shared node has a matrix with a row for each item of one
list and a column for each item of the other, which it folds into its parent's matrix when its children are
done. A node that is log-free in both blocks works with polynomials and products, any other in logarithms.
"""

import math

import numpy as np

from ctxtree._support.arrays import Codes, Floats, Indices, aligned_empty
from ctxtree._support.jit import ix, jit_bare, jit_part, wide
from ctxtree._support.simd import STACKED, WIDTH, keep_loops_rolled
from ctxtree.kernel.pair_loop.dense import finish_dense
from ctxtree.kernel.pair_loop.dense_tables import DENSE_PLACES, FEWEST_ITEMS, TABLES, plan_dense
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
    flag,
    log_free_sweep,
    logged_sweep,
    whole_vectors,
)
from ctxtree.kernel.pair_loop.terms import Settings, Terms

# What the walk keeps for each depth.
_ROW_NODE, _COLUMN_NODE, _ROW_CHILD, _COLUMN_CHILD, _HAS_CHILDREN, _TOO_MANY, _N_FIELDS = range(7)


def root_ratios(rows: Terms, columns: Terms, settings: Settings, depth: int) -> tuple[Floats, bool]:
    """The matrix of R, and whether it is given as logarithms.

    For a block against itself, only the values above the diagonal are right.
    """
    n_rows = int(rows.first[1])
    n_columns = int(columns.first[1])
    stride = math.ceil(n_columns / WIDTH) * WIDTH
    # Scratch, then a matrix for the cells of the current node, then one for each depth.
    scratch = max(ROOM, SCRATCH_LINES * WIDTH * (max(n_rows, n_columns) // WIDTH + 1))
    size = math.ceil(n_rows / STACKED) * STACKED * stride
    work = aligned_empty(scratch + (depth + 2) * size)
    work[:ROOM] = 1.0  # spare elements are computed too, and stray bits that read as subnormals would be slow
    stack = np.zeros((depth + 1, _N_FIELDS), np.int64)
    ones = np.zeros(depth + 2, np.int64)
    low = settings.low_rank if min(n_rows, n_columns) >= FEWEST_ITEMS else NO_FITS
    tables = aligned_empty(0 if low is NO_FITS else TABLES)
    places = np.empty(max(PLACES, DENSE_PLACES), np.int32)
    upper = rows is columns
    _walk(rows, columns, upper, settings.prior, low, work, tables, places, stack, ones, scratch, size)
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
    # Any other matrix holds logarithms: it is filled with zeros, and nothing of it is known.
    size = (n_rows + STACKED - 1 & -STACKED) * matrix.stride
    known = ones[ix(number)] * matrix.log_free
    fill(work, matrix.offset + known, matrix.offset + size, 1.0 * matrix.log_free)
    ones[ix(number)] = max(known, size) * matrix.log_free


@jit_part
def _next_shared(x: Terms, y: Terms, spans: Spans, upper: bool) -> Spans:
    """From the next place where the symbols agree; i is -1 if there is none."""
    i, i_stop, j, j_stop = spans
    while i < i_stop and j < j_stop:
        left = x.symbol[ix(i)]
        right = y.symbol[ix(j)]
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
    left = Side(x.above, x.mass, x.factor, x.split)
    right = Side(y.above, y.mass, y.factor, y.split)
    rows = _run(x, i, k, x_log_free)
    columns = _run(y, j, k, y_log_free)
    parameter = ix(k), ix(prior.parameters.shape[1] - 1 if step.of_node else x.symbol[ix(i)])
    if x_log_free and y_log_free:
        record = prior.record_of[parameter]
        peak = x.peak[ix(i)] + y.peak[ix(j)]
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
    depth = wide(0)
    no = flag(False)
    yes = flag(True)
    of_cell = Step(no, cells, cells, no, wide(NOTHING), yes, yes, upper)
    stack[0, _ROW_CHILD] = stack[0, _COLUMN_CHILD] = 1
    while depth >= 0:
        frame = stack[ix(depth)]
        s = frame[_ROW_NODE]
        t = frame[_COLUMN_NODE]
        node = _matrix(x, s, y, t, cells + (depth + 1) * size)
        n_rows = list_of(x.first, s)[1]

        # Take the next shared children: many at once if their lists are short, or else go down into one.
        _, i_stop, _, j_stop = spans_of(x.child_start, s, y.child_start, t)
        rest = _next_shared(x, y, Spans(frame[_ROW_CHILD], i_stop, frame[_COLUMN_CHILD], j_stop), upper)
        if rest.i >= 0:
            if not frame[_HAS_CHILDREN]:
                _clear(work, node, n_rows, ones, depth + 1)
                frame[_HAS_CHILDREN] = 1
            if node.log_free and not frame[_TOO_MANY] and are_short(x.first, y.first, rest):
                after = fold_packed_children(x, y, rest, upper, node, prior, work, places)
                if after[0] >= 0:
                    frame[_ROW_CHILD], frame[_COLUMN_CHILD] = after
                    continue
                frame[_TOO_MANY] = 1
            s, _, t, _ = rest
            frame[_ROW_CHILD] = s + 1
            frame[_COLUMN_CHILD] = t + 1
            depth += 1
            frame = stack[ix(depth)]
            frame[_ROW_NODE] = s
            frame[_COLUMN_NODE] = t
            frame[_HAS_CHILDREN] = 0
            frame[_TOO_MANY] = 0
            frame[_ROW_CHILD] = x.child_start[ix(s)]
            frame[_COLUMN_CHILD] = y.child_start[ix(t)]
            continue

        # The children are done. Add the node's term, and fold it into its parent.
        above = stack[ix(depth - (depth > 0))]  # the root stands in for its parent
        parent = _matrix(x, above[_ROW_NODE], y, above[_COLUMN_NODE], node.offset - size)
        of_cells = _matrix(x, s, y, t, cells)
        x_log_free = x.log_free[ix(s)]
        y_log_free = y.log_free[ix(t)]
        ones[ix(depth + 1)] *= node.log_free
        plan = plan_dense(x, s, y, t, low, places)
        if node.log_free and plan.rank > 0:
            if not frame[_HAS_CHILDREN]:
                _clear(work, node, n_rows, ones, depth + 1)
            finish_dense(x, s, y, t, upper, prior, low, plan, tables, places, work, node, parent)
            depth -= 1
            continue
        for k in range(len(prior.parameters)):
            rest = _next_shared(x, y, spans_of(x.cell_start, s, y.cell_start, t), upper)
            cells_hold = wide(NOTHING)
            if rest.i >= 0:
                _clear(work, of_cells, n_rows, ones, wide(0))
                cells_hold = wide(
                    FACTORS if node.log_free and are_short(x.first, y.first, rest) else INVERSES
                )
            if cells_hold == FACTORS:
                fold_packed_cells(x, y, rest, upper, k, of_cells, prior, work, places)
            while cells_hold == INVERSES and rest.i >= 0:
                _sweep(x, rest.i, x_log_free, y, rest.j, y_log_free, k, prior, work, of_cell, of_cells)
                rest = _next_shared(x, y, Spans(rest.i + 1, rest.i_stop, rest.j + 1, rest.j_stop), upper)
            has_children = frame[_HAS_CHILDREN] > 0
            folds = depth > 0 and k == len(prior.parameters) - 1
            step = Step(yes, node.offset, cells, has_children, cells_hold, k == 0, folds, upper)
            _sweep(x, s, x_log_free, y, t, y_log_free, k, prior, work, step, parent)
        depth -= 1
