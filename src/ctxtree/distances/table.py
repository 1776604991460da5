"""The one table of metrics."""

from collections.abc import Collection
from typing import Any

from ctxtree._support.checks import check_choice
from ctxtree.distances.centred import CentredMetric
from ctxtree.distances.likelihood import LikelihoodMetric
from ctxtree.distances.metric import KernelMetric, Metric, check_estimator
from ctxtree.errors import InputError

METRICS: dict[str, Metric] = {
    "kernel": KernelMetric("distance"),
    "bits": KernelMetric("bits"),
    "cosine": KernelMetric("cosine", is_similarity=True),
    "likelihood": LikelihoodMetric(),
    "centred": CentredMetric(),
}
BY_PAIRS = [name for name, metric in METRICS.items() if metric.by_pairs]
DISTANCES = [name for name, metric in METRICS.items() if not metric.is_similarity]


def metric_named(name: Any, among: Collection[str] = METRICS) -> Metric:
    return METRICS[check_choice("metric", name, among)]


def metric_for_clusters(name: Any, has_kernel: bool, has_threshold: bool) -> str:
    """The name itself, or what "auto" stands for."""
    if check_choice("metric", name, ["auto", *DISTANCES]) != "auto":
        return str(name)
    return "kernel" if has_kernel else "likelihood" if has_threshold else "centred"


def estimator_for(name: str, model: Any, kernel: Any) -> Any:
    """The kernel or the model that a metric uses, with its default filled in."""
    metric, given = metric_named(name), {"model": model, "kernel": kernel}
    estimator = given.pop(metric.setting)
    [(other, unused)] = given.items()
    if unused is not None:
        users = ", ".join(repr(key) for key, user in METRICS.items() if user.setting == other)
        raise InputError(f"metric={name!r} uses {metric.setting}=; {other}= is for {users}")
    check_estimator(metric.setting, estimator)
    return metric.default_estimator() if estimator is None else estimator
