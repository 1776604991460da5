"""Next symbols and completions, with and without covariates."""

import io
from dataclasses import replace

import numpy as np
import pytest

from ctxtree import CTW, CovariateTree, FixedTree, SelectedTree, SmoothedTree, load, read, save
from ctxtree.models.covariates.columns import columns_of
from ctxtree.models.covariates.model import distributions_in_log

LOG = "--case-column", "case", "--event-column", "event"


@pytest.mark.parametrize("kind", [SmoothedTree, CTW, SelectedTree, FixedTree])
def test_a_completion_ends_where_the_likeliest_symbol_would_loop(kind):
    model = kind(depth=1, end=True, start="pad").fit(
        [["open", *["edit"] * n, "close"] for n in range(3, 9)] * 9
    )
    assert model.predict([[], ["edit"], ["close"]]).tolist() == ["open", "edit", model.alphabet_.symbols[-1]]
    rest, nothing = model.complete([["open"], ["close"]])
    assert (rest[0], rest[-1], nothing) == ("edit", "close", [])
    assert model.complete([["open"]]) == [rest]
    assert model.sample(1, 0, prefix=["open"]) == ["edit"]
    assert model.score_samples([["open"]], unfinished=True) == pytest.approx(-model.surprisal(["open"])[0])


@pytest.fixture
def log(write):
    """A slow check is followed by a reminder, and only Ann rejects."""
    random, lines = np.random.default_rng(0), ["case,event,time,who,noise"]
    for case in range(400):
        start, gap, who = 1000 * case, random.choice([5, 500]), random.choice(["Ann", "Bo", "Cy"])
        steps = ["open", "check", *["remind"] * int(gap > 100), "reject" if who == "Ann" else "accept"]
        lines += [
            f"c{case},{step},{start + gap * (at > 0) + at},{who},{random.random()}"
            for at, step in enumerate(steps)
        ]
    return write("log.csv", "\n".join(lines))


def test_covariates_are_chosen_and_drawn(run, log, write, tmp_path):
    model, words = tmp_path / "model", (*LOG, "--time-column", "time", "--covariates", "time,who,noise")
    run("fit", log, *words, "-o", model)
    assert "noise" not in load(model).variables_
    assert "who = Ann" in run("tree", model).out
    assert float(dict(run("evaluate", model, log, *words).rows)["accuracy"]) == 1
    running = write(
        "open.csv",
        "case,event,time,who,noise\na,check,507,Ann,\na,open,6,Ann,1\nb,open,1,Ann,1\nb,check,7,Ann,1\n",
    )
    assert [row["symbol"] for row in run("next", model, running, *words, "--top", 1).records] == [
        "remind",
        "reject",
    ]
    assert "asks about 'who'" in run("next", model, running, *words[:-1], "noise").err


def test_a_prediction_uses_nothing_later(log):
    data = read(log, case_column="case", event_column="event", time_column="time", covariates=["who"])
    model, [case] = CovariateTree().fit(data), data[:1]
    [(whole, _, _)] = distributions_in_log(model, data[:1])
    for at in range(len(case) + 1):
        prefix = replace(
            data[:1], sequences=[case[:at]], attributes=[{k: v[:at] for k, v in data.attributes[0].items()}]
        )
        assert model.predict_proba(prefix)[0] == pytest.approx(whole[at])


def test_the_commands(run, log, write, tmp_path, monkeypatch):
    model, stream, running = (
        tmp_path / "model",
        tmp_path / "stream",
        write("open.csv", "case,event\na,open\n"),
    )
    run("fit", log, *LOG, "-o", model)
    assert run("next", model, running, *LOG).rows[1][:3] == ["a", "1", "check"]
    assert run("next", model, running, *LOG, "--complete").rows[-1][2] == "<end>"
    assert run("score", model, running, *LOG, "--unfinished").records[0]["n_scored"] == "1"
    assert run("sample", model, "--prefix", "open").records[0]["event"] == "check"
    assert float(dict(run("evaluate", model, log, *LOG).rows)["top_3_accuracy"]) == 1
    monkeypatch.setattr("sys.stdin", io.StringIO("case;event\na;open\nb;fax\nb;\n"))
    assert (
        run("next", model, "-", *LOG, "--follow", "--top", 1, "--save", stream).records[0]["symbol"]
        == "check"
    )
    monkeypatch.setattr("sys.stdin", io.StringIO("case,event\na,check\n"))
    assert run("next", stream, "-", *LOG, "--follow", "--top", 1).records[0]["symbol"] == "remind"


def test_durations_cross_a_change_of_the_clocks(write):
    path = write(
        "log.csv", "case,event,at,hour\na,x,2024-10-27T02:50+02:00,p\na,y,2024-10-27T02:10+01:00,q\n"
    )
    columns = columns_of(
        read(path, case_column="case", event_column="event", time_column="at", covariates=["hour"])
    )
    assert columns["time since the event before"][2] == 1200
    assert columns["hour (from the time)"][1:] == pytest.approx([2 + 5 / 6, 2 + 1 / 6])
    assert columns["hour"].tolist() == [None, "p", "q"]


def test_a_stream_is_saved_when_a_bad_row_ends_it(run, tmp_path, monkeypatch):
    save(SmoothedTree(depth=1).fit([["open", "pay"]]), model := tmp_path / "model")
    monkeypatch.setattr("sys.stdin", io.StringIO("case,event\na,novel\na\n"))
    assert run("next", model, "-", *LOG, "--follow", "--save", tmp_path / "stream").status == 1
    assert "novel" in load(tmp_path / "stream").symbols_
