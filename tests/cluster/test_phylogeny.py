import io

import numpy as np
import pytest
import skbio
from Bio import Phylo
from reference.evolution import along_a_tree, evolved, random_dna
from reference.vectors import reverse_complement
from scipy.spatial.distance import pdist, squareform

from ctxtree import SequenceClustering
from ctxtree.cluster.joining import joined, midpoint_rooted
from ctxtree.cluster.phylogeny import phylogeny
from ctxtree.io.writing.newick import newick_text
from ctxtree.report.dendrogram import tree_figure


def names(n):
    return [f"s{at}" for at in range(n)]


def paths_of(text, n):
    return skbio.TreeNode.read(io.StringIO(text)).tip_tip_distances().filter(names(n)).data


def tree_of(items, metric="divergence", alphabet="dna", **settings):
    clustering = SequenceClustering(
        n_clusters=2, metric=metric, linkage="average", alphabet=alphabet, n_jobs=1
    )
    return phylogeny(clustering.fit(items), "average", **settings)


def supports_of(tree, n):
    read = Phylo.read(io.StringIO(tree.newick(names(n))), "newick")
    return [clade.confidence for clade in read.get_nonterminals()[1:]]


@pytest.fixture(scope="module")
def circles():
    """Each is cut open at its own place, and some are on the other strand."""
    rng = np.random.default_rng(0)
    leaves, paths = along_a_tree(10, 6000, rng)
    cuts = rng.integers(5000, size=10)
    leaves = [leaf[at:] + leaf[:at] for leaf, at in zip(leaves, cuts, strict=True)]
    leaves[::3] = map(reverse_complement, leaves[::3])
    return leaves, paths


@pytest.mark.parametrize("n", [3, 4, 25])
def test_joining_gives_back_a_tree_from_its_paths_rooted_at_the_midpoint(n):
    paths = along_a_tree(n, 10, np.random.default_rng(n))[1]
    tree = midpoint_rooted(joined(paths))
    for rooted in (True, False):
        assert paths_of(newick_text(*tree, names(n), rooted=rooted), n) == pytest.approx(paths)
    assert tree.heights()[-1] == pytest.approx(paths.max() / 2)


def test_joining_finds_the_splits_that_scikit_bio_does_and_no_negative_branch():
    distances = squareform(pdist(np.random.default_rng(0).random((40, 3))) ** 2)
    tree = midpoint_rooted(joined(distances))
    own = skbio.TreeNode.read(io.StringIO(newick_text(*tree, names(40), rooted=False)))
    assert own.compare_rfd(skbio.tree.nj(skbio.DistanceMatrix(distances, names(40)))) == 0
    assert tree.lengths.min() == 0


def test_branches_are_substitutions_and_have_supports_that_biopython_reads(circles):
    leaves, paths = circles
    tree = tree_of(leaves, neighbour_joining=True)
    assert paths_of(tree.newick(names(10)), 10) == pytest.approx(paths, rel=0.15)
    assert supports_of(tree, 10) == [100] * 7
    assert supports_of(tree_of(leaves, neighbour_joining=True, replicates=0), 10) == [None] * 7


def test_homologous_sites_are_drawn_together():
    """A short branch between long ones is lost in the noise if each pair draws its own sites."""
    rng = np.random.default_rng(1)
    root = random_dna(8000, rng)
    inner = evolved(root, 0.002, rng)
    near = [evolved(parent, 0.001, rng) for parent in (root, inner, inner)]
    far = evolved(root, 0.1, rng)
    leaves = [leaf[at:] + leaf[:at] for leaf, at in zip([*near, far], [0, 1000, 3000, 6000], strict=True)]
    assert supports_of(tree_of(leaves, neighbour_joining=True), 4)[0] >= 98


@pytest.mark.parametrize("neighbour_joining", [False, True])
@pytest.mark.parametrize("metric", ["divergence", "alignment", "kernel"])
def test_a_star_has_weak_supports_that_the_seed_fixes(metric, neighbour_joining):
    rng = np.random.default_rng(2)
    root = random_dna(1000, rng)
    leaves = [evolved(root, 0.05, rng) for _ in range(8)]
    one, other = (tree_of(leaves, metric, neighbour_joining=neighbour_joining, replicates=20) for _ in "12")
    assert one.newick(names(8)) == other.newick(names(8))
    assert 5 < np.mean(supports_of(one, 8)) < 75


@pytest.mark.parametrize("neighbour_joining", [False, True])
def test_branches_among_copies_have_no_support(neighbour_joining):
    copies = [random_dna(1000, np.random.default_rng(0))] * 5
    tree = tree_of(copies, neighbour_joining=neighbour_joining)
    assert set(supports_of(tree, 5)) == {0}
    tree_figure(tree, np.zeros(5, int), names(5), None)


@pytest.mark.parametrize("neighbour_joining", [False, True])
def test_the_figure_is_the_written_tree(circles, neighbour_joining):
    tree = tree_of(circles[0], neighbour_joining=neighbour_joining)
    read = Phylo.read(io.StringIO(tree.newick(names(10))), "newick")
    axes = tree_figure(tree, np.zeros(10, int), names(10), None).axes[0]
    assert [text.get_text() for text in axes.get_yticklabels()] == [
        leaf.name for leaf in read.get_terminals()
    ]
    drawn = sum(np.abs(np.diff(line[:, 0])).sum() for line in axes.collections[0].get_segments())
    assert drawn == pytest.approx(read.total_branch_length())
    assert axes.get_xlabel().startswith("substitutions a site")
    assert sorted(int(text.get_text()) for text in axes.texts) == sorted(
        share for share in supports_of(tree, 10) if share >= 50
    )


@pytest.mark.parametrize("kind", ["dna", "protein"])
def test_aligned_items_keep_their_supports_when_trimmed_or_reversed(kind):
    leaves, _ = along_a_tree(8, 400, np.random.default_rng(0), 0.03, 0.05)
    leaves = [leaf[at * 13 % 60 :] for at, leaf in enumerate(leaves)]
    leaves[1] = leaves[1][:100] + "NN--" + leaves[1][102:]
    if kind == "dna":
        leaves[::2] = map(reverse_complement, leaves[::2])
    else:
        leaves = [leaf.translate(str.maketrans("ACGTN", "LEKFX")) for leaf in leaves]
    assert (
        min(supports_of(tree_of(leaves, "alignment", kind, neighbour_joining=True, replicates=20), 8)) >= 90
    )
