"""The rules that choose the number of clusters, on points whose groups are known."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import silhouette_samples

from ctxtree.cluster import cuts
from ctxtree.cluster.no_groups import has_groups


def tree_and_distances(points):
    return linkage(pdist(points), "ward"), squareform(pdist(points))


def test_the_fewest_clusters_within_a_standard_error_of_the_best_win():
    n_coarser = 0
    for gap in np.linspace(4, 9, 11):
        # Three groups, of which two are ever further apart.
        centres = np.array([[0, 0], [gap, 0], [20, 0]]).repeat(8, axis=0)
        tree, distances = tree_and_distances(centres + np.random.default_rng(0).normal(size=(24, 2)))
        widths = {k: silhouette_samples(distances, cuts.cut(tree, k), metric="precomputed") for k in (2, 3)}
        gain = widths[3] - widths[2]
        expected = 3 if gain.mean() > gain.std() / np.sqrt(24) else 2
        assert cuts.best_cut(tree, distances, None, np.random.default_rng(0)).n_clusters == expected
        if gain.mean() > 0 and expected == 2:
            n_coarser += 1
    assert 0 < n_coarser < 11  # or the best silhouette alone would have passed


def test_weak_groups_are_few_and_called_weak(monkeypatch):
    monkeypatch.setattr(cuts, "has_groups", lambda *_: True)
    tree, distances = tree_and_distances(np.random.default_rng(0).normal(size=(200, 6)))
    found = cuts.best_cut(tree, distances, None, np.random.default_rng(0))
    assert max(found.silhouettes, key=found.silhouettes.get) > 12 >= found.n_clusters
    assert "The groups are weak" in found.reason


def test_many_clear_groups_are_all_found():
    random = np.random.default_rng(0)
    points = 20 * np.eye(30).repeat(4, axis=0) + random.normal(size=(120, 30))
    assert cuts.best_cut(*tree_and_distances(points), None, random).n_clusters == 30


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("gap", "expected"), [(0, False), (3, True)])
def test_groups_that_overlap_are_told_from_none(seed, gap, expected):
    points = np.random.default_rng(seed).normal(size=(60, 10))
    points[np.arange(60), np.arange(60) % 4] += gap
    assert has_groups(squareform(pdist(points)), np.random.default_rng(0)) == expected


def test_a_merge_at_the_threshold_is_not_made():
    tree = linkage(pdist([[0], [1], [3]]), "single")
    assert [cuts.clusters_below(tree, height) for height in (1, 1.5, 2, 2.5)] == [3, 2, 2, 1]


@pytest.mark.parametrize("seed", range(3))
def test_a_few_close_pairs_among_noise_are_no_groups(seed):
    random = np.random.default_rng(seed)
    points = random.normal(size=(60, 50))
    points[:3] = points[3:6] + 0.1 * random.normal(size=(3, 50))
    assert not has_groups(squareform(pdist(points)), np.random.default_rng(0))


def chosen_for(points):
    return cuts.best_cut(*tree_and_distances(points), None, np.random.default_rng(0))


@pytest.mark.parametrize("seed", range(3))
def test_copies_on_a_continuum_get_a_handful(seed):
    found = chosen_for(np.round(1.5 * np.random.default_rng(seed).normal(size=(600, 2))))
    assert max(found.silhouettes, key=found.silhouettes.get) > 40
    assert 3 <= found.n_clusters <= 12


@pytest.mark.parametrize("share_changed", [0, 0.03, 0.3])
def test_groups_made_mostly_of_copies_are_all_found(share_changed):
    random = np.random.default_rng(0)
    points = random.normal(size=(30, 20)).repeat(10, axis=0)
    changed = random.random(300) < share_changed
    points[changed] += 0.1 * random.normal(size=(changed.sum(), 20))
    assert chosen_for(points).n_clusters == 30


def test_more_than_a_hundred_clear_groups_are_found():
    random = np.random.default_rng(0)
    points = random.normal(size=(150, 30)).repeat(4, axis=0) + 0.3 * random.normal(size=(600, 30))
    assert chosen_for(points).n_clusters == 150


def test_copies_are_never_parted():
    points = np.eye(3).repeat(10, axis=0) + 1e-9 * np.random.default_rng(0).normal(size=(30, 3))
    assert list(chosen_for(points).silhouettes) == [2, 3]
