"""Inner products between two blocks of items, each a sparse vector over the cells of its trie."""

import math
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Codes, Floats, Indices
from ctxtree._support.jit import ix, jit, jit_bare, jit_part
from ctxtree._support.simd import WIDTH, load, repeat, store
from ctxtree.counting.counts import TrieLinks

# A cell that this share of all pairs have is cheaper in a matrix product than pair by pair.
_DENSE_FROM = 0.03
_FEWEST_DENSE_PAIRS = 16
_BATCH = 96  # cells in one matrix product
_ROWS = 4  # of the patch that is summed in registers


class CellLists(NamedTuple):
    """The entries of cell c, each an item and its value, lie from `first[c]` up to `first[c + 1]`."""

    first: Indices
    item: Codes
    value: Floats
    n_items: int


def inner_products(rows: tuple[TrieLinks, CellLists], columns: tuple[TrieLinks, CellLists]) -> Floats:
    row_trie, x = rows
    column_trie, y = columns
    i, j = shared_cells(row_trie, column_trie)
    n_pairs = (x.first[i + 1] - x.first[i]) * (y.first[j + 1] - y.first[j])
    dense = n_pairs > max(_FEWEST_DENSE_PAIRS, _DENSE_FROM * x.n_items * y.n_items)
    products = np.zeros((_rounded_up(x.n_items, _ROWS), _rounded_up(y.n_items, 2 * WIDTH)))  # whole patches
    _add_dense(x, i[dense], y, j[dense], products, np.empty(_BATCH * sum(products.shape)))
    _add_products(x, i[~dense], y, j[~dense], products)
    return products[: x.n_items, : y.n_items]


def _rounded_up(size: int, step: int) -> int:
    return math.ceil(size / step) * step


@jit
def shared_cells(x: TrieLinks, y: TrieLinks) -> tuple[Codes, Codes]:
    """The cells that both tries have, by their numbers in each."""
    nodes = np.empty((2, min(len(x.symbol), len(y.symbol))), np.int32)
    cells = np.empty((2, min(len(x.cell_symbol), len(y.cell_symbol))), np.int32)
    nodes[0, 0] = nodes[1, 0] = done = n_cells = 0
    n_nodes = 1
    while done < n_nodes:
        s = nodes[0, done]
        t = nodes[1, done]
        n_nodes = _match(x.child_start, x.symbol, s, y.child_start, y.symbol, t, nodes, n_nodes)
        n_cells = _match(x.cell_start, x.cell_symbol, s, y.cell_start, y.cell_symbol, t, cells, n_cells)
        done += 1
    return cells[0, :n_cells], cells[1, :n_cells]


@jit_part
def _match(
    x_start: Codes, x: Codes, s: int, y_start: Codes, y: Codes, t: int, found: Codes, size: int
) -> int:
    i = np.int64(x_start[s])
    j = np.int64(y_start[t])
    while i < x_start[s + 1] and j < y_start[t + 1]:
        difference = x[ix(i)] - y[ix(j)]
        if difference == 0:
            found[0, size] = i
            found[1, size] = j
            size += 1
        # A merge without branches.
        i += difference <= 0
        j += difference >= 0
    return size


@jit_bare
def _add_dense(
    x: CellLists, x_cells: Codes, y: CellLists, y_cells: Codes, products: Floats, tables: Floats
) -> None:
    """A matrix product, a batch of cells at a time. BLAS would start threads of its own inside ours."""
    width = products.shape[1]
    of_columns = _BATCH * len(products)
    for first in range(0, len(x_cells), _BATCH):
        size = min(_BATCH, len(x_cells) - first)
        for at in range(len(tables)):
            tables[at] = 0.0
        for k in range(size):
            for entry in range(x.first[x_cells[first + k]], x.first[x_cells[first + k] + 1]):
                tables[ix(x.item[ix(entry)] * _BATCH + k)] = x.value[ix(entry)]
            for entry in range(y.first[y_cells[first + k]], y.first[y_cells[first + k] + 1]):
                tables[ix(of_columns + k * width + y.item[ix(entry)])] = y.value[ix(entry)]
        for column in range(0, width, 2 * WIDTH):
            for row in range(0, len(products), _ROWS):
                _multiply_patch(
                    tables, row * _BATCH, of_columns + column, size, products, row * width + column
                )


@jit_part
def _multiply_patch(
    tables: Floats, rows: int, columns: int, size: int, products: Floats, target: int
) -> None:
    """Four rows by two vectors of columns, summed in registers."""
    width = products.shape[1]
    a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = repeat(0.0)
    for k in range(size):
        left = load(tables, columns + k * width)
        right = load(tables, columns + k * width + WIDTH)
        a = tables[ix(rows + k)]
        b = tables[ix(rows + k + _BATCH)]
        c = tables[ix(rows + k + 2 * _BATCH)]
        d = tables[ix(rows + k + 3 * _BATCH)]
        a0, a1, b0, b1 = left * a + a0, right * a + a1, left * b + b0, right * b + b1
        c0, c1, d0, d1 = left * c + c0, right * c + c1, left * d + d0, right * d + d1
    for left, right in (a0, a1), (b0, b1), (c0, c1), (d0, d1):
        store(products, target, load(products, target) + left)
        store(products, target + WIDTH, load(products, target + WIDTH) + right)
        target += width


@jit
def _add_products(x: CellLists, x_cells: Codes, y: CellLists, y_cells: Codes, products: Floats) -> None:
    for at in range(len(x_cells)):
        first = y.first[y_cells[at]]
        stop = y.first[y_cells[at] + 1]
        for entry in range(x.first[x_cells[at]], x.first[x_cells[at] + 1]):
            row = ix(x.item[entry])
            value = x.value[entry]
            for other in range(first, stop):
                products[row, ix(y.item[ix(other)])] += value * y.value[ix(other)]
