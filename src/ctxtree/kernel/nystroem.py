"""Coordinates in the span of a few landmark items."""

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree._support.threads import blas_threads

_SMALLEST_SHARE = 1e-9  # of the greatest eigenvalue


def eigenpairs(symmetric: Floats) -> tuple[Floats, Floats]:
    # LAPACK's threads wait for each other at every column, which takes minutes on a busy machine.
    with blas_threads(1):
        return np.linalg.eigh(symmetric)


def whitening(products: Floats, noise: float = 0.0) -> Floats:
    """The matrix that takes inner products with the landmarks to orthonormal coordinates, widest first.

    A direction in which the landmarks do not differ, beyond rounding, gets a column of zeros.
    """
    values, vectors = eigenpairs(products)
    values = values[::-1]
    vectors = vectors[:, ::-1]
    is_real = values > max(_SMALLEST_SHARE * values[0], noise)
    # An eigenvector's sign is arbitrary, and would differ between machines.
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(values))])
    axes: Floats = vectors * (is_real * signs / np.sqrt(np.where(is_real, values, 1)))
    return axes
