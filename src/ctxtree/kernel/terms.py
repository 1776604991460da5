"""Everything in the kernel that depends on one item alone, laid out by context for the pair loop.

With Υ the weighted probability of a subtree, R = Υ(x + x') / (Υ(x)·Υ(x')) is 1 at any node that only one of
the two items visits. At a shared node, with a term for each component of the prior,

    R = Σ u(x)·u(x')·Π over shared cells h(b; p, q) / h(Σb; Σp, Σq)  +  v(x)·v(x')·Π over shared children R

where u = sqrt((1 - ε)·weight)·G/Υ, v = sqrt(ε)·ΠΥ(child)/Υ, G is the component's probability of the node's
counts, h(b; p, q) = g(p + q) / (g(p)·g(q)), and g(t) = exp(log_rising(b, t)).
"""

from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from ctxtree.arrays import Codes, Flags, Floats, Indices
from ctxtree.counting.counts import ContextCounts
from ctxtree.counting.postings import Postings, count_by_item
from ctxtree.counting.windows import Windows
from ctxtree.kernel.functions import LOG_ZERO, log_rising_each, logaddexp_each
from ctxtree.kernel.lanes import WIDTH
from ctxtree.kernel.polynomials import PriorTables

# Products of two items' factors, each within e^±250, stay far inside the range of a float.
_LARGEST_LOG = 250.0
_FILL_FROM = 0.65


@dataclass(frozen=True, eq=False)
class Settings:
    """A kernel's settings, checked and fitted to an alphabet."""

    sigma: float | None
    epsilon: float
    weights: Floats
    prior: PriorTables

    @property
    def log_stop(self) -> float:
        return float(np.log1p(-self.epsilon)) if self.epsilon < 1 else LOG_ZERO

    @property
    def log_split(self) -> float:
        return float(np.log(self.epsilon)) if self.epsilon > 0 else LOG_ZERO


class Entries(NamedTuple):
    """The lists of a block's nodes, or of its cells (see Postings)."""

    first: Indices
    above: Codes
    peak: Floats  # the greatest count in each list
    count: Floats  # Σq at a node, q at a cell
    factor: Floats  # u·g(Σq) at a node, g(q) at a cell; one component after another


class Terms(NamedTuple):
    """A block of items: its trie, and a few numbers for each item at each node and cell.

    At a `tame` node the polynomials hold and nothing can overflow. There `factor` and `split` are plain
    numbers; elsewhere they are logarithms. Every node below a tame one is tame.
    """

    child_start: Codes
    symbol: Codes
    cell_start: Codes
    cell_symbol: Codes
    tame: Flags
    nodes: Entries
    cells: Entries
    split: Floats  # v


class ItemTotals(NamedTuple):
    """One value for each item of a block."""

    mass: Floats  # the sum of its weighted counts
    log_alone: Floats  # log Υ(x)
    log_self: Floats  # log R(x, x)


def terms_of(windows: Windows, settings: Settings) -> tuple[Terms, ItemTotals]:
    counts, lists = count_by_item(windows, _FILL_FROM)
    n_entries, n_items = len(lists.node_item), len(windows.item_bounds) - 1
    cell_above = lists.cell_above.astype(np.intp)
    count = lists.cell_count
    if settings.sigma is not None:
        scale = settings.sigma / np.maximum(np.diff(windows.item_bounds), 1)
        count = count * scale[lists.node_item][cell_above]
    total = _sums(cell_above, count, n_entries)
    symbols = np.repeat(counts.cell_symbol, np.diff(lists.cell_first))

    parts = [_component(row, symbols, count, total, cell_above) for row in settings.prior.parameters]
    log_weights = np.log(settings.weights)
    alone = reduce(
        logaddexp_each, (part.alone + weight for part, weight in zip(parts, log_weights, strict=True))
    )
    twice = reduce(
        logaddexp_each, (part.twice + weight for part, weight in zip(parts, log_weights, strict=True))
    )
    extent = reduce(np.maximum, (part.extent + np.abs(part.alone - alone) for part in parts))
    log_u, log_v = _weigh_upwards(counts, lists, settings, alone, twice, extent)

    node_peak, cell_peak = _greatest(total, lists.node_first), _greatest(count, lists.cell_first)
    reach = settings.prior.reach / 2
    tame = (_greatest(extent, lists.node_first) < _LARGEST_LOG) & (node_peak <= reach[-1])
    tame[counts.cell_node[cell_peak > reach[counts.cell_symbol]]] = False
    tame_entries = np.repeat(tame, np.diff(lists.node_first))
    leaves = [
        log_u + p.alone + p.total_rising + weight / 2 for p, weight in zip(parts, log_weights, strict=True)
    ]
    risings = _laid_out([part.rising for part in parts], tame_entries[cell_above])
    terms = Terms(
        counts.child_start,
        counts.symbol,
        counts.cell_start,
        counts.cell_symbol.copy(),
        tame,
        Entries(
            lists.node_first, lists.node_above, node_peak, _laid_out([total]), _laid_out(leaves, tame_entries)
        ),
        Entries(lists.cell_first, lists.cell_above, cell_peak, _laid_out([count]), risings),
        _laid_out([log_v], tame_entries),
    )
    roots = slice(n_items)
    return terms, ItemTotals(total[roots].copy(), alone[roots].copy(), twice[roots] - 2 * alone[roots])


