import io

import numpy as np
import pytest

from ctxtree import AnomalyDetector, Dataset, load, save
from ctxtree._support.threads import map_threads
from ctxtree.events.running_alarms import running_alarms


def jobs(count, seed):
    """As many files are closed as were opened, which no short context shows."""
    random = np.random.default_rng(seed)
    return [
        [
            "start",
            *["open"] * n,
            *random.choice(["read", "write", "seek"], 6, p=[0.6, 0.3, 0.1]).tolist(),
            *["close"] * n,
            "stop",
        ]
        for n in random.integers(1, 4, count)
    ]


@pytest.fixture(scope="module")
def detector():
    return AnomalyDetector(false_alarm=0.02, depth=2).fit(jobs(1500, 0))


def test_the_rate_holds(detector):
    assert 0.01 <= np.mean(detector.predict(jobs(3000, 1)) < 0) <= 0.04
    found = AnomalyDetector(false_alarm=0.02).fit_predict([*jobs(300, 2), ["start", "stop"]])
    assert (found[-1], np.mean(found < 0) <= 0.02) == (-1, True)


def test_usual_counts_are_never_named(detector):
    details = [
        finding.detail.split() for finding in detector.findings(jobs(300, 1)) if finding.kind == "counts"
    ]
    assert all(words[0] != words[-1] for words in details)


def test_each_alarm_says_where_and_what(detector, tmp_path):
    save(detector, tmp_path / "model")
    work = ["read", "write", "seek"] * 2
    X = [
        ["start", "crash"],
        ["start", "open", *work, "close"],
        ["start", *["open"] * 3, *work, "close", "stop"],
    ]
    X.append(["start", "open", *work, "close", "stop", "stop"])
    found = load(tmp_path / "model").findings(X)
    assert all(finding.anomaly for finding in found)
    assert [finding.reason for finding in found[1:]] == ["early end", "counts", "late end"]
    assert found[1][2:4] == (9, detector.alphabet_.symbols[-1])
    assert found[2].symbol in ("open", "close")


def test_the_command(run, write, monkeypatch):
    normal, words = write("normal.lines", "\n".join(map(" ".join, jobs(200, 0)))), ("--alphabet", "words")
    odd = "start open read read jam write seek read close stop"
    done = run(
        "anomalies", write("new.lines", f"{' '.join(jobs(1, 0)[0])}\n{odd}"), "--normal", normal, *words
    )
    assert [row["anomaly"] for row in done.records] == ["0", "1"]
    assert (done.records[1]["position"], done.records[1]["symbol"]) == ("5", "jam")
    monkeypatch.setattr("sys.stdin", io.StringIO(odd.replace(" ", "\n")))
    assert run("anomalies", "-", "--normal", normal, *words, "--follow").records[0]["symbol"] == "jam"


def test_a_small_input_says_that_it_cannot_raise_an_alarm(caplog):
    X = [["open", "pay", "close"]] * 79 + [["open", "close"]]
    assert (AnomalyDetector().fit_predict(X) == 1).all()
    assert "at least 1/80" in caplog.text
    assert AnomalyDetector(false_alarm=1 / 80).fit_predict(X)[-1] == -1


def test_following_measures_a_case_as_a_batch_does():
    random = np.random.default_rng(0)
    cases = [
        random.choice(list("abcdef"), 12, p=[0.6, 0.2, 0.1, 0.05, 0.03, 0.02]).tolist() for _ in range(900)
    ]
    detector = AnomalyDetector(false_alarm=0.1, depth=0, end=False).fit(cases[:500])
    events = ((str(name), event) for name, case in enumerate(cases[500:]) for event in case)
    assert 0.05 < len({name for name, _ in running_alarms(detector, events)}) / 400 < 0.15


def test_following_keeps_one_transition(run, write, monkeypatch):
    def rows(case, events):
        return "".join(f"{case},{event},{stage}\n" for event in events for stage in ("start", "complete"))

    header, words = "case,event,lifecycle\n", ["--case-column", "case", "--event-column", "event"]
    normal = write("normal.csv", header + "".join(rows(case, ["open", "pay"]) for case in range(300)))
    monkeypatch.setattr("sys.stdin", io.StringIO(header + rows("a", ["open", "pay"]) + rows("b", ["pay"])))
    done = run("anomalies", "-", "--normal", normal, *words, "--lifecycle", "complete", "--follow")
    assert [row["id"] for row in done.records] == ["b"]


def habits(users, n_cases=20):
    """Each user repeats one routine, which no other user has."""
    routines = {user: np.random.default_rng(user).choice(list("abcdef"), 10).tolist() for user in users}
    groups = [str(user) for user in users for _ in range(n_cases)]
    return Dataset(
        list(map(str, range(len(groups)))), [routines[int(user)] for user in groups], groups=groups
    )


def test_the_rate_holds_for_new_groups():
    detector = AnomalyDetector(false_alarm=0.1, depth=2).fit(habits(range(40)))
    assert np.mean(detector.predict(habits(range(100, 200), 1)) < 0) <= 0.25


