"""The options that say how sequences are compared."""

from dataclasses import dataclass
from typing import Any

from ctxtree.cli.settings import KernelOptions, ModelOptions, kernel_or_model


@dataclass(frozen=True, kw_only=True)
class ComparisonOptions(ModelOptions, KernelOptions):
    """The settings of the kernel or the model behind a metric."""

    def implied_metric(self, kernel_metric: str, model_metric: str) -> str:
        """`model_metric`, unless the settings that were given fit only a kernel."""
        kernel, model = set(self.part(KernelOptions).given()), set(self.part(ModelOptions).given())
        if self.model or model - kernel:
            return model_metric
        # The default models take a depth, but neither epsilon nor a prior.
        return kernel_metric if kernel - {"depth"} else model_metric

    def arguments(self, data: Any, metric: str) -> dict[str, Any]:
        """The `kernel=` or `model=` of `pairwise_distances` and SequenceClustering, for a Dataset."""
        from ctxtree.checks import check_choice
        from ctxtree.pairwise.distances import KERNEL_FORMS, METRICS
        from ctxtree.pairwise.likelihood import default_model

        uses_model = check_choice("--metric", metric, METRICS) not in KERNEL_FORMS
        what = f"--metric {metric}"
        kernel, model = self.part(KernelOptions), self.part(ModelOptions)
        default = "selected" if metric == "likelihood" else "smoothed"
        parts = kernel_or_model(kernel, model, data, uses_model, what, default)
        if metric == "likelihood" and not self.model:
            usual = type(parts["model"])().get_params()
            given = {"method" if name == "solver" else name for name in model.given()} | {"start"}
            changes = {
                k: v for k, v in default_model().get_params().items() if v != usual[k] and k not in given
            }
            parts["model"].set_params(**changes)
        return parts

    def items(self, data: Any, arguments: dict[str, Any]) -> Any:
        """The `X` that goes with those arguments. A kernel has no `end=`: its items carry that."""
        from ctxtree.alphabet import fit_alphabet

        if "kernel" in arguments and self.end_for(data):
            return fit_alphabet(data, arguments["kernel"].alphabet, end=True)
        return data
