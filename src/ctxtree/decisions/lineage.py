"""How sure each rank of a predicted lineage is."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Self

import numpy as np

from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree._support.state import State, stored_array, stored_as
from ctxtree.data.lineages import ranks_of
from ctxtree.data.splits import group_codes

USUAL_CONFIDENCE = 0.8
N_FEATURES = 21  # the products of every two of the six plain features
# Lengths count from a short read to a whole marker gene, and are measured against a usual read.
_SHORTEST, _USUAL_LENGTH, _LONGEST = 50, 300, 2000


@stored_as("Lineages")
@dataclass(frozen=True, eq=False)
class Lineages:
    """`coefficients` has a logistic regression for each rank. With zeros, probabilities are added up."""

    labels: list[str]
    sizes: Indices
    coefficients: Floats

    @cached_property
    def taxa(self) -> Indices:
        """For each rank, a number for each class's taxon; -1 if its lineage stops above."""
        paths = ranks_of(self.labels)[0]
        numbers = [
            group_codes((path[:depth] for path in paths), len(paths))
            for depth in range(1, len(self.coefficients) + 1)
        ]
        has_rank = np.arange(len(numbers))[:, None] < [len(path) for path in paths]
        return np.where(has_rank, numbers, -1)

    def confidences(self, logs: Floats, scores: Floats, likeness: Floats, lengths: Indices) -> Floats:
        """For each rank of each item's likeliest class. They never rise, and are 0 past its end."""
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
        return np.asarray(np.minimum.accumulate(np.transpose(columns), axis=1))

    def cut(self, best: Indices, confidences: Floats, least: float) -> tuple[Array, Floats]:
        """The lineages down to the last rank that is sure enough, or None; and how sure that is."""
        paths, separator = ranks_of(self.labels)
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


def n_ranks_of(labels: list[str]) -> int:
    return max(len(path) for path in ranks_of(labels)[0])
