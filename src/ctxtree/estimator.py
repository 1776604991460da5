"""The scikit-learn base that every ctxtree estimator shares."""

from typing import Any

from sklearn.base import BaseEstimator

from ctxtree._support.state import STORED_NAMES
from ctxtree.storage.values import _unpickle, flatten

_SKLEARN_SETTINGS = ("_sklearn_output_config", "_metadata_request")  # of set_output and set_fit_request


class SequenceEstimator(BaseEstimator):  # type: ignore[misc]
    """An estimator whose `X` is a collection of sequences."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags

    def __reduce_ex__(self, protocol: Any) -> Any:
        """Pickle the settings and the stored state, which name no internal module."""
        if type(self) not in STORED_NAMES:  # a user's subclass
            return super().__reduce_ex__(protocol)
        values: list[Any] = []
        stored = flatten(self, values, for_pickle=True)
        added = {
            name: value
            for name, value in vars(self).items()
            if name in _SKLEARN_SETTINGS or not (name.startswith("_") or name.endswith("_"))
        }
        return (
            _unpickle,
            (stored, values),
            {k: v for k, v in added.items() if k not in self.get_params(False)},
        )
