"""Lineages of genes and their reads, named after the nearest references."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Array, Codes, Floats, Indices
from ctxtree._support.state import State, expect, stored_array, stored_as, stored_bounds
from ctxtree._support.threads import map_threads
from ctxtree.data.alphabet import GAP, Encoded
from ctxtree.decisions.lineage import n_ranks_of
from ctxtree.decisions.references import N_SAMPLES, References, Runs, bases_of, words_of
from ctxtree.decisions.taxonomy import Taxonomy

N_MEASURES = 13
N_FEATURES = 2 * N_MEASURES
# Stored coefficients depend on these.
_LEAST_DISTANCE = 0.02  # keeps the logarithm finite for an exact match
_LEAD_SCALE = 5  # leads of more than its inverse count by their logarithm
_QUERIES_A_JOB = 64
_LARGEST = 1e50


class Evidence(NamedTuple):
    """The `Neighbours` of several queries, on a first axis."""

    references: Indices
    similarities: Floats
    fits: Floats
    exclusive: Floats
    votes: Floats
    best: Floats  # the similarity of the nearest reference, named or not
    n_words: Indices

    @classmethod
    def of(cls, references: References, words: Codes, similarities: Floats) -> Self:
        """Of one query."""
        found = references.neighbours(words, similarities)
        best = similarities.max(keepdims=True)
        return cls._make([*(part[None] for part in found), best, np.array([len(words)])])

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def measures(self, rank: int, taxon_sizes: Indices) -> Floats:
        """What speaks for the nearest taxon. `taxon_sizes` has the size of each reference's taxon."""
        closeness = _closeness(self.similarities[:, rank])
        fits = self.fits[:, rank]
        rival_fits = np.sort(fits[:, 1:], axis=1)
        votes = self.votes[:, rank]
        return np.column_stack(
            [
                np.log1p(self.n_words),
                np.sqrt(self.similarities[:, rank, 0]),
                closeness[:, 0],
                _damped(closeness[:, 0] - closeness[:, 1]),
                _damped(closeness[:, 0] - closeness[:, -1]),
                _damped(closeness[:, 0] - _closeness(self.best)),
                fits[:, 0],
                _damped(fits[:, 0] - rival_fits[:, -1]),
                _damped(fits[:, 0] - rival_fits[:, 0]),
                np.log1p(taxon_sizes[self.references[:, rank, 0]]),
                np.log((votes + 0.5) / (N_SAMPLES - votes + 0.5)),
                *np.log(self.exclusive[:, rank].T + _LEAST_DISTANCE),
            ]
        )


def _closeness(similarities: Floats) -> Floats:
    return -np.log(1 + _LEAST_DISTANCE - similarities)


def _damped(leads: Floats) -> Floats:
    return np.asarray(np.sign(leads) * np.log1p(_LEAD_SCALE * np.abs(leads)))


def features_of(measures: Floats) -> Floats:
    """1, the measures, and the products of the first, which is the length, with the others."""
    return np.column_stack([np.ones(len(measures)), measures, measures[:, :1] * measures[:, 1:]])


def taxon_sizes_of(taxa: Indices) -> Indices:
    """For each reference, how many have its taxon of this rank."""
    return np.bincount(taxa + 1)[taxa + 1]


@stored_as("NearestLineages")
@dataclass(frozen=True, eq=False)
class NearestLineages:
    """Each rank has two logistic regressions, whose product is the confidence in the nearest taxon.

    One is for whether the query's taxon is among those compared, and one for whether it is then the nearest.
    """

    labels: list[str]
    bases: Runs  # of the references
    classes: Indices  # of the references
    coefficients: Floats
    ranges: Floats  # for each rank, the lowest and the highest measures of training, which bound all others
    least_similarities: Floats  # for each rank; no reference that is further gives a name

    @cached_property
    def taxonomy(self) -> Taxonomy:
        return Taxonomy.of(self.labels)

    @cached_property
    def references(self) -> References:
        return References.of(self.bases, self.taxonomy.taxa[:, self.classes])

    def named(self, items: Encoded, least: float, n_jobs: int | None) -> tuple[Array, Floats]:
        """Each item's lineage, as deep as a confidence of `least` reaches, and how sure that is."""
        queries = words_of(bases_of(items))
        jobs = np.split(np.arange(len(items)), range(_QUERIES_A_JOB, len(items), _QUERIES_A_JOB))
        evidence = Evidence.joined(
            list(map_threads(partial(_search, self.references, queries), jobs, n_jobs))
        )
        classes = self.classes[evidence.references[:, :, 0]]
        confidences = [self._confidences(evidence, rank) for rank in range(len(self.coefficients))]
        return self.taxonomy.deepest_sure(classes, np.column_stack(confidences), least)

    def _confidences(self, evidence: Evidence, rank: int) -> Floats:
        measures = evidence.measures(rank, taxon_sizes_of(self.references.taxa[rank]))
        lowest, highest = self.ranges[rank]
        log_odds = features_of(np.clip(measures, lowest, highest)) @ self.coefficients[rank].T
        is_near = evidence.similarities[:, rank, 0] > self.least_similarities[rank]
        return np.where(is_near, np.exp(-np.logaddexp(0, -log_odds).sum(axis=1)), 0)

    def _state(self) -> State:
        return {
            "labels": self.labels,
            "bases": self.bases.values,
            "bounds": self.bases.bounds,
            "classes": self.classes,
            "coefficients": self.coefficients,
            "ranges": self.ranges,
            "least_similarities": self.least_similarities,
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        labels = [str(label) for label in state["labels"]]
        bases = stored_array(state["bases"], np.int8, (None,), GAP, 3)
        bounds = stored_bounds(state["bounds"], len(bases))
        expect(labels and len(bounds) > 1, "its lineages have no references")
        n_ranks = n_ranks_of(labels)
        return cls(
            labels,
            Runs(bases, bounds),
            stored_array(state["classes"], np.int64, (len(bounds) - 1,), 0, len(labels) - 1),
            stored_array(state["coefficients"], np.float64, (n_ranks, 2, N_FEATURES), -_LARGEST, _LARGEST),
            stored_array(state["ranges"], np.float64, (n_ranks, 2, N_MEASURES), -_LARGEST, _LARGEST),
            stored_array(state["least_similarities"], np.float64, (n_ranks,), 0, 1),
        )


def _search(references: References, queries: Runs, numbers: Indices) -> Evidence:
    return Evidence.joined(
        [Evidence.of(references, words, references.similarities(words)) for words in map(queries.at, numbers)]
    )
