"""Learning from more items than a kernel matrix can hold: ridge regression on a Nystroem embedding.

Least squares needs only sums over the items, so each is compared with the landmarks once and then forgotten.
"""

import numpy as np

from ctxtree import progress
from ctxtree.arrays import Floats, Indices
from ctxtree.encoded import Encoded
from ctxtree.kernel.base import Kernel
from ctxtree.learn.machine import KernelMachine
from ctxtree.learn.nystroem import Landmarks, eigenpairs
from ctxtree.pairwise.tiles import row_bands

_FEWEST_LANDMARKS, _MOST_LANDMARKS = 256, 3000
# Landmarks × symbols of the collection × context positions of all the views: a few minutes of two cores.
_WORK = 2.4e11
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.2, 8000
_PENALTIES = np.logspace(3, -3, 19)  # for weights that average 1


def fit_on_landmarks(
    kernel: Kernel,
    items: Encoded,
    targets: Floats,
    weights: Floats,
    *,
    classify: bool,
    random: np.random.Generator,
    n_jobs: int | None = -1,
    groups: Indices | None = None,
    n_landmarks: int | None = None,
) -> tuple[KernelMachine, Indices, Floats]:
    """A machine fitted to all the items; some rows; and their scores from a fit that left them out.

    `targets` has a column for each output, of +1 and -1 when classifying. No group is both in and out.
    """
    kernel.refuse_short(items)
    weights = weights / weights.mean()
    strata = np.zeros(len(items), np.int64)
    if classify:
        strata = targets.argmax(axis=1) if targets.shape[1] > 1 else (targets[:, 0] > 0).astype(np.int64)
    left_out = _left_out(strata, groups, random)
    # Large groups can leave out more rows than there is room to score.
    held_out = np.sort(random.permutation(left_out)[: 2 * _MOST_HELD_OUT])
    rest = np.setdiff1d(np.arange(len(items)), left_out)
    chosen = rest[_spread(strata[rest], n_landmarks or _affordable(kernel, items), random)]
    progress.log.info(
        f"The kernel matrix of {len(items):,} items is too large, so each is compared with {len(chosen):,} "
        "of them (a Nystroem embedding)"
    )
    support = items.take(chosen)
    landmarks = Landmarks(kernel, support, random, n_jobs)
    axes = landmarks.axes()
    axes = axes[:, axes.any(axis=0)]
    origin = np.average(targets, axis=0, weights=weights)
    sums, later = _Sums(len(chosen), origin), _Sums(len(chosen), origin)
    kept = np.empty((len(held_out), len(chosen)))
    fitting_weights = weights.copy()
    fitting_weights[left_out] = 0

    def take_in(rows: slice, cosines: Floats) -> None:
        centred = landmarks.centred(cosines)
        first, stop = np.searchsorted(held_out, [rows.start, rows.stop])
        kept[first:stop] = centred[held_out[first:stop] - rows.start]
        out = left_out[slice(*np.searchsorted(left_out, [rows.start, rows.stop]))]
        later.add(centred[out - rows.start], targets[out], weights[out])
        sums.add(centred, targets[rows], fitting_weights[rows])

    row_bands(kernel.measure(items.alphabet, "cosine"), items, support, take_in, n_jobs)

    def loss(penalty: float) -> float:
        duals, intercepts = without.solve(penalty)
        misses = targets[held_out] - (kept @ duals + intercepts)
        if classify:  # a score past the margin is no mistake
            misses = np.maximum(misses * targets[held_out], 0)
        return float(weights[held_out] @ (misses**2).sum(axis=1))

    without = _Ridge(sums, axes)
    penalty = min(_PENALTIES, key=loss) if len(held_out) else 1.0
    duals, intercepts = without.solve(penalty)
    held_out_scores = kept @ duals + intercepts
    sums.join(later)
    return landmarks.machine(*_Ridge(sums, axes).solve(penalty)), held_out, held_out_scores


class _Sums:
    """Weighted sums of 1, x, y, x·x and x·y. y is measured from `origin`, so that nothing cancels."""

    def __init__(self, width: int, origin: Floats) -> None:
        self.origin, self.weight = origin, 0.0
        self.x, self.y = np.zeros(width), np.zeros(len(origin))
        self.xx, self.xy = np.zeros((width, width)), np.zeros((width, len(origin)))

    def add(self, x: Floats, y: Floats, weights: Floats) -> None:
        """Overwrites x."""
        roots = np.sqrt(weights)
        x *= roots[:, None]
        y = (y - self.origin) * roots[:, None]
        self.weight += float(weights.sum())
        self.x += roots @ x
        self.y += roots @ y
        self.xx += x.T @ x
        self.xy += x.T @ y

    def join(self, other: "_Sums") -> None:
        self.weight += other.weight
        self.x += other.x
        self.y += other.y
        self.xx += other.xx
        self.xy += other.xy


class _Ridge:
    """One decomposition that serves every penalty. The intercept is not penalised."""

    def __init__(self, sums: _Sums, axes: Floats) -> None:
        self._mean = sums.x / sums.weight
        self._mean_target = sums.origin + sums.y / sums.weight
        values, vectors = eigenpairs(axes.T @ (sums.xx - np.outer(sums.x, self._mean)) @ axes)
        self._spreads, self._axes = np.maximum(values, 0)[:, None], axes @ vectors
        self._pulls = self._axes.T @ (sums.xy - np.outer(self._mean, sums.y))

    def solve(self, penalty: float) -> tuple[Floats, Floats]:
        """The coefficients of the landmarks, and the intercepts."""
        duals = self._axes @ (self._pulls / (self._spreads + penalty))
        return duals, self._mean_target - self._mean @ duals


def _affordable(kernel: Kernel, items: Encoded) -> int:
    """From the sizes and not from a clock, so that a run can be repeated."""
    n_lags = sum(max(len(view.lags), 1) for view in kernel.measure(items.alphabet, "cosine").kernel.views())
    return int(np.clip(_WORK / (max(len(items.codes), 1) * n_lags), _FEWEST_LANDMARKS, _MOST_LANDMARKS))


def _spread(strata: Indices, size: int, random: np.random.Generator) -> Indices:
    """A sample in which each stratum's share follows the square root of its size, so rare ones are seen."""
    sizes = np.bincount(strata)[strata]
    return np.sort(np.argsort(_ranks(strata, random) / np.sqrt(sizes), kind="stable")[:size])


def _left_out(strata: Indices, groups: Indices | None, random: np.random.Generator) -> Indices:
    """The same share of each stratum, by whole groups. Every stratum keeps some rows to fit."""
    _, firsts, group_of = np.unique(
        np.arange(len(strata)) if groups is None else groups, return_index=True, return_inverse=True
    )
    kinds = strata[firsts]
    sizes = np.bincount(kinds)[kinds]
    share = min(_HELD_OUT_SHARE, _MOST_HELD_OUT / len(strata))
    is_out = _ranks(kinds, random) < np.minimum(np.ceil(share * sizes), sizes - 1)
    return np.flatnonzero(is_out[group_of])


def _ranks(strata: Indices, random: np.random.Generator) -> Indices:
    """Each element's place in a random order of its stratum."""
    order = np.lexsort((random.random(len(strata)), strata))
    ranks = np.empty(len(strata), np.int64)
    ranks[order] = np.arange(len(strata)) - np.searchsorted(strata[order], strata[order])
    return ranks
