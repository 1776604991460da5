"""A Predictor's score as a linear function of cells."""

from typing import NamedTuple

from ctxtree._support.arrays import Array, Floats
from ctxtree.features.weights import WeightTree


class LinearForm(NamedTuple):
    """The score `tree.scores(items) @ shares + offset`."""

    tree: WeightTree
    shares: Floats
    offset: float

    @property
    def bias(self) -> float:
        return float(self.tree.intercepts @ self.shares + self.offset)

    def weights(self, columns: Array) -> Floats:
        return self.tree.scale * self.tree.weights.combined(self.shares, columns)
