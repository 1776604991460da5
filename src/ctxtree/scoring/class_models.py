"""The generative classifier's scores: one model for each class."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree._support.state import State, expect, stored_as
from ctxtree.counting.windows import counted_positions
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.models.base import TreeModel
from ctxtree.models.model_set import class_log_likelihoods

# Keeps a class that rules an item out from making every score infinite.
_MOST_BEHIND = 1e4


@stored_as("ClassModels")
@dataclass(frozen=True, eq=False)
class ClassModels:
    models: list[TreeModel]
    kernel = None

    @property
    def alphabet(self) -> Alphabet:
        return self.models[0].alphabet_

    @property
    def n_outputs(self) -> int:
        return len(self.models)

    def scores(self, items: Encoded, n_jobs: int | None = -1) -> Floats:
        """Log-likelihoods less the best, over the square root of the length, as their noise grows."""
        logs = np.maximum(class_log_likelihoods(self.models, items, n_jobs), -1e300)
        counted = counted_positions(items, self.models[0].depth_, self.models[0].start_)
        scores: Floats = np.maximum(
            (logs - logs.max(axis=1, keepdims=True)) / np.sqrt(counted)[:, None], -_MOST_BEHIND
        )
        return scores

    def _state(self) -> State:
        return {"models": self.models}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        models = list(state["models"])
        expect(models and all(isinstance(model, TreeModel) for model in models), "it has no models")
        kinds = {(type(model), model.alphabet_, model.depth_, model.start_) for model in models}
        expect(len(kinds) == 1, "its models do not belong together")
        return cls(models)
