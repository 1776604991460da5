"""Learning from more items than a kernel matrix can hold: ridge regression on a Nystroem embedding.

Least squares needs only sums over the items, so each is compared with the landmarks once and then forgotten.
"""

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.limits import require_memory
from ctxtree._support.wording import option
from ctxtree.data.alphabet import Encoded
from ctxtree.data.splits import sample_by_root
from ctxtree.kernel.combinations import Kernel
from ctxtree.kernel.gram import Gram
from ctxtree.kernel.machine import KernelScorer
from ctxtree.kernel.nystroem import eigenpairs
from ctxtree.tiles.runner import row_bands
from ctxtree.training.problem import Problem
from ctxtree.training.solvers.svm import class_weights

_FEWEST_LANDMARKS, _MOST_LANDMARKS = 256, 3000
# Landmarks × symbols of the collection × context positions of all the views: a few minutes of two cores.
_WORK = 2.4e11
_PENALTIES = np.logspace(3, -3, 19)  # for weights that average 1


def fit_on_landmarks(
    problem: Problem, kernel: Kernel, penalty: float | None = None
) -> tuple[KernelScorer, Indices, Floats]:
    """A scorer fitted to all the items; some rows; and their scores from a fit that left them out."""
    items = problem.items
    targets = problem.targets
    support, landmarks, axes, weights, left_out, held_out = _prepare(problem, kernel)
    origin = np.average(targets, axis=0, weights=weights)
    sums = _Sums(len(support), origin)
    later = _Sums(len(support), origin)  # of the rows left out, which join once the penalty is chosen
    kept = np.empty((len(held_out), len(support)))
    fitting_weights = weights.copy()
    fitting_weights[left_out] = 0

    def take_in(rows: slice, cosines: Floats) -> None:
        centred = landmarks.centred(cosines)
        first, stop = np.searchsorted(held_out, [rows.start, rows.stop])
        kept[first:stop] = centred[held_out[first:stop] - rows.start]
        out = left_out[slice(*np.searchsorted(left_out, [rows.start, rows.stop]))]
        later.add(centred[out - rows.start], targets[out], weights[out])
        sums.add(centred, targets[rows], fitting_weights[rows])

    row_bands(kernel.measure(items.alphabet, "cosine"), items, support, take_in, problem.n_jobs)

    def loss(penalty: float) -> float:
        duals, intercepts = without.solve(penalty)
        misses = targets[held_out] - (kept @ duals + intercepts)
        if problem.values is None:  # a score past the margin is no mistake
            misses = np.maximum(misses * targets[held_out], 0)
        return float(weights[held_out] @ (misses**2).sum(axis=1))

    without = _Ridge(sums, axes)
    penalty = penalty or (min(_PENALTIES, key=loss) if len(held_out) else 1.0)
    duals, intercepts = without.solve(penalty)
    held_out_scores = kept @ duals + intercepts
    sums.join(later)
    return landmarks.scorer(*_Ridge(sums, axes).solve(penalty)), held_out, held_out_scores


def svm_on_landmarks(problem: Problem, kernel: Kernel, C: float) -> tuple[KernelScorer, Indices, Floats]:
    """As `fit_on_landmarks`, for the SVM. It needs the coordinates of every item at once."""
    from sklearn.svm import LinearSVC

    _, landmarks, axes, weights, left_out, held_out = _prepare(problem, kernel)
    require_memory(32 * len(problem) * axes.shape[1], "the SVM", f"use {option('method', 'linear')}")
    points = landmarks.scorer(axes, np.zeros(axes.shape[1])).scores(problem.items, problem.n_jobs)

    def solved(rows: Indices) -> tuple[Floats, Floats]:
        svm = LinearSVC(C=C, loss="hinge", tol=0.01, max_iter=10_000, random_state=0)
        svm.fit(points[rows], problem.classes[rows], weights[rows])
        return svm.coef_.T, svm.intercept_

    everything = np.arange(len(problem))
    directions, intercepts = solved(np.delete(everything, left_out))
    scores = points[held_out] @ directions + intercepts
    directions, intercepts = solved(everything)
    return landmarks.scorer(axes @ directions, intercepts), held_out, scores


def _prepare(problem: Problem, kernel: Kernel) -> tuple[Encoded, Gram, Floats, Floats, Indices, Indices]:
    """The landmarks, their matrix and axes; the weights; the rows left out, and those of them to score."""
    items = problem.items
    strata = problem.classes
    kernel.refuse_short(items)
    random = problem.random()
    weights = class_weights(strata, problem.shares)
    weights /= weights.mean()
    left_out = np.sort(problem.folds[0].test) if problem.folds else np.empty(0, np.int64)
    # Large groups can leave out more rows than there is room to score.
    held_out = problem.folds[0].asked if problem.folds else left_out
    rest = np.setdiff1d(np.arange(len(items)), left_out)
    chosen = rest[sample_by_root(strata[rest], _affordable(kernel, items), random)]
    progress.log.info(
        f"The kernel matrix of {len(items):,} items is too large, so each is compared with {len(chosen):,} "
        "of them (a Nystroem embedding)"
    )
    support = items.take(chosen)
    landmarks = Gram(kernel, support, random, problem.n_jobs)
    axes = landmarks.axes()
    return support, landmarks, axes[:, axes.any(axis=0)], weights, left_out, held_out


class _Sums:
    """Weighted sums of 1, x, y, x·x and x·y. y is measured from `origin`, so that nothing cancels."""

    def __init__(self, width: int, origin: Floats) -> None:
        self.origin = origin
        self.weight = 0.0
        self.x = np.zeros(width)
        self.y = np.zeros(len(origin))
        self.xx = np.zeros((width, width))
        self.xy = np.zeros((width, len(origin)))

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
        self._spreads = np.maximum(values, 0)[:, None]
        self._axes = axes @ vectors
        self._pulls = self._axes.T @ (sums.xy - np.outer(self._mean, sums.y))

    def solve(self, penalty: float) -> tuple[Floats, Floats]:
        """The coefficients of the landmarks, and the intercepts."""
        duals = self._axes @ (self._pulls / (self._spreads + penalty))
        return duals, self._mean_target - self._mean @ duals


def _affordable(kernel: Kernel, items: Encoded) -> int:
    """From the sizes and not from a clock, so that a run can be repeated."""
    n_lags = sum(max(len(view.lags), 1) for view in kernel.measure(items.alphabet, "cosine").kernel.views())
    return int(np.clip(_WORK / (max(len(items.codes), 1) * n_lags), _FEWEST_LANDMARKS, _MOST_LANDMARKS))
