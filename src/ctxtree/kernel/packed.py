"""Whole subtrees of short lists at once.

Deep in the tree a shared node has only a few pairs, and a sweep for each would be all overhead. Here the
pairs of many nodes and cells are first written end to end, and then computed in long loops with no branches.
That takes a tame subtree and one polynomial for all cells, so a single Dirichlet with equal parameters.
"""

from typing import Any, NamedTuple

import numpy as np

from ctxtree.arrays import Codes, Floats, Indices
from ctxtree.jit import jit_apart, jit_part
from ctxtree.kernel.polynomials import PriorTables
from ctxtree.kernel.sweeps import Matrix, over_rising, polynomial
from ctxtree.kernel.terms import Terms
from ctxtree.lanes import STACKED, WIDTH, Lanes, layers, load, load_indices, load_stack, repeat, store

MOST_PAIRS = 4096
# Lines of `work`, with a place for each pair. A slot is the place in `work` that the pair's value multiplies.
_LINE = MOST_PAIRS + 9 * WIDTH
_MASS, _FACTOR, _SLOT, _SPLIT, _CELLS, _CELL_MASS, _CELL_FACTOR, _CELL_SLOT, ROOM = range(0, 9 * _LINE, _LINE)
# A visit is a shared node or cell, with the matrix that it folds into. Cells follow the nodes.
_ROW, _COLUMN, _ORIGIN, _STRIDE, VISIT_FIELDS = range(5)
VISITS = 2 * (MOST_PAIRS + 1)
_FIRST_CELL = MOST_PAIRS + 1
_CHILDREN_AT_ONCE = 48
_FEW_PAIRS = 64  # for a list, on average
_STEP = STACKED * WIDTH
_at: Any = np.uint64  # an unsigned index skips the test for a negative one
_wide: Any = np.int64


class Spans(NamedTuple):
    """A stretch of children or cells in each block."""

    i: int
    i_stop: int
    j: int
    j_stop: int


@jit_part
def spans_of(x_start: Codes, s: int, y_start: Codes, t: int) -> Spans:
    i, i_stop, j, j_stop = x_start[_at(s)], x_start[_at(s + 1)], y_start[_at(t)], y_start[_at(t + 1)]
    return Spans(_wide(i), _wide(i_stop), _wide(j), _wide(j_stop))


@jit_part
def are_short(x_first: Indices, y_first: Indices, spans: Spans) -> bool:
    """Whether these lists are worth packing."""
    i, i_stop, j, j_stop = spans
    n_pairs = (x_first[_at(i_stop)] - x_first[_at(i)]) * (y_first[_at(j_stop)] - y_first[_at(j)])
    return bool(n_pairs < _FEW_PAIRS * (i_stop - i) * (j_stop - j))


@jit_part
def _match(
    left: Codes, right: Codes, spans: Spans, visits: Indices, n: int, limit: int, into: Matrix
) -> tuple[int, int, int]:
    """Append a visit wherever two sorted lists agree, up to `limit`. Returns where i, j and n got to."""
    i, i_stop, j, j_stop = spans
    while i < i_stop and j < j_stop and n < limit:
        difference = left[_at(i)] - right[_at(j)]
        visit = visits[_at(n)]
        visit[_ROW], visit[_COLUMN], visit[_ORIGIN], visit[_STRIDE] = i, j, into.origin, into.stride
        n += difference == 0
        i += difference <= 0
        j += difference >= 0
    return i, j, n


@jit_part
def _store_stack(work: Floats, at: int, stack: Lanes) -> None:
    for layer in layers(stack):
        store(work, at, layer)
        at += WIDTH


