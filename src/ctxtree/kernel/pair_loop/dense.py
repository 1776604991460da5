"""A node with long lists whose cells are common: all its cells and components at once, by low rank.

Each cell's eigenfunctions (see low_rank.py) are tabled for every column, with zeros where an item lacks the
cell. A row then multiplies its cells together in registers, and nothing is scattered.
"""

from typing import NamedTuple

from ctxtree._support.arrays import Codes, Floats
from ctxtree._support.jit import ix, jit_apart, jit_part, wide
from ctxtree._support.simd import STACKED, WIDTH, keep_loops_rolled, load, load_stack, repeat, store
from ctxtree.kernel.pair_loop.log_functions import log
from ctxtree.kernel.pair_loop.low_rank import MOST_RANK, N_COEFFICIENTS, REACHES, LowRank
from ctxtree.kernel.pair_loop.packed import list_of, spans_of
from ctxtree.kernel.pair_loop.polynomials import PriorTables, over_rising, polynomial
from ctxtree.kernel.pair_loop.sweeps import Matrix, Run, fill, fold_line, store_stack
from ctxtree.kernel.pair_loop.terms import Terms

FEWEST_ITEMS = 64  # in each list of a dense node
# What the tables have room for: items in a list, shared cells of a node, and entries of those cells.
_MOST_ITEMS = 256
_MOST_CELLS = 96
_MOST_ENTRIES = 12_288
_BAND = STACKED * WIDTH  # the columns that are computed together; their table fits the L1 cache
_SPARSEST = 9  # on average, one column in so many must have a row's cell
# Lines of `places`: each shared cell, where each row's entries start, and the entries in order of row.
_ROW_CELL, _COLUMN_CELL, _REACH, _ROW_START = range(0, 4 * _MOST_CELLS, _MOST_CELLS)
_ENTRY = _ROW_START + _MOST_ITEMS + 2
_SLOT = _ENTRY + _MOST_ENTRIES
DENSE_PLACES = _SLOT + _MOST_ENTRIES
# Parts of `tables`: the sum over components, the functions of rows and of columns, and lines of scratch.
_ROW_LINE = _MOST_ENTRIES + 9 * WIDTH
_ROWS = _MOST_ITEMS * _MOST_ITEMS
_COLUMNS = _ROWS + MOST_RANK * _ROW_LINE
_SCRATCH = _COLUMNS + _MOST_CELLS * MOST_RANK * _MOST_ITEMS
_MASSES, _FACTORS, _END = (_SCRATCH + _MOST_ITEMS * line for line in range(MOST_RANK, MOST_RANK + 3))
TABLES = _END


class Plan(NamedTuple):
    """The number of a node's shared cells, and the rank that serves them all: 0 if the node is not dense."""

    n_cells: int
    rank: int


@jit_apart
def plan_dense(x: Terms, s: int, y: Terms, t: int, low: LowRank, places: Codes) -> Plan:
    """List a node's shared cells, if it is worth it."""
    keep_loops_rolled()
    height = list_of(x.first, s)[1]
    width = list_of(y.first, t)[1]
    not_dense = Plan(wide(0), wide(0))
    if min(height, width) < FEWEST_ITEMS or max(height, width) > _MOST_ITEMS or len(low.ranks) == 0:
        return not_dense
    i, i_stop, j, j_stop = spans_of(x.cell_start, s, y.cell_start, t)
    n_cells = n_entries = n_pairs = rank = wide(0)
    while i < i_stop and j < j_stop:
        left = x.symbol[ix(i)]
        right = y.symbol[ix(j)]
        if left == right:
            reach = 0
            peak = max(x.peak[ix(i)], y.peak[ix(j)])
            if n_cells == _MOST_CELLS or peak > REACHES[-1]:
                return not_dense
            while REACHES[reach] < peak:
                reach += 1
            places[_ROW_CELL + n_cells] = i
            places[_COLUMN_CELL + n_cells] = j
            places[_REACH + n_cells] = reach
            rank = max(rank, low.ranks[left, reach])
            n_cells += 1
            n_entries += list_of(x.first, i)[1]
            n_pairs += list_of(x.first, i)[1] * list_of(y.first, j)[1]
        i += left <= right
        j += left >= right
    fits = rank <= MOST_RANK and n_entries <= _MOST_ENTRIES
    return Plan(n_cells, rank) if fits and n_pairs * _SPARSEST >= n_entries * width else not_dense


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
    terms: Terms, cell: int, k: int, low: LowRank, reach: int, rank: int, tables: Floats, at: int, line: int
) -> None:
    """p·g(p)·φ(p) along a cell's list, one line for each φ. The rows' functions carry λ too."""
    keep_loops_rolled()
    first, size = list_of(terms.first, cell)
    fit = ix(low.fit_of[ix(k), ix(terms.symbol[ix(cell)])])
    factors = k * (len(terms.mass) - WIDTH) + first
    for r in range(rank):
        c = low.fits[fit, ix(reach), ix(r)]
        scale = c[0] if line == _ROW_LINE else 1.0
        for entry in range(0, size, WIDTH):
            p = load(terms.mass, first + entry)
            s = p - REACHES[ix(reach)] / 2
            z = s * s
            even = ((((z * c[11] + c[9]) * z + c[7]) * z + c[5]) * z + c[3]) * z + c[1]
            odd = ((((z * c[N_COEFFICIENTS] + c[10]) * z + c[8]) * z + c[6]) * z + c[4]) * z + c[2]
            outside = p * load(terms.factor, factors + entry) * scale
            store(tables, at + r * line + entry, (odd * s + even) * outside)


