"""What explanations and profiles share: one item, stretches of it, and a classifier's scores for them."""

import re
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ctxtree._support import progress
from ctxtree._support.arrays import Floats, Indices, bounds_of, gather_spans
from ctxtree._support.wording import either, some
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.data.short_items import run_on_usable
from ctxtree.data.spelling import spelled
from ctxtree.errors import InputError, InputTypeError
from ctxtree.supervised.regressor import SequenceRegressor

_YES = re.compile(r"(?<![a-z])(pos|yes|true|peak|bound|fg|foreground)")
_NO = re.compile(r"(?<![a-z])(neg|no|false|un|bg|background|control|random|shuffled|0)")


def fitted_classifier(classifier: Any, or_regressor: bool = False) -> Any:
    """The classifier itself, or the best one of a search such as GridSearchCV."""
    classifier = getattr(classifier, "best_estimator_", classifier)
    if hasattr(classifier, "decision_function") or (
        or_regressor and isinstance(classifier, SequenceRegressor)
    ):
        check_is_fitted(classifier)
        if hasattr(classifier, "alphabet_"):
            return classifier
    raise InputTypeError(f"a trained SequenceClassifier is needed, not a {type(classifier).__name__}")


def classes_of(classifier: Any) -> list[Any]:
    """A regressor's value is taken as the lead of one class over another."""
    return list(classifier.classes_.tolist()) if hasattr(classifier, "classes_") else ["lower", "higher"]


def class_number(classifier: Any, label: Any) -> int:
    """The shell gives labels as strings, though a classifier trained in Python may have numbers."""
    classes = classes_of(classifier)
    names = list(map(str, classes))
    if label not in classes and str(label) not in names:
        raise InputError(f"the classifier has no class {label!r}; it has {some(names, 10)}")
    return classes.index(label) if label in classes else names.index(str(label))


def symbols_of(X: Any, item: int, start: int, stop: int, alphabet: Alphabet) -> list[Hashable]:
    """The symbols at some positions of an item, as the user wrote them."""
    if isinstance(X, Encoded):
        codes = X.slice(item, item + 1).codes[start:stop].tolist()
        return [alphabet.symbols[code] if code >= 0 else "-?"[code] for code in codes]
    symbols: list[Hashable] = []
    for index in range(*X.item_bounds[item : item + 2]):
        sequence = spelled(X, index, alphabet.kind)
        symbols += sequence[max(start, 0) : max(stop, 0)]
        start, stop = start - len(sequence), stop - len(sequence)
    return symbols


def stretches(item: Encoded, starts: Indices, stops: Indices) -> Encoded:
    """Stretches of one item, each as an item. Where the item has several sequences, they stay apart."""
    bounds = item.sequence_bounds
    first, last = np.searchsorted(bounds, starts, side="right"), np.searchsorted(bounds, stops)
    lengths = [np.diff([a, *bounds[i:j], b]) for a, b, i, j in zip(starts, stops, first, last, strict=True)]
    codes, sizes = item.codes[gather_spans(starts, stops)[0]], [len(own) for own in lengths]
    return Encoded(item.alphabet, codes, bounds_of(np.concatenate(lengths)), bounds_of(sizes))


def class_scores(classifier: Any, items: Encoded) -> Floats:
    """`decision_function`, with a column for every class even if there are two."""
    scores: Floats = getattr(classifier, "decision_function", classifier.predict)(items)
    return scores if scores.ndim == 2 else np.stack([np.zeros_like(scores), scores], axis=1)


def where_possible(score: Callable[[Encoded], Floats], items: Encoded, n_columns: int) -> Floats:
    """Scores, and NaN for items that have no position to count."""
    result = np.full((len(items), n_columns), np.nan)
    with progress.watched_by(None):
        scores, kept = run_on_usable(score, items, skip=True, warn=False)
    result[kept] = scores
    return result


def positive_class(model: Any) -> int:
    names = [str(label).casefold() for label in classes_of(model)]
    if len(names) > 2:
        raise InputError(
            f"say which class to score with {either('label=', '--for')}: the classifier has {some(names, 10)}"
        )
    number = int(bool(_NO.search(names[0])) or not (_NO.search(names[1]) or _YES.search(names[0])))
    progress.log.info(
        f"Scoring the class {classes_of(model)[number]!r} (change it with {either('label=', '--for')})"
    )
    return number
