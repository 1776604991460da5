import json

import numpy as np
import pytest
from reference.tagged import NAMES, as_sets, tagged

from ctxtree import SequenceClassifier, load, read, save

X, Y = tagged(90)
JOINED = ["|".join(sorted(labels)) for labels in as_sets(Y)]
QUICK = "--recipe", "topics", "--threads", 1
PARTED = "--label-separator", "|"


@pytest.fixture
def table(write):
    return write("t.csv", "\n".join(["text,label", *map(",".join, zip(X, JOINED, strict=True))]))


@pytest.fixture
def model(run, table, tmp_path):
    done = run("train", table, *PARTED, *QUICK, "-o", tmp_path / "model")
    assert "3 labels, from 90 sequences" in done.err
    assert "Warning" not in done.err
    return tmp_path / "model"


def test_predict(run, model, table):
    done = run("predict", model, table)
    assert done.rows[0] == ["id", "label", *(f"score_{name}" for name in NAMES)]
    assert [row["label"] for row in done.records] == JOINED
    assert (np.array([row[2:] for row in done.rows[1:]], float) == load(model).predict_proba(X)).all()
    as_json = json.loads(run("predict", model, table, "--json").out)
    assert [row["label"] for row in as_json] == [sorted(labels) for labels in as_sets(Y)]
    odds = run("predict", model, table, "--log-odds").records
    assert [float(row["log_odds_rain"]) for row in odds] == load(model).predict_log_odds(X)[:, 1].tolist()
    assert [row["label"] for row in odds] == JOINED
    top = run("predict", model, table, "--top", 5).records
    assert [row["label"] for row in top[::3]] == [NAMES[at] for at in load(model).predict_proba(X).argmax(1)]
    for words in ("--reject", 0.1), ("--confidence", 0.5):
        assert f"{words[0]} does not apply" in run("predict", model, table, *words).err


def test_python_keeps_the_separator_that_was_read(run, table, tmp_path):
    data = read(table, label_separator="|")
    save(SequenceClassifier(recipe="topics").fit(data, data.labels), tmp_path / "model")
    assert [row["label"] for row in run("predict", tmp_path / "model", table).records] == JOINED


def test_joined_labels_are_refused_unless_they_are_to_stay_whole(run, write, tmp_path):
    rows = [f"{text},{label}" for text, label in zip(X, JOINED, strict=True) if label]
    table = write("t.csv", "\n".join(["text,label", *rows]))
    for words in ("train", table, "-o", tmp_path / "model"), ("evaluate", table):
        done = run(*words)
        assert done.status == 1
        assert "give --label-separator '|' to part them, or --label-separator none" in done.err
    done = run("train", table, *QUICK, "--label-separator", "none", "-o", tmp_path / "model")
    assert "7 classes" in done.err
    assert "several" not in done.err
    assert "No record has two labels" in run("evaluate", table, *QUICK, "--label-separator", ";").err
    assert "does not apply" in run("evaluate", table, *PARTED, "--regress").err


def test_explain(run, model, table, tmp_path):
    rows = run("explain", model, table, "--top", 1, "--report", tmp_path / "page.html").records
    for number, labels in enumerate(as_sets(Y), 1):
        explained = {row["label"] for row in rows if row["id"] == str(number)}
        assert explained == labels if labels else len(explained) == 1
    assert {row["label"] for row in run("explain", model, table, "--for", "wind").records} == {"wind"}
    assert "--label-separator" not in run("explain", model, table, "--id", 1).err
    assert [row["label"] for row in run("explain", model, "--top", 1).records] == NAMES
    [row] = run("explain", model, "--top", 1, "--for", "wind").records
    assert row["context"].strip() in "gale breeze"
    assert "--profile does not apply" in run("explain", model, table, "--profile").err


def test_evaluate(run, model, table, write, tmp_path):
    saved = run(
        "evaluate", model, table, "--predictions", tmp_path / "p.tsv", "--report", tmp_path / "r.html"
    )
    assert saved.rows[1:4] == [["n", "90"], ["micro_f1", "1.0"], ["macro_f1", "1.0"]]
    written = [line.split("\t")[1:3] for line in (tmp_path / "p.tsv").read_text().splitlines()[1:]]
    assert written == [[label, label] for label in JOINED]
    assert "Micro F1" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert run("evaluate", table, "--test", table, *PARTED, *QUICK).rows == saved.rows
    assert float(dict(run("evaluate", table, *PARTED, *QUICK).rows)["micro_f1"]) == load(model).cv_score_
    assert [row["class"] for row in run("evaluate", model, table, "--per-class").records] == NAMES
    lines = (json.dumps({"text": x, "label": sorted(y)}) for x, y in zip(X, as_sets(Y), strict=True))
    lists = write("t.jsonl", "\n".join(lines))
    assert run("evaluate", model, lists).rows == saved.rows
    singles = write("s.csv", "text,label\na gale,wind\nthe day,\n")
    assert dict(run("evaluate", lists, "--test", singles, *QUICK).rows)["n"] == "2"


def test_other_commands_take_a_set_as_one_name(run, table, tmp_path):
    assert run("index", table, *PARTED, "-o", tmp_path / "index").status == 0
    for database in (tmp_path / "index",), (table, *PARTED):
        assert run("search", table, *database, "--top", 1).records[0]["label"] == JOINED[0]
    assert "Rand index" in run("cluster", table, *PARTED, "-k", 2).err
