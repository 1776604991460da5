"""Whole subtrees of short lists at once.

Deep in the tree a shared node has only a few pairs, and a sweep for each would be all overhead. Here the
pairs of many nodes and cells are first written end to end, and then computed in long loops with no branches.
The subtree must be log-free.
"""

from typing import NamedTuple

from ctxtree._support.arrays import Codes, Floats
from ctxtree._support.jit import ix, jit_apart, jit_part, wide
from ctxtree._support.simd import (
    SEARCHED,
    STACKED,
    WIDTH,
    copy_shifted,
    keep_loops_rolled,
    load,
    load_stack,
    place_of,
    prefetch,
    store,
)
from ctxtree.kernel.pair_loop.polynomials import PriorTables, over_rising, polynomial
from ctxtree.kernel.pair_loop.sweeps import Matrix, fill, store_stack
from ctxtree.kernel.pair_loop.terms import Terms

MOST_PAIRS = 8192
# Lines at the start of `work`, with a place for each pair.
_LINE = MOST_PAIRS + 9 * WIDTH
_MASS, _FACTOR, _SPLIT, _CELLS, _LEAF, _CELL_VALUE, ROOM = range(0, 7 * _LINE, _LINE)
# Lines of `places`. A slot is the place in `work` that a pair's value multiplies. A visit is a shared node
# or cell, with the matrix that it folds into.
_ROW, _COLUMN, _OFFSET, _STRIDE, _VISIT = range(5)
_SLOT = 0
_CELL_SLOT = _LINE
_NODE_VISITS = 2 * _LINE
_CELL_VISITS = _NODE_VISITS + _VISIT * _LINE
PLACES = _CELL_VISITS + _VISIT * _LINE
_CHILDREN_AT_ONCE = 48
_FEW_PAIRS = 160  # for a list, on average
_STEP = STACKED * WIDTH
# Lists are visited in order, but in too many streams at once for the processor to foresee.
_AHEAD = 12 * WIDTH


class Spans(NamedTuple):
    """A stretch of children or cells in each block."""

    i: int
    i_stop: int
    j: int
    j_stop: int


@jit_part
def spans_of(x_start: Codes, s: int, y_start: Codes, t: int) -> Spans:
    i = x_start[ix(s)]
    i_stop = x_start[ix(s + 1)]
    j = y_start[ix(t)]
    j_stop = y_start[ix(t + 1)]
    return Spans(wide(i), wide(i_stop), wide(j), wide(j_stop))


@jit_part
def list_of(first: Codes, number: int) -> tuple[int, int]:
    """A list's first entry, and its size."""
    start = wide(first[ix(number)])
    return start, first[ix(number + 1)] - start


@jit_part
def are_short(x_first: Codes, y_first: Codes, spans: Spans) -> bool:
    """Whether these lists are worth packing."""
    i, i_stop, j, j_stop = spans
    n_pairs = wide(x_first[ix(i_stop)] - x_first[ix(i)]) * (y_first[ix(j_stop)] - y_first[ix(j)])
    return bool(n_pairs < _FEW_PAIRS * (i_stop - i) * (j_stop - j))


@jit_part
def _look_ahead(terms: Terms, entry: int, factors: int) -> None:
    prefetch(terms.mass, entry + _AHEAD)
    prefetch(terms.above, entry + _AHEAD)
    prefetch(terms.factor, factors + entry + _AHEAD)


@jit_part
def _match(
    x: Terms,
    y: Terms,
    spans: Spans,
    upper: bool,
    places: Codes,
    visit: int,
    limit: int,
    offset: int,
    stride: int,
) -> tuple[int, int, int]:
    """Append a visit wherever the symbols agree, up to `limit`. Returns where i, j and `visit` got to."""
    i, i_stop, j, j_stop = spans
    prefetch(x.symbol, i + _AHEAD)
    prefetch(y.symbol, j + _AHEAD)
    prefetch(x.first, i + _AHEAD)
    prefetch(y.first, j + _AHEAD)
    while (i < i_stop) & (visit < limit):
        # Most nodes take one comparison a symbol. In a merge, each step would wait for the last.
        left = x.symbol[ix(i)]
        while j + SEARCHED < j_stop and y.symbol[ix(j + SEARCHED)] <= left:
            j += SEARCHED
        found = place_of(y.symbol, j, left)
        places[ix(visit + _ROW)] = i
        places[ix(visit + _COLUMN)] = found
        places[ix(visit + _OFFSET)] = offset
        places[ix(visit + _STRIDE)] = stride
        has_pairs = list_of(x.first, i)[1] > 1 if upper else True  # an item against itself is not needed
        visit += _VISIT * (has_pairs & (found < min(j + SEARCHED, j_stop)))  # a miss is overwritten
        i += 1
    return i, j, visit


