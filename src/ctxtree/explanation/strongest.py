"""The contexts that weigh most in a tree of weights as a whole."""

from typing import Any, NamedTuple

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.checks import check_integer
from ctxtree._support.wording import option
from ctxtree.errors import InputError
from ctxtree.explanation.classes import classes_of, fitted_classifier
from ctxtree.scoring.linear_form import LinearForm, linear_form


class Weighted(NamedTuple):
    """A context, its weight for a class against the others, and the share of items that had it."""

    context: str
    weight: float
    share: float


def strongest_contexts(classifier: Any, *, top: int = 10) -> dict[Any, list[Weighted]]:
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
    classifier, top = fitted_classifier(classifier, or_regressor=True), check_integer("top", top, 1)
    classes, result = classes_of(classifier), {}
    for number, label in enumerate(classes):
        form = form_against_rest(classifier, number)
        weights, vectors = cell_weights(form), form.tree.vectors
        shares = np.concatenate([own.n_holders / own.n_items for own in vectors.vocabularies])
        found: dict[str, Weighted] = {}
        for column in strongest_columns(weights, shares, 4 * top).tolist():
            name = vectors.name(column)
            found.setdefault(name, Weighted(name, float(weights[column]), float(shares[column])))
        result[label] = list(found.values())[:top]
    return result


def form_against_rest(classifier: Any, chosen: int) -> LinearForm:
    n_classes = len(classes_of(classifier))
    form = linear_form(classifier, np.where(np.arange(n_classes) == chosen, 1, -1 / (n_classes - 1)))
    if form is None:
        raise InputError(
            f"this needs a tree of weights, which the recipe {classifier.recipe_!r} does not make; "
            f"train with {option('method', 'linear')}"
        )
    return form


def cell_weights(form: LinearForm) -> Floats:
    """What one occurrence of each cell adds, before a vector is scaled."""
    vectors = form.tree.vectors
    factors = [
        own * cells.part.weight**0.5
        for (own, _), cells in zip(vectors.factors, vectors.vocabularies, strict=True)
    ]
    return np.asarray(form.weights(np.arange(vectors.n_columns)) * np.concatenate(factors))


def strongest_columns(weights: Floats, shares: Floats, number: int) -> Indices:
    """Of two cells with nearly one weight, the one that more items had is the better evidence."""
    merits = weights * shares**0.1
    best = np.argpartition(-merits, min(number, len(merits) - 1))[:number] if len(merits) else np.arange(0)
    best = best[merits[best] > 0]
    return best[np.lexsort([best, -merits[best]])]
