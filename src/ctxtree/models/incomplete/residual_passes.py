"""Mixtures under residual counts, in two passes over the vertices.

Given that a vertex is in the tree, what lies below it is independent of what lies above. So each vertex has
weighted sets of its own. The upward pass gives the vertex's evidence γ; for the progressive mixture, each
validation pair's factor in it. The downward pass repeats the walk, now knowing the vertex's mass at each
moment, and adds up its estimators.
"""

import math
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Codes, Floats, Indices
from ctxtree._support.jit import jit, jit_bare
from ctxtree.models.incomplete import particles
from ctxtree.models.incomplete.child_sets import N_VALID, TRAIN, SplitCells, clear
from ctxtree.models.incomplete.particles import WeightedSets

_CLOSING_SWEEPS = 8  # so that the last posterior is seen more than once
_NEGLIGIBLE = 1e-18  # mass
_WORK_PER_CALL = 500_000  # sets times steps, so that an abandoned run stops
_STEPS_A_SAMPLED_CHILD = 30  # what a child counts for in that work, where sets are sampled
# The interval between moves grows by one with every so many pairs for each child; likewise between redraws.
_PAIRS_A_MOVE = 8
_PAIRS_A_REDRAW = 32


class Visits(NamedTuple):
    """The validation pairs that pass through each vertex, in order."""

    start: Indices
    cell: Codes
    child: Codes  # the vertex that the pair goes on to, or -1
    below: Indices  # its visit there


class Run(NamedTuple):
    """What the passes fill in."""

    factor: Floats  # by visit: the log of its factor in γ; a Gibbs mixture puts all in the first
    clock: Floats  # by visit: the vertex's mass in all earlier posteriors
    mass: Floats  # by vertex: that in all posteriors
    tables: Floats  # see FittedMixture


@jit
def visits_of(cell_parent: Codes, cell_vertex: Codes, cells: Codes) -> Visits:
    n_vertices = cell_vertex[-1] + 1
    start = np.zeros(n_vertices + 2, np.int64)
    for cell in cells:
        while cell >= 0:
            start[cell_vertex[cell] + 2] += 1
            cell = cell_parent[cell]
    for vertex in range(n_vertices):
        start[vertex + 2] += start[vertex + 1]
    visit_cell = np.empty(start[-1], np.int32)
    child = np.empty(start[-1], np.int32)
    below = np.empty(start[-1], np.int64)
    for pair in range(len(cells)):
        cell = cells[pair]
        last_vertex = -1
        last_visit = -1
        while cell >= 0:
            visit = start[cell_vertex[cell] + 1]
            start[cell_vertex[cell] + 1] += 1
            visit_cell[visit] = cell
            child[visit] = last_vertex
            below[visit] = last_visit
            last_vertex = cell_vertex[cell]
            last_visit = visit
            cell = cell_parent[cell]
    return Visits(start[:-1], visit_cell, child, below)


@jit
def walk(
    child_start: Codes,
    counts: SplitCells,
    visits: Visits,
    prior_odds: Floats,
    table_start: Indices,
    run: Run,
    beta: float,
    progressive: bool,
    most_enumerated: int,
    n_particles: int,
    seed: int,
    downward: bool,
    done: int,
) -> int:
    """Take a pass further from `done` vertices, and return how many are done.

    For the progressive mixture `counts.valid` is all zeros, since the pairs have yet to arrive.
    """
    np.random.seed(seed)  # noqa: NPY002 (Numba's own generator, one a thread)
    n_vertices = len(run.mass)
    work = 0
    while done < n_vertices and work < _WORK_PER_CALL:
        vertex = done if downward else n_vertices - 1 - done
        done += 1
        n_visits = visits.start[vertex + 1] - visits.start[vertex]
        idle = run.mass[vertex] < _NEGLIGIBLE if downward else n_visits == 0
        if idle:
            continue
        first, stop = int(child_start[vertex]), int(child_start[vertex + 1])
        sampled = stop - first > most_enumerated
        n_sets = n_particles if sampled else 1 << (stop - first)
        n_steps = (stop - first) * (_STEPS_A_SAMPLED_CHILD if sampled else 1)
        if progressive:
            n_steps += n_visits
        work += n_steps * n_sets
        n_cells = counts.cell_start[vertex + 1] - counts.cell_start[vertex]
        rows = np.empty((n_sets, TRAIN + 2 * n_cells), np.int32)
        inside = np.empty((n_sets, stop - first), np.bool_)
        log_weight = np.zeros(n_sets)
        weight = np.zeros(n_sets)
        held = np.zeros(n_sets)
        odds = np.zeros(stop - first)
        seen = np.zeros(stop - first, np.int64)
        for index in range(stop - first):
            odds[index] = prior_odds[first + index]
            for particle in range(n_sets):
                inside[particle, index] = False
        child_mass = run.mass[first:stop]
        table = run.tables[table_start[vertex] : table_start[vertex + 1]]
        sets = WeightedSets(
            vertex, first, beta, rows, inside, log_weight, weight, held, odds, child_mass, table
        )
        for particle in range(n_sets):
            clear(counts, vertex, rows[particle])
        now = 0.0
        if progressive:
            now = _follow(counts, sets, visits, run, seen, sampled, downward)
        else:
            evidence = _temper(counts, sets, visits, run, np.zeros(stop - first), np.zeros(n_sets), sampled)
            if not downward:
                run.factor[visits.start[vertex]] = evidence
        if downward:
            _close(counts, sets, max(run.mass[vertex] - now, 0.0), sampled)
        if progressive:
            for cell in range(counts.cell_start[first], counts.cell_start[stop]):
                counts.valid[cell] = 0
    return done


