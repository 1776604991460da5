"""Checks of settings, with messages that give the name, the value and the range."""

import math
from collections.abc import Collection
from numbers import Integral, Real

import numpy as np

from ctxtree._support.wording import as_typed
from ctxtree.errors import InputError


def check_number(
    name: str, value: object, low: float = -math.inf, high: float = math.inf, *, exclusive: bool = False
) -> float:
    """A finite number from `low` to `high`; with `exclusive`, strictly between them."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        inside = low < number < high if exclusive else low <= number <= high
        if inside and math.isfinite(number):
            return number
    raise InputError(f"{as_typed(name)} must be a finite number{_span(low, high, exclusive)}, not {value!r}")


def check_integer(name: str, value: object, low: float = 0, high: float = math.inf) -> int:
    """A whole number from `low` to `high`."""
    if isinstance(value, Integral) and not isinstance(value, bool) and low <= int(value) <= high:
        return int(value)
    raise InputError(f"{as_typed(name)} must be a whole number{_span(low, high, False)}, not {value!r}")


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    """One of a few names."""
    if isinstance(value, str) and value in choices:
        return value
    raise InputError(f"{as_typed(name)} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def check_flag(name: str, value: object) -> bool:
    """True or False."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    raise InputError(f"{as_typed(name)} must be True or False, not {value!r}")


def check_random_state(value: object) -> np.random.Generator:
    """A generator from a seed, None, or one of NumPy's own generators."""
    if isinstance(value, np.random.RandomState):
        return np.random.default_rng(value.randint(2**31))
    if value is None or isinstance(value, np.random.Generator):
        return np.random.default_rng(value)
    return np.random.default_rng(check_integer("random_state", value))


def _span(low: float, high: float, exclusive: bool) -> str:
    if math.isinf(low) and math.isinf(high):
        return ""
    if math.isinf(high):
        return f" above {low:g}" if exclusive else f" of at least {low:g}"
    return f" strictly between {low:g} and {high:g}" if exclusive else f" from {low:g} to {high:g}"
