"""Weighted sets of one vertex's children, which are led from the prior to the posterior.

Either every set is there, or a sample of them: particles, which Metropolis flips keep up to date. A flip adds
or removes a child with its whole subtree summed out, so a chain is not trapped where a child pays only
through its descendants.
"""

import math
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Codes, Flags, Floats
from ctxtree._support.jit import jit_bare, jit_part
from ctxtree.models.incomplete import child_sets
from ctxtree.models.incomplete.child_sets import DISTINCT, N_TRAIN, N_VALID, TRAIN, VALID, SplitCells
from ctxtree.models.incomplete.estimators import prior_count

_DECISIVE = 40  # exp(-40) is lost beside 1, so such log-odds need no exponential or random number
MOST_UNEVEN = 2  # resample once the effective number of sets is less than their number divided by this
# A step of annealing aims at this standard deviation of log-weights, and lies between these shares of the
# way already gone.
_STEP_SPREAD = 0.6
_LEAST_GROWTH = 0.05
_MOST_GROWTH = 0.5


class WeightedSets(NamedTuple):
    """The validation counts are those that have arrived."""

    vertex: int
    first_child: int
    beta: float
    rows: Codes  # by set: as in child_sets
    inside: Flags  # by set and child
    log_weight: Floats
    weight: Floats
    held: Floats  # by set: mass that it has gathered and not yet released
    odds: Floats  # by child: the log of its evidence γ
    child_mass: Floats
    table: Floats  # that of the vertex, flat; see FittedMixture


@jit_part
def _log_logistic(odds: float) -> float:
    return min(odds, 0.0) - (math.log1p(math.exp(-abs(odds))) if abs(odds) < _DECISIVE else 0.0)


@jit_part
def _happens(log_probability: float) -> bool:
    if not -_DECISIVE < log_probability < 0:
        return log_probability >= 0
    return np.random.random() < math.exp(log_probability)  # noqa: NPY002 (Numba's generator)


@jit_bare
def release(counts: SplitCells, sets: WeightedSets, particle: int) -> None:
    """Hand the mass that a set has gathered to its children, and its estimator to the table."""
    row = sets.rows[particle]
    held = sets.held[particle]
    n_children = len(sets.odds)
    n_cells = (len(row) - TRAIN) // 2
    extra = prior_count(counts.pseudocount, row[DISTINCT], counts.n_symbols)
    scale = held / (row[N_TRAIN] + counts.n_symbols * extra)
    for index in range(n_children + 1 if held > 0 else 0):
        if index < n_children and sets.inside[particle, index]:
            sets.child_mass[index] += held
            continue
        first = index * (n_cells + 1)
        for slot in range(n_cells):
            sets.table[np.uint64(first + slot)] += scale * (row[np.uint64(TRAIN + 2 * slot)] + extra)
        sets.table[first + n_cells] += scale * extra
    sets.held[particle] = 0.0


@jit_bare
def _flip(counts: SplitCells, sets: WeightedSets, particle: int, index: int) -> None:
    if sets.held[particle] > 0:
        release(counts, sets, particle)
    sign = -1 if sets.inside[particle, index] else 1
    child_sets.flip(counts, sets.vertex, sets.first_child + index, sign, sets.rows[particle])
    sets.inside[particle, index] = sign > 0


@jit_bare
def populate(counts: SplitCells, sets: WeightedSets, sampled: bool) -> None:
    """Start from the prior, given rows for the empty set: with draws, or with each set at its weight."""
    for index in range(len(sets.odds)):
        log_in = _log_logistic(sets.odds[index])
        log_out = _log_logistic(-sets.odds[index])
        for particle in range(len(sets.rows)):
            chosen = _happens(log_in) if sampled else (particle >> index) & 1 == 1
            if chosen:
                _flip(counts, sets, particle, index)
            if not sampled:
                sets.log_weight[particle] += log_in if chosen else log_out


@jit_bare
def normalise(sets: WeightedSets) -> tuple[float, float]:
    """Make the weights sum to 1. Returns the log of their sum before, and the sum of their squares now."""
    top = -math.inf
    summed = 0.0
    squares = 0.0
    for particle in range(len(sets.weight)):
        top = max(top, sets.log_weight[particle])
    for particle in range(len(sets.weight)):
        sets.weight[particle] = math.exp(sets.log_weight[particle] - top)
        summed += sets.weight[particle]
    log_sum = top + math.log(summed)
    for particle in range(len(sets.weight)):
        sets.log_weight[particle] -= log_sum
        sets.weight[particle] /= summed
        squares += sets.weight[particle] * sets.weight[particle]
    return log_sum, squares


@jit_bare
def metropolis(counts: SplitCells, sets: WeightedSets, index: int, beta: float) -> None:
    """Propose to every set that it flip one child."""
    for particle in range(len(sets.rows)):
        sign = -1 if sets.inside[particle, index] else 1
        change = child_sets.trial(counts, sets.vertex, sets.first_child + index, sign, sets.rows[particle])[0]
        if _happens(beta * change + sign * sets.odds[index]):
            _flip(counts, sets, particle, index)


