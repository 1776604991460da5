import numpy as np
import pytest
from reference.vectors import reverse_complement

from ctxtree import SequenceClassifier, load, read


@pytest.fixture
def table(write, families):
    X, family = families(60)
    rows = [
        f"s{at},{x},{'abc'[own]},{x.count('C') / len(x):.4f},{1 + at % 2}"
        for at, (x, own) in enumerate(zip(X, family, strict=True))
    ]
    return write("table.csv", "\n".join(["id,sequence,label,share,size", *rows]))


def test_regression(run, table, tmp_path):
    model, page, values = (tmp_path / name for name in ("model", "page.html", "values.tsv"))
    reading = table, "--label-field", "share"
    assert "give --regress" in run("train", *reading, "-o", model).err
    assert run("train", *reading, "--regress", "-o", model).status == 0
    done = run("predict", model, table)
    assert done.rows[0] == ["id", "value"]
    truth = np.array(read(table, label_field="share").labels, float)
    assert [float(row["value"]) for row in done.records] == pytest.approx(truth, abs=0.05)
    for words in (model, *reading), (*reading, "--regress"):
        metrics = dict(run("evaluate", *words, "--report", page, "--predictions", values).rows)
        assert float(metrics["spearman"]) > 0.9
        assert "Largest errors" in page.read_text(encoding="utf-8")
        assert values.read_text().startswith("id\ttrue\tvalue\tfold\n")
    assert "--top does not apply" in run("predict", model, table, "--top", 2).err
    assert "record 's0' has the value 'a'" in run("train", table, "--regress", "-o", model).err
    assert "--alpha does not apply" in run("train", table, "--alpha", 1, "-o", model).err
    assert "--model does not apply" in run("train", *reading, "--regress", "--model", "ctw", "-o", model).err


def test_top_and_log_odds(run, table, tmp_path):
    run("train", table, "-o", model := tmp_path / "model")
    chances = load(model).predict_proba(read(table))[0]
    top = run("predict", model, table, "--top", 2).rows
    assert [row[:3] for row in top[:2]] == [["id", "rank", "label"], ["s0", "1", "a"]]
    assert [float(row[3]) for row in top[1:3]] == pytest.approx(sorted(chances)[:0:-1], rel=1e-4)
    assert len(top) == 121
    odds = run("predict", model, table, "--log-odds").rows[1][2:]
    assert list(map(float, odds)) == pytest.approx(np.log(chances / (1 - chances)), rel=1e-4)


def test_weights_reach_the_classifier(run, table, tmp_path):
    run(
        "train", table, "--weights", "size", "--class-weight", "a=3, b=0.5", "-o", model := tmp_path / "model"
    )
    data = read(table)
    same = SequenceClassifier(class_weight={"a": 3, "b": 0.5}).fit(
        data, data.labels, sample_weight=[1, 2] * 30
    )
    assert load(model).predict_proba(data) == pytest.approx(same.predict_proba(data))
    assert "has the weight 'a'" in run("train", table, "--weights", "label", "-o", model).err


@pytest.mark.parametrize("words", [[], ["--recipe", "motifs"], ["--depth", 3], ["--model", "ctw"]])
def test_both_strands_go_with_any_method(run, table, tmp_path, words):
    assert run("train", table, "--both-strands", *words, "-o", model := tmp_path / "model").status == 0
    data = read(table)
    assert load(model).score(list(map(reverse_complement, data)), data.labels) > 0.9
