"""Estimators and their values as JSON plus a list of arrays. Only the classes named here are ever built."""

import math
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np

from ctxtree.alphabet import Special
from ctxtree.arrays import Array
from ctxtree.errors import InputTypeError
from ctxtree.state import expect

# A class's name is part of the file format; its module is not.
_CLASSES = {
    "Alphabet": "alphabet",
    "CTW": "models.ctw",
    "ClassModels": "learn.class_models",
    "ContextCounts": "counting.counts",
    "ContextTreeKernel": "kernel.estimator",
    "DirichletMixture": "kernel.dirichlet",
    "Encoded": "encoded",
    "FixedTree": "models.fixed",
    "GibbsMixture": "models.gibbs",
    "KernelMachine": "learn.machine",
    "KernelProduct": "kernel.combinations",
    "KernelSum": "kernel.combinations",
    "ProgressiveMixture": "models.progressive",
    "SelectedTree": "models.selected",
    "SequenceClassifier": "learn.classifier",
    "SequenceClustering": "learn.clustering",
    "SequenceEmbedding": "learn.embedding",
    "SequenceRegressor": "learn.regressor",
    "SmoothedTree": "models.smoothed",
    "TreeOverlapKernel": "kernel.overlap",
}
_CONTAINERS = {"tuple": tuple, "set": set, "frozenset": frozenset}


def flatten(value: Any, arrays: list[Array]) -> Any:
    """A value as JSON. Numeric arrays go to `arrays` and are referred to by number."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(value)}
    if value is None or isinstance(value, str | bool | int | float):
        return value
    if isinstance(value, Sequence) and not isinstance(value, bytes | tuple):
        return [flatten(member, arrays) for member in value]
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    if isinstance(value, Special):
        return {"special": value.name}
    if isinstance(value, dict):
        return {"dict": [[flatten(key, arrays), flatten(member, arrays)] for key, member in value.items()]}
    for name, container in _CONTAINERS.items():
        if isinstance(value, container):
            return {name: flatten(list(value), arrays)}
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return {"objects": flatten(list(value), arrays)}
        arrays.append(value)
        return {"array": len(arrays) - 1}
    return {"object": _flatten_object(value, arrays)}


def rebuild(stored: Any, arrays: Sequence[Array]) -> Any:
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
            return Special[content]
        case "dict":
            return dict(rebuild(content, arrays))
        case "objects":
            return np.fromiter(rebuild(content, arrays), object)
        case "array":
            return arrays[content]
        case "object":
            return _rebuild_object(content, arrays)
    return _CONTAINERS[tag](rebuild(content, arrays))


def _class_named(name: str) -> Any:
    return getattr(import_module(f"ctxtree.{_CLASSES[name]}"), name)


def _flatten_object(value: Any, arrays: list[Array]) -> dict[str, Any]:
    name = type(value).__name__
    if name not in _CLASSES or type(value) is not _class_named(name):
        raise InputTypeError(
            f"a model file cannot hold a {name}: only ctxtree's estimators, with symbols, labels and "
            "settings that are strings, bytes, numbers or tuples of those"
        )
    parts = {}
    if is_estimator := hasattr(value, "get_params"):
        parts["settings"] = value.get_params(deep=False)
    if not is_estimator or any(key.endswith("_") and not key.startswith("_") for key in vars(value)):
        parts["state"] = value._state()
    return {"class": name} | {
        part: {key: flatten(member, arrays) for key, member in members.items()}
        for part, members in parts.items()
    }


def _rebuild_object(stored: dict[str, Any], arrays: Sequence[Array]) -> Any:
    expect(stored["class"] in _CLASSES, f"it names an unknown class, {stored['class']!r:.40}")
    kind = _class_named(stored["class"])
    parts = {
        part: {key: rebuild(member, arrays) for key, member in stored[part].items()}
        for part in ("settings", "state")
        if part in stored
    }
    if not hasattr(kind, "get_params"):
        return kind._from_state(parts["state"])
    estimator = kind(**parts["settings"])
    if "state" in parts:
        estimator._restore(parts["state"])
    return estimator
