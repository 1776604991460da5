"""How sure each rank of a predicted lineage is."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Self

import numpy as np
from scipy.special import expit

from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree._support.state import State, stored_array, stored_as
from ctxtree.data.lineages import ranks_of
from ctxtree.data.splits import group_codes
from ctxtree.decisions.typicality import levels_in
from ctxtree.scoring.calibration import by_class
from ctxtree.training.problem import Trials

USUAL_CONFIDENCE = 0.8
# Beside each held-out item as it is: the weights of the same with its class, or its whole taxon, unknown.
_NEW_CLASS, _NEW_TAXON = 0.13, 0.02
_FEWEST_TRIALS, _N_FEATURES = 200, 21


@stored_as("Lineages")
@dataclass(frozen=True, eq=False)
class Lineages:
    """`coefficients` has a logistic regression for each rank. With zeros, probabilities are added up."""

    labels: list[str]
    sizes: Indices
    coefficients: Floats

    @classmethod
    def of(cls, labels: list[str], classes: Indices, trials: Trials | None) -> Self:
        """`trials` are given where their levels can tell that a taxon is new."""
        n_ranks = max(map(len, ranks_of(labels)[0]))
        whole = cls(labels, np.bincount(classes), np.zeros((n_ranks, _N_FEATURES)))
        if trials is not None and len(trials.rows) >= _FEWEST_TRIALS:
            for rank in range(n_ranks):
                whole.coefficients[rank] = whole._fitted(rank, trials, classes[trials.rows])
        return whole

    @cached_property
    def _taxa(self) -> Indices:
        """For each rank, a number for each class's taxon; -1 if its lineage stops above."""
        paths = ranks_of(self.labels)[0]
        numbers = [
            group_codes((path[:depth] for path in paths), len(paths))
            for depth in range(1, len(self.coefficients) + 1)
        ]
        return np.where(np.arange(len(numbers))[:, None] < list(map(len, paths)), numbers, -1)

    def confidences(self, logs: Floats, scores: Floats, levels: Floats, lengths: Indices) -> Floats:
        """For each rank of each item's likeliest class. They never rise, and are 0 past its end."""
        best, columns = logs.argmax(axis=1), []
        for taxa, coefficients in zip(self._taxa, self.coefficients, strict=True):
            if coefficients.any():
                own = expit(self._features(taxa, best, by_class(scores), levels, lengths) @ coefficients)
            else:
                own = np.minimum((np.exp(logs) * (taxa == taxa[best, None])).sum(axis=1), 1)
            columns.append(own * (taxa[best] >= 0))
        return np.asarray(np.minimum.accumulate(np.transpose(columns), axis=1))

    def cut(self, best: Indices, confidences: Floats, least: float) -> tuple[Array, Floats]:
        """The lineages down to the last rank that is sure enough, or None; and how sure that is."""
        (paths, separator), depths = (
            ranks_of(self.labels),
            ((confidences >= least) & (confidences > 0)).sum(axis=1),
        )
        names = [separator.join(paths[own][:depth]) or None for own, depth in zip(best, depths, strict=True)]
        return np.array(names, object), confidences[np.arange(len(best)), np.maximum(depths - 1, 0)]

    def _fitted(self, rank: int, trials: Trials, truth: Indices) -> Floats:
        from sklearn.linear_model import LogisticRegression

        taxa, scores, levels = self._taxa[rank], by_class(trials.scores), levels_in(trials)
        if taxa.max() < 1:
            return np.zeros(_N_FEATURES)
        cases = []
        for hidden, weight in (
            (False, 1),
            (np.arange(len(taxa)) == truth[:, None], _NEW_CLASS),
            (taxa == taxa[truth, None], _NEW_TAXON),
        ):
            known = np.where(hidden, scores.min(axis=1, keepdims=True) - 1e-9, scores)
            best = known.argmax(axis=1)
            cases.append(
                (
                    self._features(taxa, best, known, levels, trials.lengths),
                    taxa[best] == taxa[truth],
                    weight * (taxa[best] >= 0) * (taxa[truth] >= 0),
                )
            )
        features, right, weights = map(np.concatenate, zip(*cases, strict=True))
        if not (weights[right].any() and weights[~right].any()):
            return np.zeros(_N_FEATURES)
        centre, spread = features.mean(axis=0), features.std(axis=0) + 1e-3
        model = LogisticRegression(max_iter=500).fit(
            (features - centre) / spread, right, sample_weight=weights
        )
        coefficients: Floats = model.coef_[0] / spread
        coefficients[0] += model.intercept_[0] - coefficients @ centre  # the first feature is 1
        return coefficients

    def _features(
        self, taxa: Indices, best: Indices, scores: Floats, levels: Floats, lengths: Indices
    ) -> Floats:
        """The leads over the best and third class of other taxa, the level, length and size; and products."""
        rows = np.arange(len(best))
        others = np.sort(np.where(taxa == taxa[best, None], scores.min(axis=1, keepdims=True), scores))
        leads = np.log1p(np.maximum(scores[rows, best] - others[:, [-1, -min(3, len(taxa))]].T, 0))
        plain = [
            np.ones(len(best)),
            *leads,
            levels[rows, best],
            np.log(np.clip(lengths, 50, 2000) / 300),
            np.log(self.sizes[best]),
        ]
        return np.column_stack([a * b for a, b in combinations_with_replacement(plain, 2)])

    def _state(self) -> State:
        return {name: getattr(self, name) for name in ("labels", "sizes", "coefficients")}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        labels = list(map(str, state["labels"]))
        shape = max(map(len, ranks_of(labels)[0])), _N_FEATURES
        return cls(
            labels,
            stored_array(state["sizes"], np.int64, (len(labels),), 1),
            stored_array(state["coefficients"], np.float64, shape, -1e50, 1e50),
        )
