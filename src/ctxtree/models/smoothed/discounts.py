"""The table of discounts for hierarchical smoothing: fixed, fitted by leaving one out, or learned online."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from scipy.optimize import minimize

from ctxtree._support.arrays import Array, Codes, Floats, Indices
from ctxtree.counting.counts import ContextCounts, count
from ctxtree.counting.windows import Windows
from ctxtree.models.smoothed import smoothing
from ctxtree.models.smoothed.paths import in_lanes, predict_paths
from ctxtree.models.smoothed.smoothing import N_FIELDS, N_KINDS, N_SUMS, summary_of

# On the raw scale, which is the logarithm for the concentration and the log-odds for the rest.
_CENTRE = np.array([1.2, -0.7, -1.0, -0.5, -3.0])
_SPREAD = np.array([1.0, 1.0, 1.0, 2.0, 2.0])
_RAW_LIMIT = 20.0
_CONCENTRATION = 3  # its column in a table
_LEVEL_SCALE = 0.5  # of the offsets of a level or a kind, against those that all share

FITTED_PATHS = 30_000  # about the most that a table is fitted on
_CURVATURE_A_VISIT = 0.01  # a guess, which only scales the variables for the optimiser
_OPTIMISER_OPTIONS = {"maxiter": 60, "ftol": 1e-5}

# AdaGrad's rate, and how its sums of squares fade towards their starting value, 1.
_ONLINE_RATE = 0.3
_SQUARES_KEPT = 0.99
_SQUARES_RESTORED = 0.01
# Batches start small, and grow by one for every so many symbols that have been learned.
_SMALLEST_BATCH = 16
_BATCH_GROWS_EVERY = 32
_LARGEST_BATCH = 1024


def fixed_table(discount: float, depth: int) -> Floats:
    """Interpolated Kneser-Ney."""
    table = np.zeros((depth + 1, N_KINDS, N_SUMS))
    table[..., 0] = discount
    return table


@dataclass(frozen=True, eq=False)
class LeftOut:
    """Paths of training windows, each with itself removed from the counts, and how many each stands for."""

    paths: Floats  # in lanes
    weights: Floats
    n_symbols: int

    @classmethod
    def of(cls, tables: Sequence[ContextCounts], most: int = FITTED_PATHS) -> Self:
        """A sample over several models' counts. It is evenly spaced, so it depends on the counts alone."""
        total = sum(float(counts.cell_count[: counts.cell_start[1]].sum()) for counts in tables)
        spacing = max(total / most, 1.0)
        paths = []
        weights = []
        for counts in tables:
            cells = counts.leaf_cells()
            drawn = counts.cell_count[cells]
            if spacing > 1:
                drawn = np.diff(np.ceil(np.cumsum(drawn) / spacing), prepend=0)
            paths.append(paths_of(counts, cells[drawn > 0]))
            weights.append(drawn[drawn > 0])
        return cls(in_lanes(np.concatenate(paths)), np.concatenate(weights), tables[0].n_symbols)

    @classmethod
    def at(cls, groups: Sequence[Windows], chosen: Sequence[Indices]) -> Self:
        """The chosen windows of each group, under that group's counts."""
        paths = []
        weights = []
        for windows, some in zip(groups, chosen, strict=True):
            counts = count(windows)
            cells, n_chosen = np.unique(counts.locate_cells(windows.take(some)), return_counts=True)
            paths.append(paths_of(counts, cells))
            weights.append(n_chosen.astype(np.float64))
        return cls(in_lanes(np.concatenate(paths)), np.concatenate(weights), groups[0].n_symbols)

    def fit(self) -> Floats:
        """The table that predicts these windows best, under a prior that ties levels and kinds together."""
        n_levels = self.paths.shape[1]
        # Scaling by the square root of the data behind each offset makes the problem well conditioned.
        visited = self.paths[:, :, 4].transpose(0, 2, 1).reshape(-1, n_levels) > 0
        visits = self.weights @ visited[: len(self.weights)]
        behind = np.concatenate([[visits.sum()], visits, np.repeat(visits / N_KINDS, N_KINDS)])
        scale = 1 / np.sqrt(1 + _CURVATURE_A_VISIT * behind[:, None])

        def loss(scaled: Floats) -> tuple[float, Floats]:
            offsets = scaled.reshape(-1, N_SUMS) * scale
            values, gradient = _evaluate(offsets, self.paths, self.weights, self.n_symbols)
            penalty = 0.5 * float(np.square(offsets).sum())
            return penalty - float((values * self.weights).sum()), ((offsets - gradient) * scale).ravel()

        start = _no_offsets(n_levels).ravel()
        best = minimize(loss, start, jac=True, method="L-BFGS-B", options=_OPTIMISER_OPTIONS).x
        return _table_of(best.reshape(-1, N_SUMS) * scale, n_levels)

    def log_likelihood(self, table: Floats) -> float:
        """The mean over the windows."""
        values, _ = predict_paths(self.paths, self.weights, table, self.n_symbols)
        return float(np.average(values, weights=self.weights))


