"""Copies of one item, which validation must keep on one side."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ctxtree._support.arrays import Array, Codes, Indices, compilable
from ctxtree._support.jit import ix, jit_bare, jit_part, wide
from ctxtree.data.alphabet import GAP, Encoded

_MULTIPLIER = 0x9E3779B97F4A7C15


def joined_by_copies(groups: Indices, items: Encoded) -> Indices:
    """The groups, merged wherever two hold the same item. DNA is the same as its reverse complement."""
    hashes = np.zeros(len(items), np.uint64)
    codes, bounds, item_bounds = (
        compilable(a) for a in (items.codes, items.sequence_bounds, items.item_bounds)
    )
    _hash_items(codes, bounds, item_bounds, items.alphabet.traits.stranded, hashes)
    return joined(groups, hashes)


def joined(groups: Indices, names: Array) -> Indices:
    """The groups, merged wherever two hold items of one name."""
    _, firsts, copy_of = np.unique(names, return_index=True, return_inverse=True)
    if len(firsts) == len(groups):
        return groups
    links = sparse.coo_array(
        (np.ones(len(groups)), (groups, groups[firsts[copy_of]])), (groups.max() + 1,) * 2
    )
    return np.asarray(connected_components(links, directed=False)[1][groups], np.int64)


@jit_part
def _mixed(state: int, code: int) -> int:
    state = (state + ix(code + 3)) * ix(_MULTIPLIER)
    return state ^ state >> ix(29)  # type: ignore[no-any-return]


@jit_bare
def _hash_items(codes: Codes, bounds: Indices, item_bounds: Indices, stranded: bool, hashes: Array) -> None:
    for item in range(len(hashes)):
        for sequence in range(item_bounds[item], item_bounds[item + 1]):
            first, stop = bounds[sequence], bounds[sequence + 1]
            forward = backward = ix(1)
            for at in range(first, stop):
                code, opposite = wide(codes[ix(at)]), wide(codes[ix(first + stop - 1 - at)])
                if code != GAP:
                    forward = _mixed(forward, code)
                if opposite != GAP:
                    backward = _mixed(backward, 3 - opposite if opposite >= 0 else opposite)
            hashes[item] += min(forward, backward) if stranded else forward
