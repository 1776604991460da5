"""Pickles that hold what a model file holds, and so name no module that a later release may move."""

from collections.abc import Callable
from typing import Any

from ctxtree.errors import ModelFileError
from ctxtree.storage.migrations import FORMAT_VERSION, migrated
from ctxtree.storage.values import Json, flatten, rebuild

_FIRST_PICKLED_VERSION = 2  # its pickles do not say so


def reduced(estimator: object) -> tuple[Callable[..., object], tuple[object, ...]]:
    """A function and its arguments, as `__reduce__` gives them."""
    values: list[object] = []
    return _unpickle, (flatten(estimator, values, for_pickle=True), values, FORMAT_VERSION)


def _unpickle(stored: Json, values: list[Any], version: int = _FIRST_PICKLED_VERSION) -> object:
    if version > FORMAT_VERSION:
        raise ModelFileError("this pickle was written by a newer ctxtree, so upgrade ctxtree")
    return rebuild(migrated(stored, version), values)


_unpickle.__module__ = "ctxtree"  # pickles name it, so its address must outlast any move
