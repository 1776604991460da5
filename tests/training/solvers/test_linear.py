import numpy as np
import pytest
from sklearn.linear_model import Ridge

from ctxtree.data.settling import fit_alphabet
from ctxtree.features.parts import Part
from ctxtree.training.problem import Problem
from ctxtree.training.solvers import descent, linear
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


def test_naive_bayes_follows_its_formula(families):
    X, family = families(30)
    problem = Problem(fit_alphabet(X), family, np.arange(30), None, 0, 1)
    tree = fit_bayes(problem, [Part(((1, 2, 3),), values="presence", norm="none")]).scorer
    has = tree.vectors.whole_matrix(problem.items, 1).toarray()
    chances = np.array([(has[family == own].sum(axis=0) + 0.002) / 10.02 for own in range(3)])
    assert tree.scores(problem.items) == pytest.approx(has @ np.log(chances).T, rel=1e-5)
