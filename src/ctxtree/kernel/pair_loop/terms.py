"""Everything in the kernel that depends on one item alone, laid out by context for the pair loop.

With Υ the weighted probability of a subtree, R = Υ(x + x') / (Υ(x)·Υ(x')) is 1 at any node that only one of
the two items visits. At a shared node, with a term for each component of the prior,

    R = Σ u(x)·u(x')·Π over shared cells h(b; p, q) / h(Σb; Σp, Σq)  +  v(x)·v(x')·Π over shared children R

where u = sqrt((1 - ε)·weight)·G/Υ, v = sqrt(ε)·ΠΥ(child)/Υ, G is the component's probability of the node's
counts, h(b; p, q) = g(p + q) / (g(p)·g(q)), and g(t) = exp(log_rising(b, t)).
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Codes, Flags, Floats, Indices, bounds_of, sums_by
from ctxtree._support.simd import SEARCHED, WIDTH
from ctxtree.counting.counts import ContextCounts, count_and_trace
from ctxtree.counting.postings import Postings, greatest_in_lists, joint_first, places_above, postings_of
from ctxtree.counting.windows import Windows
from ctxtree.kernel.pair_loop.log_functions import LOG_ZERO, log_rising_each, logaddexp_each
from ctxtree.kernel.pair_loop.low_rank import LowRank, low_rank_of
from ctxtree.kernel.pair_loop.masses import Masses, masses_of
from ctxtree.kernel.pair_loop.polynomials import PriorTables

# Products of two items' factors, each within e^±250, stay far inside the range of a float.
_LARGEST_LOG = 250.0
_MODEST_LOG = 100.0  # see `_extent`
_FILL_FROM = 0.85  # a list that has this share of the items above it is filled out with the rest


@dataclass(frozen=True, eq=False)
class Settings:
    """A kernel's settings, checked and fitted to an alphabet."""

    sigma: float | None
    epsilon: float
    weights: Floats
    prior: PriorTables

    @cached_property
    def low_rank(self) -> LowRank:
        return low_rank_of(self.prior.parameters, self.sigma)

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
    are logarithms. Every node below such a one is too. Arrays of entries, and `symbol`, end with slack.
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
    scale[sizes == 0] = 0.0
    masses = masses_of(counts, lists, scale, settings.prior.parameters[:, :-1])
    mixture, components = _under_prior(masses, settings)
    extent = _extent(mixture, len(components))
    log_u, log_v = _weigh_upwards(counts, lists, masses, settings, mixture.alone, mixture.twice, extent)

    n_nodes = counts.n_nodes
    n_entries = len(masses.node_case)
    first = joint_first(lists)
    mass = _with_slack(first[-1])
    masses.of_nodes.take(masses.node_case, out=mass[:n_entries], mode="clip")
    masses.of_cells.take(masses.cell_case, out=mass[n_entries:-WIDTH], mode="clip")
    peak = greatest_in_lists(mass, first)
    reach = settings.prior.reach / 2
    log_free = peak[:n_nodes] <= reach[-1]
    if extent.max() >= _LARGEST_LOG:
        log_free &= greatest_in_lists(extent.take(masses.node_case), first[: n_nodes + 1]) < _LARGEST_LOG
    if peak[n_nodes:].max(initial=0) > reach.min():
        log_free[counts.cell_node[peak[n_nodes:] > reach[counts.cell_symbol]]] = False
    log_free[0] = log_free.all()
    log_free_nodes = None if log_free[0] else np.repeat(log_free, np.diff(lists.node_first))
    log_free_cells = None if log_free_nodes is None else log_free_nodes[lists.cell_above]

    split = _with_slack(n_entries)
    _spread(log_v, masses.node_case, log_free_nodes, split[:-WIDTH])
    factor = _with_slack(len(components) * int(first[-1]))
    for component, row in zip(components, factor[:-WIDTH].reshape(len(components), -1), strict=True):
        _spread(component.of_nodes + log_u, masses.node_case, log_free_nodes, row[:n_entries])
        _spread(component.of_cells, masses.cell_case, log_free_cells, row[n_entries:])
    terms = Terms(
        counts.child_start,
        counts.cell_start + np.int32(n_nodes),
        log_free,
        np.concatenate([counts.symbol, counts.cell_symbol, np.zeros(SEARCHED, np.int32)]),
        first,
        peak,
        places_above(counts, lists, WIDTH),
        mass,
        factor,
        split,
    )
    roots = masses.node_case[: len(sizes)]
    alone = mixture.alone[roots]
    return terms, ItemTotals(scale * sizes, alone, mixture.twice[roots] - 2 * alone)


