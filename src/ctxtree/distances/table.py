"""The one table of metrics."""

from collections.abc import Mapping
from typing import Any

from ctxtree._support.checks import check_choice
from ctxtree.distances.centred import BOTH_STRANDS, CentredMetric
from ctxtree.distances.delta import DeltaMetric
from ctxtree.distances.divergence import DivergenceMetric
from ctxtree.distances.likelihood import LikelihoodMetric
from ctxtree.distances.metric import KernelMetric, Metric, check_estimator
from ctxtree.distances.tfidf import TfidfMetric
from ctxtree.errors import InputError

METRICS: dict[str, Metric] = {
    "kernel": KernelMetric("distance"),
    "bits": KernelMetric("bits"),
    "cosine": KernelMetric("cosine", is_similarity=True),
    "likelihood": LikelihoodMetric(),
    "centred": CentredMetric(),
    "divergence": DivergenceMetric(),
    "tfidf": TfidfMetric(),
    "delta": DeltaMetric(),
}
BY_PAIRS = [name for name, metric in METRICS.items() if metric.by_pairs]
DISTANCES = [name for name, metric in METRICS.items() if not metric.is_similarity]


def metric_named(name: Any) -> Metric:
    return METRICS[check_choice("metric", name, METRICS)]


def metric_with(name: str, view: str | None) -> Metric:
    """Only the centred metric has views."""
    return metric_named(name) if view is None else CentredMetric(check_choice("view", view, [BOTH_STRANDS]))


def estimator_for(name: str, model: Any, kernel: Any, reading: Mapping[str, Any] | None = None) -> Any:
    """The kernel or the model that a metric uses. Its default is set up by `reading`."""
    metric, given = metric_named(name), {"model": model, "kernel": kernel}
    estimator = given.pop(str(metric.setting), None)
    for other in (key for key, unused in given.items() if unused is not None):
        users = ", ".join(repr(key) for key, user in METRICS.items() if user.setting == other)
        uses = f"uses {metric.setting}=" if metric.setting else "has no settings"
        raise InputError(f"metric={name!r} {uses}; {other}= is for {users}")
    check_estimator(str(metric.setting), estimator)
    return metric.default_estimator(**reading or {}) if estimator is None else estimator
