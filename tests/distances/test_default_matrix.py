"""The plain matrix is right, and is the same for two collections and in a store."""

import numpy as np
import pytest

from ctxtree import SequenceClustering, pairwise_distances, store_distances
from ctxtree.distances import centred_tiles


def drawn(symbols, length, count, seed=0):
    return ["".join(row) for row in np.random.default_rng(seed).choice(list(symbols), (count, length))]


def other_strand(bases):
    return bases[::-1].translate(str.maketrans("ACGT", "TGCA"))


KINDS = {
    "DNA": drawn("ACGT", 20, 24),
    "proteins": drawn("ACDEFGHIKLMNPQRSTVWY", 60, 24),
    "words": drawn("aeioulmnrst", 4, 24),
    "short texts": [f"a{text}z" for text in drawn("aeioulmnrst  ", 200, 24)],
    "long texts": [f"a{text}z" for text in drawn("aeiost  ", 20_000, 6)],
}


@pytest.mark.parametrize("length", [12, 200, 3000])
def test_a_reverse_complement_is_the_same_sequence(length):
    X = drawn("ACGT", length, 18)
    distances = pairwise_distances([*X, other_strand(X[0]), other_strand(X[1])])
    assert distances[0, -2] == distances[1, -1] == 0
    assert distances[0, 1:-2].min() > 0.1


@pytest.mark.parametrize("kind", KINDS)
def test_strangers_are_far_apart(kind):
    distances = pairwise_distances(KINDS[kind])[np.triu_indices(len(KINDS[kind]), 1)]
    assert distances.min() > 0.2 * distances.max()


def test_a_few_short_words():
    distances = pairwise_distances(["kitten", "mitten", "sitting", "table", "zebra"])
    assert distances[0, 1] < distances[0, 2] < distances[3, 4]


@pytest.mark.parametrize("sampled", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_two_collections_and_a_store_have_the_values_of_one_matrix(kind, sampled, monkeypatch, tmp_path):
    if sampled:
        monkeypatch.setattr(centred_tiles, "MOST_CENTRED_EXACTLY", 10)
        monkeypatch.setattr(centred_tiles, "_N_REFERENCES", 8)
    X = [*KINDS[kind], KINDS[kind][0]]
    whole = pairwise_distances(X)
    assert whole[0, -1] == pytest.approx(0, abs=1e-6)
    assert pairwise_distances(X[:1], X[1:]) == pytest.approx(whole[:1, 1:], abs=1e-6)
    assert store_distances(X, tmp_path / "m.zarr").matrix[:] == pytest.approx(whole, abs=1e-6)


def test_tiles_give_the_centred_distance_of_the_whole_matrix(monkeypatch):
    X = KINDS["proteins"] + KINDS["proteins"][:2]
    plain = SequenceClustering(metric="centred", n_clusters=2).fit(X).distances_
    assert pairwise_distances(X, metric="centred") == pytest.approx(plain, abs=1e-6)
    monkeypatch.setattr(centred_tiles, "MOST_CENTRED_EXACTLY", 10)
    pairs = np.triu_indices(len(X) - 2, 1)
    assert np.corrcoef(pairwise_distances(X, metric="centred")[pairs] ** 2, plain[pairs] ** 2)[0, 1] > 0.98


def test_one_family_of_proteins_is_measured_by_identity():
    [ancestor] = drawn("ACDEFGHIKLMNPQRSTVY", 100, 1)
    X = [ancestor[:40] + "W" * n_changed + ancestor[40 + n_changed :] for n_changed in (0, 10, 30, 35)]
    assert pairwise_distances(X)[0] == pytest.approx([0, 0.1, 0.3, 0.35])
    assert SequenceClustering().fit(X).distances_[2, 3] == pytest.approx(0.05)
