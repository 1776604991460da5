from itertools import product

import numpy as np
import pytest
from reference.tagged import NAMES, as_sets, tagged
from sklearn import metrics
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline

from ctxtree import InputError, SequenceClassifier, evaluate

X, Y = tagged(90, noise=0.1)
NEW, TRUTH = tagged(50, seed=1, noise=0.1)


@pytest.fixture(scope="module")
def fitted():
    return SequenceClassifier(recipe="topics", n_jobs=1).fit(X, as_sets(Y))


def test_metrics_agree_with_scikit_learn(fitted):
    given, scores = fitted.predict(NEW), fitted.predict_proba(NEW)
    guesses = [np.tile(guess, (len(NEW), 1)) for guess in product([0, 1], repeat=3)]
    expected = {
        "micro_f1": metrics.f1_score(TRUTH, given, average="micro"),
        "macro_f1": metrics.f1_score(TRUTH, given, average="macro"),
        "micro_precision": metrics.precision_score(TRUTH, given, average="micro"),
        "micro_recall": metrics.recall_score(TRUTH, given, average="micro"),
        "subset_accuracy": metrics.accuracy_score(TRUTH, given),
        "roc_auc": metrics.roc_auc_score(TRUTH, scores),
        "average_precision": metrics.average_precision_score(TRUTH, scores),
        "guessing_micro_f1": max(metrics.f1_score(TRUTH, guess, average="micro") for guess in guesses),
    }
    for y in TRUTH, as_sets(TRUTH):
        result = evaluate(fitted, NEW, y)
        assert result.metrics == pytest.approx(expected)
        assert [row["class"] for row in result.per_class] == NAMES


def test_labels_are_matched_by_name(fitted, caplog):
    result = evaluate(fitted, NEW[:2], ["wind", "autumn"])
    assert result.classes == [*NAMES, "autumn"]
    assert result.truth.tolist() == [[0, 0, 1, 0], [0, 0, 0, 1]]
    assert "does not know" in caplog.text
    with pytest.raises(InputError, match="none of the classifier's"):
        evaluate(fitted, NEW[:1], [{"autumn"}])
    with pytest.raises(InputError, match="3 labels, but y has 2 columns"):
        evaluate(fitted, NEW, TRUTH[:, :2])


def test_a_classifier_of_one_label_is_refused():
    with pytest.raises(InputError, match="trained to give each one"):
        evaluate(SequenceClassifier(recipe="topics").fit(X, Y[:, 0]), NEW, [{0, 1}] * len(NEW))


@pytest.mark.parametrize(
    "classifier",
    [
        SequenceClassifier(recipe="topics", n_jobs=1),
        make_pipeline(CountVectorizer(), OneVsRestClassifier(LogisticRegression())),
    ],
)
def test_each_fold_is_trained_afresh(classifier):
    result = evaluate(classifier, X, as_sets(Y), folds=3)
    assert np.bincount(result.folds).tolist() == [30] * 3
    assert result.classes == NAMES
    assert result.metrics["micro_f1"] > result.metrics["guessing_micro_f1"]
