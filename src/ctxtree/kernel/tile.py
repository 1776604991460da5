"""The pair loop: R at the root (see terms.py) for every pair from two blocks.

The two tries are walked together, depth first. Each shared node has a matrix with a row for each item of one
list and a column for each item of the other, which it folds into its parent's matrix when its children are
done. A node that is tame in both blocks works with polynomials and products, any other in logarithms.

All matrices live in one array, `work`, and are known by their offsets. Rows are whole numbers of lanes, and
what lands in the spare lanes is never used.
"""

from typing import NamedTuple

import numpy as np

from ctxtree.arrays import Codes, Floats, Indices
from ctxtree.jit import jit_bare
from ctxtree.kernel.functions import log, log_rising, logaddexp
from ctxtree.kernel.lanes import WIDTH, Lanes, load, repeat, store
from ctxtree.kernel.polynomials import FIRST_COEFFICIENT, INVERSE, REACH, RECORD, PriorTables
from ctxtree.kernel.terms import Terms

# Scratch lines at the start of `work`.
_RESULT, _ROW_FIRST, _ROW_SECOND, _COLUMN_FIRST, _COLUMN_SECOND, _N_LINES = range(6)
# What the walk keeps for each level.
_ROW_NODE, _COLUMN_NODE, _ROW_CHILD, _COLUMN_CHILD, _STARTED, _N_FIELDS = range(6)


class _Pairs(NamedTuple):
    """A run of entries in each block, and the offset of the matrix between them."""

    row_first: int
    n_rows: int
    column_first: int
    n_columns: int
    stride: int
    matrix: int