@jit_bare
def _temper(
    counts: SplitCells,
    sets: WeightedSets,
    visits: Visits,
    run: Run,
    slope: Floats,
    energy: Floats,
    sampled: bool,
) -> float:
    """Take the sets to the Gibbs posterior, and return log γ less its value under the prior."""
    n_valid = sets.rows[0, N_VALID]
    shift = 0.0
    for index in range(len(slope)):
        child = sets.first_child + index
        if visits.start[child] < visits.start[child + 1]:
            slope[index] = run.factor[visits.start[child]]
        if sampled and sets.odds[index] < 0:  # even odds start the sets far apart, so that no mode is missed
            shift += math.log(2) - math.log1p(math.exp(sets.odds[index]))
            slope[index] += sets.odds[index]
            sets.odds[index] = 0.0
    particles.populate(counts, sets, sampled)
    if sampled:
        particles.normalise(sets)
        return shift + particles.anneal(counts, sets, n_valid, slope, energy)
    for particle in range(len(energy)):
        sets.log_weight[particle] += particles.energy_of(counts, sets, particle, slope)
    return particles.normalise(sets)[0]


@jit_bare
def _close(counts: SplitCells, sets: WeightedSets, mass: float, sampled: bool) -> None:
    """Give the last posterior its mass, and release all."""
    n_moments = _CLOSING_SWEEPS * len(sets.odds) if sampled else 1
    for moment in range(n_moments):
        if sampled:
            particles.metropolis(counts, sets, moment % len(sets.odds), sets.beta)
        for particle in range(len(sets.rows)):
            sets.held[particle] += mass / n_moments * sets.weight[particle]
    for particle in range(len(sets.rows)):
        particles.release(counts, sets, particle)


@jit_bare
def _follow(
    counts: SplitCells,
    sets: WeightedSets,
    visits: Visits,
    run: Run,
    seen: Indices,
    sampled: bool,
    downward: bool,
) -> float:
    """Meet the pairs one by one. Returns the mass that the posteriors before the last have taken."""
    vertex = sets.vertex
    n_sets = len(sets.rows)
    n_children = len(sets.odds)
    particles.populate(counts, sets, sampled)
    particles.normalise(sets)
    now = 0.0
    turn = 0
    for visit in range(visits.start[vertex], visits.start[vertex + 1]):
        slot = visits.cell[visit] - counts.cell_start[vertex]
        onward = visits.below[visit]
        index = -1
        below = 0.0
        cell = -1
        if n_children:
            index = visits.child[visit] - sets.first_child
            below = run.factor[onward]
            cell = visits.cell[onward]
        if downward:
            elapsed = max(run.clock[visit] - now, 0.0)
            passed_on = 0.0
            now += elapsed
            for particle in range(n_sets):
                sets.held[particle] += elapsed * sets.weight[particle]
                passed_on += sets.held[particle] * sets.inside[particle, index] if n_children else 0.0
            if n_children:
                run.clock[onward] = sets.child_mass[index] + passed_on

        # Moves thin out as the pairs mount up, since each then changes the posterior less.
        step = visit - visits.start[vertex]
        if sampled and step % (1 + step // (_PAIRS_A_MOVE * n_children)) == 0:
            turn = (turn + 1) % n_children
            particles.metropolis(counts, sets, turn, sets.beta)
        if sampled and seen[index] % (1 + seen[index] // _PAIRS_A_REDRAW) == 0:
            particles.weigh_and_redraw(counts, sets, slot, cell, index, below)
        else:
            particles.weigh(counts, sets, slot, index, below)
        factor, squares = particles.normalise(sets)
        if not downward:
            run.factor[visit] = factor
        if sampled:
            seen[index] += 1
            particles.absorb(counts, sets, slot, cell, index, below)
            if squares * n_sets > particles.MOST_UNEVEN:
                particles.resample(counts, sets)
    return now
