"""Molecules as one stream of symbols, and the cell that ends at each place in it."""

import numpy as np

from ctxtree._support.arrays import Array, Codes, Indices
from ctxtree._support.threads import map_threads
from ctxtree.data.alphabet import BREAK, GAP, Encoded
from ctxtree.features.vocabulary import Vocabulary

MOST_SYMBOLS = 300_000_000  # six lists of their places can be numbered in 32 bits
_SYMBOLS_A_JOB = 2**20


def laid_out(items: Encoded) -> tuple[Array, Indices]:
    """The codes of Scoring, with a wall after each sequence, and where each item starts among them."""
    size = len(items.alphabet.known)
    symbols = np.insert(items.codes.astype(np.int8), items.sequence_bounds[1:], size + 1)
    starts = items.sequence_bounds[items.item_bounds] + items.item_bounds
    symbols[symbols == BREAK] = size
    return symbols[symbols != GAP], starts - np.searchsorted(np.flatnonzero(symbols == GAP), starts)


def cell_columns(cells: Vocabulary, symbols: Array) -> Codes:
    """For each pattern, the cell that ends at each position; none if it holds a wall or an ambiguity."""
    reader = cells.reader
    reach = int(cells.patterns.lags.max())
    size = len(reader.alphabet.known)
    groups = np.arange(size) if reader.view.group_of is None else reader.view.group_of[:size]
    table = np.append(groups, [reader.shown.marker] * 2).astype(np.int32)
    stream = table[np.concatenate([np.full(reach, size, np.int8), symbols])]
    patterns = range(len(cells.patterns.width))
    return np.array([cells.columns_along(stream, pattern)[reach:] for pattern in patterns])


def cell_columns_on_threads(cells: Vocabulary, symbols: Array, n_jobs: int | None) -> Codes:
    """The same for a whole database, a stretch at a time."""
    reach = int(cells.patterns.lags.max())

    def of_stretch(start: int) -> Codes:
        first = max(start - reach, 0)
        return cell_columns(cells, symbols[first : start + _SYMBOLS_A_JOB])[:, start - first :]

    columns = np.empty((len(cells.patterns.width), len(symbols)), np.int32)
    starts = range(0, len(symbols), _SYMBOLS_A_JOB)
    for start, found in zip(starts, map_threads(of_stretch, starts, n_jobs), strict=True):
        columns[:, start : start + _SYMBOLS_A_JOB] = found
    return columns
