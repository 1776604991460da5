"""Alarms in cases that are still running, event by event."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree.data.alphabet import Special
from ctxtree.decisions.ranks import p_values
from ctxtree.events.anomalies import AnomalyDetector
from ctxtree.events.anomaly_scores import DECIMALS, SURPRISE, SURPRISE_WEIGHTS
from ctxtree.events.findings import Finding, alarm_level, reason_for
from ctxtree.models.likeliest import likeliest

_ROUNDING = 10.0**-DECIMALS  # by which a held-out score may fall short of an equal one


@dataclass
class _Case:
    n_events: int = 0
    context: list[Hashable] = field(default_factory=list)
    worst_surprisals: Floats = field(default_factory=lambda: np.zeros(len(SURPRISE_WEIGHTS)))

    def score_with(self, surprisal: float) -> float:
        """Take in one more surprisal, and give the score so far."""
        worst_first = -np.sort(-np.append(self.worst_surprisals, surprisal))
        self.worst_surprisals = worst_first[:-1]
        return float(self.worst_surprisals @ SURPRISE_WEIGHTS)


def running_alarms(
    detector: AnomalyDetector, events: Iterable[tuple[str, Hashable]]
) -> Iterator[tuple[str, Finding]]:
    """Each event that makes its case more surprising than nearly all normal ones. None ends a case."""
    model = detector.model_
    alphabet = detector.alphabet_
    normal = detector._held_out[:, SURPRISE]
    level = alarm_level(detector.false_alarm, len(normal))
    # Only a score above this has a p-value within the level, so most events need no ranking.
    threshold = normal[p_values(normal, normal) > level].max(initial=-np.inf)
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
        is_counted = code >= 0  # a gap or an ambiguity code is not
        distribution = model.predict_proba([case.context])
        score = case.score_with(-np.log(distribution[0, code]) if is_counted else 0.0) - _ROUNDING
        if score > threshold:
            case.worst_surprisals[:] = 0  # what has raised an alarm does not count towards another
            if is_counted:
                [p_value] = p_values(np.array([score]), normal).tolist()
                [expected] = likeliest(distribution, alphabet)
                yield name, Finding(True, p_value, case.n_events, came, expected, reason_for(came, expected))
        case.n_events += 1
        case.context = [*case.context, symbol][-max(model.depth_, 1) :]
