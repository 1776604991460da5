"""Everything in the kernel that depends on one item alone, laid out by context for the pair loop.

With Υ the weighted probability of a subtree, R = Υ(x + x') / (Υ(x)·Υ(x')) is 1 at any node that only one of
the two items visits. At a shared node, with a term for each component of the prior,

    R = Σ u(x)·u(x')·Π over shared cells h(b; p, q) / h(Σb; Σp, Σq)  +  v(x)·v(x')·Π over shared children R

where u = sqrt((1 - ε)·weight)·G/Υ, v = sqrt(ε)·ΠΥ(child)/Υ, G is the component's probability of the node's
counts, h(b; p, q) = g(p + q) / (g(p)·g(q)), and g(t) = exp(log_rising(b, t)).
"""

from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Codes, Flags, Floats, Indices, bounds_of, sums_by
from ctxtree._support.simd import WIDTH
from ctxtree.counting.counts import ContextCounts, count_and_trace
from ctxtree.counting.postings import Postings, greatest_in_lists, joint_first, places_above, postings_of
from ctxtree.counting.windows import Windows
from ctxtree.kernel.pair_loop.log_functions import LOG_ZERO, log_rising_each, logaddexp_each
from ctxtree.kernel.pair_loop.low_rank import LowRank, low_rank_of
from ctxtree.kernel.pair_loop.polynomials import PriorTables

# Products of two items' factors, each within e^±250, stay far inside the range of a float.
_LARGEST_LOG = 250.0
_MODEST_LOG = 100.0  # see `_extent`
_FILL_FROM = 0.75  # a list that has this share of the items above it is filled out with the rest


@dataclass(frozen=True, eq=False)
class Settings:
    """A kernel's settings, checked and fitted to an alphabet."""

    sigma: float | None
    epsilon: float
    weights: Floats
    prior: PriorTables

    @cached_property
    def low_rank(self) -> LowRank:
        return low_rank_of(self.prior.parameters[:, :-1], self.sigma)

    @property
    def log_stop(self) -> float:
        return float(np.log1p(-self.epsilon)) if self.epsilon < 1 else LOG_ZERO

    @property
    def log_split(self) -> float:
        return float(np.log(self.epsilon)) if self.epsilon > 0 else LOG_ZERO


class Terms(NamedTuple):
    """A block of items: its trie, and a few numbers for each item at each node and cell.

    Nodes and then cells are numbered together, as lists of entries (see Postings). At a `log_free` node the
    polynomials hold and nothing can overflow. There `factor` and `split` are plain numbers; elsewhere they
    are logarithms. Every node below such a one is too. Arrays of entries end with one vector of slack.
    """

    child_start: Codes
    cell_start: Codes
    log_free: Flags
    symbol: Codes  # for each list, as are the next two
    first: Codes
    peak: Floats  # its greatest mass
    above: Codes  # for each entry, as are the rest: the item's place in the list above
    mass: Floats  # the weighted count: Σq at a node, q at a cell
    factor: Floats  # u·g(Σq) at a node, g(q) at a cell; one component after another
    split: Floats  # v, at nodes


class ItemTotals(NamedTuple):
    """One value for each item of a block."""

    mass: Floats  # the sum of its weighted counts
    log_alone: Floats  # log Υ(x)
    log_self: Floats  # log R(x, x)


