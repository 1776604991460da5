"""`ctxtree fit` and `score` on a simulated event log with planted swaps, skips and early stops."""

import csv

import numpy as np
from common import listed
from sklearn.metrics import roc_auc_score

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
