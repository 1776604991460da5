"""The evidence for a difference between any two stretches of a series of units."""

import math
from typing import Self

import numpy as np

from ctxtree._support.arrays import Codes, Floats, Indices, bounds_of, compilable, sums_by
from ctxtree._support.jit import ix, jit_bare
from ctxtree.counting.counts import ContextCounts, count_and_trace
from ctxtree.counting.windows import Windows
from ctxtree.events.change_points.trimming import trimmed
from ctxtree.events.differences.evidence import (
    DifferenceModel,
    Workspace,
    changed_leaves,
    log_bayes_factor,
    pool,
)

# Each of thousands of comparisons visits the whole trie, so only the commonest contexts are told apart.
_CONTEXTS_PER_ROOT = 2  # times the square root of the number of windows
_MOST_CONTEXTS = 1400  # holds DNA at depth 5
_MOST_CELLS = 12_000
_MOST_TARGETS = 500  # rarer symbols, as in a text of words, count as one

_STEPS_PER_ROOT = 4  # of the grid, times the square root of the number of units
_MOST_GRID_COUNTS = 2**22  # its points times the cells: 32 MB

# Among few symbols, as in DNA, rates are seldom extreme, and a firmer prior lets a small change show.
_PRIOR_MASS = 6
_PSEUDOCOUNTS = (0.5, 1.5)  # the least and the most for each symbol

# One tree explains both sides of "aaa…bbb", and only contexts too short to predict it show the turn.
# They also show a new composition of records whose repeats call for a deep tree.
# Their counts scatter more than the model says, so at full weight they would raise the bar for all changes.
_SHORT_WEIGHT = 0.25
_MOST_SPELLS = 3  # symbols that come and go more often, on average, are the states of one slow source

# For a segment's own tree.
_OWN_PSEUDOCOUNT = 0.5  # of each symbol,
_MOST_OWN_MASS = 4  # unless that of all the symbols would pass this
_LEAST_EPSILON = 1e-300  # keeps its logarithm finite for a large alphabet


