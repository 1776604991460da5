"""A kernel as plain settings. It is what a fitted machine holds, and it needs no scikit-learn."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from ctxtree._support.checks import check_choice
from ctxtree._support.state import State
from ctxtree._support.types import AlphabetSetting
from ctxtree.counting.windows import counted_positions, refuse_short
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.features.parts import Groups, Region
from ctxtree.kernel.measure import FORMS, BoundKernel, KernelMeasure


@dataclass(frozen=True, eq=False, kw_only=True)
class KernelDefinition(ABC):
    """The fields are the settings of the kernel's estimator, with the same names and defaults.

    They are kept as they were given, so that the estimator can be made again; `alphabet`, `end` and `n_jobs`
    serve only that. A kernel's numbers are checked at once, and its view when it is bound to an alphabet.
    """

    n_jobs: int | None = -1

    @abstractmethod
    def bound_to(self, alphabet: Alphabet) -> BoundKernel:
        """Check the settings against an alphabet, and fit them to it."""

    def measure(self, alphabet: Alphabet, form: str) -> KernelMeasure:
        """The kernel in one of FORMS, for the tiled computation."""
        return KernelMeasure(self.bound_to(alphabet), check_choice("form", form, FORMS))

    def refuse_short(self, items: Encoded) -> None:
        """Refuse an item in which no view finds anything to count."""
        counted = np.zeros(len(items), np.int64)
        start = "pad"
        for view in self.bound_to(items.alphabet).views():
            plain = replace(view, group_of=None, both_strands=False) if view.separators is None else view
            counted += counted_positions(plain.seen(items), view.lags, view.start)
            start = view.start
            if counted.all():
                return
        refuse_short(items, counted, start)

    def _state(self) -> State:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        return cls(**state)


@dataclass(frozen=True, eq=False, kw_only=True)
class OneViewDefinition(KernelDefinition):
    """A kernel that reads items under one view."""

    depth: int
    alphabet: AlphabetSetting = "auto"
    start: str = "skip"
    end: bool | str = "auto"
    lags: Sequence[int] | None = None
    groups: Groups = None
    both_strands: bool = False
    region: Region = None
