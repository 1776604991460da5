"""What a search finds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self, TypeAlias

import numpy as np

from ctxtree._support.arrays import Array, Floats, Indices

# An id or a label for each place in a database, or for those that were found.
Names: TypeAlias = Sequence[object] | Mapping[int, object]

_MEASURES = ("identity", "coverage", "match_coverage", "bits")
_COUNTS = (
    "strand",
    "query_start",
    "query_end",
    "match_start",
    "match_end",
    "length",
    "mismatches",
    "gap_openings",
)
ALIGNMENT = np.dtype([(name, np.float64) for name in _MEASURES] + [(name, np.int64) for name in _COUNTS])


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
    alignments : structured ndarray or None
        For proteins and DNA, each hit's best local alignment. `identity` is the share of its `length` columns
        that match, and the others are `mismatches` or lie in one of `gap_openings` gaps. `coverage` and
        `match_coverage` are the shares of the query and of the match that it spans, and `bits` is its score.
        `query_start`, `query_end`, `match_start` and `match_end` count from 1 and include both ends. Where
        `strand` is -1 and not 1, `match_start` is the greater. With no hit, the fields are NaN or 0.
    """

    indices: Indices
    values: Floats
    ids: Array | None = field(repr=False)
    labels: Array | None = field(repr=False)
    evalues: Floats | None = field(default=None, repr=False)
    alignments: Array | None = field(default=None, repr=False)

    @classmethod
    def of(
        cls,
        indices: Indices,
        values: Floats,
        ids: Names | None,
        labels: Names | None,
        evalues: Floats | None = None,
        alignments: Array | None = None,
    ) -> Self:
        """`ids` and `labels` are looked up by the indices."""

        def column(names: Names | None) -> Array | None:
            if names is None:
                return None
            cells = (names[at] if at >= 0 else None for at in indices.ravel().tolist())
            return np.fromiter(cells, object).reshape(indices.shape)

        return cls(indices, values, column(ids), column(labels), evalues, alignments)


def no_alignments(shape: tuple[int, ...]) -> Array:
    """What stands where there is no hit."""
    alignments = np.zeros(shape, ALIGNMENT)
    for name in _MEASURES:
        alignments[name] = np.nan
    return alignments


def in_rows(found: Matches, rows: Indices, n_queries: int) -> Matches:
    """The matches of some queries, in their rows among all. The other queries have none."""

    def spread(column: Array, absent: float | Array | None) -> Array:
        whole = np.full((n_queries, column.shape[1]), absent, column.dtype)
        whole[rows] = column
        return whole

    return Matches(
        spread(found.indices, -1),
        spread(found.values, np.nan),
        None if found.ids is None else spread(found.ids, None),
        None if found.labels is None else spread(found.labels, None),
        None if found.evalues is None else spread(found.evalues, np.inf),
        None if found.alignments is None else spread(found.alignments, no_alignments(())),
    )
