import pickle

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import ctxtree
from ctxtree import ContextTreeKernel, InputError, SequenceEmbedding

KERNEL = ContextTreeKernel(depth=2, epsilon=0.9, start="pad")


def test_inner_products_are_nystroems_approximation(families):
    (X, _), (Y, _) = families(40), families(5, seed=1)
    embedding = SequenceEmbedding(kernel=KERNEL, n_landmarks=12, centre=False).fit(X)
    chosen = [X[i] for i in embedding.landmarks_]
    expected = KERNEL(Y, chosen) @ np.linalg.solve(KERNEL(chosen), KERNEL(chosen, X))
    np.testing.assert_allclose(embedding.transform(Y) @ embedding.transform(X).T, expected, atol=1e-8)


def test_a_small_collection_is_embedded_exactly_from_its_mean(families):
    X, _ = families(20)
    points = SequenceEmbedding(kernel=KERNEL).fit_transform(X + X[:2])
    centring = np.eye(22) - 1 / 22
    centred = centring @ KERNEL(X + X[:2]) @ centring
    lengths = np.sqrt(centred.diagonal())
    np.testing.assert_allclose(points @ points.T, centred / np.outer(lengths, lengths), atol=1e-6)
    assert (np.diff((points**2).sum(axis=0)) < 1e-9).all()


@pytest.mark.parametrize("X", [["ACGTACGT"], ["ACGTACGT"] * 4])
def test_items_that_do_not_differ_are_at_the_origin(X):
    assert not SequenceEmbedding().fit_transform(X).any()


def test_it_works_with_scikit_learn_and_model_files(families, tmp_path):
    X, y = families(60)
    pipeline = make_pipeline(SequenceEmbedding(kernel=KERNEL, n_landmarks=15), LogisticRegression())
    grid = GridSearchCV(pipeline, {"sequenceembedding__kernel__depth": [1, 2]}, cv=2).fit(X, y)
    assert grid.best_score_ > 0.9
    embedding = grid.best_estimator_[0]
    assert len(embedding.get_feature_names_out()) == 15
    ctxtree.save(embedding, tmp_path / "model")
    for copy in ctxtree.load(tmp_path / "model"), pickle.loads(pickle.dumps(embedding)):
        assert np.array_equal(copy.transform(X), embedding.transform(X))


@pytest.mark.parametrize(
    "settings", [{"n_components": 0}, {"n_components": 5, "n_landmarks": 4}, {"kernel": "rbf"}, {"centre": 2}]
)
def test_bad_settings_are_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        SequenceEmbedding(**settings).fit(["ACGTACGT"])


def test_an_embedding_that_is_not_centred_can_be_saved(families, tmp_path):
    X = families(20)[0]
    embedding = SequenceEmbedding(n_components=3, centre=False).fit(X)
    ctxtree.save(embedding, tmp_path / "model")
    assert np.array_equal(ctxtree.load(tmp_path / "model").transform(X), embedding.transform(X))
