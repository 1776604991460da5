"""No record counts for much more than a usual one, or a few long or repetitive ones would set the bar."""

import numpy as np

from ctxtree._support.arrays import Codes, Indices, bounds_of, owners_of

_SHORT = 100  # so few windows cannot drown the others, and count in full, as the loops of a case should
_MOST_MEDIANS = 2  # a longer record is sampled down to so many median lengths
_USUAL_SHARE = 0.9  # of the records that hold a cell: the others' counts come down to the highest of these


def trimmed(cells: Codes, bounds: Indices) -> tuple[Codes, Indices]:
    """The cells that count, and each unit's bounds. Their order plays no part, so shuffles stay valid."""
    sizes = np.diff(bounds)
    if sizes.max(initial=0) <= _SHORT:
        return cells, bounds
    most = max(_MOST_MEDIANS * np.median(sizes[sizes > 0]), _SHORT)
    units = owners_of(bounds)
    is_kept = np.random.default_rng(0).random(len(cells)) * sizes[units] < most

    n_cells = int(cells.max()) + 1
    pairs, counts = np.unique(units[is_kept] * n_cells + cells[is_kept], return_counts=True)
    units, held = np.divmod(pairs, n_cells)
    counts = np.where(sizes[units] > _SHORT, np.minimum(counts, _usual_counts(held, counts)[held]), counts)
    firsts = np.searchsorted(units, np.arange(len(bounds)))
    return np.repeat(held.astype(cells.dtype), counts), bounds_of(counts)[firsts]


def _usual_counts(cells: Indices, counts: Indices) -> Indices:
    """For each cell, the most that a usual holder has of it. A lone holder is not usual, and counts once."""
    base = int(counts.max()) + 1
    by_cell = np.sort(cells * base + counts) % base
    n_holders = np.bincount(cells)
    n_usual = (_USUAL_SHARE * n_holders).astype(np.int64)
    return np.where(n_usual > 0, by_cell[bounds_of(n_holders)[:-1] + n_usual - 1], 1)
