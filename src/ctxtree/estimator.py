"""The scikit-learn base that every ctxtree estimator shares."""

from typing import Any, SupportsIndex

from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from ctxtree._support.state import STORED_NAMES
from ctxtree.storage.pickles import reduced

_SKLEARN_SETTINGS = ("_sklearn_output_config", "_metadata_request")  # of set_output and set_fit_request


class SequenceEstimator(BaseEstimator):  # type: ignore[misc]
    """An estimator whose `X` is a collection of sequences."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        """Pickle the settings and the stored state, and any attributes that the user has added."""
        if type(self) not in STORED_NAMES:  # a user's subclass
            return super().__reduce_ex__(protocol)
        settings = self.get_params(deep=False)
        added = {
            name: value
            for name, value in vars(self).items()
            if name in _SKLEARN_SETTINGS
            or not (name.startswith("_") or name.endswith("_") or name in settings)
        }
        return *reduced(self), added
