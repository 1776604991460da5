"""What explanations, profiles and scans share: a classifier's classes, and its scores for stretches."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ctxtree._support import progress
from ctxtree._support.arrays import Floats
from ctxtree._support.wording import either, some
from ctxtree.data.alphabet import Encoded
from ctxtree.data.short_items import run_on_usable
from ctxtree.errors import InputError, InputTypeError
from ctxtree.supervised.regressor import SequenceRegressor

_YES = re.compile(r"(?<![a-z])(pos(itive)?|yes|true|peak|bound|fg|foreground)s?(?![a-z])")
_NO = re.compile(
    r"(?<![a-z])(neg(ative)?|no[nt]?|false|unbound|bg|background|control|random|shuffled?)s?(?![a-z])|^0$"
)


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
    # A name that denies the other, as "nonpromoter" does, is the surest sign.
    denies = [bool(re.fullmatch(rf"(no[nt]?|un)\W?_?{re.escape(b)}", a)) for a, b in (names, names[::-1])]
    signs = [
        (-no, -bool(_NO.search(own)), bool(_YES.search(own))) for own, no in zip(names, denies, strict=True)
    ]
    number = int(signs[1] >= signs[0])
    progress.log.info(
        f"Scoring the class {classes_of(model)[number]!r} (change it with {either('label=', '--for')})"
    )
    return number
