import io

import numpy as np
import pytest

from ctxtree import AnomalyDetector, load, save
from ctxtree.events.anomalies import running_alarms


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
    assert all(own.anomaly for own in found)
    assert [own.reason for own in found[1:]] == ["early end", "counts", "late end"]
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
    assert [own["id"] for own in done.records] == ["b"]
