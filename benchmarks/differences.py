"""Two sets of sequences: the level of diff's p-value, its power, what it names, and its speed."""

import json
import lzma
from itertools import pairwise

import numpy as np
from common import duration, fasta, news, timed

import ctxtree

COLUMNS = {"case_column": "CaseID", "event_column": "ActivityID", "time_column": "CompleteTimestamp"}
DRAWS = 500


def logs(data):
    return {
        name: ctxtree.read(data / "events" / f"{file}.csv.gz", **COLUMNS).sequences
        for name, file in (("Helpdesk", "helpdesk"), ("BPI 2012", "bpi_12_w"))
    }


def phage(options):
    return (options.data / "bct_sequences" / "lambda.txt").read_text().strip()


def halves(records, random, most=None):
    chosen = [records[at] for at in random.permutation(len(records))[:most]]
    return chosen[: len(chosen) // 2], chosen[len(chosen) // 2 :]


def pieces(sequence, length):
    return [sequence[start : start + length] for start in range(0, len(sequence) - length + 1, length)]


def levels(options):
    """Each draw halves a sample of the records. Joined, each half is one long sequence."""
    data = options.data
    book = (data / "vert_books" / "doyle_the_hound_of_the_baskervilles.txt").read_text("utf-8")
    sets = {name: (cases, 600, False) for name, cases in logs(data).items()} | {
        "news texts": (news(data, "train")[0], 20, False),
        "CTCF sites": (fasta(data / "ctcf" / "train.fasta")[0], 200, False),
        "pages of a novel, joined": (pieces(book, 1500), 48, True),
        "stretches of phage lambda, joined": (pieces(phage(options), 500), None, True),
    }
    n_draws = round(DRAWS * options.share)
    for name, (records, most, joined) in sets.items():
        random = np.random.default_rng(0)
        n_found = 0
        for draw in range(n_draws):
            sides = halves(records, random, most)
            if joined:
                sides = [["".join(side)] for side in sides]
            n_found += ctxtree.diff(*sides, random_state=draw, n_jobs=1).p_value < 0.05
        yield f"`diff`, random halves of {name}: p below 0.05", f"{n_found / n_draws:.1%} of {n_draws}"


def neighbours(options):
    """Two stretches that follow each other, in which short blocks would always find a difference."""
    mitochondria, _ = fasta(options.data / "mammals_mtdna" / "mammals34.fasta")
    paths = sorted((options.data / "vert_books").glob("*.txt"))
    sets = {
        "2,000 words": ([path.read_text("utf-8") for path in paths], 11_000),
        "3,000 bases": (
            [mitochondria[0], phage(options)],
            3000,
        ),
    }
    n_draws = round(DRAWS * options.share)
    for name, (sequences, length) in sets.items():
        random = np.random.default_rng(0)
        n_found = 0
        for draw in range(n_draws):
            sequence = sequences[draw % len(sequences)]
            start = random.integers(len(sequence) - 2 * length)
            a, b = pieces(sequence[start : start + 2 * length], length)
            n_found += ctxtree.diff([a], [b], random_state=draw, n_jobs=1).p_value < 0.05
        yield (
            f"`diff`, neighbouring stretches of {name}: p below 0.05",
            f"{n_found / n_draws:.1%} of {n_draws}",
        )


def known_changes(options):
    p_values = []
    for path in sorted((options.data / "drift").glob("*.jsonl.xz")):
        with lzma.open(path, "rt") as file:
            cases = [json.loads(line) for line in file]
        step = 1200 if path.name.startswith("bose") else 1000
        for change in range(step, len(cases) - step // 2, step):
            p_values.append(
                ctxtree.diff(cases[change - step : change], cases[change : change + step]).p_value
            )
    n_found = sum(p_value < 0.01 for p_value in p_values)
    yield "`diff` across each known change: p below 0.01", f"{n_found} of {len(p_values)}"


def steps(case):
    return list(pairwise(case))


def planted(cases, step, fault, random):
    """In a tenth of the cases, the first such step is swapped, or its second event is skipped."""
    able = [number for number, case in enumerate(cases) if step in steps(case)]
    changed = list(cases)
    for number in random.choice(able, len(cases) // 10, replace=False):
        case = cases[number]
        at = steps(case).index(step)
        middle = [step[1], step[0]] if fault == "swap" else [step[0]]
        changed[number] = [*case[:at], *middle, *case[at + 2 :]]
    return changed


def faults(options):
    """At every step of two different events that a fifth of the cases take."""
    random = np.random.default_rng(0)
    for name, cases in logs(options.data).items():
        taken = [set(steps(case)) for case in cases]
        common = [
            step
            for step in sorted(set().union(*taken))
            if step[0] != step[1] and sum(step in case for case in taken) > len(cases) / 5
        ]
        n_named = 0
        for step in common:
            for fault in "swap", "skip":
                before, after = halves(cases, random)
                first = ctxtree.diff(before, planted(after, step, fault, random)).contexts[:1]
                n_named += any(set(step) & {*change.context[-1:], change.symbol} for change in first)
        job = f"`diff`, a swap or a skip in a tenth of {name}: the first row names one of its events"
        yield job, f"{n_named} of {2 * len(common)}"


def speed(options):
    random = np.random.default_rng(0)
    cases = logs(options.data)["BPI 2012"]
    n_cases = round(100_000 / np.mean([len(case) for case in cases]))
    before, after = ([cases[at] for at in random.integers(len(cases), size=n_cases)] for _ in range(2))
    after = [case[::-1] if number % 10 == 0 else case for number, case in enumerate(after)]
    ctxtree.diff(before[:50], after[:50])
    yield (
        "`diff`, two logs of 100,000 events that differ",
        duration(timed(lambda: ctxtree.diff(before, after))[1]),
    )


def differences(options):
    for part in levels, neighbours, known_changes, faults, speed:
        yield from part(options)
