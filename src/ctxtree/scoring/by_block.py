"""Scoring consecutive items on threads, few enough at a time that Ctrl-C is seen."""

from collections.abc import Callable

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree._support.threads import map_threads
from ctxtree.counting.windows import counted_positions, refuse_short
from ctxtree.data.alphabet import Encoded
from ctxtree.features.vocabulary import blocks_of

_BLOCK_SYMBOLS = 2**18


def scores_by_block(score: Callable[[Encoded], Floats], items: Encoded, n_jobs: int | None) -> Floats:
    """An item with no symbol to count is refused."""
    if items.are_blank().any():  # far quicker than the count
        refuse_short(items, counted_positions(items, 0, "pad"), "pad")
    n_jobs = n_jobs if items.size > _BLOCK_SYMBOLS else None
    return np.concatenate(list(map_threads(score, blocks_of(items, _BLOCK_SYMBOLS), n_jobs)))
