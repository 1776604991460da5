"""What every kind of fit can do: items in, raw scores out."""

from typing import Protocol, runtime_checkable

from ctxtree._support.arrays import Floats
from ctxtree.data.alphabet import Alphabet, Encoded


@runtime_checkable
class Scorer(Protocol):
    """The fit of one recipe, or a WeightedSum of such fits."""

    @property
    def alphabet(self) -> Alphabet: ...

    @property
    def n_outputs(self) -> int:
        """One for each class, or a single one for a number or for the second of two classes."""

    def scores(self, items: Encoded, n_jobs: int | None = -1) -> Floats:
        """A row for each item, and a column for each output."""


@runtime_checkable
class Additive(Protocol):
    """A scorer whose score is a sum over positions, and so can be explained exactly."""

    def contributions(self, item: Encoded, shares: Floats) -> tuple[Floats, float]:
        """Each position's part in `scores(item) @ shares`, and the part that rests on no position."""
