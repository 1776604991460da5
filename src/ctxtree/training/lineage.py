"""Learning, for each rank of a lineage, how often a held-out item is named rightly."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from ctxtree._support.arrays import Floats, Indices
from ctxtree.decisions.lineage import N_FEATURES, Lineages, n_ranks_of
from ctxtree.scoring.calibration import by_class
from ctxtree.training.problem import Problem, Trials

# Beside each held-out item as it is: the weights of the same with its class, or its whole taxon, unknown.
_NEW_CLASS, _NEW_TAXON = 0.13, 0.02
_FEWEST_TRIALS = 200  # about ten for each coefficient


def fit_lineages(labels: list[str], problem: Problem, trials: Trials | None) -> Lineages:
    """`trials` are given where their likeness can tell that a taxon is new."""
    lineages = Lineages(labels, np.bincount(problem.classes), np.zeros((n_ranks_of(labels), N_FEATURES)))
    if trials is not None and len(trials.asked) >= _FEWEST_TRIALS:
        for rank, taxa in enumerate(lineages.taxa):
            lineages.coefficients[rank] = _fit_rank(lineages, taxa, trials, trials.classes)
    return lineages


def _fit_rank(lineages: Lineages, taxa: Indices, trials: Trials, truth: Indices) -> Floats:
    if taxa.max() < 1:
        return np.zeros(N_FEATURES)
    scores = by_class(trials.scores)
    hidings = [
        (np.zeros(scores.shape, bool), 1.0),
        (np.arange(len(taxa)) == truth[:, None], _NEW_CLASS),
        (taxa == taxa[truth, None], _NEW_TAXON),
    ]
    cases = []
    for hidden, weight in hidings:
        known = np.where(hidden, scores.min(axis=1, keepdims=True) - 1e-9, scores)
        best = known.argmax(axis=1)
        has_rank = (taxa[best] >= 0) & (taxa[truth] >= 0)
        features = lineages.features(taxa, best, known, trials.likeness, trials.lengths)
        cases.append((features, taxa[best] == taxa[truth], np.where(has_rank, weight, 0)))
    features, is_right, weights = map(np.concatenate, zip(*cases, strict=True))
    if not (weights[is_right].any() and weights[~is_right].any()):
        return np.zeros(N_FEATURES)
    centre = features.mean(axis=0)
    spread = features.std(axis=0) + 1e-3
    model = LogisticRegression(max_iter=500).fit(
        (features - centre) / spread, is_right, sample_weight=weights
    )
    coefficients: Floats = model.coef_[0] / spread
    coefficients[0] += model.intercept_[0] - coefficients @ centre  # the first feature is 1
    return coefficients
