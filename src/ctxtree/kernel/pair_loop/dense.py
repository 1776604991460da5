"""A node with long lists whose cells are common: all its cells and components at once, by low rank.

Each cell's eigenfunctions (see low_rank.py) are tabled for every column, with zeros where an item lacks the
cell. A row then multiplies its cells together in registers, and nothing is scattered. The term of the node's
own totals is a sum of products too, where that has a fit, and is then far shorter than its polynomial.
"""

from ctxtree._support.arrays import Codes, Floats
from ctxtree._support.jit import ix, jit_apart, jit_part, wide
from ctxtree._support.simd import (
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
from ctxtree.kernel.pair_loop.dense_tables import (
    BAND,
    COLUMNS,
    ENTRY,
    LINE,
    NODE_COLUMNS,
    NODE_ROWS,
    ROW_LINE,
    ROW_START,
    SLOT,
    TABLES,
    Plan,
    sort_by_row,
    table_cells,
    table_node,
)
from ctxtree.kernel.pair_loop.log_functions import log
from ctxtree.kernel.pair_loop.low_rank import LowRank
from ctxtree.kernel.pair_loop.packed import list_of
from ctxtree.kernel.pair_loop.polynomials import PriorTables, over_rising, polynomial
from ctxtree.kernel.pair_loop.sweeps import Matrix, Run, fill, fold_line, store_stack
from ctxtree.kernel.pair_loop.terms import Terms

_ROWS_AHEAD = 2  # between a prefetch and its use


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
    for band in range(0, width, BAND):
        table = COLUMNS + band * plan.n_cells * plan.rank
        for row in range(min(height, band + BAND) if upper else height):
            of_row = NODE_ROWS + row
            of_columns = NODE_COLUMNS + band
            if plan.node_rank:
                leaf = _sum_of_products(
                    tables, of_row, wide(LINE), of_columns, wide(LINE), plan.node_rank + 1
                )
            else:
                factors = load_stack(tables, of_columns, WIDTH) * tables[ix(of_row)]
                masses = load_stack(tables, of_columns + LINE, WIDTH) + tables[ix(of_row + LINE)]
                leaf = over_rising(factors, masses, f, prior.records)
            inverse = repeat_stack(1.0)
            for place in range(places[ix(ROW_START + row)], places[ix(ROW_START + row + 1)]):
                of_row = wide(places[ix(ENTRY + place)])
                of_columns = table + places[ix(SLOT + place)]
                excess = _sum_of_products(tables, of_row, wide(ROW_LINE), of_columns, wide(BAND), plan.rank)
                inverse = inverse * excess + inverse
            leaf = leaf / inverse
            total = band * height + row * BAND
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
    sort_by_row(x, height, plan, places)
    fill(tables, wide(COLUMNS), COLUMNS + (width + BAND - 1 & -BAND) * plan.n_cells * plan.rank, 0.0)
    fill(tables, wide(NODE_COLUMNS), wide(TABLES), 0.0)
    for k in range(len(prior.parameters)):
        table_cells(x, y, k, low, plan, tables, places)
        table_node(x, s, k, prior, low, plan, tables, wide(NODE_ROWS))
        table_node(y, t, k, prior, low, plan, tables, wide(NODE_COLUMNS))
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
