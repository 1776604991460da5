"""From anomaly scores to p-values, alarms and their reasons."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Floats, Indices
from ctxtree.data.alphabet import Alphabet, Encoded, Special
from ctxtree.data.sequences import Items
from ctxtree.data.stretches import symbols_of
from ctxtree.decisions.ranks import count_as_high, p_values
from ctxtree.events.anomaly_scores import COUNTS, SURPRISE, AnomalyScores


class Finding(NamedTuple):
    """`reason` is "order", "early end", "late end" or "counts". `position` counts from 0."""

    anomaly: bool
    p_value: float
    position: int
    symbol: Hashable
    expected: Hashable
    reason: str


def least_false_alarm(n_normal: int) -> float:
    """The lowest rate that can be held, since a new item can set a record in either of the two scores."""
    return 2 / (n_normal + 1)


def alarm_level(false_alarm: float, n_normal: int) -> float:
    """The highest p-value at which a new item raises an alarm. One that outdoes every normal item does."""
    return max(false_alarm, 1 / (n_normal + 1))


def reason_for(came: Hashable, expected: Hashable) -> str:
    """What kind of surprise this is."""
    if came is Special.END:
        return "early end"
    if expected is Special.END:
        return "late end"
    return "order"


def findings_of(
    X: Items | Encoded,
    alphabet: Alphabet,
    scores: AnomalyScores,
    held_out: Floats,
    false_alarm: float,
    *,
    among_them: bool,
) -> list[Finding]:
    """Judge items by the scores of held-out normal ones, which they may themselves be among."""
    n_normal = len(held_out)
    n_as_high = _n_as_high(scores.values, held_out)
    normal = _combined(_n_as_high(held_out, held_out), n_normal)
    item_p_values = p_values(_combined(n_as_high, n_normal), normal, among_them=among_them)
    level = false_alarm if among_them else alarm_level(false_alarm, n_normal)
    alarms = item_p_values <= level

    # A surprise says more than a count, so an alarm is put down to it whenever it would be enough.
    is_surprise_enough = alarms & (n_as_high[:, SURPRISE] <= max(false_alarm * n_normal, 1))
    is_for_counts = (n_as_high[:, COUNTS] < n_as_high[:, SURPRISE]) & ~is_surprise_enough

    symbols = alphabet.symbols
    findings = []
    for item, (alarm, p_value) in enumerate(zip(alarms.tolist(), item_p_values.tolist(), strict=True)):
        expected: Hashable
        if is_for_counts[item]:
            position = int(scores.last_position[item])
            symbol = symbols[scores.miscounted[item]]
            expected = f"{scores.normal_count[item]} of these, not {scores.count[item]}"
            reason = "counts"
        else:
            position = int(scores.position[item])
            symbol = symbols[scores.came[item]]
            expected = symbols[scores.expected[item]]
            reason = reason_for(symbol, expected)
        if symbol is Special.UNSEEN:
            as_written = symbols_of(X, item, position, position + 1, alphabet)
            symbol = as_written[0] if as_written else symbol
        findings.append(Finding(alarm, p_value, position, symbol, expected, reason))
    return findings


def _n_as_high(values: Floats, held_out: Floats) -> Indices:
    """For each item and each of its two scores, how many held-out items score at least as high."""
    return np.column_stack([count_as_high(values[:, kind], held_out[:, kind]) for kind in (SURPRISE, COUNTS)])


def _combined(n_as_high: Indices, n_normal: int) -> Floats:
    """One score for each item. The rarer of its two decides, and the other breaks ties."""
    return np.asarray(-(n_as_high.min(axis=1) + n_as_high.max(axis=1) / (n_normal + 1)))
