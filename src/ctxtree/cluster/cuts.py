"""Cutting a dendrogram into clusters, and choosing where."""

from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree.cluster.no_groups import FEWEST_ITEMS, has_groups
from ctxtree.cluster.silhouettes import Silhouettes, nodes_at

_MOST_CLUSTERS = 300
_HANDFUL = 12  # the most clusters that a person takes in; more must be clear
_COPY = 1e-6  # of the highest merge: a lower one is rounding, and joins copies

# Mean silhouettes, after the scale of Kaufman and Rousseeuw.
_SLIGHT = 0.25
_FAIR = 0.5
_CLEAR = 0.6  # from which groups need no further test
_STRONG = 0.7

# What makes a peak of the mean silhouette.
_RISE = 1.3  # times that of the coarse cuts
_STEEP_RISE = 2.5  # times that of two or three clusters; a single cloud rises about twofold
_SHORTFALL = 0.6  # for strong groups, which have no room to rise: the share left of what coarse cuts lack
_NEARLY = 0.9  # of the best, where there is no peak
# Any data peak at about three items a cluster, where cuts begin to leave items alone.
_LARGE = 6  # items a cluster, which is clear of that
_MOST_SMALL = 50  # slight clusters of a few items each; more are the chance pairs of a large collection
_FEW_ALONE = 0.2  # the share of clusters with one item
# Groups of copies that are close, some of them rare, are only the steps of a continuum.
_FAR = 0.7  # of the mean distance
_NOT_RARE = 0.25  # of the mean size


class Cut(NamedTuple):
    n_clusters: int
    reason: str
    silhouettes: dict[int, float]  # the mean of each number that was tried


def cut(linkage: Floats, n_clusters: int) -> Indices:
    """Exactly this many clusters, even where merges tie, numbered by first appearance."""
    _, first, labels = np.unique(nodes_at(linkage, n_clusters), return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[labels]


def clusters_below(linkage: Floats, height: float) -> int:
    """How many clusters the merges below this height leave."""
    return len(linkage) + 1 - int((linkage[:, 2] < height).sum())


def best_cut(linkage: Floats, distances: Floats, weights: Floats | None, random: np.random.Generator) -> Cut:
    """The natural number of clusters if there is one; else a handful, or one if the items are noise."""
    n_items = len(distances)
    if not distances.any():
        return Cut(1, "since no two items differ" if n_items > 1 else "since there is one item", {})
    if n_items == 2:
        return Cut(2, "since two items are too few to choose from", {})
    if distances.min() < 0:
        distances = distances - distances.min()
        np.fill_diagonal(distances, 0)
    n_distinct = clusters_below(linkage, _COPY * linkage[:, 2].max())
    most = int(np.clip(n_distinct, 2, min(n_items - 1, _MOST_CLUSTERS)))
    cuts = Silhouettes.of(linkage, distances, weights, most)
    scores = cuts.scores
    chosen, tried = _natural_number(cuts)
    peak = max(scores.values())
    is_faint = chosen is None and peak < _FAIR
    if n_items >= FEWEST_ITEMS and peak < _CLEAR and not has_groups(distances, random, is_faint):
        return Cut(1, "since the items form no tighter groups than data with none would", scores)
    if chosen is None:
        return _handful(cuts)
    reason = (
        f"the fewest of 2 to {tried} whose mean silhouette ({scores[chosen]:.3f}) is within "
        "a standard error of the best"
    )
    if n_items < FEWEST_ITEMS:
        reason += ". There are too few items to test whether these are real groups"
    return Cut(chosen, reason, scores)


def _natural_number(cuts: Silhouettes) -> tuple[int | None, int]:
    """The number at which the silhouette has a real peak, if any, and the most that it was chosen among."""
    most = cuts.most
    chosen = cuts.fewest_near_best(range(2, most + 1))
    if not cuts.falls_after(chosen) and (coarser := _strong_peak_before(cuts, chosen)):
        return coarser, coarser + 1
    if most <= _HANDFUL:
        return chosen, most
    while chosen > _HANDFUL:
        if _are_many_groups(cuts, chosen, is_best=most == cuts.most):
            return chosen, most
        most = max(chosen // 2, _HANDFUL)  # a lower peak may yet be a real one
        chosen = cuts.fewest_near_best(range(2, most + 1))
    is_peak = most == cuts.most or (chosen < most and cuts.falls_after(chosen))
    if not is_peak or (chosen == 2 and _is_mere_halving(cuts)):
        return None, most
    return chosen, most


def _strong_peak_before(cuts: Silhouettes, number: int) -> int | None:
    """A few strong groups outrank the sets of copies within them, which always score nearly 1."""
    scores = cuts.scores
    peaks = [
        coarser
        for coarser in range(2, min(number, _HANDFUL + 1))
        if scores[coarser] >= max(_STRONG, cuts.best(range(2, coarser + 2)))
        and min(scores[finer] for finer in range(coarser, number)) < _NEARLY * scores[coarser]
    ]
    return max(peaks, key=scores.__getitem__, default=None)


def _is_mere_halving(cuts: Silhouettes) -> bool:
    """Whether two clusters score well only as the two ends of any long cloud do."""
    finest = min(max(len(cuts.linkage) // _LARGE, 4), _HANDFUL)
    rivals = range(4, finest + 1)  # not three, which keeps one of two real groups whole
    return cuts.scores[2] < _FAIR and cuts.best(rivals) > _NEARLY * cuts.scores[2]


def _are_many_groups(cuts: Silhouettes, number: int, is_best: bool) -> bool:
    """Copies and continua also score better the finer they are cut, but they have no peak that stands out."""
    score = cuts.scores[number]
    coarse = cuts.best(range(2, min(number // 2, _HANDFUL) + 1))
    sizes = np.bincount(cut(cuts.linkage, number))
    falls = cuts.falls_after(number)
    if score >= _STRONG and 1 - score <= _SHORTFALL * (1 - coarse) and np.mean(sizes == 1) <= _FEW_ALONE:
        # Groups of copies score no worse when they are cut further.
        are_apart = cuts.separations[number] >= _FAR or bool(sizes.min() >= _NOT_RARE * sizes.mean())
        return falls or (is_best and are_apart)
    if not falls or score < _RISE * coarse:
        return False
    if sizes.mean() >= _LARGE:
        return True
    is_steep = coarse < _SLIGHT and score >= _STEEP_RISE * cuts.best(range(2, 4))
    return is_steep and (score >= _SLIGHT or number <= _MOST_SMALL)


def _handful(cuts: Silhouettes) -> Cut:
    """For items that differ by degrees."""
    numbers = range(3, _HANDFUL + 1)
    best = cuts.best(numbers)
    chosen = next(number for number in numbers if cuts.scores[number] >= min(best, _NEARLY * best))
    reason = (
        f"the fewest of 3 to {_HANDFUL} whose mean silhouette ({cuts.scores[chosen]:.3f}) is within a tenth "
        "of the best of those. "
    )
    if cuts.scores[chosen] < _STRONG:
        reason += "The groups are weak: no number stands out, so others would serve as well"
    else:
        reason += "The groups are strong, and so are finer ones"
    return Cut(chosen, reason, cuts.scores)
