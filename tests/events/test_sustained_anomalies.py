import io
from pathlib import Path

import numpy as np
import pytest

from ctxtree import AnomalyDetector, load, save
from ctxtree.events.cusums import Cusums
from ctxtree.events.norms import Norms
from ctxtree.events.running_alarms import running_alarms


def walks(count, seed, slip=0.1, lengths=(20, 300)):
    """Steps round a ring of five. A slip is a step of two, which changes no symbol's frequency."""
    random = np.random.default_rng(seed)
    sizes = np.exp(random.uniform(*np.log(lengths), count)).astype(int)
    return [["abcde"[at % 5] for at in np.cumsum(1 + (random.random(size) < slip))] for size in sizes]


def slipping(count, seed):
    return walks(count, seed, slip=0.3, lengths=(150, 250))


def stepping_back(count, seed):
    """One step that no normal walk takes, at position 100."""
    return [case[:100] + case[98:] for case in walks(count, seed, lengths=(150, 250))]


def events_of(cases):
    return ((str(name), event) for name, case in enumerate(cases) for event in case)


@pytest.fixture(scope="module")
def detector():
    return AnomalyDetector(false_alarm=0.02, depth=1, end=False).fit(walks(600, 0))


def test_both_kinds_are_found_and_named(detector):
    lasting = detector.findings(slipping(50, 1))
    assert np.mean([found.anomaly and found.kind == "sustained" for found in lasting]) > 0.9
    assert "bits a symbol, where 0.4" in lasting[0].detail
    steps = detector.findings(stepping_back(50, 2))
    assert all(found.anomaly and found.position == 100 for found in steps)
    assert sum(found.kind == "step" for found in steps) >= 47  # a few slip often too, by chance
    assert {found.expected for found in lasting + steps} <= set("abcde")


def test_a_long_case_is_judged_among_long_ones(detector):
    assert 0.01 < np.mean(detector.predict(walks(2000, 3)) < 0) < 0.035
    # One short normal case in eight slips as often as these do.
    assert np.mean(detector.predict(walks(100, 3, 0.18, (150, 250))) < 0) > 0.5


def test_p_values_rank_beyond_every_normal_case(detector):
    cases = [walks(1, 4, slip, (250, 251))[0] for slip in (0.4, 0.6, 0.9)]
    odd, odder, oddest = (found.p_value for found in detector.findings(cases))
    assert 1 / 601 > odd > odder > oddest > 0


def test_a_log_is_judged_by_itself():
    X = walks(400, 5) + slipping(3, 6) + stepping_back(3, 7)
    found = AnomalyDetector(false_alarm=0.03, depth=1, end=False).fit(X).findings()
    assert [(own.anomaly, own.kind) for own in found[400:]] == [(True, "sustained")] * 3 + [
        (True, "step")
    ] * 3
    assert sum(own.anomaly for own in found) <= 0.03 * len(X)


@pytest.mark.parametrize("n_normal", [20, 200])
def test_p_values_hold_their_level_on_either_side_of_the_highest_normal_case(n_normal):
    random = np.random.default_rng(0)
    size = n_normal + 300
    found = []
    for _ in range(200):
        lengths = random.integers(5, 100, size)
        means = 1 + random.normal(size=size) / np.sqrt(lengths)
        values = np.column_stack(
            [random.gumbel(np.log(lengths)), random.exponential(size=size), means, lengths]
        )
        found.append(Norms(values[:n_normal]).verdicts(values[n_normal:], among_them=False).p_values)
    for level in 0.002, 0.01, 0.1:
        assert np.mean(np.array(found) <= level) < 1.3 * level + 0.001
    assert np.mean(np.array(found) <= 0.1) > 0.08


def test_following_notices_a_lasting_oddness_at_the_rate(detector):
    first = dict(reversed(list(running_alarms(detector, events_of(slipping(10, 8))))))
    assert sum(found.kind == "sustained" for found in first.values()) >= 9
    steps = running_alarms(detector, events_of(stepping_back(3, 9)))
    assert [found.kind for _, found in steps if found.position == 100] == ["step"] * 3
    assert len(dict(running_alarms(detector, events_of(walks(100, 10))))) <= 5


def test_peaks_are_those_of_a_running_sum():
    surprisals = np.random.default_rng(0).exponential(size=60)
    bounds = np.array([0, 1, 25, 60])
    cusums = Cusums.of(surprisals, bounds)
    for peak, own in zip(cusums.peaks, np.split(surprisals, bounds[1:-1]), strict=True):
        sums = [0.0]
        for surprisal in own:
            sums.append(max(sums[-1] + surprisal - cusums.allowance, 0))
        assert peak == pytest.approx(max(sums), abs=1e-5)


def test_a_stored_detector_answers_as_it_did(detector, tmp_path):
    save(detector, tmp_path / "model")
    loaded = load(tmp_path / "model")
    X = walks(5, 11) + slipping(2, 12)
    assert loaded.findings(X) == detector.findings(X)
    assert list(running_alarms(loaded, events_of(X))) == list(running_alarms(detector, events_of(X)))


def test_a_stored_detector_keeps_its_three_scores():
    stored = load(Path(__file__).parents[1] / "formats" / "version5" / "anomalies.zip")
    findings = stored.findings([list("aaaabaaaaaca"), list("bbcbabbcbbab")])
    assert [found.p_value for found in findings] == pytest.approx([0.51090065, 0.001097713])
    assert findings[1].kind == "sustained"


def test_a_detector_with_two_scores_keeps_its_p_values(tmp_path):
    stored = load(Path(__file__).parents[1] / "formats" / "version2" / "anomalies.zip")
    save(stored, tmp_path / "again")
    X = [["a", "c"], ["c", "b"], ["a", "b", "c"], ["a", "b", "b", "c"]]
    for detector in stored, load(tmp_path / "again"):
        assert [found.p_value for found in detector.findings(X)] == pytest.approx(
            [0.677419355, 0.032258065, 0.677419355, 0.032258065]
        )
        assert [name for name, _ in running_alarms(detector, events_of(X[:2]))][:1] == ["1"]


@pytest.mark.parametrize("X", [["ab", "ab"], ["a", "ab" * 500], ["a"] * 300])
def test_few_or_identical_cases_give_p_values(X):
    found = AnomalyDetector(alphabet="chars").fit(X).findings([X[0], "b", "zz" * 2000])
    assert all(0 < own.p_value <= 1 for own in found)
    assert not found[0].anomaly


def test_the_command_has_a_column_for_the_kind(run, write, monkeypatch):
    normal = write("normal.lines", "\n".join(map("".join, walks(200, 0))))
    [case] = walks(1, 1, 0.5, (200, 201))
    words = ("--normal", normal, "--alphabet", "chars", "--depth", 1, "--no-end")
    [row] = run("anomalies", write("new.lines", "".join(case)), *words).records
    assert (row["anomaly"], row["reason"], row["kind"]) == ("1", "order", "sustained")
    assert row["expected"] in set("abcde")
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(case)))
    assert run("anomalies", "-", *words, "--follow").records[0]["kind"] == "sustained"
