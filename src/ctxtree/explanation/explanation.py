"""Which contexts and positions drove a classifier's decision."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Floats, Indices
from ctxtree._support.checks import check_integer
from ctxtree._support.types import Label, Sequences
from ctxtree._support.wording import some
from ctxtree.data.alphabet import Alphabet, Encoded, gathered, text_of
from ctxtree.data.dataset import ids_of
from ctxtree.data.stretches import stretches, symbols_of
from ctxtree.explanation.attribution import attribute
from ctxtree.explanation.classes import class_number, predictor_in
from ctxtree.explanation.contexts import PASSAGE, exact_contexts
from ctxtree.explanation.masking import Masking
from ctxtree.scoring.calibration import log_softmax
from ctxtree.scoring.predictor import ClassPredictor, Predictor, ValuePredictor

_MOST_PASSAGES = 1000  # that are scored to find the strongest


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
    label: Label
    probability: float
    rival: Label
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


def explain(classifier: object, X: Sequences, *, label: Label = None, top: int = 10) -> list[Explanation]:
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
    predictor = predictor_in(classifier)
    X = gathered(X)
    top = check_integer("top", top, 1)
    asked = None if label is None else class_number(predictor, label)
    items = predictor.encode(X)
    all_scores = predictor.outcome_scores(items)
    explanations = []
    with progress.task("Explaining", len(items)) as advance:
        for number, (name, scores) in enumerate(zip(ids_of(X), all_scores, strict=True)):
            chosen = predictor.likeliest(scores) if asked is None else asked
            spell = partial(symbols_of, X, number, alphabet=items.alphabet)
            explanations.append(
                _explained(predictor, name, items.slice(number, number + 1), scores, chosen, spell, top)
            )
            advance(1)
    return explanations


def _explained(
    predictor: Predictor,
    name: str,
    item: Encoded,
    scores: Floats,
    chosen: int,
    spell: Callable[[int, int], list[Hashable]],
    top: int,
) -> Explanation:
    """`spell` gives the symbols from one position to another as the user wrote them."""
    rival = predictor.rival_of(chosen, scores)
    lead = float(scores[chosen] - scores[rival])
    contrast = np.zeros(len(scores))
    contrast[[chosen, rival]] = 1, -1
    bias: float | None = None
    if exact := predictor.contributions(item, contrast):
        start = 0
        shown = item
        weights, bias = exact
        found = exact_contexts(item, weights, top)
    else:
        start, masking = _passage(Masking(predictor, item, chosen, rival, lead))
        shown = masking.item
        lead = masking.lead
        weights, found = attribute(masking, top)
    symbols = spell(start, start + shown.size)
    if isinstance(predictor, ClassPredictor):
        probability = float(np.exp(log_softmax(scores[None])[0, chosen]))
    elif isinstance(predictor, ValuePredictor):
        probability = np.nan
    else:  # a label against its absence
        probability = float(np.exp(log_softmax(scores[None, [chosen, rival]])[0, 0]))
    return Explanation(
        id=name,
        label=predictor.outcomes[chosen],
        probability=probability,
        rival=predictor.outcomes[rival],
        lead=lead,
        contexts=[
            Evidence(_text(shown, symbols, places[0]), effect, (start + places[:, 0]).tolist())
            for places, effect in found
        ],
        start=start,
        symbols=symbols,
        weights=weights,
        length=item.size,
        alphabet=item.alphabet,
        bias=bias,
    )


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
    if alphabet.traits.folds_case:
        return text_of(alphabet.decode(item.codes[positions]), alphabet)
    return text_of([symbols[at] for at in positions], alphabet)
