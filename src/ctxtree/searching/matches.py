"""What a search finds."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from ctxtree._support.arrays import Array, Floats, Indices


@dataclass(frozen=True)
class Matches:
    """The result of `search`: a row for each query, nearest first.

    A query that `skip_short` left out has the index -1, the value NaN and the id None.

    Attributes
    ----------
    indices : ndarray of int
        Positions in the database, from 0.
    values : ndarray of float
        Distances, or cosines.
    ids, labels : ndarray or None
        Those of the matches, if the database has them.
    evalues : ndarray of float or None
        From an index: how many unrelated items would be expected to match as well.
    """

    indices: Indices
    values: Floats
    ids: Array | None = field(repr=False)
    labels: Array | None = field(repr=False)
    evalues: Floats | None = field(default=None, repr=False)

    @classmethod
    def of(
        cls, indices: Indices, values: Floats, ids: Any, labels: Any, evalues: Floats | None = None
    ) -> Self:
        """`ids` and `labels` are looked up by the indices."""

        def column(names: Any) -> Array | None:
            cells = (names[at] if at >= 0 else None for at in indices.ravel().tolist())
            return None if names is None else np.fromiter(cells, object).reshape(indices.shape)

        return cls(indices, values, column(ids), column(labels), evalues)
