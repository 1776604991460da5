"""What a metric says about itself. Everything else asks it, and tests no names."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeAlias, TypeVar, cast

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree._support.types import AlphabetSetting, Seed
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.sequences import Items
from ctxtree.errors import InputTypeError
from ctxtree.features.sketches import Sketches
from ctxtree.tiles.blocks import Measure
from ctxtree.tiles.runner import matrix

# Kernels and models bring scikit-learn, which takes longer to import than genomes to compare.
if TYPE_CHECKING:
    from ctxtree.kernel.combinations import Kernel
    from ctxtree.models.base import TreeModel

Estimator: TypeAlias = "Kernel | TreeModel | Reading"
# Makes one bootstrap replicate of a matrix.
Resampler: TypeAlias = Callable[[np.random.Generator], Floats]
E = TypeVar("E", bound=Estimator)
C = TypeVar("C", bound=Encoded | Sketches)


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The settings of a metric that has no kernel or model."""

    alphabet: AlphabetSetting = "auto"
    start: str = "pad"
    end: bool | str = "auto"


class StandIn(NamedTuple):
    """A kernel whose embedding approximates a metric, and whether to centre that embedding."""

    kernel: "Kernel"
    centre: bool


class Metric(Generic[E, C]):
    """A way to compare items. It gives a Measure, or else one that it fits to the collection.

    E is the estimator that holds its settings, and C is the collection that it reads items into.
    """

    setting: ClassVar[str | None]  # the argument that sets it up: "kernel" or "model"
    linkage: ClassVar[str] = "ward"  # the one that suits it
    by_pairs: ClassVar[bool] = True  # False if each value depends on the whole collection
    counts_ends: ClassVar[bool] = True  # whether the end of a sequence can be a symbol to it
    scales: ClassVar[bool] = False  # whether a few landmarks place all items, so that it needs no stand-in
    always_both_strands: ClassVar[bool] = False
    view: str | None = None  # what "auto" does to the items first
    is_similarity = False

    def default_estimator(self, **settings: Any) -> E:
        """The kernel or the model to use if none is given."""
        return cast(E, Reading(**settings))

    def read(self, estimator: E, X: Items | Encoded, alphabet: Alphabet, n_jobs: int | None) -> C:
        """The items in the form that the other methods take."""
        return cast(C, alphabet.encode(X))

    def to_new(
        self, estimator: E, known: C, X: Items | Encoded, random_state: Seed, n_jobs: int | None
    ) -> Floats:
        """A row for each item of X: its distances to items that `read` gave. It depends on no other row."""
        new = self.read(estimator, X, known.alphabet, n_jobs)
        self.refuse_short(estimator, new)
        measure = self.measure(estimator, known.alphabet, random_state)
        return matrix(measure, for_tiles(new), for_tiles(known), n_jobs)

    def draws_with(self, estimator: E, random_state: Seed) -> bool:
        """Whether any random choice is made with this seed."""
        return False

    def resampler(self, items: C, n_jobs: int | None) -> Resampler | None:
        """What makes bootstrap replicates of the matrix cheaply, if anything does."""
        return None

    def refuse_short(self, estimator: E, items: C) -> None:
        """Refuse, by name, an item that cannot be compared."""
        raise NotImplementedError

    def measure(self, estimator: E, alphabet: Alphabet, random_state: Seed) -> Measure:
        raise NotImplementedError

    def whole_matrix(self, estimator: E, items: C, n_jobs: int | None) -> Floats:
        raise NotImplementedError

    def fitted_measure(
        self, estimator: E, parts: Sequence[C], n_jobs: int | None, apart: bool = False
    ) -> Measure:
        """For items of these collections, if values depend on them all. `apart` is that of `centre`."""
        raise NotImplementedError

    def stand_in(self, estimator: E) -> StandIn | None:
        """For collections that outgrow a matrix; None if no kernel approximates the metric."""
        return None


# A metric that was looked up by its name, and is only ever given its own estimator and items.
SomeMetric: TypeAlias = Metric[Any, Any]


@dataclass(frozen=True)
class KernelMetric(Metric["Kernel", Encoded]):
    """The kernel in one of its forms."""

    form: str
    is_similarity: bool = False

    setting = "kernel"

    def default_estimator(self, **settings: Any) -> "Kernel":
        from ctxtree.kernel.weighting import ContextTreeKernel

        return ContextTreeKernel(**settings)

    def refuse_short(self, estimator: "Kernel", items: Encoded) -> None:
        estimator.refuse_short(items)

    def measure(self, estimator: "Kernel", alphabet: Alphabet, random_state: Seed) -> Measure:
        return estimator.measure(alphabet, self.form)

    def stand_in(self, estimator: "Kernel") -> StandIn | None:
        return StandIn(estimator, centre=False) if self.form == "distance" else None


def for_tiles(items: Encoded | Sketches) -> Encoded:
    """Sketches answer as Encoded does, as far as tiles and stores ask."""
    return cast(Encoded, items)


def check_estimator(setting: str, value: object) -> None:
    """The argument `kernel=` or `model=`, which may be None."""
    if value is None:
        return
    from ctxtree.kernel.combinations import Kernel
    from ctxtree.models.base import TreeModel

    kind, example = (Kernel, "ContextTreeKernel") if setting == "kernel" else (TreeModel, "SmoothedTree")
    if not isinstance(value, kind):
        raise InputTypeError(f"{setting} must be a ctxtree {setting}, such as {example}(), not {value!r:.60}")
