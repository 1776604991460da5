"""Genes or proteins cut at corresponding places, so that a bootstrap draws the same part of each."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from ctxtree._support.arrays import Codes, Floats, Indices, bounds_of, owners_of
from ctxtree.data.alphabet import GAP, Alphabet, Encoded
from ctxtree.distances.alignment import scoring_of

if TYPE_CHECKING:
    from Bio.Align import PairwiseAligner

_BLOCK = 10  # symbols: many to a gene, yet long enough to be aligned again as they were


@dataclass(frozen=True, eq=False)
class HomologousBlocks:
    """A run is the part of one item that is in one block."""

    items: Encoded  # without gaps, and relatives on the same strand
    run_bounds: Indices
    run_blocks: Indices

    @classmethod
    def of(cls, items: Encoded, distances: Floats) -> Self:
        """Each item, from the longest down, takes its places from the nearest one before it."""
        aligner = _aligner(items.alphabet)
        sequences = [codes[codes != GAP] for codes in np.split(items.codes, items.sequence_bounds[1:-1])]
        places = [np.arange(len(codes)) for codes in sequences]
        order = np.argsort([-len(codes) for codes in sequences], kind="stable")
        for rank, item in enumerate(order[1:], 1):
            nearest = order[distances[item, order[:rank]].argmin()]
            guide = _letters(sequences[nearest], items.alphabet)
            strands = [sequences[item]]
            if items.alphabet.traits.stranded:
                strands.append(np.where(strands[0] < 0, strands[0], 3 - strands[0])[::-1])
            found = [aligner.align(guide, _letters(strand, items.alphabet))[0] for strand in strands]
            best = int(np.argmax([alignment.score for alignment in found]))
            sequences[item] = strands[best]
            columns = found[best].indices
            there, here = columns[:, (columns >= 0).all(axis=0)]
            if len(here):
                places[item] += np.interp(places[item], here, places[nearest][there] - here).astype(np.int64)

        bounds = bounds_of(np.array(list(map(len, sequences))))
        blocks = np.concatenate(places) // _BLOCK
        run_bounds = np.union1d(bounds, np.flatnonzero(np.diff(blocks)) + 1)
        turned = replace(items, codes=np.concatenate(sequences), sequence_bounds=bounds)
        return cls(turned, run_bounds, blocks[run_bounds[:-1]] - blocks.min())

    def resampled(self, rng: np.random.Generator) -> Encoded:
        """Each item with each of its blocks as many times as that was drawn, in their order."""
        n_blocks = self.run_blocks.max() + 1
        times = np.bincount(rng.integers(n_blocks, size=n_blocks), minlength=n_blocks)[self.run_blocks]
        runs = np.repeat(np.arange(len(times)), times)
        starts = self.run_bounds[runs]
        bounds = bounds_of(self.run_bounds[runs + 1] - starts)
        taken = np.arange(bounds[-1]) + (starts - bounds[:-1])[owners_of(bounds)]
        sequence_bounds = bounds[np.searchsorted(starts, self.items.sequence_bounds)]
        return replace(self.items, codes=self.items.codes[taken], sequence_bounds=sequence_bounds)


def _aligner(alphabet: Alphabet) -> "PairwiseAligner":
    from Bio.Align import PairwiseAligner

    scoring = scoring_of(alphabet)
    return PairwiseAligner(
        substitution_matrix=scoring.scores.astype(np.float64),
        open_gap_score=-scoring.gap_first,
        extend_gap_score=-scoring.gap_further,
        end_gap_score=-scoring.gap_further,
    )


def _letters(codes: Codes, alphabet: Alphabet) -> Codes:
    """As rows of the table of scores, whose last is for an ambiguous letter."""
    return np.where(codes < 0, len(alphabet.known), codes).astype(np.int32)
