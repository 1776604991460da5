"""What a search finds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self, TypeAlias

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


class Loci(NamedTuple):
    """Alignments of a query with one match, besides the hit's own."""

    alignments: Array
    evalues: Floats


@dataclass(frozen=True)
class MatchesWithLoci(Matches):
    """For BLAST's tabular form. `further` has each hit's Loci, or None."""

    further: Array | None = field(default=None, repr=False)


def no_alignments(shape: tuple[int, ...]) -> Array:
    """What stands where there is no hit."""
    alignments = np.zeros(shape, ALIGNMENT)
    for name in _MEASURES:
        alignments[name] = np.nan
    return alignments


# What stands in each field where there is no hit.
ABSENT = {
    "indices": -1,
    "values": np.nan,
    "ids": None,
    "labels": None,
    "evalues": np.inf,
    "alignments": no_alignments(()),
    "further": None,
}


def in_rows(found: Matches, rows: Indices, n_queries: int) -> Matches:
    """The matches of some queries, in their rows among all. The other queries have none."""

    def spread(column: Array, absent: object) -> Array:
        whole = np.full((n_queries, column.shape[1]), absent, column.dtype)
        whole[rows] = column
        return whole

    fields = {name: column for name, column in vars(found).items() if column is not None}
    return replace(found, **{name: spread(column, ABSENT[name]) for name, column in fields.items()})
