"""Rearranging the rows and columns of Matches."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ctxtree._support.arrays import Array, Flags, Indices
from ctxtree.searching.matches import Matches, no_alignments

# What stands in each field where there is no hit.
_ABSENT = {
    "indices": -1,
    "values": np.nan,
    "ids": None,
    "labels": None,
    "evalues": np.inf,
    "alignments": no_alignments(()),
}


def rearranged(found: Matches, order: Indices) -> Matches:
    """Row i has the hits that it had at the places `order[i]`."""
    return _with_each_field(found, lambda _, field: np.take_along_axis(field, order, axis=1))


def first_hits(found: Matches, top: int) -> Matches:
    return _with_each_field(found, lambda _, field: field[:, :top].copy())


def without(found: Matches, unwanted: Flags) -> Matches:
    """The later hits of a row move up."""

    def blanked(name: str, field: Array) -> Array:
        field = field.copy()
        field[unwanted] = _ABSENT[name]
        return field

    return rearranged(_with_each_field(found, blanked), np.argsort(unwanted, axis=1, kind="stable"))


def joined(parts: Sequence[Matches], axis: int) -> Matches:
    """More queries along axis 0, or more hits along axis 1."""
    whole = {}
    for name, absent in _ABSENT.items():
        arrays = [vars(part)[name] for part in parts]
        if any(array is not None for array in arrays):  # only some parts may have labels
            blanks = [np.full(part.indices.shape, absent) for part in parts]
            filled = [blank if array is None else array for array, blank in zip(arrays, blanks, strict=True)]
            whole[name] = np.concatenate(filled, axis)
    return replace(parts[0], **whole)


def _with_each_field(found: Matches, change: Callable[[str, Array], Array]) -> Matches:
    changed = {name: change(name, field) for name, field in vars(found).items() if field is not None}
    return replace(found, **changed)
