"""How sure each rank of a predicted lineage is."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Self

import numpy as np

from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree._support.checks import check_number
from ctxtree._support.state import State, stored_array, stored_as
from ctxtree.data.lineages import ranks_as_written
from ctxtree.data.splits import group_codes
from ctxtree.decisions.taxonomy import Taxonomy

USUAL_CONFIDENCE = 0.8
N_FEATURES = 21  # the products of every two of the six plain features
# Lengths count from a short read to a whole marker gene, and are measured against a usual read.
_SHORTEST, _USUAL_LENGTH, _LONGEST = 50, 300, 2000


@stored_as("Lineages")
@dataclass(frozen=True, eq=False)
class Lineages:
    """`coefficients` has a logistic regression for each rank. With zeros, probabilities are added up.

    The releases stored this class, which takes every name for a taxon. Training now makes `ScoredLineages`.
    """

    labels: list[str]
    sizes: Indices
    coefficients: Floats

    @cached_property
    def taxa(self) -> Indices:
        """For each rank, a number for each class's taxon; -1 if its lineage stops above."""
        paths = ranks_as_written(self.labels)[0]
        numbers = [
            group_codes((path[:depth] for path in paths), len(paths))
            for depth in range(1, len(self.coefficients) + 1)
        ]
        has_rank = np.arange(len(numbers))[:, None] < [len(path) for path in paths]
        return np.where(has_rank, numbers, -1)

    def confidences(self, logs: Floats, scores: Floats, likeness: Floats, lengths: Indices) -> Floats:
        """For each rank of each item's likeliest class. They never rise, and are 0 past its end."""
        return np.minimum.accumulate(self._of_each_rank(logs, scores, likeness, lengths), axis=1)

    def named(
        self, logs: Floats, scores: Floats, likeness: Floats, lengths: Indices, least: float
    ) -> tuple[Array, Floats]:
        """Each item's lineage, as deep as a confidence of `least` reaches, and how sure that is."""
        return self.cut(logs.argmax(axis=1), self.confidences(logs, scores, likeness, lengths), least)

    def _of_each_rank(self, logs: Floats, scores: Floats, likeness: Floats, lengths: Indices) -> Floats:
        best = logs.argmax(axis=1)
        columns = []
        for taxa, coefficients in zip(self.taxa, self.coefficients, strict=True):
            if coefficients.any():
                log_odds = self.features(taxa, best, scores, likeness, lengths) @ coefficients
                confidence = np.exp(-np.logaddexp(0, -log_odds))
            else:
                in_taxon = taxa == taxa[best, None]
                confidence = np.minimum((np.exp(logs) * in_taxon).sum(axis=1), 1)
            columns.append(np.where(taxa[best] >= 0, confidence, 0))
        return np.column_stack(columns)

    def cut(self, best: Indices, confidences: Floats, least: float) -> tuple[Array, Floats]:
        """The lineages down to the last rank that is sure enough, or None; and how sure that is."""
        paths, separator = ranks_as_written(self.labels)
        depths = ((confidences >= least) & (confidences > 0)).sum(axis=1)
        names = [
            separator.join(paths[number][:depth]) or None for number, depth in zip(best, depths, strict=True)
        ]
        return np.array(names, object), confidences[np.arange(len(best)), np.maximum(depths - 1, 0)]

    def features(
        self, taxa: Indices, best: Indices, scores: Floats, likeness: Floats, lengths: Indices
    ) -> Floats:
        """The leads over the best and third class of other taxa, likeness, length and size; and products."""
        rows = np.arange(len(best))
        in_taxon = taxa == taxa[best, None]
        others = np.sort(np.where(in_taxon, scores.min(axis=1, keepdims=True), scores))
        rivals = others[:, [-1, -min(3, len(taxa))]].T
        plain = [
            np.ones(len(best)),
            *np.log1p(np.maximum(scores[rows, best] - rivals, 0)),
            likeness[rows, best],
            np.log(np.clip(lengths, _SHORTEST, _LONGEST) / _USUAL_LENGTH),
            np.log(self.sizes[best]),
        ]
        return np.column_stack([a * b for a, b in combinations_with_replacement(plain, 2)])

    def _state(self) -> State:
        return {"labels": self.labels, "sizes": self.sizes, "coefficients": self.coefficients}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        labels = [str(label) for label in state["labels"]]
        return cls(
            labels,
            stored_array(state["sizes"], np.int64, (len(labels),), 1),
            stored_array(state["coefficients"], np.float64, (n_ranks_of(labels), N_FEATURES), -1e50, 1e50),
        )


@stored_as("ScoredLineages")
@dataclass(frozen=True, eq=False)
class ScoredLineages(Lineages):
    """Passes over ranks of unknown taxon, and names no item whose likeness is below `least_likeness`."""

    least_likeness: float | None = None

    @cached_property
    def taxonomy(self) -> Taxonomy:
        return Taxonomy.of(self.labels)

    @cached_property
    def taxa(self) -> Indices:
        return self.taxonomy.taxa

    def named(
        self, logs: Floats, scores: Floats, likeness: Floats, lengths: Indices, least: float
    ) -> tuple[Array, Floats]:
        confidences = self._of_each_rank(logs, scores, likeness, lengths)
        if self.least_likeness is not None:
            confidences[likeness.max(axis=1) < self.least_likeness] = 0
        classes = np.broadcast_to(logs.argmax(axis=1)[:, None], confidences.shape)
        return self.taxonomy.deepest_sure(classes, confidences, least)

    def _state(self) -> State:
        return super()._state() | {"least_likeness": self.least_likeness}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        least = state["least_likeness"]
        if least is not None:
            least = check_number("likeness", least, 0)
        return replace(super()._from_state(state), least_likeness=least)


def n_ranks_of(labels: list[str]) -> int:
    return max(len(path) for path in ranks_as_written(labels)[0])
