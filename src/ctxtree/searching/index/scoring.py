"""How alignments are scored, and what scores chance gives (Karlin and Altschul, 1990)."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from ctxtree._support.arrays import Array, Codes, Floats
from ctxtree.data.alphabet import Alphabet

if TYPE_CHECKING:
    from Bio.Align import PairwiseAligner

_WALL = -1000  # between sequences
_AMBIGUOUS = -1  # against any symbol
_MATCH = 2  # of two bases
_MISMATCH = -3
_PSEUDOCOUNT = 1e-3  # gives a composition even to a stretch with no known symbol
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
    def aligner(self) -> "PairwiseAligner":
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
        tallies = [np.bincount(symbols, minlength=size)[:size] for symbols in (query, *targets)]
        counts = np.array(tallies) + _PSEUDOCOUNT
        shares = counts / counts.sum(axis=1, keepdims=True)
        # λ is where the mean of exp(λ·score) comes back up to 1. Its logarithm over λ is nearly straight.
        slopes = np.log(shares[1:] @ (self._powers @ shares[0]).T) / _RATIOS
        return np.array([self.rate * np.interp(0, pair, _RATIOS) for pair in slopes])

    @cached_property
    def _powers(self) -> Floats:
        return np.asarray(np.exp(self.ungapped_rate * _RATIOS[:, None, None] * self.matrix[:-2, :-2]))


@cache
def scoring_for(alphabet: Alphabet) -> Scoring:
    """BLAST's defaults, with its published constants."""
    from Bio.Align import substitution_matrices

    if alphabet.traits.stranded:
        bases = _with_extra_codes(np.where(np.eye(4), _MATCH, _MISMATCH))
        return Scoring(bases, gap_open=5, gap_extend=2, rate=0.625, constant=0.41, ungapped_rate=0.634)
    residues = _with_extra_codes(substitution_matrices.load("BLOSUM62").select(alphabet.known))
    return Scoring(residues, gap_open=11, gap_extend=1, rate=0.267, constant=0.041, ungapped_rate=0.3176)


def _with_extra_codes(scores: Array) -> Codes:
    with_ambiguity = np.pad(np.array(scores, np.int32), (0, 1), constant_values=_AMBIGUOUS)
    return np.pad(with_ambiguity, (0, 1), constant_values=_WALL)
