"""The options that say how sequences are compared."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from ctxtree.cli.options.estimators import EitherOptions, KernelOptions, ModelOptions
from ctxtree.cli.options.files import text_option

# Named here, since the table of metrics takes seconds to import.
_DISTANCES = "kernel, bits, likelihood"
MatrixMetric = Annotated[
    str, Option(metavar="NAME", help=f"{_DISTANCES}, centred, or cosine for similarities.")
]
SearchMetric = Annotated[str, Option(metavar="NAME", help=f"{_DISTANCES} or cosine.")]
ClusterMetric = Annotated[str, text_option("NAME", f"{_DISTANCES} or centred. Default: chosen.")]


@dataclass(frozen=True, kw_only=True)
class ComparisonOptions(EitherOptions):
    """The settings of the kernel or the model behind a metric."""

    def imply_kernel(self) -> bool:
        """The default models take a depth, but neither epsilon nor a prior."""
        return not self.only_for(ModelOptions, KernelOptions) and bool(
            self.given(KernelOptions).keys() - {"depth"}
        )

    def arguments(self, data: Any, name: str) -> dict[str, Any]:
        """The `kernel=` or `model=` of `pairwise_distances` and SequenceClustering, for a Dataset."""
        from ctxtree.distances.table import metric_named

        metric = metric_named(name)
        return self.kernel_or_model(data, metric.setting, f"--metric {name}", metric.default_estimator)
