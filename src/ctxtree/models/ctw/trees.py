"""Complete trees from a decision at each node: pruned by a criterion, or drawn from the posterior."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from scipy.special import expit, xlogy

from ctxtree._support.arrays import (
    Array,
    Codes,
    Flags,
    Floats,
    Indices,
    bounds_of,
    gather_runs,
    owners_of,
    sums_by,
)
from ctxtree.counting.counts import ContextCounts
from ctxtree.counting.walk import find
from ctxtree.errors import LimitError
from ctxtree.models.ctw import weighting
from ctxtree.models.ctw.posterior import Posterior
from ctxtree.models.stand_ins import without_starts
from ctxtree.models.tree import Tree
from ctxtree.models.tree_nodes import Completion

Path: TypeAlias = tuple[int, ...]  # codes from the root down, so the nearest symbol first

MAX_DRAWN_SPLITS = 100_000  # of nodes without data, in one tree


def best_splits(
    posterior: Posterior, leaf_score: Floats, stop: float, split: float, unvisited: Floats
) -> tuple[Flags, Floats]:
    """As `weighting.maximise`."""
    counts = posterior.counts
    n_children = posterior.alphabet.n_context_symbols
    trie = counts.level_start, counts.child_start, counts.symbol, counts.n_symbols
    return weighting.maximise(*trie, n_children, leaf_score, stop, split, unvisited)


def children_of(counts: ContextCounts, nodes: Indices) -> Indices:
    return gather_runs(counts.child_start, nodes)[0]


def grow(counts: ContextCounts, decide: Callable[[Indices], Flags], roots: Indices) -> tuple[Indices, Flags]:
    """The visited nodes that hang from these roots, and whether each splits."""
    levels = [roots]
    decisions = [decide(roots)]
    while decisions[-1].any():
        levels.append(children_of(counts, levels[-1][decisions[-1]]))
        decisions.append(decide(levels[-1]))
    return np.concatenate(levels), np.concatenate(decisions)


def node_at(counts: ContextCounts, path: Path) -> int:
    """The node at the end of a path, or -1 if it has no data."""
    node = 0
    for code in path:
        node = find(counts.child_start, counts.symbol, node, code) if node >= 0 else -1
    return node


def assemble(
    posterior: Posterior, nodes: Indices, splits: Flags, open_levels: Flags, exceptions: Mapping[Path, bool]
) -> Tree:
    """The tree of `grow`'s result. A node without data splits as `open_levels` says, but for exceptions."""
    counts = posterior.counts
    parent = np.searchsorted(nodes, counts.parent[nodes])
    symbol = counts.symbol[nodes]
    parent[0] = -1
    log_likelihood = float(posterior.leaf_evidence[nodes[~splits]].sum())
    if exceptions:
        nodes, parent, symbol, splits = _with_unvisited(
            counts, (nodes, parent, symbol, splits), open_levels, exceptions
        )
    cells, visited_bounds = gather_runs(counts.cell_start, nodes[nodes >= 0])
    sizes = np.zeros(len(nodes), np.int64)
    sizes[nodes >= 0] = np.diff(visited_bounds)
    bounds = bounds_of(sizes)
    owners = owners_of(bounds)
    symbols = counts.cell_symbol[cells]
    seen = counts.cell_count[cells]
    means = posterior.leaf_means(nodes[owners], symbols, seen, sums_by(owners, seen)[owners])
    links = parent.astype(np.int32), symbol, np.ones(len(nodes), bool)
    completion = Completion(splits, open_levels)
    tree = Tree(posterior.alphabet, *links, bounds, symbols, seen, means, completion)
    if not posterior.start_is_real:
        tree = without_starts(tree)
    log_prior = _log_prior(posterior, tree._splits_at)
    return replace(
        tree, log_prior=log_prior, log_posterior=min(0.0, log_prior + log_likelihood - posterior.log_evidence)
    )


def pruned(posterior: Posterior, criterion: str) -> Tree:
    """The tree with the best BIC or AIC. Only leaves with data are charged for their parameters."""
    counts = posterior.counts
    frequencies = counts.cell_count / counts.totals[counts.cell_node]
    fits = sums_by(counts.cell_node, xlogy(counts.cell_count, frequencies), counts.n_nodes)
    parameter_price = math.log(max(counts.totals[0], 1)) / 2 if criterion == "bic" else 1
    price = (counts.n_symbols - 1) * parameter_price
    splits, _ = best_splits(posterior, fits - price, 0.0, 0.0, np.zeros(counts.depth + 1))
    grown = grow(counts, splits.__getitem__, np.zeros(1, np.int64))
    return assemble(posterior, *grown, np.zeros(counts.depth + 1, bool), {})


