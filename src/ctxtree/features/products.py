"""The inner products among the rows of a sparse matrix."""

from itertools import pairwise

import numpy as np

from ctxtree._support.arrays import Array, Codes, Floats, Indices
from ctxtree._support.jit import ix, jit_bare
from ctxtree._support.types import SparseMatrix

_BLOCK_ENTRIES = 2**16
_PRODUCTS_PER_ENTRY = 16  # each block passes over all the products, so blocks grow with their number
_DENSE_COLUMNS = 4096  # at a time, which keeps the sums in float32 short
_DENSE_SHARE = 1 / 10  # a column that more rows have is quicker in a matrix product


def inner_products(matrix: SparseMatrix) -> Floats:
    """For under 65,536 rows. SciPy's product is several times slower, since its result is sparse too."""
    n_rows = matrix.shape[0]
    by_column = matrix.tocsc()
    is_dense = np.diff(by_column.indptr) > _DENSE_SHARE * n_rows
    rare = by_column[:, ~is_dense]
    products = np.zeros((n_rows, n_rows))
    # A few columns at a time, so that the lists of their rows stay in the cache.
    step = max(_BLOCK_ENTRIES, n_rows**2 // _PRODUCTS_PER_ENTRY)
    cuts = np.searchsorted(rare.indptr, range(0, rare.nnz, step))
    for first, stop in pairwise([*cuts, rare.shape[1]]):
        block = rare[:, first:stop]
        starts = block.indptr.astype(np.int64)
        across = block.tocsr()
        arrays = across.indptr.astype(np.int64), across.indices.astype(np.int32, copy=False), across.data
        _add_pairs(*arrays, starts, starts.copy(), block.indices.astype(np.uint16), block.data, products)
    products += products.T
    common = np.flatnonzero(is_dense)
    for first in range(0, len(common), _DENSE_COLUMNS):
        dense = by_column[:, common[first : first + _DENSE_COLUMNS]].toarray()
        products += dense @ dense.T
    return products


@jit_bare
def _add_pairs(
    bounds: Indices,
    columns: Codes,
    values: Array,
    starts: Indices,
    stops: Indices,
    rows: Array,
    by_column: Array,
    products: Floats,
) -> None:
    """The lower triangle, and half of the diagonal. A column's entries up to `stops` are of earlier rows."""
    for row in range(len(products)):
        of_row = products[row]
        for entry in range(ix(bounds[row]), ix(bounds[row + 1])):
            column = ix(columns[entry])
            value = values[entry]
            for at in range(ix(starts[column]), ix(stops[column])):
                of_row[rows[at]] += value * by_column[at]
            of_row[row] += value * value / 2
            stops[column] += 1
