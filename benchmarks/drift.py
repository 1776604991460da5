"""Drift in event logs, and changes in long sequences."""

import json
import lzma
from itertools import pairwise

import numpy as np
from common import duration, listed, peak_gb, timed
from sklearn.feature_extraction import DictVectorizer

import ctxtree

TOLERANCE = 200  # cases: a change that is reported further from a true one is false
COLUMNS = {"case_column": "CaseID", "event_column": "ActivityID", "time_column": "CompleteTimestamp"}


def known_logs(data):
    """The cases of each log, and its changes."""
    for path in sorted((data / "drift").glob("*.jsonl.xz")):
        with lzma.open(path, "rt") as lines:
            cases = list(map(json.loads, lines))
        yield cases, [1200, 2400, 3600, 4800] if path.name.startswith("bose") else [1000, 2000]


def real_logs(data):
    sepsis = data / "hospital" / "sepsis_train.csv.xz"
    return {
        "helpdesk": ctxtree.read(data / "events" / "helpdesk.csv.gz", **COLUMNS),
        "BPI 2012": ctxtree.read(data / "events" / "bpi_12_w.csv.gz", **COLUMNS),
        "sepsis": ctxtree.read(sepsis, case_column="case", event_column="activity", time_column="time"),
    }


def changes_of(cases):
    log = ctxtree.Dataset(list(map(str, range(len(cases)))), cases, end=True)
    return ctxtree.segment(log).change_points


def noisy(cases, share, random):
    """With this share of the events dropped, swapped with the one before, or followed by any other."""
    events = sorted({event for case in cases for event in case})
    result = []
    for case in cases:
        steps = []
        for event, draw in zip(case, random.random(len(case)) / share, strict=True):
            if draw >= 1:
                steps.append(event)
            elif draw < 1 / 3:
                steps += [event, events[random.integers(len(events))]]
            elif draw < 2 / 3:
                steps.insert(-1, event)
        result.append(steps or case)
    return result


def accuracy(logs, detector=lambda cases, _n_changes: changes_of(cases)):
    """F1, and the same in words."""
    n_true = n_reported = n_found = 0
    for cases, truth in logs:
        reported = detector(cases, len(truth))
        n_true += len(truth)
        n_reported += len(reported)
        n_found += sum(any(abs(at - change) <= TOLERANCE for at in reported) for change in truth)
    f1 = 2 * n_found / (n_true + n_reported)
    return f1, f"F1 {f1:.3f}: {n_found} of {n_true} changes found, and {n_reported - n_found} false ones"


def by_ruptures(cases, n_changes):
    """On which events directly follow which. It is told how many changes there are."""
    import ruptures

    steps = [dict.fromkeys(map(str, pairwise([None, *case, None])), 1) for case in cases]
    signal = DictVectorizer(sparse=False).fit_transform(steps)
    return ruptures.KernelCPD(min_size=20).fit_predict(signal, n_bkps=n_changes)[:-1]


def known_drift(options):
    """For the scoreboard."""
    known = list(known_logs(options.data))
    changes_of(known[0][0][:1500])  # compiles
    (ours, _), seconds = timed(lambda: accuracy(known))
    (theirs, _), took = timed(lambda: accuracy(known, by_ruptures))
    yield f"Drift in {len(known)} logs, F1", ours, "ruptures, told the number", theirs, seconds, took


def logs(options):
    random = np.random.default_rng(0)
    known = list(known_logs(options.data))
    for share in 0.05, 0.2:
        yield (
            f"The logs of Bose and Ostovar, with {share:.0%} of the events inserted, dropped or swapped",
            accuracy((noisy(cases, share, random), truth) for cases, truth in known)[1],
        )
    real = real_logs(options.data)
    sources = {"those logs": [cases for cases, _ in known]} | {name: [log] for name, log in real.items()}
    alarms = []
    for source in sources.values():
        drawn = (source[number % len(source)] for number in range(100))
        shuffles = ([cases[at] for at in random.permutation(len(cases))] for cases in drawn)
        alarms.append(sum(bool(changes_of(cases)) for cases in shuffles))
    yield f"Of 100 shuffles, those with a change: {'; '.join(sources)}", listed(alarms, "d")
    yield (
        f"Changes in the true order: {'; '.join(real)}",
        listed([len(ctxtree.segment(log).change_points) for log in real.values()], "d"),
    )


def changes(options):
    for name, depth in ("three_changes", "auto"), ("lambda", 10):
        found = ctxtree.segment((options.data / "bct_sequences" / f"{name}.txt").read_text().strip(), depth)
        yield f"Change-points of `{name}`, at depth {depth}", ", ".join(map(str, found.change_points))
    random = np.random.default_rng(0)

    def source(length, even=8):
        """Each triple has its own frequency."""
        triples = np.array([a + b + c for a in "ACGT" for b in "ACGT" for c in "ACGT"])
        return "".join(random.choice(triples, length // 3, p=random.dirichlet([even] * 64)))

    unchanged = sum(not ctxtree.segment(source(3000, 1)).change_points for _ in range(100))
    yield "Of 100 stationary sequences, those with no change", str(unchanged)
    parts = [source(length) for length in random.integers(300_000, 610_000, 11)]
    genome, truth = "".join(parts), np.cumsum(list(map(len, parts)))[:-1]
    ctxtree.CTW(depth=5).fit([genome[:999]]).tree_  # noqa: B018
    (found, seconds), once = (
        timed(lambda: ctxtree.segment(genome)),
        timed(lambda: ctxtree.CTW(depth=5).fit([genome]).tree_)[1],
    )
    errors = np.abs(np.subtract.outer(truth, found.change_points)).min(axis=1)
    yield (
        f"{len(genome) / 1e6:.1f} million bases with ten changes",
        f"{len(found.change_points)} found, at most {errors.max()} bases off, in {duration(seconds)} "
        f"({seconds / once:.0f} CTW fits) and {peak_gb():.2f} GB",
    )
    real = ctxtree.read(options.genomes / "EC_MG1655-K12.fa")
    found, seconds = timed(lambda: ctxtree.segment(real))
    yield (
        f"The genome of *E. coli* K-12, of {found.length / 1e6:.1f} million bases",
        f"{len(found.change_points)} changes, in {duration(seconds)}",
    )
