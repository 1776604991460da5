"""From a metric's name and its settings to items that are ready to compare."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from ctxtree._support.arrays import Floats
from ctxtree._support.checks import check_choice
from ctxtree._support.types import Sequences
from ctxtree._support.wording import option
from ctxtree.data.alphabet import Encoded, gathered
from ctxtree.distances.choice import Choice, Collections, Purpose, auto_metric
from ctxtree.distances.metric import Estimator, SomeMetric, for_tiles
from ctxtree.distances.settings import Settings, Symbols
from ctxtree.distances.table import BY_PAIRS, DISTANCES, METRICS, metric_named
from ctxtree.features.sketches import Sketches
from ctxtree.tiles.blocks import Measure
from ctxtree.tiles.runner import matrix, require_room

if TYPE_CHECKING:
    from distributed import Client


@dataclass(frozen=True)
class Comparison:
    """Checked and encoded items, and how to compare them."""

    name: str
    rows: Encoded | Sketches  # as the metric reads them
    columns: Encoded | Sketches | None
    metric: SomeMetric
    estimator: Estimator  # the kernel or the model, with its default filled in
    measure: Measure | None  # None if every entry depends on all the items
    apart: bool = False  # whether a centred metric keeps its nearest pair from distance 0

    @classmethod
    def of(cls, choice: Choice, data: Collections, settings: Settings) -> Self:
        """By a metric that has been chosen."""
        metric = metric_named(choice.name, choice.view)
        estimator = settings.estimator_for(choice.name)
        if metric.by_pairs or len(data.parts) == 1:
            parts = [metric.read(estimator, part, data.alphabet, settings.n_jobs) for part in data.parts]
        else:
            parts = _read_together(metric, estimator, data, settings.n_jobs)
        for items in parts:
            metric.refuse_short(estimator, items)
        measure = None
        if metric.by_pairs:
            measure = metric.measure(estimator, parts[0].alphabet, settings.random_state)
        columns = parts[1] if len(parts) > 1 else None
        return cls(choice.name, parts[0], columns, metric, estimator, measure)

    def matrix(self, n_jobs: int | None) -> Floats:
        """The square matrix that a clustering uses."""
        if self.measure is None:
            return self.metric.whole_matrix(self.estimator, self.rows, n_jobs)
        return self.tiled_matrix(n_jobs, None)

    def tiled_matrix(self, n_jobs: int | None, client: "Client | None") -> Floats:
        """The matrix that a user asked for, with the values that a store would hold."""
        rows = for_tiles(self.rows)
        columns = None if self.columns is None else for_tiles(self.columns)
        require_room(len(rows), len(rows if columns is None else columns))
        return matrix(self.measure_of_pairs(n_jobs), rows, columns, n_jobs, client)

    def measure_of_pairs(self, n_jobs: int | None) -> Measure:
        if self.measure is not None:
            return self.measure
        parts = [self.rows] if self.columns is None else [self.rows, self.columns]
        return self.metric.fitted_measure(self.estimator, parts, n_jobs, self.apart)


def comparison(
    X: Sequences, name: str, settings: Settings, purpose: Purpose, Y: Sequences | None = None
) -> Comparison:
    """By the metric that a user named, which may be "auto"."""
    parts = [gathered(X)]
    if Y is not None and Y is not X:
        parts.append(gathered(Y, "Y"))
    if check_metric(name, purpose) != "auto":
        refuse_unused(name, settings, purpose)
        return Comparison.of(Choice(name), Collections(parts, settings.for_metric(name).reader), settings)
    if not settings.symbols:
        # Nobody chose to skip the first symbols, so short items must not be refused for it.
        settings = replace(settings, symbols=Symbols(start="pad"))
    data = Collections(parts, settings.reader)
    choice = auto_metric(data, settings.given, purpose)
    # Whether it draws anything depends on the data, so a seed is in order.
    settings.refuse_unused_symbols(choice.name)
    # Whoever did not ask for a centred metric would take a distance of 0 for a copy.
    # A model does ask for one.
    return replace(Comparison.of(choice, data, settings), apart=not settings.given.model)


def _read_together(
    metric: SomeMetric, estimator: Estimator, data: Collections, n_jobs: int | None
) -> list[Encoded]:
    """Two collections, since how a metric reads one may depend on the other."""
    items = metric.read(estimator, data.together, data.alphabet, n_jobs)
    rows, columns = data.parts
    return [
        replace(items.slice(0, len(rows)), ids=rows.ids, argument=rows.argument),
        replace(items.slice(len(rows), len(items)), ids=columns.ids, argument=columns.argument),
    ]


def check_metric(name: str, purpose: Purpose) -> str:
    """The name of a metric that can serve the purpose, or "auto"."""
    offered = {Purpose.CLUSTERING: DISTANCES, Purpose.SEARCH: BY_PAIRS}.get(purpose, list(METRICS))
    return check_choice("metric", name, ["auto", *offered])


def refuse_unused(name: str, settings: Settings, purpose: Purpose) -> None:
    """Refuse a setting that this metric would pass over."""
    settings.refuse_unused_symbols(name)
    if purpose is Purpose.CLUSTERING:  # it makes random choices of its own
        return
    if not metric_named(name).draws_with(settings.estimator_for(name), settings.random_state):
        settings.refuse_seed(option("metric", name))
