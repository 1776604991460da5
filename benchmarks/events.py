"""Next events, completions, anomalies and streams."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
from Bio.Align import PairwiseAligner
from common import listed, median_times

import ctxtree

COLUMNS = {"case_column": "CaseID", "event_column": "ActivityID", "time_column": "CompleteTimestamp"}


def split(data, name):
    log = ctxtree.read(data / "events" / f"{name}.csv.gz", **COLUMNS)
    return log[: 2 * len(log) // 3], log[2 * len(log) // 3 :]


def similarity(one, other):
    """By Levenshtein's distance, which is at least Damerau's."""
    if not one or not other:
        return float(one == other)
    edits = PairwiseAligner(match_score=0, mismatch_score=-1, gap_score=-1)
    return 1 + edits.score(np.array(one, np.int32), np.array(other, np.int32)) / max(len(one), len(other))


def prediction(options):
    random = np.random.default_rng(0)

    def noisy(log):
        extra = (
            {
                f"x{at}": (
                    random.random(len(case)) if at % 2 else random.choice(list("abcdefgh"), len(case))
                ).tolist()
                for at in range(10)
            }
            for case in log
        )
        return replace(log, attributes=[own | more for own, more in zip(log.attributes, extra, strict=True)])

    for name, file in ("Helpdesk", "helpdesk"), ("BPI 2012", "bpi_12_w"):
        train, test = split(options.data, file)
        plain = ctxtree.SmoothedTree(end=True).fit(train)
        runs = {
            "from events alone": (plain, test),
            "with times": (ctxtree.CovariateTree().fit(train), test),
            "with ten columns of noise too": (ctxtree.CovariateTree().fit(noisy(train)), noisy(test)),
        }
        for what, run in runs.items():
            metrics = ctxtree.evaluate(*run, shortest_prefix=2).metrics
            yield (
                f"{name}, the next event {what}: accuracy; log-loss",
                listed([metrics["accuracy"], metrics["log_loss"]]),
            )
        cuts = [(case[:at], case[at:]) for case in test for at in range(2, len(case) + 1)]
        cuts = [cuts[at] for at in random.permutation(len(cuts))[:1500]]
        scores = np.array(
            [
                similarity(own, rest)
                for own, (_, rest) in zip(plain.complete([cut[0] for cut in cuts]), cuts, strict=True)
            ]
        )
        unfinished = scores[[bool(cut[1]) for cut in cuts]].mean()
        yield (
            f"{name}, the rest of an unfinished case: 1 − edit distance / the longer length",
            f"{unfinished:.2f}",
        )


def streams(options):
    train, test = split(options.data, "bpi_12_w")
    events = [(case, symbol) for case, own in zip(test.ids, test, strict=True) for symbol in own]
    stream, counts, histories = (
        ctxtree.SmoothedTree(depth=3, end=True).fit(train).stream(),
        defaultdict(Counter),
        defaultdict(tuple),
    )

    def ours():
        for case, symbol in events:
            stream.update(case, symbol)
            stream.predict_proba(case)

    def dictionary():
        for case, symbol in events:
            for length in range(4):
                counts[histories[case][length:]][symbol] += 1
            history = histories[case] = (*histories[case], symbol)[-3:]
            seen = next(counts[history[at:]] for at in range(4) if history[at:] in counts)
            total = seen.total()
            {own: count / total for own, count in seen.items()}

    for n_before in 0, 1_000_000:
        for _ in range(n_before // len(events)):
            ours()
        times = median_times(ours, dictionary, repeats=3)
        yield (
            f"One update and prediction of a stream at depth 3, after {n_before:,} more events",
            f"{1e6 * times[0] / len(events):.1f} µs, {times[0] / times[1]:.1f} times a dictionary n-gram's",
        )
