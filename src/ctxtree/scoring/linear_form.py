"""A part of a Predictor's score that is a linear function of cells."""

from typing import NamedTuple

from ctxtree._support.arrays import Array, Floats
from ctxtree.features.weights import WeightTree


class LinearForm(NamedTuple):
    """The score `tree.scores(items) @ shares`."""

    tree: WeightTree
    shares: Floats

    def weights(self, columns: Array) -> Floats:
        return self.tree.cell_weights(self.shares, columns)
