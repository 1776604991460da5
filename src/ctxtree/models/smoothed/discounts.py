"""The table of discounts for hierarchical smoothing: fixed, fitted by leaving one out, or learned online."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ctxtree._support.arrays import Array, Codes, Floats, Indices
from ctxtree.counting.counts import ContextCounts, count
from ctxtree.counting.windows import Windows
from ctxtree.models.smoothed import smoothing
from ctxtree.models.smoothed.smoothing import N_KINDS, N_SUMS, summary_of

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

    paths: Floats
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
        return cls(np.concatenate(paths), np.concatenate(weights), tables[0].n_symbols)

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
        return cls(np.concatenate(paths), np.concatenate(weights), groups[0].n_symbols)

    def fit(self) -> Floats:
        """The table that predicts these windows best, under a prior that ties levels and kinds together."""
        n_levels = self.paths.shape[1]
        # Scaling by the square root of the data behind each offset makes the problem well conditioned.
        visits = self.weights @ (self.paths[:, :, 4] > 0)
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
        values, _ = smoothing.predict_paths(self.paths, self.weights, table, self.n_symbols)
        return float(np.average(values, weights=self.weights))


def paths_of(counts: ContextCounts, cells: Codes) -> Floats:
    """The paths of these deepest cells, each with one observation left out."""
    nodes = np.searchsorted(counts.cell_start, cells, side="right") - 1
    return _traced(counts, cells, nodes, (counts.cell_count, *summary_of(counts)), learn=False)


def _traced(
    trie: ContextCounts, cells: Codes, nodes: Array, counts: tuple[Floats, Floats, Floats], learn: bool
) -> Floats:
    paths = np.empty((len(cells), trie.depth + 1, N_SUMS + 2))
    links = trie.level_start, trie.parent, trie.cell_parent
    cells = cells.astype(np.int32)
    nodes = nodes.astype(np.int32)
    smoothing.trace_paths(cells, nodes, *links, *counts, learn, np.empty((len(cells), 2)), paths)
    return paths


def predict_and_learn(trie: ContextCounts, cells: Codes, table: Floats | None) -> Floats:
    """log P of each deepest cell in turn, as it is added to the trie's counts.

    Without a table, one is learned on the way by AdaGrad.
    """
    n = trie.cell_count
    # The root's cells hold everything that was counted.
    if n[: trie.cell_start[1]].any():
        m, sums = summary_of(trie)
    else:
        m = np.zeros(len(n))
        sums = np.zeros((trie.n_nodes, N_SUMS))
    nodes = trie.cell_node[cells]
    offsets = _no_offsets(trie.depth + 1)
    squares = np.ones_like(offsets)
    values = np.empty(len(cells))
    first = 0
    while first < len(cells):
        # The table changes between batches only, and their bounds do not depend on what is yet to come.
        batch = slice(first, first + min(_SMALLEST_BATCH + first // _BATCH_GROWS_EVERY, _LARGEST_BATCH))
        paths = _traced(trie, cells[batch], nodes[batch], (n, m, sums), learn=True)
        if table is None:
            values[batch], gradient = _evaluate(offsets, paths, np.ones(len(paths)), trie.n_symbols)
            squares = _SQUARES_KEPT * squares + np.square(gradient) + _SQUARES_RESTORED
            offsets += _ONLINE_RATE * gradient / np.sqrt(squares)
        else:
            values[batch], _ = smoothing.predict_paths(paths, np.ones(len(paths)), table, trie.n_symbols)
        first = batch.stop
    return values


def _no_offsets(n_levels: int) -> Floats:
    """One row that all share, then a row for each level, then a row for each level and kind."""
    return np.zeros((1 + n_levels * (1 + N_KINDS), N_SUMS))


def _table_of(offsets: Floats, n_levels: int) -> Floats:
    by_kind = offsets[1 + n_levels :].reshape(n_levels, N_KINDS, N_SUMS)
    raw = _CENTRE + _SPREAD * (offsets[0] + _LEVEL_SCALE * (offsets[1 : 1 + n_levels, None] + by_kind))
    raw = np.clip(raw, -_RAW_LIMIT, _RAW_LIMIT)
    table: Floats = expit(raw)
    table[..., _CONCENTRATION] = np.exp(raw[..., _CONCENTRATION])
    return table


def _evaluate(offsets: Floats, paths: Floats, weights: Floats, n_symbols: int) -> tuple[Floats, Floats]:
    """log P of each path, and the gradient of their weighted sum with respect to the offsets."""
    table = _table_of(offsets, paths.shape[1])
    values, gradient = smoothing.predict_paths(paths, weights, table, n_symbols)
    slope = table * (1 - table)
    slope[..., _CONCENTRATION] = table[..., _CONCENTRATION]
    raw = gradient * slope * _SPREAD
    by_level = raw.sum(axis=1)
    by_kind = raw.reshape(-1, N_SUMS)
    return values, np.vstack([by_level.sum(axis=0), _LEVEL_SCALE * by_level, _LEVEL_SCALE * by_kind])
