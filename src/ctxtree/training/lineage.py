"""Learning, for each rank of a lineage, how often a held-out item is named rightly."""

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.progress import log
from ctxtree.decisions.lineage import N_FEATURES, Lineages, ScoredLineages, n_ranks_of
from ctxtree.decisions.nearest_lineages import NearestLineages
from ctxtree.scoring.calibration import by_class
from ctxtree.training.nearest_lineages import fit_nearest_lineages, least_of, logistic_coefficients
from ctxtree.training.problem import Problem, Trials

# Beside each held-out item as it is: the weights of the same with its class, or its whole taxon, unknown.
_NEW_CLASS, _NEW_TAXON = 0.13, 0.02
_FEWEST_TRIALS = 200  # about ten for each coefficient


def fit_lineages(labels: list[str], problem: Problem, trials: Trials | None) -> Lineages | NearestLineages:
    """`trials` are given where their likeness can tell that a taxon is new."""
    is_of_genes = problem.items.alphabet.traits.stranded and not problem.is_cut
    if is_of_genes and (nearest := fit_nearest_lineages(labels, problem)):
        log.info("The model holds its reference sequences, since lineages are named after the nearest ones")
        return nearest
    coefficients = np.zeros((n_ranks_of(labels), N_FEATURES))
    least = None if trials is None else _least_likeness(problem, trials)
    lineages = ScoredLineages(labels, np.bincount(problem.classes), coefficients, least)
    if trials is not None and len(trials.asked) >= _FEWEST_TRIALS:
        for rank, taxa in enumerate(lineages.taxa):
            coefficients[rank] = _fit_rank(lineages, taxa, trials, trials.classes)
    return lineages


def _least_likeness(problem: Problem, trials: Trials) -> float | None:
    """Below this, a molecule is unlike every reference."""
    traits = problem.items.alphabet.traits
    if not traits.molecular:
        return None
    if traits.stranded and problem.is_cut:
        return 0.0  # a read of two related genomes has no lead, and one of neither has less
    likeness = trials.likeness.max(axis=1)
    is_found = (by_class(trials.scores).argmax(axis=1) == trials.classes) & (likeness > 0)
    return least_of(likeness[is_found], np.ones(is_found.sum())) if is_found.any() else None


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
    return logistic_coefficients(features, is_right, weights)
