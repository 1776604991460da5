"""What fitting a SmoothedTree leaves."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree._support.checks import check_choice, check_number
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree.counting.counts import ContextCounts
from ctxtree.counting.windows import Windows
from ctxtree.models.fitted import FittedSingleTree, stored_basics, stored_counts
from ctxtree.models.forest import LogTree
from ctxtree.models.smoothed.backoff import BackOff
from ctxtree.models.smoothed.smoothing import N_KINDS, N_SUMS

_SHARES = [0, 1, 2, 4]  # the columns of a table that lie below 1: all but the concentration


@stored_as("FittedSmoothedTree")
@dataclass(eq=False, repr=False)
class FittedSmoothedTree(FittedSingleTree):
    """Counts, and the discounts that smooth them."""

    counts: ContextCounts
    discount: float | None  # the one that filled the table; None if the table was fitted
    table: Floats  # as in smoothing.py
    _known_back_off: BackOff | None = field(default=None, init=False)

    @property
    def back_off(self) -> BackOff:
        # Not a cached_property: in Python 3.11 that would let only one thread at a time work one out.
        if self._known_back_off is None:
            self._known_back_off = BackOff.of(self.counts, self.table)
        return self._known_back_off

    def log_probabilities(self, windows: Windows) -> Floats:
        return self.back_off.log_probabilities(windows)

    def distributions(self, windows: Windows) -> Floats:
        return self.back_off.distributions(windows)

    def log_tree(self) -> LogTree:
        return self.back_off.log_tree()

    def _state(self) -> State:
        return super()._state() | {"counts": self.counts, "discount": self.discount, "table": self.table}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        alphabet, depth, start = stored_basics(state)
        counts = stored_counts(state, alphabet, depth, start)
        discount = checked_discount(state["discount"] or "auto")
        table = stored_array(state["table"], np.float64, (depth + 1, N_KINDS, N_SUMS), 0)
        expect((table[..., _SHARES] < 1).all() and table[..., 0].all(), "its discounts are out of range")
        return cls(alphabet, depth, start, counts, discount, table)


def checked_discount(discount: object) -> float | None:
    """The number that `discount=` gives, or None for "auto"."""
    if isinstance(discount, str):
        check_choice("discount (a number, or a name)", discount, ["auto"])
        return None
    return check_number("discount", discount, 0, 1, exclusive=True)
