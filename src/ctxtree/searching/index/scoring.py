"""How alignments are scored, and what scores chance gives (Karlin and Altschul, 1990)."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from ctxtree._support.arrays import Array, Codes, Floats
from ctxtree.data.alphabet import Alphabet

_WALL = -1000  # between sequences
_RATIOS = np.linspace(0.05, 1, 20)  # of a pair's λ to the usual one


@dataclass(frozen=True, eq=False)
class Scoring:
    """The last two codes stand for an ambiguous symbol, and for the gap between two sequences."""

    matrix: Codes
    gap_open: float
    gap_extend: float
    rate: float  # λ with gaps
    constant: float  # K with gaps
    ungapped_rate: float

    @cached_property
    def aligner(self) -> Any:
        from Bio.Align import PairwiseAligner

        opening = -self.gap_open - self.gap_extend
        return PairwiseAligner(
            mode="local",
            substitution_matrix=self.matrix.astype(float),
            open_gap_score=opening,
            extend_gap_score=-self.gap_extend,
        )

    def rates(self, query: Array, targets: list[Array]) -> Floats:
        """λ for each pair, lowered where their compositions would match by chance (Schäffer et al., 2001)."""
        size = len(self.matrix) - 2
        counts = np.array([np.bincount(own, minlength=size)[:size] for own in (query, *targets)]) + 1e-3
        shares = counts / counts.sum(axis=1, keepdims=True)
        # λ is where the mean of exp(λ·score) comes back up to 1. Its logarithm over λ is nearly straight.
        slopes = np.log(shares[1:] @ (self._powers @ shares[0]).T) / _RATIOS
        return np.array([self.rate * np.interp(0, own, _RATIOS) for own in slopes])

    @cached_property
    def _powers(self) -> Floats:
        return np.asarray(np.exp(self.ungapped_rate * _RATIOS[:, None, None] * self.matrix[:-2, :-2]))


@cache
def scoring_for(alphabet: Alphabet) -> Scoring:
    """BLAST's defaults, with its published constants."""
    from Bio.Align import substitution_matrices

    if alphabet.traits.stranded:
        scores, *rest = 5 * np.eye(4) - 3, 5, 2, 0.625, 0.41, 0.634
    else:
        scores, *rest = (
            substitution_matrices.load("BLOSUM62").select(alphabet.known),
            11,
            1,
            0.267,
            0.041,
            0.3176,
        )
    matrix = np.pad(
        np.pad(np.array(scores, np.int32), (0, 1), constant_values=-1), (0, 1), constant_values=_WALL
    )
    return Scoring(matrix, *rest)
