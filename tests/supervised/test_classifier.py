import logging
import pickle

import numpy as np
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, cross_val_predict

from ctxtree import (
    CTW,
    ContextTreeKernel,
    Dataset,
    InputError,
    SequenceClassifier,
    SequenceRegressor,
    SequenceSet,
    TreeOverlapKernel,
    load,
    save,
)
from ctxtree.data.settling import fit_alphabet
from ctxtree.data.splits import make_folds
from ctxtree.kernel.gram import Gram
from ctxtree.training.solvers import kernels
from ctxtree.training.solvers.ridge import fit_ridge

KINDS = {
    "dna": (list("ACGT"), "".join),
    "protein": (list("ACDEFGHIKLMNPQRSTVWY"), "".join),
    "text": (list("abcdefghijklmnopqrstuvwxyzAB.     "), "".join),
    "events": (["open", "edit", "save", "undo", "close"], list),
}


def planted(kind, sizes, seed=0):
    """Each class has its own motif, twice over, among random symbols."""
    symbols, join = KINDS[kind]
    motifs = np.random.default_rng(99).choice(symbols, (len(sizes), 10)).tolist()
    random, y = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)

    def noise():
        return random.choice(symbols, random.integers(5, 20)).tolist()

    return [join(noise() + motifs[label] + noise() + motifs[label] + noise()) for label in y], y


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", ["auto", "linear", "svm", "generative"])
def test_it_learns_every_kind_of_data(kind, method, tmp_path):
    (X, y), (new, truth) = planted(kind, [12, 12, 12]), planted(kind, [6, 6, 6], seed=1)
    names = np.array(["007", "NA", "b"])
    # With the slides' epsilon a kernel sees little beyond composition, and these classes differ in motifs.
    kernel = ContextTreeKernel(epsilon=0.9, start="pad") if method == "svm" else None
    fitted = SequenceClassifier(method=method, kernel=kernel).fit(X, names[y])
    probabilities = fitted.predict_proba(new)
    assert fitted.score(new, names[truth]) > 0.9
    assert fitted.calibrated_
    assert fitted.cv_score_ > 0.9
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert np.array_equal(fitted.decision_function(new).argmax(axis=1), probabilities.argmax(axis=1))
    assert fitted.predict_proba(new[3:4]) == pytest.approx(probabilities[3:4], abs=1e-8)
    save(fitted, tmp_path / "model")
    for copy in load(tmp_path / "model"), pickle.loads(pickle.dumps(fitted)):
        assert np.array_equal(copy.predict_proba(new), probabilities)
        assert np.array_equal(copy.classes_, names)


@pytest.mark.parametrize("method", ["auto", "svm"])
def test_crowded_cosines_and_a_rare_class(method):
    (X, y), (new, truth) = planted("dna", [150, 8]), planted("dna", [20, 20], seed=1)
    fitted = SequenceClassifier(method=method, kernel=ContextTreeKernel(sigma=0.01, epsilon=0.9)).fit(X, y)
    scores = fitted.decision_function(new)
    assert fitted.kernel_(X).min() > 0.999
    assert np.array_equal(scores > 0, fitted.predict(new) == 1)
    assert roc_auc_score(truth, scores) > 0.99
    assert fitted.score(new, truth) > 0.85


def test_it_finds_the_recipe_that_the_data_needs_and_can_be_pinned(caplog):
    random = np.random.default_rng(0)
    X = ["".join(random.choice(list("ACGT"), 30)) for _ in range(120)]
    y = [x[17] in "AC" for x in X]
    with caplog.at_level(logging.INFO, "ctxtree"):
        fitted = SequenceClassifier().fit(X, y)
    assert (fitted.recipe_, fitted.both_strands_) == ("columns", False)
    assert "Recipe: columns; cross-validated accuracy" in caplog.text
    assert fitted.cv_results_["columns on one strand"] > fitted.cv_results_["motifs"] + 0.15
    pinned = SequenceClassifier(recipe="columns").fit(X, y)
    assert np.array_equal(pinned.predict_proba([*X, "ACGT"]), fitted.predict_proba([*X, "ACGT"]))


@pytest.mark.parametrize("method", ["auto", "svm", "generative"])
def test_one_example_of_each_class(method, caplog):
    fitted = SequenceClassifier(method=method).fit(
        ["ACACACACAC", SequenceSet(["GGTGGT", "GGTG"])], ["a", "b"]
    )
    assert fitted.predict(["CACACA", "TGGTGG"]).tolist() == ["a", "b"]
    assert (fitted.calibrated_, fitted.cv_score_) == (False, None)
    assert "Could not calibrate" in caplog.text


@pytest.mark.parametrize("method", ["auto", "svm"])
def test_identical_sequences_give_even_odds(method):
    fitted = SequenceClassifier(method=method).fit(["ACGTACGT"] * 8, [0, 1] * 4)
    assert fitted.predict_proba(["ACGTACGT"]) == pytest.approx(0.5, abs=0.15)


def test_it_moves_to_landmarks_by_itself(monkeypatch, caplog):
    monkeypatch.setattr(kernels, "MOST_EXACT", 50)
    with caplog.at_level(logging.INFO, "ctxtree"):
        fitted = SequenceClassifier(kernel=TreeOverlapKernel(depth=9, prior=0.01)).fit(
            *planted("dna", [40, 40])
        )
    assert "Nystroem" in caplog.text
    assert fitted.score(*planted("dna", [10, 10], seed=1)) == 1


