"""Growing a context tree in which each node asks about the variable that held-out cases favour."""

from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Floats, Indices

_FOLDS = 5
_DEEPEST = 12
_FEWEST = 20  # events at a node that may split
_STRENGTHS = np.array([2.0, 10.0, 50.0, 200.0])  # how many events a parent's prediction is worth to a child
_LEAST_GAIN = 3.0  # nats that a split must add
_MARGIN = 1.0  # standard errors that are taken off a gain
_MOST_BINS_A_KEY = 8  # sparser keys are renumbered before they are counted


class Nodes(NamedTuple):
    """Parents come before their children. A child is reached where its parent's variable has its `value`."""

    parent: Indices
    value: Indices
    variable: Indices  # -1 at a leaf
    size: Indices
    probabilities: Floats


class _Waiting(NamedTuple):
    """A node that is yet to be made."""

    parent: int
    value: int
    depth: int
    rows: Indices
    above: Floats  # the parent's prediction without each fold, and last with them all
    strength: float


def grown(
    codes: list[Indices], targets: Indices, cases: Indices, n_symbols: int, random: np.random.Generator
) -> Nodes:
    """The tree for each variable's codes, given each row's target and case."""
    fold_of = random.permutation(cases.max() + 1)[cases] % _FOLDS
    nodes: list[tuple[int, int, int, int, Floats]] = []
    uniform = np.full((_FOLDS + 1, n_symbols), 1 / n_symbols)
    waiting = [
        _Waiting(parent=-1, value=0, depth=0, rows=np.arange(len(targets)), above=uniform, strength=1.0)
    ]
    while waiting:
        node = waiting.pop()
        rows = node.rows
        folds = fold_of[rows]
        came = targets[rows]
        by_fold = np.bincount(folds * n_symbols + came, minlength=_FOLDS * n_symbols).reshape(_FOLDS, -1)
        counts = by_fold.sum(axis=0) - np.vstack([by_fold, np.zeros(n_symbols)])
        predicted = (counts + node.strength * node.above) / (
            counts.sum(axis=1, keepdims=True) + node.strength
        )
        splits = []
        if node.depth < _DEEPEST and len(rows) >= _FEWEST:
            splits = [_gain(column[rows], folds, came, predicted[folds, came]) for column in codes]
        gain, strength = max(splits, default=(0.0, 0.0))
        variable = splits.index((gain, strength)) if gain > _LEAST_GAIN else -1
        number = len(nodes)
        nodes.append((node.parent, node.value, variable, len(rows), predicted[-1]))
        if variable >= 0:
            values = codes[variable][rows]
            for code in np.unique(values)[::-1]:
                waiting.append(
                    _Waiting(number, code, node.depth + 1, rows[values == code], predicted, strength)
                )
    return Nodes(*map(np.array, zip(*nodes, strict=True)))


def _gain(values: Indices, folds: Indices, came: Indices, before: Floats) -> tuple[float, float]:
    """The held-out log-likelihood that a split adds, less what luck could; and its best strength."""

    def in_other_folds(keys: Indices) -> Indices:
        if keys.max() > _MOST_BINS_A_KEY * len(keys):
            keys = np.unique(keys, return_inverse=True)[1]
        return np.asarray(np.bincount(keys)[keys] - np.bincount(keys * _FOLDS + folds)[keys * _FOLDS + folds])

    counts = in_other_folds(values * (came.max() + 1) + came)
    totals = in_other_folds(values)
    gains = np.log((counts / before + _STRENGTHS[:, None]) / (totals + _STRENGTHS[:, None]))
    sure = gains.sum(axis=1) - _MARGIN * np.sqrt(len(values)) * gains.std(axis=1)
    return float(sure.max()), float(_STRENGTHS[sure.argmax()])
