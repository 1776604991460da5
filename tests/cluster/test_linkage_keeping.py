import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score

from ctxtree.cluster.cuts import cut
from ctxtree.cluster.linkage import LINKAGES, linkage_keeping, linkage_of

RANDOM = np.random.default_rng(0)
DISTANCES = squareform(pdist(RANDOM.normal(size=(40, 3))))
WEIGHTS = RANDOM.integers(1, 5, 40).astype(float)


@pytest.mark.parametrize("method", LINKAGES)
@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize("number", [1, 6, 40])
def test_a_cut_of_the_plain_dendrogram_gives_it_back(method, weights, number):
    plain = linkage_of(DISTANCES, method, weights)[0]
    kept = linkage_keeping(cut(plain, number), DISTANCES, method, weights)
    assert hierarchy.cophenet(kept) == pytest.approx(hierarchy.cophenet(plain))


@pytest.mark.parametrize("method", LINKAGES)
def test_any_partition_is_a_cut(method):
    labels = np.arange(40) % 7 * 2
    kept = linkage_keeping(labels, DISTANCES, method)
    assert hierarchy.is_valid_linkage(kept)
    assert hierarchy.is_monotonic(kept)
    assert adjusted_rand_score(labels, cut(kept, 7)) == 1
    assert adjusted_rand_score(labels, hierarchy.fcluster(kept, 7, "maxclust")) == 1


def test_one_item():
    assert linkage_keeping(np.zeros(1, int), np.zeros((1, 1)), "ward").shape == (0, 4)
