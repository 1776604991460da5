from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics
from sklearn.base import BaseEstimator

from ctxtree import Dataset, InputError, SequenceClassifier, SmoothedTree, evaluate, save


class Memory(BaseEstimator):
    """Knows the label of a sequence that it was trained on, and otherwise says the first class."""

    def fit(self, X, y):
        self.classes_, self.known_ = np.unique(y), dict(zip(X, y, strict=True))
        return self

    def predict_proba(self, X):
        return np.array([self.classes_ == self.known_.get(text, self.classes_[0]) for text in X], float)


def test_metrics_agree_with_scikit_learn(dialect, dialects):
    labels = np.repeat(["x", "y", "z"], [30, 20, 10])
    texts = [dialect("xyz".index(label), 15, 10 + seed) for seed, label in enumerate(labels)]
    result, scores, said = (
        evaluate(dialects, texts, labels),
        dialects.predict_proba(texts),
        dialects.predict(texts),
    )
    expected = {
        "accuracy": metrics.accuracy_score(labels, said),
        "balanced_accuracy": metrics.balanced_accuracy_score(labels, said),
        "macro_f1": metrics.f1_score(labels, said, average="macro"),
        "roc_auc": metrics.roc_auc_score(labels, scores, multi_class="ovr"),
        "average_precision": metrics.average_precision_score(labels, scores),
        "log_loss": metrics.log_loss(labels, scores),
        "majority_accuracy": 0.5,
    }
    assert {name: result.metrics[name] for name in expected} == pytest.approx(expected)
    assert (result.confusion == metrics.confusion_matrix(labels, said)).all()
    assert sorted(result.mistakes) == np.flatnonzero(said != labels).tolist() != []


def test_groups_are_never_split():
    texts = [f"text {number // 5}" for number in range(40)]
    data = Dataset(list(map(str, range(40))), texts, ["a"] * 20 + ["b"] * 20)
    assert evaluate(Memory(), data).metrics["accuracy"] == 0.5  # copies stay together by themselves
    assert (
        "4 groups"
        in evaluate(Memory(), replace(data, groups=[str(at // 10) for at in range(40)])).description
    )
    grouped = evaluate(Memory(), replace(data, groups=texts))
    assert grouped.metrics["accuracy"] == grouped.metrics["calibration_error"] == 0.5
    assert "8 groups" in grouped.description
    assert evaluate(Memory(), texts, data.labels, groups=texts).metrics == grouped.metrics


def test_labels_that_the_classifier_lacks_are_mistakes(caplog):
    result = evaluate(Memory().fit(["p", "q"], [1, 2]), ["p", "q", "r"], ["1", "2", "0"])
    assert result.classes == ["0", "1", "2"]
    assert result.mistakes.tolist() == [2]
    assert "does not know" in caplog.text


def test_small_classes_get_fewer_folds():
    assert evaluate(Memory(), list("ppqqr"), list("aabbc")).description.startswith("2-fold")


@pytest.mark.parametrize(
    ("labels", "groups", "message"),
    [
        (list("aaaa"), None, "two classes"),
        (list("aabb"), [1, 1, 2, 2], "only one group"),
        (list("aab"), None, "4 sequences"),
        (["a", None, "b", "b"], None, r"X\[1\] has no label"),
        (None, None, "give the labels"),
    ],
)
def test_refusals(labels, groups, message):
    with pytest.raises(InputError, match=message):
        evaluate(Memory(), list("pqrs"), labels, groups=groups)


def test_the_command_tests_a_saved_model_as_it_would_a_new_one(planted, run, fasta, tmp_path):
    train, test = fasta("train.fa", planted.train), fasta("test.fa", planted.test)
    fitted = SequenceClassifier(model=SmoothedTree(depth=2)).fit(planted.train, planted.train.labels)
    save(fitted, model := tmp_path / "model")
    saved = run("evaluate", model, test, "--label-field", "label")
    fresh = run(
        "evaluate", train, "--test", test, "--label-field", "label", "--model", "smoothed", "--depth", 2
    )
    assert saved.records == fresh.records
    assert saved.records[:2] == [{"metric": "n", "value": "8"}, {"metric": "accuracy", "value": "1.0"}]
    assert "trained already" in run("evaluate", model, test, "--depth", 3).err
    assert "is an input too" in run("evaluate", train, "--test", test, "--predictions", test).err


def test_the_command_keeps_the_chunks_of_a_file_together(dialect, run, tmp_path):
    for source, number in np.ndindex(2, 3):
        (folder := tmp_path / "books" / f"author{source}").mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.txt").write_text(dialect(source, 900, number))
    table, words = (
        tmp_path / "table.tsv",
        ("--chunk", 300, "--model", "smoothed", "--depth", 2, "--per-class"),
    )
    result = run(
        "evaluate", tmp_path / "books", *words, "--predictions", table, "--figures", tmp_path / "figures"
    )
    assert [(row["class"], row["n"]) for row in result.records] == [("author0", "9"), ("author1", "9")]
    rows = [line.split("\t") for line in table.read_text().splitlines()[1:]]
    assert len({(row[0].partition(":")[0], row[3]) for row in rows}) == 6
    assert (tmp_path / "figures" / "roc.png").read_bytes().startswith(b"\x89PNG")
