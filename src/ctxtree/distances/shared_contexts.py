"""The share of bases at which two genomes differ, from the contexts that their sketches have in common."""

import numpy as np

from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree._support.jit import ix, jit_bare
from ctxtree.features.sketch import Sketch

AT_RANDOM = 0.75  # the share of bases at which two random sequences differ
STRATA = 64  # of the hashes or the sites, for the bootstrap
# The comparison of a pair stops once the count that decides it is known to about 2%.
_ENOUGH_DIFFERENCES = 2500
_ENOUGH_COMMON = 500
_STEPS = 64  # of a comparison, after each of which it may stop
_BITS_A_KEY = 32  # at the least, in a filter, so that few keys pass it by chance
_STRIDE = 8  # keys, which fill a line of the cache
_FEWEST_COMMON = 5  # contexts beyond chance, for a pair to be measured
_UNEVENNESS = 4  # real DNA is uneven, so its chance matches are several times as many
_BLEND = 0.07, 0.12  # between these, the estimate moves from differing bases to lost contexts


def tallies(one: Sketch, others: list[Sketch], n_strata: int = STRATA) -> tuple[Array, Indices, Floats]:
    """For each pair: its counts by stratum, its flank, and the share of all contexts that were looked at."""
    counts = np.zeros((len(others), 4, n_strata), np.int32)
    shares = np.zeros(len(others))
    flanks = np.array([one.flank_with(other) for other in others], np.int64)
    filters = {flank: _filter_of(one.keys[flank], one.limit) for flank in set(flanks.tolist())}
    for at, (other, flank) in enumerate(zip(others, flanks.tolist(), strict=True)):
        far = (1 - _BLEND[1]) ** (2 * flank)
        pair = one.keys[flank], other.keys[flank]
        reached = _count_common(*pair, *filters[flank], min(one.limit, other.limit), far, counts[at, 2:])
        for side, keys in enumerate(pair):
            counts[at, side] = _by_stratum(keys[: keys.searchsorted(reached)], n_strata)
        shares[at] = reached / 2**62
    return counts, flanks, shares


def _filter_of(keys: Indices, limit: int) -> tuple[Array, int]:
    """Bits, of which a key sets number `key >> shift`, and that shift. Most other keys find theirs unset."""
    n_words = 1 << (len(keys) * _BITS_A_KEY // 64).bit_length()
    shift = max(limit.bit_length() - (64 * n_words - 1).bit_length(), 2)
    words = np.zeros(n_words, np.uint64)
    _set_bits(keys, shift, words)
    return words, shift


def _by_stratum(keys: Indices, n_strata: int) -> Indices | int:
    return len(keys) if n_strata == 1 else np.bincount(keys >> 2 & n_strata - 1, minlength=n_strata)


def share_of_contexts(counts: Array, flanks: Indices, shares: Floats) -> Floats:
    """From the contexts of each, those in common, and those of them whose bases differ."""
    one, other, common, differing = counts.T.astype(np.float64)
    by_chance = one * other / (shares * 16.0**flanks / 2)
    related = np.maximum(common - by_chance, 1e-9)
    # This ignores the genes that one lacks. But between species only the most conserved contexts are shared.
    in_common = np.clip((differing - AT_RANDOM * by_chance) / related, 0, AT_RANDOM)
    smaller = np.maximum(np.minimum(one, other), 1)
    by_loss = 1 - np.minimum(related / smaller, 1) ** (1 / (2 * flanks))
    estimates = in_common + np.interp(by_loss, _BLEND, [0, 1]) * np.maximum(by_loss - in_common, 0)
    measurable = common >= np.minimum(_FEWEST_COMMON + _UNEVENNESS * by_chance, smaller)
    return np.where(measurable, estimates, AT_RANDOM)


@jit_bare
def _set_bits(keys: Indices, shift: int, words: Array) -> None:
    for at in range(len(keys)):
        bit = ix(keys[at] >> shift)
        words[bit >> ix(6) & ix(len(words) - 1)] |= ix(1) << (bit & ix(63))


@jit_bare
def _count_common(
    one: Indices, other: Indices, words: Array, shift: int, limit: int, far: float, counts: Array
) -> int:
    """Count the common contexts of two sorted lists, and those that differ. Returns the key that was reached.

    A key is a context's hash and then its base, in two bits.
    """
    i = j = n_common = n_differing = 0
    reached = 0
    for step in range(1, _STEPS + 1):
        reached = limit if step == _STEPS else limit // (4 * _STEPS) * step * 4
        while j < len(other) and other[ix(j)] < reached:
            key = other[ix(j)]
            j += 1
            bit = ix(key >> shift)
            if not words[bit >> ix(6) & ix(len(words) - 1)] >> (bit & ix(63)) & ix(1):
                continue
            context = key & ~3
            while i + _STRIDE < len(one) and one[ix(i + _STRIDE)] < context:
                i += _STRIDE
            while i < len(one) and one[ix(i)] < context:
                i += 1
            if i < len(one) and one[ix(i)] & ~3 == context:
                stratum = ix(key >> 2 & counts.shape[1] - 1)
                counts[0, stratum] += 1
                n_common += 1
                if one[ix(i)] != key:
                    counts[1, stratum] += 1
                    n_differing += 1
                i += 1
        while i < len(one) and one[ix(i)] < reached:
            i += 1
        if n_differing >= _ENOUGH_DIFFERENCES or _ENOUGH_COMMON <= n_common < far * min(i, j):
            break
    return reached
