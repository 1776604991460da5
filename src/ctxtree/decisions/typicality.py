"""Whether an item is like the class that it is given: a conformal p-value, from held-out training items."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree.data.alphabet import Encoded
from ctxtree.decisions.composition import Compositions
from ctxtree.decisions.coverage import coverage_levels
from ctxtree.features.weights import SparseWeights
from ctxtree.scoring.calibration import Calibration, by_class
from ctxtree.scoring.nearest import NearestHits
from ctxtree.training.problem import Problem, Trials

_MOST_TRIALS, _FEWEST_IN_A_BAND = 2000, 250


def levels_of(scorer: Any, items: Encoded, scores: Floats, n_jobs: int | None) -> Floats:
    """How like each class the items are, on a scale that does not depend on which class is best."""
    if isinstance(getattr(scorer, "weights", None), SparseWeights):
        return coverage_levels(scorer, items, n_jobs)
    return _above_mean(scores)


def levels_in(trials: Trials) -> Floats:
    return _above_mean(trials.scores) if trials.levels is None else trials.levels


def _above_mean(scores: Floats) -> Floats:
    return np.asarray(by_class(scores) - by_class(scores).mean(axis=1, keepdims=True))


@stored_as("Typicality")
@dataclass(frozen=True, eq=False)
class Typicality:
    """Each held-out item has two oddities: how low its level is, and how far off its composition is.

    `shares` says how much of the rate of false rejections each may spend.
    """

    oddities: Floats
    lengths: Indices
    shares: Floats
    compositions: Compositions | None

    @classmethod
    def of(
        cls, problem: Problem, scorer: Any, trials: Trials, calibration: Calibration, both_strands: bool
    ) -> Self:
        kept = np.sort(problem.random().permutation(len(trials.rows))[:_MOST_TRIALS])
        given = calibration.log_probabilities(trials.scores[kept]).argmax(axis=1)
        oddities = np.column_stack([-levels_in(trials)[kept, given], np.zeros(len(kept))])
        if trials.levels is not None or isinstance(
            scorer, NearestHits
        ):  # these levels measure likeness itself
            return cls(oddities, trials.lengths[kept], np.array([1.0, 0.0]), None)
        compositions, oddities[:, 1] = Compositions.of(problem, both_strands, trials.rows[kept], given)
        # Between two classes, a score says which is likelier and little else.
        share = 0.05 if problem.n_classes == 2 else 0.5 if problem.n_classes < 5 else 0.93
        return cls(oddities, trials.lengths[kept], np.array([share, 1 - share]), compositions)

    @property
    def least(self) -> float:
        """The p-value that an item of any length can fall to."""
        return 1 / (1 + int(np.bincount(self._band_of(self.lengths)).min()))

    def p_values(self, items: Encoded, levels: Floats, given: Indices, n_jobs: int | None) -> Floats:
        excess = (
            np.zeros(len(items))
            if self.compositions is None
            else self.compositions.excess(items, given, n_jobs)
        )
        oddities, result = (
            np.column_stack([-levels[np.arange(len(items)), given], excess]),
            np.ones(len(items)),
        )
        bands = self._band_of(items.lengths)
        for band in np.unique(bands):
            known = self.oddities[self._band_of(self.lengths) == band]
            usual = np.sort(self._combined(known, known))
            found = self._combined(oddities[bands == band], known)
            result[bands == band] = (1 + np.searchsorted(usual, found, side="right")) / (1 + len(usual))
        return result

    def _band_of(self, lengths: Indices) -> Indices:
        """Items are compared with those of like length, if there are enough and lengths differ."""
        return np.searchsorted(self._edges, lengths, side="right")

    @cached_property
    def _edges(self) -> Floats:
        n_bands = min(len(self.lengths) // _FEWEST_IN_A_BAND, 4)
        edges = np.quantile(self.lengths, np.linspace(0, 1, n_bands + 1)[1:-1], method="lower")
        sizes = np.bincount(np.searchsorted(edges, self.lengths, side="right"), minlength=len(edges) + 1)
        low, high = np.percentile(self.lengths, [10, 90])
        return np.asarray(edges[: len(edges) * (high > 1.5 * low and sizes.min() > _FEWEST_IN_A_BAND / 2)])

    def _combined(self, oddities: Floats, known: Floats) -> Floats:
        """The lesser of the two tails, each over its share. Past the oddest item a tail keeps falling."""
        tails = []
        for own, usual, share in zip(oddities.T, np.sort(known.T), self.shares, strict=True):
            values, firsts = np.unique(usual, return_index=True)
            beyond = np.maximum(own - usual[-1], 0) / max(float(usual[-1] - np.median(usual)), 1e-12)
            tails.append(
                np.log(np.interp(own, values, len(usual) - firsts) / max(share, 1e-300))
                - 4 * beyond * (share > 0)
            )
        return np.asarray(np.min(tails, axis=0))

    def _state(self) -> State:
        return {name: getattr(self, name) for name in ("oddities", "lengths", "shares", "compositions")}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        oddities = stored_array(state["oddities"], np.float64, (None, 2), -1e100, 1e100)
        expect(
            len(oddities) and isinstance(state["compositions"], Compositions | None),
            "it has no held-out items",
        )
        lengths = stored_array(state["lengths"], np.int64, (len(oddities),), 0)
        return cls(
            oddities, lengths, stored_array(state["shares"], np.float64, (2,), 0, 1), state["compositions"]
        )
