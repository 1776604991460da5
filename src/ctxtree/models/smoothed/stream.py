"""A smoothed model that learns and predicts event by event.

It is interpolated Kneser-Ney in dictionaries: calling compiled code would cost more than one event does. To
forget, each event weighs a little more than the last, and now and then all is rescaled and the faint is
dropped.
"""

from collections.abc import Hashable, Iterable

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree._support.checks import check_choice, check_integer, check_number
from ctxtree._support.limits import MAX_DEPTH
from ctxtree._support.state import State, expect, stored_as
from ctxtree.counting.counts import ContextCounts
from ctxtree.counting.windows import STARTS
from ctxtree.data.alphabet import BREAK, Alphabet
from ctxtree.data.spelling import is_missing
from ctxtree.errors import InputError
from ctxtree.estimator import SequenceEstimator

_START = -1  # the marker, whose code must stay the same as symbols are added
_RESCALE_AT = 16.0  # the weight of an event at which all counts are scaled back
_FAINT = 0.02  # of an event: rescaling drops a count that has faded to this
_ROUNDING = 1e-9
_LONGEST_IDLE = 32  # half-lives, after which an open case's history is forgotten

# For each symbol seen after a context: its count, and how much of that it has passed on to the shorter
# context.
_Node = dict[int, list[float]]


