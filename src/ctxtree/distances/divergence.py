"""Substitutions a base between genomes, from their sketches."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import squareform

from ctxtree._support import progress
from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree._support.jit import ix, jit_bare
from ctxtree._support.threads import map_threads
from ctxtree._support.types import Seed
from ctxtree._support.wording import option
from ctxtree.counting.windows import short_error
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.sequences import Items
from ctxtree.distances.metric import Metric, Reading, Resampler
from ctxtree.errors import InputError
from ctxtree.features.sketch import Sketch
from ctxtree.features.sketches import Sketches
from ctxtree.tiles.blocks import Measure

UNRELATED = 0.75  # the share of bases at which two random sequences differ
_STRATA = 64  # of the hashes, for the bootstrap
_MOST_RESAMPLED = 600
# The comparison of a pair stops once the count that decides it is known to about 2%.
_ENOUGH_DIFFERENCES = 2500
_ENOUGH_COMMON = 500
_STEPS = 64  # of a comparison, after each of which it may stop
_FEWEST_COMMON = 5  # contexts beyond chance, for a pair to be measured
_UNEVENNESS = 4  # real DNA is uneven, so its chance matches are several times as many
_BLEND = 0.07, 0.12  # between these, the estimate moves from differing bases to lost contexts


class DivergenceMetric(Metric[Reading, Sketches]):
    setting = None
    linkage = "average"
    counts_ends = False
    always_both_strands = True

    def read(
        self, estimator: Reading, X: Items | Encoded, alphabet: Alphabet, n_jobs: int | None
    ) -> Sketches:
        if not alphabet.traits.stranded:
            raise InputError(
                f"{option('metric', 'divergence')} is for DNA, and these sequences are read as "
                f"{alphabet.kind!r}"
            )
        return Sketches.of(X, n_jobs)

    def refuse_short(self, estimator: Reading, items: Sketches) -> None:
        counted = np.array([max(map(len, sketch.keys.values())) for sketch in items.members])
        short = np.flatnonzero(counted == 0)
        if len(short):
            raise short_error(items, short, "it has too few unambiguous bases in a row;")

    def measure(self, estimator: Reading, alphabet: Alphabet, random_state: Seed) -> Measure:
        return Divergence()

    def resampler(self, items: Sketches, n_jobs: int | None) -> Resampler | None:
        if len(items) > _MOST_RESAMPLED:
            return None
        rows = map_threads(
            lambda at: _tallies(items.members[at], items.members[at + 1 :]), range(len(items)), n_jobs
        )
        counts, flanks, shares = map(np.concatenate, zip(*rows, strict=True))

        def replicate(random: np.random.Generator) -> Floats:
            drawn = np.bincount(random.integers(_STRATA, size=_STRATA), minlength=_STRATA)
            return np.asarray(squareform(_estimate(counts @ drawn, flanks, shares)))

        return replicate


@dataclass(eq=False)
class Divergence:
    warns: bool = True
    block_size = 128

    def prepare(self, items: Sketches) -> Sketches:
        return items

    def compare(self, rows: Sketches, columns: Sketches) -> Floats:
        tile = np.zeros((len(rows), len(columns)))
        for at, sketch in enumerate(rows.members):
            first = at + 1 if rows is columns else 0
            counts, flanks, shares = _tallies(sketch, columns.members[first:])
            tile[at, first:] = _estimate(counts.sum(axis=2), flanks, shares)
        if self.warns and (tile == UNRELATED).any():
            row, column = np.argwhere(tile == UNRELATED)[0]
            self.warns = False
            progress.log.warning(
                "Some pairs share too little to measure, such as %s and %s. Their divergence is given as "
                "%g, as for random DNA",
                rows.name(row),
                columns.name(column),
                UNRELATED,
            )
        return tile + tile.T if rows is columns else tile


def _tallies(one: Sketch, others: list[Sketch]) -> tuple[Array, Indices, Floats]:
    """For each pair: its counts by stratum, its flank, and the share of all contexts that were looked at."""
    counts = np.zeros((len(others), 4, _STRATA), np.int32)
    shares = np.zeros(len(others))
    flanks = np.array([one.flank_with(other) for other in others], np.int64)
    for at, (other, flank) in enumerate(zip(others, flanks.tolist(), strict=True)):
        far = (1 - _BLEND[1]) ** (2 * flank)
        reached = _merge(one.keys[flank], other.keys[flank], min(one.limit, other.limit), far, counts[at])
        shares[at] = reached / 2**62
    return counts, flanks, shares


def _estimate(counts: Array, flanks: Indices, shares: Floats) -> Floats:
    """From the contexts of each, those in common, and those of them whose bases differ."""
    one, other, common, differing = counts.T.astype(np.float64)
    by_chance = one * other / (shares * 16.0**flanks / 2)
    related = np.maximum(common - by_chance, 1e-9)
    # This ignores the genes that one lacks. But between species only the most conserved contexts are shared.
    in_common = np.clip((differing - UNRELATED * by_chance) / related, 0, UNRELATED)
    smaller = np.maximum(np.minimum(one, other), 1)
    by_loss = 1 - np.minimum(related / smaller, 1) ** (1 / (2 * flanks))
    estimates = in_common + np.interp(by_loss, _BLEND, [0, 1]) * np.maximum(by_loss - in_common, 0)
    measurable = common >= np.minimum(_FEWEST_COMMON + _UNEVENNESS * by_chance, smaller)
    return np.where(measurable, estimates, UNRELATED)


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
            stratum = ix(min(a, b) >> 2 & _STRATA - 1)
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
            counts[0, one[i] >> 2 & _STRATA - 1] += 1
            i += 1
        while j < len(other) and other[j] < reached:
            counts[1, other[j] >> 2 & _STRATA - 1] += 1
            j += 1
        if n_differing >= _ENOUGH_DIFFERENCES or _ENOUGH_COMMON <= n_common < far * min(i, j):
            break
    return reached
