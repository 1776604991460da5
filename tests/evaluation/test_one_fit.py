"""By default, `evaluate` gives the score of `fit`."""

import logging

import numpy as np
import pytest
from reference.tagged import as_sets, tagged

from ctxtree import InputError, SequenceClassifier, SequenceRegressor, evaluate

X, Y = tagged(80, noise=0.15)


@pytest.mark.parametrize("groups", [None, np.arange(80) // 4])
@pytest.mark.parametrize(
    ("kind", "y", "metric"),
    [
        (SequenceClassifier, Y[:, 0], "accuracy"),
        (SequenceClassifier, as_sets(Y), "micro_f1"),
        (SequenceRegressor, Y @ [1.0, 0.5, 0.2], "r2"),
    ],
)
def test_the_score_and_the_notes_are_those_of_a_fit(kind, y, metric, groups, caplog):
    caplog.set_level(logging.INFO, "ctxtree")
    fitted = kind(n_jobs=1).fit(X, y, groups)
    notes = caplog.messages
    caplog.clear()
    result = evaluate(kind(n_jobs=1), X, y, groups=groups)
    assert result.metrics[metric] == pytest.approx(fitted.cv_score_, abs=1e-12)
    assert 0 < fitted.cv_score_ < 1
    assert caplog.messages == notes
    guessing = result.metrics.get("guessing_micro_f1", result.metrics.get("majority_accuracy", 0))
    assert f"guessing gives {guessing:.3f}" in caplog.text


@pytest.mark.parametrize(
    ("kind", "y", "groups", "message"),
    [
        (SequenceClassifier, list("aaaa"), None, "two classes are needed"),
        (SequenceClassifier, list("aabb"), list("ppqq"), "only one group"),
        (SequenceClassifier, list("abcd"), None, "only one sequence"),
        (SequenceClassifier, [{"a"}, {"a", "b"}] * 2, list("pppp"), "two distinct sequences"),
        (SequenceRegressor, [1, 2, 3, 4], list("pppp"), "two distinct sequences"),
    ],
)
def test_nothing_to_cross_validate_is_refused_without_the_notes_of_a_fit(kind, y, groups, message, caplog):
    caplog.set_level(logging.INFO, "ctxtree")
    with pytest.raises(InputError, match=message):
        evaluate(kind(), X[:4], y, groups=groups)
    assert "Recipe" not in caplog.text
    assert "calibrate" not in caplog.text


def test_a_fit_that_is_not_used_leaves_no_notes(caplog):
    caplog.set_level(logging.INFO, "ctxtree")
    texts, labels = X[:2] * 2, list("abab")
    evaluate(SequenceClassifier(), texts, labels, folds=5)
    notes = caplog.messages
    caplog.clear()
    evaluate(SequenceClassifier(), texts, labels)
    assert caplog.messages == notes