@jit_bare
def weigh(counts: SplitCells, sets: WeightedSets, slot: int, index: int, below: float) -> None:
    """Weigh the sets by a pair. `below` is its log-factor in the evidence of its child, if it has one."""
    for particle in range(len(sets.rows)):
        row = sets.rows[particle]
        if index >= 0 and sets.inside[particle, index]:
            sets.log_weight[particle] += below
        else:
            here = child_sets.log_probability(counts, row[DISTINCT], row[TRAIN + 2 * slot], row[N_TRAIN])
            sets.log_weight[particle] += sets.beta * here


@jit_bare
def weigh_and_redraw(
    counts: SplitCells, sets: WeightedSets, slot: int, cell: int, index: int, below: float
) -> None:
    """As `weigh`, with the pair's child summed out and then drawn anew, which is far less noisy."""
    child = sets.first_child + index
    for particle in range(len(sets.rows)):
        row = sets.rows[particle]
        is_in = sets.inside[particle, index]
        sign = -1 if is_in else 1
        count = row[TRAIN + 2 * slot] + is_in * counts.train[cell]
        change, distinct, total = child_sets.trial(counts, sets.vertex, child, sign, row)
        if not is_in:
            distinct = row[DISTINCT]
            total = row[N_TRAIN]
        here = sets.beta * child_sets.log_probability(counts, distinct, count, total)
        before = sets.odds[index] + sign * sets.beta * change
        after = before + below - here
        # Taken on the likelier side, the difference of the two logistics cannot cancel.
        side = 1.0 if after > 0 else -1.0
        likelier = _log_logistic(side * after)
        sets.log_weight[particle] += (below if after > 0 else here) + _log_logistic(side * before) - likelier
        if (_happens(likelier) == (after > 0)) != is_in:
            _flip(counts, sets, particle, index)


@jit_part
def absorb(counts: SplitCells, sets: WeightedSets, slot: int, cell: int, index: int, below: float) -> None:
    """Count a pair that has been weighed."""
    sets.odds[index] += below
    counts.valid[cell] += 1
    for particle in range(len(sets.rows)):
        stays = not sets.inside[particle, index]
        sets.rows[particle, VALID + 2 * slot] += stays
        sets.rows[particle, N_VALID] += stays


@jit_bare
def energy_of(counts: SplitCells, sets: WeightedSets, particle: int, slope: Floats) -> float:
    """The log of L^β, and of exp(slope) for each child in the set."""
    energy = sets.beta * child_sets.log_likelihood(counts, sets.vertex, sets.rows[particle])
    for index in range(len(slope)):
        energy += slope[index] if sets.inside[particle, index] else 0.0
    return energy


@jit_bare
def anneal(counts: SplitCells, sets: WeightedSets, n_valid: int, slope: Floats, energy: Floats) -> float:
    """Multiply the drawn sets' distribution by exp(energy), in steps. Returns the log of the normaliser."""
    reached = 0.0
    normaliser = 0.0
    n_sets = len(sets.rows)
    first_step = 1 / (1 + sets.beta * n_valid)
    while reached < 1:
        mean = 0.0
        variance = 0.0
        for particle in range(n_sets):
            energy[particle] = energy_of(counts, sets, particle, slope)
            mean += sets.weight[particle] * energy[particle]
        for particle in range(n_sets):
            variance += sets.weight[particle] * (energy[particle] - mean) ** 2
        # As far as leaves the weights nearly even, within limits in case the sets happen to agree.
        step = max(_STEP_SPREAD / math.sqrt(variance), _LEAST_GROWTH * reached)
        step = min(step, max(_MOST_GROWTH * reached, first_step), 1 - reached)
        reached = 1.0 if step == 1 - reached else reached + step
        for particle in range(n_sets):
            sets.log_weight[particle] += step * energy[particle]
        factor, squares = normalise(sets)
        normaliser += factor
        if squares * n_sets > MOST_UNEVEN:
            resample(counts, sets)
        for index in range(len(slope)):
            sets.odds[index] += step * slope[index]
            metropolis(counts, sets, index, reached * sets.beta)
    return normaliser


@jit_bare
def resample(counts: SplitCells, sets: WeightedSets) -> None:
    """Systematic resampling in place: spare copies of heavy sets take the places of sets that get none."""
    n_sets = len(sets.rows)
    copies = sets.weight
    reached = np.random.random()  # noqa: NPY002
    for particle in range(n_sets):
        release(counts, sets, particle)
        reached += n_sets * sets.weight[particle]
        copies[particle] = math.floor(reached)
        reached -= copies[particle]
    source = 0
    for particle in range(n_sets):
        while copies[source] < 2 and source < n_sets - 1:
            source += 1
        if copies[particle] == 0 and copies[source] >= 2:
            copies[source] -= 1
            for column in range(sets.rows.shape[1]):
                sets.rows[particle, column] = sets.rows[source, column]
            for index in range(len(sets.odds)):
                sets.inside[particle, index] = sets.inside[source, index]
    for particle in range(n_sets):
        sets.weight[particle] = 1 / n_sets
        sets.log_weight[particle] = -math.log(n_sets)
