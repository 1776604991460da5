"""ctxtree anomalies"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

from typer import Option

import ctxtree
from ctxtree._support.progress import log
from ctxtree.cli.following import Follow, arriving, write_at_once
from ctxtree.cli.options.estimators import AlphabetOptions, SeedOptions, ThreadOptions, refuse_given, typed
from ctxtree.cli.options.files import Inputs, OutputOptions, UnlabelledInputOptions, text_option
from ctxtree.errors import InputError

if TYPE_CHECKING:
    from ctxtree.events.findings import Finding

_HEADER = ["id", "anomaly", "p_value", "position", "symbol", "expected", "reason", "kind", "detail"]


@dataclass(frozen=True, kw_only=True)
class _DetectorOptions(AlphabetOptions, SeedOptions, ThreadOptions):
    end: Annotated[
        bool,
        Option("--end/--no-end", show_default=False, help="Judge where sequences end too. Default: yes."),
    ] = True


@dataclass(frozen=True, kw_only=True)
class _GroupedInputOptions(UnlabelledInputOptions):
    heading = "Groups"

    groups: Annotated[
        str | None,
        text_option(
            "NAME|TABLE", "A field, column or table of groups of normal sequences, to hold out whole."
        ),
    ] = None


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
    reading: _GroupedInputOptions,
    settings: _DetectorOptions,
) -> None:
    """Find sequences that are unlike normal ones.

    Writes id, anomaly (1 or 0), p_value, and the most unusual point of each: its position, the symbol
    there, the symbol expected, and the reason. The kind is step (one odd event), sustained (a little odd
    throughout) or counts, and a detail gives the figures. Sequences are taken as finished, unless --no-end is
    given. With --follow, a row is written for each alarm as it happens.

    \b
    Example:
      ctxtree anomalies today.csv --normal march.csv --case-column case --event-column activity
    """
    from ctxtree.events.findings import least_false_alarm
    from ctxtree.events.running_alarms import running_alarms

    refuse_given({"covariates": bool(reading.covariates)}, "anomalies")
    if follow and not normal:
        raise InputError("--follow needs --normal, to know what to expect")
    # Only the sequences that the detector learns from need to have groups.
    ungrouped = replace(reading, groups=None)
    known = reading.read(normal or inputs)
    detector = ctxtree.AnomalyDetector(
        false_alarm=false_alarm,
        depth=typed(depth),
        alphabet=settings.alphabet_for(known),
        end=settings.end,
        random_state=settings.seed,
        n_jobs=settings.threads,
    )
    if follow:
        detector.fit(known)
        alarms = running_alarms(detector, arriving(inputs, ungrouped, detector.alphabet_.known))
        write_at_once(_HEADER, (_row(case, finding) for case, finding in alarms), out)
        return
    if normal:
        detector.fit(known)
        data = ungrouped.read(inputs)
        findings = detector.findings(data)
        rate = max(false_alarm, least_false_alarm(len(known)))
    else:
        detector.fit_predict(known)
        data = known
        findings = detector.findings()
        rate = false_alarm
    n_alarms = sum(finding.anomaly for finding in findings)
    log.info(f"{n_alarms:,} of {len(data):,} raise an alarm; up to {rate * len(data):.1f} may by chance")
    out.write(_HEADER, map(_row, data.ids, findings))


def _row(name: str, finding: "Finding") -> list[object]:
    return [
        name,
        int(finding.anomaly),
        finding.p_value,
        finding.position + 1,
        finding.symbol,
        "" if finding.expected is None else finding.expected,
        finding.reason,
        finding.kind,
        finding.detail,
    ]