def paths_of(counts: ContextCounts, cells: Codes) -> Floats:
    """The paths of these deepest cells, each with one observation left out."""
    nodes = np.searchsorted(counts.cell_start, cells, side="right") - 1
    return _traced(counts, cells, nodes, (counts.cell_count, *summary_of(counts)), learn=False)


def _traced(
    trie: ContextCounts, cells: Codes, nodes: Array, counts: tuple[Floats, Floats, Floats], learn: bool
) -> Floats:
    paths = np.empty((len(cells), trie.depth + 1, N_FIELDS))
    links = trie.level_start, trie.parent, trie.cell_parent
    cells = cells.astype(np.int32)
    nodes = nodes.astype(np.int32)
    smoothing.trace_paths(cells, nodes, *links, *counts, learn, np.empty((len(cells), 2)), paths)
    return paths


def learner_on(trie: ContextCounts, cells: Codes) -> Callable[[slice], Floats]:
    """A function that adds some of these deepest cells to the trie's counts, and gives their paths before."""
    counts = trie.cell_count, *summary_of(trie)
    nodes = trie.cell_node[cells]
    return lambda batch: in_lanes(_traced(trie, cells[batch], nodes[batch], counts, learn=True))


def predict_and_learn(
    learn: Callable[[slice], Floats], n_windows: int, depth: int, n_symbols: int, table: Floats | None
) -> Floats:
    """log P of each window in turn, from the paths that `learn` gives for a batch of them.

    Without a table, one is learned on the way by AdaGrad.
    """
    offsets = _no_offsets(depth + 1)
    squares = np.ones_like(offsets)
    values = np.empty(n_windows)
    ones = np.ones(_LARGEST_BATCH)
    first = 0
    while first < n_windows:
        # The table changes between batches only, and their bounds do not depend on what is yet to come.
        size = min(_SMALLEST_BATCH + first // _BATCH_GROWS_EVERY, _LARGEST_BATCH, n_windows - first)
        batch = slice(first, first + size)
        if table is None:
            values[batch], gradient = _evaluate(offsets, learn(batch), ones[:size], n_symbols)
            squares = _SQUARES_KEPT * squares + np.square(gradient) + _SQUARES_RESTORED
            offsets += _ONLINE_RATE * gradient / np.sqrt(squares)
        else:
            values[batch], _ = predict_paths(learn(batch), ones[:size], table, n_symbols)
        first = batch.stop
    return values


def _no_offsets(n_levels: int) -> Floats:
    """One row that all share, then a row for each level, then a row for each level and kind."""
    return np.zeros((1 + n_levels * (1 + N_KINDS), N_SUMS))


@cache
def _shares_of_offsets(n_levels: int) -> Floats:
    """For each level and kind, how much of each row of offsets it takes."""
    of_level = np.repeat(np.eye(n_levels), N_KINDS, axis=0)
    of_kind = np.eye(n_levels * N_KINDS)
    return np.column_stack([np.ones(len(of_kind)), _LEVEL_SCALE * of_level, _LEVEL_SCALE * of_kind])


def _table_of(offsets: Floats, n_levels: int) -> Floats:
    raw = _CENTRE + _SPREAD * (_shares_of_offsets(n_levels) @ offsets)
    odds = np.exp(np.minimum(np.maximum(raw, -_RAW_LIMIT), _RAW_LIMIT))  # `clip` is slow on a small array
    table: Floats = odds / (1 + odds)
    table[:, _CONCENTRATION] = odds[:, _CONCENTRATION]
    return table.reshape(n_levels, N_KINDS, N_SUMS)


def _evaluate(offsets: Floats, paths: Floats, weights: Floats, n_symbols: int) -> tuple[Floats, Floats]:
    """log P of each path, and the gradient of their weighted sum with respect to the offsets."""
    n_levels = paths.shape[1]
    table = _table_of(offsets, n_levels)
    values, gradient = predict_paths(paths, weights, table, n_symbols)
    slope = table * (1 - table)
    slope[..., _CONCENTRATION] = table[..., _CONCENTRATION]
    return values, _shares_of_offsets(n_levels).T @ (gradient * slope * _SPREAD).reshape(-1, N_SUMS)
