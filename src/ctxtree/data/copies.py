"""Copies of one item, which validation must keep on one side."""

import numpy as np

from ctxtree._support.arrays import Array, Codes, Indices, compilable
from ctxtree._support.hashing import mixed
from ctxtree._support.jit import ix, jit_bare, wide
from ctxtree._support.progress import log
from ctxtree.data.alphabet import GAP, Encoded
from ctxtree.data.kinds import LAST_BASE

# Groups stay apart if joining them would make one of over half the items, and so many times the largest.
_MOST_GROWTH = 3
_CODE_SHIFT = 3  # makes every code positive, those of breaks too


def joined_by_copies(groups: Indices, items: Encoded) -> Indices:
    """The groups, merged wherever two hold the same item. DNA is the same as its reverse complement."""
    _, first_copies, copy_of = np.unique(_hashes(items), return_index=True, return_inverse=True)
    if len(first_copies) == len(groups):
        return groups
    joined = components(groups, groups[first_copies[copy_of]], groups.max() + 1)[groups]
    largest_before = np.bincount(groups).max()
    largest_after = np.bincount(joined).max()
    if largest_before > 1 and largest_after > max(len(groups) / 2, _MOST_GROWTH * largest_before):
        # As when every user has written "ok".
        log.warning("Most groups share a sequence with another, so its copies cannot be held out together")
        return groups
    return joined


def components(firsts: Indices, seconds: Indices, n_groups: int) -> Indices:
    """A new number for each group, which it shares with all that these pairs connect it to."""
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    links = sparse.coo_array((np.ones(len(firsts)), (firsts, seconds)), (n_groups, n_groups))
    return np.asarray(connected_components(links, directed=False)[1], np.int64)


def _hashes(items: Encoded) -> Array:
    hashes = np.zeros(len(items), np.uint64)
    _hash_items(
        compilable(items.codes),
        compilable(items.sequence_bounds),
        compilable(items.item_bounds),
        items.alphabet.traits.stranded,
        hashes,
    )
    return hashes


@jit_bare
def _hash_items(codes: Codes, bounds: Indices, item_bounds: Indices, stranded: bool, hashes: Array) -> None:
    """An item's hash is the sum of its sequences', so their order does not matter. Nor do gaps."""
    for item in range(len(hashes)):
        for sequence in range(item_bounds[item], item_bounds[item + 1]):
            first = bounds[sequence]
            stop = bounds[sequence + 1]
            forward = ix(1)
            backward = ix(1)
            for at in range(first, stop):
                code = wide(codes[ix(at)])
                opposite = wide(codes[ix(first + stop - 1 - at)])
                if code != GAP:
                    forward = mixed(forward, code + _CODE_SHIFT)
                if opposite != GAP:
                    complement = LAST_BASE - opposite if opposite >= 0 else opposite
                    backward = mixed(backward, complement + _CODE_SHIFT)
            hashes[item] += min(forward, backward) if stranded else forward
