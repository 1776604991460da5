"""A column's values as small codes that a tree can ask about."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree._support.state import State, stored_array, stored_as
from ctxtree.errors import InputError

_BINS = 32  # numbers are cut at so many quantiles
_MOST_SINGLE_EDGES = 8  # of those, the ones that `questions` offers
_MOST_NAMES = 50  # distinct whole numbers in a column that may be names as well as amounts
_MOST_WORDS = 0.1  # the share of a column's distinct values that may be words, such as "<5", among amounts
UNKNOWN = -1  # the code of a category that training never saw


@stored_as("Variable")
@dataclass(frozen=True, eq=False)
class Variable:
    """A column's values as codes: by category, or by their place among edges. Code 0 is no value.

    Where there are edges, the categories are the words that training met among the numbers.
    """

    name: str
    categories: list[Hashable]
    edges: Floats

    @classmethod
    def candidates(cls, name: str, values: Array, *, is_event: bool = False) -> list[Self]:
        """The ways to read a column: as names with the commonest first, as amounts, or as both."""
        if values.dtype != object:
            return cls._of_amounts(name, values, [])
        counts = Counter(values.tolist())
        del counts[None]
        names = sorted(counts, key=lambda value: (-counts[value], repr(value)))
        repeated = [value for value in names if counts[value] > 1]  # one row can teach nothing
        as_names = [cls(name, repeated, np.empty(0))]
        numbers = np.array([_number(value) for value in names])
        is_word = np.isnan(numbers)
        if is_event or is_word.sum() > _MOST_WORDS * len(names):
            return as_names
        words = [names[at] for at in np.flatnonzero(is_word)]
        as_amounts = cls._of_amounts(name, np.repeat(numbers, [counts[value] for value in names]), words)
        # Whole numbers in a file may be codes for names. A few are tried both ways.
        is_text = any(isinstance(value, str) for value in names)
        if is_text and len(names) <= _MOST_NAMES and not np.nansum(numbers % 1):
            return as_names + as_amounts
        return as_amounts

    @classmethod
    def _of_amounts(cls, name: str, numbers: Floats, words: list[Hashable]) -> list[Self]:
        known = numbers[~np.isnan(numbers)]
        if not len(known):
            return []
        edges = np.unique(known)
        if len(edges) > _BINS:
            edges = np.unique(np.quantile(known, np.arange(_BINS) / _BINS, method="lower"))
        elif len(edges) > 1:
            edges = edges[:-1]  # nothing lies above the last
        return [cls(name, words, edges)]

    @property
    def is_amount(self) -> bool:
        return len(self.edges) > 0

    @property
    def n_codes(self) -> int:
        return len(self.edges) + 2 if self.is_amount else len(self.categories) + 1

    def questions(self) -> list[tuple[Self, Indices]]:
        """The variables that a node may ask: itself, or one for each of some edges.

        Each comes with its code for each code of this variable, and last for UNKNOWN.
        """
        codes = np.arange(self.n_codes)
        if not self.is_amount:
            return [(self, np.append(codes, UNKNOWN))]
        runs = np.array_split(np.arange(len(self.edges)), min(len(self.edges), _MOST_SINGLE_EDGES))
        return [
            (replace(self, edges=self.edges[[at]]), np.searchsorted([0, at + 1], codes))
            for at in (run[len(run) // 2] for run in runs)
        ]

    def codes(self, values: Array) -> Indices:
        if self.is_amount:
            numbers = self._numbers(values)
            return np.where(np.isnan(numbers), 0, 1 + np.searchsorted(self.edges, numbers))
        code_of = {category: code for code, category in enumerate([None, *self.categories])}
        return np.array([code_of.get(value, UNKNOWN) for value in values.tolist()], np.int64)

    def _numbers(self, values: Array) -> Floats:
        """NaN where there is none. Words count as none, unless they have taken the place of all numbers."""
        try:
            numbers = values.astype(np.float64, copy=False)
            return np.where(np.isinf(numbers), np.nan, numbers)
        except (TypeError, ValueError):
            numbers = np.array([_number(value) for value in values.tolist()])
        if not self.categories and np.isnan(numbers).all():
            word = next(value for value in values if value is not None)
            raise InputError(
                f"the column {self.name!r} held numbers in training, and now holds only text, such as "
                f"{word!r}; leave such cells blank"
            )
        return numbers

    def spelled(self, code: int) -> str:
        """The condition that a code stands for, among categories or about one edge."""
        if code == 0:
            return f"{self.name} = none"
        if not self.is_amount:
            return f"{self.name} = {self.categories[code - 1]}"
        if code == 1:
            return f"{self.name} ≤ {self.edges[0]:.6g}"
        return f"{self.edges[0]:.6g} < {self.name}"

    def _state(self) -> State:
        return {"name": self.name, "levels": self.categories, "edges": self.edges}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        return cls(
            str(state["name"]), list(state["levels"]), stored_array(state["edges"], np.float64, (None,))
        )


def _number(value: object) -> float:
    """NaN for anything but a finite number."""
    try:
        number = float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return np.nan
    return number if abs(number) < np.inf else np.nan
