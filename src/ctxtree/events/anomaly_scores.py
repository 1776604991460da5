"""The anomaly scores of a sequence: its worst and mean surprise, and how far its counts are from normal."""

from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.metrics import pairwise_distances_argmin_min

from ctxtree._support.arrays import Floats, Indices, bounds_of, owners_of, sums_by
from ctxtree._support.types import SparseMatrix
from ctxtree.counting.windows import counted_positions, origins_of
from ctxtree.data.alphabet import Encoded
from ctxtree.models.base import every_distribution
from ctxtree.models.likeliest import ranked
from ctxtree.models.smoothed.model import SmoothedTree

# The columns of a table of scores.
SURPRISE = 0
COUNTS = 1
MEAN = 2
LENGTH = 3  # the number of positions that were scored
# The weight of the worst surprisal, and of those after it. Many sequences share their worst, so the next few
# break the tie and a rate can be met.
SURPRISE_WEIGHTS = np.array([1.0, *[0.1] * 7])
STEP_SURPRISES = 2  # that one bad step makes: one on the way in, and one on the way out
DECIMALS = 5  # of a score, so that rounding error does not part equal ones

_LEAST_PROBABILITY = 1e-300  # keeps a surprisal finite
_MOST_PROFILES = 5000  # every sequence is compared with each
_DISTANCES_MIB = 64  # held at once by each thread


class Surprises(NamedTuple):
    """What a model made of each position of some items."""

    surprisals: Floats
    came: Indices
    expected: Indices

    @classmethod
    def of(cls, items: Encoded, model: SmoothedTree) -> Self:
        parts = []
        for distributions, came, _ in every_distribution(model, items):
            likeliest = ranked(distributions, items.alphabet.symbols, 1)[:, 0]
            parts.append((distributions[np.arange(len(came)), came], came, likeliest))
        probabilities, came, expected = map(np.concatenate, zip(*parts, strict=True))
        return cls(-np.log(np.maximum(probabilities, _LEAST_PROBABILITY)), came.astype(np.int64), expected)


@dataclass(frozen=True, eq=False)
class AnomalyScores:
    """The scores of some items, and the point that adds most to each. Symbols are given by their codes."""

    values: Floats  # a row for each item, with the columns SURPRISE, COUNTS, MEAN and LENGTH
    step_surprisal: Floats  # the sum of the STEP_SURPRISES worst
    # The most surprising symbol:
    position: Indices
    came: Indices
    expected: Indices
    # The symbol whose count is furthest from that in the nearest normal sequence:
    miscounted: Indices
    last_position: Indices  # or the item's length, if it has no such symbol
    count: Indices
    normal_count: Indices

    @classmethod
    def of(cls, items: Encoded, surprises: Surprises, normal_profiles: SparseMatrix) -> Self:
        lengths = counted_positions(items, 0, "pad")
        bounds = bounds_of(lengths)
        item_of = owners_of(bounds)
        worst_first = np.lexsort([-surprises.surprisals, item_of])
        surprisals = surprises.surprisals[worst_first]
        ranks = np.arange(len(item_of)) - bounds[item_of]
        weights = np.append(SURPRISE_WEIGHTS, 0.0).take(ranks, mode="clip")
        surprise = sums_by(item_of, surprisals * weights)
        mean = sums_by(item_of, surprisals) / lengths
        is_of_step = ranks < STEP_SURPRISES
        worst = worst_first[bounds[:-1]]

        profiles = _profiles(items)
        with config_context(working_memory=_DISTANCES_MIB):
            nearest, distances = pairwise_distances_argmin_min(profiles, normal_profiles)
        nearest_profiles = normal_profiles[nearest]
        miscounted = abs(profiles - nearest_profiles).argmax(axis=1)
        return cls(
            values=np.column_stack([surprise, distances, mean, lengths]).round(DECIMALS),
            step_surprisal=sums_by(item_of[is_of_step], surprisals[is_of_step]),
            position=_positions(items, worst),
            came=surprises.came[worst],
            expected=surprises.expected[worst],
            miscounted=miscounted,
            last_position=_last_positions(items, miscounted),
            count=_counts(profiles, miscounted),
            normal_count=_counts(nearest_profiles, miscounted),
        )

    @classmethod
    def merged(cls, parts: list[Self], rows: Indices) -> Self:
        """The scores of all the items in order, from parts that hold these rows between them."""
        order = np.argsort(rows)
        names = [field.name for field in fields(cls)]
        return cls(**{name: np.concatenate([vars(part)[name] for part in parts])[order] for name in names})


def distinct_profiles(items: Encoded, random: np.random.Generator) -> SparseMatrix:
    """The profiles of normal items, each once; or a sample, if there are many."""
    profiles = _profiles(items)
    fingerprints = profiles @ random.random(profiles.shape[1])
    _, distinct = np.unique(fingerprints, return_index=True)
    return profiles[np.sort(random.permutation(distinct)[:_MOST_PROFILES])]


def _positions(items: Encoded, windows: Indices) -> Indices:
    """Where one window of each item stands in it."""
    origins = origins_of(items, 0, "pad")[windows]  # negative for the end of a sequence
    return np.where(origins >= 0, origins - bounds_of(items.lengths)[:-1], items.lengths)


def _profiles(items: Encoded) -> SparseMatrix:
    """The square roots of the counts of symbols, so that one more matters most where there were none."""
    is_symbol = items.codes >= 0
    rows = owners_of(bounds_of(items.lengths))[is_symbol].astype(np.int32)
    shape = (len(items), len(items.alphabet))
    return sparse.csr_array((np.ones(len(rows)), (rows, items.codes[is_symbol])), shape).sqrt()


def _counts(profiles: SparseMatrix, symbols: Indices) -> Indices:
    """The count of one symbol in each profile."""
    return np.asarray(np.rint(profiles[np.arange(len(symbols)), symbols] ** 2), np.int64)


def _last_positions(items: Encoded, symbols: Indices) -> Indices:
    """Where one symbol last stands in each item, or else the item's length."""
    bounds = bounds_of(items.lengths)
    item_of = owners_of(bounds)
    found = np.flatnonzero(items.codes == symbols[item_of])
    positions = items.lengths.copy()
    positions[item_of[found]] = found - bounds[item_of[found]]
    return positions
