"""The pair loop: R at the root (see terms.py) for every pair from two blocks.

The two tries are walked together, depth first. Each shared node has a matrix with a row for each item of one
list and a column for each item of the other, which it folds into its parent's matrix when its children are
done. A node that is tame in both blocks works with polynomials and products, any other in logarithms.
"""

from typing import Any

import numpy as np

from ctxtree.arrays import Codes, Floats, Indices
from ctxtree.jit import jit_bare, jit_part
from ctxtree.kernel.packed import ROOM, VISIT_FIELDS, VISITS, Spans, are_short, fold_packed, spans_of
from ctxtree.kernel.polynomials import PriorTables
from ctxtree.kernel.sweeps import (
    FACTORS,
    INVERSES,
    NOTHING,
    Matrix,
    NodeStep,
    Run,
    Side,
    logged_cell,
    logged_node,
    tame_cell,
    tame_node,
)
from ctxtree.kernel.terms import Terms
from ctxtree.lanes import STACKED, WIDTH, repeat, store

# What the walk keeps for each level.
_ROW_NODE, _COLUMN_NODE, _ROW_CHILD, _COLUMN_CHILD, _HAS_CHILDREN, _TOO_MANY, _N_FIELDS = range(7)
# Numba compiles a part again for each literal and each width of integer, unless they are cast.
_wide: Any = np.int64
_flag: Any = np.bool_