@jit_apart
def _fold_cells(
    x: Terms, y: Terms, stop: int, k: int, peak: float, prior: PriorTables, work: Floats, places: Codes
) -> None:
    """Multiply h of every visited cell into its node's matrix. Each symbol has its own polynomial."""
    keep_loops_rolled()
    x_factors = k * (len(x.mass) - WIDTH)
    y_factors = k * (len(y.mass) - WIDTH)
    n_pairs = wide(0)
    record_of = prior.record_of[ix(k)]
    for visit in range(_CELL_VISITS, stop, _VISIT):
        i = places[ix(visit + _ROW)]
        j = places[ix(visit + _COLUMN)]
        first, height = list_of(x.first, i)
        column, width = list_of(y.first, j)
        offset = places[ix(visit + _OFFSET)]
        stride = places[ix(visit + _STRIDE)]
        _look_ahead(x, first, x_factors)
        _look_ahead(y, column, y_factors)
        symbol = ix(x.symbol[ix(i)])
        f = polynomial(prior.records, record_of[symbol], min(peak, prior.reach[symbol]))
        for at in range(column, column + width, WIDTH):
            q = load(y.mass, at)
            g = load(y.factor, y_factors + at)
            size = min(WIDTH, column + width - at)
            for row in range(first, first + height):
                factors = g * x.factor[ix(x_factors + row)]
                masses = q + x.mass[ix(row)]
                store(work, _CELL_VALUE + n_pairs, over_rising(factors, masses, f, prior.records))
                copy_shifted(places, _CELL_SLOT + n_pairs, y.above, at, offset + x.above[ix(row)] * stride)
                n_pairs += size
            if n_pairs > MOST_PAIRS // 2:
                _flush_cells(work, places, n_pairs)
                n_pairs = wide(0)
    _flush_cells(work, places, n_pairs)


@jit_apart
def _flush_cells(work: Floats, places: Codes, n_pairs: int) -> None:
    for at in range(_CELL_VALUE, _CELL_VALUE + n_pairs, WIDTH):
        store(work, at, 1.0 / load(work, at))
    for at in range(n_pairs):
        work[ix(places[ix(_CELL_SLOT + at)])] *= work[ix(_CELL_VALUE + at)]


@jit_apart
def _list_pairs(
    x: Terms, y: Terms, n_nodes: int, upper: bool, work: Floats, places: Codes
) -> tuple[int, int, int]:
    """Visit all that is shared below the first nodes, breadth first, and write out the nodes' pairs.

    Returns the number of pairs, or -1 if there are too many, and where the two kinds of visit stop.
    """
    keep_loops_rolled()
    n_pairs = wide(0)
    visit = wide(_NODE_VISITS)
    n_cells = wide(_CELL_VISITS)
    node_limit = wide(_CELL_VISITS - _VISIT)
    cell_limit = wide(PLACES - _VISIT)
    while visit < n_nodes:  # n_nodes grows as children are appended
        s = places[ix(visit + _ROW)]
        t = places[ix(visit + _COLUMN)]
        first, height = list_of(x.first, s)
        column, width = list_of(y.first, t)
        if n_pairs + height * width > MOST_PAIRS:
            return -1, n_nodes, n_cells
        offset = places[ix(visit + _OFFSET)]
        stride = places[ix(visit + _STRIDE)]
        _look_ahead(x, first, wide(0))
        _look_ahead(y, column, wide(0))
        prefetch(x.split, first + _AHEAD)
        prefetch(y.split, column + _AHEAD)
        # Backwards, so that the spare elements of a row's end fall where the next row is still to be written.
        for at in range((width - 1) & -WIDTH, -1, -WIDTH):
            q = load(y.mass, column + at)
            u = load(y.factor, column + at)
            v = load(y.split, column + at)
            pair = n_pairs + at
            for row in range(first, first + height):
                store(work, _MASS + pair, q + x.mass[ix(row)])
                store(work, _FACTOR + pair, u * x.factor[ix(row)])
                store(work, _SPLIT + pair, v * x.split[ix(row)])
                copy_shifted(places, _SLOT + pair, y.above, column + at, offset + x.above[ix(row)] * stride)
                pair += width
        below = spans_of(x.child_start, s, y.child_start, t)
        n_nodes = _match(x, y, below, upper, places, n_nodes, node_limit, _SPLIT + n_pairs, width)[2]
        below = spans_of(x.cell_start, s, y.cell_start, t)
        n_cells = _match(x, y, below, upper, places, n_cells, cell_limit, _CELLS + n_pairs, width)[2]
        n_pairs += height * width
        visit += _VISIT
    return n_pairs if n_nodes < node_limit and n_cells < cell_limit else -1, n_nodes, n_cells


