import math
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.counting import pooled_counts, windows
from reference.kernel import by_recursion

from ctxtree import segment


@settings(max_examples=20)
@given(st.text("ab", min_size=4, max_size=9), st.integers(0, 2))
def test_the_posterior_matches_enumeration(text, depth):
    pairs, prior = list(windows(text, depth, "skip")), [(1, {"a": 0.5, "b": 0.5})]
    n, weights = len(pairs), []
    evidence = {
        (a, b): float(by_recursion(pooled_counts(pairs[a:b]), depth, 0.5, prior))
        for a, b in combinations(range(n + 1), 2)
    }
    for number in range(min(3, n - 1) + 1):
        spans = {cuts: list(pairwise([0, *cuts, n])) for cuts in combinations(range(1, n), number)}
        priors = {cuts: math.prod(b - a for a, b in segments) for cuts, segments in spans.items()}
        weights.append(
            {
                cuts: priors[cuts] / sum(priors.values()) * math.prod(map(evidence.get, segments))
                for cuts, segments in spans.items()
            }
        )
    totals = np.array([sum(by_cuts.values()) for by_cuts in weights])
    found = segment(text, depth, max_changes=3, alphabet=list("ab"))
    assert found.n_changes_proba == pytest.approx(totals / totals.sum(), abs=1e-9)
    chosen = weights[len(found.change_points)]
    assert chosen[tuple(at - depth for at in found.change_points)] == pytest.approx(max(chosen.values()))
    for number, places in enumerate(found.places[1]):
        expected = np.bincount([cuts[number] for cuts in chosen], list(chosen.values()), n + 1)
        assert places == pytest.approx(expected / expected.sum(), abs=1e-9)


def test_a_long_sequence_is_refined(families):
    X = families(3, length=7000)[0]
    found, truth = segment("NN" + "".join(X)), 2 + np.cumsum(list(map(len, X)))[:2]
    assert found.change_points == pytest.approx(truth, abs=25)
    assert all(
        low - 5 <= at <= high + 5 < low + 150 for at, (low, high) in zip(truth, found.intervals, strict=True)
    )
    assert (len(found.trees), segment(X[0]).change_points) == (3, [])


def test_a_log_drifts_between_cases(run, write, tmp_path):
    steps = [["open", "check", "pay"], ["open", "pay", "check"]]
    lines = [
        f"c{case},{step},{10 * case + at}"
        for case in range(99, -1, -1)
        for at, step in enumerate(steps[case >= 60])
    ]
    words = (
        "--case-column",
        "case",
        "--event-column",
        "event",
        "--time-column",
        "time",
        "--report",
        tmp_path / "page.html",
    )
    done = run("segment", write("log.csv", "\n".join(["case,event,time", *lines])), *words)
    assert [row[:3] for row in done.rows] == [
        ["id", "start", "stop"],
        ["c0", "1", "60"],
        ["c60", "61", "100"],
    ]


def test_an_interval_is_the_middle_95_percent():
    random = np.random.default_rng(0)
    halves = [random.choice(list("ab"), 150, p=[rate, 1 - rate]) for rate in (0.3, 0.7)]
    found = segment("".join(np.concatenate(halves)), 0, max_changes=2)
    positions, [probabilities] = found.places
    [(first, last)] = found.intervals
    assert probabilities[positions < first].sum() < 0.025 <= probabilities[positions <= first].sum()
    assert probabilities[positions > last].sum() <= 0.025 < probabilities[positions >= last].sum()


def test_each_option_has_its_effect_or_is_refused(run, write):
    records = write("records.lines", "abababab\n" * 6 + "aabbaabb\n" * 6)
    assert len({row["id"] for row in run("segment", records).records}) == 12
    assert [row["start"] for row in run("segment", records, "--together").records] == ["1", "7"]
    assert "more than 1 changes" in run("segment", records, "--together", "--max-changes", 1).err
    assert "--together does not apply" in run("segment", write("one.txt", "abababab"), "--together").err
    assert "--covariates does not apply" in run("segment", records, "--covariates", "user").err
    for words in (["--seed", 1], ["--start", "pad"], ["--end"], ["--groups", "user"]):
        assert "would have no effect" in run("segment", records, *words).err