def root_ratios(rows: Terms, columns: Terms, prior: PriorTables, depth: int) -> tuple[Floats, bool]:
    """The matrix of R, and whether it is given as logarithms."""
    n_rows, n_columns = int(rows.nodes.first[1]), int(columns.nodes.first[1])
    stride = -(-n_columns // WIDTH) * WIDTH
    # Scratch, then a matrix for the cells of the current node, then one for each level.
    scratch, size = max(ROOM, 2 * WIDTH * (n_rows // WIDTH + 2)), -(-n_rows // STACKED) * STACKED * stride
    work = np.empty(scratch + (depth + 2) * size + WIDTH)
    work = work[-work.ctypes.data // 8 % WIDTH :]  # on a cache line's boundary
    work[:ROOM] = 1.0  # spare lanes are computed too, and stray bits that read as subnormals would be slow
    stack = np.zeros((depth + 1, _N_FIELDS), np.int64)
    can_pack = len(prior.parameters) == 1 and np.ptp(prior.parameters[0, :-1]) == 0
    visits = np.empty((VISITS * can_pack, VISIT_FIELDS), np.int64)
    _walk(rows, columns, prior, work, stack, visits, scratch, size)
    ratios = work[scratch + size :][:size].reshape(-1, stride)[:n_rows, :n_columns]
    return ratios, not (rows.tame[0] and columns.tame[0])


@jit_part
def _run(first: Indices, at: int, component_start: int, tame: bool) -> Run:
    start = first[np.uint64(at)]
    return Run(start, first[np.uint64(at + 1)] - start, component_start + start, tame)


@jit_part
def _matrix(rows: Run, columns: Run, offset: int) -> Matrix:
    stride = (columns.size + WIDTH - 1) & -WIDTH
    return Matrix(offset - rows.first * stride - columns.first, stride, columns.first, columns.size)


@jit_part
def _clear(work: Floats, offset: int, size: int, tame: bool) -> None:
    neutral = repeat(1.0 if tame else 0.0)
    for at in range(offset, offset + size, WIDTH):
        store(work, at, neutral)


@jit_part
def _next_shared(left: Codes, i: int, i_stop: int, right: Codes, j: int, j_stop: int) -> tuple[int, int]:
    """The next places where two sorted lists agree; i is -1 if there are none."""
    while i < i_stop and j < j_stop:
        difference = left[np.uint64(i)] - right[np.uint64(j)]
        if difference == 0:
            return i, j
        i += difference < 0
        j += difference > 0
    return -1, j


@jit_bare
def _walk(
    x: Terms,
    y: Terms,
    prior: PriorTables,
    work: Floats,
    stack: Indices,
    visits: Indices,
    cells: int,
    size: int,
) -> None:
    x_nodes = Side(x.nodes.above, x.nodes.mass, x.nodes.factor, x.split)
    y_nodes = Side(y.nodes.above, y.nodes.mass, y.nodes.factor, y.split)
    x_cells = Side(x.cells.above, x.cells.mass, x.cells.factor, x.split)
    y_cells = Side(y.cells.above, y.cells.mass, y.cells.factor, y.split)
    n_components, summed = len(prior.parameters), np.uint64(prior.parameters.shape[1] - 1)
    level = 0
    stack[0, _ROW_CHILD] = stack[0, _COLUMN_CHILD] = 1
    while level >= 0:
        frame, own = stack[np.uint64(level)], cells + (level + 1) * size
        s, t = frame[_ROW_NODE], frame[_COLUMN_NODE]
        x_tame, y_tame = x.tame[np.uint64(s)], y.tame[np.uint64(t)]
        rows, columns = _run(x.nodes.first, s, 0, x_tame), _run(y.nodes.first, t, 0, y_tame)
        tame, of_cells = x_tame and y_tame, _matrix(rows, columns, cells)
        packs = tame and len(visits) > 0

        _, i_stop, _, j_stop = spans_of(x.child_start, s, y.child_start, t)
        i, j = _next_shared(x.symbol, frame[_ROW_CHILD], i_stop, y.symbol, frame[_COLUMN_CHILD], j_stop)
        if i >= 0:
            if not frame[_HAS_CHILDREN]:
                _clear(work, own, (rows.size + STACKED - 1 & -STACKED) * of_cells.stride, tame)
                frame[_HAS_CHILDREN] = 1
            rest = Spans(i, i_stop, j, j_stop)
            if packs and not frame[_TOO_MANY] and are_short(x.nodes.first, y.nodes.first, rest):
                into = _matrix(rows, columns, own)
                after = fold_packed(x, y, rest, _flag(False), into, prior, work, visits)
                if after[0] >= 0:
                    frame[_ROW_CHILD], frame[_COLUMN_CHILD] = after
                    continue
                frame[_TOO_MANY] = 1
            frame[_ROW_CHILD], frame[_COLUMN_CHILD] = i + 1, j + 1
            level += 1
            frame = stack[np.uint64(level)]
            frame[_ROW_NODE], frame[_COLUMN_NODE], frame[_HAS_CHILDREN], frame[_TOO_MANY] = i, j, 0, 0
            frame[_ROW_CHILD], frame[_COLUMN_CHILD] = x.child_start[np.uint64(i)], y.child_start[np.uint64(j)]
            continue

        above = stack[np.uint64(level - (level > 0))]
        s_up, t_up = above[_ROW_NODE], above[_COLUMN_NODE]
        parent_tame = x.tame[np.uint64(s_up)] and y.tame[np.uint64(t_up)]
        parent = _matrix(
            _run(x.nodes.first, s_up, 0, x_tame), _run(y.nodes.first, t_up, 0, y_tame), own - size
        )
        for k in range(n_components):
            parameters, record_of = prior.parameters[np.uint64(k)], prior.record_of[np.uint64(k)]
            i, i_stop, j, j_stop = spans_of(x.cell_start, s, y.cell_start, t)
            cells_hold = _wide(NOTHING)
            while True:
                i, j = _next_shared(x.cell_symbol, i, i_stop, y.cell_symbol, j, j_stop)
                if i < 0:
                    break
                if cells_hold == NOTHING:
                    _clear(work, cells, (rows.size + STACKED - 1 & -STACKED) * of_cells.stride, tame)
                    cells_hold = _wide(INVERSES)
                    rest = Spans(i, i_stop, j, j_stop)
                    short = packs and are_short(x.cells.first, y.cells.first, rest)
                    if short and fold_packed(x, y, rest, _flag(True), of_cells, prior, work, visits)[0] >= 0:
                        cells_hold = _wide(FACTORS)
                        break
                symbol = np.uint64(x.cell_symbol[np.uint64(i)])
                left = _run(x.cells.first, i, k * (len(x.cells.mass) - WIDTH), x_tame)
                right = _run(y.cells.first, j, k * (len(y.cells.mass) - WIDTH), y_tame)
                if tame:
                    record, peak = record_of[symbol], x.cells.peak[np.uint64(i)] + y.cells.peak[np.uint64(j)]
                    tame_cell(x_cells, left, y_cells, right, work, of_cells, prior.records, record, peak)
                else:
                    logged_cell(x_cells, left, y_cells, right, work, of_cells, parameters[symbol])
                i, j = i + 1, j + 1

            left = _run(x.nodes.first, s, k * (len(x.nodes.mass) - WIDTH), x_tame)
            right = _run(y.nodes.first, t, k * (len(y.nodes.mass) - WIDTH), y_tame)
            has_children, folds = frame[_HAS_CHILDREN] > 0, level > 0 and k == n_components - 1
            step = NodeStep(own, cells, of_cells.stride, has_children, cells_hold, k == 0, folds, parent_tame)
            if tame:
                record, peak = record_of[summed], x.nodes.peak[np.uint64(s)] + y.nodes.peak[np.uint64(t)]
                tame_node(x_nodes, left, y_nodes, right, work, step, parent, prior.records, record, peak)
            else:
                logged_node(x_nodes, left, y_nodes, right, work, step, parent, parameters[summed])
        level -= 1
