"""Growing a context tree in which each node asks about the variable that held-out cases favour."""

from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Floats, Indices

_FOLDS, _DEEPEST, _FEWEST = 5, 12, 20
_STRENGTHS = np.array([2.0, 10.0, 50.0, 200.0])  # how many events a parent's prediction is worth to a child
_LEAST_GAIN, _MARGIN = 3.0, 1.0  # nats, and standard errors


class Nodes(NamedTuple):
    """Parents come before their children. A child is reached where its parent's variable has its `value`."""

    parent: Indices
    value: Indices
    variable: Indices  # -1 at a leaf
    size: Indices
    probabilities: Floats


def grown(
    codes: list[Indices], targets: Indices, cases: Indices, n_symbols: int, random: np.random.Generator
) -> Nodes:
    fold_of = random.permutation(cases.max() + 1)[cases] % _FOLDS
    nodes: list[tuple[int, int, int, int, Floats]] = []
    # Each waiting node has its parent's prediction without each fold, and last with them all.
    waiting = [(-1, 0, 0, np.arange(len(targets)), np.full((_FOLDS + 1, n_symbols), 1 / n_symbols), 1.0)]
    while waiting:
        parent, value, depth, rows, above, strength = waiting.pop()
        folds, came = fold_of[rows], targets[rows]
        counts = np.bincount(folds * n_symbols + came, minlength=_FOLDS * n_symbols).reshape(_FOLDS, -1)
        counts = counts.sum(axis=0) - np.vstack([counts, np.zeros(n_symbols)])
        own = (counts + strength * above) / (counts.sum(axis=1, keepdims=True) + strength)
        splits = [
            (*_gain(column[rows], folds, came, own[folds, came]), -at)
            for at, column in enumerate(codes)
            if depth < _DEEPEST and len(rows) >= _FEWEST
        ]
        gain, strength, variable = max(splits, default=(0, 0, 0))
        nodes.append((parent, value, -variable if gain > _LEAST_GAIN else -1, len(rows), own[-1]))
        if gain > _LEAST_GAIN:
            values = codes[-variable][rows]
            waiting += [
                (len(nodes) - 1, code, depth + 1, rows[values == code], own, strength)
                for code in np.unique(values)[::-1]
            ]
    return Nodes(*map(np.array, zip(*nodes, strict=True)))


def _gain(values: Indices, folds: Indices, came: Indices, before: Floats) -> tuple[float, float]:
    """The held-out log-likelihood that a split adds, less what luck could; and its best strength."""

    def in_other_folds(keys: Indices) -> Indices:
        if keys.max() > 8 * len(keys):
            keys = np.unique(keys, return_inverse=True)[1]
        return np.asarray(np.bincount(keys)[keys] - np.bincount(keys * _FOLDS + folds)[keys * _FOLDS + folds])

    counts, totals = in_other_folds(values * (came.max() + 1) + came), in_other_folds(values)
    gains = np.log((counts / before + _STRENGTHS[:, None]) / (totals + _STRENGTHS[:, None]))
    sure = gains.sum(axis=1) - _MARGIN * np.sqrt(len(values)) * gains.std(axis=1)
    return float(sure.max()), float(_STRENGTHS[sure.argmax()])
