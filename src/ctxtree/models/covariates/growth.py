"""Growing a context tree in which each node asks about the variable that held-out cases favour."""

from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree._support.jit import jit
from ctxtree._support.state import State, expect, stored_array
from ctxtree.models.covariates.variables import UNKNOWN, Variable

N_FOLDS = 5
_DEEPEST = 12
_FEWEST = 20  # events at a node that may split
_STRENGTHS = np.array([2.0, 10.0, 50.0, 200.0])  # how many events a parent's prediction is worth to a child
_LEAST_GAIN = 3.0  # nats that a split must add, beyond those that it takes to name its question
_MARGIN = 1.0  # standard errors that are taken off a gain
_MOST_PROBABILITIES = 10_000_000  # in all leaves; in a large log, rare answers therefore get no node


class Nodes(NamedTuple):
    """Parents come before their children. A child is reached where its parent's variable has its `value`."""

    parent: Indices
    value: Indices
    variable: Indices  # -1 at a leaf
    size: Indices
    probabilities: Floats

    @classmethod
    def from_state(cls, state: State, n_symbols: int, n_variables: int) -> Self:
        n_nodes = len(state["parent"])
        nodes = cls(
            parent=stored_array(state["parent"], np.int64, (n_nodes,), -1),
            value=stored_array(state["value"], np.int64, (n_nodes,), -1),
            variable=stored_array(state["variable"], np.int64, (n_nodes,), -1),
            size=stored_array(state["size"], np.int64, (n_nodes,), -1),
            probabilities=stored_array(state["probabilities"], np.float64, (n_nodes, n_symbols), 0, 1),
        )
        is_tree = (
            n_nodes
            and (nodes.parent < np.arange(n_nodes)).all()
            and (nodes.parent[1:] >= 0).all()
            and (nodes.variable[nodes.parent[1:]] >= 0).all()
        )
        expect(is_tree and nodes.variable.max() < n_variables, "its tree is malformed")
        return nodes

    def reached(self, codes: list[Indices], n_rows: int) -> Indices:
        """The deepest node of each row, given each variable's codes."""
        child_at = {(parent, value): node for node, (parent, value) in enumerate(zip(*self[:2], strict=True))}
        reached = np.zeros(n_rows, np.int64)
        waiting = [(0, np.arange(n_rows))]
        while waiting:
            node, rows = waiting.pop()
            reached[rows] = node
            if self.variable[node] >= 0:
                for value, part in _parted(rows, codes[self.variable[node]][rows]):
                    if (node, value) in child_at:
                        waiting.append((child_at[node, value], part))
        return reached


class Grown(NamedTuple):
    nodes: Nodes
    variables: list[Variable]  # those that the nodes ask about
    reached: Indices  # each row's deepest node
    without_fold: Array  # each node's prediction without each fold


class _Waiting(NamedTuple):
    """A node that is yet to be made."""

    parent: int
    value: int
    depth: int
    rows: Indices
    above: Floats  # the parent's prediction without each fold, and last with them all
    strength: float


class _Split(NamedTuple):
    gain: float
    strength: float
    variable: Variable
    answers: Indices


def grown(offered: list[tuple[Variable, Array]], targets: Indices, fold_of: Indices, n_symbols: int) -> Grown:
    """The tree for some variables with their codes, given each row's target and fold."""
    smallest = len(targets) * n_symbols // _MOST_PROBABILITIES
    splitter = _Splitter(offered, smallest)
    nodes: list[tuple[int, int, int, int, Floats]] = []
    without_fold = []
    numbers: dict[Variable, int] = {}
    reached = np.zeros(len(targets), np.int64)
    uniform = np.full((N_FOLDS + 1, n_symbols), 1 / n_symbols)
    by_target = np.argsort(targets, kind="stable")
    waiting = [_Waiting(parent=-1, value=0, depth=0, rows=by_target, above=uniform, strength=1.0)]
    while waiting:
        node = waiting.pop()
        rows = node.rows
        folds = fold_of[rows]
        came = targets[rows]
        by_fold = np.bincount(folds * n_symbols + came, minlength=N_FOLDS * n_symbols).reshape(N_FOLDS, -1)
        counts = by_fold.sum(axis=0) - np.vstack([by_fold, np.zeros(n_symbols)])
        predicted = (counts + node.strength * node.above) / (
            counts.sum(axis=1, keepdims=True) + node.strength
        )
        number = len(nodes)
        variable = -1
        may_split = node.depth < _DEEPEST and len(rows) >= max(_FEWEST, smallest)
        if may_split and (split := splitter.best(rows, folds, came, predicted)):
            variable = numbers.setdefault(split.variable, len(numbers))
            for value, part in _parted(rows, split.answers)[::-1]:
                if value != UNKNOWN and len(part) >= smallest:
                    waiting.append(_Waiting(number, value, node.depth + 1, part, predicted, split.strength))
        nodes.append((node.parent, node.value, variable, len(rows), predicted[-1].copy()))
        without_fold.append(predicted[:-1].astype(np.float32))
        reached[rows] = number
    tree = Nodes(*map(np.array, zip(*nodes, strict=True)))
    return Grown(tree, list(numbers), reached, np.array(without_fold))


