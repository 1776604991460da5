"""The options that say how sequences are compared."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Annotated, Any

from typer import Option

from ctxtree.cli.options.estimators import EitherOptions, KernelOptions, ModelOptions, refuse_unused
from ctxtree.cli.options.files import InputOptions, text_option
from ctxtree.data.dataset import Dataset, joined_batches
from ctxtree.data.sequences import gather
from ctxtree.data.settling import alphabet_for, fit_alphabet, resolve_name

# Named here, since the table of metrics takes seconds to import.
_DISTANCES = "auto (by the kind of data), divergence, kernel, bits, likelihood"
MatrixMetric = Annotated[
    str, Option(metavar="NAME", help=f"{_DISTANCES}, centred, tfidf, delta, or cosine for similarities.")
]
SearchMetric = Annotated[str, Option(metavar="NAME", help=f"{_DISTANCES} or cosine.")]
ClusterMetric = Annotated[str, text_option("NAME", f"{_DISTANCES}, centred, tfidf or delta. Default: auto.")]


@dataclass(frozen=True, kw_only=True)
class ComparisonOptions(EitherOptions):
    """The settings of the kernel or the model behind a metric."""

    def named(self) -> list[str]:
        """The settings that were given, but for the strands, which suit several metrics."""
        given = [*self.given(KernelOptions), *self.only_for(ModelOptions, KernelOptions)]
        return [name for name in given if name != "both_strands"]

    def settled(self, name: str, for_model: str) -> str:
        """What "auto" stands for if there are settings. The default models take a depth and no more."""
        if name != "auto" or not self.named():
            return name
        return (
            "kernel"
            if not self.only_for(ModelOptions, KernelOptions) and self.given(KernelOptions).keys() - {"depth"}
            else for_model
        )

    def for_strands(self, name: str, data: Dataset) -> str:
        """The metric "auto" might not honour --both-strands, except on genomes."""
        return "kernel" if name == "auto" and self.both_strands and not hasattr(data, "summaries") else name

    def arguments(self, data: Any, name: str) -> dict[str, Any]:
        """The `kernel=` or `model=` of `pairwise_distances` and SequenceClustering, if the metric has one."""
        from ctxtree.distances.table import metric_named

        if name == "auto" or (metric := metric_named(name)).setting is None:
            refuse_unused(self.named() + ["start"] * (self.start != "pad"), f"--metric {name}")
            return {}
        return self.kernel_or_model(data, metric.setting, f"--metric {name}", metric.default_estimator)

    def read(self, reading: InputOptions, inputs: Sequence[str], name: str) -> Dataset:
        """Genomes that are to be compared by their divergence are sampled as they come, and not kept."""
        from ctxtree.distances.choice import are_genomes
        from ctxtree.features.sketch import DNA
        from ctxtree.features.sketches import sketched

        if name not in ("auto", "divergence"):
            return reading.read(inputs)
        batches = reading.batches(inputs)
        first = gather(head := next(batches))
        is_dna = (
            self.symbols is None
            and resolve_name(self.alphabet, [own[:100_000] for own in first.sequences]) == "dna"
        )
        if is_dna and are_genomes(first, DNA):
            return sketched(chain([head], batches), self.threads)
        return joined_batches([head, *batches])

    def encoded(self, data: Dataset) -> Any:
        """For a metric with no kernel or model to carry the alphabet and the end, the items carry them."""
        settings = self.reading(data)
        if hasattr(data, "summaries") or (
            self.alphabet == "auto" and self.symbols is None and not settings["end"]
        ):
            return data
        return fit_alphabet(data, settings["alphabet"], end=settings["end"])

    def warn_of_default(
        self, name: str, arguments: dict[str, Any], data: Dataset, searching: bool = False
    ) -> None:
        from ctxtree.distances.choice import warn_of_default

        if name == "kernel" and not self.named():
            items = gather(data[:100])
            warn_of_default(items, alphabet_for(arguments["kernel"], [items]), searching)
