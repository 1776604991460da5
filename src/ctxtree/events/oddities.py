"""The two ways in which a sequence can be odd: its worst surprise, and its counts of symbols."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.metrics import pairwise_distances_argmin_min

from ctxtree._support.arrays import Floats, Indices, bounds_of, owners_of, sums_by
from ctxtree.counting.windows import counted_positions, origins_of
from ctxtree.data.alphabet import Encoded
from ctxtree.models.base import every_distribution
from ctxtree.models.likeliest import ranked
from ctxtree.models.smoothed.model import SmoothedTree

_MOST_PROFILES = 5000
# Many sequences share their worst surprise, so the next few break the tie and a rate can be met.
SURPRISE_WEIGHTS = np.array([1.0, *[0.1] * 7, 0.0])


class Oddities(NamedTuple):
    values: Floats  # the worst surprisal, and the distance of the counts
    details: Indices  # its place, what came and what was expected; the place, symbol and two counts amiss


def oddities_of(model: SmoothedTree, profiles: Any, items: Encoded) -> Oddities:
    parts = [
        (own[np.arange(len(came)), came], came, ranked(own, items.alphabet.symbols, 1)[:, 0])
        for own, came, _ in every_distribution(model, items)
    ]
    chances, came, expected = map(np.concatenate, zip(*parts, strict=True))
    bounds, origins = bounds_of(counted_positions(items, 0, "pad")), origins_of(items, 0, "pad")
    order, surprisals = (
        np.lexsort([chances, owners := owners_of(bounds)]),
        -np.log(np.maximum(chances, 1e-300)),
    )
    worst, ranks = order[bounds[:-1]], np.arange(len(order)) - bounds[owners]
    surprise = sums_by(owners, surprisals[order] * SURPRISE_WEIGHTS.take(ranks, mode="clip"))
    firsts = bounds_of(items.lengths)[:-1]
    positions = np.where(origins[worst] >= 0, origins[worst] - firsts, items.lengths)
    roots = _roots(items)
    nearest, distances = pairwise_distances_argmin_min(roots, profiles)
    amiss = abs(roots - profiles[nearest]).argmax(axis=1)
    counts = [np.rint(own[np.arange(len(items)), amiss] ** 2) for own in (roots, profiles[nearest])]
    places = items.lengths.copy()  # of the last such symbol, or the end if there is none
    owners = owners_of(bounds_of(items.lengths))
    found = np.flatnonzero(items.codes == amiss[owners])
    places[owners[found]] = found - firsts[owners[found]]
    values = np.column_stack([surprise, distances]).round(5)
    return Oddities(
        values,
        np.column_stack([positions, came[worst], expected[worst], places, amiss, *counts]).astype(np.int64),
    )


def _roots(items: Encoded) -> Any:
    """Of the counts of symbols, so that one more matters most where there were none."""
    solid = items.codes >= 0
    cells = owners_of(bounds_of(items.lengths))[solid].astype(np.int32), items.codes[solid]
    return sparse.csr_array((np.ones(solid.sum()), cells), (len(items), len(items.alphabet))).sqrt()


def profiles_of(items: Encoded, random: np.random.Generator) -> Any:
    roots = _roots(items)
    distinct = np.unique(roots @ random.random(roots.shape[1]), return_index=True)[1]
    return roots[np.sort(random.permutation(distinct)[:_MOST_PROFILES])]
