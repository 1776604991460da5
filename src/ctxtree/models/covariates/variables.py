"""What is known before each event of a log: earlier events, their attributes, and what their times say."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ctxtree._support.arrays import Array, Floats, Indices, bounds_of, owners_of
from ctxtree._support.state import State, stored_array, stored_as
from ctxtree._support.wording import option
from ctxtree.data.dataset import Dataset
from ctxtree.data.sequences import gather
from ctxtree.errors import InputError

_LAGS, _BINS = 4, 10
_HOUR, _DAY = 3600, 86_400
UNKNOWN = -1


@stored_as("Variable")
@dataclass(frozen=True, eq=False)
class Variable:
    """A column's values as codes: by `levels`, or by the side of an edge. Code 0 is no value."""

    name: str
    levels: list[Any]
    edges: Floats

    @classmethod
    def candidates(cls, name: str, values: Array) -> list[Self]:
        if values.dtype == object:
            return [cls(name, sorted(set(values.tolist()) - {None}, key=str), np.empty(0))]
        known = values[~np.isnan(values)]
        edges: Any = (
            np.quantile(known, np.linspace(0, 1, _BINS + 1)[1:-1], method="lower") if len(known) else []
        )
        return [cls(name, [], np.array([edge])) for edge in np.unique(edges)]

    def codes(self, values: Array) -> Indices:
        if len(self.edges):
            if values.dtype == object and any(value is not None for value in values):
                raise InputError(
                    f"the column {self.name!r} held numbers in training, and now holds other text"
                )
            numbers = values.astype(np.float64)
            return np.where(np.isnan(numbers), 0, 1 + np.searchsorted(self.edges, numbers))
        code_of = {level: code for code, level in enumerate([None, *self.levels])}
        return np.array([code_of.get(value, UNKNOWN) for value in values.tolist()], np.int64)

    def spelled(self, code: int) -> str:
        if code == 0 or not len(self.edges):
            return f"{self.name} = {'none' if code == 0 else self.levels[code - 1]}"
        return f"{self.name} ≤ {self.edges[0]:.4g}" if code == 1 else f"{self.edges[0]:.4g} < {self.name}"

    def _state(self) -> State:
        return {name: getattr(self, name) for name in ("name", "levels", "edges")}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        return cls(
            str(state["name"]), list(state["levels"]), stored_array(state["edges"], np.float64, (None,))
        )


def columns_of(log: Any, as_text: Collection[str] | None = None) -> dict[str, Array]:
    """A row for each prefix of each case, the empty one too. Numbers are floats, and the rest objects."""
    if not isinstance(log, Dataset) or log.attributes is None:
        raise InputError(
            f"covariates need an event log that was read with {option('time_column')} or "
            f"{option('covariates')}"
        )
    cases = gather(log).sequences
    columns = {
        f"event {lag} back": np.fromiter(
            (own for case in cases for own in ([None] * lag + list(case))[: len(case) + 1]), object
        )
        for lag in range(1, _LAGS + 1)
    }
    bounds = bounds_of([len(case) + 1 for case in cases])
    columns["events so far"] = (np.arange(bounds[-1]) - bounds[owners_of(bounds)]).astype(np.float64)
    for name in log.attributes[0]:
        if any(len(own.get(name, ())) != len(case) for own, case in zip(log.attributes, cases, strict=True)):
            raise InputError(f"the attribute {name!r} needs a value for each event of each case")
        columns[name] = values = np.fromiter(
            (value for own in log.attributes for value in [None, *own[name]]), object
        )
        with suppress(ValueError, TypeError):
            numbers = np.where(np.equal(values, None), np.nan, values).astype(np.float64)  # type: ignore[call-overload]
            # A few small whole numbers in a file are more often names than amounts.
            are_names = (
                any(isinstance(own, str) for own in values)
                and not np.nansum(numbers % 1)
                and len(np.unique(numbers)) <= 50
            )
            if not (are_names if as_text is None else name in as_text) and not np.isinf(numbers).any():
                columns[name] = numbers
    if (times := columns.pop("time", None)) is not None:
        began = times[np.minimum(bounds[:-1] + 1, len(times) - 1)][owners_of(bounds)]
        local = times + columns.pop("time zone").astype(np.float64) if "time zone" in columns else times
        derived = {
            "time since the event before": np.diff(times, prepend=np.nan),
            "age of the case": times - began,
            "hour": local % _DAY / _HOUR,
            "weekday": (local // _DAY + 3) % 7 + 1,
        }
        columns |= {name + " (from the time)" * (name in columns): own for name, own in derived.items()}
    return columns
