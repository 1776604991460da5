"""From split counts and a prior to the Gibbs or the progressive mixture (sections V and VI)."""

import threading
from dataclasses import dataclass, replace

import numpy as np

from ctxtree import progress
from ctxtree.arrays import Codes, Floats, Indices, owners_of
from ctxtree.limits import require_memory
from ctxtree.models.incomplete import pooled
from ctxtree.models.incomplete.blend import Blend, table_bounds
from ctxtree.models.incomplete.estimators import estimate, never_zero
from ctxtree.models.incomplete.passes import Run, Visits, visits_of, walk
from ctxtree.models.incomplete.prior import TreePrior
from ctxtree.models.incomplete.vertices import SplitCounts
from ctxtree.threads import map_threads

_PAIRS_PER_CALL = 2**18


@dataclass(frozen=True)
class Mixed:
    blend: Blend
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
        counts, prior, vertices = self.counts, self.prior, self.counts.trie.vertices
        positive = never_zero(self.pseudocount)
        probability, _ = estimate(vertices.cell_start, counts.train, positive, counts.n_symbols)
        odds = pooled.subtree_odds(vertices.parent, prior.own + self.beta * pooled.gains(counts, probability))
        if self.progressive:
            cell_vertex, state = self._cell_vertex(), (prior.odds.copy(), *np.zeros((2, len(odds))))
            for first in range(0, len(counts.arrivals), _PAIRS_PER_CALL):
                arrivals = counts.arrivals[first : first + _PAIRS_PER_CALL]
                pooled.observe(vertices, cell_vertex, probability, arrivals, *state)
            mass = pooled.mean_masses(vertices.parent, *state)
        else:
            mass = pooled.masses(vertices.parent, odds)
        return Mixed(self._blend(mass, np.empty(0)), float(odds[0] - prior.odds[0]))

    def residual(self, most_enumerated: int, n_chains: int, rng: np.random.Generator) -> Mixed:
        """The mean of independent chains; one is exact if no vertex has over `most_enumerated` children."""
        counts, vertices = self.counts, self.counts.trie.vertices
        table_start, cell_vertex = table_bounds(vertices), self._cell_vertex()
        require_memory(
            32 * table_start[-1] + 64 * len(counts.arrivals) * (counts.trie.counts.depth + 1),
            "a mixture with residual counts on this alphabet and data",
            "use counts='pooled'",
        )
        cells, repeats = counts.arrivals, np.ones(len(counts.arrivals), np.int64)
        if n_chains == 1 and not self.progressive:  # order is of no account, so equal pairs go together
            cells, repeats = np.unique(cells, return_counts=True)
        visits = visits_of(vertices.cell_parent, cell_vertex, cells, repeats.astype(np.int32))
        abandoned = threading.Event()

        def chain(own: np.random.Generator) -> Run:
            return self._chain(visits, table_start, most_enumerated, own, abandoned)

        # The chains are compared on every distinct pair in the data.
        probes = np.flatnonzero((np.diff(vertices.child_start) == 0)[cell_vertex])
        probe = cell_vertex[probes].astype(np.int64), np.zeros(len(probes)), vertices.cell_symbol[probes]
        mean = self._blend(np.zeros(len(vertices.parent)), np.zeros(table_start[-1]))
        evidences, moments = [], np.zeros((2, len(probes)))
        with progress.task("Mixing trees", n_chains) as advance:
            try:
                # Off the main thread, which then sees Ctrl-C.
                for run in map_threads(chain, rng.spawn(n_chains), 2):
                    mean.mass[:] += run.mass / n_chains
                    mean.tables[:] += run.tables / n_chains
                    evidences.append(run.factor[: visits.start[1]].sum())
                    predicted = replace(mean, mass=run.mass, tables=run.tables).at(*probe)
                    moments += predicted, predicted**2
                    advance(1)
            finally:
                abandoned.set()
        variance = (moments[1] - moments[0] ** 2 / n_chains).max() / max(n_chains - 1, 1)
        error = float(np.sqrt(max(variance, 0) / n_chains)) if n_chains > 1 else 0.0
        return Mixed(mean, float(np.logaddexp.reduce(evidences) - np.log(n_chains)), error)

    def _chain(
        self,
        visits: Visits,
        table_start: Indices,
        most_enumerated: int,
        rng: np.random.Generator,
        abandoned: threading.Event,
    ) -> Run:
        counts, n_vertices = self.counts, len(table_start) - 1
        n_visits, n_pairs = len(visits.cell), visits.start[1]
        run = Run(np.zeros(n_visits), np.zeros(n_visits), np.zeros(n_vertices), np.zeros(table_start[-1]))
        run.mass[0] = 1.0
        if self.progressive:
            run.clock[:n_pairs] = np.arange(1, n_pairs + 1) / (n_pairs + 1)
        family = counts.family(self.pseudocount)._replace(valid=np.zeros_like(counts.valid))
        data = counts.trie.vertices.child_start, family, visits, self.prior.odds, table_start, run
        for downward in (False, True):
            done = 0
            while done < n_vertices and not abandoned.is_set():
                done = walk(*data, self.beta, most_enumerated, int(rng.integers(2**32)), downward, done)
        if self.pseudocount == 0:
            run.tables[run.tables < 1e-200] = 0.0  # all that the stand-in for 0 gave
        return run

    def _cell_vertex(self) -> Codes:
        return owners_of(self.counts.trie.vertices.cell_start.astype(np.int64)).astype(np.int32)

    def _blend(self, mass: Floats, tables: Floats) -> Blend:
        unvisited = self.prior.unvisited, self.prior.unvisited_marker
        return Blend(self.counts.trie, self.counts.train, self.pseudocount, mass, tables, *unvisited)