def _with_slack(size: int) -> Floats:
    values = np.empty(size + WIDTH)
    values[size:] = 1.0
    return values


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


class _Mixture(NamedTuple):
    """For each case of a node, over some weighted components. A component's growth is log h(Σb; Σp, Σp) plus
    Σ log h(b; p, p) over the node's cells."""

    alone: Floats  # log Σ weight·G(x)
    twice: Floats  # log Σ weight·G(x + x)
    highest: Floats  # the greatest growth + log G(x)
    lowest: Floats  # the greatest growth - log G(x)
    mean: Floats  # Σ weight·(log h(Σb; Σp, Σp) - log G(x))


class _Component(NamedTuple):
    of_nodes: Floats  # log(sqrt(weight)·G·g(Σq)), for each case
    of_cells: Floats  # log g(q)


def _under_prior(masses: Masses, settings: Settings) -> tuple[_Mixture, list[_Component]]:
    """Each component is joined as it comes, so that memory holds only its logarithms."""
    mixture, first = _component(settings.prior.parameters[0], settings.weights[0], masses)
    components = [first]
    for parameters, weight in zip(settings.prior.parameters[1:], settings.weights[1:], strict=True):
        other, component = _component(parameters, weight, masses)
        mixture = _joined(mixture, other)
        components.append(component)
    return mixture, components


def _component(parameters: Floats, weight: float, masses: Masses) -> tuple[_Mixture, _Component]:
    b = parameters.take(masses.symbols)
    b_sum = parameters[-1:]
    log_weight = np.log(weight)
    rising = log_rising_each(b, masses.of_cells)
    total_rising = log_rising_each(b_sum, masses.of_nodes)
    total_growth = log_rising_each(b_sum, 2 * masses.of_nodes) - 2 * total_rising
    growth = masses.sums(log_rising_each(b, 2 * masses.of_cells) - 2 * rising)
    of_cells = masses.sums(rising + masses.of_cells * np.log((b + 1) / (b_sum + 1)))
    alone = of_cells - total_rising
    twice = 2 * alone + growth - total_growth + log_weight
    growth += total_growth
    mixture = _Mixture(
        alone + log_weight, twice, growth + alone, growth - alone, weight * (total_growth - alone)
    )
    return mixture, _Component(of_cells + log_weight / 2, rising)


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
    counts: ContextCounts,
    lists: Postings,
    masses: Masses,
    settings: Settings,
    alone: Floats,
    twice: Floats,
    extent: Floats,
) -> tuple[Floats, Floats]:
    """Turn the values of nodes' cases into those of their subtrees, in place. Returns log(u/G) and log v."""
    children = alone.copy()  # a single window has the same values at every depth
    depth_bounds = lists.node_first[counts.level_start]
    for depth in range(counts.depth - 1, -1, -1):
        here = slice(*masses.level_start[depth : depth + 2])
        below = slice(*depth_bounds[depth + 1 : depth + 3])
        above = masses.node_case.take(lists.node_above[below]) - here.start
        needed = np.flatnonzero(above >= 0)  # the others are under the table's cases
        above = above.take(needed)
        cases = masses.node_case[below].take(needed)
        size = here.stop - here.start
        children[here] = sums_by(above, alone.take(cases), size)
        widest = np.maximum(extent[here], sums_by(above, extent.take(cases), size))
        extent[here] = widest + np.abs(alone[here] - children[here])
        for values, of_children in (alone, children[here]), (twice, sums_by(above, twice.take(cases), size)):
            mixed = logaddexp_each(values[here] + settings.log_stop, of_children + settings.log_split)
            np.copyto(values[here], mixed, where=masses.splits[here])
    log_u = np.where(masses.splits, settings.log_stop / 2, 0.0) - alone
    return log_u, np.where(masses.splits, settings.log_split / 2 + children - alone, LOG_ZERO)


def _spread(logs: Floats, cases: Indices, log_free: Flags | None, out: Floats) -> None:
    """Give each entry its case's value: a plain number where log-free, which None means that all are."""
    if log_free is None:
        _exp(logs).take(cases, out=out, mode="clip")
    else:
        logs.take(cases, out=out, mode="clip")
        out[log_free] = _exp(out[log_free])


def _exp(logs: Floats) -> Floats:
    positive = logs > LOG_ZERO / 4  # exp is slow to reach zero, so those are masked before and after
    with np.errstate(under="ignore"):
        values: Floats = np.exp(logs * positive) * positive
    return values
