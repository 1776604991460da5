"""A node with long lists whose cells are common: all its cells and components at once, by low rank.

Each cell's eigenfunctions (see low_rank.py) are tabled for every column, with zeros where an item lacks the
cell. A row then multiplies its cells together in registers, and nothing is scattered. The term of the node's
own totals is a sum of products too, where that has a fit, and is then far shorter than its polynomial.
"""

from typing import NamedTuple

from ctxtree._support.arrays import Codes, Floats
from ctxtree._support.jit import ix, jit_apart, jit_part, wide
from ctxtree._support.simd import (
    STACKED,
    WIDTH,
    Vector,
    keep_loops_rolled,
    layers,
    load,
    load_stack,
    prefetch,
    repeat,
    repeat_stack,
    store,
)
from ctxtree.kernel.pair_loop.log_functions import log
from ctxtree.kernel.pair_loop.low_rank import MOST_RANK, N_COEFFICIENTS, REACHES, LowRank
from ctxtree.kernel.pair_loop.packed import list_of, spans_of
from ctxtree.kernel.pair_loop.polynomials import PriorTables, over_rising, polynomial
from ctxtree.kernel.pair_loop.sweeps import Matrix, Run, fill, flag, fold_line, store_stack
from ctxtree.kernel.pair_loop.terms import Terms

FEWEST_ITEMS = 64  # in each list of a dense node
# What the tables have room for: items in a list, shared cells of a node, and entries of those cells.
_MOST_ITEMS = 256
_MOST_CELLS = 96
_MOST_ENTRIES = 12_288
_BAND = STACKED * WIDTH  # the columns that are computed together; their table fits the L1 cache
_SPARSEST = 6  # on average, one column in so many must have a row's cell
# Lines of `places`: each shared cell, where each row's entries start, and the entries in order of row.
_ROW_CELL, _COLUMN_CELL, _REACH, _ROW_START = range(0, 4 * _MOST_CELLS, _MOST_CELLS)
_ENTRY = _ROW_START + _MOST_ITEMS + 2
_SLOT = _ENTRY + _MOST_ENTRIES
DENSE_PLACES = _SLOT + _MOST_ENTRIES
# Parts of `tables`: the sum over components, the cells' functions of rows and of columns, lines of scratch,
# and the node's functions of rows and of columns.
_ROW_LINE = _MOST_ENTRIES + 9 * WIDTH
_LINE = _MOST_ITEMS + WIDTH
_ROWS = _MOST_ITEMS * _MOST_ITEMS
_COLUMNS = _ROWS + MOST_RANK * _ROW_LINE
_SCRATCH = _COLUMNS + _MOST_CELLS * MOST_RANK * _MOST_ITEMS
_NODE_ROWS = _SCRATCH + MOST_RANK * _LINE
_NODE_COLUMNS = _NODE_ROWS + (1 + MOST_RANK) * _LINE
TABLES = _NODE_COLUMNS + (1 + MOST_RANK) * _LINE
_ROWS_AHEAD = 2  # between a prefetch and its use


class Plan(NamedTuple):
    """The number of a node's shared cells, and the rank that serves them all: 0 if the node is not dense."""

    n_cells: int
    rank: int
    node_reach: int
    node_rank: int  # 0 if the node's totals need their polynomial


@jit_part
def _reach_for(peak: float) -> int:
    reach = 0
    while reach < len(REACHES) and REACHES[reach] < peak:
        reach += 1
    return reach


@jit_apart
def plan_dense(x: Terms, s: int, y: Terms, t: int, low: LowRank, places: Codes) -> Plan:
    """List a node's shared cells, if it is worth it."""
    keep_loops_rolled()
    height = list_of(x.first, s)[1]
    width = list_of(y.first, t)[1]
    not_dense = Plan(wide(0), wide(0), wide(0), wide(0))
    if min(height, width) < FEWEST_ITEMS or max(height, width) > _MOST_ITEMS or len(low.ranks) == 0:
        return not_dense
    i, i_stop, j, j_stop = spans_of(x.cell_start, s, y.cell_start, t)
    n_cells = n_entries = n_pairs = rank = wide(0)
    while i < i_stop and j < j_stop:
        left = x.symbol[ix(i)]
        right = y.symbol[ix(j)]
        if left == right:
            reach = _reach_for(max(x.peak[ix(i)], y.peak[ix(j)]))
            if n_cells == _MOST_CELLS or reach == len(REACHES):
                return not_dense
            places[_ROW_CELL + n_cells] = i
            places[_COLUMN_CELL + n_cells] = j
            places[_REACH + n_cells] = reach
            rank = max(rank, low.ranks[left, reach])
            n_cells += 1
            n_entries += list_of(x.first, i)[1]
            n_pairs += list_of(x.first, i)[1] * list_of(y.first, j)[1]
        i += left <= right
        j += left >= right
    if rank > MOST_RANK or n_entries > _MOST_ENTRIES or n_pairs * _SPARSEST < n_entries * width:
        return not_dense
    reach = _reach_for(max(x.peak[ix(s)], y.peak[ix(t)]))
    if reach == len(REACHES) or low.ranks[-1, reach] > MOST_RANK:
        return Plan(n_cells, rank, wide(0), wide(0))
    return Plan(n_cells, rank, reach, wide(low.ranks[-1, reach]))


