"""The inner products among the rows of a sparse matrix."""

from typing import Any

import numpy as np

from ctxtree._support.arrays import Array, Codes, Floats, Indices, bounds_of
from ctxtree._support.jit import ix, jit_bare

_DENSE_SHARE = 1 / 6  # a column that more rows have is quicker in a matrix product


def inner_products(matrix: Any) -> Floats:
    """SciPy's sparse product is several times slower, since its result is sparse too."""
    n_rows = matrix.shape[0]
    holders = np.bincount(matrix.indices, minlength=matrix.shape[1])
    is_dense = holders > _DENSE_SHARE * n_rows
    starts = bounds_of(holders * ~is_dense)
    # Each column's start and end among the earlier rows' entries, or for a dense one -1 and its place.
    spans = np.column_stack(
        [np.where(is_dense, -1, starts[:-1]), np.where(is_dense, is_dense.cumsum() - 1, starts[:-1])]
    )
    dense, products = np.zeros((n_rows, is_dense.sum()), np.float32), np.zeros((n_rows, n_rows))
    earlier = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)
    arrays = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data
    _add_pairs(*arrays, spans, *earlier, dense, products)
    products += products.T
    for first in range(0, dense.shape[1], 4096):  # keeps the sums in float32 short
        products += dense[:, first : first + 4096] @ dense[:, first : first + 4096].T
    return products


@jit_bare
def _add_pairs(
    bounds: Indices,
    columns: Codes,
    values: Array,
    spans: Indices,
    rows: Codes,
    kept: Array,
    dense: Array,
    products: Floats,
) -> None:
    """The lower triangle, and half of the diagonal."""
    for row in range(len(products)):
        for entry in range(ix(bounds[row]), ix(bounds[row + 1])):
            column, value = ix(columns[entry]), values[entry]
            first, stop = spans[column, 0], spans[column, 1]
            if first < 0:
                dense[row, stop] = value
                continue
            for at in range(ix(first), ix(stop)):
                products[ix(row), ix(rows[at])] += value * kept[at]
            products[row, row] += value * value / 2
            rows[stop], kept[stop], spans[column, 1] = row, value, stop + 1