@jit_apart
def _list_factors(x: Terms, y: Terms, n_nodes: int, k: int, work: Floats, places: Codes) -> None:
    """Write the line of factors again, for a later component."""
    keep_loops_rolled()
    x_factors = k * (len(x.mass) - WIDTH)
    y_factors = k * (len(y.mass) - WIDTH)
    pair = _FACTOR
    for visit in range(_NODE_VISITS, n_nodes, _VISIT):
        first, height = list_of(x.first, places[ix(visit + _ROW)])
        column, width = list_of(y.first, places[ix(visit + _COLUMN)])
        prefetch(x.factor, x_factors + first + _AHEAD)
        prefetch(y.factor, y_factors + column + _AHEAD)
        for row in range(first, first + height):
            u = x.factor[ix(x_factors + row)]
            for at in range(0, width, WIDTH):
                store(work, pair + at, load(y.factor, y_factors + column + at) * u)
            pair += width


@jit_part
def _greatest_mass(x: Terms, y: Terms, places: Codes, start: int, stop: int) -> float:
    """No mass below a node is greater than its own, so the first visits bound all the others."""
    keep_loops_rolled()
    peak = 0.0
    for visit in range(start, stop, _VISIT):
        peak = max(peak, x.peak[ix(places[ix(visit + _ROW)])] + y.peak[ix(places[ix(visit + _COLUMN)])])
    return peak


@jit_part
def fold_packed_cells(
    x: Terms,
    y: Terms,
    spans: Spans,
    upper: bool,
    k: int,
    into: Matrix,
    prior: PriorTables,
    work: Floats,
    places: Codes,
) -> None:
    """Multiply h of a node's shared cells into a matrix."""
    first = wide(_CELL_VISITS)
    limit = wide(PLACES - _VISIT)
    while spans.i < spans.i_stop and spans.j < spans.j_stop:
        i, j, stop = _match(x, y, spans, upper, places, first, limit, into.offset, into.stride)
        _fold_cells(x, y, stop, k, _greatest_mass(x, y, places, first, stop), prior, work, places)
        spans = Spans(i, spans.i_stop, j, spans.j_stop)


@jit_apart
def fold_packed_children(
    x: Terms,
    y: Terms,
    spans: Spans,
    upper: bool,
    into: Matrix,
    prior: PriorTables,
    work: Floats,
    places: Codes,
) -> tuple[int, int]:
    """Multiply R of some of a node's shared children into a matrix.

    Returns where to go on from. If there are too many pairs, nothing is multiplied and i is -1.
    """
    first = wide(_NODE_VISITS)
    limit = wide(_NODE_VISITS + _VISIT * _CHILDREN_AT_ONCE)
    i, j, n_nodes = _match(x, y, spans, upper, places, first, limit, into.offset, into.stride)
    peak = _greatest_mass(x, y, places, first, n_nodes)
    n_pairs, n_nodes, n_cells = _list_pairs(x, y, n_nodes, upper, work, places)
    if n_pairs < 0:
        return -1, -1
    for k in range(len(prior.parameters)):
        if k > 0:
            _list_factors(x, y, n_nodes, k, work, places)
        fill(work, wide(_CELLS), _CELLS + n_pairs + _STEP, 1.0)
        _fold_cells(x, y, n_cells, k, peak, prior, work, places)
        f = polynomial(prior.records, prior.record_of[k, -1], min(peak, prior.reach[-1]))
        for at in range(0, n_pairs, _STEP):
            factors = load_stack(work, _FACTOR + at, WIDTH)
            masses = load_stack(work, _MASS + at, WIDTH)
            values = over_rising(factors, masses, f, prior.records) * load_stack(work, _CELLS + at, WIDTH)
            if k > 0:
                values = values + load_stack(work, _LEAF + at, WIDTH)
            store_stack(work, _LEAF + at, WIDTH, values)
    for at in range(n_pairs - 1, -1, -1):  # children come after their parents
        work[ix(places[ix(_SLOT + at)])] *= work[ix(_LEAF + at)] + work[ix(_SPLIT + at)]
    return i, j