def test_the_svm_is_that_of_the_slides_and_can_be_pinned():
    X, y = planted("protein", [10, 10])
    fitted = SequenceClassifier(method="svm").fit(X, y)
    given = SequenceClassifier(method="svm", kernel=ContextTreeKernel(start="pad")).fit(X, y)
    pinned = SequenceClassifier(recipe=fitted.recipe_).fit(X, y)
    assert fitted.kernel_.get_params() == ContextTreeKernel(start="pad", end=False).get_params()
    assert np.array_equal(fitted.predict_proba(X), given.predict_proba(X))
    assert np.array_equal(fitted.predict_proba(X), pinned.predict_proba(X))


def test_it_works_in_a_grid_search():
    X, y = planted("dna", [10, 10])
    classifier = SequenceClassifier(model=CTW())
    assert is_classifier(classifier)
    with pytest.raises(NotFittedError):
        classifier.predict(X)
    assert GridSearchCV(classifier, {"model__depth": [0, 4]}, cv=2).fit(X, y).best_score_ > 0.9
    assert classifier.model.get_params() == CTW().get_params()


@pytest.mark.parametrize(
    ("setting", "X", "y", "message"),
    [
        ({}, [], [], "X is empty"),
        ({}, ["ACGT", "GGCC"], ["a", "a"], "only one class, 'a'"),
        ({}, ["ACGT", "GGCC"], ["a"], "2 sequences, but the labels have the shape"),
        ({}, ["ACGT", "GGCC"], ["a", None], r"X\[1\] has no label"),
        ({}, ["ACGT", "GGCC"], [1, "1"], "all strings or all whole numbers"),
        ({}, ["ACGT", "GGCC"], [0.5, 1.5], "SequenceRegressor"),
        ({}, Dataset(ids=["a", "blank"], sequences=["ACGT", "NN"]), [0, 1], "record 'blank' has no position"),
        ({"start": "skip", "recipe": "motifs"}, ["ACGT" * 5, "GGCC"], [0, 1], r"X\[1\] has no position"),
        ({"method": "forest"}, ["ACGT", "GGCC"], [0, 1], "method must be"),
        ({"recipe": "style"}, ["ACGT", "GGCC"], [0, 1], "'motifs', 'composition'"),
        ({"C": -1}, ["ACGT", "GGCC"], [0, 1], "C, unless 'auto', must be"),
        ({"kernel": "rbf"}, ["ACGT", "GGCC"], [0, 1], "a ctxtree kernel"),
        ({"method": "svm", "model": CTW()}, ["ACGT", "GGCC"], [0, 1], "choose one"),
    ],
)
def test_bad_input_is_named(setting, X, y, message):
    with pytest.raises(InputError, match=message):
        SequenceClassifier(**setting).fit(X, y)


def test_folds_keep_groups_whole_and_every_class_in_training():
    random = np.random.default_rng(0)
    groups = np.concatenate([random.integers(0, 20, 100), [20, 20]])
    classes = np.where(groups == 20, 3, groups % 3)
    folds = make_folds(classes, groups, 5, random)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(100))
    for train, test in folds:
        assert not set(groups[train]) & set(groups[test])
        assert set(classes[train]) == {0, 1, 2, 3}


def test_held_out_scores_equal_refitting():
    random = np.random.default_rng(0)
    features, targets, groups = random.normal(size=(600, 5)), random.normal(size=(600, 2)), np.arange(600) % 7
    duals, intercepts, held_out = fit_ridge(features @ features.T, targets, 0.3, groups)
    peer = Ridge(alpha=0.3)
    assert features @ features.T @ duals + intercepts == pytest.approx(
        peer.fit(features, targets).predict(features)
    )
    assert held_out == pytest.approx(
        cross_val_predict(peer, features, targets, groups=groups, cv=LeaveOneGroupOut())
    )


def test_a_machine_keeps_only_its_support_and_scores_as_the_matrix_does():
    random = np.random.default_rng(0)
    items = fit_alphabet(planted("dna", [200, 200])[0])
    gram = Gram(ContextTreeKernel(), items, random, 1)
    duals = random.normal(size=(400, 2)) * (random.random((400, 1)) < 0.1)
    machine = gram.scorer(duals, np.array([1.0, 2.0]))
    assert np.diag(gram.matrix) == pytest.approx(1)
    assert len(machine.support) < 250
    assert machine.scores(items) == pytest.approx(gram.matrix @ duals + [1, 2], abs=1e-8)


def test_regression(tmp_path):
    random = np.random.default_rng(0)
    X = ["".join(random.choice(list("ACGT"), random.integers(50, 60))) for _ in range(200)]
    y = np.array([1000 + 50 * x.count("CG") / len(x) for x in X])
    fitted = SequenceRegressor().fit(X[:150], y[:150])
    assert is_regressor(fitted)
    assert fitted.score(X[150:], y[150:]) > 0.8
    assert fitted.cv_score_ == pytest.approx(fitted.score(X[150:], y[150:]), abs=0.1)
    save(fitted, tmp_path / "model")
    assert np.array_equal(load(tmp_path / "model").predict(X), fitted.predict(X))
    assert clone(fitted).fit(X[:1], [3.0]).predict(X[:2]) == pytest.approx(3)
    with pytest.raises(InputError, match=r"X\[1\] has the value inf"):
        fitted.fit(X[:2], [1, np.inf])
