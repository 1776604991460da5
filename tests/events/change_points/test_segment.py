from datetime import datetime, timedelta, timezone

import numpy as np
import pytest

from ctxtree import Dataset, segment
from ctxtree.counting.counts import count_and_trace
from ctxtree.counting.windows import windows_of
from ctxtree.data.settling import fit_alphabet
from ctxtree.events.change_points.evidence import Evidence
from ctxtree.events.differences.evidence import DifferenceModel, Workspace, log_bayes_factor, pool
from ctxtree.report import SegmentationReport


def cases_with(rates, seed=0):
    """Each case ships before it is paid at its own rate. The rest is busy, and never changes."""
    random = np.random.default_rng(seed)
    cases = []
    for rate in rates:
        last = ["ship", "pay"] if random.random() < rate else ["pay", "ship"]
        checks = random.permutation(list("abcde")).tolist()
        cases.append(["open", *checks, *["ask", "answer"] * random.integers(3), "approve", *last])
    return cases


def log_of(cases, attributes=None):
    return Dataset([f"c{number}" for number in range(len(cases))], cases, attributes=attributes, end=True)


def test_running_counts_give_the_factor_of_plain_counts():
    text = "".join(np.random.default_rng(0).choice(list("xyz"), 9000))
    text = text[:4444] + text[4444:].replace("xyz", "xyy")
    windows = windows_of(fit_alphabet([text], "chars"), 2, "skip")
    trie, cells = count_and_trace(windows)
    model = DifferenceModel.of(trie, pseudocount=1.5)
    work = Workspace.of(model)
    pool(model, trie.tally(cells[101:8003]), work)
    cuts = [3001, 4444, 6002]
    plain = [
        log_bayes_factor(model, trie.tally(cells[101:at]), trie.tally(cells[at:8003]), work) for at in cuts
    ]
    assert min(plain) > 10
    evidence = Evidence.of(windows, np.arange(len(windows) + 1), 1)
    assert evidence.of_cuts(101, np.array(cuts), 8003) == pytest.approx(plain)


def test_shuffled_runs_are_counted_where_they_fall():
    random = np.random.default_rng(0)
    windows = windows_of(fit_alphabet(["".join(random.choice(list("xyz"), 1000))], "chars"), 2, "skip")
    evidence = Evidence.of(windows, np.arange(999), 30)
    starts = random.permutation(np.arange(0, 998, 77))
    stops = np.minimum(starts + 77, 998)
    cells = np.concatenate([evidence.cells[start:stop] for start, stop in zip(starts, stops, strict=True)])
    plain = [evidence.trie.tally(cells[:point]) for point in evidence.grid]
    assert np.array_equal(evidence.counts_along(starts, stops), plain)


def test_a_change_in_one_context_is_found_and_named():
    log = log_of(cases_with([0.1] * 300 + [0.5] * 300))
    found = segment(log, n_jobs=1)
    [(earliest, latest)] = found.intervals
    assert earliest <= 300 <= latest < earliest + 60
    assert 0 < found.p_values[0] <= 0.01
    first = found.contexts[0][0]
    assert first.context[-1] == "approve"
    assert abs(first.rate_a - first.rate_b) == pytest.approx(0.4, abs=0.1)
    assert found.times == [None]
    assert found.n_changes_proba.argmax() == 1
    assert found.n_changes_proba.max() < 0.95
    assert found.n_changes_proba.sum() == pytest.approx(1)
    again = segment(log, n_jobs=2)
    assert (again.change_points, again.intervals, again.p_values) == (
        found.change_points,
        found.intervals,
        found.p_values,
    )


