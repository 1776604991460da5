"""Greedy clusters from shortlists are those from the whole matrix."""

import numpy as np
import pytest
from reference.alignment import greedy_centroids, joined, mutated, random_sequence, reverse_complement

from ctxtree import Dataset, read
from ctxtree.cluster.centroids import centroid_clusters, nearest_centroids
from ctxtree.cluster.representatives import abundances
from ctxtree.data.alphabet import Alphabet
from ctxtree.data.kinds import KINDS
from ctxtree.distances.alignment import AlignmentMetric
from ctxtree.errors import InputError
from ctxtree.tiles.runner import matrix

DNA = Alphabet("dna", KINDS["dna"].symbols)
GENE = random_sequence(np.random.default_rng(0), "ACGT", 100)


def changed(places):
    return "".join("ACGT"[base == "A"] if at in places else base for at, base in enumerate(GENE))


@pytest.mark.parametrize(
    ("kind", "threshold", "word_length"),
    [("dna", 0.03, 8), ("dna", 0.15, 8), ("protein", 0.1, 5), ("protein", 0.4, 5)],
)
def test_against_the_whole_matrix(kind, threshold, word_length):
    random = np.random.default_rng(1)
    alphabet = Alphabet(kind, KINDS[kind].symbols)
    letters = "".join(alphabet.known)
    root = random_sequence(random, letters, 140)
    parents = [mutated(random, root, letters, min(3 * threshold, 0.6)) for _ in range(40)]
    X = [mutated(random, parents[n % 40], letters, threshold / 2)[n % 23 :] for n in range(400)]
    if kind == "dna":
        X[::3] = map(reverse_complement, X[::3])
    X = list(dict.fromkeys(X))
    items = alphabet.encode(X)
    weights = random.random(len(items))
    whole = matrix(AlignmentMetric().measure(None, alphabet, 0), items, None, 1)
    rule = (whole, threshold, word_length, kind == "dna")
    expected = greedy_centroids(X, np.argsort(-weights).tolist(), *rule)
    for n_jobs in (1, 3):
        found = centroid_clusters(items, threshold, weights, n_jobs)
        assert found.centroids[found.labels].tolist() == expected
        assert (found.distances == whole[np.arange(len(items)), expected]).all()
        assert list(dict.fromkeys(found.labels)) == list(range(len(found.centroids)))
    labels, _ = nearest_centroids(items.take(found.centroids), items, threshold, 2)
    assert found.centroids[labels].tolist() == [joined(X, n, found.centroids, *rule) for n in range(len(X))]


def test_the_threshold_is_inclusive():
    items = DNA.encode([GENE, changed({20, 50, 80}), changed({10, 30, 60, 90})])
    assert centroid_clusters(items, 0.03).labels.tolist() == [0, 0, 1]
    assert centroid_clusters(DNA.encode([GENE, changed(range(5, 100, 10))]), 1 - 0.9).labels.tolist() == [
        0,
        0,
    ]


def test_the_commonest_is_first_or_else_the_longest():
    def centroids(X, weights=None):
        return centroid_clusters(DNA.encode(X), 0.03, weights).centroids.tolist()

    assert centroids([GENE[5:], GENE]) == [1]
    assert centroids([GENE, GENE[5:], GENE[5:]]) == [1]
    assert centroids([GENE, GENE[5:], GENE[5:]], np.array([3.0, 1, 1])) == [0]
    assert centroids([GENE, GENE[5:], GENE[5:]], np.array([3.0, 2, 2])) == [1]


def test_odd_items():
    assert centroid_clusters(DNA.encode(["A"]), 0).labels.tolist() == [0]
    X = ["A", GENE, "ac", "AC", GENE[:50] + "N" * 20 + GENE[70:]]
    assert centroid_clusters(DNA.encode(X), 0.03).labels.tolist() == [0, 1, 2, 2, 1]
    with pytest.raises(InputError, match=r"0\.03"):
        centroid_clusters(DNA.encode(X), 97)


def test_a_new_item_may_have_no_centroid():
    labels, distances = nearest_centroids(DNA.encode([GENE]), DNA.encode([changed({9}), GENE[::-1]]), 0.03)
    assert labels.tolist() == [0, -1]
    np.testing.assert_equal(distances, [0.01, np.nan])


def test_abundances(tmp_path):
    def of(ids, **columns):
        found = abundances(Dataset(ids, ["A"] * len(ids), **columns))
        return None if found is None else found.tolist()

    assert of(["a;size=3;", "b size=40", "a;size=3#2"]) == [3, 40, 3]
    assert of(["a;size=3", "b;oversize=4"]) is None
    assert of(["a;size=3"], weights=[7.0]) == [7]
    path = tmp_path / "a.fasta"
    path.write_text(">a size=2\nAC\n>b x size=5\nGT\n")
    assert abundances(read(path), [str(path)]).tolist() == [2, 5]
    path.write_text(">a size=2\nAC\n>b\nGT\n")
    assert abundances(read(path), [str(path)]) is None
