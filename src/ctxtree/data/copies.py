"""Copies of one item, which validation must keep on one side."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ctxtree._support.arrays import Array, Codes, Indices, compilable
from ctxtree._support.hashing import mixed
from ctxtree._support.jit import ix, jit_bare, wide
from ctxtree._support.progress import log
from ctxtree.data.alphabet import GAP, Encoded


def joined_by_copies(groups: Indices, items: Encoded) -> Indices:
    """The groups, merged wherever two hold the same item. DNA is the same as its reverse complement."""
    hashes = np.zeros(len(items), np.uint64)
    codes, bounds, item_bounds = (
        compilable(a) for a in (items.codes, items.sequence_bounds, items.item_bounds)
    )
    _hash_items(codes, bounds, item_bounds, items.alphabet.traits.stranded, hashes)
    _, firsts, copy_of = np.unique(hashes, return_index=True, return_inverse=True)
    if len(firsts) == len(groups):
        return groups
    links = sparse.coo_array(
        (np.ones(len(groups)), (groups, groups[firsts[copy_of]])), (groups.max() + 1,) * 2
    )
    joined = np.asarray(connected_components(links, directed=False)[1][groups], np.int64)
    largest, before = np.bincount(joined).max(), np.bincount(groups).max()
    if before > 1 and largest > max(len(groups) / 2, 3 * before):  # as when every user has written "ok"
        log.warning("Most groups share a sequence with another, so its copies cannot be held out together")
        return groups
    return joined


@jit_bare
def _hash_items(codes: Codes, bounds: Indices, item_bounds: Indices, stranded: bool, hashes: Array) -> None:
    for item in range(len(hashes)):
        for sequence in range(item_bounds[item], item_bounds[item + 1]):
            first, stop = bounds[sequence], bounds[sequence + 1]
            forward = backward = ix(1)
            for at in range(first, stop):
                code, opposite = wide(codes[ix(at)]), wide(codes[ix(first + stop - 1 - at)])
                if code != GAP:
                    forward = mixed(forward, code + 3)
                if opposite != GAP:
                    backward = mixed(backward, (3 - opposite if opposite >= 0 else opposite) + 3)
            hashes[item] += min(forward, backward) if stranded else forward