class _Component(NamedTuple):
    rising: Floats  # log g(q) at each cell entry; the others are for node entries
    total_rising: Floats
    alone: Floats  # log G(x)
    twice: Floats  # log G(x + x)
    extent: Floats  # bounds the logarithm of any product of the node's h, by Cauchy-Schwarz


def _component(
    parameters: Floats, symbols: Codes, count: Floats, total: Floats, above: Indices
) -> _Component:
    symmetric = parameters[:-1].min() == parameters[:-1].max()
    b, b_sum = parameters[:1] if symmetric else parameters[symbols], parameters[-1:]
    rising, total_rising = log_rising_each(b, count), log_rising_each(b_sum, total)
    growth = _sums(above, log_rising_each(b, 2 * count) - 2 * rising, len(total))
    total_growth = log_rising_each(b_sum, 2 * total) - 2 * total_rising
    alone = _sums(above, rising + count * np.log((b + 1) / (b_sum + 1)), len(total)) - total_rising
    return _Component(rising, total_rising, alone, 2 * alone + growth - total_growth, growth + total_growth)


def _weigh_upwards(
    counts: ContextCounts, lists: Postings, settings: Settings, alone: Floats, twice: Floats, extent: Floats
) -> tuple[Floats, Floats]:
    """Turn the values of nodes into those of their subtrees, in place. Returns log(u/G) and log v."""
    log_u, log_v = np.zeros(len(alone)), np.full(len(alone), LOG_ZERO)
    inner = np.repeat(counts.symbol != counts.n_symbols, np.diff(lists.node_first))
    levels = lists.node_first[counts.level_start]
    for depth in range(counts.depth - 1, -1, -1):
        here, below = slice(*levels[depth : depth + 2]), slice(*levels[depth + 1 : depth + 3])
        above, size, splits = lists.node_above[below] - here.start, here.stop - here.start, inner[here]
        children = _sums(above, alone[below], size)
        widest = np.maximum(extent[here], _sums(above, extent[below], size))
        extent[here] = widest + np.abs(alone[here] - children)
        for values, of_children in (alone, children), (twice, _sums(above, twice[below], size)):
            mixed = logaddexp_each(values[here] + settings.log_stop, of_children + settings.log_split)
            np.copyto(values[here], mixed, where=splits)
        np.copyto(log_u[here], settings.log_stop / 2, where=splits)
        np.copyto(log_v[here], settings.log_split / 2 + children - alone[here], where=splits)
    return log_u - alone, log_v


def _sums(owners: Indices | Codes, values: Floats, size: int) -> Floats:
    return np.bincount(owners, values, size).astype(np.float64, copy=False)


def _greatest(values: Floats, bounds: Indices) -> Floats:
    return np.maximum.reduceat(values, bounds[:-1]) if len(values) else np.empty(0)


def _laid_out(parts: list[Floats], as_factor: Flags | None = None) -> Floats:
    """Arrays end to end, with slack for whole lanes, and exponentiated where asked."""
    flat = np.concatenate([*parts, np.ones(WIDTH)])
    if as_factor is not None:
        rows = flat[:-WIDTH].reshape(len(parts), -1)
        np.exp(rows, out=rows, where=True if as_factor.all() else as_factor)
    return flat
