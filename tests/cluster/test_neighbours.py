"""Families from the graph of neighbours, and clusters around centroids."""

from itertools import combinations

import numpy as np
import pytest
from reference.vectors import reverse_complement
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import silhouette_score

import ctxtree
from ctxtree import Dataset, SequenceClustering, pairwise_distances
from ctxtree.cluster.cuts import cut
from ctxtree.cluster.graph.sparse_linkage import average_joins
from ctxtree.cluster.tight_groups import silhouettes_of_cuts

RESIDUES = "ACDEFGHIKLMNPQRSTVWY"


class Molecules:
    def __init__(self, symbols=RESIDUES, seed=0):
        self.symbols = list(symbols)
        self.random = np.random.default_rng(seed)

    def new(self, length):
        return "".join(self.random.choice(self.symbols, length))

    def changed(self, sequence, rate):
        others = list(self.new(len(sequence)))
        return "".join(np.where(self.random.random(len(sequence)) < rate, others, list(sequence)))

    def families(self, ancestors, sizes, rate):
        truth = np.arange(len(ancestors)).repeat(sizes).tolist()
        return [self.changed(ancestors[family], rate) for family in truth], truth


def fitted(X, **settings):
    clustering = SequenceClustering(n_jobs=1, **settings).fit(X)
    assert hierarchy.is_valid_linkage(clustering.linkage_)
    assert hierarchy.is_monotonic(clustering.linkage_)
    assert cut(clustering.linkage_, clustering.n_clusters_).tolist() == clustering.labels_.tolist()
    assert clustering.labels_[clustering.representatives_].tolist() == list(range(clustering.n_clusters_))
    return clustering


def small_families(count=12):
    make = Molecules()
    return make.families([make.new(120) for _ in range(count)], np.arange(count) % 4 + 1, 0.2)


def test_there_may_be_singletons_and_any_number_of_families():
    X, truth = small_families(130)
    assert fitted(X).labels_.tolist() == truth


@pytest.mark.parametrize("rate", [0.02, 0.3])
def test_a_shared_domain_does_not_chain_families(rate):
    make = Molecules()
    domains = [make.new(130) for _ in range(7)]
    ancestors = [domains[at] + domains[at + 1] for at in range(6)] + [domains[0], domains[3]]
    X, truth = make.families(ancestors, 6, rate)
    assert fitted(X).labels_.tolist() == truth


def test_a_fusion_does_not_join_its_parts():
    make = Molecules()
    X, truth = make.families([make.new(150), make.new(150)], 5, 0.1)
    assert fitted([*X, X[0] + X[-1]]).labels_[:-1].tolist() == truth


def test_fragments_go_with_their_family():
    make = Molecules()
    ancestors = [make.new(300) for _ in range(4)]
    X, truth = make.families(ancestors, 6, 0.15)
    for family, ancestor in enumerate(ancestors):
        X += [make.changed(ancestor, 0.15)[span] for span in (slice(100), slice(110), slice(170, 260))]
        truth += [family] * 3
    assert fitted(X).labels_.tolist() == truth


@pytest.mark.parametrize("most_searched", [10**9, 0])
def test_clumps_of_near_copies_stay_one_family(monkeypatch, most_searched):
    monkeypatch.setattr("ctxtree.cluster.graph.neighbours._MOST_SEARCHED", most_searched)
    make = Molecules()
    branches, family_of = make.families([make.new(100) for _ in range(3)], [3, 2, 1], 0.25)
    X, branch_of = make.families(branches, 40, 0.03)
    assert fitted(X).labels_.tolist() == [family_of[branch] for branch in branch_of]


def test_a_family_that_holds_nearly_all_stays_whole():
    make = Molecules()
    X, truth = make.families([make.new(100) for _ in range(5)], [120, 2, 2, 2, 2], 0.05)
    assert fitted(X).labels_.tolist() == fitted(X, n_clusters=5).labels_.tolist() == truth


def test_large_families_that_are_only_remotely_related_stay_apart():
    make = Molecules()
    ancestors, _ = make.families([make.new(400)], 2, 0.5)
    X, truth = make.families(ancestors, 11, 0.1)
    assert fitted(X).labels_.tolist() == truth
    assert fitted(X[:4] + X[-4:] + [make.new(100)]).labels_.tolist() == [0] * 8 + [1]


def test_a_superfamily_is_split_though_its_lists_fill_up():
    make = Molecules()
    ancestors, _ = make.families([make.new(400)], 2, 0.5)
    X, truth = make.families([*ancestors, make.new(100), make.new(100)], [12, 12, 2, 2], 0.1)
    assert fitted(X).labels_.tolist() == truth


