"""Scoring many items under many models in back-off form.

log P is -log a plus a term for each node and each cell of the model on the window's path. An item's score is
therefore a sparse dot product with its own counts, and only the contexts that the two share cost anything.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ctxtree.arrays import Codes, Floats, Indices, owners_of
from ctxtree.counting.counts import ContextCounts, count_and_trace
from ctxtree.counting.windows import Windows
from ctxtree.jit import jit_bare, jit_part
from ctxtree.models.backoff import BackOff

# Who has a node or a cell f: the entries from ends[f + 1] up to ends[f] give items and their counts.
Postings = tuple[Indices, Codes, Floats]
Trie = tuple[Codes, Codes, Codes, Codes]

_DENSE = 6  # a list with one item in so many is stored whole, and added by a vector loop
_at = np.uint64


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
        nodes = trie.cell_node[cells].astype(np.int32)
        lists = _postings(windows, nodes, trie.parent), _postings(windows, cells, trie.cell_parent)
        return cls(trie, np.diff(windows.item_bounds), *lists)

    def log_likelihoods(self, model: BackOff) -> Floats:
        """The log-probability of each item."""
        totals: Floats = self.n_windows * -np.log(model.counts.n_symbols)
        ours, theirs = (
            (c.child_start, c.symbol, c.cell_start, c.cell_symbol) for c in (self.trie, model.counts)
        )
        queue = np.empty((min(self.trie.n_nodes, model.counts.n_nodes) + 1, 2), np.int32)
        _add_shared(ours, self.nodes, self.cells, theirs, model.log_factor, model.cell_terms, queue, totals)
        return totals


def _postings(windows: Windows, deepest: Codes, parent: Codes) -> Postings:
    """The lists of nodes or of cells, given the deepest one of each window."""
    n_items, n_features = len(windows.item_bounds) - 1, len(parent)
    # A window is a child of its deepest feature, and has a list of one.
    parents = np.concatenate([parent, deepest])
    room = min(_DENSE * len(windows) * (windows.depth + 1), n_items * n_features) + len(windows) + 1
    ends, items, counts = np.empty(len(parents) + 1, np.int64), np.empty(room, np.int32), np.empty(room)
    ends[n_features:] = np.arange(len(windows), -1, -1)
    items[: len(windows)], counts[: len(windows)] = owners_of(windows.item_bounds)[::-1], 1
    families = np.full(n_features, -1, np.int32), np.empty(len(parents), np.int32)
    _merge_upwards(parents, *families, np.zeros(n_items), (ends, items, counts))
    return ends, items, counts


@jit_bare
def _merge_upwards(parents: Codes, eldest: Codes, sibling: Codes, sums: Floats, postings: Postings) -> None:
    """Each list is the sum of its children's. In this order, memory is read almost in sequence."""
    ends, items, counts = postings
    n_items = len(sums)
    for child in range(len(parents)):
        if parents[child] >= 0:
            sibling[child] = eldest[_at(parents[child])]
            eldest[_at(parents[child])] = child
    for feature in range(len(eldest) - 1, -1, -1):
        first = stop = ends[_at(feature + 1)]
        child = eldest[_at(feature)]
        while child >= 0:
            for entry in range(_at(ends[_at(child + 1)]), _at(ends[_at(child)])):
                items[_at(stop)] = item = items[entry]
                stop += (sums[_at(item)] == 0) & (counts[entry] > 0)
                sums[_at(item)] += counts[entry]
            child = sibling[_at(child)]
        if stop - first >= max(min(8, n_items), n_items / _DENSE):
            stop = first + n_items
            for item in range(n_items):
                items[_at(first + item)] = item
        for entry in range(_at(first), _at(stop)):
            counts[entry] = sums[_at(items[entry])]
            sums[_at(items[entry])] = 0
        ends[_at(feature)] = stop


@jit_part
def _add(postings: Postings, feature: int, term: float, totals: Floats) -> None:
    ends, items, counts = postings
    first, stop = _at(ends[_at(feature + 1)]), _at(ends[_at(feature)])
    if stop - first == _at(len(totals)):
        for item in range(stop - first):
            totals[item] += term * counts[first + item]
    else:
        for entry in range(first, stop):
            totals[_at(items[entry])] += term * counts[entry]


@jit_part
def _seek(symbols: Codes, low: int, stop: int, wanted: int) -> int:
    """The first place from `low` with a symbol of at least `wanted`, or else the last place."""
    size = stop - low
    while size > 1:
        half = size >> 1
        low += half * (symbols[_at(low + half - 1)] < wanted)
        size -= half
    return low


@jit_bare
def _add_shared(
    ours: Trie,
    node_postings: Postings,
    cell_postings: Postings,
    theirs: Trie,
    node_terms: Floats,
    cell_terms: Floats,
    queue: Codes,
    totals: Floats,
) -> None:
    """Walk the nodes that the items' trie and the model's share, breadth first."""
    child_start, symbol, cell_start, cell_symbol = ours
    model_child_start, model_symbol, model_cell_start, model_cell_symbol = theirs
    queue[0, 0] = queue[0, 1] = 0
    done, size = 0, 1
    while done < size:
        node, model_node = queue[_at(done), 0], queue[_at(done), 1]
        here, after, model_here, model_after = _at(node), _at(node + 1), _at(model_node), _at(model_node + 1)
        done += 1
        _add(node_postings, node, node_terms[model_here], totals)
        for model_cell in range(_at(model_cell_start[model_here]), _at(model_cell_start[model_after])):
            cell = _seek(cell_symbol, cell_start[here], cell_start[after], model_cell_symbol[model_cell])
            if cell_symbol[_at(cell)] == model_cell_symbol[model_cell]:
                _add(cell_postings, cell, cell_terms[model_cell], totals)
        if child_start[here] == child_start[after]:
            continue
        for model_child in range(_at(model_child_start[model_here]), _at(model_child_start[model_after])):
            child = _seek(symbol, child_start[here], child_start[after], model_symbol[model_child])
            queue[_at(size), 0], queue[_at(size), 1] = child, model_child
            size += symbol[_at(child)] == model_symbol[model_child]
