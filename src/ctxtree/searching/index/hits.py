"""What one query finds, and the lists that it is found in."""

from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Codes, Floats, Indices
from ctxtree._support.state import State, expect, stored_array, stored_bounds
from ctxtree.features.vocabulary import Vocabulary


class Hits(NamedTuple):
    """Items of the database, best first."""

    items: Indices
    distances: Floats
    log_evalues: Floats

    @classmethod
    def best(cls, items: Indices, distances: Floats, log_evalues: Floats, top: int) -> Self:
        """Perfect matches, and then by E-value. No hit is given as nearer than one above it."""
        order = np.lexsort([items, distances, log_evalues, distances > 0])[:top]
        return cls(items[order], np.maximum.accumulate(distances[order]), log_evalues[order])


def stored_lists(state: State, cells: Vocabulary, n_places: int) -> tuple[Indices, Codes]:
    """The bounds of each cell's list, and the places in the lists."""
    places = stored_array(state["places"], np.int32, (None,), 0, n_places - 1)
    bounds = stored_bounds(state["bounds"], len(places))
    expect(
        isinstance(cells, Vocabulary) and len(bounds) == len(cells) + 1, "its lists do not match its cells"
    )
    return bounds, places
