"""The contexts that weigh most in a tree of weights as a whole."""

from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.checks import check_integer
from ctxtree._support.types import Label
from ctxtree._support.wording import option
from ctxtree.errors import InputError
from ctxtree.explanation.classes import predictor_in
from ctxtree.features.vectors import Vectors
from ctxtree.scoring.linear_form import LinearForm
from ctxtree.scoring.predictor import LabelSetPredictor, Predictor

_SPARE = 4  # cells for each that is listed, since several may have one name
_POWER_OF_SHARE = 0.1  # so small that it only breaks near ties


class Weighted(NamedTuple):
    """A context, its weight for a class against the others, and the share of items that had it."""

    context: str
    weight: float
    share: float


def strongest_contexts(classifier: object, *, top: int = 10) -> dict[Label, list[Weighted]]:
    """List the contexts that speak most for each class, whatever the sequence.

    Parameters
    ----------
    classifier : SequenceClassifier or SequenceRegressor
        A fitted tree of weights. A regressor has the classes "lower" and "higher".
    top : int, default=10
        The most contexts for each class.

    Returns
    -------
    dict of label to list
        Each entry has the `context`, with a dot for any symbol; its `weight`, which is what one occurrence
        adds to the log-odds before a vector is scaled by its length; and the `share` of training sequences
        that had it.

    Examples
    --------
    >>> from ctxtree import SequenceClassifier, strongest_contexts
    >>> X, y = ["good film", "good plot", "bad film", "bad plot"], ["yes", "yes", "no", "no"]
    >>> classifier = SequenceClassifier(recipe="topics", alphabet="letters").fit(X, y)
    >>> strongest_contexts(classifier)["yes"][0].context
    'good'
    """
    predictor = predictor_in(classifier)
    top = check_integer("top", top, 1)
    result = {}
    for number, label in enumerate(predictor.outcomes):
        found: list[tuple[float, Weighted]] = []
        forms = forms_against_rest(predictor, number)
        for form in forms:
            weights = cell_weights(form)
            shares = shares_of_items(form.tree.vectors)
            # A tree of words has fewer cells in an item than one of characters, so each counts for more.
            scale = np.sqrt(np.sum(shares * _factors(form) ** 2)) if len(forms) > 1 else 1
            for column in strongest_columns(weights, shares, _SPARE * top).tolist():
                entry = Weighted(
                    form.tree.vectors.name(column), float(weights[column]), float(shares[column])
                )
                found.append((entry.weight * entry.share**_POWER_OF_SHARE / scale, entry))
        distinct: dict[str, Weighted] = {}
        for _, entry in sorted(found, key=lambda pair: -pair[0]):
            distinct.setdefault(entry.context.strip() or entry.context, entry)
        if distinct or not isinstance(predictor, LabelSetPredictor):
            result[label] = list(distinct.values())[:top]
    return result


def forms_against_rest(predictor: Predictor, chosen: int) -> list[LinearForm]:
    forms = predictor.linear_forms(predictor.against_rest(chosen))
    if not forms:
        raise InputError(
            f"this needs a tree of weights, which the recipe {predictor.recipe!r} does not make; "
            f"train with {option('method', 'linear')}"
        )
    return forms


def cell_weights(form: LinearForm) -> Floats:
    """What one occurrence of each cell adds, before a vector is scaled."""
    return form.weights(np.arange(form.tree.vectors.n_columns)) * _factors(form)


def _factors(form: LinearForm) -> Floats:
    vectors = form.tree.vectors
    parts = zip(vectors.factors, vectors.vocabularies, strict=True)
    return np.concatenate([factors.of_cells * cells.part.weight**0.5 for factors, cells in parts])


def shares_of_items(vectors: Vectors) -> Floats:
    """For each cell, the share of the training items that had it."""
    return np.concatenate([cells.n_holders / cells.n_items for cells in vectors.vocabularies])


def strongest_columns(weights: Floats, shares: Floats, number: int) -> Indices:
    """Of two cells with nearly one weight, the one that more items had is the better evidence."""
    merits = weights * shares**_POWER_OF_SHARE
    best = np.argpartition(-merits, min(number, len(merits) - 1))[:number] if len(merits) else np.arange(0)
    best = best[merits[best] > 0]
    return best[np.lexsort([best, -merits[best]])]
