"""From anomaly scores to alarms, their kinds and their reasons."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree.data.alphabet import Alphabet, Encoded, Special
from ctxtree.data.sequences import Items
from ctxtree.data.stretches import symbols_of
from ctxtree.events.anomaly_scores import COUNTS, LENGTH, MEAN, STEP_SURPRISES, SURPRISE, AnomalyScores
from ctxtree.events.norms import Norms, TwoScoreNorms, Verdicts


class Finding(NamedTuple):
    """How unusual a sequence is, and how.

    `kind` is "step", "sustained" or "counts". `position` counts from 0, and `reason` says what is wrong
    there: "order", "early end", "late end" or "counts". For counts, `expected` is None.
    """

    anomaly: bool
    p_value: float
    position: int
    symbol: Hashable
    expected: Hashable
    reason: str
    kind: str
    detail: str


def least_false_alarm(n_normal: int) -> float:
    """The lowest rate that can be held. Normal items set their own scales, so new ones set more records."""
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


def sustained_detail(mean: float, usual_mean: float) -> str:
    """Two mean surprisals, given in nats."""
    return f"{mean / np.log(2):.2f} bits a symbol, where {usual_mean / np.log(2):.2f} is usual"


def findings_of(
    X: Items | Encoded,
    alphabet: Alphabet,
    scores: AnomalyScores,
    norms: Norms | TwoScoreNorms,
    false_alarm: float,
    *,
    among_them: bool,
) -> list[Finding]:
    """Judge items by the scores of held-out normal ones, which they may themselves be among."""
    n_normal = len(norms.held_out)
    verdicts = norms.verdicts(scores.values, among_them=among_them)
    level = false_alarm if among_them else alarm_level(false_alarm, n_normal)
    alarms = verdicts.p_values <= level
    enough = np.where(alarms, np.log(n_normal / max(false_alarm * n_normal, 1)), np.inf)

    symbols = alphabet.symbols
    findings = []
    for item, kind in enumerate(_kinds(scores, verdicts, norms, enough)):
        expected: Hashable = None
        detail = ""
        if kind == "counts":
            position = int(scores.last_position[item])
            symbol = symbols[scores.miscounted[item]]
            reason = "counts"
            detail = f"{scores.normal_count[item]} of these, not {scores.count[item]}"
        else:
            position = int(scores.position[item])
            symbol = symbols[scores.came[item]]
            expected = symbols[scores.expected[item]]
            reason = reason_for(symbol, expected)
        if kind == "sustained":
            detail = sustained_detail(scores.values[item, MEAN], verdicts.usual_means[item])
        if symbol is Special.UNSEEN:
            as_written = symbols_of(X, item, position, position + 1, alphabet)
            symbol = as_written[0] if as_written else symbol
        p_value = float(verdicts.p_values[item])
        findings.append(
            Finding(bool(alarms[item]), p_value, position, symbol, expected, reason, kind, detail)
        )
    return findings


def _kinds(
    scores: AnomalyScores, verdicts: Verdicts, norms: Norms | TwoScoreNorms, enough: Floats
) -> list[str]:
    """A score tells if it is the rarest, or `enough` for the alarm by itself."""
    surprise, counts, mean = verdicts.rarities[:, [SURPRISE, COUNTS, MEAN]].T
    # One bad step raises the mean too, so where the step is the rarer, the mean has to tell without it.
    lengths = scores.values[:, LENGTH]
    excess = (scores.values[:, MEAN] - verdicts.usual_means) * lengths
    excess_of_step = np.maximum(scores.step_surprisal - STEP_SURPRISES * verdicts.usual_means, 0)
    without_step = scores.values.copy()
    without_step[:, MEAN] -= excess_of_step / lengths
    mean_of_rest = norms.verdicts(without_step, among_them=False).rarities[:, MEAN]
    telling_mean = np.where(surprise > mean, mean_of_rest, mean)
    is_sustained = excess > 2 * excess_of_step
    is_sustained &= telling_mean >= np.minimum(np.maximum(surprise, counts), enough)
    # A surprise says more than a count, so an alarm is put down to it whenever it would be enough.
    is_for_counts = (counts > surprise) & (surprise < enough) & (counts >= np.minimum(mean, enough))
    is_for_counts &= scores.count != scores.normal_count
    kinds: list[str] = np.select([is_sustained, is_for_counts], ["sustained", "counts"], "step").tolist()
    return kinds
