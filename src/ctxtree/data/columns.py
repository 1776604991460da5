"""Labels, values and weights that come with a collection, one for each item."""

from numbers import Real
from typing import Protocol, runtime_checkable

import numpy as np

from ctxtree._support.arrays import Array, Floats
from ctxtree._support.types import Column, Sequences
from ctxtree._support.wording import as_typed
from ctxtree.data.alphabet import Encoded
from ctxtree.data.dataset import Dataset
from ctxtree.data.sequences import Items, item_name
from ctxtree.data.spelling import is_missing
from ctxtree.errors import InputError


@runtime_checkable
class _Sparse(Protocol):
    def toarray(self) -> Array: ...


def one_each(y: Column, items: Items | Encoded, what: str) -> Array:
    """`y` as a flat array with an entry for each item, none of them missing."""
    if y is None:
        raise InputError(f"fitting needs y, a {what} for each sequence")
    given = np.asarray(dense(y), object)
    if given.ndim == 2 and given.shape[1] == 1:
        given = given[:, 0]
    if given.shape != (len(items),):
        raise InputError(f"there are {len(items)} sequences, but the {what}s have the shape {given.shape}")
    for item, value in enumerate(given):
        if is_missing(value):
            raise InputError(f"{item_name(items.ids, item, items.argument)} has no {what}")
    return given


def dense(y: Column) -> Column:
    """A sparse matrix as an array, and anything else as it is."""
    return y.toarray() if isinstance(y, _Sparse) else y


def numbers_for(y: Column, items: Items | Encoded, what: str) -> Floats:
    """As `one_each`, for numbers."""
    given = one_each(y, items, what)
    for item, value in enumerate(given):
        if not isinstance(value, Real | np.bool_) or not abs(float(value)) < 1e100:
            name = item_name(items.ids, item, items.argument)
            raise InputError(f"{name} has the {what} {value!r}, not a number within ±1e100")
    return given.astype(np.float64)


def checked_weights(sample_weight: Column, X: Sequences, items: Items | Encoded) -> Floats | None:
    """The given weights, or else those of a Dataset."""
    if sample_weight is None and isinstance(X, Dataset):
        sample_weight = X.weights
    if sample_weight is None:
        return None
    weights = numbers_for(sample_weight, items, "sample_weight")
    if weights.min() < 0 or not weights.any():
        raise InputError(as_typed("sample_weight must not be negative, nor 0 for every sequence"))
    return weights