def terms_of(windows: Windows, settings: Settings) -> tuple[Terms, ItemTotals]:
    counts, leaf_cells = count_and_trace(windows)
    if settings.epsilon == 1:
        counts, leaf_cells = _leaves_under_the_root(counts, leaf_cells)
    lists = postings_of(counts, leaf_cells, windows.item_bounds, _FILL_FROM)
    sizes = np.diff(windows.item_bounds)
    scale = np.ones(len(sizes)) if settings.sigma is None else settings.sigma / np.maximum(sizes, 1)
    cell_above = lists.cell_above.astype(np.intp)
    count = lists.cell_count * scale.take(lists.node_item).take(cell_above)
    total = sums_by(cell_above, count, len(lists.node_item))

    cells, nodes = _masses(counts, lists, count, total, settings.prior.parameters)
    factor = np.empty(len(settings.weights) * (len(total) + len(count)) + WIDTH)
    factor[-WIDTH:] = 1.0
    of_nodes, of_cells = np.hsplit(factor[:-WIDTH].reshape(len(settings.weights), -1), [len(total)])
    risings = [log_rising_each(row[cells.symbols], cells.values) for row in settings.prior.parameters]
    # One at a time: fresh memory for all the components would cost as much as their arithmetic.
    parts = (
        _component(row, weight, rising, cells, nodes, cell_above, logs)
        for row, weight, rising, logs in zip(
            settings.prior.parameters, settings.weights, risings, of_nodes, strict=True
        )
    )
    mixture = reduce(_joined, parts)
    alone = mixture.alone
    twice = mixture.twice
    extent = _extent(mixture, len(settings.weights))
    log_u, log_v = _weigh_upwards(counts, lists, settings, alone, twice, extent)

    n_nodes = counts.n_nodes
    first = joint_first(lists)
    mass = np.concatenate([total, count, np.ones(WIDTH)])
    peak = greatest_in_lists(mass, first)
    reach = settings.prior.reach / 2
    cannot_overflow = greatest_in_lists(extent, first[: n_nodes + 1]) < _LARGEST_LOG
    log_free = cannot_overflow & (peak[:n_nodes] <= reach[-1])
    if peak[n_nodes:].max(initial=0) > reach.min():
        log_free[counts.cell_node[peak[n_nodes:] > reach[counts.cell_symbol]]] = False
    log_free[0] = log_free.all()
    log_free_nodes = None if log_free[0] else np.repeat(log_free, np.diff(lists.node_first))
    log_free_cells = None if log_free_nodes is None else log_free_nodes[cell_above]
    for logs, row, rising in zip(of_nodes, of_cells, risings, strict=True):
        logs += log_u
        _exp_where(logs, log_free_nodes)
        if log_free_cells is None:
            row[:] = _exp_where(rising, None)[cells.which]
        else:
            row[:] = _exp_where(rising[cells.which], log_free_cells)
    terms = Terms(
        counts.child_start,
        counts.cell_start + np.int32(n_nodes),
        log_free,
        np.concatenate([counts.symbol, counts.cell_symbol]),
        first,
        peak,
        places_above(counts, lists, WIDTH),
        mass,
        factor,
        np.concatenate([_exp_where(log_v, log_free_nodes), np.ones(WIDTH)]),
    )
    roots = slice(len(sizes))
    return terms, ItemTotals(scale * sizes, alone[roots].copy(), twice[roots] - 2 * alone[roots])


def _leaves_under_the_root(counts: ContextCounts, leaf_cells: Codes) -> tuple[ContextCounts, Codes]:
    """When every node splits, only leaves matter. Each becomes a child of the root, named by its context."""
    base = counts.n_symbols + 1
    if counts.depth == 0 or counts.n_nodes == 1 or 2 * base**counts.depth >= 2**31:
        return counts, leaf_cells
    names = np.ones(counts.n_nodes, np.int32)
    for first, stop in pairwise(counts.level_start[1:]):
        names[first:stop] = names[counts.parent[first:stop]] * base + counts.symbol[first:stop]
    is_leaf = np.diff(counts.child_start) == 0
    kept = is_leaf[counts.cell_node]
    n_leaves = int(is_leaf.sum())
    flat = ContextCounts(
        counts.n_symbols,
        np.array([0, 1, 1 + n_leaves]),
        parent=np.repeat(np.array([-1, 0], np.int32), [1, n_leaves]),
        symbol=np.insert(names[is_leaf], 0, -1),
        child_start=np.repeat(np.array([1, 1 + n_leaves], np.int32), [1, 1 + n_leaves]),
        cell_start=bounds_of(np.insert(np.diff(counts.cell_start)[is_leaf], 0, 0)).astype(np.int32),
        cell_symbol=counts.cell_symbol[kept],
        cell_count=counts.cell_count[kept],
        cell_parent=np.full(kept.sum(), -1, np.int32),
    )
    return flat, (np.cumsum(kept, dtype=np.int32) - 1)[leaf_cells]


class _Masses(NamedTuple):
    """The masses at which each component is evaluated, and which of them each entry has."""

    values: Floats
    symbols: Codes  # for each value, or one for all
    which: Indices | slice


def _masses(
    counts: ContextCounts, lists: Postings, count: Floats, total: Floats, parameters: Floats
) -> tuple[_Masses, _Masses]:
    """Of cells and of nodes. Most entries repeat another's mass, and a mixture repays looking for those."""
    first = np.zeros(1, np.int32)
    of_sum = np.full(1, -1, np.int32)
    every = slice(None)
    if len(parameters) == 1 and np.ptp(parameters[0, :-1]) == 0:
        return _Masses(count, first, every), _Masses(total, of_sum, every)
    symbols = np.repeat(counts.cell_symbol, np.diff(lists.cell_first))
    if len(parameters) == 1:
        return _Masses(count, symbols, every), _Masses(total, of_sum, every)
    n_items = int(lists.node_first[1])
    items = lists.node_item.take(lists.cell_above)
    keys = (lists.cell_count.astype(np.int64) * n_items + items) * counts.n_symbols + symbols
    distinct, which = np.unique(keys, return_inverse=True)
    examples = np.empty(len(distinct), np.intp)
    examples[which] = np.arange(len(which))
    totals, which_total = np.unique(total, return_inverse=True)
    return _Masses(count[examples], symbols[examples], which), _Masses(totals, of_sum, which_total)


