from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.cluster.hierarchy import dendrogram
from scipy.spatial.distance import pdist, squareform

from ctxtree import Dataset, InputError, SequenceClustering, SequenceSet
from ctxtree.cluster.bootstrap import resampled
from ctxtree.data.settling import fit_alphabet
from ctxtree.explanation.strings import markers
from ctxtree.report import ClusteringReport
from ctxtree.report.distances import coordinates


@pytest.fixture(scope="module")
def clustered(dialect):
    texts = [dialect(number % 2, 1500, number) for number in range(10)]
    data = Dataset([f"text {number}" for number in range(10)], texts)
    fitted = SequenceClustering(n_clusters=2).fit(data)
    return fitted, data, ClusteringReport(fitted, data, bootstrap=10)


def test_real_branches_have_support_and_chance_ones_less(clustered):
    fitted, _, report = clustered
    sizes = fitted.linkage_[:, 3]
    assert report.support[sizes >= 5].tolist() == [1, 1, 1]
    assert report.support[sizes < 5].mean() < 0.7


def test_leaves_are_in_scipys_order(clustered):
    fitted, data, report = clustered
    expected = dendrogram(fitted.linkage_, labels=data.ids, no_plot=True)["ivl"]
    for name in ("dendrogram", "heat_map"):
        assert [text.get_text() for text in report.figures()[name].axes[0].get_yticklabels()] == expected


def test_replicates_keep_lengths_and_draw_the_same_blocks():
    items = fit_alphabet([list(range(500)), list(range(500, 1000)), [], [7]])
    codes = resampled(items, np.random.default_rng(0)).codes
    assert (codes[500:1000] == codes[:500] + 500).all()
    assert 200 < len(set(codes[:500])) < 500
    assert (np.diff(codes[:500].reshape(10, 50)) == 1).all()
    assert codes[1000:].tolist() == [7]


def test_a_planted_motif_sets_its_group_apart(planted):
    items = fit_alphabet(planted.train)
    best = markers(items, np.arange(len(items)) % 2)[0][1][0]
    assert best == (planted.motif, 1, 0, pytest.approx(1000 / 60), 0)


def test_markers_pass_over_gaps_but_not_breaks_or_the_ends_of_sequences():
    items = fit_alphabet(["AC-G", "ACG", "ACNG", SequenceSet(["AC", "G"])], "dna")
    assert markers(items, np.array([0, 0, 1, 1]))[0][0][0][:3] == ("ACG", 1, 0)


def test_the_map_recovers_points_in_a_plane():
    distances = pdist(np.random.default_rng(0).random((12, 2)))
    assert pdist(coordinates(squareform(distances), 2, 0)[0]) == pytest.approx(distances)


@pytest.mark.parametrize("texts", [["abc"], ["abc", "abd"], ["abc"] * 4])
def test_the_smallest_and_flattest_collections(texts):
    page = ClusteringReport(SequenceClustering().fit(texts), texts, bootstrap=2).html()
    assert page.count("<circle") == len(texts)
    assert "nan%" not in page


def test_files(clustered, tmp_path):
    fitted, data, report = clustered
    assert all(path.read_bytes().startswith(b"%PDF") for path in report.save_figures(tmp_path, format="pdf"))
    assert all(
        ElementTree.parse(path).getroot().tag.endswith("svg")
        for path in report.save_figures(tmp_path, format="svg")
    )
    with pytest.raises(InputError, match="fitted to 10 sequences"):
        ClusteringReport(fitted, data[:3])


def test_the_command(planted, run, fasta, tmp_path):
    words = "cluster", fasta("in.fa", planted.test), "-k", 2, "--metric", "kernel", "--bootstrap", 3
    assert len(run(*words, "--report", tmp_path / "page.html").records) == 8
    assert "3 bootstrap replicates" in (tmp_path / "page.html").read_text("utf-8")
    assert "--report FILE" in run(*words).err
    assert "writes HTML" in run(*words, "--report", tmp_path / "page.png").err
