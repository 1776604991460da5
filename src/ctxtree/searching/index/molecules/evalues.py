"""How many unrelated items would align as well (Karlin and Altschul, 1990)."""

from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree.searching.index.scoring import Scoring


class _Span(NamedTuple):
    """The length of a chance alignment has a mean and a variance that are linear in its score."""

    mean_slope: float
    mean_at_zero: float
    variance_slope: float
    variance_at_zero: float


_RESIDUES = _Span(1.9, -26.6, 42.6, -903.0)  # of BLOSUM62 with gaps at 11 + n (Park et al., 2012)
_BASES = _Span(0.55, -2.0, 0.1, 0.0)  # nearly all of it is matches, at 2 each
_SOFTNESS = 0.58  # at which a softplus is nearest to the mean of a normal variable's positive part


def log_evalues(
    nats: Floats,
    query_lengths: Indices,
    item_lengths: Indices,
    n_symbols: int,
    n_strands: int,
    scoring: Scoring,
) -> Floats:
    """As in BLAST, each pair's E-value is scaled up from the item's length to the database's."""
    span = _BASES if n_strands == 2 else _RESIDUES
    space = scoring.constant * n_strands * n_symbols
    by_chance = np.log(space * query_lengths).clip(0) / scoring.rate
    mean = (span.mean_slope * by_chance + span.mean_at_zero).clip(0)
    spread = _SOFTNESS * np.sqrt((span.variance_slope * by_chance + span.variance_at_zero).clip(1))

    def room_in(lengths: Indices) -> Array:
        """For an alignment to start."""
        return np.asarray((spread * np.logaddexp(0, (lengths - mean) / spread)).clip(1, lengths))

    return np.asarray(np.log(space * room_in(query_lengths) * room_in(item_lengths) / item_lengths) - nats)


def bits_of(scores: Indices, scoring: Scoring) -> Floats:
    return np.asarray((scoring.rate * scores - np.log(scoring.constant)) / np.log(2))
