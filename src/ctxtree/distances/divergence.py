"""Substitutions a site between pieces of DNA: by aligning short ones, and from the sketches of genomes."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree._support.threads import map_threads
from ctxtree._support.types import Seed
from ctxtree._support.wording import option
from ctxtree.counting.windows import short_error
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.sequences import Items
from ctxtree.distances.homology import Homology, homology
from ctxtree.distances.metric import Metric, Reading, Resampler
from ctxtree.distances.shared_contexts import AT_RANDOM, STRATA, share_of_contexts, tallies
from ctxtree.errors import InputError
from ctxtree.features.sketch import Sketch
from ctxtree.features.sketches import Sketches
from ctxtree.tiles.blocks import Measure

UNRELATED = 0.75  # substitutions a site: about as far as any alignment sees, and the most that is given
# An alignment speaks for a pair if it has this share of the shorter item, so that one shared gene or tail
# does not. A very short item needs more, since a few dozen bases can agree by chance.
_LEAST_ALIGNED = 0.25
_LEAST_SITES = 100
_MOST_RESAMPLED = 600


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
        return _Replicates(items.members, n_jobs) if len(items) <= _MOST_RESAMPLED else None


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
            tile[at, first:] = divergences(sketch, columns.members[first:])
        if self.warns and (tile == UNRELATED).any():
            row, column = np.argwhere(tile == UNRELATED)[0]
            self.warns = False
            progress.log.warning(
                "Some pairs share too little to measure, such as %s and %s. Their divergence is given as "
                "%g, the most that it can be",
                rows.name(row),
                columns.name(column),
                UNRELATED,
            )
        return tile + tile.T if rows is columns else tile


def divergences(one: Sketch, others: list[Sketch]) -> Floats:
    is_aligned = np.array([_can_align(one, other) for other in others], bool)
    shares = np.zeros(len(others))
    for at in np.flatnonzero(is_aligned).tolist():
        found, _ = _aligned(one, others[at])
        shares[at] = _share_of_sites(found.n_sites, found.n_differing, _sites_needed(one, others[at]))
    if not is_aligned.all():
        sampled = [others[at] for at in np.flatnonzero(~is_aligned)]
        counts, flanks, looked_at = tallies(one, sampled, n_strata=1)
        shares[~is_aligned] = share_of_contexts(counts.sum(axis=2), flanks, looked_at)
    return _substitutions(shares)


def _substitutions(shares: Floats) -> Floats:
    """From the share of bases that differ, allowing for repeated changes as Jukes and Cantor do."""
    with np.errstate(divide="ignore"):
        changes = -AT_RANDOM * np.log1p(-np.minimum(shares / AT_RANDOM, 1))
    return np.asarray(np.minimum(changes, UNRELATED))


def _can_align(one: Sketch, other: Sketch) -> bool:
    return one.bases is not None and other.bases is not None


def _aligned(one: Sketch, other: Sketch) -> tuple[Homology, bool]:
    """And whether `one` was taken as the shorter. The order of the two makes no difference."""
    assert one.bases is not None
    assert other.bases is not None
    if (len(one.bases), one.bases.tobytes()) <= (len(other.bases), other.bases.tobytes()):
        return homology(one.bases, other.bases), True
    return homology(other.bases, one.bases), False


def _sites_needed(one: Sketch, other: Sketch) -> float:
    n_known = min(one.n_known, other.n_known)
    return max(_LEAST_ALIGNED * n_known, min(_LEAST_SITES, n_known / 2), 1)


def _share_of_sites(n_sites: Floats | float, n_differing: Floats | float, needed: Floats | float) -> Floats:
    """The sites that are lacking count as random."""
    lacking = np.maximum(needed - n_sites, 0)
    return np.asarray((n_differing + AT_RANDOM * lacking) / (n_sites + lacking))


class _Replicates:
    """The counts of every pair by stratum. A replicate draws strata, the same ones for all pairs."""

    def __init__(self, sketches: list[Sketch], n_jobs: int | None) -> None:
        self._n_items = len(sketches)
        self._pairs = np.tril_indices(len(sketches), -1)
        self._is_aligned = np.array(
            [_can_align(sketches[i], sketches[j]) for i, j in zip(*self._pairs, strict=True)]
        )
        rows = map_threads(
            lambda at: tallies(
                sketches[at], [other for other in sketches[:at] if not _can_align(sketches[at], other)]
            ),
            range(len(sketches)),
            n_jobs,
        )
        self._contexts, self._flanks, self._looked_at = map(np.concatenate, zip(*rows, strict=True))
        self._sites, self._needed = _sites_by_stratum(
            [one for one in sketches if one.bases is not None], n_jobs
        )

    def __call__(self, random: np.random.Generator) -> Floats:
        drawn = np.bincount(random.integers(STRATA, size=STRATA), minlength=STRATA).astype(np.int32)
        shares = np.zeros(len(self._is_aligned))
        shares[~self._is_aligned] = share_of_contexts(self._contexts @ drawn, self._flanks, self._looked_at)
        n_sites, n_differing = (self._sites @ drawn).T
        shares[self._is_aligned] = _share_of_sites(n_sites, n_differing, self._needed)
        lower = np.zeros((self._n_items, self._n_items))
        lower[self._pairs] = _substitutions(shares)
        return lower + lower.T


def _sites_by_stratum(sketches: list[Sketch], n_jobs: int | None) -> tuple[Array, Floats]:
    """For each item with each earlier one: their sites and differences by stratum, and the sites needed.

    A base takes the stratum of its partner in the nearest earlier item. So homologous bases are drawn
    together, as the columns of a multiple alignment would be, however the items are rotated or reversed.
    """
    random = np.random.default_rng(0)
    strata: list[Array] = []

    def sites(one: Sketch, earlier: int) -> tuple[Indices, Array, Array]:
        """Their places in `one`, their strata, and whether they differ."""
        found, is_shorter = _aligned(one, sketches[earlier])
        in_shorter = np.flatnonzero(found.partners >= 0)
        in_longer = found.partners[in_shorter]
        own, others = (in_shorter, in_longer) if is_shorter else (in_longer, in_shorter)
        return own, strata[earlier][others], found.differs[in_shorter]

    def counted(one: Sketch, earlier: int) -> Array:
        _, of_sites, differs = sites(one, earlier)
        return np.array([np.bincount(of_sites, weights, STRATA) for weights in (None, differs)], np.int32)

    counts = [np.zeros((0, 2, STRATA), np.int32)]
    needed = [np.zeros(0)]
    for at, sketch in enumerate(sketches):
        assert sketch.bases is not None
        own = random.integers(STRATA, size=len(sketch.bases), dtype=np.uint8)
        if at:
            counts.append(np.array(list(map_threads(partial(counted, sketch), range(at), n_jobs))))
            needed.append(np.array([_sites_needed(sketch, other) for other in sketches[:at]]))
            n_sites, n_differing = counts[-1].sum(axis=2).T
            places, inherited, _ = sites(sketch, int((n_sites - 2 * n_differing).argmax()))
            own[places] = inherited
        strata.append(own)
    return np.concatenate(counts), np.concatenate(needed)
