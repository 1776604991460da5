"""The p-value: how the true sides rank among those that permutations of the units make.

Two statistics are ranked. The Bayes factor sees many small changes, and the highest score of a cell sees
one sharp change, even where long cases or bursts of words make the Bayes factor noisy.

Long sequences that wander are rotated instead: A and B are joined in a ring, and a side is any arc of the
right length. That keeps neighbouring stretches together.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Codes, Flags, Floats, Indices, bounds_of
from ctxtree._support.hashing import mixed
from ctxtree._support.jit import ix, jit_bare, jit_part, wide
from ctxtree._support.threads import map_threads
from ctxtree.events.differences.changes import Candidates, score_cells
from ctxtree.events.differences.evidence import DifferenceModel, Workspace, log_bayes_factor
from ctxtree.events.differences.units import Entries, Units

# After so many permutations, stop if p is above so much. A small p is thus never found on few of them.
_LOOKS = ((99, 0.25), (399, 0.1), (1999, 0.0))
_IN_ONE_CALL = 50
_TIE = 1e-7  # statistics closer than this, in proportion, differ only by rounding


class _Table(NamedTuple):
    """What the compiled loop reads of the units."""

    entries: Entries
    cell_parent: Codes
    cell_node: Indices
    cell_count: Floats
    by_stratum: Indices  # the units in the order of their strata
    stratum_bounds: Indices
    n_drawn: Indices  # how many units of each stratum are on the smaller side
    rotates: bool


class _Scratch(NamedTuple):
    order: Indices
    arc: Floats  # the deepest cells of the last arc; zeros unless the table rotates
    drawn: Floats  # the count of each cell on the smaller side,
    others: Floats  # and on the other
    totals: Floats
    scores: Floats


@dataclass(frozen=True, eq=False)
class Permuter:
    """All that the draws share."""

    model: DifferenceModel
    pooled: Workspace
    candidates: Candidates
    observed: tuple[float, float]  # the two statistics of the true sides
    random: np.random.Generator
    n_jobs: int | None

    def permuted(self, units: Units, in_a: Flags, strata: Indices) -> "Ranking":
        # Each draw has its own seed, so the number of threads does not matter.
        seeds = self.random.integers(2**62, size=_LOOKS[-1][0])
        return self._ranking(_table_of(units, in_a, strata, rotates=False), seeds)

    def rotated(self, pieces: Units, in_a: Flags) -> "Ranking":
        starts = self.random.integers(len(pieces), size=_LOOKS[-1][0])
        return self._ranking(_table_of(pieces, in_a, np.zeros(len(pieces), np.int64), rotates=True), starts)

    def _ranking(self, table: _Table, seeds: Indices) -> "Ranking":
        rows = [np.array([self.observed])]
        done = 0
        with progress.task("Permuting", len(seeds)) as advance:
            for stop, clearly_not in _LOOKS:
                in_order = np.sort(seeds[done:stop])  # an arc is then a short step from the last
                calls = np.array_split(in_order, math.ceil(len(in_order) / _IN_ONE_CALL))
                for statistics in map_threads(partial(self._statistics, table), calls, self.n_jobs):
                    rows.append(statistics)
                    advance(len(statistics))
                done = stop
                ranking = Ranking(np.concatenate(rows))
                if ranking.p_value > clearly_not:
                    break
        return ranking

    def _statistics(self, table: _Table, seeds: Indices) -> Floats:
        n_cells = len(table.cell_count)
        n_nodes = len(self.model.prior_mass)
        work = self.pooled._replace(log_apart=np.empty(n_nodes), log_factor=np.empty(n_nodes))
        scratch = _Scratch(
            order=np.empty(len(table.by_stratum), np.int64),
            arc=np.zeros(n_cells),
            drawn=np.empty(n_cells),
            others=np.empty(n_cells),
            totals=np.empty(n_nodes),
            scores=np.empty(len(self.candidates.cells)),
        )
        statistics = np.empty((len(seeds), 2))
        _permute(table, self.model, work, self.candidates, seeds, scratch, statistics)
        return statistics


@dataclass(frozen=True, eq=False)
class Ranking:
    """The two statistics, a row for each way of parting the units. The true one is first."""

    statistics: Floats

    @property
    def n_permutations(self) -> int:
        return len(self.statistics) - 1

    @property
    def p_value(self) -> float:
        """Each row is judged by the better of its two ranks, and then by the other."""
        ranks = np.sort([_n_at_least(column, column) for column in self.statistics.T], axis=0)
        keys = ranks[0] * (len(self.statistics) + 1) + ranks[1]
        return float(np.mean(keys <= keys[0]))

    @property
    def is_beyond_all(self) -> bool:
        """Whether no permutation has a greater Bayes factor than the true sides."""
        factors = self.statistics[:, 0]
        return bool(_n_at_least(factors, factors.max(keepdims=True)) == _n_at_least(factors, factors[:1]))

    def p_values_of(self, scores: Floats) -> Floats:
        """The share of rows in which any cell scores as high (Westfall and Young's maximum)."""
        return _n_at_least(self.statistics[:, 1], scores) / len(self.statistics)


def _n_at_least(sample: Floats, values: Floats) -> Indices:
    lowered = values - _TIE * (1 + np.abs(values))
    return np.asarray(len(sample) - np.searchsorted(np.sort(sample), lowered), np.int64)


def _table_of(units: Units, in_a: Flags, strata: Indices, rotates: bool) -> _Table:
    smaller: Flags = min(in_a, ~in_a, key=np.count_nonzero)
    sizes = np.bincount(strata)
    return _Table(
        units.entries,
        units.trie.cell_parent,
        units.trie.cell_node,
        units.trie.cell_count,
        np.argsort(strata, kind="stable"),
        bounds_of(sizes),
        np.bincount(strata[smaller], minlength=len(sizes)),
        rotates,
    )


@jit_part
def _add_unit(entries: Entries, unit: int, times: float, counts: Floats) -> None:
    for entry in range(entries.bounds[unit], entries.bounds[unit + 1]):
        counts[ix(entries.cells[ix(entry)])] += times * entries.counts[ix(entry)]


@jit_part
def _move_arc(table: _Table, starts: Indices, row: int, arc: Floats) -> None:
    """Bring the arc from the start before, which is no later, to that of this row."""
    n_units = len(table.by_stratum)
    length = table.n_drawn[0]
    if row == 0:
        for unit in range(starts[0], starts[0] + length):
            _add_unit(table.entries, unit % n_units, 1.0, arc)
        return
    for unit in range(starts[row - 1], starts[row]):
        _add_unit(table.entries, (unit + length) % n_units, 1.0, arc)
        _add_unit(table.entries, unit, -1.0, arc)


@jit_part
def _draw_side(table: _Table, seed: int, order: Indices, drawn: Floats) -> None:
    """Add up the deepest cells of a random side, by the first steps of a shuffle of each stratum."""
    for at in range(len(order)):
        order[at] = table.by_stratum[at]
    for stratum in range(len(table.n_drawn)):
        first = table.stratum_bounds[stratum]
        stop = table.stratum_bounds[stratum + 1]
        for at in range(first, first + table.n_drawn[stratum]):
            bits = mixed(mixed(mixed(ix(seed), at), at), at) >> ix(32)
            chosen = at + wide(bits * ix(stop - at) >> ix(32))
            unit = order[chosen]
            order[chosen] = order[at]
            _add_unit(table.entries, unit, 1.0, drawn)


@jit_bare
def _permute(
    table: _Table,
    model: DifferenceModel,
    work: Workspace,
    candidates: Candidates,
    seeds: Indices,
    scratch: _Scratch,
    statistics: Floats,
) -> None:
    drawn = scratch.drawn
    for row in range(len(seeds)):
        if table.rotates:
            _move_arc(table, seeds, row, scratch.arc)
        for cell in range(len(drawn)):
            drawn[cell] = scratch.arc[cell]
        if not table.rotates:
            _draw_side(table, seeds[row], scratch.order, drawn)
        for node in range(len(scratch.totals)):
            scratch.totals[node] = 0.0
        for cell in range(len(drawn) - 1, -1, -1):
            count = drawn[ix(cell)]
            scratch.others[ix(cell)] = table.cell_count[ix(cell)] - count
            scratch.totals[ix(table.cell_node[ix(cell)])] += count
            if table.cell_parent[ix(cell)] >= 0:
                drawn[ix(table.cell_parent[ix(cell)])] += count
        statistics[row, 0] = log_bayes_factor(model, drawn, scratch.others, work)
        statistics[row, 1] = score_cells(candidates, drawn, scratch.totals, scratch.scores)
