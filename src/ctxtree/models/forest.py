"""Log-likelihoods of many items under many trees, through the contexts that they share.

Along a context's path, log Q(y) is the root's value plus what each node changes. So a tree's row of scores
is a sum over its own nodes: the change of floor times the node's count in every item, and likewise for each
symbol that lies above the floor there or at the parent. All trees take one such feature together, while its
counts are in the cache. Each tree still adds its terms in its own order, so no score depends on the batch.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Codes, Floats, Indices, aligned_empty, bounds_of, owners_of
from ctxtree._support.jit import ix, jit_bare, jit_part, wide
from ctxtree._support.simd import WIDTH, keep_loops_rolled, load, load_indices, store
from ctxtree.counting.build import sort_prefix
from ctxtree.counting.item_index import ItemIndex
from ctxtree.counting.walk import find


class LogTree(NamedTuple):
    """One tree, or several side by side, with a logarithm at each node and an excess over it at each cell."""

    parent: Codes
    symbol: Codes
    cell_start: Codes
    cell_symbol: Codes
    log_floor: Floats
    cell_excess: Floats
    are_changes: bool  # they are differences from the parent's already


class Forest(NamedTuple):
    """The contexts of several trees as one trie, breadth first. Each has features, and those have terms."""

    n_trees: int
    parent: Codes
    symbol: Codes
    feature_start: Indices
    feature_symbol: Codes  # n_symbols for a change of floor
    term_start: Indices
    term_tree: Codes
    term_change: Floats


class _Nodes(NamedTuple):
    """The nodes of all the trees, end to end."""

    parent: Indices  # -1 where there is nothing to subtract
    tree: Indices
    log_floor: Floats
    cell_start: Indices
    cell_symbol: Codes
    cell_excess: Floats  # of its logarithm over that of the floor


def forest_of(trees: Sequence[LogTree], n_symbols: int) -> Forest:
    """Each root starts a tree."""

    bounds = bounds_of([len(tree.parent) for tree in trees])
    parent = np.concatenate([tree.parent for tree in trees])
    parent = np.where(parent < 0, -1, parent + bounds[owners_of(bounds)])
    symbol = np.concatenate([tree.symbol for tree in trees])
    order, tree_of, context_start, context_parent = _merged(parent, symbol, n_symbols)
    cell_start = bounds_of(np.concatenate([tree.cell_start[1:] - tree.cell_start[:-1] for tree in trees]))
    if trees[0].are_changes:
        parent.fill(-1)
    nodes = _Nodes(
        parent,
        tree_of,
        log_floor=np.concatenate([tree.log_floor for tree in trees]),
        cell_start=cell_start,
        cell_symbol=np.concatenate([tree.cell_symbol for tree in trees]),
        cell_excess=np.concatenate([tree.cell_excess for tree in trees]),
    )
    # At most a term for each node's floor, for each of its cells, and for each of its parent's.
    room = len(parent) + len(nodes.cell_excess) + np.diff(cell_start)[parent[parent >= 0]].sum()
    forest = Forest(
        int(context_start[1]),
        context_parent,
        symbol[order[context_start[:-1]]],
        feature_start=np.zeros(len(context_start), np.int64),
        feature_symbol=np.empty(room, np.int32),
        term_start=np.zeros(room + 1, np.int64),
        term_tree=np.empty(room, np.int32),
        term_change=np.zeros(room),
    )
    _fill_terms(forest, nodes, order, context_start, np.zeros((3, n_symbols + 1), np.int64))
    n_features = forest.feature_start[-1]
    return forest._replace(
        feature_symbol=forest.feature_symbol[:n_features].copy(),
        term_start=forest.term_start[: n_features + 1].copy(),
    )


def _merged(parent: Indices, symbol: Codes, n_symbols: int) -> tuple[Indices, Indices, Indices, Codes]:
    """The nodes in the order of their contexts, each one's tree, and each context's start and parent."""
    roots = np.flatnonzero(parent < 0)
    context = np.full(len(parent), -1)
    context[roots] = 0
    tree_of = np.empty_like(parent)
    tree_of[roots] = np.arange(len(roots))
    order = [roots]
    waiting = np.flatnonzero(parent >= 0)
    n_contexts = 1
    while len(waiting):
        ready = context[parent[waiting]] >= 0
        level = waiting[ready]
        waiting = waiting[~ready]
        tree_of[level] = tree_of[parent[level]]
        keys = context[parent[level]] * (n_symbols + 1) + symbol[level]
        ranks = np.argsort(keys)
        order.append(level[ranks])
        context[order[-1]] = n_contexts - 1 + np.cumsum(np.diff(keys[ranks], prepend=-1) > 0)
        n_contexts = context[order[-1][-1]] + 1
    nodes = np.concatenate(order)
    starts = bounds_of(np.bincount(context))
    return nodes, tree_of, starts, context[parent[nodes[starts[:-1]]]].astype(np.int32)


@jit_part
def _cells(nodes: _Nodes, node: int) -> range:
    return range(nodes.cell_start[node], nodes.cell_start[node + 1] if node >= 0 else 0)


@jit_bare
def _fill_terms(forest: Forest, nodes: _Nodes, order: Indices, bounds: Indices, scratch: Indices) -> None:
    """A counting sort of each context's terms. A symbol that a node and its parent both have makes one term.

    `scratch` has three rows, with a zero for each symbol and for the floor. `following` counts a symbol's
    terms, and then points at its next free one. The other rows hold the last node, plus 1, for which the
    symbol was counted and placed. Flags are added, not tested, to keep branches out of the inner loops.
    """
    keep_loops_rolled()
    following, counted_for, placed_for = scratch[0], scratch[1], scratch[2]
    for context in range(len(bounds) - 1):
        members = order[bounds[context] : bounds[context + 1]]
        first = forest.feature_start[context]
        symbols = forest.feature_symbol[first:]
        size = 0
        for node in members:
            for source in node, nodes.parent[node]:
                for cell in _cells(nodes, source):
                    symbols[ix(size)] = symbol = nodes.cell_symbol[ix(cell)]
                    size += following[ix(symbol)] == 0
                    following[ix(symbol)] += counted_for[ix(symbol)] != node + 1
                    counted_for[ix(symbol)] = node + 1
        sort_prefix(symbols, wide(size))
        symbols[size] = len(following) - 1
        following[-1] = len(members)
        forest.feature_start[context + 1] = first + size + 1
        for feature in range(first, first + size + 1):
            symbol = ix(forest.feature_symbol[ix(feature)])
            start = forest.term_start[ix(feature)]
            forest.term_start[ix(feature + 1)] = start + following[symbol]
            following[symbol] = start
        for place, node in enumerate(members):
            above = nodes.parent[node]
            tree = nodes.tree[node]
            term = ix(following[-1] + place)
            forest.term_tree[term] = tree
            forest.term_change[term] = nodes.log_floor[node] - nodes.log_floor[above] * (above >= 0)
            for source, sign in (node, 1.0), (above, -1.0):
                for cell in _cells(nodes, source):
                    symbol = ix(nodes.cell_symbol[ix(cell)])
                    following[symbol] += placed_for[symbol] != node + 1
                    term = ix(following[symbol] - 1)
                    placed_for[symbol] = node + 1
                    forest.term_tree[term] = tree
                    forest.term_change[term] += sign * nodes.cell_excess[ix(cell)]
        for symbol in symbols[:size]:
            following[ix(symbol)] = 0


def log_likelihoods(forest: Forest, index: ItemIndex, n_symbols: int) -> Floats:
    """The log-likelihood of each item (columns) under each tree (rows)."""
    scores = aligned_empty(forest.n_trees * index.dense.shape[1]).reshape(forest.n_trees, -1)
    scores.fill(0.0)
    _score(forest, index, np.empty_like(forest.parent), np.full(n_symbols + 1, -1, np.int32), scores)
    return scores[:, : index.n_items]


@jit_bare
def _score(forest: Forest, index: ItemIndex, found: Codes, feature_of: Codes, scores: Floats) -> None:
    """`found` and `feature_of` are scratch: the index's node by context, and its feature by symbol."""
    links, dense_row, dense, entry_start, entry_item, entry_count, _ = index
    child_start, symbol, cell_start, cell_symbol = links
    for context in range(len(found)):
        node = found[forest.parent[context]] if context else 0
        if context and node >= 0:
            node = find(child_start, symbol, node, forest.symbol[context])
        found[context] = node
        if node < 0:
            continue
        feature_of[-1] = len(cell_symbol) + node
        for cell in range(cell_start[node], cell_start[node + 1]):
            feature_of[ix(cell_symbol[ix(cell)])] = cell
        for forest_feature in range(forest.feature_start[context], forest.feature_start[context + 1]):
            feature = feature_of[ix(forest.feature_symbol[ix(forest_feature)])]
            if feature < 0:
                continue
            terms = range(forest.term_start[ix(forest_feature)], forest.term_start[ix(forest_feature + 1)])
            if dense_row[ix(feature)] >= 0:
                counts = dense[ix(dense_row[ix(feature)])]
                for term in terms:
                    row = scores[ix(forest.term_tree[ix(term)])]
                    change = forest.term_change[ix(term)]
                    for item in range(0, len(row), WIDTH):
                        store(row, item, load(row, item) + change * load_indices(counts, item))
            else:
                entries = range(entry_start[ix(feature)], entry_start[ix(feature + 1)])
                for term in terms:
                    row = scores[ix(forest.term_tree[ix(term)])]
                    change = forest.term_change[ix(term)]
                    for entry in entries:
                        row[ix(entry_item[ix(entry)])] += change * entry_count[ix(entry)]
        for cell in range(cell_start[node], cell_start[node + 1]):
            feature_of[ix(cell_symbol[ix(cell)])] = -1
