"""Near copies among texts, events and genomes, from the lowest hashes of their shingles (Broder, 1997)."""

import numpy as np

from ctxtree._support.arrays import Array, Codes, Indices, bounds_of, compilable
from ctxtree._support.hashing import mixed
from ctxtree._support.jit import ix, jit_bare, jit_part, wide
from ctxtree.data.alphabet import BREAK, GAP, Encoded
from ctxtree.data.kinds import LAST_BASE
from ctxtree.searching.relatives.shortlist import EARLIER, Links, Seeds, SortedSeeds

_SKETCH = 128  # hashes. An item with fewer distinct shingles could resemble another by accident
_SEEDS = 24  # the lowest of them, which propose pairs
_SHORTLISTED = 4
_EMPTY = 2**32 - 1
# A shingle is long enough to carry so many bits, going by how often the symbols occur.
_SHINGLE_BITS = 40
_LONGEST_SHINGLE = 32
_SYMBOLS_SAMPLED = 100_000
# The least share of all their shingles that two items have in common. Mutations are spread out, and each
# spoils many shingles, but unrelated molecules have none in common.
_LEAST_SHARED = 0.4
_LEAST_SHARED_BY_MOLECULES = 0.1
_BASE = 0x2545F4914F6CDD1D  # of the rolling hash; odd, so that it has an inverse


def sketched_links(items: Encoded, groups: Indices, shortest: int = 0) -> Links:
    """Likeness is the share of symbols that are unchanged, if changes fall at random (Ondov et al., 2016)."""
    rows = np.flatnonzero(items.lengths >= max(shortest, _SKETCH))
    if len(rows) < 2:
        return Links.none()
    traits = items.alphabet.traits
    width = _shingle_width(items)
    sketches = np.full((len(rows), _SKETCH), _EMPTY, np.uint32)
    _sketch(
        compilable(items.codes),
        bounds_of(items.lengths),
        rows,
        traits.stranded,
        np.array([pow(_BASE, power, 2**64) for power in (-1, width - 1, width)], np.uint64),
        np.zeros(_LONGEST_SHINGLE, np.int64),
        width,
        sketches,
    )
    is_full = sketches[:, -1] != _EMPTY
    rows = rows[is_full]
    sketches = sketches[is_full]

    keys = sketches[:, :_SEEDS].flatten()
    seeds = Seeds(keys, np.ones(len(keys), np.int32), _SEEDS * np.arange(len(rows) + 1))
    pairs = SortedSeeds.of(seeds).shortlisted(np.arange(len(rows)), groups[rows], _SHORTLISTED, EARLIER)
    shared = np.zeros(len(pairs.items))
    _compare(sketches, pairs.items, pairs.others, shared)
    is_linked = shared >= (_LEAST_SHARED_BY_MOLECULES if traits.molecular else _LEAST_SHARED)
    likeness = (2 * shared / (1 + shared)) ** (1 / width)
    return Links(rows[pairs.items[is_linked]], rows[pairs.others[is_linked]], likeness[is_linked])


def _shingle_width(items: Encoded) -> int:
    sample = items.codes[:: 1 + items.size // _SYMBOLS_SAMPLED]
    shares = np.unique(sample, return_counts=True)[1] / len(sample)
    bits_a_symbol = max(-float(np.log2(shares @ shares)), _SHINGLE_BITS / _LONGEST_SHINGLE)
    return round(_SHINGLE_BITS / bits_a_symbol)


@jit_bare
def _sketch(
    codes: Codes,
    starts: Indices,
    rows: Indices,
    stranded: bool,
    powers: Array,
    recent: Indices,
    width: int,
    sketches: Array,
) -> None:
    """`powers` of the base are -1, `width` - 1 and `width`. `recent` is a ring of the last symbols."""
    for number in range(len(rows)):
        sketch = sketches[number]
        forward = ix(0)
        backward = ix(0)
        n_known = 0
        for at in range(starts[rows[number]], starts[rows[number] + 1]):
            code = wide(codes[ix(at)])
            if code == BREAK:
                forward = ix(0)
                backward = ix(0)
                n_known = 0
            elif code != GAP:
                forward = forward * ix(_BASE) + ix(code)
                if n_known >= width:
                    leaving = recent[ix(n_known - width) % ix(_LONGEST_SHINGLE)]
                    forward -= ix(leaving) * powers[2]
                    backward -= ix(LAST_BASE - leaving)
                backward = backward * powers[0] + ix(LAST_BASE - code) * powers[1]
                recent[ix(n_known) % ix(_LONGEST_SHINGLE)] = code
                n_known += 1
                hashed = mixed(min(forward, backward) if stranded else forward, wide(1)) >> ix(32)
                if hashed < sketch[_SKETCH - 1] and n_known >= width:
                    _insert(sketch, hashed)


@jit_part
def _insert(sketch: Array, hashed: int) -> None:
    """Keep the lowest distinct hashes in order."""
    place = 0
    for at in range(_SKETCH):
        if sketch[at] < hashed:
            place += 1
    if sketch[place] != hashed:
        for at in range(_SKETCH - 1, place, -1):
            sketch[ix(at)] = sketch[ix(at - 1)]
        sketch[place] = hashed


@jit_bare
def _compare(sketches: Array, items: Indices, others: Indices, shared: Array) -> None:
    """Of the lowest hashes that either item has, the share that both have."""
    for pair in range(len(items)):
        at = 0
        other_at = 0
        for _ in range(_SKETCH):
            hashed = sketches[items[pair], at]
            other = sketches[others[pair], other_at]
            if hashed <= other:
                at += 1
            if other <= hashed:
                other_at += 1
        shared[pair] = (at + other_at - _SKETCH) / _SKETCH
