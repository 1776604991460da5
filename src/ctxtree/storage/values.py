"""Estimators and their values as JSON plus a list of arrays. Only classes marked `stored_as` are built."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from ctxtree._support.arrays import Array
from ctxtree._support.state import STORED_NAMES, StoredEstimator
from ctxtree.errors import InputTypeError
from ctxtree.storage.classes import class_named

Json: TypeAlias = Any

_BIT_GENERATORS = {
    name: getattr(np.random, name) for name in ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")
}
_CONTAINERS = {"tuple": tuple, "set": set, "frozenset": frozenset}


def flatten(value: Any, arrays: list[Any], for_pickle: bool = False) -> Json:
    """A value as JSON. Numeric arrays go to `arrays` and are referred to by number.

    For a pickle, so does whatever JSON would refuse or change, such as a date among a user's symbols.
    """
    if for_pickle and type(value) not in (str, int, list, tuple, dict) and type(value) not in STORED_NAMES:
        arrays.append(value)
        return {"array": len(arrays) - 1}
    flat = partial(flatten, arrays=arrays, for_pickle=for_pickle)
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(value)}
    if value is None or isinstance(value, str | bool | int | float):
        return value
    if isinstance(value, Sequence) and not isinstance(value, bytes | tuple):
        return list(map(flat, value))
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    if STORED_NAMES.get(type(value)) == "Special":
        return {"special": value.name}
    if isinstance(value, np.random.RandomState):
        return {"random_state": flat(value.get_state(legacy=False))}
    if isinstance(value, np.random.Generator):
        return {"generator": flat(dict(value.bit_generator.state))}
    if isinstance(value, dict):
        return {"dict": [[flat(key), flat(member)] for key, member in value.items()]}
    for name, container in _CONTAINERS.items():
        if isinstance(value, container):
            return {name: flat(list(value))}
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return {"objects": flat(list(value))}
        arrays.append(value)
        return {"array": len(arrays) - 1}
    return {"object": _flatten_object(value, flat)}


def rebuild(stored: Json, arrays: Sequence[Array]) -> Any:
    """The inverse of `flatten`."""
    if isinstance(stored, list):
        return [rebuild(member, arrays) for member in stored]
    if not isinstance(stored, dict):
        return stored
    [(tag, content)] = stored.items()
    match tag:
        case "float":
            return float(content)
        case "bytes":
            return bytes.fromhex(content)
        case "special":
            return class_named("Special")[content]
        case "dict":
            return dict(rebuild(content, arrays))
        case "random_state" | "generator":
            state = rebuild(content, arrays)
            bits = _BIT_GENERATORS[state["bit_generator"]]()
            bits.state = state
            return np.random.Generator(bits) if tag == "generator" else np.random.RandomState(bits)
        case "objects":
            return np.fromiter(rebuild(content, arrays), object)
        case "array":
            return arrays[content]
        case "object":
            return _rebuild_object(content, arrays)
    return _CONTAINERS[tag](rebuild(content, arrays))


def _flatten_object(value: Any, flat: Callable[[object], Json]) -> Json:
    if type(value) not in STORED_NAMES:
        raise InputTypeError(
            f"a model file cannot hold a {type(value).__name__}: only ctxtree's estimators, with symbols, "
            "labels and settings that are strings, bytes, numbers or tuples of those"
        )
    parts = {}
    is_estimator = isinstance(value, StoredEstimator)
    if is_estimator:
        parts["settings"] = value.get_params(deep=False)
    if not is_estimator or any(key.endswith("_") and not key.startswith("_") for key in vars(value)):
        parts["state"] = value._state()
    return {"class": STORED_NAMES[type(value)]} | {
        part: {key: flat(member) for key, member in members.items()} for part, members in parts.items()
    }


def _rebuild_object(stored: Json, arrays: Sequence[Array]) -> Any:
    kind = class_named(stored["class"])
    parts = {
        part: {key: rebuild(member, arrays) for key, member in stored[part].items()}
        for part in ("settings", "state")
        if part in stored
    }
    if not issubclass(kind, StoredEstimator):
        return kind._from_state(parts["state"])
    estimator = kind(**parts["settings"])
    if "state" in parts:
        estimator._restore(parts["state"])
    return estimator
