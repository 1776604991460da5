import logging

import numpy as np
from sklearn.linear_model import Ridge

import ctxtree
from ctxtree import ContextTreeKernel
from ctxtree.kernel.gram import Gram
from ctxtree.tiles import runner
from ctxtree.training.problem import Problem
from ctxtree.training.solvers import kernels, landmarks

KERNEL = ContextTreeKernel(depth=2, epsilon=0.9, start="pad")


def test_fitting_on_landmarks_is_weighted_ridge_regression(families, monkeypatch):
    monkeypatch.setattr(runner, "_BAND_CELLS", 1)
    (X, family), random = families(400), np.random.default_rng(0)
    items, _ = KERNEL.encode(X)
    targets, weights = 1e6 + family + random.normal(size=400), random.random(400)
    weights /= weights.mean()
    monkeypatch.setattr(landmarks, "_MOST_LANDMARKS", 10)
    problem = Problem(items, np.zeros(400, int), np.arange(400), targets, 0, 1, weights)
    scorer, rows, scores = landmarks.fit_on_landmarks(problem, KERNEL, 0.3)
    gram = Gram(KERNEL, scorer.support, random, 1)
    values, vectors = np.linalg.eigh(gram.matrix)
    points = gram.scorer(vectors[:, 1:] / np.sqrt(values[1:]), np.zeros(9)).scores(items)
    rest = np.setdiff1d(range(400), rows)
    partial = Ridge(0.3).fit(points[rest], targets[rest], weights[rest])
    np.testing.assert_allclose(scores[:, 0], partial.predict(points[rows]), rtol=0, atol=1e-6)
    whole = Ridge(0.3).fit(points, targets, weights)
    np.testing.assert_allclose(scorer.scores(items)[:, 0], whole.predict(points), rtol=0, atol=1e-6)


def test_rare_classes_and_groups_are_respected(families):
    X, family = families(300)
    classes, groups = np.where(np.arange(300) < 6, 2, family % 2), np.arange(300) // 3
    items, _ = KERNEL.encode(X)
    scorer, rows, _ = landmarks.fit_on_landmarks(Problem(items, classes, groups, None, 0, 1), KERNEL)
    assert set(classes[rows]) == set(np.delete(classes, rows)) == {0, 1, 2}
    assert not set(groups[rows]) & set(np.delete(groups, rows))
    assert (scorer.scores(items).argmax(axis=1) == classes).mean() > 0.9


def test_the_classifier_moves_to_landmarks_and_says_so(families, monkeypatch, caplog):
    monkeypatch.setattr(kernels, "MOST_EXACT", 50)
    monkeypatch.setattr(landmarks, "_MOST_LANDMARKS", 30)
    (X, y), (test, truth) = families(150), families(60, seed=1)
    with caplog.at_level(logging.INFO, "ctxtree"):
        classifier = ctxtree.SequenceClassifier(method="svm", kernel=KERNEL).fit(X, y)
    assert "Nystroem" in caplog.text
    assert classifier.score(test, truth) > 0.9
