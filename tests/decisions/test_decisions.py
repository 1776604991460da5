"""Typicality and lineages."""

from pathlib import Path

import numpy as np
import pytest

from ctxtree import SequenceClassifier, evaluate, load, read, save
from ctxtree.data.lineages import ranks_of

LINEAGE = "k__Bacteria; p__Firmicutes; g__Bacillus"


@pytest.fixture(scope="module")
def genes():
    """Makes genes of 24 genera in 4 phyla, and of 4 more genera that are never trained on."""

    def drifted(codes, share, random):
        return np.where(random.random(codes.shape) < share, random.integers(4, size=codes.shape), codes)

    random = np.random.default_rng(0)
    phyla = drifted(np.tile(random.integers(4, size=600), (4, 1)), 0.3, random)
    genera = drifted(phyla[np.arange(28) % 4], 0.1, random)

    def make(numbers, seed, stretch=slice(None)):
        codes = drifted(genera[numbers], 0.01, np.random.default_rng(seed))[:, stretch]
        return ["".join(row) for row in np.array(list("ACGT"))[codes]], [
            f"k__B; p__{at % 4}; g__{at}" for at in numbers
        ]

    return make


@pytest.mark.parametrize("method", ["linear", "svm", "generative"])
@pytest.mark.parametrize("n_classes", [2, 5])
def test_ordinary_items_are_rejected_at_the_rate_and_strangers_always(families, method, n_classes):
    fitted = SequenceClassifier(method=method).fit(*families(200, n_classes))
    p_values = fitted.typicality(families(400, n_classes, seed=1)[0])
    assert 0.04 < np.mean(p_values < 0.1) < 0.16
    assert fitted.typicality(["ACGT" * 25, "AACC" * 25]).max() < 0.05


def test_reject(run, families, write_fasta, tmp_path):
    X = families(60, 2)[0]
    run("train", write_fasta("a.fa", X), "--label-field", "half", "-o", model := tmp_path / "model")
    new = write_fasta("b.fa", [X[0], "ACGT" * 25])
    assert [row["label"] for row in run("predict", model, new, "--reject", 0.05).records] == ["0", "NA"]
    rows = run("predict", model, write_fasta("c.fa", families(100, 2, seed=1)[0]), "--reject", 0.3).records
    assert [row["label"] == "NA" for row in rows] == [float(row["typicality"]) < 0.3 for row in rows]
    assert "nothing would be rejected" in run("predict", model, new, "--reject", 0.01).err
    released = Path(__file__).parents[1] / "formats" / "version1" / "svm.zip"
    assert "train it again" in run("predict", released, new, "--reject", 0.05).err


def test_short_reads_get_the_ranks_that_are_sure(genes, tmp_path):
    save(SequenceClassifier(lineage=True).fit(*genes(np.arange(144) % 24, 1)), tmp_path / "model")
    fitted, (reads, truth) = load(tmp_path / "model"), genes(np.arange(24), 2, slice(200, 450))
    labels, confidences = fitted.predict_lineage(reads)
    assert (labels.tolist(), confidences.min() >= 0.8) == (truth, True)
    novel, truth = genes(np.arange(24, 28), 3, slice(200, 450))
    assert fitted.predict_lineage(novel)[0].tolist() == [label.rpartition(";")[0] for label in truth]
    assert [row["given"] for row in evaluate(fitted, novel, truth).by_rank] == [1, 1, 0]


@pytest.mark.parametrize(
    ("header", "table", "name", "ranks"),
    [
        (f'x lineage="{LINEAGE}; s__"', None, "x", LINEAGE.split("; ")),
        (f"x taxonomy={LINEAGE}", None, "x", LINEAGE.split("; ")),
        ("x;tax=d:Bacteria,p:Firmicutes;", None, "x", ["d:Bacteria", "p:Firmicutes"]),
        (
            "x Bacteria;Firmicutes;Bacillus cereus A/1",
            None,
            "x",
            ["Bacteria", "Firmicutes", "Bacillus cereus A/1"],
        ),
        ("x Bacteria;Firmicutes;Bacillus sp. A/1", None, "x", ["Bacteria", "Firmicutes"]),
        ("Bacteria;Candidatus X;", None, "1", ["Bacteria", "Candidatus X"]),
        ("x", f"Feature ID\tTaxon\tConfidence\nx\t{LINEAGE}\t0.9\n", "x", LINEAGE.split("; ")),
        ("x", f"x\t{LINEAGE}\n", "x", LINEAGE.split("; ")),
        (
            "x",
            '"","Kingdom","Phylum","Class"\n"x","Bacteria","Firmicutes",NA\n',
            "x",
            ["Bacteria", "Firmicutes"],
        ),
    ],
)
def test_lineages_as_tools_write_them(write, header, table, name, ranks):
    data = read(write("a.fa", f">{header}\nACGT\n"), labels=table and write("taxa", table), lineage=True)
    assert (data.ids, ranks_of(data.labels)[0]) == ([name], [tuple(ranks)])


def test_folders_are_lineages(run, write, dialect, tmp_path):
    for at in range(18):
        write(f"texts/{['news/sport', 'news/arts', 'ads/cars'][at % 3]}/{at}.txt", dialect(at % 3, 500, at))
    run("train", tmp_path / "texts", "--lineage", "-o", model := tmp_path / "model")
    done = run("predict", model, write("new.txt", dialect(1, 500, 99)), "--confidence", 0.6)
    assert [row[:2] for row in done.rows] == [["id", "label"], ["new.txt", "news/arts"]]
    assert [
        row["rank"]
        for row in run("evaluate", model, tmp_path / "texts", "--report", tmp_path / "page.html").records
    ] == ["1", "2"]
