"""What the scores of held-out normal items say of other scores: which are rare, and their p-value."""

from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree.decisions.ranks import count_as_high, p_values
from ctxtree.events.anomaly_scores import COUNTS, DECIMALS, LENGTH, MEAN, SURPRISE
from ctxtree.events.rarity import LengthTrend, Rarity, joint_rarity

_SCORES = (SURPRISE, COUNTS, MEAN)
# The mean has half the weight, since every fault raises it. The worst surprise has the least, since the mean
# shows much of what it does.
_WEIGHTS = np.array([0.2, 0.3, 0.5])


class Verdicts(NamedTuple):
    p_values: Floats
    rarities: Floats  # a row for each item, with the columns SURPRISE, COUNTS and MEAN
    usual_means: Floats  # the mean surprisal of normal items of like length


class Norms:
    """Each of three scores is judged among normal items of like length, and then the three together."""

    def __init__(self, held_out: Floats) -> None:
        self.held_out = held_out
        self._trends = [LengthTrend.fitted(held_out[:, score], held_out[:, LENGTH]) for score in _SCORES]
        self._rarities = [Rarity(column) for column in self._standardized(held_out)]
        self._joint = joint_rarity(self._rarities_of(held_out, among_them=True), _WEIGHTS)

    def verdicts(self, values: Floats, *, among_them: bool) -> Verdicts:
        rarities = self._rarities_of(values, among_them=among_them)
        joint = joint_rarity(rarities, _WEIGHTS)
        if among_them:
            item_p_values = p_values(joint, self._joint, among_them=True)
        else:
            item_p_values = Rarity(self._joint).p_values(joint)
        return Verdicts(item_p_values, rarities, self._trends[MEAN].mean_at(values[:, LENGTH]))

    def _standardized(self, values: Floats) -> list[Floats]:
        return [
            self._trends[score].standardized(values[:, score], values[:, LENGTH]).round(DECIMALS)
            for score in _SCORES
        ]

    def _rarities_of(self, values: Floats, *, among_them: bool) -> Floats:
        columns = self._standardized(values)
        rarities = [self._rarities[score].of(columns[score], among_them=among_them) for score in _SCORES]
        return np.column_stack(rarities)


class TwoScoreNorms:
    """Those of a stored detector that has no means or lengths. The rarer of its two scores decides."""

    def __init__(self, held_out: Floats) -> None:
        self.held_out = held_out

    def verdicts(self, values: Floats, *, among_them: bool) -> Verdicts:
        n_as_high = self._n_as_high(values)
        normal = self._joint(self._n_as_high(self.held_out))
        item_p_values = p_values(self._joint(n_as_high), normal, among_them=among_them)
        rarities = np.zeros((len(values), len(_SCORES)))
        rarities[:, [SURPRISE, COUNTS]] = np.log(len(normal) / np.maximum(n_as_high, 0.5))  # a record is 0.5
        return Verdicts(item_p_values, rarities, usual_means=values[:, MEAN])

    def _n_as_high(self, values: Floats) -> Indices:
        return np.column_stack(
            [count_as_high(values[:, score], self.held_out[:, score]) for score in (SURPRISE, COUNTS)]
        )

    def _joint(self, n_as_high: Indices) -> Floats:
        return np.asarray(-(n_as_high.min(axis=1) + n_as_high.max(axis=1) / (len(self.held_out) + 1)))
