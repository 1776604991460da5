"""Which contexts and positions drove a classifier's decision."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from ctxtree._support import progress
from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.checks import check_integer
from ctxtree._support.wording import some
from ctxtree.data.alphabet import Alphabet, Encoded, gathered, text_of
from ctxtree.data.dataset import ids_of
from ctxtree.data.stretches import stretches, symbols_of
from ctxtree.explanation import classes as decisions
from ctxtree.explanation.attribution import attribute
from ctxtree.explanation.contexts import PASSAGE, exact_contexts
from ctxtree.explanation.contributions import contributions
from ctxtree.explanation.masking import Masking
from ctxtree.scoring.linear_form import linear_form

_MOST_PASSAGES = 1000


class Evidence(NamedTuple):
    """A context, the positions at which it starts, and how much of the lead rests on them all."""

    context: str
    effect: float
    starts: list[int]


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """Why one sequence gets one label rather than another.

    Attributes
    ----------
    id : str
        The name of the sequence.
    label, rival : label
        The class explained, and the best other.
    probability : float
        That of `label`.
    lead : float
        The log-odds of `label` against `rival`.
    contexts : list of Evidence
        The strongest first.
    start : int
        Where `symbols` begin in the sequence.
    symbols : list
        All of the sequence; or, unless the classifier is a tree of weights, one passage of a long one.
    weights : ndarray
        The share of the lead that rests on each of `symbols`.
    length : int
        That of the whole sequence.
    alphabet : Alphabet
        The classifier's.
    bias : float or None
        For a tree of weights, the part of the lead that rests on no symbol. With `weights` it adds up to
        `lead`.
    """

    id: str
    label: Any
    probability: float
    rival: Any
    lead: float
    contexts: list[Evidence]
    start: int
    symbols: list[Hashable]
    weights: Floats
    length: int
    alphabet: Alphabet
    bias: float | None = None

    def __repr__(self) -> str:
        contexts = some(evidence.context for evidence in self.contexts)
        return f"<Explanation of {self.id!r}: {self.label!r} rather than {self.rival!r}, for {contexts}>"


def explain(classifier: Any, X: Any, *, label: Any = None, top: int = 10) -> list[Explanation]:
    """Find the evidence for each sequence's class against the best other.

    A tree of weights is explained exactly. For any other classifier, stretches of the sequence are hidden in
    turn.

    Parameters
    ----------
    classifier : SequenceClassifier or SequenceRegressor
        A fitted one. A regressor's value is the lead of the class "higher" over "lower".
    X : collection of sequences
        Strings, bytes, lists of tokens, Biopython records or SequenceSets, in a list, an array, a pandas
        column or a Dataset.
    label : label, optional
        The class to explain. The default is the predicted one.
    top : int, default=10
        The most contexts for each sequence.

    Returns
    -------
    list of Explanation
        For each sequence: its `label`, `rival` and `lead`, the strongest `contexts`, and the `weights` of
        its `symbols`.

    Examples
    --------
    >>> from ctxtree import SequenceClassifier, explain
    >>> X, y = ["ACACACACAC", "CACACACAAC", "GGTGGTGGTG", "GTGGTGGTGG"], ["pair", "pair", "triple", "triple"]
    >>> classifier = SequenceClassifier().fit(X, y)
    >>> [why] = explain(classifier, ["CACACACA"])
    >>> why.label, why.rival, len(why.weights)
    ('pair', 'triple', 8)
    """
    classifier, X = decisions.fitted_classifier(classifier, or_regressor=True), gathered(X)
    top, classes = check_integer("top", top, 1), decisions.classes_of(classifier)
    asked = None if label is None else decisions.class_number(classifier, label)
    items, explanations = classifier.alphabet_.encode(X), []
    all_scores = decisions.class_scores(classifier, items)
    probabilities = softmax(all_scores, axis=1)
    if not hasattr(classifier, "classes_"):
        asked, probabilities = 1 if asked is None else asked, probabilities * np.nan
    with progress.task("Explaining", len(items)) as advance:
        for number, (name, scores) in enumerate(zip(ids_of(X), all_scores, strict=True)):
            item, chosen = items.slice(number, number + 1), int(scores.argmax()) if asked is None else asked
            rival = next(int(other) for other in np.argsort(-scores, kind="stable") if other != chosen)
            lead, start, bias = float(scores[chosen] - scores[rival]), 0, None
            numbers = np.arange(len(classes))
            if form := linear_form(classifier, (numbers == chosen) * 1.0 - (numbers == rival)):
                weights, bias = contributions(form, item)
                shown, found = item, exact_contexts(item, weights, top)
            else:
                start, masking = _passage(Masking(classifier, item, chosen, rival, lead))
                shown, lead, (weights, found) = masking.item, masking.lead, attribute(masking, top)
            symbols = symbols_of(X, number, start, start + shown.size, item.alphabet)
            contexts = [
                Evidence(_text(shown, symbols, places[0]), effect, (start + places[:, 0]).tolist())
                for places, effect in found
            ]
            decision = classes[chosen], float(probabilities[number, chosen]), classes[rival], lead
            explanations.append(
                Explanation(
                    name, *decision, contexts, start, symbols, weights, item.size, item.alphabet, bias
                )
            )
            advance(1)
    return explanations


def _passage(whole: Masking) -> tuple[int, Masking]:
    """The stretch of a long item where the lead is largest, and where it starts."""
    length = len(whole.item.codes)
    if length <= PASSAGE:
        return 0, whole
    n_passages = min(-(-2 * length // PASSAGE) - 1, _MOST_PASSAGES)
    starts = np.linspace(0, length - PASSAGE, n_passages).astype(np.int64)
    passages = stretches(whole.item, starts, starts + PASSAGE)
    leads = whole.leads(passages)
    best = int(np.nan_to_num(leads, nan=-np.inf).argmax())
    return int(starts[best]), replace(
        whole, item=passages.slice(best, best + 1), lead=float(np.nan_to_num(leads[best]))
    )


def _text(item: Encoded, symbols: list[Hashable], positions: Indices) -> str:
    alphabet = item.alphabet
    folded = alphabet.traits.folds_case
    own = alphabet.decode(item.codes[positions]) if folded else [symbols[at] for at in positions]
    return text_of(own, alphabet)
