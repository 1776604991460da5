"""The opening of the clustering page, for each kind of data."""

import re

import numpy as np
import pytest
from bs4 import BeautifulSoup

from ctxtree import Dataset, SequenceClustering, SequenceSet
from ctxtree.data.sequences import gather
from ctxtree.data.settling import fit_alphabet
from ctxtree.report import ClusteringReport, distances
from ctxtree.report.contents import Contents
from ctxtree.report.states import Courses


def page_of(X, fitted=None, **settings):
    fitted = fitted or SequenceClustering(**settings).fit(X)
    return BeautifulSoup(ClusteringReport(fitted, X, bootstrap=0).html(), "html.parser")


def texts(page, selector):
    return [" ".join(part.get_text().split()) for part in page.select(selector)]


def without_a_matrix(data, sizes):
    """A clustering into runs of these sizes, as if it had been made of neighbours."""
    fitted = SequenceClustering(n_clusters=2, metric="kernel").fit(data)
    fitted.labels_ = np.repeat(range(len(sizes)), sizes)
    fitted.n_clusters_ = len(sizes)
    fitted.representatives_ = np.cumsum(sizes) - 1
    fitted._distances = None
    return fitted


def reads(n_items, **columns):
    rng = np.random.default_rng(0)
    sequences = ["".join(rng.choice(list("ACGT"), 70)) for _ in range(n_items)]
    return Dataset([f"r{number}" for number in range(n_items)], sequences, **columns)


@pytest.mark.parametrize("encoded", [False, True])
def test_topics_open_with_whole_words_and_the_largest_comes_first(encoded):
    rng = np.random.default_rng(0)
    subjects = [["football", "<b>goalkeeper</b>"]] * 4 + [["government", "parliament"]] * 6
    filler = ["the", "quick", "brown", "fox", "jumps", "over", "lazy", "dogs"]
    X = [" ".join(rng.permutation(subject * 12 + filler * 2)) for subject in subjects]
    page = page_of(fit_alphabet(X) if encoded else X, n_clusters=2)
    assert texts(page, "h2")[:2] == ["The clusters", "Dendrogram"]
    assert texts(page, ".portrait h3") == ["Cluster 1", "Cluster 0"]
    assert set(texts(page.select(".portrait")[0], ".words bdi")[:2]) == {"government", "parliament"}
    for typical, excerpt in zip(texts(page, ".typical"), texts(page, ".excerpt"), strict=True):
        assert X[int(typical)].startswith(excerpt.replace("…", " "))
    assert not page.select(".portrait code, .excerpt b")


def test_event_logs_show_their_commonest_paths_by_weight():
    paths = [
        ["open case", "pay", "pay", "close"],
        ["open case", "pay", "close"],
        ["call", "refuse", "appeal"],
    ]
    data = Dataset(list("abcdef"), paths * 2, list("xxyxxy"), weights=[1, 3, 1, 1, 3, 1], end=True)
    page = page_of(data, without_a_matrix(data, [6]))
    assert texts(page, ".line")[:2] == [
        "60% take open case → pay → close",
        "20% take open case → pay ×2 → close",
    ]
    assert "x (4), y (2)" in texts(page, ".line")[3]
    assert "call → refuse → appeal" in texts(page_of(data, n_clusters=2, end=True), ".portrait code")


def test_life_courses_show_states_over_time():
    X = [["school"] * at + [later] * (12 - at) for at in (2, 3, 3, 4) for later in ("work", "college")]
    first = page_of(X, n_clusters=2).select(".portrait")[0]
    assert texts(first, "polygon title") == ["work", "school"]
    assert "work (75%), school (25%)" in texts(first, ".line")[0]
    assert re.fullmatch(r"school ×\d → work ×\d+", texts(first, ".excerpt")[0])


