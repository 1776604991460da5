"""The scikit-learn base that every ctxtree estimator shares."""

from typing import Any

from sklearn.base import BaseEstimator


class SequenceEstimator(BaseEstimator):  # type: ignore[misc]
    """An estimator whose `X` is a collection of sequences."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags
