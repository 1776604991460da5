"""The options that say how sequences are compared."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import chain
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import Option

from ctxtree.cli.options.estimators import EitherOptions, KernelOptions, ModelOptions, refuse_given
from ctxtree.cli.options.files import UnlabelledInputOptions, text_option
from ctxtree.data.dataset import Dataset, joined_batches
from ctxtree.data.sequences import gather

# The metrics take seconds to import, so help names them here, and each method imports what it needs.
if TYPE_CHECKING:
    from ctxtree.distances.choice import Collections, Given, Purpose
    from ctxtree.distances.settings import Settings, Symbols

_BY_PAIRS = "auto (by the kind of data), divergence, alignment, timing, kernel, bits, likelihood"

MatrixMetric = Annotated[
    str, Option(metavar="NAME", help=f"{_BY_PAIRS}, centred, tfidf, delta, or cosine for similarities.")
]
SearchMetric = Annotated[str, Option(metavar="NAME", help=f"{_BY_PAIRS} or cosine.")]
ClusterMetric = Annotated[str, text_option("NAME", f"{_BY_PAIRS}, centred, tfidf or delta. Default: auto.")]


@dataclass(frozen=True, kw_only=True)
class ComparisonOptions(EitherOptions):
    """The settings of the kernel or the model behind a metric."""

    def changed(self) -> list[str]:
        """The options that do not have their defaults."""
        values = vars(self)
        return [field.name for field in fields(self) if values[field.name] != field.default]

    def for_auto(self, *, threshold: bool = False) -> "Given":
        """What was given, in the terms of the library's choice of a metric."""
        from ctxtree.distances.choice import Given

        return Given(
            model=bool(self.only_for(ModelOptions, KernelOptions)),
            kernel=bool(self.given(KernelOptions).keys() - {"depth", "both_strands"}),
            depth=self.depth is not None,
            start=self.start != "pad",
            both_strands=bool(self.both_strands),
            threshold=threshold,
        )

    def read(
        self,
        reading: UnlabelledInputOptions,
        inputs: Sequence[str],
        name: str,
        given: "Given",
        purpose: "Purpose",
    ) -> Dataset:
        """Genomes that are to be compared by their divergence are sampled as they come, and not kept."""
        from ctxtree.distances.choice import sketches_suffice
        from ctxtree.features.sketches import sketched

        if name not in ("auto", "divergence"):
            return reading.read(inputs)
        batches = reading.batches(inputs)
        first = next(batches)
        if sketches_suffice(name, self.collections([first]), given, purpose):
            return sketched(chain([first], batches), self.threads)
        return joined_batches([first, *batches])

    def metric(self, name: str, parts: Sequence[Dataset], given: "Given", purpose: "Purpose") -> str:
        """The metric to set up. "auto" stays so if it leaves no setting for a kernel or a model to take."""
        from ctxtree.distances.choice import auto_metric
        from ctxtree.distances.comparison import check_metric

        if check_metric(name, purpose) != "auto" or not any(given._replace(threshold=False)):
            return name
        return auto_metric(self.collections(parts), given, purpose).name

    def for_metric(self, name: str, data: Dataset, purpose: "Purpose") -> "Settings":
        """These options as the library takes them. Those that the metric does not have are refused."""
        from ctxtree.distances.settings import Settings
        from ctxtree.distances.table import metric_named

        settings = Settings(random_state=self.seed, n_jobs=self.threads)
        if name == "auto":
            return replace(settings, symbols=self._symbols(data, purpose))
        metric = metric_named(name)
        what = f"--metric {name}"
        if metric.setting is None:
            refuse_given(dict.fromkeys(self._tree_settings(), True), what)
            refuse_given({"both_strands": bool(self.both_strands) and not metric.always_both_strands}, what)
            return replace(settings, symbols=self._symbols(data, purpose))
        return replace(settings, **self.kernel_or_model(data, metric.setting, what, metric.default_estimator))

    def _tree_settings(self) -> list[str]:
        """Those that were given, but for the strands, which suit other metrics too."""
        given = [*self.given(KernelOptions), *self.only_for(ModelOptions, KernelOptions)]
        return [name for name in given if name != "both_strands"]

    def _symbols(self, data: Dataset, purpose: "Purpose") -> "Symbols":
        from ctxtree.distances.choice import Purpose
        from ctxtree.distances.settings import Symbols

        if purpose is not Purpose.SEARCH:
            reading = self.reading(data)
            return Symbols(alphabet=reading["alphabet"], start=reading["start"], end=reading["end"])
        # A search has seen one batch, and settles what was left open on the whole database.
        symbols = Symbols(alphabet=self._alphabet(data), start=self.start)
        if self.end is not None:
            symbols["end"] = self.end
        return symbols

    def _alphabet(self, data: Dataset) -> str | list[str]:
        """As it was given: the library settles "auto"."""
        return self.alphabet if self.symbols is None else self.alphabet_for(data)

    def collections(self, parts: Sequence[Dataset], *, end: bool = False) -> "Collections":
        """`end` is what the data says, unless an option does."""
        from ctxtree.distances.choice import Collections

        reader = _Reader(self._alphabet(parts[0]), end if self.end is None else self.end)
        return Collections([gather(part) for part in parts], reader)


class _Reader(NamedTuple):
    alphabet: str | list[str]
    end: bool
