"""The hit of a query to its own record in the database."""

from dataclasses import replace

import numpy as np

from ctxtree._support.arrays import Flags
from ctxtree.data.alphabet import Encoded
from ctxtree.data.dataset import Dataset
from ctxtree.data.sequences import gather
from ctxtree.searching.database import Batch
from ctxtree.searching.matches import Matches
from ctxtree.searching.request import Request
from ctxtree.searching.tables import first_hits, rearranged, without

_SAME = 1e-5  # the kernel's rounding leaves a record about a millionth from itself


def with_own_hits(
    found: Matches, queries: Batch, request: Request, metric: str, *, is_database: bool
) -> Matches:
    """Each query's own record comes before its copies, or else is left out.

    Unless the queries are the database, that is a record with the query's id that matches it perfectly.
    """
    perfect = 1 if metric == "cosine" else 0
    is_perfect = np.abs(found.values - perfect) < _SAME
    if is_database:
        is_own = found.indices == np.arange(len(queries))[:, None]
        if not request.exclude_self:
            found, is_own = _in_place_of_copies(found, queries, is_own, is_perfect)
    elif found.ids is not None and queries.ids is not None:
        is_own = is_perfect & (found.ids == np.array(queries.ids, object)[:, None])
    else:
        is_own = np.zeros_like(is_perfect)
    if request.exclude_self:
        return first_hits(without(found, is_own), request.top)
    return rearranged(found, np.argsort(~(is_own & is_perfect[:, :1]), axis=1, kind="stable"))


def _in_place_of_copies(
    found: Matches, queries: Batch, is_own: Flags, is_perfect: Flags
) -> tuple[Matches, Flags]:
    """Where copies of a record filled all the places, it takes the last, whose figures are its own too."""
    indices = found.indices.copy()
    ids = None if found.ids is None else found.ids.copy()
    labels = None if found.labels is None else found.labels.copy()
    for row in np.flatnonzero(is_perfect[:, -1] & ~is_own.any(axis=1)).tolist():
        if _content(queries, row) != _content(queries, indices[row, -1]):
            continue
        indices[row, -1] = row
        if ids is not None and queries.ids is not None:
            ids[row, -1] = queries.ids[row]
        if labels is not None and isinstance(queries, Dataset) and queries.labels is not None:
            labels[row, -1] = queries.labels[row]
    is_own = indices == np.arange(len(indices))[:, None]
    return replace(found, indices=indices, ids=ids, labels=labels), is_own


def _content(items: Batch, row: int) -> object:
    if isinstance(items, Dataset):
        return gather([items[row]]).sequences  # arrays and Biopython's records do not compare
    if isinstance(items, Encoded):
        return items.slice(row, row + 1).digests().item()
    first, stop = items.item_bounds[row : row + 2]
    return items.sequences[first:stop]