@jit_part
def _sort_by_row(x: Terms, height: int, plan: Plan, places: Codes) -> None:
    """For each row, its entries' places in the rows' functions, and their cells' in a band's table."""
    for row in range(height + 2):
        places[ix(_ROW_START + row)] = 0
    for cell in range(plan.n_cells):
        first, size = list_of(x.first, places[ix(_ROW_CELL + cell)])
        for entry in range(first, first + size):
            places[ix(_ROW_START + 2 + x.above[ix(entry)])] += 1
    for row in range(height):
        places[ix(_ROW_START + 2 + row)] += places[ix(_ROW_START + 1 + row)]
    number = 0
    for cell in range(plan.n_cells):
        first, size = list_of(x.first, places[ix(_ROW_CELL + cell)])
        for entry in range(first, first + size):
            cursor = ix(_ROW_START + 1 + x.above[ix(entry)])
            at = places[cursor]
            places[ix(_ENTRY + at)] = _ROWS + number
            places[ix(_SLOT + at)] = cell * plan.rank * _BAND
            places[cursor] = at + 1
            number += 1


@jit_apart
def _evaluate(
    terms: Terms,
    number: int,
    k: int,
    fits: Floats,
    reach: int,
    of_rows: bool,
    tables: Floats,
    at: int,
    line: int,
) -> None:
    """p·factor·φ(p) along a list, one line for each φ of `fits`. The rows' functions carry λ too."""
    keep_loops_rolled()
    first, size = list_of(terms.first, number)
    factors = k * (len(terms.mass) - WIDTH) + first
    for r in range(len(fits)):
        c = fits[r]
        scale = c[0] if of_rows else 1.0
        for entry in range(0, size, WIDTH):
            p = load(terms.mass, first + entry)
            s = p - REACHES[ix(reach)] / 2
            z = s * s
            even = ((((z * c[11] + c[9]) * z + c[7]) * z + c[5]) * z + c[3]) * z + c[1]
            odd = ((((z * c[N_COEFFICIENTS] + c[10]) * z + c[8]) * z + c[6]) * z + c[4]) * z + c[2]
            outside = p * load(terms.factor, factors + entry) * scale
            store(tables, at + r * line + entry, (odd * s + even) * outside)


