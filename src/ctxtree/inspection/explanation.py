"""Which contexts and positions drove a classifier's decision."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.checks import check_integer
from ctxtree._support.wording import some
from ctxtree.data.alphabet import Alphabet, Encoded, gathered, text_of
from ctxtree.data.dataset import ids_of
from ctxtree.errors import InputError
from ctxtree.inspection import decisions
from ctxtree.inspection.attribution import attribute
from ctxtree.inspection.masking import Masking

PASSAGE = 4000  # the most symbols that are examined closely
_MOST_PASSAGES = 1000


class Evidence(NamedTuple):
    """A context, the positions at which it starts, and how far the lead falls when they are all hidden."""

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
        All of the sequence, or one passage of a long one.
    weights : ndarray
        The share of the lead that rests on each of `symbols`.
    length : int
        That of the whole sequence.
    alphabet : Alphabet
        The classifier's.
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

    def __repr__(self) -> str:
        contexts = some(evidence.context for evidence in self.contexts)
        return f"<Explanation of {self.id!r}: {self.label!r} rather than {self.rival!r}, for {contexts}>"


def explain(classifier: Any, X: Any, *, label: Any = None, top: int = 10) -> list[Explanation]:
    """Find the evidence for each sequence's class against the best other.

    Stretches of the sequence are hidden in turn, so this works for every kind of classifier.

    Parameters
    ----------
    classifier : SequenceClassifier
        A fitted classifier.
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
    classifier, X = decisions.fitted_classifier(classifier), gathered(X)
    top = check_integer("top", top, 1)
    classes = classifier.classes_.tolist()
    names = list(map(str, classes))
    if label is not None and label not in classes and str(label) not in names:
        raise InputError(f"the classifier has no class {label!r}; it has {some(names, 10)}")
    items = classifier.alphabet_.encode(X)
    probabilities, explanations = classifier.predict_proba(items), []
    with progress.task("Explaining", len(items)) as advance:
        for number, name in enumerate(ids_of(X)):
            item = items.slice(number, number + 1)
            scores = decisions.class_scores(classifier, item)[0]
            chosen = int(scores.argmax())
            if label is not None:
                chosen = classes.index(label) if label in classes else names.index(str(label))
            rival = next(int(other) for other in np.argsort(-scores, kind="stable") if other != chosen)
            lead = float(scores[chosen] - scores[rival])
            start, masking = _passage(Masking(classifier, item, chosen, rival, lead))
            symbols = decisions.symbols_of(X, number, start, start + len(masking.item.codes), item.alphabet)
            weights, found = attribute(masking, top)
            contexts = [
                Evidence(_text(masking.item, symbols, places[0]), effect, (start + places[:, 0]).tolist())
                for places, effect in found
            ]
            decision = classes[chosen], float(probabilities[number, chosen]), classes[rival], masking.lead
            explanations.append(
                Explanation(
                    name, *decision, contexts, start, symbols, weights, len(item.codes), item.alphabet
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
    passages = decisions.stretches(whole.item, starts, starts + PASSAGE)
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
