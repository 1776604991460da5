"""The k most probable trees.

Every tree is the best one with some decisions reversed, and each reversal costs its node's regret whatever
the others are. So the search is over sets of reversals, cheapest first: it takes the cheapest that is still
open, and parts the remaining trees into those that make it and those that do not.
"""

import heapq
import math
from collections.abc import Iterator
from functools import cache
from itertools import count, islice, repeat
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Indices
from ctxtree.models.ctw.posterior import Posterior
from ctxtree.models.ctw.trees import (
    Path,
    assemble,
    best_splits,
    children_of,
    grow,
    missing_children,
    node_at,
)
from ctxtree.models.ctw.weighting import TIE
from ctxtree.models.tree import Tree

MAX_TOP_TREES = 1000


class _Reversal(NamedTuple):
    regret: float
    path: Path


class Ranking:
    """The best decision at each node, with data or without, and the regret of reversing it."""

    def __init__(self, posterior: Posterior) -> None:
        self.posterior = posterior
        self.counts = posterior.counts
        depth = self.counts.depth
        stop = posterior.prior.log_stop
        split = posterior.prior.log_split
        unvisited = np.zeros(depth + 1)
        self.open_levels = np.zeros(depth + 1, bool)
        self.level_regret = [math.inf] * (depth + 1)
        for level in range(depth - 1, -1, -1):
            below = split + posterior.alphabet.n_context_symbols * unvisited[level + 1]
            self.open_levels[level] = below > stop + TIE
            unvisited[level] = max(stop, below)
            self.level_regret[level] = abs(stop - below)
        self.splits, self.regret = best_splits(posterior, posterior.leaf_evidence, stop, split, unvisited)

    def best(self, k: int) -> list[Tree]:
        """Fewer than k come back if fewer have any prior probability."""
        return [self._tree(paths) for paths in islice(self._reversal_sets(k), k)]

    def _reversal_sets(self, k: int) -> Iterator[tuple[Path, ...]]:
        yield ()
        opened_by = cache(lambda path: self._below(path, k))
        tie_break = count()
        heap: list[tuple[float, int, float, tuple[Path, ...], list[_Reversal]]] = []

        def offer(cost: float, made: tuple[Path, ...], still_open: list[_Reversal]) -> None:
            if still_open:
                heapq.heappush(heap, (cost + still_open[0].regret, next(tie_break), cost, made, still_open))

        offer(0.0, (), self._among(np.zeros(1, np.int64), None, k))
        while heap:
            total, _, cost, made, ((_, path), *others) = heapq.heappop(heap)
            yield (*made, path)
            offer(cost, made, others)
            # Its ancestors must stay as they are, and if it has become a leaf its descendants are gone.
            apart = [other for other in others if other.path[: len(path)] != path[: len(other.path)]]
            offer(total, (*made, path), sorted(apart + opened_by(path))[:k])

    def _below(self, path: Path, k: int) -> list[_Reversal]:
        """The cheapest reversals that come into play when the decision at this node is reversed."""
        node = node_at(self.counts, path)
        splits = self.splits[node] if node >= 0 else self.open_levels[len(path)]
        if splits:  # it becomes a leaf
            return []
        if node < 0:
            return self._among(np.empty(0, np.int64), path, k)
        return self._among(children_of(self.counts, np.array([node], np.int64)), path, k)

    def _among(self, roots: Indices, above: Path | None, k: int) -> list[_Reversal]:
        """The k cheapest reversals in the best subtrees of these nodes and of their unvisited siblings."""
        counts = self.counts
        every = range(self.posterior.alphabet.n_context_symbols)
        nodes, splits = grow(counts, self.splits.__getitem__, roots)
        inner = nodes[splits]

        def unvisited(level: int) -> Iterator[Path]:
            if above is not None and len(above) == level - 1:
                node = node_at(counts, above)
                codes = missing_children(self.posterior, node).tolist() if node >= 0 else every
                yield from ((*above, code) for code in codes)
            for node in inner[slice(*np.searchsorted(inner, counts.level_start[level - 1 : level + 1]))]:
                stem = counts.context(node)[::-1]
                yield from ((*stem, code) for code in missing_children(self.posterior, node).tolist())
            if level > 1 and self.open_levels[level - 1]:
                yield from ((*stem, code) for stem in unvisited(level - 1) for code in every)

        cheapest = nodes[np.argsort(self.regret[nodes], kind="stable")[:k]]
        found = [_Reversal(float(self.regret[node]), counts.context(node)[::-1]) for node in cheapest]
        for level in range(1, counts.depth):
            if len(found) < k or self.level_regret[level] < found[k - 1].regret:
                more = map(_Reversal, repeat(self.level_regret[level], k), unvisited(level))
                found = sorted([*found, *more])
        return sorted(reversal for reversal in found[:k] if reversal.regret < math.inf)

    def _tree(self, paths: tuple[Path, ...]) -> Tree:
        nodes = [node_at(self.counts, path) for path in paths]
        grown = grow(
            self.counts, lambda level: self.splits[level] ^ np.isin(level, nodes), np.zeros(1, np.int64)
        )
        unvisited = [path for path, node in zip(paths, nodes, strict=True) if node < 0]
        exceptions = {path: not self.open_levels[len(path)] for path in unvisited}
        return assemble(self.posterior, *grown, self.open_levels, exceptions)
