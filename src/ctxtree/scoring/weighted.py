"""The fits of several recipes, added up with weights that may depend on an item's length."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ctxtree._support.arrays import Floats, Indices, sums_by
from ctxtree._support.checks import check_integer, check_number
from ctxtree._support.state import State, expect, stored_array, stored_as
from ctxtree.counting.plain_spelling import plain_with_places, plainly_spelled
from ctxtree.data.alphabet import Alphabet, Encoded
from ctxtree.features.weights import WeightTree
from ctxtree.scoring.linear_form import LinearForm
from ctxtree.scoring.scorer import Additive, Scorer

_LARGEST_WEIGHT = 1e50  # a stored one past this could overflow a score


class Member(NamedTuple):
    name: str
    scorer: Scorer
    share: float  # of the spread of the sum; the members' shares add up to 1
    reads_plain_spelling: bool = False


@stored_as("WeightedSum")
@dataclass(frozen=True, eq=False)
class WeightedSum:
    """`weights` has a row for each of `lengths`, and a column for each member."""

    members: list[Member]
    lengths: Floats
    weights: Floats
    judges: tuple[int, ...] = ()  # the members that say how like a class an item is; by default all

    @property
    def n_outputs(self) -> int:
        return min(member.scorer.n_outputs for member in self.members)

    @property
    def alphabet(self) -> Alphabet:
        return self.members[0].scorer.alphabet

    def scores(self, items: Encoded, n_jobs: int | None = -1) -> Floats:
        as_read = self.as_each_reads(items)
        return self.sum_of(self.scores_of_each(as_read, n_jobs), self.as_all_read(as_read).lengths)

    def as_each_reads(self, items: Encoded) -> list[Encoded]:
        plain = (
            plainly_spelled(items) if any(member.reads_plain_spelling for member in self.members) else items
        )
        return [plain if member.reads_plain_spelling else items for member in self.members]

    def as_all_read(self, as_read: list[Encoded]) -> Encoded:
        """The items with whatever any member sees of them."""
        return as_read[int(np.argmin([member.reads_plain_spelling for member in self.members]))]

    def scores_of_each(self, as_read: list[Encoded], n_jobs: int | None) -> list[Floats]:
        return [
            member.scorer.scores(items, n_jobs) for member, items in zip(self.members, as_read, strict=True)
        ]

    def sum_of(self, scores: list[Floats], lengths: Indices) -> Floats:
        return weighted_sum(scores, between(self.lengths, lengths) @ self.weights, self.n_outputs)

    def sum_of_judges(self, scores: list[Floats], lengths: Indices) -> Floats:
        is_judge = np.isin(np.arange(len(scores)), self.judges or range(len(scores)))
        return replace(self, weights=self.weights * is_judge).sum_of(scores, lengths)

    @property
    def is_additive(self) -> bool:
        return all(isinstance(member.scorer, Additive) for member in self.members)

    def contributions(self, item: Encoded, shares: Floats) -> tuple[Floats, float]:
        """As for an Additive scorer, if this one `is_additive`."""
        as_read = self.as_each_reads(item)
        weights = np.zeros(item.size)
        rest = 0.0
        length = int(self.as_all_read(as_read).lengths[0])
        for member, seen, of_member in zip(self.members, as_read, self._shares(shares, length), strict=True):
            assert isinstance(member.scorer, Additive)
            of_positions, of_none = member.scorer.contributions(seen, of_member)
            if member.reads_plain_spelling:
                of_positions = sums_by(plain_with_places(item)[1], of_positions, item.size)
            weights += of_positions
            rest += of_none
        return weights, rest

    def linear_forms(self, shares: Floats, length: int) -> list[LinearForm]:
        """The parts of `scores @ shares` that trees of weights give, for an item of this length."""
        return [
            LinearForm(member.scorer, of_member)
            for member, of_member in zip(self.members, self._shares(shares, length), strict=True)
            if isinstance(member.scorer, WeightTree)
        ]

    def _shares(self, shares: Floats, length: int) -> list[Floats]:
        """What multiplies each output of each member in `scores @ shares`."""
        [weights] = between(self.lengths, np.array([length])) @ self.weights
        second_less_first = np.array([-shares[0], shares[0]])
        return [
            weight * (shares if member.scorer.n_outputs == self.n_outputs else second_less_first)
            for member, weight in zip(self.members, weights, strict=True)
        ]

    def _state(self) -> State:
        return {
            "members": [tuple(member) for member in self.members],
            "lengths": self.lengths.tolist(),
            "weights": self.weights.tolist(),
            "judges": self.judges,
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        members = [
            Member(str(name), scorer, check_number("a share", share, 0, 1), bool(is_plain))
            for name, scorer, share, is_plain in state["members"]
        ]
        expect(members and all(isinstance(member.scorer, Scorer) for member in members), "it has no fit")
        alphabet = members[0].scorer.alphabet
        n_outputs = min(member.scorer.n_outputs for member in members)
        expect(n_outputs, "it has no outputs")
        for member in members:
            expect(member.scorer.alphabet == alphabet, "its parts have different alphabets")
            expect(member.scorer.n_outputs in (n_outputs, max(n_outputs, 2)), "its parts do not match")
            expect(not member.reads_plain_spelling or has_plain_spelling(alphabet), "it reads no text")
        lengths = stored_array(np.array(state["lengths"], float), np.float64, (None,), 1)
        expect(len(lengths) and (np.diff(lengths) > 0).all(), "its lengths are out of order")
        weights = stored_array(
            np.array(state["weights"], float), np.float64, (len(lengths), len(members)), 0, _LARGEST_WEIGHT
        )
        judges = tuple(check_integer("a judge", number, 0, len(members) - 1) for number in state["judges"])
        return cls(members, lengths, weights, judges)


def has_plain_spelling(alphabet: Alphabet) -> bool:
    return alphabet.domain == "text" and (" " in alphabet.code_of or alphabet.kind == "bytes")


def between(known_lengths: Floats, lengths: Indices) -> Floats:
    """For each length, the shares of the two known ones on either side of it, on a logarithmic scale."""
    places = np.interp(np.log(np.maximum(lengths, 1)), np.log(known_lengths), np.arange(len(known_lengths)))
    return np.asarray(np.maximum(1 - np.abs(places[:, None] - np.arange(len(known_lengths))), 0))


def weighted_sum(scores: list[Floats], weights: Floats, n_outputs: int) -> Floats:
    """`weights` has a row for each item, and a column for each of `scores`."""
    total = np.zeros((len(weights), n_outputs))
    for of_member, weight in zip(scores, weights.T, strict=True):
        total += weight[:, None] * in_outputs(of_member, n_outputs)
    return total


def in_outputs(scores: Floats, n_outputs: int) -> Floats:
    """Some fits score each of two classes, where one column holds the lead of the second."""
    return scores if scores.shape[1] == n_outputs else scores[:, 1:] - scores[:, :1]
