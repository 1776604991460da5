"""ctxtree anomalies"""

from collections.abc import Iterator
from typing import Annotated, Any

from typer import Option

import ctxtree
from ctxtree._support.progress import log
from ctxtree.cli.following import Follow, arriving, write_at_once
from ctxtree.cli.options.estimators import SymbolOptions, refuse_unused, typed
from ctxtree.cli.options.files import InputOptions, Inputs, OutputOptions, text_option
from ctxtree.errors import InputError

_HEADER = ["id", "anomaly", "p_value", "position", "symbol", "expected", "reason"]


def command(
    inputs: Inputs,
    *,
    normal: Annotated[
        list[str] | None, text_option("PATH", "Normal sequences. Default: the input is judged by itself.")
    ] = None,
    false_alarm: Annotated[
        float, Option(metavar="RATE", help="The share of normal sequences that may be flagged.")
    ] = 0.01,
    depth: Annotated[str, Option(metavar="N", help="The longest context, or auto.")] = "auto",
    follow: Follow = False,
    out: OutputOptions,
    reading: InputOptions,
    settings: SymbolOptions,
) -> None:
    """Find sequences that are unlike normal ones.

    Writes id, anomaly (1 or 0), p_value, and the oddest point of each: its position, the symbol there, what
    was expected, and the reason. Sequences are taken as finished, unless --no-end is given. With --follow, a
    row is written for each alarm as it happens.

    \b
    Example:
      ctxtree anomalies today.csv --normal march.csv --case-column case --event-column activity
    """
    from ctxtree.events.anomalies import least_false_alarm

    refuse_unused(["start"] * (settings.start != "pad") + ["weights"] * bool(reading.weights), "anomalies")
    if follow and not normal:
        raise InputError("--follow needs --normal, to know what to expect")
    known = (reading := reading.unlabelled()).read(normal or inputs)
    how = {
        "alphabet": settings.alphabet_for(known),
        "end": settings.end is not False,
        "random_state": settings.seed,
    }
    detector = ctxtree.AnomalyDetector(false_alarm=false_alarm, depth=typed(depth), **how)
    (detector.fit if normal else detector.fit_predict)(known)
    if follow:
        return write_at_once(
            _HEADER, _alarms(detector, arriving(inputs, reading, detector.alphabet_.known)), out
        )
    data = reading.read(inputs) if normal else known
    findings = detector.findings(data if normal else None)
    rate = max(false_alarm, least_false_alarm(len(known))) if normal else false_alarm
    log.info(
        f"{sum(own.anomaly for own in findings):,} of {len(data):,} raise an alarm; up to "
        f"{rate * len(data):.1f} may by chance"
    )
    out.write(
        _HEADER,
        (
            [name, int(own.anomaly), own.p_value, own.position + 1, *own[3:]]
            for name, own in zip(data.ids, findings, strict=True)
        ),
    )


def _alarms(detector: Any, events: Iterator[tuple[str, Any]]) -> Iterator[list[Any]]:
    from ctxtree.events.anomalies import running_alarms

    for case, own in running_alarms(detector, events):
        yield [case, 1, own.p_value, own.position + 1, *own[3:]]
