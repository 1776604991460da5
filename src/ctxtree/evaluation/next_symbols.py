"""How well a model predicts the next symbol."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ctxtree._support.checks import check_integer
from ctxtree.errors import InputError
from ctxtree.models.base import every_distribution
from ctxtree.models.covariates.model import CovariateTree, distributions_in_log
from ctxtree.models.likeliest import ranked

_TOP = 3


@dataclass(frozen=True)
class NextSymbolEvaluation:
    """The result of `evaluate` for a model of sequences.

    Attributes
    ----------
    n : int
        The number of predictions.
    metrics : dict
        "accuracy", "top_3_accuracy", and "log_loss" in nats.
    """

    n: int
    metrics: dict[str, float]


def evaluate_model(model: Any, X: Any, shortest_prefix: int) -> NextSymbolEvaluation:
    check_is_fitted(model)
    alphabet, totals, shortest = (
        model.alphabet_,
        np.zeros(4),
        check_integer("shortest_prefix", shortest_prefix),
    )
    parts = (
        distributions_in_log(model, X)
        if isinstance(model, CovariateTree)
        else every_distribution(model, alphabet.encode(X))
    )
    for probabilities, came, places in parts:
        probabilities, came = probabilities[places >= shortest], came[places >= shortest]
        hits = ranked(probabilities, alphabet.symbols, _TOP) == came[:, None]
        totals += (
            len(came),
            hits[:, 0].sum(),
            hits.sum(),
            -np.log(np.maximum(probabilities[np.arange(len(came)), came], 1e-15)).sum(),
        )
    if not totals[0]:
        raise InputError(f"no sequence has a symbol to predict after its first {shortest}")
    names = "accuracy", f"top_{_TOP}_accuracy", "log_loss"
    return NextSymbolEvaluation(
        int(totals[0]), dict(zip(names, (totals[1:] / totals[0]).tolist(), strict=True))
    )