@pytest.mark.parametrize("groups", [["long"] * 60, ["long"] * 59 + ["short"], list(map(str, range(60)))])
def test_a_group_that_is_nearly_everything_is_held_out_piece_by_piece(groups):
    X = jobs(60, 0)
    grouped = AnomalyDetector(false_alarm=0.1, depth=2).fit(Dataset(groups, X, groups=groups))
    assert not grouped.findings(X[:1])[0].anomaly
    if len(set(groups)) != 2:
        assert grouped.findings() == AnomalyDetector(false_alarm=0.1, depth=2).fit(X).findings()
    assert grouped.predict([["start", "open", "stop", "close", "stop"]]) == [-1]


def test_repeated_traces_vouch_for_each_other():
    X = [["open", "pay", "close"]] * 60 + [["open", "cancel"]] * 39 + [["open", "close"]]
    found = AnomalyDetector(false_alarm=0.02, depth=2).fit(X).findings()
    assert [number for number, finding in enumerate(found) if finding.anomaly] == [99]
    assert min(finding.p_value for finding in found[:99]) > 0.02


def test_a_new_item_counts_itself_and_one_that_was_fitted_is_counted_already():
    usual = ["open", "pay", "close"]
    detector = AnomalyDetector(false_alarm=0.001, depth=2).fit([usual] * 49)
    normal, record = detector.findings([usual, ["close", "close", "pay"]])
    assert (normal.anomaly, normal.p_value) == (False, 1)
    assert record.anomaly
    assert 0 < record.p_value < 1 / 50
    assert detector.fit([usual] * 49 + [["close"]]).findings()[-1][:2] == (False, 1 / 50)


def test_an_alarm_names_the_surprise_if_that_is_enough(detector):
    work = ["read", "write", "seek"] * 2
    swapped, miscounted = detector.findings(
        [["start", "open", *work, "stop", "close"], ["start", *["open"] * 3, *work, "close", "stop"]]
    )
    assert (swapped.anomaly, swapped.reason) == (True, "order")
    assert miscounted[4:7] == (None, "counts", "counts")
    point = (miscounted.position, miscounted.symbol, miscounted.detail)
    assert point in [(3, "open", "2 of these, not 3"), (10, "close", "2 of these, not 1")]
    # Its counts set a record, but its worst step too is rare enough for an alarm.
    X = [list("abcd")] * 98 + [list("dcba"), list("dbca")]
    [finding] = AnomalyDetector(false_alarm=0.05, depth=1).fit(X).findings([list("abccd")])
    assert (finding.anomaly, finding.position, finding.reason) == (True, 3, "order")


def test_following_raises_one_alarm_for_one_fault():
    detector = AnomalyDetector(false_alarm=0.02, depth=1).fit([list("abcd")] * 99)
    events = [("good", "a"), ("skips", "a"), ("skips", "c"), ("stops", "a"), ("good", "b"), ("skips", "d")]
    events += [("good", "c"), ("good", "d"), ("good", None), ("skips", None), ("stops", None), ("new", None)]
    alarms = [(case, *finding[1:3], *finding[4:6]) for case, finding in running_alarms(detector, events)]
    assert alarms == [("skips", 0.01, 1, "b", "order"), ("stops", 0.01, 1, "b", "early end")]


def test_the_command_holds_out_the_groups_of_the_normal_cases(run, write):
    known = habits(range(40), 5)
    rows = [f"{''.join(case)},{user}" for case, user in zip(known, known.groups, strict=True)]
    normal = write("normal.csv", "\n".join(["text,user", *rows]))
    new = write("new.lines", "\n".join(map("".join, habits(range(100, 140), 1))))
    words = ("anomalies", new, "--normal", normal, "--false-alarm", 0.1, "--depth", 2, "--alphabet", "chars")
    assert sum(int(row["anomaly"]) for row in run(*words).records) > 30
    assert sum(int(row["anomaly"]) for row in run(*words, "--groups", "user").records) <= 10


def test_the_command_judges_one_long_file_by_its_chunks(run, write):
    log = write("long.txt", "abcd" * 150 + "dddd" + "abcd" * 149)
    done = run("anomalies", log, "--chunk", 12, "--depth", 2, "--alphabet", "chars")
    assert [number for number, row in enumerate(done.records) if row["anomaly"] == "1"] == [50]
    assert "held out one by one" in done.err


def test_each_option_has_its_effect_or_is_refused(run, write, monkeypatch):
    thread_counts = []

    def counting_threads(function, jobs, n_jobs):
        thread_counts.append(n_jobs)
        return map_threads(function, jobs, n_jobs)

    monkeypatch.setattr("ctxtree.events.anomalies.map_threads", counting_threads)
    log = write("log.lines", "\n".join(map(" ".join, jobs(40, 0))))
    words = ("anomalies", log, "--alphabet", "words", "--depth", 1, "--threads")
    plain = run(*words, 1).out
    assert run(*words, 3).out == plain
    assert thread_counts == [1, 3]
    assert run(*words, 1, "--seed", 1).out != plain
    assert run(*words, 1, "--no-end").out != plain
    assert "--covariates does not apply" in run(*words, 1, "--covariates", "user").err
    assert "would have no effect" in run(*words, 1, "--start", "skip").err
    assert "would have no effect" in run(*words, 1, "--weights", "size").err
