"""Variants of one protein, scored by adding up the effects of their differences from the consensus."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ctxtree._support.arrays import Codes, Floats, Indices, owners_of, sums_by
from ctxtree._support.state import State, expect, stored_array, stored_as, stored_coefficients
from ctxtree.data.alphabet import GAP, Alphabet, Encoded
from ctxtree.scoring.by_block import scores_by_block
from ctxtree.searching.index.scoring import scoring_for

LONGEST_CONSENSUS = 5000  # this bounds the cost of an alignment with it


@stored_as("SubstitutionEffects")
@dataclass(frozen=True, eq=False)
class SubstitutionEffects:
    alphabet: Alphabet
    consensus: Codes
    effects: Floats  # (sites, residues, outputs)
    intercepts: Floats  # the scores of the consensus

    @property
    def n_outputs(self) -> int:
        return len(self.intercepts)

    def scores(self, items: Encoded, n_jobs: int | None = -1) -> Floats:
        return scores_by_block(self._block_scores, items, n_jobs)

    def contributions(self, item: Encoded, shares: Floats) -> tuple[Floats, float]:
        positions, sites = substitutions_in(item, self.consensus)
        terms = self.effects[sites, item.codes[positions]] @ shares
        return sums_by(positions, terms, item.size), float(self.intercepts @ shares)

    def _block_scores(self, items: Encoded) -> Floats:
        positions, sites = substitutions_in(items, self.consensus)
        scores = np.tile(self.intercepts, (len(items), 1))
        np.add.at(scores, items_at(items, positions), self.effects[sites, items.codes[positions]])
        return scores

    def _state(self) -> State:
        return {
            "alphabet": self.alphabet,
            "consensus": self.consensus,
            "effects": self.effects,
            "intercepts": self.intercepts,
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        alphabet = state["alphabet"]
        expect(isinstance(alphabet, Alphabet) and alphabet.kind == "protein", "it reads no proteins")
        n_residues = len(alphabet.known)
        consensus = stored_array(state["consensus"], np.int32, (None,), 0, n_residues - 1)
        intercepts = stored_coefficients(state["intercepts"], (None,))
        expect(0 < len(consensus) <= LONGEST_CONSENSUS, "its consensus is invalid")
        expect(len(intercepts), "it has no outputs")
        shape = len(consensus), n_residues, len(intercepts)
        effects = stored_coefficients(state["effects"], shape)
        return cls(alphabet, consensus, effects, intercepts)


def substitutions_in(items: Encoded, consensus: Codes) -> tuple[Indices, Indices]:
    """The positions in `items.codes` of the residues that differ from the consensus, and their sites in it.

    An item of another length is aligned first. Insertions, deletions and ambiguity codes are not counted.
    """
    bounds = items.sequence_bounds[items.item_bounds]
    sites = np.arange(items.size) - bounds[owners_of(bounds)]
    for item in np.flatnonzero(items.lengths != len(consensus)):
        span = slice(bounds[item], bounds[item + 1])
        sites[span] = _aligned_sites(items.codes[span], consensus, items.alphabet)
    positions = np.flatnonzero((sites >= 0) & (items.codes >= 0) & (items.codes != consensus[sites]))
    return positions, sites[positions]


def items_at(items: Encoded, positions: Indices) -> Indices:
    return np.searchsorted(items.sequence_bounds[items.item_bounds], positions, side="right") - 1


def _aligned_sites(codes: Codes, consensus: Codes, alphabet: Alphabet) -> Indices:
    """For each code, its site in the consensus, or -1."""
    sites = np.full(len(codes), -1)
    positions = np.flatnonzero(codes != GAP)[: 2 * LONGEST_CONSENSUS]
    if len(positions):
        residues = np.where(codes[positions] >= 0, codes[positions], np.int32(len(alphabet.known)))
        best = next(iter(scoring_for(alphabet).aligner.align(consensus, residues)), None)
        if best is not None:
            for in_consensus, in_item in zip(*best.aligned, strict=True):
                sites[positions[slice(*in_item)]] = np.arange(*in_consensus)
    return sites
