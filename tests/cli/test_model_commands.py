import csv
import io
import math
from functools import partial

import pytest

import ctxtree
from ctxtree.cli import main
from ctxtree.io import reader

GENES = {"one": "ACGACGACGACGTACGACG" * 3, "two": "ACGACGTTACG"}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command in a folder with genes.fa and log.csv, and give its output."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "genes.fa").write_text("".join(f">{name}\n{gene}\n" for name, gene in GENES.items()))
    events = [f"{case},{event}\n" for case in range(40) for event in ("open", "pay bill", "close")]
    (tmp_path / "log.csv").write_text("case,event\n" + "".join(events))

    def command(line, fails=False):
        status = main(line.split())
        printed = capsys.readouterr()
        assert bool(status) == fails, printed.err
        return printed.err if fails else printed.out

    return command


def rows(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


@pytest.mark.parametrize("name", ["smoothed", "ctw", "selected"])
def test_scores_are_those_of_the_library(run, name):
    run(f"fit genes.fa --model {name} --depth 2 -o m")
    table, model = rows(run("score m genes.fa")), ctxtree.load("m")
    assert list(table[0]) == ["id", "n_scored", "log_prob", "bits_per_symbol"]
    assert [(row["id"], int(row["n_scored"])) for row in table] == [("one", 57), ("two", 11)]
    assert [float(row["log_prob"]) for row in table] == pytest.approx(model.score_samples(GENES.values()))
    assert [float(row["bits_per_symbol"]) for row in table] == pytest.approx(
        model.bits_per_symbol(GENES.values())
    )
    bits = [float(row["bits"]) for row in rows(run("score m genes.fa --positions")) if row["id"] == "two"]
    assert bits == pytest.approx(model.surprisal(GENES["two"]) / math.log(2))
    assert "(root)" in run("tree m")


def test_fitting_in_batches_equals_one_fit(run, monkeypatch):
    monkeypatch.setattr("ctxtree.read_batches", partial(reader.read_batches, batch_symbols=1))
    run("fit genes.fa --depth 3 -o m")
    whole = ctxtree.SmoothedTree(depth=3).fit(GENES.values())
    assert ctxtree.load("m").score(GENES.values()) == pytest.approx(whole.score(GENES.values()))


def test_an_event_log_shows_where_a_case_goes_wrong(run, tmp_path):
    columns = "--case-column case --event-column event"
    (tmp_path / "new.csv").write_text("case,event\nshort,open\nodd,open\nodd,refund\n")
    run(f"fit log.csv {columns} -o m")
    table = rows(run(f"score m new.csv {columns} --positions"))
    assert [(row["symbol"], float(row["bits"]) > 3) for row in table[:4]] == [
        ("open", False),
        ("<end>", True),
        ("open", False),
        ("refund", True),
    ]
    assert [row["event"] for row in rows(run("sample m"))] == ["open", "pay bill", "close"]


def test_a_short_record_is_refused_or_marked(run, tmp_path):
    (tmp_path / "short.fa").write_text(">tiny\nAC\n>fine\nACGACG\n")
    run("fit genes.fa --depth 3 --start skip -o m")
    assert "'tiny'" in run("score m short.fa", fails=True)
    assert run("score m short.fa --skip-short").splitlines()[1] == "tiny\t0\tNA\tNA"


def test_trees_in_every_form(run, tmp_path):
    run("fit genes.fa --model ctw --depth 3 -o m")
    assert run("tree m") == f"{ctxtree.load('m').tree_}\n"
    assert run("tree m --top 3").count("posterior") == 3
    assert run("tree m --prune bic --format dot").startswith("digraph")
    run("tree m -o tree.png")
    assert (tmp_path / "tree.png").read_bytes().startswith(b"\x89PNG")
    assert "needs a file" in run("tree m --format png", fails=True)


def test_samples_are_seeded_and_can_be_read_back(run):
    run("fit genes.fa -o m")
    run("sample m -n 3 --length 20 -o drawn.fasta")
    assert ctxtree.read("drawn.fasta").sequences == [
        row["sequence"] for row in rows(run("sample m -n 3 -l 20"))
    ]
    assert run("sample m --seed 1") != run("sample m --seed 2")


def test_the_wrong_kind_of_model_is_named(run):
    ctxtree.save(ctxtree.SequenceClustering().fit(GENES.values()), "clusters")
    assert "holds a SequenceClustering" in run("score clusters genes.fa", fails=True)
    run("fit genes.fa -o m")
    assert "--model ctw" in run("tree m --top 2", fails=True)