class _Splitter:
    """Finds the best question for a node."""

    def __init__(self, offered: list[tuple[Variable, Array]], smallest: int) -> None:
        self._offered = [(codes, variable.questions()) for variable, codes in offered]
        self._smallest = smallest
        self._least_gain = _LEAST_GAIN + np.log(sum(len(questions) for _, questions in self._offered))
        most_codes = max(variable.n_codes for variable, _ in offered)
        self._room = np.zeros((2, most_codes + 1, N_FOLDS + 1), np.int64)

    def best(self, rows: Indices, folds: Indices, came: Indices, predicted: Floats) -> _Split | None:
        best = None
        least = self._least_gain
        for codes, questions in self._offered:
            values = codes[rows].astype(np.int64)
            for variable, answer_of in questions:
                answers = answer_of[values]
                gain, strength = _gain(answers, folds, came, predicted, self._smallest, self._room)
                if gain > least:
                    best = _Split(gain, strength, variable, answers)
                    least = gain
        return best


def _parted(rows: Indices, answers: Indices) -> list[tuple[int, Indices]]:
    """The rows that give each answer, in the order that they had."""
    order = np.argsort(answers, kind="stable")
    values, starts = np.unique(answers[order], return_index=True)
    return list(zip(values.tolist(), np.split(rows[order], starts)[1:], strict=True))


@jit
def _gain(
    answers: Indices, folds: Indices, came: Indices, predicted: Floats, smallest: int, room: Indices
) -> tuple[float, float]:
    """The held-out log-likelihood that a split adds, less what luck could; and its best strength.

    Rows are in the order of `came`. `room` is zeros before and after: it counts each answer's rows, and those
    with one target, by fold and last in all.
    """
    totals = room[0]
    counts = room[1]
    n = len(answers)
    for row in range(n):
        totals[answers[row], folds[row]] += 1
        totals[answers[row], N_FOLDS] += 1
    sums = np.zeros((len(_STRENGTHS), 2))  # of the rows' gains, and of their squares
    start = 0
    while start < n:
        stop = start
        while stop < n and came[stop] == came[start]:
            counts[answers[stop], folds[stop]] += 1
            counts[answers[stop], N_FOLDS] += 1
            stop += 1
        for row in range(start, stop):
            answer = answers[row]
            fold = folds[row]
            alike = counts[answer, fold]  # rows that gain the same, and are all added now
            counts[answer, fold] = 0
            if alike == 0 or answer == UNKNOWN or totals[answer, N_FOLDS] < smallest:
                continue
            count = (counts[answer, N_FOLDS] - alike) / predicted[fold, came[row]]
            total = totals[answer, N_FOLDS] - totals[answer, fold]
            for at in range(len(_STRENGTHS)):
                gain = np.log((count + _STRENGTHS[at]) / (total + _STRENGTHS[at]))
                sums[at, 0] += alike * gain
                sums[at, 1] += alike * gain * gain
        for row in range(start, stop):
            counts[answers[row], N_FOLDS] = 0
        start = stop
    for row in range(n):
        totals[answers[row], folds[row]] = 0
        totals[answers[row], N_FOLDS] = 0
    best = -np.inf
    strength = 0.0
    for at in range(len(_STRENGTHS)):
        sure = sums[at, 0] - _MARGIN * np.sqrt(max(sums[at, 1] - sums[at, 0] ** 2 / n, 0.0))
        if sure > best:
            best = sure
            strength = _STRENGTHS[at]
    return best, strength
