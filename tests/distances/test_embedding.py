import logging
import pickle

import numpy as np
import pytest
from scipy.cluster.hierarchy import is_valid_linkage
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import ctxtree
from ctxtree import ContextTreeKernel, InputError, SequenceClustering, SequenceEmbedding
from ctxtree._support import limits
from ctxtree.cli import main
from ctxtree.cluster import approximate
from ctxtree.distances.kernel_scorer import Gram
from ctxtree.supervised import training
from ctxtree.supervised.solvers import landmarks
from ctxtree.tiles import runner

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


def test_fitting_on_landmarks_is_weighted_ridge_regression(families, monkeypatch):
    monkeypatch.setattr(landmarks, "_PENALTIES", [0.3])
    monkeypatch.setattr(runner, "_BAND_CELLS", 1)
    (X, family), random = families(400), np.random.default_rng(0)
    items, _ = KERNEL.encode(X)
    targets, weights = 1e6 + family[:, None] + random.normal(size=(400, 2)), random.random(400)
    weights /= weights.mean()
    scorer, rows, scores = landmarks.fit_on_landmarks(
        KERNEL, items, targets, weights, classify=False, random=random, n_landmarks=10
    )
    gram = Gram(KERNEL, scorer.support, random, 1)
    values, vectors = np.linalg.eigh(gram.matrix)
    points = gram.scorer(vectors[:, 1:] / np.sqrt(values[1:]), np.zeros(9)).scores(items)
    rest = np.setdiff1d(range(400), rows)
    partial = Ridge(0.3).fit(points[rest], targets[rest], weights[rest])
    np.testing.assert_allclose(scores, partial.predict(points[rows]), rtol=0, atol=1e-6)
    whole = Ridge(0.3).fit(points, targets, weights)
    np.testing.assert_allclose(scorer.scores(items), whole.predict(points), rtol=0, atol=1e-6)


def test_rare_classes_and_groups_are_respected(families):
    X, family = families(300)
    classes, groups = np.where(np.arange(300) < 6, 2, family % 2), np.arange(300) // 3
    items, _ = KERNEL.encode(X)
    signs = 2 * np.eye(3)[classes] - 1
    scorer, rows, _ = landmarks.fit_on_landmarks(
        KERNEL, items, signs, np.ones(300), classify=True, random=np.random.default_rng(0), groups=groups
    )
    assert set(classes[rows]) == set(np.delete(classes, rows)) == {0, 1, 2}
    assert not set(groups[rows]) & set(np.delete(groups, rows))
    assert (scorer.scores(items).argmax(axis=1) == classes).mean() > 0.9


def test_the_classifier_moves_to_landmarks_and_says_so(families, monkeypatch, caplog):
    monkeypatch.setattr(training, "MOST_EXACT", 50)
    monkeypatch.setattr(landmarks, "_MOST_LANDMARKS", 30)
    (X, y), (test, truth) = families(150), families(60, seed=1)
    with caplog.at_level(logging.INFO, "ctxtree"):
        classifier = ctxtree.SequenceClassifier(method="svm", kernel=KERNEL).fit(X, y)
    assert "Nystroem" in caplog.text
    assert classifier.score(test, truth) > 0.9


@pytest.fixture
def no_room(monkeypatch):
    for module in approximate, limits:
        monkeypatch.setattr(module, "free_memory", lambda: 10**8)
    for name, value in {"_BYTES_A_PAIR": 10**4, "_LANDMARKS": 40, "_COLUMNS": 10, "_POOLS": 30}.items():
        monkeypatch.setattr(approximate, name, value)


@pytest.mark.parametrize("settings", [{}, {"n_clusters": 3}, {"n_clusters": 3, "kernel": KERNEL}])
def test_clustering_moves_to_the_embedding_and_says_so(families, no_room, caplog, tmp_path, settings):
    X, family = families(150, length=150)
    clustering = SequenceClustering(**settings).fit(X)
    assert "Nystroem embedding" in caplog.text
    assert clustering.distances_ is None
    assert is_valid_linkage(clustering.linkage_, throw=True)
    assert adjusted_rand_score(family, clustering.labels_) > 0.9
    ctxtree.save(clustering, tmp_path / "model")
    assert np.array_equal(ctxtree.load(tmp_path / "model").labels_, clustering.labels_)


def test_the_cluster_command_without_a_matrix(families, no_room, write_fasta, tmp_path, capsys):
    path = write_fasta("x.fa", families(150)[0])
    assert main(["cluster", path, "-k", "3", "--newick", tmp_path / "tree"]) == 0
    assert (tmp_path / "tree").read_text().count(",") == 149
    assert main(["cluster", path, "--threshold", "1"]) == 1
    assert "no threshold" in capsys.readouterr().err


def test_many_copies_of_one_item_are_one_cluster(no_room):
    assert SequenceClustering().fit(["ACGTACGT"] * 150).n_clusters_ == 1