def test_near_copies_of_texts_may_form_any_number_of_groups():
    make = Molecules("abcdefghijklmnopqrstuvwxyz     ")
    texts = [make.new(100) for _ in range(320)]
    X = [text + make.new(8) for text in texts for _ in range(2)]
    truth = [at // 2 for at in range(640)]
    assert fitted(X + X[:5]).labels_.tolist() == truth + truth[:5]


def test_gene_families_are_found_on_either_strand():
    make = Molecules("ACGT")
    X, truth = make.families([make.new(300) for _ in range(110)], 3, 0.08)
    X[::2] = map(reverse_complement, X[::2])
    assert fitted(X).labels_.tolist() == truth


def test_tight_groups_within_one_family_are_the_clusters():
    make = Molecules("ACGT")
    species, _ = make.families([make.new(250)], 40, 0.1)
    X, truth = make.families(species, 4, 0.015)
    assert fitted(X).labels_.tolist() == truth


def test_a_few_branches_of_one_family_are_left_to_the_matrix():
    make = Molecules()
    branches, _ = make.families([make.new(150)], 3, 0.2)
    X, truth = make.families(branches, 5, 0.03)
    clustering = fitted(X)
    assert (clustering.metric_, clustering.labels_.tolist()) == ("alignment", truth)
    assert clustering.silhouettes_


def test_many_unrelated_proteins_are_singletons(monkeypatch):
    monkeypatch.setattr("ctxtree.cluster.graph.grouping._MOST_FOR_A_MATRIX", 10)
    monkeypatch.setattr("ctxtree.cluster.graph.forests._MOST_LINKED", 10)
    make = Molecules()
    clustering = fitted([make.new(100) for _ in range(40)])
    assert clustering.selection_ == "40 clusters, since no sequence is related to another"


@pytest.mark.parametrize("number", [5, 12, 17])
def test_families_are_joined_or_split_to_the_number_asked_for(number):
    X, truth = small_families()
    labels = fitted(X, n_clusters=number).labels_
    assert labels.max() + 1 == number
    assert len(set(zip(labels, truth, strict=True))) == max(number, 12)


@pytest.mark.parametrize("settings", [{}, {"threshold": 0.45}])
def test_the_result_places_new_items_and_survives_a_file(settings, tmp_path):
    X, truth = small_families()
    X += X[:3]
    truth += truth[:3]
    clustering = fitted(X, **settings)
    ctxtree.save(clustering, tmp_path / "model")
    make = Molecules(seed=1)
    new = [make.changed(sequence, 0.1) for sequence in X]
    for copy in (clustering, ctxtree.load(tmp_path / "model")):
        assert copy.labels_.tolist() == truth
        assert copy.predict(X + new).tolist() == truth * 2
        assert 0 <= copy.predict(["WWWWCCCC"])[0] < 12
        assert copy.representatives_.tolist() == clustering.representatives_.tolist()
        assert copy.distances_ == pytest.approx(pairwise_distances(X, metric=copy.metric_))
        assert copy.to_newick().count(",") == len(X) - 1


def chain_of_amplicons():
    """Each differs from the next at 2% of its bases."""
    X = [Molecules("ACGT").new(200)]
    for step in range(4):
        bases = list(X[-1])
        for at in range(20 + 5 * step, 180, 40):
            bases[at] = "A" if bases[at] != "A" else "C"
        X.append("".join(bases))
    return X


@pytest.mark.parametrize("few_symbols", [10**9, 0])
def test_a_threshold_gathers_amplicons_around_the_commonest(monkeypatch, few_symbols):
    monkeypatch.setattr("ctxtree.cluster.fitting._FEW_SYMBOLS", few_symbols)
    ids = [f"{name};size={size}" for name, size in zip("abcde", [1, 9, 1, 2, 5], strict=True)]
    clustering = fitted(Dataset(ids, chain_of_amplicons(), molecular=True), threshold=0.03)
    assert clustering.labels_.tolist() == [0, 0, 0, 1, 1]
    assert clustering.representatives_.tolist() == [1, 4]


def test_the_command_writes_representatives(run, write, tmp_path):
    sizes = [1, 9, 1, 2, 5]
    records = [f">s{at} size={sizes[at]}\n{bases}\n" for at, bases in enumerate(chain_of_amplicons())]
    path = tmp_path / "otus.fasta"
    done = run("cluster", write("x.fasta", "".join(records)), "--threshold", 0.03, "--representatives", path)
    assert [row["cluster"] for row in done.records] == list("00011")
    assert path.read_text() == records[1] + records[4]


def test_a_threshold_on_another_metric_does_not_chain():
    X = chain_of_amplicons()
    threshold = pairwise_distances(X, metric="kernel").diagonal(1).max() * 1.01
    assert fitted(X, threshold=threshold, metric="kernel", linkage="single").n_clusters_ == 1
    assert fitted(X, threshold=threshold, metric="kernel").n_clusters_ > 1


@pytest.mark.parametrize("share", [1, 0.2])
def test_average_linkage_on_a_graph_is_scipys_with_no_edge_as_nothing_in_common(share):
    random = np.random.default_rng(0)
    ones, others = np.array(list(combinations(range(30), 2))).T
    similarities = random.random(len(ones)) * (random.random(len(ones)) < share)
    kept = similarities > 0
    expected = 1 - hierarchy.linkage(1 - similarities, "average")[:, 2]
    for sizes in [np.ones(30), None][: 2 if share == 1 else 1]:
        joins = average_joins(ones[kept], others[kept], similarities[kept], sizes)
        assert [join.similarity for join in joins] == pytest.approx(expected[expected > 1e-12])


def test_silhouettes_of_cuts_are_those_of_the_heights():
    tree = hierarchy.linkage(pdist(np.random.default_rng(0).normal(size=(25, 2))), "average")
    heights = squareform(hierarchy.cophenet(tree))
    expected = [silhouette_score(heights, cut(tree, k), metric="precomputed") for k in range(24, 1, -1)]
    assert silhouettes_of_cuts(tree)[:-1] == pytest.approx(expected)
