"""Where a score stands among the scores of held-out items. A higher score is a more unusual one."""

from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Floats, Indices


def count_as_high(scores: Floats, held_out: Floats) -> Indices:
    """For each score, how many of the held-out scores are at least as high."""
    return len(held_out) - np.searchsorted(np.sort(held_out), scores, side="left")


def p_values(scores: Floats, held_out: Floats, *, among_them: bool = False) -> Floats:
    """The share of scores that are as high. A new item counts itself, and one `among_them` already does."""
    itself = 0 if among_them else 1
    return (count_as_high(scores, held_out) + itself) / (len(held_out) + itself)


class ExponentialTail(NamedTuple):
    """Past the score `start`, whose rate is known, scores get e times rarer with each `spread`."""

    start: float
    log_rate: float
    spread: float

    def log_rates(self, scores: Floats) -> Floats:
        return self.log_rate - (scores - self.start) / self.spread

    def scores_at(self, log_rates: Floats) -> Floats:
        return self.start + self.spread * (self.log_rate - log_rates)
