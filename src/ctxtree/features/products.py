"""The inner products among the rows of a sparse matrix."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Array, Codes, Floats, Indices, bounds_of
from ctxtree._support.jit import ix, jit_bare
from ctxtree._support.types import SparseMatrix

_BLOCK_ENTRIES = 2**16
_PRODUCTS_PER_ENTRY = 16  # each block passes over all the products, so blocks grow with their number
_DENSE_COLUMNS = 1024  # at a time, which keeps the sums in float32 short
_DENSE_SHARE = 1 / 10  # a column that more rows have is quicker in a matrix product


def inner_products(matrix: SparseMatrix) -> Floats:
    """Of the rows of a CSR matrix, under 65,536. SciPy's sparse product is several times slower."""
    n_rows, n_columns = matrix.shape
    columns = matrix.indices.astype(np.int32, copy=False)
    sizes = np.bincount(columns, minlength=n_columns)
    used = np.flatnonzero(sizes)
    sizes = sizes[used]
    is_dense = sizes > _DENSE_SHARE * n_rows
    # A block of columns at a time, so that the lists of their rows stay in the cache. Dense ones go last.
    step = max(_BLOCK_ENTRIES, n_rows**2 // _PRODUCTS_PER_ENTRY)
    list_starts = bounds_of(np.where(is_dense, 0, sizes))[:-1]
    block_of = list_starts // step
    n_sparse_blocks = block_of.max(initial=0) + 1
    places = list_starts % step  # of its list within its block, or of a dense column itself
    dense_blocks, places[is_dense] = np.divmod(np.arange(is_dense.sum()), _DENSE_COLUMNS)
    block_of[is_dense] = n_sparse_blocks + dense_blocks
    bounds = bounds_of(np.bincount(block_of, sizes).astype(np.int64))
    entries = Entries(np.empty(matrix.nnz, np.uint16), np.empty_like(columns), np.empty_like(matrix.data))
    homes = np.empty((n_columns, 2), np.int32)
    homes[used] = np.column_stack([block_of, places])
    _deal(matrix.indptr.astype(np.int64), columns, matrix.data, homes, bounds[:-1].copy(), *entries)

    blocks = [Entries(*(array[first:stop] for array in entries)) for first, stop in pairwise(bounds)]
    products = np.zeros((n_rows, n_rows))
    room = min(step + n_rows, matrix.nnz)
    lists = np.empty(room, np.uint16), np.empty(room, matrix.dtype)
    for block in blocks[:n_sparse_blocks]:
        _add_pairs(*block, np.zeros(room, np.uint16), *lists, products)
    products += products.T
    for block in blocks[n_sparse_blocks:]:
        dense = np.zeros((n_rows, block.places.max() + 1), matrix.dtype)
        dense[block.rows, block.places] = block.values
        products += dense @ dense.T
    return products


class Entries(NamedTuple):
    """Within a block they are in the order of their rows."""

    rows: Array
    places: Codes
    values: Array


@jit_bare
def _deal(
    bounds: Indices,
    columns: Codes,
    values: Array,
    homes: Codes,
    stops: Indices,
    rows: Array,
    places: Codes,
    dealt_values: Array,
) -> None:
    """Each entry goes to the end of its block. `homes` has each column's block, and its place there."""
    for row in range(len(bounds) - 1):
        for entry in range(ix(bounds[row]), ix(bounds[row + 1])):
            column = ix(columns[entry])
            block = ix(homes[column, 0])
            at = ix(stops[block])
            stops[block] += 1
            rows[at] = row
            places[at] = homes[column, 1]
            dealt_values[at] = values[entry]


@jit_bare
def _add_pairs(
    rows: Array,
    places: Codes,
    values: Array,
    sizes: Array,
    listed_rows: Array,
    listed_values: Array,
    products: Floats,
) -> None:
    """The lower triangle, and half of the diagonal. Each entry meets its column's list, and then joins it."""
    for entry in range(len(rows)):
        row = rows[entry]
        value = values[entry]
        start = ix(places[entry])
        stop = start + sizes[start]
        for at in range(start, stop):
            products[row, listed_rows[at]] += value * listed_values[at]
        products[row, row] += value * value / 2
        listed_rows[stop] = row
        listed_values[stop] = value
        sizes[start] += 1
