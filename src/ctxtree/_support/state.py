"""What objects hand to a model file, and checks of what comes back from one.

An estimator has `_state()` for what fitting learned and `_restore(state)` to take it back; its settings are
stored for it. Any other stored class has `_state()` and the class method `_from_state(state)`. The keys
are the file format. Compiled code trusts its indices, so everything read back is checked first.
"""

from collections.abc import Callable
from typing import Any, Protocol, TypeAlias, TypeVar, runtime_checkable

import numpy as np

from ctxtree._support.arrays import Array, Indices, compilable
from ctxtree.errors import ModelFileError

State: TypeAlias = dict[str, Any]
C = TypeVar("C", bound=type)

STORED_NAMES: dict[type, str] = {}
_LARGEST_COEFFICIENT = 1e200  # one past this could overflow a score


@runtime_checkable
class StoredEstimator(Protocol):
    """What tells an estimator from the other stored classes, without importing scikit-learn."""

    def get_params(self, deep: bool = True) -> State: ...


def stored_as(name: str) -> Callable[[C], C]:
    """Let files hold a class. `name` is part of their format, and stays if the class is renamed or moved."""

    def mark(kind: C) -> C:
        STORED_NAMES[kind] = name
        return kind

    return mark


def expect(condition: object, otherwise: str) -> None:
    """Refuse a stored value that breaks a rule."""
    if not condition:
        raise ModelFileError(otherwise)


def stored_array(
    value: Any, dtype: type, shape: tuple[int | None, ...], low: float = -np.inf, high: float = np.inf
) -> Array:
    """A stored array of this type and shape (None: any size), finite and from `low` to `high`."""
    expect(isinstance(value, np.ndarray) and value.dtype == dtype, f"an array is not of {dtype.__name__}")
    fits = value.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, value.shape, strict=True))
    expect(fits, "an array has the wrong shape")
    expect((np.isfinite(value) & (value >= low) & (value <= high)).all(), "an array has values out of range")
    return compilable(value)


def stored_coefficients(value: Any, shape: tuple[int | None, ...]) -> Array:
    """Stored numbers that multiply or add to scores."""
    return stored_array(value, np.float64, shape, -_LARGEST_COEFFICIENT, _LARGEST_COEFFICIENT)


def stored_bounds(value: Any, total: int) -> Indices:
    """Stored bounds of runs that cover `total` elements."""
    bounds = stored_array(value, np.int64, (None,), 0, total)
    ordered = len(bounds) > 0 and bounds[0] == 0 and bounds[-1] == total and (np.diff(bounds) >= 0).all()
    expect(ordered, "the bounds of a list are out of order")
    return bounds
