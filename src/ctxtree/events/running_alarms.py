"""Alarms in cases that are still running, event by event."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree.data.alphabet import Special
from ctxtree.decisions.ranks import p_values
from ctxtree.events.anomalies import AnomalyDetector
from ctxtree.events.anomaly_scores import DECIMALS, LENGTH, MEAN, STEP_SURPRISES, SURPRISE, SURPRISE_WEIGHTS
from ctxtree.events.findings import Finding, alarm_level, reason_for, sustained_detail
from ctxtree.events.rarity import Rarity, joint_rarity
from ctxtree.models.likeliest import likeliest

_ROUNDING = 10.0**-DECIMALS  # by which a held-out score may fall short of an equal one
_WEIGHTS = np.array([0.5, 0.5])  # of the worst surprises, and of the peak of the cumulative sum


@dataclass
class _Evidence:
    """What stands against a case since its last alarm."""

    worst_surprisals: Floats = field(default_factory=lambda: np.zeros(len(SURPRISE_WEIGHTS)))
    peak: float = 0.0
    cusum: float = 0.0
    n_in_cusum: int = 0  # the events since it was last 0

    def add(self, surprisal: float, allowance: float) -> None:
        worst_first = -np.sort(-np.append(self.worst_surprisals, surprisal))
        self.worst_surprisals = worst_first[:-1]
        self.cusum = max(self.cusum + surprisal - allowance, 0.0)
        self.n_in_cusum = self.n_in_cusum + 1 if self.cusum else 0
        self.peak = max(self.peak, self.cusum)

    def scores(self) -> Floats:
        surprise = self.worst_surprisals @ SURPRISE_WEIGHTS
        return np.array([[surprise - _ROUNDING, self.peak - _ROUNDING]])

    def is_sustained(self, allowance: float) -> bool:
        """Whether the worst step makes less than half of the sum."""
        excess_of_step = np.maximum(self.worst_surprisals[:STEP_SURPRISES] - allowance, 0).sum()
        return bool(self.cusum > 2 * excess_of_step)


@dataclass
class _Case:
    n_events: int = 0
    context: list[Hashable] = field(default_factory=list)
    evidence: _Evidence = field(default_factory=_Evidence)


class _Judge:
    """Neither score ever falls, so a case passes a threshold at some time only if it would at its end."""

    def __init__(self, detector: AnomalyDetector) -> None:
        self._held_out = detector._norms.held_out
        surprises = self._held_out[:, SURPRISE]
        cusums = detector._cusums
        # A stored detector may have no sums. Under an endless allowance they stay at 0.
        self.allowance = cusums.allowance if cusums else np.inf
        peaks = cusums.peaks if cusums else np.zeros(len(surprises))
        self._rarities = (Rarity(surprises), Rarity(peaks))
        self._normal = self._joint(np.column_stack([surprises, peaks]), among_them=True)
        level = alarm_level(detector.false_alarm, len(surprises))
        # Only a score above this has a p-value within the level, so most events need no p-value.
        self._threshold = self._normal[p_values(self._normal, self._normal) > level].max(initial=-np.inf)

    def alarm(self, evidence: _Evidence) -> tuple[float, str, str] | None:
        """Its p-value, kind and detail, if there is one."""
        joint = self._joint(evidence.scores(), among_them=False)
        if joint[0] <= self._threshold:
            return None
        [p_value] = p_values(joint, self._normal).tolist()
        if not evidence.is_sustained(self.allowance):
            return p_value, "step", ""
        mean = self.allowance + evidence.cusum / evidence.n_in_cusum
        usual_mean = np.average(self._held_out[:, MEAN], weights=self._held_out[:, LENGTH])
        return (
            p_value,
            "sustained",
            f"in the last {evidence.n_in_cusum}, {sustained_detail(mean, usual_mean)}",
        )

    def _joint(self, scores: Floats, *, among_them: bool) -> Floats:
        rarities = [
            rarity.of(column, among_them=among_them)
            for rarity, column in zip(self._rarities, scores.T, strict=True)
        ]
        return joint_rarity(np.column_stack(rarities), _WEIGHTS)


def running_alarms(
    detector: AnomalyDetector, events: Iterable[tuple[str, Hashable]]
) -> Iterator[tuple[str, Finding]]:
    """Each event that makes its case more surprising than nearly all normal ones. None ends a case."""
    model = detector.model_
    alphabet = detector.alphabet_
    judge = _Judge(detector)
    running: dict[str, _Case] = {}
    for name, symbol in events:
        case = running.pop(name, None) or _Case()
        came: Hashable
        if symbol is not None:
            came = symbol
            code = alphabet.encode([[symbol]]).codes[0]
            running[name] = case
        elif alphabet.end and case.n_events:
            came = Special.END
            code = len(alphabet) - 1
        else:
            continue
        if code >= 0:  # a gap or an ambiguity code is not counted
            distribution = model.predict_proba([case.context])
            case.evidence.add(-np.log(distribution[0, code]), judge.allowance)
            if alarm := judge.alarm(case.evidence):
                case.evidence = _Evidence()  # what has raised an alarm does not count towards another
                p_value, kind, detail = alarm
                [expected] = likeliest(distribution, alphabet)
                reason = reason_for(came, expected)
                yield name, Finding(True, p_value, case.n_events, came, expected, reason, kind, detail)
        case.n_events += 1
        case.context = [*case.context, symbol][-max(model.depth_, 1) :]
