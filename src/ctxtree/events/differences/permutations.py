"""The p-value: how the true sides rank among those that permutations of the units make.

Two statistics are ranked. The Bayes factor sees many small changes, and the highest score of a cell sees
one sharp change, even where long cases or bursts of words make the Bayes factor noisy.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Codes, Flags, Floats, Indices, bounds_of
from ctxtree._support.hashing import mixed
from ctxtree._support.jit import ix, jit_bare, jit_part, wide
from ctxtree._support.threads import map_threads
from ctxtree.events.differences.changes import Candidates, score_cells
from ctxtree.events.differences.evidence import DifferenceModel, Workspace, log_bayes_factor
from ctxtree.events.differences.exchange import Exchange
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


class _Scratch(NamedTuple):
    order: Indices
    drawn: Floats  # the count of each cell on the smaller side,
    others: Floats  # and on the other
    totals: Floats
    scores: Floats


@dataclass(frozen=True, eq=False)
class Ranking:
    """The two statistics, a row for each way of parting the units. The true one is first."""

    statistics: Floats

    @classmethod
    def of(
        cls,
        units: Units,
        exchange: Exchange,
        model: DifferenceModel,
        pooled: Workspace,
        candidates: Candidates,
        observed: tuple[float, float],
        random: np.random.Generator,
        n_jobs: int | None,
    ) -> Self:
        table = _table_of(units, exchange)

        def permuted(seeds: Indices) -> Floats:
            n_cells = len(table.cell_count)
            n_nodes = units.trie.n_nodes
            work = pooled._replace(log_apart=np.empty(n_nodes), log_factor=np.empty(n_nodes))
            scratch = _Scratch(
                order=np.empty(len(units), np.int64),
                drawn=np.empty(n_cells),
                others=np.empty(n_cells),
                totals=np.empty(n_nodes),
                scores=np.empty(len(candidates.cells)),
            )
            statistics = np.empty((len(seeds), 2))
            _permute(table, model, work, candidates, seeds, scratch, statistics)
            return statistics

        # Each permutation has its own seed, so the number of threads does not matter.
        seeds = random.integers(2**62, size=_LOOKS[-1][0])
        rows = [np.array([observed])]
        done = 0
        with progress.task("Permuting", len(seeds)) as advance:
            for stop, clearly_not in _LOOKS:
                calls = np.array_split(seeds[done:stop], math.ceil((stop - done) / _IN_ONE_CALL))
                for statistics in map_threads(permuted, calls, n_jobs):
                    rows.append(statistics)
                    advance(len(statistics))
                done = stop
                ranking = cls(np.concatenate(rows))
                if ranking.p_value > clearly_not:
                    break
        return ranking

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
    return len(sample) - np.searchsorted(np.sort(sample), lowered)


def _table_of(units: Units, exchange: Exchange) -> _Table:
    smaller: Flags = min(exchange.in_a, ~exchange.in_a, key=np.count_nonzero)
    sizes = np.bincount(exchange.strata)
    return _Table(
        units.entries,
        units.trie.cell_parent,
        units.trie.cell_node,
        units.trie.cell_count,
        np.argsort(exchange.strata, kind="stable"),
        bounds_of(sizes),
        np.bincount(exchange.strata[smaller], minlength=len(sizes)),
    )


@jit_part
def _draw_side(table: _Table, seed: int, order: Indices, drawn: Floats) -> None:
    """Add up the deepest cells of a random side, by the first steps of a shuffle of each stratum."""
    entries = table.entries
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
            for entry in range(entries.bounds[unit], entries.bounds[unit + 1]):
                drawn[ix(entries.cells[ix(entry)])] += entries.counts[ix(entry)]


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
        for cell in range(len(drawn)):
            drawn[cell] = 0.0
        for node in range(len(scratch.totals)):
            scratch.totals[node] = 0.0
        _draw_side(table, seeds[row], scratch.order, drawn)
        for cell in range(len(drawn) - 1, -1, -1):
            count = drawn[ix(cell)]
            scratch.others[ix(cell)] = table.cell_count[ix(cell)] - count
            scratch.totals[ix(table.cell_node[ix(cell)])] += count
            if table.cell_parent[ix(cell)] >= 0:
                drawn[ix(table.cell_parent[ix(cell)])] += count
        statistics[row, 0] = log_bayes_factor(model, drawn, scratch.others, work)
        statistics[row, 1] = score_cells(candidates, drawn, scratch.totals, scratch.scores)