def test_courses_may_have_gaps_uneven_ends_and_many_states():
    courses = Courses.of(fit_alphabet([SequenceSet([["a", "a"], ["b"]]), ["b", "a"]]))
    assert courses.table.tolist() == [[0, 0, -1, 1], [1, 0, -1, -1]]
    assert courses.shares(np.arange(2), np.array([3.0, 1])).tolist() == [[0.75, 1, 0, 0], [0.25, 0, 0, 0.75]]
    many = Courses.of(fit_alphabet([[state] * (100 * state) for state in range(1, 21)]))
    assert [name for name, _ in many.states] == [*map(str, range(9, 21)), "other states"]
    assert (many.n_steps, many.table.shape, many.table[0, 0]) == (2000, (20, 500), 12)


def test_many_clusters_without_a_matrix_are_summed_up():
    sizes = [1] * 40 + [2] * 15 + [9]
    data = reads(sum(sizes))
    fitted = without_a_matrix(data, sizes)
    page = page_of(data, fitted)
    assert texts(page, "h2") == ["The largest clusters", "The other 44 clusters", "Sizes"]
    assert texts(page, ".typical")[0] == "r78"
    assert texts(page, ".excerpt")[0] == data[78][:60] + "…"
    assert texts(page, "#rest tr")[1:] == ["2 4 8 10%", "1 (singletons) 40 40 51%"]
    assert len(page.select("#listed tr")) == 1 + 4
    assert len(page.select("#members tr")) == 1 + 79
    assert list(ClusteringReport(fitted, data).figures()) == ["sizes"]


def test_singletons_have_portraits_only_for_their_weight():
    data = reads(40)
    fitted = without_a_matrix(data, [1] * 40)
    assert "Each sequence is a cluster of its own." in texts(page_of(data, fitted), "p")
    assert texts(page_of(reads(40, weights=list(range(1, 41))), fitted), ".typical")[:2] == ["r39", "r38"]


def test_a_sampled_map_keeps_small_clusters_and_names_its_dots_rightly(monkeypatch):
    monkeypatch.setattr(distances, "_MOST_MAPPED", 5)
    data = Dataset([f"r{number}" for number in range(41)], [*["ACGT" * 9] * 40, "GGC" * 12])
    tips = texts(page_of(data, n_clusters=2, metric="kernel"), ".tips title")
    assert (len(tips), tips[-1]) == (5, "r40 (cluster 1)")


def test_the_page_draws_the_tree_that_is_written():
    data = reads(8)
    fitted = SequenceClustering(n_clusters=2, metric="kernel").fit(data)
    report = ClusteringReport(fitted, data, bootstrap=4, neighbour_joining=True)
    newick = report.tree.newick(data.ids)
    axes = report.figures()["dendrogram"].axes[0]
    assert [name.get_text() for name in axes.get_yticklabels()] == re.findall(r"r\d", newick)
    written = {share for share in re.findall(r"\)(\d+)", newick) if int(share) >= 50}
    assert {text.get_text() for text in axes.texts} == written
    assert "Neighbour-joining tree" in report.html()


def test_a_book_is_quoted_from_a_sentence_in_its_middle():
    book = "CONTENTS " * 500 + "Then Mr. Quigley's five boxing wizards jumped. " * 600
    excerpt = Contents(gather([book]), fit_alphabet([book]).alphabet, "delta").excerpt(0)
    assert re.fullmatch("…Then Mr. Quigley.{150,220}…", excerpt)


def test_many_otus_are_weighed_by_their_headers_and_not_aligned_for_pictures(monkeypatch):
    monkeypatch.setattr("ctxtree.cluster.fitting._FEW_SYMBOLS", 0)
    monkeypatch.setattr("ctxtree.cluster.descriptions._QUICKLY_ALIGNED", 0)
    data = Dataset([f"r;size={size}" for size in (2, 7, 3)], reads(3).sequences, molecular=True)
    fitted = SequenceClustering(metric="alignment", threshold=0.03).fit(data)
    page = page_of(data, fitted)
    assert "weight 7" in texts(page, ".portrait header")[0]
    assert texts(page, "h2") == ["The clusters", "Sizes"]
    assert "dendrogram" in ClusteringReport(fitted, data, bootstrap=0, neighbour_joining=True).figures()