def root_ratios(rows: Terms, columns: Terms, prior: PriorTables, depth: int) -> tuple[Floats, bool]:
    """The matrix of R, and whether it is given as logarithms."""
    n_rows, n_columns = int(rows.node_first[1]), int(columns.node_first[1])
    stride = -(-n_columns // WIDTH) * WIDTH
    line, size = -(-max(n_rows, n_columns) // WIDTH) * WIDTH, n_rows * stride
    work = np.empty(_N_LINES * line + (depth + 2) * size + WIDTH)
    work = work[-work.ctypes.data // 8 % WIDTH :]  # on a cache line's boundary
    _walk(rows, columns, prior, work, np.zeros((depth + 1, _N_FIELDS), np.int64), line, size)
    ratios = work[_N_LINES * line + size :][:size].reshape(n_rows, stride)[:, :n_columns]
    return ratios, not (rows.tame[0] and columns.tame[0])


@jit_bare
def _pairs(row_bounds: Indices, row: int, column_bounds: Indices, column: int, matrix: int) -> _Pairs:
    row_first, column_first = row_bounds[np.uint64(row)], column_bounds[np.uint64(column)]
    n_rows = row_bounds[np.uint64(row + 1)] - row_first
    n_columns = column_bounds[np.uint64(column + 1)] - column_first
    return _Pairs(row_first, n_rows, column_first, n_columns, (n_columns + WIDTH - 1) & -WIDTH, matrix)


@jit_bare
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
def _clear(work: Floats, pairs: _Pairs, tame: bool) -> None:
    neutral = repeat(1.0 if tame else 0.0)
    for at in range(pairs.matrix, pairs.matrix + pairs.n_rows * pairs.stride, WIDTH):
        store(work, at, neutral)


@jit_bare
def _fold(work: Floats, own: _Pairs, row_above: int, above: Codes, into: _Pairs, tame: bool) -> None:
    """Multiply, or add, the result line into its row of the matrix above."""
    target = into.matrix + (row_above - into.row_first) * into.stride
    if own.n_columns == into.n_columns:
        for at in range(0, own.n_columns, WIDTH):
            old, new = load(work, target + at), load(work, at)
            store(work, target + at, old * new if tame else old + new)
        return
    target -= into.column_first
    if tame:
        for at in range(own.n_columns):
            work[np.uint64(target + above[np.uint64(own.column_first + at)])] *= work[np.uint64(at)]
    else:
        for at in range(own.n_columns):
            work[np.uint64(target + above[np.uint64(own.column_first + at)])] += work[np.uint64(at)]


@jit_bare
def _polynomial_for(prior: PriorTables, component: int, symbol: int, peak: float) -> tuple[int, int]:
    """The record of the shortest polynomial that reaches `peak`, and where its coefficients stop."""
    record, size = np.int64(prior.record_of[np.uint64(component), np.uint64(symbol)]), 4
    while prior.records[np.uint64(record + REACH)] < peak:
        record, size = record + RECORD, size + 4
    return int(record), int(record + FIRST_COEFFICIENT + size)


@jit_bare
def _inverse_rising(t: Lanes, records: Floats, record: int, stop: int) -> Lanes:
    """1 / g(t)."""
    s = t - records[np.uint64(record + REACH)] * 0.5
    square = s * s
    at = record + FIRST_COEFFICIENT
    odd = square * records[np.uint64(at)] + records[np.uint64(at + 2)]
    even = square * records[np.uint64(at + 1)] + records[np.uint64(at + 3)]
    at += 4
    while at < stop:
        odd = (odd * square + records[np.uint64(at)]) * square + records[np.uint64(at + 2)]
        even = (even * square + records[np.uint64(at + 1)]) * square + records[np.uint64(at + 3)]
        at += 4
    return ((odd * s + even) * t + 1.0) * (t * records[np.uint64(record + INVERSE)] + 1.0)


@jit_bare
def _logs_to_line(work: Floats, line: int, values: Floats, first: int, size: int, tame: bool) -> None:
    for at in range(0, size, WIDTH):
        stored = load(values, first + at)
        store(work, line + at, log(stored) if tame else stored)


@jit_bare
def _fold_cells(
    rows: Terms,
    s: int,
    columns: Terms,
    t: int,
    prior: PriorTables,
    k: int,
    work: Floats,
    line: int,
    node: _Pairs,
) -> bool:
    """Fill `node.matrix` with the product of 1/h, or the sum of log h. False if no cell is shared."""
    tame = rows.tame[s] and columns.tame[t]
    row_base, column_base = k * (len(rows.count) - WIDTH), k * (len(columns.count) - WIDTH)
    i, i_stop = np.int64(rows.cell_start[s]), rows.cell_start[s + 1]
    j, j_stop = np.int64(columns.cell_start[t]), columns.cell_start[t + 1]
    started = False
    while True:
        i, j = _next_shared(rows.cell_symbol, i, i_stop, columns.cell_symbol, j, j_stop)
        if i < 0:
            return started
        if not started:
            _clear(work, node, tame)
            started = True
        cell, symbol = _pairs(rows.cell_first, i, columns.cell_first, j, 0), rows.cell_symbol[i]
        if tame:
            record, stop = _polynomial_for(prior, k, symbol, rows.cell_peak[i] + columns.cell_peak[j])
            for entry in range(cell.row_first, cell.row_first + cell.n_rows):
                p, g = rows.count[np.uint64(entry)], rows.rising[np.uint64(row_base + entry)]
                if p == 0:
                    continue
                for at in range(0, cell.n_columns, WIDTH):
                    q = load(columns.count, cell.column_first + at)
                    both = load(columns.rising, column_base + cell.column_first + at) * g
                    store(work, at, _inverse_rising(q + p, prior.records, record, stop) * both)
                _fold(work, cell, rows.cell_above[np.uint64(entry)], columns.cell_above, node, True)
        else:
            b = repeat(prior.parameters[k, symbol])
            of_rows, of_columns = _ROW_FIRST * line, _COLUMN_FIRST * line
            _logs_to_line(work, of_rows, rows.rising, row_base + cell.row_first, cell.n_rows, rows.tame[s])
            first = column_base + cell.column_first
            _logs_to_line(work, of_columns, columns.rising, first, cell.n_columns, columns.tame[t])
            for row in range(cell.n_rows):
                p = rows.count[cell.row_first + row]
                if p == 0:
                    continue
                for at in range(0, cell.n_columns, WIDTH):
                    joint = log_rising(b, load(columns.count, cell.column_first + at) + p)
                    store(work, at, joint - (load(work, of_columns + at) + work[of_rows + row]))
                _fold(work, cell, rows.cell_above[cell.row_first + row], columns.cell_above, node, False)
        i, j = i + 1, j + 1


@jit_bare
def _finish_node(
    rows: Terms,
    s: int,
    columns: Terms,
    t: int,
    prior: PriorTables,
    work: Floats,
    line: int,
    node: _Pairs,
    has_children: bool,
    parent: _Pairs,
    parent_tame: bool,
) -> None:
    """From the product over the node's children to its R, folded into the parent. The root keeps its own."""
    tame = rows.tame[s] and columns.tame[t]
    cells = _Pairs(
        node.row_first, node.n_rows, node.column_first, node.n_columns, node.stride, _N_LINES * line
    )
    n_components, total_column = len(prior.parameters), prior.parameters.shape[1] - 1
    record = stop = 0
    for k in range(n_components):
        has_cells = _fold_cells(rows, s, columns, t, prior, k, work, line, cells)
        row_leaf = k * (len(rows.total) - WIDTH) + node.row_first
        column_leaf = k * (len(columns.total) - WIDTH) + node.column_first
        folds = s > 0 and k == n_components - 1
        if tame:
            record, stop = _polynomial_for(prior, k, total_column, rows.node_peak[s] + columns.node_peak[t])
        else:
            _logs_to_line(work, _ROW_FIRST * line, rows.leaf, row_leaf, node.n_rows, rows.tame[s])
            _logs_to_line(work, _ROW_SECOND * line, rows.split, node.row_first, node.n_rows, rows.tame[s])
            _logs_to_line(
                work, _COLUMN_FIRST * line, columns.leaf, column_leaf, node.n_columns, columns.tame[t]
            )
            first = node.column_first
            _logs_to_line(work, _COLUMN_SECOND * line, columns.split, first, node.n_columns, columns.tame[t])
        for row in range(node.n_rows):
            own, of_cells = node.matrix + row * node.stride, cells.matrix + row * node.stride
            out, p = 0 if folds else own, rows.total[np.uint64(node.row_first + row)]
            if tame:
                u, v = rows.leaf[np.uint64(row_leaf + row)], rows.split[np.uint64(node.row_first + row)]
                for at in range(0, node.n_columns, WIDTH):
                    q = load(columns.total, node.column_first + at)
                    leaf = _inverse_rising(q + p, prior.records, record, stop)
                    leaf = leaf * (load(columns.leaf, column_leaf + at) * u)
                    if has_cells:
                        leaf = leaf / load(work, of_cells + at)
                    rest = load(columns.split, node.column_first + at) * v
                    if k > 0:
                        rest = load(work, own + at)
                    elif has_children:
                        rest = rest * load(work, own + at)
                    store(work, out + at, leaf + rest)
            else:
                b = repeat(prior.parameters[k, total_column])
                u, v = work[_ROW_FIRST * line + row], work[_ROW_SECOND * line + row]
                for at in range(0, node.n_columns, WIDTH):
                    joint = log_rising(b, load(columns.total, node.column_first + at) + p)
                    leaf = load(work, _COLUMN_FIRST * line + at) + u - joint
                    if has_cells:
                        leaf = leaf + load(work, of_cells + at)
                    rest = load(work, _COLUMN_SECOND * line + at) + v
                    if k > 0:
                        rest = load(work, own + at)
                    elif has_children:
                        rest = rest + load(work, own + at)
                    store(work, out + at, logaddexp(leaf, rest))
            if folds:
                if tame and not parent_tame:
                    _logs_to_line(work, 0, work, 0, node.n_columns, True)
                row_above = rows.node_above[np.uint64(node.row_first + row)]
                _fold(work, node, row_above, columns.node_above, parent, parent_tame)


@jit_bare
def _walk(
    rows: Terms, columns: Terms, prior: PriorTables, work: Floats, stack: Indices, line: int, size: int
) -> None:
    level = 0
    stack[0, _ROW_CHILD] = stack[0, _COLUMN_CHILD] = 1
    while level >= 0:
        s, t = stack[level, _ROW_NODE], stack[level, _COLUMN_NODE]
        node = _pairs(rows.node_first, s, columns.node_first, t, _N_LINES * line + (level + 1) * size)
        i, j = stack[level, _ROW_CHILD], stack[level, _COLUMN_CHILD]
        i, j = _next_shared(
            rows.symbol, i, rows.child_start[s + 1], columns.symbol, j, columns.child_start[t + 1]
        )
        if i >= 0:
            if not stack[level, _STARTED]:
                _clear(work, node, rows.tame[s] and columns.tame[t])
            stack[level, _ROW_CHILD], stack[level, _COLUMN_CHILD], stack[level, _STARTED] = i + 1, j + 1, 1
            level += 1
            stack[level, _ROW_NODE], stack[level, _COLUMN_NODE], stack[level, _STARTED] = i, j, 0
            stack[level, _ROW_CHILD], stack[level, _COLUMN_CHILD] = (
                rows.child_start[i],
                columns.child_start[j],
            )
            continue
        up = max(level - 1, 0)
        s_up, t_up = stack[up, _ROW_NODE], stack[up, _COLUMN_NODE]
        parent = _pairs(rows.node_first, s_up, columns.node_first, t_up, node.matrix - size)
        parent_tame = rows.tame[s_up] and columns.tame[t_up]
        _finish_node(
            rows, s, columns, t, prior, work, line, node, stack[level, _STARTED] > 0, parent, parent_tame
        )
        level -= 1
