"""How well a model predicts the next symbol."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ctxtree._support.checks import check_integer
from ctxtree._support.types import Sequences
from ctxtree.errors import InputError
from ctxtree.evaluation.outcomes import LEAST_PROBABILITY
from ctxtree.models.base import TreeModel, every_distribution
from ctxtree.models.covariates.model import CovariateTree, distributions_in_log
from ctxtree.models.likeliest import ranked

_TOP = 3  # the guesses of the second accuracy


@dataclass(frozen=True)
class NextSymbolEvaluation:
    """The result of `evaluate` for a model of sequences.

    Attributes
    ----------
    n : int
        The number of predictions.
    metrics : dict
        "accuracy", "top_3_accuracy", "log_loss" in nats, and the "majority_accuracy" of always naming the
        commonest symbol.
    """

    n: int
    metrics: dict[str, float]


def evaluate_model(
    model: TreeModel | CovariateTree, X: Sequences, shortest_prefix: int
) -> NextSymbolEvaluation:
    check_is_fitted(model)
    shortest_prefix = check_integer("shortest_prefix", shortest_prefix)
    if isinstance(model, CovariateTree):
        parts = distributions_in_log(model, X)
    else:
        parts = every_distribution(model, model.alphabet_.encode(X))
    n = 0
    n_right = 0
    n_in_top = 0
    loss = 0.0
    counts: Counter[int] = Counter()
    for distributions, came, places in parts:
        is_tested = places >= shortest_prefix
        distributions = distributions[is_tested]
        came = came[is_tested]
        hits = ranked(distributions, model.alphabet_.symbols, _TOP) == came[:, None]
        probabilities = distributions[np.arange(len(came)), came]
        n += len(came)
        counts.update(came.tolist())
        n_right += int(hits[:, 0].sum())
        n_in_top += int(hits.sum())
        loss -= float(np.log(np.maximum(probabilities, LEAST_PROBABILITY)).sum())
    if not n:
        raise InputError(f"no sequence has a symbol to predict after its first {shortest_prefix}")
    metrics = {
        "accuracy": n_right / n,
        f"top_{_TOP}_accuracy": n_in_top / n,
        "log_loss": loss / n,
        "majority_accuracy": max(counts.values()) / n,
    }
    return NextSymbolEvaluation(n, metrics)
