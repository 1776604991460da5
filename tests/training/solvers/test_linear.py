from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

from ctxtree.data.settling import fit_alphabet
from ctxtree.features.parts import Part
from ctxtree.training.problem import Problem
from ctxtree.training.solvers import descent, hinge, linear
from ctxtree.training.solvers.bayes import fit_bayes


@pytest.mark.parametrize("solver", ["exact", "descent", "streamed"])
@pytest.mark.parametrize("regress", [False, True])
def test_each_solver_gives_ridge_regression(families, monkeypatch, solver, regress):
    X, family = families(90)
    items, random = fit_alphabet(X), np.random.default_rng(0)
    values, weights = 1000 + 50 * (family + random.normal(size=90)), random.uniform(0.5, 2, 90)
    problem = Problem(
        items, family * (not regress), np.arange(90), values if regress else None, 0, 1, weights
    )
    monkeypatch.setattr(descent, "_TOLERANCE", 1e-10)
    monkeypatch.setattr(linear, "_MOST_BY_PRODUCTS", 1000 * (solver == "exact"))
    monkeypatch.setattr(linear, "_MOST_ENTRIES", 10**9 * (solver != "streamed"))
    tree = linear.fit_linear(problem, [Part(((1, 2, 3),))], [0.5]).scorer
    matrix = tree.vectors.whole_matrix(items, 1).toarray().astype(float)
    spread = np.trace(np.cov(matrix.T, aweights=weights, bias=True))
    peer = Ridge(alpha=0.5 * spread).fit(matrix, problem.targets, problem.shares).predict(matrix)
    assert tree.scores(items) == pytest.approx(peer.reshape(90, -1), abs=2e-3 * problem.targets.std())


@pytest.mark.parametrize("most_by_products", [0, 1000])
def test_the_hinge_is_that_of_a_linear_svm(families, monkeypatch, most_by_products):
    X, family = families(120, 4)
    problem = Problem(fit_alphabet(X), family, np.arange(120), None, 0, 1)
    monkeypatch.setattr(linear, "_MOST_BY_PRODUCTS", most_by_products)
    monkeypatch.setattr(hinge, "TOLERANCE", 1e-12)
    monkeypatch.setattr(hinge, "_MOST_PASSES", 300)
    monkeypatch.setattr(descent, "_MOST_PASSES", 300)
    tree = linear.fit_linear(problem, [Part(((1, 2),))], [0.5], hinge=True).scorer
    matrix = tree.vectors.whole_matrix(problem.items, 1).toarray().astype(float)
    spread = np.trace(np.cov(matrix.T, bias=True))
    centred = matrix - matrix.mean(axis=0)
    peer = LinearSVC(C=1 / spread, intercept_scaling=100, tol=1e-8, dual=False).fit(centred, family)
    # Ours holds the intercept a little towards the mean target, where the peer's is nearly free.
    assert tree.scores(problem.items) == pytest.approx(peer.decision_function(centred), abs=0.05)
    assert tree.scores(problem.items).min() < -1.2


@pytest.mark.parametrize(("most_by_products", "most_fits"), [(0, 3), (0, 128), (1000, 128)])
def test_held_out_scores_are_those_of_a_fit_without_the_fold(
    families, monkeypatch, most_by_products, most_fits
):
    X, family = families(150)
    problem = Problem(fit_alphabet(X), family, np.arange(150), None, 0, 1)
    monkeypatch.setattr(linear, "_MOST_BY_PRODUCTS", most_by_products)
    monkeypatch.setattr(descent, "_MOST_FITS", most_fits)

    def accuracy(labelled):
        asked, scores, _ = linear.fit_linear(labelled, [Part(((1, 2, 3, 4, 5),))], [0.1], hinge=True).held_out
        assert sorted(asked) == list(range(150))
        return np.mean(scores.argmax(axis=1) == labelled.classes[asked])

    assert accuracy(problem) > 0.95
    # These vectors can fit any labels, so a fold that had seen its items would be far above chance.
    shuffled = (np.random.default_rng(seed).permutation(family) for seed in range(10))
    at_random = [accuracy(replace(problem, classes=classes)) for classes in shuffled]
    assert np.mean(at_random) == pytest.approx(1 / 3, abs=0.05)


def test_naive_bayes_follows_its_formula(families):
    X, family = families(30)
    problem = Problem(fit_alphabet(X), family, np.arange(30), None, 0, 1)
    tree = fit_bayes(problem, [Part(((1, 2, 3),), values="presence", norm="none")]).scorer
    has = tree.vectors.whole_matrix(problem.items, 1).toarray()
    chances = np.array([(has[family == own].sum(axis=0) + 0.002) / 10.02 for own in range(3)])
    assert tree.scores(problem.items) == pytest.approx(has @ np.log(chances).T, rel=1e-5)


def test_one_pass_and_a_second_look_come_close_to_the_exact_fit(monkeypatch):
    random = np.random.default_rng(0)
    X = ["".join(random.choice(list("ACGT"), 40)) for _ in range(1500)]
    values = np.array([text.count("ACG") for text in X]) + random.normal(size=len(X))
    problem = Problem(fit_alphabet(X), np.zeros(len(X), int), np.arange(len(X)), values, 0, 1)

    def scores():
        return linear.fit_linear(problem, [Part(((1, 2, 3, 4),))], [2.0]).scorer.scores(problem.items)

    exact = scores()
    monkeypatch.setattr(linear, "_MOST_BY_PRODUCTS", 0)
    monkeypatch.setattr(descent, "_PASS_ENTRIES", 1)
    error = np.std(scores() - exact) / exact.std()
    monkeypatch.setattr(descent, "_SHARE_MET_AGAIN", 0.001)
    assert error < 0.2
    assert error < 0.8 * np.std(scores() - exact) / exact.std()
