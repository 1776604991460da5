"""Log-likelihoods of many samples under many trees, through the contexts that they share.

Along a context's path, log Q(y) is the root's value plus what each node changes. So a tree's row of scores
is a sum over its own nodes: the change of floor times the node's count in every sample, and likewise for each
symbol that lies above the floor there or at the parent. All trees go through a context together, while its
counts are in the cache. Each tree still adds its terms in its own order, so no score depends on the batch.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ctxtree.arrays import Array, Codes, Floats, Indices, bounds_of, owners_of
from ctxtree.counting.walk import find
from ctxtree.jit import jit, jit_bare
from ctxtree.lanes import WIDTH, load, store
from ctxtree.models.incomplete.fitted import FittedTree
from ctxtree.pairwise.sample_index import SampleIndex, aligned_rows


class Forest(NamedTuple):
    """The contexts of several trees as one trie, breadth first, with the terms of each."""

    n_trees: int
    parent: Codes
    symbol: Codes
    term_start: Indices
    term_tree: Codes
    term_symbol: Codes  # n_symbols for a change of floor
    term_change: Floats


def forest_of(trees: Sequence[FittedTree], n_symbols: int) -> Forest:
    """Each root starts a tree, which must give every symbol a positive probability."""

    def joined(name: str) -> Array:
        return np.concatenate([getattr(tree, name) for tree in trees])

    bounds = bounds_of([len(tree.parent) for tree in trees])
    parent, symbol = joined("parent"), joined("symbol")
    parent = np.where(parent < 0, -1, parent + bounds[owners_of(bounds)])
    order, tree_of, context_start, context_parent = _merged(parent, symbol, n_symbols)
    cell_start = bounds_of(np.concatenate([tree.cell_start[1:] - tree.cell_start[:-1] for tree in trees]))
    log_floor = np.log(joined("floor"))
    cells = (
        cell_start,
        joined("cell_symbol"),
        np.log(joined("cell_probability")) - log_floor[owners_of(cell_start)],
    )
    term_start, *terms = _terms(order, parent, tree_of, log_floor, *cells, n_symbols)
    contexts = context_parent, symbol[order[context_start[:-1]]]
    return Forest(int(context_start[1]), *contexts, term_start[context_start], *terms)  # type: ignore[arg-type]


def _merged(parent: Indices, symbol: Codes, n_symbols: int) -> tuple[Indices, Indices, Indices, Codes]:
    """The nodes in the order of their contexts, each one's tree, and each context's start and parent."""
    roots, context, tree_of = np.flatnonzero(parent < 0), np.full(len(parent), -1), np.empty_like(parent)
    context[roots], tree_of[roots] = 0, np.arange(len(roots))
    order, waiting, n_contexts = [roots], np.flatnonzero(parent >= 0), 1
    while len(waiting):
        ready = context[parent[waiting]] >= 0
        level, waiting = waiting[ready], waiting[~ready]
        tree_of[level] = tree_of[parent[level]]
        keys = context[parent[level]] * (n_symbols + 1) + symbol[level]
        ranks = np.argsort(keys)
        order.append(level[ranks])
        context[order[-1]] = n_contexts - 1 + np.cumsum(np.diff(keys[ranks], prepend=-1) > 0)
        n_contexts = context[order[-1][-1]] + 1
    nodes, starts = np.concatenate(order), bounds_of(np.bincount(context))
    return nodes, tree_of, starts, context[parent[nodes[starts[:-1]]]].astype(np.int32)


@jit
def _terms(
    order: Indices,
    parent: Indices,
    tree_of: Indices,
    log_floor: Floats,
    cell_start: Indices,
    cell_symbol: Codes,
    cell_excess: Floats,
    n_symbols: int,
) -> tuple[Indices, Codes, Codes, Floats]:
    start = np.zeros(len(order) + 1, np.int64)
    for place in range(len(order)):
        node, above = order[place], parent[order[place]]
        inherited = cell_start[above + 1] - cell_start[above] if above >= 0 else 0
        start[place + 1] = start[place] + 1 + cell_start[node + 1] - cell_start[node] + inherited
    tree, symbol, change = np.empty(start[-1], np.int32), np.empty(start[-1], np.int32), np.empty(start[-1])
    for place in range(len(order)):
        node, above, term = order[place], parent[order[place]], np.uint64(start[place])
        tree[term], symbol[term] = tree_of[node], n_symbols
        change[term] = log_floor[node] - (log_floor[above] if above >= 0 else 0.0)
        for source, sign in ((node, 1.0), (above, -1.0)):
            for cell in range(cell_start[source], cell_start[source + 1] if source >= 0 else 0):
                term += np.uint64(1)
                tree[term], symbol[term] = tree_of[node], cell_symbol[np.uint64(cell)]
                change[term] = sign * cell_excess[np.uint64(cell)]
    return start, tree, symbol, change


def log_likelihoods(forest: Forest, index: SampleIndex, n_symbols: int) -> Floats:
    """The log-likelihood of each sample (columns) under each tree (rows)."""
    scores = aligned_rows(forest.n_trees, index.n_samples)
    _score(forest, index, np.empty_like(forest.parent), np.full(n_symbols + 1, -1, np.int32), scores)
    return scores[:, : index.n_samples]


@jit_bare
def _score(forest: Forest, index: SampleIndex, found: Codes, feature_of: Codes, scores: Floats) -> None:
    _, _, cell_start, cell_symbol, dense_row, dense, entry_start, entry_sample, entry_count, _ = index
    at = np.uint64  # an unsigned index needs no check for a negative value
    for context in range(len(found)):
        node = found[forest.parent[context]] if context else 0
        if context and node >= 0:
            node = find(index.child_start, index.symbol, node, forest.symbol[context])
        found[context] = node
        if node < 0:
            continue
        feature_of[-1] = len(cell_symbol) + node
        for cell in range(cell_start[node], cell_start[node + 1]):
            feature_of[at(cell_symbol[at(cell)])] = cell
        for term in range(forest.term_start[context], forest.term_start[context + 1]):
            feature = feature_of[at(forest.term_symbol[at(term)])]
            if feature < 0:
                continue
            row, change = scores[at(forest.term_tree[at(term)])], forest.term_change[at(term)]
            if dense_row[at(feature)] >= 0:
                counts = dense[at(dense_row[at(feature)])]
                for sample in range(0, len(row), WIDTH):
                    store(row, sample, load(row, sample) + change * load(counts, sample))
            else:
                for entry in range(entry_start[at(feature)], entry_start[at(feature + 1)]):
                    row[at(entry_sample[at(entry)])] += change * entry_count[at(entry)]
        for cell in range(cell_start[node], cell_start[node + 1]):
            feature_of[at(cell_symbol[at(cell)])] = -1
