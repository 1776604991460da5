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
_FEWEST_COMMON = 5  # contexts beyond chance, for a pair to be measured
_UNEVENNESS = 4  # real DNA is uneven, so its chance matches are several times as many
_BLEND = 0.07, 0.12  # between these, the estimate moves from differing bases to lost contexts


def tallies(one: Sketch, others: list[Sketch]) -> tuple[Array, Indices, Floats]:
    """For each pair: its counts by stratum, its flank, and the share of all contexts that were looked at."""
    counts = np.zeros((len(others), 4, STRATA), np.int32)
    shares = np.zeros(len(others))
    flanks = np.array([one.flank_with(other) for other in others], np.int64)
    for at, (other, flank) in enumerate(zip(others, flanks.tolist(), strict=True)):
        far = (1 - _BLEND[1]) ** (2 * flank)
        reached = _merge(one.keys[flank], other.keys[flank], min(one.limit, other.limit), far, counts[at])
        shares[at] = reached / 2**62
    return counts, flanks, shares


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
def _merge(one: Indices, other: Indices, limit: int, far: float, counts: Array) -> int:
    """Count along two sorted lists, and return the key that was reached."""
    i = j = n_common = n_differing = 0
    reached = 0
    for step in range(1, _STEPS + 1):
        reached = limit if step == _STEPS else limit // (4 * _STEPS) * step * 4
        while i < len(one) and j < len(other) and max(one[ix(i)], other[ix(j)]) < reached:
            a, b = one[ix(i)], other[ix(j)]
            # A key is a context's hash and then its base, in two bits. Flags are added to avoid branches.
            stratum = ix(min(a, b) >> 2 & STRATA - 1)
            order = (a >> 2) - (b >> 2)
            counts[0, stratum] += order <= 0
            counts[1, stratum] += order >= 0
            counts[2, stratum] += order == 0
            counts[3, stratum] += (order == 0) & (a != b)
            n_common += order == 0
            n_differing += (order == 0) & (a != b)
            i += order <= 0
            j += order >= 0
        while i < len(one) and one[i] < reached:
            counts[0, one[i] >> 2 & STRATA - 1] += 1
            i += 1
        while j < len(other) and other[j] < reached:
            counts[1, other[j] >> 2 & STRATA - 1] += 1
            j += 1
        if n_differing >= _ENOUGH_DIFFERENCES or _ENOUGH_COMMON <= n_common < far * min(i, j):
            break
    return reached
