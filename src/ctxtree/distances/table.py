"""The one table of metrics."""

from ctxtree._support.checks import check_choice
from ctxtree.distances.alignment import AlignmentMetric
from ctxtree.distances.centred import CentredMetric
from ctxtree.distances.choice import BOTH_STRANDS
from ctxtree.distances.delta import DeltaMetric
from ctxtree.distances.divergence import DivergenceMetric
from ctxtree.distances.likelihood import LikelihoodMetric
from ctxtree.distances.metric import KernelMetric, SomeMetric
from ctxtree.distances.tfidf import TfidfMetric
from ctxtree.distances.timing import TimingMetric

METRICS: dict[str, SomeMetric] = {
    "kernel": KernelMetric("distance"),
    "bits": KernelMetric("bits"),
    "cosine": KernelMetric("cosine", is_similarity=True),
    "likelihood": LikelihoodMetric(),
    "centred": CentredMetric(),
    "divergence": DivergenceMetric(),
    "tfidf": TfidfMetric(),
    "delta": DeltaMetric(),
    "alignment": AlignmentMetric(),
    "timing": TimingMetric(),
}
BY_PAIRS = [name for name, metric in METRICS.items() if metric.by_pairs]
DISTANCES = [name for name, metric in METRICS.items() if not metric.is_similarity]


def metric_named(name: str, view: str | None = None) -> SomeMetric:
    if view is not None:  # only the centred metric has views
        return CentredMetric(check_choice("view", view, [BOTH_STRANDS]))
    return METRICS[check_choice("metric", name, METRICS)]
