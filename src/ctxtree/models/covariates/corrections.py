"""Small trees that correct the odds of each row's likeliest next events."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Array, Floats, Indices
from ctxtree._support.state import State, expect, stored_array
from ctxtree.models.covariates import small_trees
from ctxtree.models.covariates.small_trees import UNNAMED

# Only a row's likeliest events are corrected, so that the cost does not grow with the kinds of event.
_MOST_CANDIDATES = 16
_LEAST_CANDIDATE = 3e-4

_DEPTH = 4
N_NODES = 2 ** (_DEPTH + 1) - 1
LONGEST_STEP = 1.0  # in log-odds; Newton's method overshoots for an event that was thought rare


class Candidates(NamedTuple):
    """The events whose odds may be corrected at each row."""

    rows: Indices
    events: Indices
    probabilities: Floats

    @classmethod
    def among(cls, rows: Indices, distributions: Floats) -> Self:
        """From the distributions of these rows."""
        is_candidate = distributions >= _LEAST_CANDIDATE
        if distributions.shape[1] > _MOST_CANDIDATES:
            first_left_out = np.sort(distributions, axis=1)[:, -_MOST_CANDIDATES - 1]
            is_candidate &= distributions > first_left_out[:, None]
        at, events = np.nonzero(is_candidate)
        return cls(rows[at], events, distributions[at, events])

    @classmethod
    def by_event(cls, found: list[Self]) -> Self:
        """All together, in the order of their events and then of their rows."""
        rows, events, probabilities = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(events * (rows.max(initial=0) + 1) + rows)
        return cls(rows[order], events[order], probabilities[order])


@dataclass(frozen=True)
class Corrections:
    """Trees in the order of their `events`. The module `small_trees` gives their layout."""

    events: Indices
    questions: Array
    steps: Floats

    @classmethod
    def of(cls, trees: list[tuple[int, Array, Floats]]) -> Self:
        trees = sorted(trees, key=lambda tree: tree[0])
        return cls(
            np.array([event for event, _, _ in trees], np.int64),
            np.array([questions for _, questions, _ in trees], np.int32).reshape(-1, N_NODES, 3),
            np.array([steps for _, _, steps in trees]).reshape(-1, N_NODES),
        )

    def applied(self, distributions: Floats, codes: Array) -> Floats:
        """The corrected distributions, given the codes of the same rows."""
        if not len(self.events):
            return distributions
        candidates = Candidates.by_event([Candidates.among(np.arange(len(codes)), distributions)])
        shifts = np.zeros_like(distributions)
        trees_of = spans_of(self.events)
        for event, entries in spans_of(candidates.events).items():
            if event in trees_of:
                trees = trees_of[event]
                rows = candidates.rows[entries]
                shifts[rows, event] = small_trees.summed_steps(
                    codes, self.questions[trees], self.steps[trees], rows
                )
        weights = distributions * np.exp(shifts - shifts.max(axis=1, keepdims=True))
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def renumbered(self) -> tuple[Self, Indices]:
        """The same trees over only the variables that they ask about, and the former numbers of those."""
        questions = self.questions.copy()
        variables = questions[:, :, 0]
        asks = variables >= 0
        used, variables[asks] = np.unique(variables[asks], return_inverse=True)
        return replace(self, questions=questions), used

    def as_state(self) -> State | None:
        if not len(self.events):
            return None
        return {"events": self.events, "questions": self.questions, "steps": self.steps}

    @classmethod
    def from_state(cls, state: State | None, n_events: int, n_variables: int) -> Self:
        if state is None:
            return cls.of([])
        events = stored_array(state["events"], np.int64, (None,), 0, n_events - 1)
        steps = stored_array(state["steps"], np.float64, (len(events), None), -LONGEST_STEP, LONGEST_STEP)
        questions = stored_array(state["questions"], np.int32, (*steps.shape, 3), -1)
        variables = questions[:, :, 0]
        n_nodes = steps.shape[1]
        ends_in_leaves = n_nodes % 2 == 1 and (variables[:, n_nodes // 2 :] < 0).all()
        in_order = (np.diff(events) >= 0).all()
        expect(
            ends_in_leaves and in_order and (variables < n_variables).all(), "its small trees are malformed"
        )
        return cls(events, questions, steps)


def as_bytes(codes: Indices) -> Array:
    """A variable's codes as small trees read them."""
    return np.where((codes < 0) | (codes > UNNAMED), np.uint8(UNNAMED), codes).astype(np.uint8)


def spans_of(events: Indices) -> dict[int, slice]:
    """Where each event stands in a sorted array."""
    found, starts, counts = np.unique(events, return_index=True, return_counts=True)
    return {
        int(event): slice(start, start + count)
        for event, start, count in zip(found, starts, counts, strict=True)
    }
