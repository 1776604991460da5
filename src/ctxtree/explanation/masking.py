"""How much a decision rests on some positions: hide them, and ask the classifier again."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ctxtree._support.arrays import Floats, Indices, bounds_of
from ctxtree.data.alphabet import BREAK, Encoded
from ctxtree.explanation.classes import where_possible
from ctxtree.scoring.predictor import Predictor

_BATCH_SYMBOLS = 2**21


@dataclass(frozen=True)
class Masking:
    """Measures the lead of class `chosen` over class `rival` on masked copies of one item.

    A hidden symbol becomes an ambiguity code. Random symbols in its place would bring evidence of their own.
    """

    predictor: Predictor
    item: Encoded
    chosen: int
    rival: int
    lead: float

    def leads(self, items: Encoded) -> Floats:
        """NaN for an item that has no position to count."""
        scores = where_possible(self.predictor.outcome_scores, items, len(self.predictor.outcomes))
        return scores[:, self.chosen] - scores[:, self.rival]

    def effects(self, masks: Sequence[Indices]) -> Floats:
        """How far the lead falls when each set of positions is hidden. With nothing left, all of it goes."""
        size = max(1, _BATCH_SYMBOLS // len(self.item.codes))
        leads = [self.leads(self._masked(masks[at : at + size])) for at in range(0, len(masks), size)]
        return np.asarray(self.lead - np.nan_to_num(np.concatenate([np.empty(0), *leads])))

    def _masked(self, masks: Sequence[Indices]) -> Encoded:
        codes = np.tile(self.item.codes, (len(masks), 1))
        for copy, positions in zip(codes, masks, strict=True):
            copy[positions] = BREAK
        lengths = np.diff(self.item.sequence_bounds)
        sequence_bounds = bounds_of(np.tile(lengths, len(masks)))
        item_bounds = np.arange(len(masks) + 1) * len(lengths)
        return Encoded(self.item.alphabet, codes.reshape(-1), sequence_bounds, item_bounds)
