"""A fitted classifier or regressor as a linear function of cells, if it is one."""

from typing import Any, NamedTuple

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


def linear_form(estimator: Any, contrast: Floats) -> LinearForm | None:
    """A sum of log-probabilities, with coefficients that add up to 0; or a regressor's value.

    A regressor has the two classes of lower and higher values.
    """
    if not isinstance(tree := getattr(estimator, "_scorer", None), WeightTree):
        return None
    if not hasattr(estimator, "classes_"):
        return LinearForm(tree, contrast[1:], 0.0)
    slope, offsets = estimator._calibration
    return LinearForm(
        tree, slope * (contrast[1:] if tree.n_outputs == 1 else contrast), float(offsets @ contrast)
    )
