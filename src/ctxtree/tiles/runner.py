"""The one tiled computation: any measure between two collections, on threads or on a Dask cluster."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Flags, Floats, Indices
from ctxtree._support.limits import require_memory
from ctxtree._support.threads import map_threads
from ctxtree.data.alphabet import Encoded
from ctxtree.tiles.blocks import Blocks, Measure
from ctxtree.tiles.on_dask import tiles_on_dask
from ctxtree.tiles.on_threads import Finish, tiles_on_threads

if TYPE_CHECKING:
    from distributed import Client

R = TypeVar("R")

_BAND_CELLS = 2**25  # in a band of `row_bands`
_MOSTLY_DISTINCT = 0.95  # with a larger share of distinct items, copies are compared like any others
_LIKE_LENGTHS = 2  # within this factor, sorting by length would not repay putting the columns back
_SPREAD_ROWS = 16  # the rows in one job, when values are spread to the copies


def compute_tiles(
    measure: Measure,
    rows: Blocks,
    columns: Blocks | None,
    finish: Finish[R],
    collect: Callable[[R], object] = lambda _: None,
    *,
    wanted: Flags | None = None,
    n_jobs: int | None = -1,
    client: "Client | None" = None,
) -> None:
    """Compute the `wanted` tiles, in any order. Without `columns`, those on and above the diagonal.

    `finish(row_span, column_span, tile)` runs wherever the tile was computed, and on a cluster may run twice.
    `collect` takes its result once, in the calling thread.
    """
    other = rows if columns is None else columns
    if wanted is None:
        wanted = np.ones((len(rows), len(other)), bool)
    if columns is None:
        wanted = np.triu(wanted)
    if client is None:
        results = tiles_on_threads(measure, rows, columns, finish, wanted, n_jobs)
    else:
        results = tiles_on_dask(measure, rows, columns, finish, wanted, client)
    n_pairs = float(np.diff(rows.cuts) @ wanted @ np.diff(other.cuts))
    with progress.task("Comparing", n_pairs) as advance:
        for size, result in results:
            collect(result)
            advance(size)


def matrix(
    measure: Measure,
    X: Encoded,
    Y: Encoded | None = None,
    n_jobs: int | None = -1,
    client: "Client | None" = None,
) -> Floats:
    """The measure between all of X and all of Y. Without Y it is X against itself, and exactly symmetric."""
    rows = Blocks.of(X, measure.block_size)
    columns = None if Y is None else Blocks.of(Y, measure.block_size)
    return matrix_of_blocks(measure, rows, columns, n_jobs, client)


def matrix_of_blocks(
    measure: Measure, rows: Blocks, columns: Blocks | None, n_jobs: int | None, client: "Client | None" = None
) -> Floats:
    result = room_for(rows.cuts[-1], (rows if columns is None else columns).cuts[-1])

    def place(down: slice, across: slice, tile: Floats) -> None:
        result[down, across] = tile
        if columns is None:
            result[across, down] = tile.T

    if client is None:
        compute_tiles(measure, rows, columns, place, n_jobs=n_jobs)
    else:
        compute_tiles(measure, rows, columns, _sent_back, lambda placed: place(*placed), client=client)
    return result


def matrix_among(measure: Measure, X: Encoded, n_jobs: int | None = -1) -> Floats:
    """As `matrix` without Y. Copies are compared only once, and items of like length share a block.

    The shortest item of a block sets how many terms its polynomials need.
    """
    firsts, number_of = X.distinct()
    lengths = X.lengths
    mixed = len(X) > measure.block_size and lengths.max() > _LIKE_LENGTHS * lengths.min()
    if len(firsts) > _MOSTLY_DISTINCT * len(X) and not mixed:
        return matrix(measure, X, None, n_jobs)
    order = np.argsort(-lengths[firsts], kind="stable")  # quick tiles come last, so threads end together
    firsts = firsts[order]
    number_of = np.argsort(order)[number_of]
    result = room_for(len(X), len(X))

    def place(rows: slice, columns: slice, tile: Floats) -> None:
        result[firsts[rows], columns] = tile
        result[firsts[columns], rows] = tile.T

    def widen(rows: Indices) -> None:
        result[rows] = result[rows, : len(firsts)].take(number_of, axis=1, mode="clip")

    def copy(rows: Indices) -> None:
        result[rows] = result[firsts[number_of[rows]]]

    def spread(step: Callable[[Indices], None], rows: Indices) -> None:
        list(map_threads(step, np.array_split(rows, len(rows) // _SPREAD_ROWS + 1), n_jobs))

    compute_tiles(measure, Blocks.of(X.take(firsts), measure.block_size), None, place, n_jobs=n_jobs)
    spread(widen, firsts)
    spread(copy, np.delete(np.arange(len(X)), firsts))
    return result


def row_bands(
    measure: Measure, X: Encoded, Y: Encoded, use: Callable[[slice, Floats], object], n_jobs: int | None = -1
) -> None:
    """Hand `matrix(measure, X, Y)` to `use` some whole rows at a time, in order. It may overwrite them."""
    height = max(1, _BAND_CELLS // max(len(Y), 1) // measure.block_size) * measure.block_size
    with progress.task("Comparing", len(X)) as advance:
        for start in range(0, len(X), height):
            stop = min(start + height, len(X))
            with progress.watched_by(None):
                use(slice(start, stop), matrix(measure, X.slice(start, stop), Y, n_jobs))
            advance(stop - start)


def room_for(n_rows: int, n_columns: int) -> Floats:
    require_room(n_rows, n_columns)
    return np.empty((n_rows, n_columns))


def require_room(n_rows: int, n_columns: int) -> None:
    what = f"a matrix of {n_rows:,} by {n_columns:,}"
    require_memory(8 * n_rows * n_columns, what, "write it to a .zarr store instead")


def _sent_back(rows: slice, columns: slice, tile: Floats) -> tuple[slice, slice, Floats]:
    return rows, columns, tile
