"""Rearranging the rows and columns of Matches."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ctxtree._support.arrays import Array, Flags, Indices
from ctxtree.searching.matches import ABSENT, Loci, Matches, MatchesWithLoci


def rearranged(found: Matches, order: Indices) -> Matches:
    """Row i has the hits that it had at the places `order[i]`."""
    return _with_each_field(found, lambda _, field: np.take_along_axis(field, order, axis=1))


def first_hits(found: Matches, top: int) -> Matches:
    return _with_each_field(found, lambda _, field: field[:, :top].copy())


def without(found: Matches, unwanted: Flags) -> Matches:
    """The later hits of a row move up."""

    def blanked(name: str, field: Array) -> Array:
        field = field.copy()
        field[unwanted] = ABSENT[name]
        return field

    return rearranged(_with_each_field(found, blanked), np.argsort(unwanted, axis=1, kind="stable"))


def joined(parts: Sequence[Matches], axis: int) -> Matches:
    """More queries along axis 0, or more hits along axis 1."""
    whole = {}
    for name in vars(parts[0]):
        arrays = [vars(part)[name] for part in parts]
        if any(array is not None for array in arrays):  # only some parts may have labels
            blanks = [np.full(part.indices.shape, ABSENT[name]) for part in parts]
            filled = [blank if array is None else array for array, blank in zip(arrays, blanks, strict=True)]
            whole[name] = np.concatenate(filled, axis)
    return replace(parts[0], **whole)


def rescaled(found: Matches, factor: float, limit: float) -> Matches:
    """With the E-values of a database so many times as large. Further loci past the limit are dropped."""
    assert found.evalues is not None
    found = replace(found, evalues=found.evalues * factor)
    if not isinstance(found, MatchesWithLoci) or found.further is None:
        return found
    further = found.further.copy()
    for place, loci in np.ndenumerate(found.further):
        if loci is not None:
            is_kept = loci.evalues * factor <= limit
            further[place] = Loci(loci.alignments[is_kept], loci.evalues[is_kept] * factor)
    return replace(found, further=further)


def _with_each_field(found: Matches, change: Callable[[str, Array], Array]) -> Matches:
    changed = {name: change(name, field) for name, field in vars(found).items() if field is not None}
    return replace(found, **changed)
