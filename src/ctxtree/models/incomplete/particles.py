"""Mixtures under residual counts: for each vertex, a posterior over the sets of its children.

Given that a vertex is in the tree, what lies below it is independent of what lies above. So each vertex keeps
weighted sets of children while its validation pairs arrive: every set where there are few, and otherwise a
sample that Metropolis flips keep up with the posterior. A flip adds or removes a child with its whole subtree
summed out, so a chain is not trapped where a child pays only through its descendants.

The upward pass gives each pair's factor in a vertex's evidence γ. The downward pass repeats the walk, now
knowing the vertex's mass at each moment, and adds up its estimators.
"""

import math
from typing import NamedTuple

import numpy as np

from ctxtree.arrays import Codes, Floats, Indices
from ctxtree.jit import jit, jit_inline
from ctxtree.models.incomplete.estimators import ADAPTIVE, prior_count
from ctxtree.models.incomplete.vertices import Vertices

_PARTICLES = 32
_CLOSING_SWEEPS = 8
_NEGLIGIBLE = 1e-18  # mass
_WORK_PER_CALL = 2_000_000  # sets times pairs, so that Ctrl-C is seen


class Visits(NamedTuple):
    """The validation pairs that pass through each vertex, in order."""

    start: Indices
    cell: Codes
    repeats: Codes
    child: Codes  # the vertex that the pair goes on to, or -1
    below: Indices  # its visit there


class Run(NamedTuple):
    """What the passes fill in."""

    factor: Floats  # by visit: log of the factor in γ
    clock: Floats  # by visit: the vertex's mass in all earlier posteriors
    mass: Floats  # by vertex: that in all posteriors
    tables: Floats  # see Blend


@jit_inline
def _log_logistic(odds: float) -> float:
    return min(odds, 0.0) - math.log1p(math.exp(-abs(odds)))


@jit_inline
def _log(logs: Floats, pseudocount: float, n_symbols: int, part: int, distinct: int, count: int) -> float:
    """The log of an estimator's numerator (part 0) or denominator (part 1)."""
    if distinct < logs.shape[1] and count < logs.shape[2]:
        logarithm: float = logs[part, np.uint64(distinct), np.uint64(count)]
        return logarithm
    return math.log(count + prior_count(pseudocount, distinct, n_symbols) * (n_symbols if part else 1))


@jit
def walk(
    vertices: Vertices,
    train: Codes,
    visits: Visits,
    prior_odds: Floats,
    table_start: Indices,
    run: Run,
    logs: Floats,
    pseudocount: float,
    n_symbols: int,
    beta: float,
    most_enumerated: int,
    seed: int,
    downward: bool,
    done: int,
) -> int:
    """Take a pass further from `done` vertices. Returns how many are done."""
    np.random.seed(seed)  # noqa: NPY002 (Numba's own generator, one a thread)
    n_vertices, work = len(vertices.parent), 0
    while done < n_vertices and work < _WORK_PER_CALL:
        vertex = done if downward else n_vertices - 1 - done
        done += 1
        n_visits = visits.start[vertex + 1] - visits.start[vertex]
        if run.mass[vertex] > _NEGLIGIBLE if downward else n_visits > 0:
            n_children = vertices.child_start[vertex + 1] - vertices.child_start[vertex]
            work += (n_visits + n_children) * (1 << n_children if n_children <= most_enumerated else 256)
            rule = logs, pseudocount, n_symbols, beta
            sampled, first = n_children > most_enumerated, table_start[vertex]
            _follow(vertices, train, visits, prior_odds, run, rule, vertex, first, sampled, downward)
    return done