def test_the_number_of_changes_has_no_ceiling():
    log = log_of(cases_with(np.arange(31 * 40) // 40 % 2))
    assert segment(log).change_points == list(range(40, 31 * 40, 40))
    assert len(segment(log, max_changes=4).change_points) == 4


def test_a_slope_is_one_change_and_a_stair_is_two():
    found = segment(log_of(cases_with(np.clip(np.arange(-600, 1400) / 800, 0, 1))))
    assert found.change_points == pytest.approx([1000], abs=80)
    assert found.intervals[0] == pytest.approx((600, 1400), abs=150)
    stair = segment(log_of(cases_with(np.repeat([0, 0.5, 1], 500))))
    assert stair.change_points == pytest.approx([500, 1000], abs=15)


def test_a_brief_blend_is_one_change_and_two_close_changes_are_two():
    blend = segment(log_of(cases_with(np.repeat([0, 0.4, 1], [600, 60, 600]))))
    assert blend.change_points == pytest.approx([630], abs=10)
    cases = cases_with(np.repeat([0, 1], [600, 660]))
    cases[660:] = [["open", "sign", *case[1:]] for case in cases[660:]]
    assert segment(log_of(cases)).change_points == [600, 660]


def test_cases_that_are_no_markov_chains_raise_no_alarm():
    random = np.random.default_rng(0)
    for _ in range(5):
        cases = [random.choice(list("abc"), 60, p=random.dirichlet([1] * 3)).tolist() for _ in range(200)]
        assert segment(log_of(cases)).change_points == []


def bases_in_parts(n_parts, length, evenness, seed=0):
    """Each part has its own frequencies."""
    random = np.random.default_rng(seed)
    rates = random.dirichlet([evenness] * 4, n_parts)
    return "".join(np.concatenate([random.choice(list("ACGT"), length, p=own) for own in rates]))


@pytest.mark.parametrize("length", [50, 150, 200])
def test_bursts_in_a_sequence_are_no_changes(length):
    assert segment(bases_in_parts(45_000 // length, length, 3), 1).change_points == []


def test_a_change_shows_among_bursts_and_many_changes_are_no_bursts():
    text = bases_in_parts(150, 150, 3) + bases_in_parts(150, 150, 3, seed=1).replace("AC", "AG")
    assert segment(text, 1).change_points == pytest.approx([22_500], abs=150)
    assert len(segment(bases_in_parts(30, 1500, 3), 1).change_points) >= 20


@pytest.mark.parametrize("gene", [300, 10_000])
def test_an_uneven_genome_costs_few_comparisons(gene, monkeypatch):
    sizes = []
    of_parts = Evidence.of_parts

    def counted(evidence, parts, whole):
        sizes.append(len(parts))
        return of_parts(evidence, parts, whole)

    monkeypatch.setattr(Evidence, "of_parts", counted)
    n_changes = len(segment(bases_in_parts(400_000 // gene, gene, 10), 2).change_points)
    assert n_changes == pytest.approx(0 if gene == 300 else 39, abs=3)
    assert sum(sizes) < 300 * (n_changes + 3)


@pytest.mark.parametrize(
    "parts",
    [
        ["a" * 413, "b" * 300],
        ["x" * 4130, "y" * 300, "x" * 999],
        ["xy" * 200, "xxyy" * 100],
        ["xxy" * 100, "xyy" * 100],
        ["xxxy" * 200, "xxxxy" * 200],
        ["uvw" * 100, "xyz" * 150],
    ],
)
def test_a_turn_is_found_though_one_tree_explains_both_sides(parts):
    truth = np.cumsum(list(map(len, parts)))[:-1]
    assert segment("".join(parts)).change_points == pytest.approx(truth, abs=4)


@pytest.mark.parametrize("dwell", [10, 50, 200])
def test_a_chain_that_lingers_in_its_states_has_no_change(dwell):
    random = np.random.default_rng(0)
    for _ in range(5):
        moves = np.where(random.random(5000) < 1 / dwell, random.integers(1, 3, 5000), 0)
        assert segment("".join(np.array(list("xyz"))[moves.cumsum() % 3])).change_points == []


def test_a_log_is_taken_in_order_of_time_on_its_own_clock():
    cases = cases_with([0] * 60 + [1] * 40)
    start = datetime(2024, 3, 1, tzinfo=timezone(timedelta(hours=2)))
    attributes = [
        {
            "time": (start.timestamp() + 86_400 * day + np.arange(len(case))).tolist(),
            "time zone": [7200.0] * len(case),
        }
        for day, case in enumerate(cases)
    ]
    found = segment(log_of(cases[::-1], attributes[::-1]))
    assert found.change_points == [60]
    assert found.order.tolist() == list(range(99, -1, -1))
    assert str(found.times[0]) == "2024-04-30 00:00:00+02:00"
    page = SegmentationReport(found).html()
    assert "2024-04-30" in page
    assert "approve → " in page


def test_cases_that_the_end_of_the_log_cuts_short_are_no_change():
    random = np.random.default_rng(0)
    cases = []
    attributes = []
    for day, case in enumerate(cases_with([0.3] * 800)):
        times = day + np.append(0, random.exponential(10, len(case) - 1).cumsum())
        cases.append(case[: np.sum(times < 800)])
        attributes.append({"time": times[times < 800].tolist()})
    assert segment(log_of(cases)).change_points
    assert segment(log_of(cases, attributes)).change_points == []


@pytest.mark.parametrize(
    "data",
    ["ab", "aab", "a" * 500, log_of([["a"], ["b"]]), log_of([["a", "b"]] * 50), log_of([["a", "b", "a"]])],
)
def test_little_or_constant_data_has_no_change(data):
    found = segment(data)
    assert (found.change_points, found.contexts, len(found.trees)) == ([], [], 1)
    assert found.n_changes_proba.argmax() == 0
    assert "No change" in SegmentationReport(found).html()


@pytest.mark.parametrize("symbols", [("AT", "CG"), ("abcdefgh", "абвгдежз")])
def test_segments_that_share_no_context_are_told_apart(symbols):
    random = np.random.default_rng(0)
    text = "".join(
        "".join(random.choice(list(own), size)) for own, size in zip(symbols, (2113, 3000), strict=True)
    )
    assert segment(text).change_points == pytest.approx([2113], abs=5)


def test_rare_words_count_as_one():
    random = np.random.default_rng(0)
    words = [f"w{number}" for number in np.append(random.zipf(1.2, 6000), random.zipf(1.2, 6000) + 3)]
    assert segment(words, 3).change_points == pytest.approx([6000], abs=50)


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
    assert done.records[1]["time"] == "600"
    assert "open → pay: 0% to 100%" in done.records[1]["changed"]
    assert "probability" not in done.err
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
    inside = probabilities[(first <= positions) & (positions <= last)]
    assert inside[:-1].sum() - inside[0] < 0.95 <= inside.sum()
    assert max(probabilities[positions < first].sum(), probabilities[positions > last].sum()) <= 0.025


def test_each_option_has_its_effect_or_is_refused(run, write):
    records = write("records.lines", "abababab\n" * 6 + "aabbaabb\n" * 6)
    assert len({row["id"] for row in run("segment", records).records}) == 12
    assert [row["start"] for row in run("segment", records, "--together").records] == ["1", "7"]
    thrice = write("thrice.lines", "abababab\n" * 20 + "aabbaabb\n" * 20 + "abababab\n" * 20)
    assert "more than 1 changes" in run("segment", thrice, "--together", "--max-changes", 1).err
    assert "--together does not apply" in run("segment", write("one.txt", "abababab"), "--together").err
    assert "--covariates does not apply" in run("segment", records, "--covariates", "user").err
    for words in (["--seed", 1], ["--start", "pad"], ["--end"], ["--groups", "user"]):
        assert "would have no effect" in run("segment", records, *words).err
