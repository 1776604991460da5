"""Which nodes are dense, and the tables of eigenfunctions that dense.py multiplies."""

from typing import NamedTuple

from ctxtree._support.arrays import Codes, Floats
from ctxtree._support.jit import ix, jit_apart, jit_part, wide
from ctxtree._support.simd import (
    STACKED,
    WIDTH,
    keep_loops_rolled,
    load,
    store,
)
from ctxtree.kernel.pair_loop.low_rank import MOST_RANK, N_COEFFICIENTS, REACHES, LowRank
from ctxtree.kernel.pair_loop.packed import list_of, spans_of
from ctxtree.kernel.pair_loop.polynomials import PriorTables, over_rising, polynomial
from ctxtree.kernel.pair_loop.sweeps import flag
from ctxtree.kernel.pair_loop.terms import Terms

FEWEST_ITEMS = 64  # in each list of a dense node
# What the tables have room for: items in a list, shared cells of a node, and entries of those cells.
_MOST_ITEMS = 256
_MOST_CELLS = 96
_MOST_ENTRIES = 12_288
BAND = STACKED * WIDTH  # the columns that are computed together; their table fits the L1 cache
_SPARSEST = 6  # on average, one column in so many must have a row's cell
# Lines of `places`: each shared cell, where each row's entries start, and the entries in order of row.
_ROW_CELL, _COLUMN_CELL, _REACH, ROW_START = range(0, 4 * _MOST_CELLS, _MOST_CELLS)
ENTRY = ROW_START + _MOST_ITEMS + 2
SLOT = ENTRY + _MOST_ENTRIES
DENSE_PLACES = SLOT + _MOST_ENTRIES
# Parts of `tables`: the sum over components, the cells' functions of rows and of columns, lines of scratch,
# and the node's functions of rows and of columns.
ROW_LINE = _MOST_ENTRIES + 9 * WIDTH
LINE = _MOST_ITEMS + WIDTH
_ROWS = _MOST_ITEMS * _MOST_ITEMS
COLUMNS = _ROWS + MOST_RANK * ROW_LINE
_SCRATCH = COLUMNS + _MOST_CELLS * MOST_RANK * _MOST_ITEMS
NODE_ROWS = _SCRATCH + MOST_RANK * LINE
NODE_COLUMNS = NODE_ROWS + (1 + MOST_RANK) * LINE
TABLES = NODE_COLUMNS + (1 + MOST_RANK) * LINE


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
def sort_by_row(x: Terms, height: int, plan: Plan, places: Codes) -> None:
    """For each row, its entries' places in the rows' functions, and their cells' in a band's table."""
    for row in range(height + 2):
        places[ix(ROW_START + row)] = 0
    for cell in range(plan.n_cells):
        first, size = list_of(x.first, places[ix(_ROW_CELL + cell)])
        for entry in range(first, first + size):
            places[ix(ROW_START + 2 + x.above[ix(entry)])] += 1
    for row in range(height):
        places[ix(ROW_START + 2 + row)] += places[ix(ROW_START + 1 + row)]
    number = 0
    for cell in range(plan.n_cells):
        first, size = list_of(x.first, places[ix(_ROW_CELL + cell)])
        for entry in range(first, first + size):
            cursor = ix(ROW_START + 1 + x.above[ix(entry)])
            at = places[cursor]
            places[ix(ENTRY + at)] = _ROWS + number
            places[ix(SLOT + at)] = cell * plan.rank * BAND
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
def table_cells(x: Terms, y: Terms, k: int, low: LowRank, plan: Plan, tables: Floats, places: Codes) -> None:
    rows = wide(_ROWS)
    band_size = plan.n_cells * plan.rank * BAND
    for cell in range(plan.n_cells):
        i = wide(places[ix(_ROW_CELL + cell)])
        j = wide(places[ix(_COLUMN_CELL + cell)])
        reach = wide(places[ix(_REACH + cell)])
        fits = low.fits[ix(low.fit_of[ix(k), ix(x.symbol[ix(i)])]), ix(reach)][: plan.rank]
        _evaluate(x, i, k, fits, reach, flag(True), tables, rows, wide(ROW_LINE))
        _evaluate(y, j, k, fits, reach, flag(False), tables, wide(_SCRATCH), wide(LINE))
        rows += list_of(x.first, i)[1]
        first, size = list_of(y.first, j)
        for entry in range(size):
            column = wide(y.above[ix(first + entry)])
            at = COLUMNS + (column // BAND) * band_size + cell * plan.rank * BAND + (column & BAND - 1)
            for r in range(plan.rank):
                tables[ix(at + r * BAND)] = tables[ix(_SCRATCH + r * LINE + entry)]


@jit_apart
def table_node(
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
        store(tables, at + LINE + entry, mass)
    fits = low.fits[ix(low.fit_of[ix(k), -1]), ix(plan.node_reach)][: plan.node_rank]
    _evaluate(terms, s, k, fits, plan.node_reach, at == NODE_ROWS, tables, at + LINE, wide(LINE))