@jit_apart
def fold_packed(
    x: Terms,
    y: Terms,
    spans: Spans,
    of_cells: bool,
    into: Matrix,
    prior: PriorTables,
    work: Floats,
    visits: Indices,
) -> tuple[int, int]:
    """Multiply some shared children of a node, or h of all its shared cells, into a matrix.

    Returns where to go on from. If there are too many pairs, nothing is multiplied and i is -1. The packed
    lines are at the start of `work`.
    """
    n_nodes, n_cells, last_cell = _wide(0), _wide(_FIRST_CELL), _wide(VISITS - 1)
    if of_cells:
        i, j, n_cells = _match(x.cell_symbol, y.cell_symbol, spans, visits, n_cells, last_cell, into)
    else:
        i, j, n_nodes = _match(x.symbol, y.symbol, spans, visits, n_nodes, _wide(_CHILDREN_AT_ONCE), into)

    # No mass below a node is greater than its own.
    peak = 0.0
    for number in range(n_nodes):
        visit = visits[_at(number)]
        peak = max(peak, x.nodes.peak[_at(visit[_ROW])] + y.nodes.peak[_at(visit[_COLUMN])])
    for number in range(_FIRST_CELL, n_cells):
        visit = visits[_at(number)]
        peak = max(peak, x.cells.peak[_at(visit[_ROW])] + y.cells.peak[_at(visit[_COLUMN])])

    n_pairs = done = 0
    while done < n_nodes:
        visit, done = visits[_at(done)], done + 1
        s, t = visit[_ROW], visit[_COLUMN]
        first, stop = x.nodes.first[_at(s)], x.nodes.first[_at(s + 1)]
        column, width = y.nodes.first[_at(t)], y.nodes.first[_at(t + 1)] - y.nodes.first[_at(t)]
        if n_pairs + (stop - first) * width >= MOST_PAIRS:
            return -1, -1
        origin = n_pairs - first * width - column
        for row in range(first, stop):
            p, u, v = x.nodes.mass[_at(row)], x.nodes.factor[_at(row)], x.split[_at(row)]
            slot = float(visit[_ORIGIN] + x.nodes.above[_at(row)] * visit[_STRIDE])
            for at in range(0, width, WIDTH):
                store(work, _MASS + n_pairs + at, load(y.nodes.mass, column + at) + p)
                store(work, _FACTOR + n_pairs + at, load(y.nodes.factor, column + at) * u)
                store(work, _SPLIT + n_pairs + at, load(y.split, column + at) * v)
                store(work, _SLOT + n_pairs + at, load_indices(y.nodes.above, column + at) + slot)
            n_pairs += width
        below, own = (
            spans_of(x.child_start, s, y.child_start, t),
            Matrix(_SPLIT + origin, width, column, width),
        )
        n_nodes = _match(x.symbol, y.symbol, below, visits, n_nodes, _wide(MOST_PAIRS), own)[2]
        below, own = spans_of(x.cell_start, s, y.cell_start, t), Matrix(_CELLS + origin, width, column, width)
        n_cells = _match(x.cell_symbol, y.cell_symbol, below, visits, n_cells, last_cell, own)[2]

    # Every visit has a pair, so a list of visits that was cut off is caught as too many pairs.
    n_cell_pairs = 0
    for number in range(_FIRST_CELL, n_cells):
        visit = visits[_at(number)]
        s, t = visit[_ROW], visit[_COLUMN]
        first, stop = x.cells.first[_at(s)], x.cells.first[_at(s + 1)]
        column, width = y.cells.first[_at(t)], y.cells.first[_at(t + 1)] - y.cells.first[_at(t)]
        if n_cell_pairs + (stop - first) * width >= MOST_PAIRS:
            return -1, -1
        for row in range(first, stop):
            p, g = x.cells.mass[_at(row)], x.cells.factor[_at(row)]
            slot = float(visit[_ORIGIN] + x.cells.above[_at(row)] * visit[_STRIDE])
            for at in range(0, width, WIDTH):
                store(work, _CELL_MASS + n_cell_pairs + at, load(y.cells.mass, column + at) + p)
                store(work, _CELL_FACTOR + n_cell_pairs + at, load(y.cells.factor, column + at) * g)
                store(work, _CELL_SLOT + n_cell_pairs + at, load_indices(y.cells.above, column + at) + slot)
            n_cell_pairs += width

    for at in range(0, n_pairs + _STEP, WIDTH):
        store(work, _CELLS + at, repeat(1.0))
    f = polynomial(prior.records, prior.record_of[0, 0], min(peak, prior.reach[0]))
    for at in range(0, n_cell_pairs, _STEP):
        factors, masses = load_stack(work, _CELL_FACTOR + at, WIDTH), load_stack(work, _CELL_MASS + at, WIDTH)
        _store_stack(work, _CELL_FACTOR + at, 1.0 / over_rising(factors, masses, f, prior.records))
    for at in range(n_cell_pairs):
        work[_at(_wide(work[_at(_CELL_SLOT + at)]))] *= work[_at(_CELL_FACTOR + at)]
    f = polynomial(prior.records, prior.record_of[0, -1], min(peak, prior.reach[-1]))
    for at in range(0, n_pairs, _STEP):
        factors, masses = load_stack(work, _FACTOR + at, WIDTH), load_stack(work, _MASS + at, WIDTH)
        values = over_rising(factors, masses, f, prior.records) * load_stack(work, _CELLS + at, WIDTH)
        _store_stack(work, _FACTOR + at, values)
    for at in range(n_pairs - 1, -1, -1):  # children come after their parents
        work[_at(_wide(work[_at(_SLOT + at)]))] *= work[_at(_FACTOR + at)] + work[_at(_SPLIT + at)]
    return i, j
