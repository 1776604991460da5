from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyRegressor

from ctxtree import Dataset, InputError, SequenceClassifier, SmoothedTree, evaluate, save
from ctxtree.evaluation.outcomes import Evaluation, by_rank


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


def test_folds_keep_the_classes_in_proportion_and_follow_the_seed():
    texts = [f"text {number}" for number in range(60)]
    labels = ["a"] * 55 + ["b"] * 5
    first, again, other = (evaluate(Memory(), texts, labels, random_state=seed).folds for seed in (0, 0, 1))
    assert np.bincount(first).tolist() == [12] * 5
    assert sorted(first[55:]) == [0, 1, 2, 3, 4]
    assert first.tolist() == again.tolist() != other.tolist()


def test_there_are_as_many_folds_as_the_largest_class_can_fill():
    assert evaluate(Memory(), list("pqrstu"), list("aaaabb")).description.startswith("4-fold")


def test_each_fold_is_trained_with_its_groups():
    seen = []

    class Grouped(Memory):
        def fit(self, X, y, groups=None):
            seen.append(dict(zip(X, groups, strict=True)))
            return super().fit(X, y)

    group_of = dict(zip("pqrstuvw", "11223344", strict=True))
    evaluate(Grouped(), list(group_of), list("aaaabbbb"), groups=list(group_of.values()))
    assert len(seen) == 2
    assert all(len(groups) == 4 and groups.items() <= group_of.items() for groups in seen)


def test_a_regressor_is_tested_on_groups_that_it_has_not_seen():
    result = evaluate(DummyRegressor(), list("pqrs"), [0, 0, 4, 4], groups=list("aabb"))
    assert result.predicted.tolist() == [4, 4, 0, 0]
    assert result.metrics == pytest.approx(
        {"r2": -3, "pearson": -1, "spearman": -1, "rmse": 4, "mae": 4, "constant_rmse": 2}
    )
    with pytest.raises(InputError, match="two distinct sequences, or groups"):
        evaluate(DummyRegressor(), list("pqrs"), [0, 0, 4, 4], groups=list("aaaa"))


def test_figures_of_two_classes_worked_by_hand():
    second = np.array([0.05, 0.05, 0.95, 0.35, 0.95])
    truth = np.array([0, 0, 0, 1, 1])
    result = Evaluation(
        list("pqrst"), ["a", "b"], truth, np.column_stack([1 - second, second]), truth * 0, ""
    )
    # Four items are 0.95 sure, and three of them right; one is 0.65 sure, and wrong.
    assert result.metrics["calibration_error"] == pytest.approx(0.8 * 0.2 + 0.2 * 0.65)
    assert result.metrics["average_precision"] == pytest.approx(
        metrics.average_precision_score(truth, second)
    )
    assert result.mistakes.tolist() == [2, 3]


def test_figures_by_rank_worked_by_hand():
    truth = [("a", "x"), ("a", "y"), ("b", "x"), ("b", "z"), ("b",)]
    rows = by_rank(truth, ["a;x", "a", "a;x", None, "b;z"], ";")
    figures = [(row["n"], row["given"], row["right"], row["accuracy"]) for row in rows]
    assert figures == [(5, 0.8, 0.75, 0.6), (4, 0.5, 0.5, 0.25)]
    assert [row["majority_accuracy"] for row in rows] == [0.6, 0.25]


def test_next_symbols_are_tested_after_the_shortest_prefix():
    model = SmoothedTree(depth=1).fit(["ababababab"])
    results = [evaluate(model, ["bbab"], shortest_prefix=length) for length in (0, 2)]
    assert [(result.n, result.metrics["accuracy"]) for result in results] == [(4, 0.5), (2, 1)]
    assert [result.metrics["majority_accuracy"] for result in results] == [0.75, 0.5]


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        ("classifier", "--seed 1"),
        ("classifier", "--groups label"),
        ("classifier", "--weights label"),
        ("classifier", "--lineage"),
        ("classifier", "--regress"),
        ("classifier", "--label-separator ,"),
        ("model", "--label-separator ,"),
        ("classifier", "--covariates time"),
        ("classifier", "--confidence 0.5"),
        ("classifier", "--shortest-prefix 0"),
        ("model", "--seed 1"),
        ("model", "--threads 1"),
        ("model", "--regress"),
        ("model", "--lineage"),
        ("model", "--label-field label"),
        ("model", "--skip-short"),
        ("model", "--per-class"),
        ("model", "--confidence 0"),
        ("model", "--covariates time"),
        (None, "--covariates time"),
        (None, "--confidence 0.5 --per-class --lineage"),
    ],
)
def test_the_command_refuses_options_that_would_have_no_effect(saved, words, dialects, run, write, tmp_path):
    inputs = [write("texts.csv", "text,label\nthe of,x/a\nand a,y/b\n")]
    if saved:
        save(dialects if saved == "classifier" else SmoothedTree(depth=1).fit(["the of"]), tmp_path / "saved")
        inputs.insert(0, tmp_path / "saved")
    assert f"{words.split()[0]} does not apply" in run("evaluate", *inputs, *words.split()).err