class Evidence:
    """Unit u, a case or one position, has the cells from `bounds[u]` up to `bounds[u + 1]`.

    A point p lies between the units p − 1 and p. The counts up to each point of an even `grid` are kept.
    """

    def __init__(
        self, trie: ContextCounts, cells: Codes, bounds: Indices, least_step: int, is_log: bool
    ) -> None:
        self.trie = trie
        self.cells = cells  # the deepest of each window that counts
        self.is_log = is_log
        self.bounds = bounds
        self.n_units = len(bounds) - 1
        pseudocount = np.clip(_PRIOR_MASS / trie.cell_start[1], *_PSEUDOCOUNTS)
        self._model = DifferenceModel.of(trie, pseudocount=pseudocount)
        self._shallow = _shallow_model(trie)
        n_steps = min(_STEPS_PER_ROOT * math.isqrt(self.n_units), _MOST_GRID_COUNTS // len(trie.cell_count))
        self.grid = evenly_spaced(0, self.n_units, min(n_steps, math.ceil(self.n_units / least_step)))
        self.grid_counts = self.counts_along(self.grid[:-1], self.grid[1:])
        self._short_weights = self._weights_of_short_contexts()

    @classmethod
    def of(cls, windows: Windows, bounds: Indices, least_step: int, is_log: bool = False) -> Self:
        full, cells = count_and_trace(windows)
        rows, counts = _common_rows(full)
        trie, new_cells = count_and_trace(Windows.from_rows(rows, full.n_symbols + 1), counts)
        renumbered = np.zeros(len(full.cell_count), np.int32)
        renumbered[full.leaf_cells()] = new_cells
        return cls(trie, *trimmed(renumbered[cells], bounds), least_step, is_log)

    def _weights_of_short_contexts(self) -> Floats:
        """The weight of each node's evidence, as a context too short to predict the sequence."""
        trie = self.trie
        # Cases need none, since all begin in the same context, and a log's end skews their counts.
        if self.is_log:
            return np.zeros(trie.n_nodes)
        is_present = self.grid_counts[1:] > self.grid_counts[:-1]
        spells = is_present[0] + np.sum(is_present[1:] & ~is_present[:-1], axis=0)
        total_spells = sums_by(trie.cell_node, spells * trie.cell_count, trie.n_nodes)
        return np.where(total_spells <= _MOST_SPELLS * trie.totals, _SHORT_WEIGHT, 0.0)

    def counts_along(self, starts: Indices, stops: Indices) -> Floats:
        """Lay these stretches end to end, and give the counts up to each point of the grid."""
        laid = bounds_of(stops - starts)
        edges = np.sort(np.concatenate([laid[:-1], self.grid]))  # a stretch may cross points of the grid
        stretches = np.searchsorted(laid[:-1], edges[:-1], "right") - 1
        firsts = starts[stretches] + edges[:-1] - laid[stretches]
        steps = np.searchsorted(self.grid, edges[:-1], "right")
        counts = self._tally(firsts, firsts + np.diff(edges), steps, len(self.grid))
        return np.cumsum(counts, axis=0, out=counts)

    def counts_before(self, points: Indices) -> Floats:
        """A row for each point, with the count of each cell up to there."""
        steps = np.searchsorted(self.grid, points, "right") - 1
        counts = self._tally(self.grid[steps], points, np.arange(len(points)), len(points))
        counts += self.grid_counts[steps]
        return counts

    def _tally(self, starts: Indices, stops: Indices, rows: Indices, n_rows: int) -> Floats:
        counts = np.zeros((n_rows, len(self.trie.cell_count)))
        _add_spans(self.cells, self.bounds[starts], self.bounds[stops], rows, self.trie.cell_parent, counts)
        return counts

    def of_spans(self, counts: Floats, spans: Indices) -> Floats:
        """The log Bayes factor for each start, cut and stop, which are rows of running counts."""
        factors = np.empty(len(spans))
        sides = np.empty((3, counts.shape[1]))
        works = Workspace.of(self._model), Workspace.of(self._shallow)
        models = self._model, self._shallow
        short = self.trie.level_start, self._short_weights
        _compare(models, short, counts, compilable(spans), sides, works, factors)
        return factors

    def of_parts(self, parts: Floats, whole: Floats) -> Floats:
        """The log Bayes factor between each row of counts and the rest of the whole."""
        counts = np.vstack([parts, np.zeros_like(whole), whole])
        spans = np.full((len(parts), 3), len(parts))
        spans[:, 1] = np.arange(len(parts))
        spans[:, 2] += 1
        return self.of_spans(counts, spans)

    def of_cuts(self, start: int, cuts: Indices, stop: int) -> Floats:
        """The log Bayes factor for a change at each cut of one stretch."""
        counts = self.counts_before(np.concatenate([[start], cuts, [stop]]))
        return self.of_parts(counts[1:-1] - counts[0], counts[-1] - counts[0])

    def leanings(self, before: Floats, after: Floats, points: Indices) -> Floats:
        """Between each two points, the log-likelihood ratio of two sets of counts, where those differ."""
        work = Workspace.of(self._model)
        pool(self._model, before + after, work)
        log_bayes_factor(self._model, before, after, work)
        differs = np.empty(self.trie.n_nodes)
        changed_leaves(self._model, work, differs)
        ratios = differs[self.trie.cell_node] * (self._log_rates(after) - self._log_rates(before))
        return np.asarray(np.diff(np.einsum("pc,c->p", self.counts_before(points), ratios)))

    def _log_rates(self, counts: Floats) -> Floats:
        totals = sums_by(self.trie.cell_node, counts, self.trie.n_nodes) + self._model.prior_mass
        return np.asarray(np.log((counts + self._model.pseudocount) / totals[self.trie.cell_node]))


def evenly_spaced(first: int, last: int, n_steps: int) -> Indices:
    return np.unique(np.linspace(first, last, n_steps + 1).round().astype(np.int64))


def _shallow_model(trie: ContextCounts) -> DifferenceModel:
    """The trie down to depth 1, for the hypothesis that each side has a tree of its own.

    If the two sides share no contexts, as when a text turns to another script, no leaf needs to differ.
    """
    n_symbols = max(int(trie.cell_start[1]), 2)
    n_nodes = int(trie.level_start[min(trie.depth, 1) + 1])
    model = DifferenceModel.of(trie, n_symbols, *tree_priors(n_symbols))
    child_start = np.minimum(trie.child_start[: n_nodes + 1], n_nodes)
    return model._replace(child_start=child_start, prior_mass=model.prior_mass[:n_nodes])


def tree_priors(n_symbols: int) -> tuple[float, float]:
    """The pseudocount and ε of a segment's own tree."""
    return min(_OWN_PSEUDOCOUNT, _MOST_OWN_MASS / n_symbols), max(2.0 ** (1 - n_symbols), _LEAST_EPSILON)


def _common_rows(trie: ContextCounts) -> tuple[Codes, Floats]:
    """As `leaf_rows`, but the rare children of a node are one child, reached by a marker of its own."""
    rows, counts = trie.leaf_rows()
    targets = trie.cell_symbol[: trie.cell_start[1]]
    rare_targets = targets[np.argsort(-trie.cell_count[: len(targets)], kind="stable")][_MOST_TARGETS:]
    rows[np.isin(rows[:, -1], rare_targets), -1] = trie.n_symbols

    # A parent is at least as common as its child, and comes first in a tie.
    commonest = np.argsort(-trie.totals, kind="stable")
    commonest = commonest[: min(int(_CONTEXTS_PER_ROOT * math.sqrt(trie.totals[0])), _MOST_CONTEXTS)]
    n_cells = np.minimum(np.diff(trie.cell_start)[commonest], _MOST_TARGETS).cumsum()
    is_common = np.zeros(trie.n_nodes, bool)
    is_common[commonest[n_cells <= _MOST_CELLS]] = True

    nodes = trie.cell_node[trie.leaf_cells()]
    for depth in range(trie.depth, 0, -1):
        here = nodes >= trie.level_start[depth]
        rows[~(here & is_common[nodes]), trie.depth - depth] = trie.n_symbols + 1
        nodes[here] = trie.parent[nodes[here]]
    return rows, counts


@jit_bare
def _add_spans(
    cells: Codes, starts: Indices, stops: Indices, rows: Indices, cell_parent: Codes, counts: Floats
) -> None:
    """Count each span of windows in its row, at their deepest cells and at all above those."""
    for span in range(len(starts)):
        row = ix(rows[span])
        for window in range(starts[span], stops[span]):
            counts[row, ix(cells[ix(window)])] += 1
    for number in range(len(counts)):
        for cell in range(len(cell_parent) - 1, -1, -1):
            if cell_parent[cell] >= 0:
                counts[number, ix(cell_parent[cell])] += counts[number, ix(cell)]


@jit_bare
def _compare(
    models: tuple[DifferenceModel, DifferenceModel],
    short: tuple[Indices, Floats],
    counts: Floats,
    spans: Indices,
    sides: Floats,
    works: tuple[Workspace, Workspace],
    factors: Floats,
) -> None:
    """For each span, the greatest factor: that some leaves differ, the whole tree, or shorter contexts."""
    model, shallow = models
    work, shallow_work = works
    level_start, short_weights = short
    log_together = 0.0
    for span in range(len(spans)):
        start = spans[span, 0]
        cut = spans[span, 1]
        stop = spans[span, 2]
        for cell in range(counts.shape[1]):
            sides[0, cell] = counts[cut, cell] - counts[start, cell]
            sides[1, cell] = counts[stop, cell] - counts[cut, cell]
            sides[2, cell] = counts[stop, cell] - counts[start, cell]
        if span == 0 or start != spans[span - 1, 0] or stop != spans[span - 1, 2]:
            pool(model, sides[2], work)
            log_together = pool(shallow, sides[2], shallow_work)
        log_apart = pool(shallow, sides[0], shallow_work) + pool(shallow, sides[1], shallow_work)
        factors[span] = max(log_bayes_factor(model, sides[0], sides[1], work), log_apart - log_together)
        for depth in range(len(level_start) - 2):
            at_depth = 0.0
            for node in range(level_start[depth], level_start[depth + 1]):
                at_depth += short_weights[node] * max(work.log_apart[node] + model.log_change, 0.0)
            if at_depth > 0:
                factors[span] = max(factors[span], at_depth)
