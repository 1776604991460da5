"""Short names for the array types that cross into compiled code."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Codes: TypeAlias = NDArray[np.int32]
Indices: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]

_CACHE_LINE = 64  # bytes
_FLOAT_BYTES = 8


def bounds_of(lengths: ArrayLike) -> Indices:
    """Where runs of these lengths start when laid end to end, and where the last one stops."""
    lengths = np.asarray(lengths)
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=bounds[1:])
    return bounds


def owners_of(bounds: Indices | Codes) -> Indices:
    """For each element, the number of the run that holds it."""
    return np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))


def gather_runs(bounds: Indices | Codes, runs: Indices) -> tuple[Indices, Indices]:
    """The elements of the chosen runs, and the bounds of those runs among them."""
    return gather_spans(bounds[runs], bounds[runs + 1])


def gather_spans(starts: Array, stops: Array) -> tuple[Indices, Indices]:
    """The numbers from each start up to its stop, end to end, and the bounds of each span among them."""
    lengths = stops - starts
    gathered = bounds_of(lengths)
    return np.repeat(starts - gathered[:-1], lengths) + np.arange(gathered[-1]), gathered


def sums_by(owners: Array, values: Floats | None, size: int = 0) -> Floats:
    """As np.bincount, but floats even if there is nothing to add."""
    return np.bincount(owners, values, size).astype(np.float64, copy=False)


def row_sums_by(owners: Array, rows: Floats) -> Floats:
    """As `sums_by`, for the rows of a matrix."""
    sums = np.zeros((owners.max(initial=-1) + 1, rows.shape[1]))
    np.add.at(sums, owners, rows)
    return sums


def compilable(array: Array) -> Array:
    """Contiguous and writable, since Numba compiles afresh for any other kind of array."""
    return np.require(array, requirements=["C", "W"])


def aligned_empty(size: int) -> Floats:
    """As np.empty, but it starts on a cache line's boundary."""
    room = np.empty(size + _CACHE_LINE // _FLOAT_BYTES)
    first = (-room.ctypes.data % _CACHE_LINE) // _FLOAT_BYTES
    return room[first : first + size]
