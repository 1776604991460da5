"""What explanations, profiles and scans share: finding a Predictor and its classes, and scoring stretches."""

from collections.abc import Callable

import numpy as np

from ctxtree._support import progress
from ctxtree._support.arrays import Floats
from ctxtree._support.types import Label
from ctxtree._support.wording import either, some
from ctxtree.data.alphabet import Encoded
from ctxtree.data.label_names import positive_of
from ctxtree.data.short_items import run_on_usable
from ctxtree.errors import InputError, InputTypeError
from ctxtree.scoring.predictor import ClassPredictor, Predictor, ValuePredictor


def predictor_in(model: object) -> Predictor:
    """That of a classifier, of a regressor, or of the best one of a search such as GridSearchCV."""
    if isinstance(model, Predictor):
        return model
    from ctxtree.supervised.base import Supervised, predictor_of  # the command line never gets this far

    estimator = getattr(model, "best_estimator_", model)  # scikit-learn's searches share no public class
    if not isinstance(estimator, Supervised):
        raise InputTypeError(f"a trained SequenceClassifier is needed, not a {type(estimator).__name__}")
    predictor: Predictor = predictor_of(estimator)
    return predictor


def with_classes(predictor: Predictor) -> ClassPredictor:
    if not isinstance(predictor, ClassPredictor):
        kind = (
            "a SequenceRegressor"
            if isinstance(predictor, ValuePredictor)
            else "one of several labels an item"
        )
        raise InputTypeError(f"a trained SequenceClassifier of single labels is needed, not {kind}")
    return predictor


def class_number(predictor: Predictor, label: Label) -> int:
    """The shell gives labels as strings, though a classifier trained in Python may have numbers."""
    classes = predictor.outcomes
    names = [str(name) for name in classes]
    if label in classes:
        return classes.index(label)
    if str(label) not in names:
        raise InputError(f"the classifier has no class {label!r}; it has {some(names, 10)}")
    return names.index(str(label))


def where_possible(score: Callable[[Encoded], Floats], items: Encoded, n_columns: int) -> Floats:
    """Scores, and NaN for items that have no position to count."""
    result = np.full((len(items), n_columns), np.nan)
    with progress.watched_by(None):
        scores, kept = run_on_usable(score, items, skip=True, warn=False)
    result[kept] = scores
    return result


def positive_class(predictor: Predictor) -> int:
    """Of two classes, the one whose name says yes, or else the second."""
    names = [str(label).casefold() for label in predictor.outcomes]
    flag = either("label=", "--for")
    if len(names) > 2:
        raise InputError(f"say which class to score with {flag}: the classifier has {some(names, 10)}")
    number = positive_of(names)
    progress.log.info(f"Scoring the class {predictor.outcomes[number]!r} (change it with {flag})")
    return number
