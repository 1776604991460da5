"""What is known before each event of a log: earlier events, their attributes, and what their times say."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ctxtree._support.arrays import Array, Floats, Indices, bounds_of, owners_of
from ctxtree._support.state import State, stored_array, stored_as
from ctxtree._support.wording import option
from ctxtree.data.dataset import Dataset
from ctxtree.data.sequences import gather
from ctxtree.errors import InputError

_LAGS = 4  # earlier events that can be asked about
_BINS = 10  # numbers are cut at their deciles
_MOST_NAMES = 50  # distinct whole numbers in a column that is taken for names
_HOUR = 3600
_DAY = 86_400
_EPOCH_WEEKDAY = 3  # 1 January 1970 was a Thursday, and Monday is 0
UNKNOWN = -1  # the code of a category that training never saw


@stored_as("Variable")
@dataclass(frozen=True, eq=False)
class Variable:
    """A column's values as codes: by category, or by the side of an edge. Code 0 is no value."""

    name: str
    categories: list[Hashable]
    edges: Floats

    @classmethod
    def candidates(cls, name: str, values: Array) -> list[Self]:
        """One variable for a column of categories, or one for each edge in a column of numbers."""
        if values.dtype == object:
            return [cls(name, sorted(set(values.tolist()) - {None}, key=str), np.empty(0))]
        known = values[~np.isnan(values)]
        if not len(known):
            return []
        edges = np.quantile(known, np.linspace(0, 1, _BINS + 1)[1:-1], method="lower")
        return [cls(name, [], np.array([edge])) for edge in np.unique(edges)]

    def codes(self, values: Array) -> Indices:
        if len(self.edges):
            if values.dtype == object and any(value is not None for value in values):
                raise InputError(
                    f"the column {self.name!r} held numbers in training, and now holds other text"
                )
            numbers = values.astype(np.float64)
            return np.where(np.isnan(numbers), 0, 1 + np.searchsorted(self.edges, numbers))
        code_of = {category: code for code, category in enumerate([None, *self.categories])}
        return np.array([code_of.get(value, UNKNOWN) for value in values.tolist()], np.int64)

    def spelled(self, code: int) -> str:
        """The condition that a code stands for."""
        if code == 0:
            return f"{self.name} = none"
        if not len(self.edges):
            return f"{self.name} = {self.categories[code - 1]}"
        if code == 1:
            return f"{self.name} ≤ {self.edges[0]:.4g}"
        return f"{self.edges[0]:.4g} < {self.name}"

    def _state(self) -> State:
        return {"name": self.name, "levels": self.categories, "edges": self.edges}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        return cls(
            str(state["name"]), list(state["levels"]), stored_array(state["edges"], np.float64, (None,))
        )


def columns_of(log: object, as_text: Collection[str] | None = None) -> dict[str, Array]:
    """A row for each prefix of each case, the empty one too. Numbers are floats, and the rest objects."""
    if not isinstance(log, Dataset) or log.attributes is None:
        raise InputError(
            f"covariates need an event log that was read with {option('time_column')} or "
            f"{option('covariates')}"
        )
    cases = gather(log).sequences
    columns = {f"event {lag} back": _lagged(cases, lag) for lag in range(1, _LAGS + 1)}
    bounds = bounds_of([len(case) + 1 for case in cases])
    columns["events so far"] = (np.arange(bounds[-1]) - bounds[owners_of(bounds)]).astype(np.float64)
    for name in log.attributes[0]:
        by_case = [attributes.get(name, []) for attributes in log.attributes]
        if any(len(values) != len(case) for values, case in zip(by_case, cases, strict=True)):
            raise InputError(f"the attribute {name!r} needs a value for each event of each case")
        is_text = None if as_text is None else name in as_text
        columns[name] = _as_numbers_if_amounts(_lagged(by_case, 1), is_text)
    if "time" in columns:
        times = columns.pop("time")
        local = times + columns.pop("time zone").astype(np.float64) if "time zone" in columns else times
        for name, values in _from_times(times, local, bounds).items():
            columns[f"{name} (from the time)" if name in columns else name] = values
    return columns


def _lagged(cases: Iterable[Sequence[object]], lag: int) -> Array:
    """For each prefix of each case, the value so many events back. None where there is none."""
    padding = [None] * lag
    return np.fromiter((value for case in cases for value in [*padding, *case][: len(case) + 1]), object)


def _as_numbers_if_amounts(values: Array, is_text: bool | None) -> Array:
    """Floats, or else the values as they are. If `is_text` is None, the values decide."""
    try:
        numbers = np.where(np.equal(values, None), np.nan, values).astype(np.float64)  # type: ignore[call-overload]
    except (ValueError, TypeError):
        return values
    if np.isinf(numbers).any():
        return values
    if is_text is None:
        # A few small whole numbers in a file are more often names than amounts.
        is_text = (
            any(isinstance(value, str) for value in values)
            and not np.nansum(numbers % 1)
            and len(np.unique(numbers)) <= _MOST_NAMES
        )
    return values if is_text else numbers


def _from_times(times: Floats, local: Floats, bounds: Indices) -> dict[str, Array]:
    """What each prefix's last time says. `local` is that time on the clock where it happened."""
    began = times[np.minimum(bounds[:-1] + 1, len(times) - 1)][owners_of(bounds)]
    return {
        "time since the event before": np.diff(times, prepend=np.nan),
        "age of the case": times - began,
        "hour": local % _DAY / _HOUR,
        "weekday": (local // _DAY + _EPOCH_WEEKDAY) % 7 + 1,
    }
