"""`ctxtree fit` and `score` on a simulated event log with planted swaps, skips and early stops."""

import argparse
import csv
import tempfile
from pathlib import Path

import numpy as np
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


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--data", help="not needed: the log is simulated")
    arguments.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        log, model, scores = (str(Path(folder, name)) for name in ("log.csv", "model", "scores.tsv"))
        kinds = write_log(log, 10_000, np.random.default_rng(0))
        print("AUC of bits_per_symbol; the model is fitted on the same log, faults and all")
        for name in ("smoothed", "ctw"):
            assert not main(["fit", log, *COLUMNS, "--model", name, "-o", model, "-q"])
            assert not main(["score", model, log, *COLUMNS, "-o", scores, "-q"])
            with open(scores) as file:
                of_case = {row["id"]: row["bits_per_symbol"] for row in csv.DictReader(file, delimiter="\t")}
            bits = np.array([float(of_case[str(case)]) for case in range(len(kinds))])
            chosen = {kind: np.isin(kinds, ["normal", kind]) for kind in KINDS}
            areas = (
                f"{kind} {roc_auc_score(kinds[rows] == kind, bits[rows]):.3f}"
                for kind, rows in chosen.items()
            )
            print(f"  {name:10}", ", ".join(areas))
