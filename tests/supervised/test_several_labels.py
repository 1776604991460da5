import pickle

import numpy as np
import pytest
from reference.tagged import NAMES, as_sets, tagged
from scipy import sparse
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.utils import get_tags

from ctxtree import Dataset, InputError, SequenceClassifier, load, save

X, Y = tagged(90)
NEW, TRUTH = tagged(40, seed=1)


def quick():
    return SequenceClassifier(recipe="topics", n_jobs=1)


@pytest.fixture(scope="module")
def fitted():
    return quick().fit(X, Y)


def test_answers_have_a_column_for_each_label(fitted):
    given = fitted.predict(NEW)
    assert f1_score(TRUTH, given, average="micro") > 0.95
    assert not given.any(axis=1).all()
    assert fitted.classes_.tolist() == [0, 1, 2]
    assert (given == (fitted.decision_function(NEW) >= 0)).all()
    assert fitted.predict_proba(NEW) == pytest.approx(1 / (1 + np.exp(-fitted.predict_log_odds(NEW))))
    assert get_tags(fitted).classifier_tags.multi_label


def test_every_form_of_labels_gives_the_same_fit(fitted, tmp_path):
    pandas = pytest.importorskip("pandas")
    lists = [sorted(labels) for labels in as_sets(Y)]
    for y, classes in [
        (sparse.csr_matrix(Y), [0, 1, 2]),
        (Y.astype(bool).tolist(), [0, 1, 2]),
        (pandas.DataFrame(Y), [0, 1, 2]),
        (pandas.DataFrame(Y, columns=NAMES), NAMES),
        (as_sets(Y), NAMES),
        (pandas.Series(lists, index=range(5, 95)), NAMES),
    ]:
        save(quick().fit(X, y), tmp_path / "model")
        other = pickle.loads(pickle.dumps(load(tmp_path / "model")))
        assert other.classes_.tolist() == classes
        assert (other.predict_proba(NEW) == fitted.predict_proba(NEW)).all()
        assert other.score(X, y) == fitted.score(X, Y)


def test_the_score_is_that_of_scikit_learn(fitted):
    _, noisy = tagged(40, seed=1, noise=0.1)
    weights = np.arange(40)
    expected = accuracy_score(noisy, fitted.predict(NEW), sample_weight=weights)
    assert fitted.score(NEW, noisy, weights) == pytest.approx(expected)
    assert quick().fit(X, as_sets(Y)).score(NEW, [{"snow"}] * 40) == 0


def test_model_selection():
    grid = {"end": [False, True]}
    assert GridSearchCV(quick(), grid, scoring="f1_micro", cv=2).fit(X, Y).best_score_ > 0.8
    data = Dataset(list(map(str, range(len(X)))), X, as_sets(Y))
    assert GridSearchCV(quick(), grid, cv=2).fit(data, data.labels).classes_.tolist() == NAMES
    assert cross_val_score(quick(), X, Y, scoring="roc_auc", cv=2).min() > 0.9
    assert cross_val_predict(quick(), X, Y, method="predict_proba", cv=2).shape == Y.shape


def test_a_label_that_no_item_or_every_item_has():
    wider = np.column_stack([Y, np.zeros(len(Y)), np.ones(len(Y))])
    given = SequenceClassifier(n_jobs=1).fit(X, wider).predict(NEW)
    assert given[:, 3:].tolist() == [[0, 1]] * len(NEW)


def test_one_column_is_an_ordinary_label():
    for column in Y[:, :1], sparse.csr_array(Y[:, :1]):
        assert quick().fit(X, column).predict(NEW).shape == (len(NEW),)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([[0, 2], [1, 0], [1, 1]], "matrix of 0 and 1"),
        ([[0, np.nan], [1, 0], [1, 1]], "matrix of 0 and 1"),
        ([[0, 1], [1, 0]], "3 sequences, but 2 rows"),
        ([{"a", "b"}, None, {"a"}], r"y\[1\] is None"),
        ([{"a"}, {1}, {"a"}], "all strings"),
        ([set(), set(), set()], "nothing to learn"),
        ([{"a"}, set(), {"a"}], "only one label"),
    ],
)
def test_refusals(y, message):
    with pytest.raises(InputError, match=message):
        quick().fit(X[:3], y)


def test_joined_labels_draw_a_warning(caplog):
    quick().fit(X[:6], ["a", "b", "a,b"] * 2)
    assert "look like several joined by ','" in caplog.text