@jit
def _follow(
    vertices: Vertices,
    train: Codes,
    visits: Visits,
    prior_odds: Floats,
    run: Run,
    rule: tuple[Floats, float, int, float],
    vertex: int,
    table: int,
    sampled: bool,
    downward: bool,
) -> None:
    _, child_start, cell_start, _, cell_parent = vertices
    logs, pseudocount, n_symbols, beta = rule
    factor, clock, mass, tables = run
    first_child, first_cell = child_start[vertex], cell_start[vertex]
    n_children, n_cells = child_start[vertex + 1] - first_child, cell_start[vertex + 1] - first_cell
    first_below = cell_start[first_child]
    n_sets = _PARTICLES if sampled else 1 << n_children
    adaptive = pseudocount == ADAPTIVE

    # A set is one row: residual training counts, the same for validation, its children, and three totals.
    valid, inside = n_cells, 2 * n_cells
    n_train, n_valid, distinct = inside + n_children, inside + n_children + 1, inside + n_children + 2
    sets = np.zeros((n_sets, distinct + 1), np.int32)
    log_weight, weight, held = np.zeros(n_sets), np.empty(n_sets), np.zeros(n_sets)
    odds, seen = np.empty(n_children), np.zeros(n_children, np.int32)
    seen_cells = np.zeros(cell_start[first_child + n_children] - first_below, np.int32)
    estimator = np.empty(n_cells + 1)

    def flip(row: int, index: int) -> None:
        sign = 1 - 2 * sets[row, inside + index]
        for cell in range(cell_start[first_child + index], cell_start[first_child + index + 1]):
            slot = cell_parent[cell] - first_cell
            had = sets[row, slot]
            sets[row, distinct] += adaptive * (int(had > sign * train[cell]) - int(had > 0))
            sets[row, slot] -= sign * train[cell]
            sets[row, n_train] -= sign * train[cell]
            sets[row, valid + slot] -= sign * seen_cells[cell - first_below]
        sets[row, n_valid] -= sign * seen[index]
        sets[row, inside + index] += sign

    def release(row: int) -> None:
        """Hand the mass that a set has gathered to its children, and to the tables."""
        extra = prior_count(pseudocount, sets[row, distinct], n_symbols)
        scale = held[row] / (sets[row, n_train] + n_symbols * extra)
        for slot in range(n_cells + 1):
            estimator[slot] = scale * (extra + (sets[row, slot] if slot < n_cells else 0))
        for index in range(n_children + 1):
            if index < n_children and sets[row, inside + index]:
                mass[first_child + index] += held[row]
            else:
                for slot in range(n_cells + 1):
                    tables[np.uint64(table + index * (n_cells + 1) + slot)] += estimator[slot]
        held[row] = 0.0

    for index in range(n_children):
        odds[index] = prior_odds[first_child + index]
    for row in range(n_sets):
        for slot in range(n_cells):
            sets[row, slot] = train[first_cell + slot]
            sets[row, n_train] += train[first_cell + slot]
            sets[row, distinct] += adaptive and train[first_cell + slot] > 0
        log_weight[row] = -math.log(n_sets) if sampled else 0.0
    for index in range(n_children):
        log_in, log_out = _log_logistic(odds[index]), _log_logistic(-odds[index])
        for row in range(n_sets):
            chosen = _uniform() < math.exp(log_in) if sampled else row >> index & 1 == 1
            if chosen:
                flip(row, index)
            if not sampled:
                log_weight[row] += log_in if chosen else log_out
    for row in range(n_sets):
        weight[row] = math.exp(log_weight[row])

    # After the pairs come steps that only move, so that the last posterior is seen more than once.
    first_visit, n_visits = visits.start[vertex], visits.start[vertex + 1] - visits.start[vertex]
    n_closing = 0 if not downward else _CLOSING_SWEEPS * n_children if sampled else 1
    now, turn = 0.0, 0
    for step in range(n_visits + n_closing):
        visit, arrives = first_visit + step, step < n_visits
        observed = visits.child[visit] - first_child if arrives and n_children else -1
        if downward:
            elapsed = clock[visit] - now if arrives else (mass[vertex] - now) / (n_visits + n_closing - step)
            elapsed = max(elapsed, 0.0)
            now += elapsed
            passed_on = 0.0
            for row in range(n_sets):
                held[row] += elapsed * weight[row]
                passed_on += held[row] if observed >= 0 and sets[row, inside + observed] else 0.0
            if observed >= 0:
                clock[visits.below[visit]] = mass[first_child + observed] + passed_on

        # Two moves a step: each child in turn, then the one that the pair visits. They thin out as pairs
        # mount up, since each then changes the posterior less.
        repeats = visits.repeats[visit] if arrives else 0
        target = visits.cell[visit] - first_cell if arrives else 0
        from_below = factor[visits.below[visit]] if observed >= 0 else 0.0
        cell_below = visits.cell[visits.below[visit]] if observed >= 0 else 0
        for move in range(2 if arrives else 1):
            if move == 0:
                moves = sampled and (not arrives or step % (1 + step // (16 * n_children)) == 0)
                if not moves:
                    continue
                index = turn = (turn + 1) % n_children
            else:
                index = observed
                moves = sampled and seen[index] % (1 + seen[index] // 32) == 0
            for row in range(n_sets):
                is_in = index >= 0 and sets[row, inside + index] == 1
                kinds, total = np.int64(sets[row, distinct]), np.int64(sets[row, n_train])
                count, change = np.int64(sets[row, target]), 0.0
                if moves:
                    # The change in validation log-likelihood that a flip would make.
                    sign, new_kinds, new_total = -1 if is_in else 1, kinds, total
                    cells = range(cell_start[first_child + index], cell_start[first_child + index + 1])
                    for cell in cells:
                        had = sets[row, np.uint64(cell_parent[cell] - first_cell)]
                        new_kinds += adaptive * (int(had > sign * train[cell]) - int(had > 0))
                        new_total -= sign * train[cell]
                    for slot in range(n_cells if new_kinds != kinds else 0):
                        new = _log(logs, pseudocount, n_symbols, 0, new_kinds, sets[row, slot])
                        old = _log(logs, pseudocount, n_symbols, 0, kinds, sets[row, slot])
                        change += sets[row, valid + slot] * (new - old)
                    for cell in cells:
                        slot = cell_parent[cell] - first_cell
                        had, tested = sets[row, np.uint64(slot)], sets[row, np.uint64(valid + slot)]
                        new = _log(logs, pseudocount, n_symbols, 0, new_kinds, had - sign * train[cell])
                        change += (tested - sign * seen_cells[cell - first_below]) * new
                        change -= tested * _log(logs, pseudocount, n_symbols, 0, new_kinds, had)
                    tested = sets[row, n_valid]
                    change += tested * _log(logs, pseudocount, n_symbols, 1, kinds, total)
                    new = _log(logs, pseudocount, n_symbols, 1, new_kinds, new_total)
                    change = beta * (change - (tested - sign * seen[index]) * new) + sign * odds[index]
                    if is_in and move == 1:
                        kinds, total, count = new_kinds, new_total, count + train[cell_below]
                flips = False
                if move == 0:
                    flips = change > -40 and _uniform() < math.exp(min(change, 0.0))
                elif is_in and not moves:
                    log_weight[row] += from_below
                else:
                    own = _log(logs, pseudocount, n_symbols, 0, kinds, count)
                    own = beta * repeats * (own - _log(logs, pseudocount, n_symbols, 1, kinds, total))
                    if moves:
                        # Weigh with the visited child summed out, then draw it anew: far less noisy.
                        before = -change if is_in else change
                        after = before + from_below - own
                        side = 1.0 if after > 0 else -1.0
                        likelier = _log_logistic(side * after)
                        own = (from_below if after > 0 else own) + _log_logistic(side * before) - likelier
                        flips = ((_uniform() < math.exp(likelier)) == (after > 0)) != is_in
                    log_weight[row] += own
                if flips:
                    if held[row] > 0:
                        release(row)
                    flip(row, index)
        if not arrives:
            continue

        top, summed, squares = -math.inf, 0.0, 0.0
        for row in range(n_sets):
            top = max(top, log_weight[row])
        for row in range(n_sets):
            weight[row] = math.exp(log_weight[row] - top)
            summed += weight[row]
        log_sum = top + math.log(summed)
        for row in range(n_sets):
            log_weight[row] -= log_sum
            weight[row] /= summed
            squares += weight[row] * weight[row]
        if not downward:
            factor[visit] = log_sum
        if sampled:
            odds[observed] += from_below
            seen[observed] += repeats
            seen_cells[cell_below - first_below] += repeats
            for row in range(n_sets):
                sets[row, valid + target] += repeats * (1 - sets[row, inside + observed])
                sets[row, n_valid] += repeats * (1 - sets[row, inside + observed])
            if squares * n_sets > 2:
                for row in range(n_sets if now > 0 else 0):
                    release(row)
                _resample(sets, weight, log_weight)
    for row in range(n_sets if downward else 0):
        release(row)


@jit_inline
def _uniform() -> float:
    return np.random.random()  # noqa: NPY002


@jit
def _resample(sets: Codes, weight: Floats, log_weight: Floats) -> None:
    """Systematic resampling, which leaves equal weights."""
    old, n_sets = sets.copy(), len(sets)
    source, reached, offset = 0, weight[0], _uniform()
    for row in range(n_sets):
        while reached * n_sets < row + offset and source < n_sets - 1:
            source += 1
            reached += weight[source]
        for column in range(sets.shape[1]):
            sets[row, column] = old[source, column]
    for row in range(n_sets):
        weight[row], log_weight[row] = 1 / n_sets, -math.log(n_sets)
