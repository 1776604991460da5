"""Dendrograms that are built with no matrix. A forest is one whose last merges are missing."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree.cluster.central import best_of_each
from ctxtree.cluster.graph.words import Words
from ctxtree.cluster.linkage import Merge, as_linkage, linkage_of, merges_of
from ctxtree.data.alphabet import Encoded
from ctxtree.data.copies import components

_MOST_LINKED = 2000  # trees that are compared in pairs. Each smaller one first joins the nearest of these
_STEP = 1e-6  # by which a raised merge lies above the one before


@dataclass(frozen=True, eq=False)
class Forest:
    n_items: int
    merges: list[Merge]  # the lowest first

    @classmethod
    def of(cls, n_items: int, heights: Floats, ones: Indices, others: Indices) -> Self:
        return cls(n_items, []).then(heights, ones, others)

    @property
    def n_trees(self) -> int:
        return self.n_items - len(self.merges)

    def labels(self) -> Indices:
        """The tree of each item."""
        pairs = np.array([(merge.one, merge.other) for merge in self.merges], np.int64).reshape(-1, 2)
        return components(pairs[:, 0], pairs[:, 1], self.n_items)

    def then(self, heights: Floats, ones: Indices, others: Indices) -> Self:
        """With more merges, each given by an item of either side. They are raised above those before."""
        floor = self.merges[-1].height + _STEP if self.merges else 0.0
        order = np.argsort(heights, kind="stable")
        raised = np.maximum(heights[order], floor)
        merges = map(Merge, raised.tolist(), ones[order].tolist(), others[order].tolist())
        return type(self)(self.n_items, [*self.merges, *merges])

    def with_copies(self, firsts: Indices, copy_of: Indices) -> Self:
        """From a forest of the distinct items to one of all, given what `Encoded.distinct` gave."""
        copies = np.setdiff1d(np.arange(len(copy_of)), firsts)
        merges = [
            Merge(0.0, *pair) for pair in zip(firsts[copy_of[copies]].tolist(), copies.tolist(), strict=True)
        ]
        merges += [Merge(height, int(firsts[one]), int(firsts[other])) for height, one, other in self.merges]
        return type(self)(len(copy_of), merges)

    def completed(self, items: Encoded, merits: Floats, method: str, n_jobs: int | None) -> Self:
        """One tree. Those of the forest are joined by the words of their items of highest merit."""
        if self.n_trees == 1:
            return self
        labels = self.labels()
        sizes = np.bincount(labels).astype(float)
        largest_first = np.argsort(-sizes, kind="stable")
        linked, others = np.split(best_of_each(labels, merits)[largest_first], [_MOST_LINKED])
        words = Words.of(items.take(linked), n_jobs)
        nearest, least = words.nearest(items.take(others))
        # Ward's method joins small trees before large ones, which suits trees that are not related at all.
        weights = sizes[largest_first[:_MOST_LINKED]] if method == "ward" else None
        upper = merges_of(linkage_of(words.distances(words.known), method, weights)[0], linked.tolist())
        heights, ones, partners = map(np.array, zip(*upper, strict=True))
        return self.then(least, others, linked[nearest]).then(heights, ones, partners)

    def linkage(self) -> Floats:
        """In SciPy's format, once there is one tree."""
        return as_linkage(self.merges).reshape(-1, 4)