class _Mixture(NamedTuple):
    """For each node entry, over some weighted components. A component's growth is log h(Σb; Σp, Σp) plus
    Σ log h(b; p, p) over the node's cells."""

    alone: Floats  # log Σ weight·G(x)
    twice: Floats  # log Σ weight·G(x + x)
    highest: Floats  # the greatest growth + log G(x)
    lowest: Floats  # the greatest growth - log G(x)
    mean: Floats  # Σ weight·(log h(Σb; Σp, Σp) - log G(x))


def _component(
    parameters: Floats,
    weight: float,
    rising: Floats,
    cells: _Masses,
    nodes: _Masses,
    above: Indices,
    logs: Floats,
) -> _Mixture:
    """`rising` is log g at the cells' masses. Also writes log(sqrt(weight)·G·g(Σq)) into `logs`."""
    b = parameters[cells.symbols]
    b_sum = parameters[nodes.symbols]
    log_weight = np.log(weight)
    total_rising = log_rising_each(b_sum, nodes.values)
    total_growth = (log_rising_each(b_sum, 2 * nodes.values) - 2 * total_rising)[nodes.which]
    growth = sums_by(above, (log_rising_each(b, 2 * cells.values) - 2 * rising)[cells.which], len(logs))
    of_cells = sums_by(above, (rising + cells.values * np.log((b + 1) / (b_sum + 1)))[cells.which], len(logs))
    np.add(of_cells, log_weight / 2, out=logs)
    alone = of_cells - total_rising[nodes.which]
    twice = 2 * alone + growth - total_growth + log_weight
    growth += total_growth
    return _Mixture(
        alone + log_weight, twice, growth + alone, growth - alone, weight * (total_growth - alone)
    )


def _joined(one: _Mixture, other: _Mixture) -> _Mixture:
    return _Mixture(
        logaddexp_each(one.alone, other.alone),
        logaddexp_each(one.twice, other.twice),
        np.maximum(one.highest, other.highest),
        np.maximum(one.lowest, other.lowest),
        one.mean + other.mean,
    )


def _extent(mixture: _Mixture, n_components: int) -> Floats:
    """An item's share of a bound on |log| of each node's first term, whatever the other item is.

    Cauchy-Schwarz bounds every product on the way to it. Where those are modest, only the term itself
    matters to the nodes above: from above by its value against itself, from below by Jensen's inequality.
    """
    alone, twice, highest, lowest, mean = mixture
    if n_components == 1:
        return highest - alone
    on_the_way = np.maximum(highest - alone, lowest + alone)
    return np.where(on_the_way < _MODEST_LOG, np.maximum(twice - 2 * alone, alone + mean), on_the_way)


def _weigh_upwards(
    counts: ContextCounts, lists: Postings, settings: Settings, alone: Floats, twice: Floats, extent: Floats
) -> tuple[Floats, Floats]:
    """Turn the values of nodes into those of their subtrees, in place. Returns log(u/G) and log v."""
    log_u = np.zeros(len(alone))
    log_v = np.full(len(alone), LOG_ZERO)
    inner = np.repeat(counts.symbol != counts.n_symbols, np.diff(lists.node_first))
    depth_bounds = lists.node_first[counts.level_start]
    for depth in range(counts.depth - 1, -1, -1):
        here = slice(*depth_bounds[depth : depth + 2])
        below = slice(*depth_bounds[depth + 1 : depth + 3])
        above = lists.node_above[below] - here.start
        size = here.stop - here.start
        splits = inner[here]
        children = sums_by(above, alone[below], size)
        widest = np.maximum(extent[here], sums_by(above, extent[below], size))
        extent[here] = widest + np.abs(alone[here] - children)
        for values, of_children in (alone, children), (twice, sums_by(above, twice[below], size)):
            mixed = logaddexp_each(values[here] + settings.log_stop, of_children + settings.log_split)
            np.copyto(values[here], mixed, where=splits)
        np.copyto(log_u[here], settings.log_stop / 2, where=splits)
        np.copyto(log_v[here], settings.log_split / 2 + children - alone[here], where=splits)
    return log_u - alone, log_v


def _exp_where(logs: Floats, wanted: Flags | None) -> Floats:
    """In place, and everywhere if `wanted` is None."""
    if wanted is not None:
        logs[wanted] = _exp_where(logs[wanted], None)
        return logs
    positive = logs > LOG_ZERO / 4
    logs *= positive  # exp is slow to reach zero, so those are masked before and after
    with np.errstate(under="ignore"):
        np.exp(logs, out=logs)
    logs *= positive
    return logs