@jit_apart
def _table_cells(x: Terms, y: Terms, k: int, low: LowRank, plan: Plan, tables: Floats, places: Codes) -> None:
    keep_loops_rolled()
    rows = wide(_ROWS)
    band_size = plan.n_cells * plan.rank * _BAND
    for cell in range(plan.n_cells):
        i = wide(places[ix(_ROW_CELL + cell)])
        j = wide(places[ix(_COLUMN_CELL + cell)])
        reach = wide(places[ix(_REACH + cell)])
        _evaluate(x, i, k, low, reach, plan.rank, tables, rows, wide(_ROW_LINE))
        _evaluate(y, j, k, low, reach, plan.rank, tables, wide(_SCRATCH), wide(_MOST_ITEMS))
        rows += list_of(x.first, i)[1]
        first, size = list_of(y.first, j)
        for entry in range(size):
            column = wide(y.above[ix(first + entry)])
            at = _COLUMNS + (column // _BAND) * band_size + cell * plan.rank * _BAND + (column & _BAND - 1)
            for r in range(plan.rank):
                tables[ix(at + r * _BAND)] = tables[ix(_SCRATCH + r * _MOST_ITEMS + entry)]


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
) -> None:
    keep_loops_rolled()
    first, height = list_of(x.first, s)
    column, width = list_of(y.first, t)
    x_factors = k * (len(x.mass) - WIDTH) + first
    y_factors = k * (len(y.mass) - WIDTH) + column
    for at in range(0, width, WIDTH):  # copied, as a band reaches further past the list than its slack
        store(tables, _MASSES + at, load(y.mass, column + at))
        store(tables, _FACTORS + at, load(y.factor, y_factors + at))
    f = polynomial(prior.records, prior.record_of[ix(k), -1], x.peak[ix(s)] + y.peak[ix(t)])
    for band in range(0, width, _BAND):
        table = _COLUMNS + band * plan.n_cells * plan.rank
        total = band * height
        masses = load_stack(tables, _MASSES + band, WIDTH)
        factors = load_stack(tables, _FACTORS + band, WIDTH)
        for row in range(min(height, band + _BAND) if upper else height):
            inverse = masses * 0.0 + 1.0  # a stack of ones
            for place in range(places[ix(_ROW_START + row)], places[ix(_ROW_START + row + 1)]):
                of_row = wide(places[ix(_ENTRY + place)])
                of_columns = table + places[ix(_SLOT + place)]
                excess = load_stack(tables, of_columns, WIDTH) * tables[ix(of_row)]
                for _ in range(plan.rank - 1):
                    of_row += _ROW_LINE
                    of_columns += _BAND
                    excess = load_stack(tables, of_columns, WIDTH) * tables[ix(of_row)] + excess
                inverse = inverse * excess + inverse
            both = factors * x.factor[ix(x_factors + row)]
            leaf = over_rising(both, masses + x.mass[ix(first + row)], f, prior.records) / inverse
            at = total + row * _BAND
            store_stack(tables, at, WIDTH, leaf + load_stack(tables, at, WIDTH) if k else leaf)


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
    fill(tables, wide(_MASSES), wide(_END), 0.0)
    for k in range(len(prior.parameters)):
        _table_cells(x, y, k, low, plan, tables, places)
        _add_component(x, s, y, t, k, upper, prior, plan, tables, places)
    for row in range(height):
        line = node.offset + row * node.stride
        start = row & -WIDTH if upper else 0
        fill(work, line, line + start, 1.0)
        for at in range(start, width, WIDTH):
            leaf = load(tables, (at & -_BAND) * height + row * _BAND + (at & _BAND - 1))
            value = load(y.split, column + at) * x.split[ix(first + row)] * load(work, line + at) + leaf
            store(work, line + at, repeat(1.0) if s else value)
            store(work, at, value if into.log_free else log(value))
        if s:
            columns = Run(column, width, wide(0), True)
            fold_line(work, wide(0), into, x.above[ix(first + row)], y.above, columns, start)
