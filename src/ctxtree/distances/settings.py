"""What a user can give beside the name of a metric. A setting that would have no effect is refused."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self, TypedDict

from ctxtree._support.types import AlphabetSetting, Seed
from ctxtree._support.wording import flags, option
from ctxtree.distances.choice import Given
from ctxtree.distances.metric import Estimator, Reading, check_estimator
from ctxtree.distances.table import METRICS, metric_named
from ctxtree.errors import InputError

if TYPE_CHECKING:  # they bring scikit-learn
    from ctxtree.kernel.combinations import Kernel
    from ctxtree.models.base import TreeModel


class Symbols(TypedDict, total=False):
    """How sequences are read. What is absent keeps the default of the kernel or the model."""

    alphabet: AlphabetSetting
    start: str
    end: bool | str


@dataclass(frozen=True, kw_only=True)
class Settings:
    """`symbols` set up the default kernel or model. One that is given keeps its own."""

    model: "TreeModel | None" = None
    kernel: "Kernel | None" = None
    symbols: Symbols = field(default_factory=Symbols)
    random_state: Seed = 0
    n_jobs: int | None = -1
    has_threshold: bool = False  # of a clustering

    def __post_init__(self) -> None:
        check_estimator("model", self.model)
        check_estimator("kernel", self.kernel)

    @property
    def given(self) -> Given:
        return Given(
            model=self.model is not None,
            kernel=self.kernel is not None,
            start=self.symbols.get("start", "pad") != "pad",
            threshold=self.has_threshold,
        )

    @property
    def reader(self) -> Estimator:
        """What holds the alphabet and the end, whichever the metric turns out to be."""
        if self.model is not None:
            return self.model
        if self.kernel is not None:
            return self.kernel
        return Reading(**self.symbols)

    def for_metric(self, name: str) -> Self:
        """Unless they were asked for, a metric that cannot count ends reads an event log without them."""
        if metric_named(name).counts_ends or self.symbols.get("end", "auto") != "auto":
            return self
        return replace(self, symbols=self.symbols | Symbols(end=False))

    def estimator_for(self, name: str) -> Estimator:
        """The kernel or the model that a metric uses."""
        metric = metric_named(name)
        for setting, value in {"model": self.model, "kernel": self.kernel}.items():
            if value is not None and setting != metric.setting:
                users = ", ".join(repr(other) for other, user in METRICS.items() if user.setting == setting)
                uses = f"uses {metric.setting}=" if metric.setting else "has no settings"
                raise InputError(f"metric={name!r} {uses}; {setting}= is for {users}")
        estimator = self.model if metric.setting == "model" else self.kernel
        if estimator is None:
            estimator = metric.default_estimator(**self.for_metric(name).symbols)
        return estimator

    def refuse_unused_symbols(self, name: str) -> None:
        metric = metric_named(name)
        if self.given.start and metric.setting is None:
            raise InputError(f"{option('start')} does not apply to {option('metric', name)}")
        if self.symbols.get("end", "auto") not in ("auto", False) and not metric.counts_ends:
            raise InputError(f"{option('end', True)} does not apply to {option('metric', name)}")

    def refuse_seed(self, what: str) -> None:
        """For a job that makes no random choice. In Python a seed is passed by habit, as to any estimator."""
        if flags.get() is not None and self.random_state != 0:
            raise InputError(f"{option('random_state')} does not apply to {what}: nothing is drawn with it")
