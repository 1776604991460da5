"""The hit of a query to its own record in the database."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ctxtree._support.arrays import Array, Indices
from ctxtree.data.alphabet import Encoded
from ctxtree.data.dataset import Dataset
from ctxtree.data.sequences import gather
from ctxtree.searching.database import Batch
from ctxtree.searching.matches import Matches, Names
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
    own_items = np.full(len(queries), -1)
    if is_database:
        own_items = np.arange(len(queries))
    elif found.ids is not None and queries.ids is not None:
        is_own = found.ids == np.array(queries.ids, object)[:, None]
        is_own &= np.abs(found.values - perfect) < _SAME
        own_items = np.where(is_own, found.indices, -1).max(axis=1)
    if request.exclude_self:
        return without_own(found, own_items, request.top)

    def is_copy(row: int, item: int) -> bool:
        return _content(queries, row) == _content(queries, item)

    labels = queries.labels if isinstance(queries, Dataset) else None
    return own_first(found, own_items, is_copy, queries.ids, labels, perfect)


def without_own(found: Matches, own_items: Indices, top: int) -> Matches:
    return first_hits(without(found, found.indices == own_items[:, None]), top)


def own_first(
    found: Matches,
    own_items: Indices,
    is_copy: Callable[[int, int], bool],
    ids: Names | None,
    labels: Names | None,
    perfect: float = 0,
) -> Matches:
    """The item `own_items[row]`, unless that is -1, comes before the row's other perfect hits.

    If those crowded it out, it takes the place of the last, provided that `is_copy(row, item)`: the figures
    of a copy are its own too. It is then named from `ids` and `labels`.
    """
    is_perfect = np.abs(found.values - perfect) < _SAME
    is_missing = (own_items >= 0) & (found.indices != own_items[:, None]).all(axis=1)
    lasts = (found.indices >= 0).sum(axis=1) - 1
    crowded = np.flatnonzero(is_missing & is_perfect[np.arange(len(lasts)), lasts]).tolist()
    rows = [row for row in crowded if is_copy(row, found.indices[row, lasts[row]])]

    def renamed(column: Array | None, names: Names | None) -> Array | None:
        if column is None or names is None:
            return column
        column = column.copy()
        for row in rows:
            column[row, lasts[row]] = names[own_items[row]]
        return column

    indices = found.indices.copy()
    indices[rows, lasts[rows]] = own_items[rows]
    found = replace(found, indices=indices, ids=renamed(found.ids, ids), labels=renamed(found.labels, labels))
    goes_first = (indices == own_items[:, None]) & is_perfect & is_perfect[:, :1]
    return rearranged(found, np.argsort(~goes_first, axis=1, kind="stable"))


def _content(items: Batch, row: int) -> object:
    if isinstance(items, Dataset):
        return gather([items[row]]).sequences  # arrays and Biopython's records do not compare
    if isinstance(items, Encoded):
        return items.slice(row, row + 1).digests().item()
    first, stop = items.item_bounds[row : row + 2]
    return items.sequences[first:stop]