def draw(posterior: Posterior, rng: np.random.Generator) -> Tree:
    """A tree from the posterior. Where there is no data, that is the prior."""
    counts = posterior.counts
    n_children = posterior.alphabet.n_context_symbols
    epsilon = math.exp(posterior.prior.log_split)

    def decide(nodes: Indices) -> Flags:
        return np.asarray(rng.random(len(nodes)) < expit(-posterior.odds[nodes]))

    nodes, splits = grow(counts, decide, np.zeros(1, np.int64))
    unvisited_splits: dict[Path, bool] = {}

    def branch(path: Path, free: Array, number: int) -> None:
        if len(path) + 1 >= counts.depth:
            return
        for code in rng.choice(free, number, replace=False).tolist():
            unvisited_splits[(*path, code)] = True
            if len(unvisited_splits) > MAX_DRAWN_SPLITS:
                raise LimitError(
                    f"a drawn tree has over {MAX_DRAWN_SPLITS:,} splits where there is no data; "
                    "use a smaller epsilon or depth"
                )
            branch((*path, code), np.arange(n_children), rng.binomial(n_children, epsilon))

    inner = nodes[splits]
    n_visited = counts.child_start[inner + 1] - counts.child_start[inner]
    has_marker_child = counts.symbol[counts.child_start[inner + 1] - 1] == counts.n_symbols
    n_visited[has_marker_child] -= 1
    numbers = rng.binomial(n_children - n_visited, epsilon)
    for node, number in zip(inner[numbers > 0], numbers[numbers > 0], strict=True):
        branch(counts.context(node)[::-1], missing_children(posterior, node), number)
    return assemble(posterior, nodes, splits, np.zeros(counts.depth + 1, bool), unvisited_splits)


def missing_children(posterior: Posterior, node: int) -> Indices:
    """The symbols, other than the marker, that lead from a node to no data."""
    counts = posterior.counts
    visited = counts.symbol[counts.child_start[node] : counts.child_start[node + 1]]
    return np.setdiff1d(np.arange(posterior.alphabet.n_context_symbols), visited, assume_unique=True)


def _log_prior(posterior: Posterior, splits_at: list[int]) -> float:
    n_children = posterior.alphabet.n_context_symbols
    prior = posterior.prior
    nodes_at = [1, *(splits * n_children for splits in splits_at)]
    n_splits = sum(splits_at)
    n_stops = sum(nodes_at[: posterior.counts.depth]) - n_splits
    terms = (n_splits, prior.log_split), (n_stops, prior.log_stop)
    return sum((number * value for number, value in terms if number and value), 0.0)


def _with_unvisited(
    counts: ContextCounts,
    stored: tuple[Indices, Indices, Codes, Flags],
    open_levels: Flags,
    exceptions: Mapping[Path, bool],
) -> tuple[Indices, Indices, Codes, Flags]:
    """Store the exceptions and the nodes that lead to them too, as node -1, in breadth-first order."""
    nodes = stored[0]
    places: dict[Path, int] = {}
    added: list[tuple[int, int, int, bool]] = []

    def place_of(path: Path) -> int:
        if path not in places:
            node = node_at(counts, path)
            if node >= 0:
                places[path] = int(np.searchsorted(nodes, node))
            else:
                added.append(
                    (-1, place_of(path[:-1]), path[-1], exceptions.get(path, open_levels[len(path)]))
                )
                places[path] = len(nodes) + len(added) - 1
        return places[path]

    for path in exceptions:
        place_of(path)
    columns: Iterable[tuple[Array, tuple[int, ...]]] = zip(stored, zip(*added, strict=True), strict=True)
    nodes, parent, symbol, splits = (np.append(old, np.array(new, old.dtype)) for old, new in columns)
    rank = np.full(len(nodes), -1)
    rank[0] = 0
    while (rank < 0).any():
        level = np.flatnonzero((rank < 0) & (rank[parent] >= 0))
        in_order = level[np.lexsort((symbol[level], rank[parent[level]]))]
        rank[in_order] = rank.max() + 1 + np.arange(len(level))
    order = np.argsort(rank)
    return nodes[order], np.where(parent >= 0, rank[parent], -1)[order], symbol[order], splits[order]