@stored_as("Stream")
class Stream(SequenceEstimator):
    """What `SmoothedTree.stream` returns. It follows many cases at once, and `ctxtree.save` keeps it.

    Parameters
    ----------
    half_life : float, optional
        The number of events, over all cases, after which one counts half.

    Attributes
    ----------
    symbols_ : list
        The order of probabilities: the model's symbols, and then each new one as it comes.
    """

    def __init__(self, *, half_life: float | None = None) -> None:
        self.half_life = half_life

    def update(self, case: Hashable, symbol: Hashable) -> None:
        """Learn that `symbol` came next in `case`, which begins if it is not open."""
        code = self._code_of.get(symbol)
        if code is None:
            code = self._new_code(symbol)
        if code >= 0:
            context = self._cases.get(case, self._empty)
            self._learn(context, code)
            self._cases[case] = (code, *context)[: self._depth]
        elif code == BREAK:
            self._cases[case] = self._empty
        if self.half_life:
            self._last_seen[case] = self._n_rescalings

    def predict_proba(self, case: Hashable) -> Floats:
        """The distribution of the next symbol of `case`, in the order of `symbols_`."""
        context = self._cases.get(case, self._empty)
        nodes = self._nodes
        discount = self._discount
        probabilities = [0.0] * len(self.symbols_)
        left = 1.0
        for length in range(len(context), -1, -1):
            node = nodes.get(context[:length])
            if node:
                total = freed = 0.0
                for count, passed in node.values():
                    total += count
                    freed += passed
                # Faded counts give way to the shorter context.
                scale = left / max(total, self._weight)
                for code, (count, passed) in node.items():
                    probabilities[code] += (count - discount * passed) * scale
                left -= (total - discount * freed) * scale
        left /= len(probabilities)
        return np.array([probability + left for probability in probabilities])

    def close(self, case: Hashable) -> None:
        """End `case` and let go of it. A model with ends learns that it ended here."""
        context = self._cases.pop(case, None)
        if context is not None and self._alphabet.end:
            self._learn(context, len(self._alphabet) - 1)
        self._last_seen.pop(case, None)

    def _begin(
        self, alphabet: Alphabet, depth: int, start: str, discount: float, later: Iterable[Hashable] = ()
    ) -> None:
        half_life = self.half_life if self.half_life is None else check_number("half_life", self.half_life, 1)
        self._alphabet = alphabet
        self._depth = depth
        self._start = start
        self._discount = discount
        self.symbols_ = list(alphabet.symbols)
        self._code_of = dict(alphabet.code_of)
        self._empty: tuple[int, ...] = (_START,)[:depth]
        self._nodes: dict[tuple[int, ...], _Node] = {}  # by context, nearest symbol first
        self._cases: dict[Hashable, tuple[int, ...]] = {}
        self._last_seen: dict[Hashable, int] = {}
        self._weight = 1.0
        self._growth = 2 ** (1 / half_life) if half_life else 1.0
        self._n_rescalings = 0
        for symbol in later:
            self._new_code(symbol)

    def _new_code(self, symbol: Hashable) -> int:
        if not self._alphabet.traits.learned:
            return int(self._alphabet.encode([[symbol]], "symbol").codes[0])
        if is_missing(symbol):
            raise InputError(f"the symbol {symbol!r} is a missing value")
        self._code_of[symbol] = len(self.symbols_)
        self.symbols_.append(symbol)
        return len(self.symbols_) - 1

    def _learn(self, context: tuple[int, ...], code: int) -> None:
        if self._start == "pad" or _START not in context:
            self._add(context, code, self._weight)
        self._weight *= self._growth
        if self._weight > _RESCALE_AT:
            self._rescale()

    def _add(self, context: tuple[int, ...], code: int, amount: float) -> None:
        """A shorter context counts the longer ones that a symbol followed, each at most once."""
        for length in range(len(context), -1, -1):
            try:
                cell = self._nodes[context[:length]][code]
            except KeyError:
                cell = self._nodes.setdefault(context[:length], {})[code] = [0.0, 0.0]
            cell[0] += amount
            amount = min(cell[0], self._weight) - cell[1]
            if amount <= 0:
                return
            cell[1] += amount

    def _rescale(self) -> None:
        weight = self._weight
        self._weight = 1.0
        self._n_rescalings += 1
        remaining = {}
        for context, node in self._nodes.items():
            faded = {
                code: [count / weight, passed / weight]
                for code, (count, passed) in node.items()
                if count > _FAINT * weight
            }
            if faded:
                remaining[context] = faded
        self._nodes = remaining
        oldest = self._n_rescalings - _LONGEST_IDLE / np.log2(_RESCALE_AT)
        self._last_seen = {case: seen for case, seen in self._last_seen.items() if seen >= oldest}
        self._cases = {case: self._cases[case] for case in self._last_seen if case in self._cases}

    def _state(self) -> State:
        cells = [
            (context, code, *cell) for context, node in self._nodes.items() for code, cell in node.items()
        ]
        return {
            "alphabet": self._alphabet,
            "depth": self._depth,
            "start": self._start,
            "discount": self._discount,
            "weight": self._weight,
            "cases": self._cases,
            "last_seen": self._last_seen,
            "n_rescalings": self._n_rescalings,
            "later": self.symbols_[len(self._alphabet) :],
            "cells": cells,
        }

    def _restore(self, state: State) -> None:
        expect(isinstance(state["alphabet"], Alphabet), "its stream has no alphabet")
        depth = check_integer("depth", state["depth"], 0, MAX_DEPTH)
        discount = check_number("discount", state["discount"], 0, 1)
        start = check_choice("start", state["start"], STARTS)
        self._begin(state["alphabet"], depth, start, discount, state["later"])
        for context, code, count, passed in state["cells"]:
            count = check_number("a count", count, 0)
            passed = check_number("a count", passed, 0, count * (1 + _ROUNDING))
            code = check_integer("a code", code, 0, len(self.symbols_) - 1)
            self._nodes.setdefault(tuple(context), {})[code] = [count, passed]
        self._weight = check_number("weight", state["weight"], 1, _RESCALE_AT)
        self._n_rescalings = int(state["n_rescalings"])
        self._cases = {case: tuple(context) for case, context in state["cases"].items()}
        self._last_seen = dict(state["last_seen"])


def stream_of(
    alphabet: Alphabet,
    counts: ContextCounts | None,
    depth: int,
    start: str,
    discount: float,
    half_life: float | None,
) -> Stream:
    """A stream that starts from these counts."""
    stream = Stream(half_life=half_life)
    stream._begin(alphabet, depth, start, discount)
    if counts is not None:
        contexts: list[tuple[int, ...]] = [()]
        for parent, symbol in zip(counts.parent[1:].tolist(), counts.symbol[1:].tolist(), strict=True):
            contexts.append((*contexts[parent], _START if symbol == alphabet.marker else symbol))
        is_leaf = np.diff(counts.child_start)[counts.cell_node] == 0
        cells = (
            column[is_leaf].tolist() for column in (counts.cell_node, counts.cell_symbol, counts.cell_count)
        )
        for node, code, count in zip(*cells, strict=True):
            stream._add(contexts[node], code, count)
    return stream
