"""The taxa of a classifier's classes, and the deepest lineage that the calls of its ranks agree on."""

from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree.data.lineages import is_taxon, ranks_as_written
from ctxtree.data.splits import group_codes


class Taxonomy(NamedTuple):
    paths: list[tuple[str, ...]]
    separator: str
    taxa: Indices  # a row for each rank, and a column for each class; -1 where the taxon is unknown

    @classmethod
    def of(cls, labels: list[str]) -> Self:
        paths, separator = ranks_as_written(labels)
        rows = []
        for rank in range(max(map(len, paths))):
            is_named = [len(path) > rank and is_taxon(path[rank]) for path in paths]
            rows.append(np.where(is_named, group_codes((path[: rank + 1] for path in paths), len(paths)), -1))
        return cls(paths, separator, np.array(rows))

    def deepest_sure(self, classes: Indices, confidences: Floats, least: float) -> tuple[Array, Floats]:
        """Each item's lineage, or None; and how sure that is, or else how sure the surest is.

        For each item and rank, `classes` has a class of the taxon that is called there. A lineage is as sure
        as the least sure of its named ranks, and not at all if one of them was called otherwise.
        """
        ranks = np.arange(len(self.taxa))
        called = self.taxa[ranks, classes]
        of_lineages = np.zeros(confidences.shape)
        for rank in ranks:
            upper = slice(rank + 1)
            path = self.taxa[upper, classes[:, rank]].T
            agreed = np.where(path == called[:, upper], confidences[:, upper], 0)
            of_lineages[:, rank] = np.where(path >= 0, agreed, 1).min(axis=1)
        of_lineages[called < 0] = 0
        depths = np.where((of_lineages >= least) & (of_lineages > 0), ranks + 1, 0).max(axis=1)
        last = np.arange(len(depths)), np.where(depths > 0, depths - 1, of_lineages.argmax(axis=1))
        names = [
            self.separator.join(self.paths[number][:depth]) or None
            for number, depth in zip(classes[last], depths, strict=True)
        ]
        return np.array(names, object), of_lineages[last]
