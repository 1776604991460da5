"""What a fit leaves: a model that scores, and knows nothing of settings, fitting or scikit-learn."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ctxtree._support.arrays import Codes, Floats, Indices, owners_of, sums_by
from ctxtree._support.checks import check_choice, check_integer
from ctxtree._support.limits import MAX_DEPTH
from ctxtree._support.state import State, expect
from ctxtree.counting.counts import ContextCounts
from ctxtree.counting.windows import STARTS, Windows, counted_positions, origins_of, refuse_short, windows_of
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.models.forest import LogTree

# These bound one call of compiled code, so that Ctrl-C is seen and tables stay small.
_WINDOWS_A_STEP = 2**18
_PROBABILITIES_A_STEP = 2**22


@dataclass(eq=False, repr=False)
class FittedModel(ABC):
    """The distribution of the next symbol given at most `depth` symbols before it. It never changes.

    Windows come at this depth, and items in this alphabet. With `start="skip"` no training context held the
    marker, but a query may: its history is then shorter than the depth, and stops at the deepest node that it
    reaches.
    """

    alphabet: Alphabet
    depth: int
    start: str

    @abstractmethod
    def log_probabilities(self, windows: Windows) -> Floats:
        """log P of each window's target, at a cost that does not grow with the alphabet."""

    @abstractmethod
    def distributions(self, windows: Windows) -> Floats:
        """A new (windows, symbols) array of probabilities, whatever the targets."""

    def windows_of(self, items: Encoded) -> Windows:
        """The positions of the items that this model counts."""
        return windows_of(items, self.depth, self.start)

    def score_windows(self, windows: Windows) -> Floats:
        """`log_probabilities`, for any number of windows."""
        values = np.empty(len(windows))
        for span in _spans(len(windows), _WINDOWS_A_STEP):
            values[span] = self.log_probabilities(windows.take(span))
        return values

    def distributions_in_steps(self, windows: Windows) -> Iterator[tuple[slice, Floats]]:
        """`distributions` for any number of windows: one span of them at a time."""
        for span in _spans(len(windows), max(1, _PROBABILITIES_A_STEP // len(self.alphabet))):
            yield span, self.distributions(windows.take(span))

    def every_distribution(self, items: Encoded) -> Iterator[tuple[Floats, Codes, Indices]]:
        """For every position, some at a time: the distribution before it, what came, and its place."""
        windows = windows_of(items, self.depth, "pad")
        places = np.arange(len(windows)) - windows.item_bounds[owners_of(windows.item_bounds)]
        for span, distributions in self.distributions_in_steps(windows):
            yield distributions, windows.take(span).targets, places[span]

    def sum_by_item(self, windows: Windows) -> Floats:
        """The log-probability of each item's windows."""
        return sums_by(owners_of(windows.item_bounds), self.score_windows(windows))

    def score_items(self, items: Encoded) -> tuple[Floats, Indices]:
        """Each item's log-probability, and its number of counted positions. One with none is refused."""
        windows = self.windows_of(items)
        counted = np.diff(windows.item_bounds)
        refuse_short(items, counted, self.start)
        return self.sum_by_item(windows), counted

    def score_unfinished(self, items: Encoded) -> Floats:
        """Each item's log-probability, leaving out the ends of its sequences."""
        if not self.alphabet.end:
            return self.score_items(items)[0]
        refuse_short(items, counted_positions(without_ends(items), self.depth, self.start), self.start)
        windows = self.windows_of(items)
        is_end = windows.targets == len(self.alphabet) - 1
        return sums_by(owners_of(windows.item_bounds), np.where(is_end, 0, self.score_windows(windows)))

    def surprisals(self, items: Encoded) -> Floats:
        """-log P at each position of each sequence in turn, laid out by `by_position`."""
        return by_position(items, self.depth, self.start, -self.score_windows(self.windows_of(items)))

    def _state(self) -> State:
        """Subclasses add what they learned."""
        return {"alphabet": self.alphabet, "depth": self.depth, "start": self.start}

    @classmethod
    @abstractmethod
    def _from_state(cls, state: State) -> Self:
        """Check and take back the values of `_state`. Other keys are ignored."""


class FittedSingleTree(FittedModel):
    """A model that predicts from one tree, so that many of its kind can be scored together as a forest."""

    @abstractmethod
    def log_tree(self) -> LogTree | None:
        """The tree in logarithms. None if some symbol has probability 0."""


def stored_basics(state: State) -> tuple[Alphabet, int, str]:
    """A stored model's alphabet, depth and start, checked."""
    expect(isinstance(state["alphabet"], Alphabet), "its model has no alphabet")
    depth = check_integer("depth", state["depth"], 0, MAX_DEPTH)
    return state["alphabet"], depth, check_choice("start", state["start"], STARTS)


def stored_counts(state: State, alphabet: Alphabet, depth: int, start: str) -> ContextCounts:
    """A stored model's counts, checked against its basics."""
    counts: ContextCounts = state["counts"]
    expect(isinstance(counts, ContextCounts), "its model has no counts")
    same_shape = counts.depth == depth and counts.n_symbols == len(alphabet)
    in_range = ((counts.cell_count > 0) & (counts.cell_count < np.inf)).all()
    expect(same_shape and in_range, "its counts do not fit")
    expect(start == "pad" or alphabet.marker not in counts.symbol, "its counts are padded")
    return counts


def by_position(items: Encoded, depth: int, start: str, values: Floats) -> Floats:
    """Each window's value at its symbol, and NaN at the others. An end has a place after its sequence."""
    origins = origins_of(items, depth, start)
    is_end = origins < 0
    at_symbols = np.full(len(items.codes), np.nan)
    at_symbols[origins[~is_end]] = values[~is_end]
    if not items.alphabet.end:
        return at_symbols
    bounds = items.sequence_bounds
    sequences = Encoded(items.alphabet, items.codes, bounds, np.arange(len(bounds)))
    sequence_of = owners_of(windows_of(sequences, depth, start).item_bounds)
    at_ends = np.full(len(sequences), np.nan)
    at_ends[sequence_of[is_end]] = values[is_end]
    return np.insert(at_symbols, bounds[1:], at_ends)


def without_ends(items: Encoded) -> Encoded:
    """The same codes, with no end counted after each sequence."""
    return replace(items, alphabet=replace(items.alphabet, end=False))


def _spans(total: int, step: int) -> Iterator[slice]:
    return (slice(first, first + step) for first in range(0, total, step))
