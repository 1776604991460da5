import numpy as np
import pytest
from scipy.cluster.hierarchy import is_valid_linkage
from sklearn.metrics import adjusted_rand_score

import ctxtree
from ctxtree import ContextTreeKernel, SequenceClustering
from ctxtree._support import limits
from ctxtree.cli import main
from ctxtree.cluster import approximate

KERNEL = ContextTreeKernel(depth=2, epsilon=0.9, start="pad")


@pytest.fixture
def no_room(monkeypatch):
    monkeypatch.setattr(limits, "free_memory", lambda: 10**8)
    monkeypatch.setattr(approximate, "MOST_EXACT", 100)
    for name, value in {"_BYTES_A_PAIR": 10**4, "_LANDMARKS": 40, "_COLUMNS": 10, "_POOLS": 30}.items():
        monkeypatch.setattr(approximate, name, value)


@pytest.mark.parametrize("settings", [{}, {"n_clusters": 3}, {"n_clusters": 3, "kernel": KERNEL}])
def test_clustering_moves_to_the_embedding_and_says_so(families, no_room, caplog, tmp_path, settings):
    X, family = families(150, length=150)
    clustering = SequenceClustering(**settings).fit(X)
    assert "Nystroem embedding" in caplog.text
    assert clustering.distances_ is None
    assert list(ctxtree.report.ClusteringReport(clustering, X).figures()) == ["sizes"]
    assert is_valid_linkage(clustering.linkage_, throw=True)
    assert adjusted_rand_score(family, clustering.labels_) > 0.9
    ctxtree.save(clustering, tmp_path / "model")
    assert np.array_equal(ctxtree.load(tmp_path / "model").labels_, clustering.labels_)


def test_the_cluster_command_without_a_matrix(families, no_room, write_fasta, tmp_path, capsys):
    path = write_fasta("x.fa", families(150)[0])
    assert main(["cluster", path, "-k", "3", "--newick", tmp_path / "tree"]) == 0
    assert (tmp_path / "tree").read_text().count(",") == 149
    assert main(["cluster", path, "--metric", "likelihood", "--threshold", "1"]) == 1
    assert "no threshold" in capsys.readouterr().err


def test_many_copies_of_one_item_are_one_cluster(no_room):
    assert SequenceClustering().fit(["ACGTACGT"] * 150).n_clusters_ == 1
