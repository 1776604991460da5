"""A matrix of any measure, computed a tile at a time on threads."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Protocol

import numpy as np

from ctxtree import progress
from ctxtree.arrays import Floats
from ctxtree.encoded import Encoded
from ctxtree.limits import require_memory
from ctxtree.threads import map_threads


class Measure(Protocol):
    """A symmetric function of two items, computed between blocks of them. It can be pickled."""

    @property
    def block_size(self) -> int:
        """The number of items in a block at which `compare` runs best."""

    def prepare(self, items: Encoded) -> Any:
        """All the work that depends on one block alone."""

    def compare(self, rows: Any, columns: Any) -> Floats:
        """The tile between two prepared blocks, which are one object on the diagonal."""


# Bounds the size of a prepared block, and the time between chances to see Ctrl-C.
_BLOCK_SYMBOLS = 2**19


def block_spans(items: Encoded, block_size: int) -> list[tuple[int, int]]:
    """Cut a collection into blocks of at most `block_size` items, and fewer where the items are long."""
    offsets = items.sequence_bounds[items.item_bounds]
    cuts = [0]
    while (start := cuts[-1]) < len(items):
        within_budget = int(np.searchsorted(offsets, offsets[start] + _BLOCK_SYMBOLS, side="right")) - 1
        cuts.append(min(start + block_size, max(start + 1, within_budget)))
    return list(pairwise(cuts))


def matrix(measure: Measure, X: Encoded, Y: Encoded | None = None, n_jobs: int | None = -1) -> Floats:
    """The measure between all of X and all of Y. Without Y it is X against itself, and exactly symmetric."""
    shape = (len(X), len(X if Y is None else Y))
    require_memory(
        8 * shape[0] * shape[1],
        f"a matrix of {shape[0]:,} by {shape[1]:,}",
        "write it to a .zarr store instead",
    )
    result = np.empty(shape)

    def prepared(items: Encoded) -> Iterator[tuple[slice, Any]]:
        spans = block_spans(items, measure.block_size)
        return map_threads(lambda span: (slice(*span), measure.prepare(items.slice(*span))), spans, n_jobs)

    def fill(job: tuple[tuple[slice, Any], tuple[slice, Any]]) -> int:
        (rows, row_block), (columns, column_block) = job
        tile = measure.compare(row_block, column_block)
        if row_block is column_block:
            result[rows, rows] = np.triu(tile) + np.triu(tile, 1).T
            return tile.size
        result[rows, columns] = tile
        if Y is None:
            result[columns, rows] = tile.T
        return tile.size * (2 if Y is None else 1)

    with progress.task("Comparing", result.size) as advance:
        kept = list(prepared(X if Y is None else Y))
        if Y is None:
            jobs = ((row, column) for at, row in enumerate(kept) for column in kept[at:])
        else:
            jobs = ((row, column) for row in prepared(X) for column in kept)
        for done in map_threads(fill, jobs, n_jobs):
            advance(done)
    return result
