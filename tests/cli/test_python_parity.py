"""Python can do all that the command line does."""

import numpy as np
import pytest

import ctxtree

CASES = [["a", "b"], ["a", "b", "a", "b"], ["b", "a"], ["b", "a", "b", "a", "a"], ["a", "a", "b"]]
READING = "--case-column", "case", "--event-column", "event"


@pytest.fixture
def log(write):
    return write(
        "log.csv", "case,event\n" + "".join(f"{n},{e}\n" for n, case in enumerate(CASES) for e in case)
    )


def test_kernels_model_the_end(run, log):
    matrix = np.array([row[1:] for row in run("matrix", log, *READING, "--metric", "kernel").rows[1:]], float)
    for end in (True, False):
        found = ctxtree.pairwise_distances(CASES, kernel=ctxtree.ContextTreeKernel(start="pad", end=end))
        assert np.allclose(found, matrix) == end


@pytest.mark.parametrize("metric", ["centred", "likelihood", "kernel"])
def test_clustering_models_the_end_and_writes_newick(run, log, tmp_path, metric):
    run("cluster", log, *READING, "--metric", metric, "--newick", tmp_path / "tree")
    for end in (True, False):
        found = ctxtree.SequenceClustering(metric=metric, end=end).fit(CASES).to_newick()
        assert (found == (tmp_path / "tree").read_text()) == end


def test_an_end_that_cannot_be_honoured_is_refused():
    ended, open_ended = ctxtree.TreeOverlapKernel(end=True), ctxtree.TreeOverlapKernel()
    assert (ended + ended).fit(CASES).alphabet_.end
    assert (
        ctxtree.SequenceClassifier(kernel=ended.set_params(start="pad"))
        .fit(CASES, list("xxyyx"))
        .alphabet_.end
    )
    for estimator in ended + open_ended, ctxtree.SequenceClustering(kernel=open_ended, end=True):
        with pytest.raises(ctxtree.InputError, match="end"):
            estimator.fit(CASES)


def test_only_the_short_one_of_two_records_with_one_id_is_left_out():
    data = ctxtree.Dataset(["a", "a", "b"], ["ACGTACGT", "", "GGGGCCCC"])
    assert ctxtree.without_short(ctxtree.pairwise_distances, data)[1].tolist() == [0, 2]


def test_a_table_of_groups_is_not_overwritten(run, write):
    groups = write("groups.tsv", "id\tgroup\na\t1\nb\t2\n")
    done = run("train", write("a.fa", ">a\nAC\n>b\nGT\n"), "--groups", groups, "-o", groups)
    assert (done.status, groups.read_text()[:2]) == (1, "id")
    assert "is an input too" in done.err
