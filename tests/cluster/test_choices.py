"""What clustering decides for itself, and what it does with weights and new items."""

import numpy as np
import pytest
from reference.vectors import reverse_complement
from scipy.spatial.distance import pdist, squareform

from ctxtree import Dataset, SequenceClustering, pairwise_distances
from ctxtree.cluster.cuts import cut
from ctxtree.cluster.linkage import linkage_of
from ctxtree.report import ClusteringReport


@pytest.mark.parametrize("symbols", ["ACGT", "ACDEFGHIKLMNPQRSTVWY"])
@pytest.mark.parametrize("count", [15, 120])
def test_noise_is_one_cluster(symbols, count):
    random = np.random.default_rng(0)
    fitted = SequenceClustering().fit(
        ["".join(random.choice(list(symbols), random.integers(60, 300))) for _ in range(count)]
    )
    assert fitted.selection_.startswith("1 cluster, since")


def test_the_strand_of_related_sequences_does_not_matter():
    random, family = np.random.default_rng(0), np.arange(30) % 3
    codes = np.where(random.random((30, 200)) < 0.03, 0, random.integers(4, size=(3, 200))[family])
    X = ["".join(row) for row in np.array(list("ACGT"))[codes]]
    fitted = SequenceClustering().fit([reverse_complement(x) if at > 14 else x for at, x in enumerate(X)])
    assert fitted.labels_.tolist() == fitted.predict(X).tolist() == family.tolist()
    assert fitted.distances_ == pytest.approx(pairwise_distances(X, metric="auto"), abs=1e-6)


@pytest.mark.parametrize("method", ["ward", "average"])
def test_a_weight_is_so_many_copies(method):
    random = np.random.default_rng(0)
    points, weights = random.normal(size=(25, 3)), random.integers(1, 5, 25)
    found = linkage_of(squareform(pdist(points)), method, weights.astype(float))[0]
    expected = linkage_of(squareform(pdist(points.repeat(weights, axis=0))), method)[0]
    assert found[:, 2] == pytest.approx(expected[-24:, 2])
    assert cut(found, 5).repeat(weights).tolist() == cut(expected, 5).tolist()


@pytest.mark.parametrize("metric", ["auto", "centred", "kernel", "likelihood"])
@pytest.mark.parametrize("most", [2000, 10])
def test_new_items_are_placed(families, metric, most, monkeypatch):
    monkeypatch.setattr("ctxtree.cluster.placing._MOST_MEMBERS", most)
    (X, _), (new, family) = families(24, length=200), families(9, length=200, seed=1)
    fitted = SequenceClustering(n_clusters=3, metric=metric).fit(X)
    assert fitted.predict(new + X).tolist() == [*family, *fitted.labels_]
    assert fitted.predict(new[1:2]) == [1]


def test_life_courses_get_state_distributions():
    X = [["school"] * at + [later] * (12 - at) for at in range(1, 5) for later in ("work", "college")]
    data = Dataset(list("abcdefgh"), X, list("xyxyxyxy"), weights=[3, 1, 1, 1, 1, 1, 1, 1])
    figure = ClusteringReport(SequenceClustering(n_clusters=2).fit(data), data, bootstrap=0).figures()[
        "states"
    ]
    assert [axes.get_title() for axes in figure.axes] == ["cluster 0 (4)", "cluster 1 (4)"]
    school = figure.axes[0].collections[1].get_paths()[0]
    assert school.contains_point((2, 0.49))
    assert not school.contains_point((2, 0.51))
