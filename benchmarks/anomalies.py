"""Anomalies in real logs, and in a simulated one with planted swaps, skips and early stops."""

import csv
import lzma
from functools import partial

import numpy as np
from common import listed, timed
from sklearn.metrics import roc_auc_score

import ctxtree
from ctxtree.cli import main

KINDS = ("swap", "skip", "stop")
COLUMNS = ["--case-column", "case", "--event-column", "event"]


def normal_case(rng):
    """An order, with a loop, checks in any order, optional steps and two ways to end."""
    case = ["receive", "register"]
    while rng.random() < 0.25:
        case += ["ask customer", "get answer"]
    case += [*rng.permutation(["check stock", "check credit"]), "decide"]
    if rng.random() < 0.15:
        return [*case, "reject", "notify", "archive"]
    case += ["accept", "pick", "pack", *["insure"] * (rng.random() < 0.3), "ship", "invoice"]
    case += ["remind"] * (rng.geometric(0.7) - 1)
    return [*case, "get payment", "archive"]


def planted(case, kind, rng):
    """A fault at a random place. It may by chance give a case that is allowed, and still counts."""
    at = rng.integers(len(case) - 1)
    if kind == "swap":
        return [*case[:at], case[at + 1], case[at], *case[at + 2 :]]
    return {"skip": case[:at] + case[at + 1 :], "stop": case[: at + 1], "normal": case}[kind]


def write_log(path, n_cases, rng):
    """One case in twenty has a fault."""
    kinds = rng.choice(["normal", *KINDS], n_cases, p=[0.95, *[0.05 / 3] * 3])
    rows = [(n, event) for n, kind in enumerate(kinds) for event in planted(normal_case(rng), kind, rng)]
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([("case", "event"), *rows])
    return kinds


def faults(_):
    """The model is fitted on the same log, faults and all."""
    kinds = write_log("log.csv", 10_000, np.random.default_rng(0))
    assert not main(["fit", "log.csv", *COLUMNS, "-o", "model", "-q"])
    assert not main(["score", "model", "log.csv", *COLUMNS, "-o", "scores.tsv", "-q"])
    with open("scores.tsv") as file:
        of_case = {row["id"]: row["bits_per_symbol"] for row in csv.DictReader(file, delimiter="\t")}
    bits = np.array([float(of_case[str(case)]) for case in range(len(kinds))])
    chosen = {kind: np.isin(kinds, ["normal", kind]) for kind in KINDS}
    areas = (roc_auc_score(kinds[rows] == kind, bits[rows]) for kind, rows in chosen.items())
    yield "AUC of `bits_per_symbol` on simulated orders: swaps; skips; early stops", listed(areas)


def anomalies(options):
    data = options.data
    train, normal, abnormal = (
        [line.split() for line in (data / "hdfs" / f"{name}.txt").read_text().splitlines()]
        for name in ("train", "normal", "abnormal")
    )
    detector = ctxtree.AnomalyDetector(false_alarm=0.005).fit(train)
    alarms = (np.mean(detector.predict(X) < 0) for X in (abnormal, normal))
    yield "HDFS blocks at a rate of 0.5%: faults found; false alarms", listed(alarms, ".2%")
    columns = {"case_column": "CaseID", "event_column": "ActivityID", "time_column": "CompleteTimestamp"}
    helpdesk = ctxtree.read(data / "events" / "helpdesk.csv.gz", **columns)
    n_earlier = 2 * len(helpdesk) // 3
    random = np.random.default_rng(0)
    orders = [normal_case(random) for _ in range(20_000)]
    for name, (known, new) in {
        "later helpdesk cases": (helpdesk[:n_earlier], helpdesk[n_earlier:]),
        "simulated orders": (orders[:5000], orders[5000:]),
    }.items():
        found = p_values(ctxtree.AnomalyDetector().fit(known).findings(new))
        alarms = (np.mean(found <= rate) for rate in (0.005, 0.01, 0.05))
        yield f"False alarms on {name} at rates of 0.5%; 1%; 5%", listed(alarms, ".1%")


def p_values(findings):
    return np.array([finding.p_value for finding in findings])


def unseen_shares(train, cases, length):
    """The share of each case's runs of this length that no training case has."""

    def runs(case):
        return zip(*(case[start:] for start in range(length)), strict=False)

    seen = {run for case in train for run in runs(case)}
    return np.array([np.mean([run not in seen for run in runs(case)]) for case in cases])


def system_calls(options):
    """The training processes, the others, and which of those are attacks."""
    train, normal, attacked = (
        [line.split() for line in lzma.decompress(path.read_bytes()).decode().splitlines()]
        for path in (options.data / "adfa" / f"{name}.lines.xz" for name in ("train", "normal", "attack"))
    )
    return train, normal + attacked, np.repeat([False, True], [len(normal), len(attacked)])


def attacks(options):
    """For the scoreboard. Each figure is set beside the length of run that is best for it."""
    train, cases, is_attack = system_calls(options)

    def found(scores):
        return np.mean(scores[is_attack] > np.quantile(scores[~is_attack], 0.98))

    ctxtree.AnomalyDetector().fit(train[:200]).findings(cases[:5])  # compiles
    ours, seconds = timed(lambda: -p_values(ctxtree.AnomalyDetector().fit(train).findings(cases)))
    for name, measure, length in (
        ("AUC", partial(roc_auc_score, is_attack), 6),
        ("attacks found where 2% of normal processes are flagged", found, 3),
    ):
        theirs, took = timed(partial(unseen_shares, train, cases, length))
        yield f"ADFA-LD, {name}", measure(ours), f"unseen runs of {length}", measure(theirs), seconds, took


def alarms_for_attacks(options):
    train, cases, is_attack = system_calls(options)
    alarms = ctxtree.AnomalyDetector().fit(train).predict(cases) < 0
    shares = (alarms[is_attack].mean(), alarms[~is_attack].mean())
    yield "ADFA-LD at the default rate of 1%: attacks found; normal processes flagged", listed(shares, ".1%")
