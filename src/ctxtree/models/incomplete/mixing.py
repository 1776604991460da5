"""From split counts and a prior to the Gibbs or the progressive mixture (sections V and VI)."""

import threading
from dataclasses import dataclass, replace

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Codes, Floats, Indices, owners_of
from ctxtree._support.limits import require_memory
from ctxtree._support.threads import map_threads
from ctxtree._support.wording import option
from ctxtree.models.incomplete import pooled
from ctxtree.models.incomplete.estimators import estimate, never_zero
from ctxtree.models.incomplete.fitted_mixture import FittedMixture, table_bounds
from ctxtree.models.incomplete.prior import TreePrior
from ctxtree.models.incomplete.residual_passes import Run, Visits, visits_of, walk
from ctxtree.models.incomplete.vertices import SplitCounts

_PAIRS_PER_CALL = 2**18  # so that Ctrl-C is seen
_RUNS = 8  # independent runs of particles, whose spread gives the error
_RUNS_AT_ONCE = 2
# For the check of memory.
_BYTES_A_TABLE_ENTRY = 32
_BYTES_A_VISIT = 64
_AS_ZERO = 1e-200  # less than this came only from the stand-in for a pseudocount of 0


@dataclass(frozen=True)
class Mixed:
    mixture: FittedMixture
    log_evidence: float  # log of the prior's mean of L(S)^β
    error: float = 0.0


@dataclass(frozen=True)
class Mixing:
    """A mixture to be computed. The progressive one has β = 1."""

    counts: SplitCounts
    prior: TreePrior
    pseudocount: float
    beta: float
    progressive: bool

    def pooled(self) -> Mixed:
        counts = self.counts
        prior = self.prior
        vertices = self.counts.trie.vertices
        positive = never_zero(self.pseudocount)
        probability, _ = estimate(vertices.cell_start, counts.train, positive, counts.n_symbols)
        gains = pooled.gains(counts, probability)
        odds = pooled.subtree_odds(vertices.parent, prior.log_factor + self.beta * gains)
        if self.progressive:
            cell_vertex = self._cell_vertex()
            odds_so_far = prior.odds.copy()
            summed = np.zeros(len(odds))
            synced = np.zeros(len(odds))
            for first in range(0, len(counts.arrivals), _PAIRS_PER_CALL):
                arrivals = counts.arrivals[first : first + _PAIRS_PER_CALL]
                pooled.observe(vertices, cell_vertex, probability, arrivals, odds_so_far, summed, synced)
            mass = pooled.mean_masses(vertices.parent, odds_so_far, summed, synced)
        else:
            mass = pooled.masses(vertices.parent, odds)
        return Mixed(self._mixture(mass, np.empty(0)), float(odds[0] - prior.odds[0]))

    def residual(self, most_enumerated: int, n_particles: int, rng: np.random.Generator) -> Mixed:
        """The mean of independent runs, or with no particles one run, which must enumerate every vertex."""
        counts = self.counts
        vertices = self.counts.trie.vertices
        n_runs = _RUNS if n_particles else 1
        table_start = table_bounds(vertices)
        cell_vertex = self._cell_vertex()
        most_visits = len(counts.arrivals) * (counts.trie.counts.depth + 1)
        require_memory(
            _BYTES_A_TABLE_ENTRY * table_start[-1] + _BYTES_A_VISIT * most_visits,
            "a mixture with residual counts on this alphabet and data",
            f"use {option('counts', 'pooled')}",
        )
        visits = visits_of(vertices.cell_parent, cell_vertex, counts.arrivals)
        abandoned = threading.Event()

        def one_run(run_rng: np.random.Generator) -> Run:
            return self._run(visits, table_start, most_enumerated, n_particles, run_rng, abandoned)

        # The runs are compared at every vertex, on each symbol that was seen there.
        probe = cell_vertex.astype(np.int64), np.zeros(len(cell_vertex)), vertices.cell_symbol
        mean = self._mixture(np.zeros(len(vertices.parent)), np.zeros(table_start[-1]))
        evidences = []
        moments = np.zeros((2, len(cell_vertex)))
        with progress.task("Mixing trees", n_runs) as advance:
            try:
                # Off the main thread, which then sees Ctrl-C.
                for run in map_threads(one_run, rng.spawn(n_runs), _RUNS_AT_ONCE):
                    mean.mass[:] += run.mass / n_runs
                    mean.tables[:] += run.tables / n_runs
                    evidences.append(run.factor[: visits.start[1]].sum())
                    predicted = replace(mean, mass=run.mass, tables=run.tables).at(*probe)
                    moments += predicted, predicted**2
                    advance(1)
            finally:
                abandoned.set()
        # Not divided by the root of their number: the runs share a bias, which their spread cannot show.
        variance = (moments[1] - moments[0] ** 2 / n_runs).max() / max(n_runs - 1, 1)
        error = float(np.sqrt(max(variance, 0))) if n_particles else 0.0
        return Mixed(mean, float(np.logaddexp.reduce(evidences) - np.log(n_runs)), error)

    def _run(
        self,
        visits: Visits,
        table_start: Indices,
        most_enumerated: int,
        n_particles: int,
        rng: np.random.Generator,
        abandoned: threading.Event,
    ) -> Run:
        counts = self.counts
        n_vertices = len(table_start) - 1
        n_visits = len(visits.cell)
        n_pairs = visits.start[1]
        run = Run(np.zeros(n_visits), np.zeros(n_visits), np.zeros(n_vertices), np.zeros(table_start[-1]))
        run.mass[0] = 1.0
        tallies = counts.tallies(self.pseudocount)
        if self.progressive:
            tallies = tallies._replace(valid=np.zeros_like(counts.valid))
            run.clock[:n_pairs] = np.arange(1, n_pairs + 1) / (n_pairs + 1)
        data = counts.trie.vertices.child_start, tallies, visits, self.prior.odds, table_start, run
        settings = self.beta, self.progressive, most_enumerated, n_particles
        for downward in (False, True):
            done = 0
            while done < n_vertices and not abandoned.is_set():
                done = walk(*data, *settings, int(rng.integers(2**32)), downward, done)
        if self.pseudocount == 0:
            run.tables[run.tables < _AS_ZERO] = 0.0
        return run

    def _cell_vertex(self) -> Codes:
        return owners_of(self.counts.trie.vertices.cell_start).astype(np.int32)

    def _mixture(self, mass: Floats, tables: Floats) -> FittedMixture:
        return FittedMixture(
            self.counts.trie,
            self.counts.train,
            self.pseudocount,
            mass,
            tables,
            self.prior.unvisited,
            self.prior.unvisited_marker,
        )