@jit_part
def _table_cells(x: Terms, y: Terms, k: int, low: LowRank, plan: Plan, tables: Floats, places: Codes) -> None:
    rows = wide(_ROWS)
    band_size = plan.n_cells * plan.rank * _BAND
    for cell in range(plan.n_cells):
        i = wide(places[ix(_ROW_CELL + cell)])
        j = wide(places[ix(_COLUMN_CELL + cell)])
        reach = wide(places[ix(_REACH + cell)])
        fits = low.fits[ix(low.fit_of[ix(k), ix(x.symbol[ix(i)])]), ix(reach)][: plan.rank]
        _evaluate(x, i, k, fits, reach, flag(True), tables, rows, wide(_ROW_LINE))
        _evaluate(y, j, k, fits, reach, flag(False), tables, wide(_SCRATCH), wide(_LINE))
        rows += list_of(x.first, i)[1]
        first, size = list_of(y.first, j)
        for entry in range(size):
            column = wide(y.above[ix(first + entry)])
            at = _COLUMNS + (column // _BAND) * band_size + cell * plan.rank * _BAND + (column & _BAND - 1)
            for r in range(plan.rank):
                tables[ix(at + r * _BAND)] = tables[ix(_SCRATCH + r * _LINE + entry)]


@jit_apart
def _table_node(
    terms: Terms, s: int, k: int, prior: PriorTables, low: LowRank, plan: Plan, tables: Floats, at: int
) -> None:
    """Lines of u and then the node's functions; or without a fit, of the factors and then the masses."""
    keep_loops_rolled()
    first, size = list_of(terms.first, s)
    f = polynomial(prior.records, prior.record_of[ix(k), -1], terms.peak[ix(s)])
    for entry in range(0, size, WIDTH):
        mass = load(terms.mass, first + entry)
        factor = load(terms.factor, k * (len(terms.mass) - WIDTH) + first + entry)
        store(tables, at + entry, over_rising(factor, mass, f, prior.records) if plan.node_rank else factor)
        store(tables, at + _LINE + entry, mass)
    fits = low.fits[ix(low.fit_of[ix(k), -1]), ix(plan.node_reach)][: plan.node_rank]
    _evaluate(terms, s, k, fits, plan.node_reach, at == _NODE_ROWS, tables, at + _LINE, wide(_LINE))


@jit_part
def _sum_of_products(
    tables: Floats, of_row: int, line: int, of_columns: int, stride: int, rank: int
) -> Vector:
    total = load_stack(tables, of_columns, WIDTH) * tables[ix(of_row)]
    for _ in range(rank - 1):
        of_row += line
        of_columns += stride
        total = load_stack(tables, of_columns, WIDTH) * tables[ix(of_row)] + total
    return total


@jit_part
def _folds_whole(s: int, node: Matrix, into: Matrix) -> bool:
    """Whether the node's vectors can be multiplied straight into its parent's."""
    return s > 0 and into.log_free and node.n_columns == into.n_columns


@jit_apart
def _add_component(
    x: Terms,
    s: int,
    y: Terms,
    t: int,
    k: int,
    upper: bool,
    prior: PriorTables,
    plan: Plan,
    tables: Floats,
    places: Codes,
    work: Floats,
    node: Matrix,
    into: Matrix,
) -> None:
    """The last one completes R while it is in registers: a matrix of the sum would overflow the L2 cache."""
    keep_loops_rolled()
    first, height = list_of(x.first, s)
    column, width = list_of(y.first, t)
    is_last = k == len(prior.parameters) - 1
    folds = _folds_whole(s, node, into)
    f = polynomial(prior.records, prior.record_of[ix(k), -1], x.peak[ix(s)] + y.peak[ix(t)])
    for band in range(0, width, _BAND):
        table = _COLUMNS + band * plan.n_cells * plan.rank
        for row in range(min(height, band + _BAND) if upper else height):
            of_row = _NODE_ROWS + row
            of_columns = _NODE_COLUMNS + band
            if plan.node_rank:
                leaf = _sum_of_products(
                    tables, of_row, wide(_LINE), of_columns, wide(_LINE), plan.node_rank + 1
                )
            else:
                factors = load_stack(tables, of_columns, WIDTH) * tables[ix(of_row)]
                masses = load_stack(tables, of_columns + _LINE, WIDTH) + tables[ix(of_row + _LINE)]
                leaf = over_rising(factors, masses, f, prior.records)
            start = places[ix(_ROW_START + row)]
            stop = places[ix(_ROW_START + row + 1)]
            inverse = repeat_stack(1.0)
            for place in range(start, stop):
                of_row = wide(places[ix(_ENTRY + place)])
                of_columns = table + places[ix(_SLOT + place)]
                excess = _sum_of_products(tables, of_row, wide(_ROW_LINE), of_columns, wide(_BAND), plan.rank)
                inverse = inverse * excess + inverse
            leaf = leaf / inverse
            total = band * height + row * _BAND
            if k > 0:
                leaf = leaf + load_stack(tables, total, WIDTH)
            if not is_last:
                store_stack(tables, total, WIDTH, leaf)
                continue
            line = node.offset + row * node.stride
            target = into.offset + x.above[ix(first + row)] * into.stride if folds else line
            split = x.split[ix(first + row)]
            at = band
            for layer in layers(leaf):
                if at < width:
                    prefetch(work, line + _ROWS_AHEAD * node.stride + at)
                    prefetch(work, target + _ROWS_AHEAD * node.stride + at)
                    value = load(y.split, column + at) * split * load(work, line + at) + layer
                    store(work, line + at, repeat(1.0))
                    store(work, target + at, value * load(work, target + at))
                at += WIDTH


@jit_apart
def finish_dense(
    x: Terms,
    s: int,
    y: Terms,
    t: int,
    upper: bool,
    prior: PriorTables,
    low: LowRank,
    plan: Plan,
    tables: Floats,
    places: Codes,
    work: Floats,
    node: Matrix,
    into: Matrix,
) -> None:
    """R of a node whose matrix holds the product over its children. The root keeps it there."""
    keep_loops_rolled()
    first, height = list_of(x.first, s)
    column, width = list_of(y.first, t)
    _sort_by_row(x, height, plan, places)
    fill(tables, wide(_COLUMNS), _COLUMNS + (width + _BAND - 1 & -_BAND) * plan.n_cells * plan.rank, 0.0)
    fill(tables, wide(_NODE_COLUMNS), wide(TABLES), 0.0)
    for k in range(len(prior.parameters)):
        _table_cells(x, y, k, low, plan, tables, places)
        _table_node(x, s, k, prior, low, plan, tables, wide(_NODE_ROWS))
        _table_node(y, t, k, prior, low, plan, tables, wide(_NODE_COLUMNS))
        _add_component(x, s, y, t, k, upper, prior, plan, tables, places, work, node, into)
    for row in range(height):
        line = node.offset + row * node.stride
        start = row & -WIDTH if upper else 0
        fill(work, line, line + start, 1.0)
        if s > 0 and not _folds_whole(s, node, into):
            for at in range(start, width, WIDTH):
                value = load(work, line + at)
                store(work, line + at, repeat(1.0))
                store(work, at, value if into.log_free else log(value))
            columns = Run(column, width, wide(0), True)
            fold_line(work, wide(0), into, x.above[ix(first + row)], y.above, columns, start)
