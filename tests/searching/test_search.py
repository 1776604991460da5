import io
import sys
from functools import partial

import numpy as np
import pytest

from ctxtree import ContextTreeKernel, InputError, SequenceSet, pairwise_distances, read
from ctxtree.cli import main
from ctxtree.io import reader
from ctxtree.searching import search as searching
from ctxtree.searching.search import search

TEXTS = ["the cat sat on the mat", "le chat est là", "a cat and a hat", "žluťoučký kůň", "that mat is flat"]


@pytest.fixture
def small_batches(monkeypatch):
    batches = partial(reader.read_batches, batch_symbols=200)
    monkeypatch.setattr("ctxtree.read_batches", batches)
    monkeypatch.setattr(searching, "read_batches", batches)


def assert_ranks_as(found, full, sign=1):
    best = np.sort(sign * full, axis=1)[:, : found.values.shape[1]]
    np.testing.assert_allclose(sign * found.values, best, atol=1e-9)
    np.testing.assert_allclose(np.take_along_axis(full, found.indices, 1), found.values, atol=1e-9)


def table(capsys):
    return [line.split("\t") for line in capsys.readouterr().out.splitlines()]


@pytest.mark.parametrize("metric", ["kernel", "bits", "cosine", "likelihood"])
def test_a_streamed_search_matches_the_full_matrix(families, write_fasta, small_batches, metric):
    queries, database = families(4, seed=1)[0], families(15)[0]
    found = search(queries, write_fasta("db.fa", database), 4, metric=metric, reading={"label_field": "half"})
    assert_ranks_as(found, pairwise_distances(queries, database, metric), -1 if metric == "cosine" else 1)
    assert found.ids.tolist() == [[f"s{i}" for i in row] for row in found.indices]
    assert found.labels.tolist() == [[str(i % 2) for i in row] for row in found.indices]


def test_a_collection_of_many_blocks(families):
    queries, database = families(170, seed=1)[0], [*families(400)[0], SequenceSet(["ACGTAC", "GGATCC"])]
    found = search(queries, database, top=7, metric="kernel")
    assert found.ids is None
    assert_ranks_as(found, pairwise_distances(queries, database, "kernel"))


def test_a_small_database_is_returned_whole(families):
    assert search(families(2, seed=1)[0], families(3)[0], top=10**12, metric="kernel").indices.shape == (2, 3)


def test_a_fitted_kernel_keeps_its_alphabet():
    kernel = ContextTreeKernel(depth=1).fit(TEXTS[:1])
    found = search(["a chat"], TEXTS, kernel=kernel)
    assert_ranks_as(found, pairwise_distances(["a chat"], TEXTS, kernel=kernel))


@pytest.mark.parametrize("alphabet", ["auto", "words"])
@pytest.mark.parametrize("piped", [False, True])
def test_an_alphabet_is_learned_from_the_whole_database(
    tmp_path, small_batches, monkeypatch, capsys, piped, alphabet
):
    (tmp_path / "q").write_text("the flat cat\n")
    (tmp_path / "db").write_text("\n".join(TEXTS), encoding="utf-8")
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO("\n".join(TEXTS).encode())))
    )
    database = "-" if piped else tmp_path / "db"
    options = "--format", "lines", "--alphabet", alphabet, "--metric", "kernel"
    assert main(["search", tmp_path / "q", database, *options]) == 0
    kernel = ContextTreeKernel(start="pad", alphabet=alphabet)
    expected = np.sort(pairwise_distances(["the flat cat"], TEXTS, kernel=kernel)[0])
    np.testing.assert_allclose([float(row[3]) for row in table(capsys)[1:]], expected, atol=1e-9)


def test_the_command_names_and_skips_short_records(families, write_fasta, small_batches, capsys):
    X, _ = families(3)
    queries, database = write_fasta("q.fa", [X[2], ""], "q"), write_fasta("db.fa", ["", "", X[0], "", *X[1:]])
    words = "search", queries, database, "--metric", "kernel"
    assert main(words) == 1
    assert "'q1'" in capsys.readouterr().err
    assert main([*words, "--top", "1", "--skip-short", "--label-field", "half"]) == 0
    header, hit, miss = table(capsys)
    assert header == ["query", "rank", "match", "distance", "label"]
    assert hit[:3] + hit[4:] == ["q0", "1", "s5", "1"]
    assert miss == ["q1", "NA", "NA", "NA", "NA"]


def test_mistakes_are_named(families, write_fasta, capsys):
    X, _ = families(3)
    path = write_fasta("x.fa", X)
    for arguments, message in [
        ({"top": 0}, "top must be"),
        ({"metric": "centred"}, "metric must be"),
        ({"reading": {"format": "fasta"}}, "is a path"),
        ({"skip_short": True}, "come from `read`"),
        ({"client": "tcp://127.0.0.1:1"}, "must be a dask.distributed.Client"),
    ]:
        with pytest.raises(InputError, match=message):
            search(X, X, **arguments)
    with pytest.raises(InputError, match=r"database\[1\]"):
        search(X, [X[0], "AC"], metric="kernel")
    assert main(["search", path, write_fasta("y.fa", X), "-o", path]) == 1
    assert "would be overwritten" in capsys.readouterr().err
    assert read(path).sequences == X
