"""What a metric says about itself. Everything else asks it, and tests no names."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.sequences import Items
from ctxtree.errors import InputTypeError
from ctxtree.estimator import SequenceEstimator
from ctxtree.kernel.combinations import Kernel
from ctxtree.kernel.weighting import ContextTreeKernel
from ctxtree.models.base import TreeModel
from ctxtree.tiles.blocks import Measure
from ctxtree.tiles.runner import matrix


class Reading(SequenceEstimator):
    """The settings of a metric that has no kernel or model."""

    def __init__(self, *, alphabet: Any = "auto", start: str = "pad", end: bool = False) -> None:
        self.alphabet, self.start, self.end = alphabet, start, end


class Metric:
    """A way to compare items. It gives a Measure, or else the whole matrix at once."""

    setting: ClassVar[str | None]  # the argument that sets it up: "kernel" or "model"
    linkage: ClassVar[str] = "ward"  # the one that suits it
    view: str | None = None  # what "auto" does to the items first
    by_pairs: ClassVar[bool] = True  # False if each value depends on the whole collection
    is_similarity = False

    def default_estimator(self, **settings: Any) -> Any:
        """The kernel or the model to use if none is given."""
        return Reading(**settings)

    def read(self, estimator: Any, X: Items | Encoded, alphabet: Alphabet, n_jobs: int | None) -> Any:
        """The items in the form that the other methods take."""
        return alphabet.encode(X)

    def to_new(
        self, estimator: Any, known: Any, X: Items | Encoded, random_state: Any, n_jobs: int | None
    ) -> Floats:
        """A row for each item of X: its distances to items that `read` gave. It depends on no other row."""
        self.refuse_short(estimator, new := self.read(estimator, X, known.alphabet, n_jobs))
        return matrix(self.measure(estimator, known.alphabet, random_state), new, known, n_jobs)

    def resampler(self, items: Any, n_jobs: int | None) -> Callable[[np.random.Generator], Floats] | None:
        """What makes bootstrap replicates of the matrix cheaply, if anything does."""
        return None

    def refuse_short(self, estimator: Any, items: Encoded) -> None:
        """Refuse, by name, an item that cannot be compared."""
        raise NotImplementedError

    def measure(self, estimator: Any, alphabet: Alphabet, random_state: Any) -> Measure:
        raise NotImplementedError

    def whole_matrix(self, estimator: Any, items: Encoded, n_jobs: int | None) -> Floats:
        raise NotImplementedError

    def stand_in(self, estimator: Any) -> tuple[Kernel, bool] | None:
        """A kernel whose embedding approximates the metric, and whether to centre it; None if none does."""
        return None


@dataclass(frozen=True)
class KernelMetric(Metric):
    """The kernel in one of its forms."""

    form: str
    is_similarity: bool = False

    setting = "kernel"

    def default_estimator(self, **settings: Any) -> Kernel:
        return ContextTreeKernel(**settings)

    def refuse_short(self, estimator: Kernel, items: Encoded) -> None:
        estimator.refuse_short(items)

    def measure(self, estimator: Kernel, alphabet: Alphabet, random_state: Any) -> Measure:
        return estimator.measure(alphabet, self.form)

    def stand_in(self, estimator: Kernel) -> tuple[Kernel, bool] | None:
        return (estimator, False) if self.form == "distance" else None


def check_estimator(setting: str, value: Any) -> None:
    """The argument `kernel=` or `model=`, which may be None."""
    kind, example = (Kernel, "ContextTreeKernel") if setting == "kernel" else (TreeModel, "SmoothedTree")
    if not isinstance(value, kind | None):
        raise InputTypeError(f"{setting} must be a ctxtree {setting}, such as {example}(), not {value!r:.60}")
