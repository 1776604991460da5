import math
import pickle

import numpy as np
import pytest
from reference.counting import windows
from reference.smoothing import kneser_ney
from scipy.cluster.hierarchy import linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist, squareform
from sklearn.base import clone
from sklearn.metrics import silhouette_score

import ctxtree
from ctxtree import (
    ContextTreeKernel,
    Dataset,
    InputError,
    SequenceClustering,
    SmoothedTree,
    pairwise_distances,
)
from ctxtree.cluster.cuts import best_cut, cut


def texts_from_sources(n_sources, n_each, length=400):
    rng, texts = np.random.default_rng(0), []
    sources = rng.dirichlet([0.5] * 5, (n_sources, 5)).cumsum(axis=2)
    for source in [*sources] * n_each:
        codes = [0]
        for uniform in rng.random(length):
            codes.append(int(source[codes[-1]].searchsorted(uniform)))
        texts.append("".join("vwxyz"[code] for code in codes))
    return texts


X, TRUTH = texts_from_sources(3, 4), [0, 1, 2] * 4


def test_the_centred_distance_follows_its_formula():
    texts = [text[: 30 + 5 * at] for at, text in enumerate(X)]
    pairs, n = [list(windows(text, 3, "pad")) for text in texts], len(texts)
    models = [kneser_ney(of_text, 5, 0.85) for of_text in pairs]
    means = np.array(
        [[np.mean([math.log(model(*pair)) for pair in of_text]) for of_text in pairs] for model in models]
    )
    off = ~np.eye(n, dtype=bool)
    S = (means + means.T) * off
    r = S.sum(axis=1) / (n - 2)
    T = S - r[:, None] - r + S.sum() / ((n - 1) * (n - 2))
    found = pairwise_distances(texts, metric="centred", model=SmoothedTree(depth=3, alphabet=list("vwxyz")))
    assert found**2 == pytest.approx((T[off].max() - T) * off, abs=1e-9)


def test_copies_are_at_distance_zero_and_move_nothing_else():
    rows = [*range(len(X)), 1, 1, 5]
    alone, with_copies = (pairwise_distances(texts, metric="centred") for texts in (X, [X[i] for i in rows]))
    assert with_copies == pytest.approx(alone[np.ix_(rows, rows)])


def test_kernel_metrics_are_functions_of_the_cosine():
    kernel = ContextTreeKernel(depth=2, alphabet=list("vwxyz"))
    cosines = kernel(X[:2], X[2:5])
    for metric, expected in (
        ("cosine", cosines),
        ("bits", -np.log2(cosines)),
        ("kernel", np.sqrt(2 - 2 * cosines)),
    ):
        assert pairwise_distances(X[:2], X[2:5], metric, kernel=kernel) == pytest.approx(expected)


def test_two_collections_share_a_learned_alphabet():
    left, right = ["a bad cab " * 9], ["xyz a zoo " * 9, "cab a bad " * 9]
    whole = pairwise_distances(left + right, metric="likelihood")
    assert pairwise_distances(left, right, metric="likelihood") == pytest.approx(whole[:1, 1:])


@pytest.mark.parametrize("metric", ["auto", "likelihood", "kernel", "bits"])
def test_sources_are_found(metric):
    clustering = SequenceClustering(n_clusters=3, metric=metric)
    assert clustering.fit_predict(X).tolist() == TRUTH
    distances = clustering.distances_
    assert np.array_equal(distances, distances.T)
    assert not distances.diagonal().any()
    assert np.array_equal(clone(clustering).set_params(n_jobs=1).fit(X).distances_, distances)


def test_the_number_of_clusters_is_chosen_and_explained():
    clustering = SequenceClustering().fit(X)
    assert clustering.labels_.tolist() == TRUTH
    assert clustering.selection_.startswith("3 clusters, the fewest of 2 to 11 whose mean silhouette")


def test_silhouettes_are_those_of_scikit_learn():
    condensed = pdist(np.random.default_rng(0).normal(size=(15, 2)))
    tree, distances = linkage(condensed, "ward"), squareform(condensed)
    expected = {k: silhouette_score(distances, cut(tree, k), metric="precomputed") for k in range(2, 15)}
    assert best_cut(tree, distances, None, np.random.default_rng(0))[2] == pytest.approx(expected)


@pytest.mark.parametrize("quantile", [0, 0.1, 0.3, 0.9])
def test_a_threshold_links_the_pairs_below_it(quantile):
    distances = SequenceClustering(threshold=0, metric="likelihood").fit(X).distances_
    threshold = np.quantile(squareform(distances), quantile, method="nearest")
    clustering = SequenceClustering(threshold=threshold, metric="likelihood").fit(X)
    assert clustering.labels_.tolist() == connected_components(distances < threshold)[1].tolist()


@pytest.mark.parametrize(
    ("texts", "n_clusters", "expected"),
    [
        (X[:1], None, [0]),
        (X[:2], None, [0, 1]),
        (X[:2], 1, [0, 0]),
        ([X[0], X[1], X[4]], 2, [0, 1, 1]),
        ([X[0], X[1], X[4]], None, [0, 1, 1]),
        (X[:1] * 9, None, [0] * 9),
        (X[:1] * 4, 4, [0, 1, 2, 3]),
        ([*X, X[1]], None, [*TRUTH, 1]),
    ],
)
def test_tiny_and_repeated_collections(texts, n_clusters, expected):
    assert SequenceClustering(n_clusters=n_clusters).fit_predict(texts).tolist() == expected


@pytest.mark.parametrize("texts", [X, X[:1]])
def test_copies_keep_the_result(texts, tmp_path):
    clustering = SequenceClustering(model=SmoothedTree(depth=2)).fit(texts)
    ctxtree.save(clustering, tmp_path / "model")
    for copy in (ctxtree.load(tmp_path / "model"), pickle.loads(pickle.dumps(clustering))):
        for name in ("labels_", "linkage_", "distances_", "n_clusters_", "selection_", "silhouettes_"):
            np.testing.assert_equal(getattr(copy, name), getattr(clustering, name))


@pytest.mark.parametrize(
    ("settings", "texts", "message"),
    [
        ({}, [], "X is empty"),
        ({}, "abc", "single string"),
        ({}, Dataset(["a", "b"], ["abc", ""]), "record 'b' has no position"),
        ({}, ["", ""], r"X\[0\].*has no position"),
        ({"n_clusters": 13}, X, "only 12 items"),
        ({"n_clusters": 0}, X, "n_clusters must be"),
        ({"n_clusters": 2, "threshold": 1}, X, "not both"),
        ({"threshold": math.nan}, X, "threshold must be"),
        ({"metric": "cosine"}, X, "metric must be one of"),
        ({"linkage": "centroid"}, X, "linkage must be one of"),
        ({"metric": "kernel", "model": SmoothedTree()}, X, "uses kernel="),
        ({"model": SmoothedTree(), "alphabet": "letters"}, X, "keeps its own alphabet"),
        ({"model": "smoothed"}, X, "must be a ctxtree model"),
    ],
)
def test_bad_input_is_named(settings, texts, message):
    with pytest.raises(InputError, match=message):
        SequenceClustering(**settings).fit(texts)
