import numpy as np
import pytest
from reference.evolution import aligned_distance, evolved, random_dna
from reference.vectors import reverse_complement

from ctxtree import SequenceClustering, SequenceSet, load, pairwise_distances, save
from ctxtree.data.sequences import gather
from ctxtree.distances import homology
from ctxtree.distances.probes import are_related


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def divergence(x, y):
    return pairwise_distances([x], [y], metric="divergence")[0, 0]


@pytest.mark.parametrize("distance", [0.005, 0.03, 0.1, 0.2, 0.3])
def test_a_gene_gets_the_distance_of_its_full_alignment(distance, rng):
    gene = random_dna(1500, rng)
    relative = evolved(gene, distance, rng, indels=0.1)
    assert divergence(gene, relative) == pytest.approx(aligned_distance(gene, relative), rel=0.04)


@pytest.mark.parametrize("distance", [0.03, 0.2, 0.4])
def test_strand_origin_unknown_bases_and_length_do_not_matter(distance, rng):
    circle = random_dna(16_000, rng)
    relative = evolved(circle, distance, rng)
    plain = divergence(circle, relative)
    assert plain == pytest.approx(distance, rel=0.1)
    assert divergence(relative, circle) == plain
    assert divergence(reverse_complement(circle).lower(), relative) == plain
    for changed in [
        relative[7000:] + relative[:7000],
        relative[:4000] + reverse_complement(relative[4000:9000]) + relative[9000:],
        relative[:3000] + "N" * 5000 + relative[8000:],
        relative[:5000] + random_dna(4000, rng) + relative[5000:],
        relative[2000:9000],
        SequenceSet([relative[9000:], reverse_complement(relative[:8000])]),
    ]:
        assert divergence(circle, changed) == pytest.approx(plain, rel=0.12)


@pytest.mark.parametrize(("length", "weak"), [(100, 0.5), (1000, 0.5), (1000, 0.8), (15_000, 0.8)])
def test_unrelated_pairs_get_the_most_even_with_one_tail(length, weak, rng):
    items = [random_dna(length, rng, weak) + "A" * (length // 50) for _ in range(8)]
    assert (pairwise_distances(items, metric="divergence") == 0.75 * (1 - np.eye(8))).all()


@pytest.mark.parametrize("distance", [0, 0.001, 0.02])
def test_near_pairs_need_few_seeds(distance, rng, monkeypatch):
    genome = random_dna(30_000, rng)
    relative = evolved(genome, distance, rng, indels=0.1)
    relative = reverse_complement(relative[9000:] + relative[:9000])
    tries = []
    align = homology._homology
    monkeypatch.setattr(homology, "_homology", lambda *given: tries.append(given[-1]) or align(*given))
    quick = divergence(genome, relative)
    assert tries == [True]
    monkeypatch.setattr(homology, "_NEAR_ALIGNED", 2)
    assert quick == pytest.approx(divergence(genome, relative), rel=0.02)


def test_repeats_and_tiny_items():
    for item in ["A" * 50_000, "ACG" * 9000, "ACGGTCATTGCA", "N" * 500 + "ACGGTCATTGCAAG-TC"]:
        assert divergence(item, item) == 0


def test_collections_are_related_if_most_items_have_a_relative(rng):
    strangers = [random_dna(1200, rng) for _ in range(30)]
    relatives = [reverse_complement(evolved(gene, 0.3, rng)) for gene in strangers]
    assert are_related(gather(strangers + relatives))
    assert not are_related(gather(strangers + relatives[:5]))
    assert not are_related(gather(strangers[:1]))


def test_a_saved_clustering_keeps_the_bases(rng, tmp_path):
    genes = [random_dna(1000, rng) for _ in range(2)]
    fitted = SequenceClustering(n_clusters=2, metric="divergence").fit(genes)
    save(fitted, tmp_path / "model")
    assert load(tmp_path / "model").predict([evolved(genes[1], 0.35, rng)]).tolist() == [1]
