"""Average linkage on a graph, in time that follows its edges."""

import heapq
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Floats, Indices


class Join(NamedTuple):
    similarity: float
    one: int  # the node that names each of the two clusters. The first goes on to name their union
    other: int


def average_joins(
    ones: Indices,
    others: Indices,
    similarities: Floats,
    sizes: Floats | None = None,
    stay_apart: Callable[[Join], bool] | None = None,
) -> Iterator[Join]:
    """The most similar clusters first, until no edge is left. Of several edges of a pair, the best counts.

    With the `sizes` of the nodes, the mean is over all pairs, and one with no edge counts as 0. Without
    them, such a pair is unknown, and the mean is over the edges. A join for which `stay_apart` is true is
    passed over.
    """
    # For each cluster and each neighbour: the sum of the similarities between them, and their number.
    tallies: dict[int, dict[int, tuple[float, int]]] = {}
    order = np.argsort(similarities, kind="stable")
    order = order[ones[order] != others[order]]
    for one, other, similarity in zip(
        ones[order].tolist(), others[order].tolist(), similarities[order].tolist(), strict=True
    ):
        tallies.setdefault(one, {})[other] = (similarity, 1)
        tallies.setdefault(other, {})[one] = (similarity, 1)
    size_of = None if sizes is None else sizes.tolist()

    def entry(one: int, other: int) -> tuple[float, int, int]:
        total, count = tallies[one][other]
        n_pairs = count if size_of is None else size_of[one] * size_of[other]
        return -total / n_pairs, one, other

    heap = [entry(one, other) for one, row in tallies.items() for other in row if one < other]
    heapq.heapify(heap)
    while heap:
        queued = heapq.heappop(heap)
        _, kept, gone = queued
        if kept not in tallies or gone not in tallies:
            continue
        if entry(kept, gone) != queued:  # one of the two has grown since
            heapq.heappush(heap, entry(kept, gone))
            continue
        if len(tallies[kept]) < len(tallies[gone]):
            kept, gone = gone, kept
        join = Join(-queued[0], kept, gone)
        if stay_apart is not None and stay_apart(join):
            continue
        yield join

        if size_of is not None:
            size_of[kept] += size_of[gone]
        for neighbour, (total, count) in tallies.pop(gone).items():
            del tallies[neighbour][gone]
            if neighbour != kept:
                old_total, old_count = tallies[kept].get(neighbour, (0.0, 0))
                tallies[kept][neighbour] = (old_total + total, old_count + count)
                tallies[neighbour][kept] = tallies[kept][neighbour]
                heapq.heappush(heap, entry(kept, neighbour))
