"""Sequences as integer codes, with the alphabet that gives them meaning."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ctxtree.arrays import Codes, Indices, bounds_of, gather_runs
from ctxtree.sequences import item_name
from ctxtree.state import State, expect, stored_array, stored_bounds

if TYPE_CHECKING:
    from ctxtree.alphabet import Alphabet

BREAK = -1  # an ambiguity code: no window spans it
GAP = -2  # passed over, but kept so that codes line up with the user's positions


@dataclass(frozen=True, eq=False)
class Encoded:
    """A collection, encoded once. Every estimator takes it in place of `X`.

    Sequence j is `codes[sequence_bounds[j]:sequence_bounds[j + 1]]`, and item i holds the sequences
    from `item_bounds[i]` up to `item_bounds[i + 1]`.
    """

    alphabet: "Alphabet"
    codes: Codes
    sequence_bounds: Indices
    item_bounds: Indices
    ids: Sequence[str] | None = None
    argument: str = "X"

    def __len__(self) -> int:
        return len(self.item_bounds) - 1

    @property
    def lengths(self) -> Indices:
        """The number of codes in each item."""
        return np.diff(self.sequence_bounds[self.item_bounds])

    def name(self, item: int) -> str:
        """How a message refers to an item."""
        return item_name(self.ids, item, self.argument)

    def slice(self, start: int, stop: int) -> Self:
        """Consecutive items, sharing this collection's codes."""
        items = self.item_bounds[start : stop + 1]
        sequences = self.sequence_bounds[items[0] : items[-1] + 1]
        return replace(
            self,
            codes=self.codes[sequences[0] : sequences[-1]],
            sequence_bounds=sequences - sequences[0],
            item_bounds=items - items[0],
            ids=None if self.ids is None else self.ids[start:stop],
        )

    def take(self, items: Any) -> Self:
        """The items at these indices."""
        chosen = np.asarray(items, np.int64)
        sequences, item_bounds = gather_runs(self.item_bounds, chosen)
        positions, sequence_bounds = gather_runs(self.sequence_bounds, sequences)
        ids = None if self.ids is None else [self.ids[item] for item in chosen]
        return replace(
            self,
            codes=self.codes[positions],
            sequence_bounds=sequence_bounds,
            item_bounds=item_bounds,
            ids=ids,
        )

    def distinct(self) -> tuple[Indices, Indices]:
        """The first of each set of equal items, and every item's number among those."""
        numbers: dict[tuple[bytes, bytes], int] = {}
        lengths, offsets = np.diff(self.sequence_bounds), self.sequence_bounds[self.item_bounds].tolist()
        keys = (
            (lengths[slice(*sequences)].tobytes(), self.codes[slice(*codes)].tobytes())
            for sequences, codes in zip(pairwise(self.item_bounds.tolist()), pairwise(offsets), strict=True)
        )
        number_of = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)
        return np.unique(number_of, return_index=True)[1], number_of

    def followed_by(self, other: Self) -> Self:
        """These items and then another collection's, which has the same alphabet."""
        return type(self)(
            self.alphabet,
            np.concatenate([self.codes, other.codes]),
            bounds_of(np.concatenate([np.diff(self.sequence_bounds), np.diff(other.sequence_bounds)])),
            bounds_of(np.concatenate([np.diff(self.item_bounds), np.diff(other.item_bounds)])),
        )

    def _state(self) -> State:
        return {name: getattr(self, name) for name in ("alphabet", "codes", "sequence_bounds", "item_bounds")}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        alphabet = state["alphabet"]
        expect(type(alphabet).__name__ == "Alphabet", "sequences have no alphabet")
        codes = stored_array(state["codes"], np.int32, (None,), GAP, alphabet.n_context_symbols - 1)
        sequence_bounds = stored_bounds(state["sequence_bounds"], len(codes))
        return cls(
            alphabet, codes, sequence_bounds, stored_bounds(state["item_bounds"], len(sequence_bounds) - 1)
        )
