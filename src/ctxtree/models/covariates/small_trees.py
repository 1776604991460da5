"""The compiled loops of boosting: growing one small tree about one next event, and applying such trees.

A tree is a heap: node i asks whether a variable's code lies from `low` to `high`, and goes on to 2i + 1 if
so and to 2i + 2 if not. Its `questions` have a row (variable, low, high) for each node, with a variable of -1
at a leaf. Its `steps` say what each node would add to the event's log-odds.

An entry is a row of the log at which the event is a candidate. Its probability is its `weight` over its row's
`total`. Its slope and curvature are the derivatives of the log-likelihood by its log-odds.
"""

import numpy as np

from ctxtree._support.arrays import Array, Flags, Floats, Indices
from ctxtree._support.jit import ix, jit, jit_inline

N_CODES = 256  # a code is a byte
UNNAMED = N_CODES - 1  # the code of all names that are too rare to have one


@jit
def sampled(
    rows: Indices,
    came: Flags,
    weights: Floats,
    totals: Floats,
    is_held_out: Flags,
    sure_slope: float,
    phase: float,
) -> tuple[Indices, Floats, Floats]:
    """Training entries with their slopes and curvatures. Those of small slope are thinned and scaled up."""
    taken = np.empty(len(rows), np.int64)
    slopes = np.empty(len(rows))
    curvatures = np.empty(len(rows))
    n = 0
    for entry in range(len(rows)):
        row = ix(rows[entry])
        if is_held_out[row]:
            continue
        probability = weights[entry] / totals[row]
        slope = 1 - probability if came[entry] else -probability
        chance = min(1.0, abs(slope) / sure_slope)
        phase += chance
        if phase >= 1:
            phase -= 1
            taken[n] = row
            slopes[n] = slope / chance
            curvatures[n] = probability * (1 - probability) / chance
            n += 1
    return taken[:n], slopes[:n], curvatures[:n]


@jit
def grow(
    codes: Array,
    n_codes: Indices,
    is_amount: Flags,
    offered: Indices,
    rows: Indices,
    slopes: Floats,
    curvatures: Floats,
    ridge: float,
    least_gain: float,
    questions: Array,
    steps: Floats,
) -> None:
    """Fill a tree that has only leaves so far, by Newton steps. It reorders the entries."""
    spans = np.zeros((len(steps), 2), np.int64)
    spans[0, 1] = len(rows)
    sums = np.empty((len(offered), N_CODES, 2))
    for node in range(len(steps)):
        start = spans[node, 0]
        stop = spans[node, 1]
        if start == stop:
            continue
        slope = 0.0
        curvature = 0.0
        for entry in range(start, stop):
            slope += slopes[entry]
            curvature += curvatures[entry]
        steps[node] = slope / (curvature + ridge)
        if 2 * node + 1 >= len(steps):
            continue

        for at in range(len(offered)):
            for code in range(n_codes[offered[at]]):
                sums[at, code, 0] = 0
                sums[at, code, 1] = 0
        for entry in range(start, stop):
            row = ix(rows[entry])
            entry_slope = slopes[entry]
            entry_curvature = curvatures[entry]
            for at in range(len(offered)):
                answer = codes[row, ix(offered[at])]
                sums[at, answer, 0] += entry_slope
                sums[at, answer, 1] += entry_curvature

        best = _gain(slope, curvature, ridge) + least_gain
        for at in range(len(offered)):
            variable = offered[at]
            # Amounts are tried twice: with the rows that have no value below them all, and then above.
            for first in range(2 if is_amount[variable] else 1):
                yes_slope = 0.0
                yes_curvature = 0.0
                low = first
                for high in range(first, min(n_codes[variable], UNNAMED)):
                    if sums[at, high, 1] == 0:
                        continue
                    if not is_amount[variable]:
                        yes_slope = 0.0
                        yes_curvature = 0.0
                        low = high
                    yes_slope += sums[at, high, 0]
                    yes_curvature += sums[at, high, 1]
                    gain = _gain(yes_slope, yes_curvature, ridge)
                    gain += _gain(slope - yes_slope, curvature - yes_curvature, ridge)
                    if gain > best:
                        best = gain
                        questions[node, 0] = variable
                        questions[node, 1] = low
                        questions[node, 2] = high
        if questions[node, 0] < 0:
            continue

        middle = start
        for entry in range(start, stop):
            if _child(codes, rows[entry], questions, node) == 2 * node + 1:
                rows[entry], rows[middle] = rows[middle], rows[entry]
                slopes[entry], slopes[middle] = slopes[middle], slopes[entry]
                curvatures[entry], curvatures[middle] = curvatures[middle], curvatures[entry]
                middle += 1
        spans[2 * node + 1, 0] = start
        spans[2 * node + 1, 1] = middle
        spans[2 * node + 2, 0] = middle
        spans[2 * node + 2, 1] = stop


@jit
def take_step(
    codes: Array,
    questions: Array,
    steps: Floats,
    rows: Indices,
    came: Flags,
    weights: Floats,
    totals: Floats,
    is_held_out: Flags,
    worth: Floats,
) -> float:
    """Apply a new tree, and give the nats that it gains on held-out rows, to second order.

    What each question gains over its node's own step is added to the `worth` of its variable.
    """
    gained = 0.0
    factors = np.exp(steps)
    for entry in range(len(rows)):
        row = ix(rows[entry])
        probability = weights[entry] / totals[row]
        slope = 1 - probability if came[entry] else -probability
        curvature = probability * (1 - probability)
        node = 0
        while questions[ix(node), 0] >= 0:
            child = _child(codes, rows[entry], questions, node)
            if is_held_out[row]:
                gain = slope * (steps[child] - steps[node])
                gain -= curvature * (steps[child] ** 2 - steps[node] ** 2) / 2
                worth[questions[node, 0]] += gain
            node = child
        if is_held_out[row]:
            gained += steps[node] * (slope - curvature * steps[node] / 2)
        totals[row] += weights[entry] * (factors[ix(node)] - 1)
        weights[entry] *= factors[ix(node)]
    return gained


@jit
def summed_steps(codes: Array, questions: Array, steps: Floats, rows: Indices) -> Floats:
    """What several trees add together, for each of these rows."""
    sums = np.zeros(len(rows))
    for tree in range(len(steps)):
        asked = questions[tree]
        for entry in range(len(rows)):
            node = 0
            while asked[ix(node), 0] >= 0:
                node = _child(codes, rows[entry], asked, node)
            sums[entry] += steps[tree, ix(node)]
    return sums


@jit_inline
def _child(codes: Array, row: int, questions: Array, node: int) -> int:
    code = codes[ix(row), ix(questions[ix(node), 0])]
    is_yes = (questions[ix(node), 1] <= code) & (code <= questions[ix(node), 2])
    return 2 * node + (1 if is_yes else 2)


@jit_inline
def _gain(slope: float, curvature: float, ridge: float) -> float:
    """The nats that a Newton step gains."""
    return slope * slope / (2 * (curvature + ridge))
