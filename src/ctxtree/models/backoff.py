"""A model in back-off form, and scoring many items under many such models.

After a context, a symbol with a cell at the deepest node has that cell's probability. Any other has the
probability that the parent gives it, times the node's factor. So log P is -log a plus a term for each node
and each cell on the window's path, and an item's score is a sparse dot product with its own counts.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ctxtree.arrays import Codes, Floats, Indices
from ctxtree.counting.counts import ContextCounts, count_and_trace
from ctxtree.counting.walk import find
from ctxtree.counting.windows import Windows
from ctxtree.jit import jit, jit_inline

# Who has a node or a cell: entries starts[f] … starts[f + 1] - 1 give items and their counts.
Postings = tuple[Indices, Codes, Floats]
_DENSE_SHARE = 0.15  # a list this full is stored whole, and added by a vector loop


@dataclass(frozen=True, eq=False)
class BackOff:
    counts: ContextCounts
    log_probability: Floats  # of each cell
    log_factor: Floats  # of each node

    def log_probabilities(self, windows: Windows) -> Floats:
        c = self.counts
        arrays = c.parent, c.cell_start, c.cell_symbol, self.log_probability, self.log_factor
        return _back_off(c.locate(windows), windows.targets, *arrays, -np.log(c.n_symbols))

    def distributions(self, windows: Windows) -> Floats:
        c = self.counts
        arrays = c.parent, c.cell_start, c.cell_symbol, self.log_probability, self.log_factor
        return _spread(c.locate(windows), *arrays, c.n_symbols)

    @cached_property
    def cell_terms(self) -> Floats:
        """What each cell adds to log P, beyond its node's factor."""
        c = self.counts
        above = np.where(c.cell_parent >= 0, self.log_probability[c.cell_parent], -np.log(c.n_symbols))
        return self.log_probability - above - np.repeat(self.log_factor, np.diff(c.cell_start))


@dataclass(frozen=True, eq=False)
class ItemIndex:
    """The joint trie of some items, with the items that have each node and each cell."""

    trie: ContextCounts
    n_windows: Indices
    nodes: Postings
    cells: Postings

    @classmethod
    def of(cls, windows: Windows) -> Self:
        trie, cells = count_and_trace(windows)
        nodes, bounds = trie.cell_node[cells].astype(np.int32), windows.item_bounds
        return cls(
            trie, np.diff(bounds), _post(nodes, bounds, trie.parent), _post(cells, bounds, trie.cell_parent)
        )

    def log_likelihoods(self, model: BackOff) -> Floats:
        """The log-probability of each item."""
        totals: Floats = self.n_windows * -np.log(model.counts.n_symbols)
        ours, theirs = (
            (c.child_start, c.symbol, c.cell_start, c.cell_symbol) for c in (self.trie, model.counts)
        )
        _add_shared(ours, self.nodes, self.cells, theirs, model.log_factor, model.cell_terms, totals)
        return totals


@jit
def _back_off(
    nodes: Codes,
    targets: Codes,
    parent: Codes,
    cell_start: Codes,
    cell_symbol: Codes,
    log_probability: Floats,
    log_factor: Floats,
    log_uniform: float,
) -> Floats:
    values = np.empty(len(nodes))
    for window in range(len(nodes)):
        node, cell, value = nodes[window], -1, 0.0
        while node >= 0:
            cell = find(cell_start, cell_symbol, node, targets[window])
            if cell >= 0:
                break
            value += log_factor[node]
            node = parent[node]
        values[window] = value + (log_probability[cell] if cell >= 0 else log_uniform)
    return values


@jit
def _spread(
    nodes: Codes,
    parent: Codes,
    cell_start: Codes,
    cell_symbol: Codes,
    log_probability: Floats,
    log_factor: Floats,
    n_symbols: int,
) -> Floats:
    rows = np.zeros((len(nodes), n_symbols))
    for window in range(len(nodes)):
        node, passed = nodes[window], 0.0
        while node >= 0:
            for cell in range(cell_start[node], cell_start[node + 1]):
                if rows[window, cell_symbol[cell]] == 0:
                    rows[window, cell_symbol[cell]] = np.exp(passed + log_probability[cell])
            passed += log_factor[node]
            node = parent[node]
        rest = np.exp(passed) / n_symbols
        for symbol in range(n_symbols):
            if rows[window, symbol] == 0:
                rows[window, symbol] = rest
    return rows


@jit
def _post(deepest: Codes, item_bounds: Indices, parent: Codes) -> Postings:
    """Postings of nodes or of cells, given the deepest one of each window."""
    n_items, n_features = len(item_bounds) - 1, len(parent)
    last_item, starts = np.zeros(n_features, np.int32), np.zeros(n_features + 1, np.int64)
    for item in range(n_items):
        for window in range(item_bounds[item], item_bounds[item + 1]):
            feature = deepest[window]
            while feature >= 0 and last_item[feature] != item + 1:
                last_item[feature] = item + 1
                starts[feature + 1] += 1
                feature = parent[feature]
    for feature in range(n_features):
        size = starts[feature + 1]
        starts[feature + 1] = starts[feature] + (n_items if size >= max(8, _DENSE_SHARE * n_items) else size)
        last_item[feature] = 0
    items, counts = np.zeros(starts[n_features], np.int32), np.zeros(starts[n_features])
    used = np.zeros(n_features, np.int32)
    for item in range(n_items):
        for window in range(item_bounds[item], item_bounds[item + 1]):
            feature = deepest[window]
            while feature >= 0:
                used[feature] += last_item[feature] != item + 1
                last_item[feature] = item + 1
                is_whole = starts[feature + 1] - starts[feature] == n_items
                entry = starts[feature] + (item if is_whole else used[feature] - 1)
                items[entry] = item
                counts[entry] += 1
                feature = parent[feature]
    return starts, items, counts


@jit_inline
def _add(postings: Postings, feature: int, term: float, totals: Floats) -> None:
    starts, items, counts = postings
    first, stop = np.uint64(starts[feature]), np.uint64(starts[feature + 1])
    if stop - first == len(totals):
        for item in range(stop - first):
            totals[item] += term * counts[first + item]
    else:
        for entry in range(first, stop):
            totals[np.uint32(items[entry])] += term * counts[entry]


@jit
def _add_shared(
    ours: tuple[Codes, Codes, Codes, Codes],
    node_postings: Postings,
    cell_postings: Postings,
    theirs: tuple[Codes, Codes, Codes, Codes],
    node_terms: Floats,
    cell_terms: Floats,
    totals: Floats,
) -> None:
    """Walk the nodes that the items' trie and the model's share, breadth first."""
    child_start, symbol, cell_start, cell_symbol = ours
    model_child_start, model_symbol, model_cell_start, model_cell_symbol = theirs
    queue = np.empty((min(len(symbol), len(model_symbol)), 2), np.int32)
    queue[0, 0] = queue[0, 1] = 0
    done, size = 0, 1
    while done < size:
        node, model_node = queue[done, 0], queue[done, 1]
        done += 1
        _add(node_postings, node, node_terms[model_node], totals)
        for model_cell in range(model_cell_start[model_node], model_cell_start[model_node + 1]):
            cell = find(cell_start, cell_symbol, node, model_cell_symbol[model_cell])
            if cell >= 0:
                _add(cell_postings, cell, cell_terms[model_cell], totals)
        for model_child in range(model_child_start[model_node], model_child_start[model_node + 1]):
            child = find(child_start, symbol, node, model_symbol[model_child])
            if child >= 0:
                queue[size, 0], queue[size, 1] = child, model_child
                size += 1
