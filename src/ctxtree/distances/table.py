"""The one table of metrics. Each is imported when it is asked for, since some take seconds."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from importlib import import_module

from ctxtree._support.checks import check_choice
from ctxtree.distances.choice import BOTH_STRANDS
from ctxtree.distances.metric import KernelMetric, SomeMetric

_OF_KERNEL = {
    "kernel": KernelMetric("distance"),
    "bits": KernelMetric("bits"),
    "cosine": KernelMetric("cosine", is_similarity=True),
}
# Each class is in the module of its metric's name.
_CLASSES = {
    "likelihood": "LikelihoodMetric",
    "centred": "CentredMetric",
    "divergence": "DivergenceMetric",
    "tfidf": "TfidfMetric",
    "delta": "DeltaMetric",
    "alignment": "AlignmentMetric",
    "timing": "TimingMetric",
}
_NAMES = [*_OF_KERNEL, *_CLASSES]
# What the metrics say of themselves, for whatever must not import them all. A test compares the two.
BY_PAIRS = [name for name in _NAMES if name not in ("centred", "tfidf", "delta")]
DISTANCES = [name for name in _NAMES if name != "cosine"]


class _Metrics(Mapping[str, SomeMetric]):
    def __getitem__(self, name: str) -> SomeMetric:
        return _OF_KERNEL.get(name) or _made(name)

    def __iter__(self) -> Iterator[str]:
        return iter(_NAMES)

    def __len__(self) -> int:
        return len(_NAMES)


METRICS = _Metrics()


def metric_named(name: str, view: str | None = None) -> SomeMetric:
    if view is not None:  # only the centred metric has views
        return _made("centred", check_choice("view", view, [BOTH_STRANDS]))
    return METRICS[check_choice("metric", name, _NAMES)]


@cache
def _made(name: str, *arguments: str) -> SomeMetric:
    class_name = _CLASSES[name]
    make: Callable[..., SomeMetric] = getattr(import_module(f"ctxtree.distances.{name}"), class_name)
    return make(*arguments)
