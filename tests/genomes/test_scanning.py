"""Scans, variants and motifs."""

from types import SimpleNamespace

import numpy as np
import pytest
from Bio import motifs
from reference.vectors import reverse_complement

from ctxtree import SequenceClassifier, SequenceRegressor, save, scan
from ctxtree.explanation.classes import positive_class
from ctxtree.genomes import scanning

MOTIF = "TGACTCAGCA"


def bases(length, seed):
    return "".join(np.random.default_rng(seed).choice(list("ACGT"), length))


GENOME = (
    bases(700, 1000)
    + MOTIF
    + bases(300, 1001)
    + "N" * 100
    + bases(400, 1002)
    + reverse_complement(MOTIF)
    + bases(37, 1003)
)


@pytest.fixture(scope="module")
def sites():
    X = [bases(50, seed) for seed in range(300)]
    X[:150] = [text[: at % 40] + MOTIF + text[at % 40 + 10 :] for at, text in enumerate(X[:150])]
    return SequenceClassifier(recipe="motifs", both_strands=True).fit(X, ["bound"] * 150 + ["control"] * 150)


@pytest.fixture
def words(sites, write, tmp_path):
    save(sites, tmp_path / "model")
    lines = "\n".join(GENOME[at : at + 60] for at in range(0, len(GENOME), 60))
    return "scan", tmp_path / "model", write("genome.fa", f">empty\n>chr1 first\n{lines}\n>tiny\nACGTTGCA\n")


@pytest.mark.parametrize("batch", [64, 2**21])
@pytest.mark.parametrize("step", [1, 30, 170])
def test_scores_are_the_predictions_of_the_windows(sites, monkeypatch, batch, step):
    monkeypatch.setattr(scanning, "_BATCH_SYMBOLS", batch)
    tracks = list(scan(sites, [GENOME], step=step))
    starts, scores, middles = (
        np.concatenate([getattr(track, name) for track in tracks]) for name in ("starts", "scores", "middles")
    )
    assert starts.tolist() == [*range(0, len(GENOME) - 50, step), len(GENOME) - 50]
    windows = np.array([GENOME[at : at + 50] for at in starts])
    is_solid = np.char.count(windows, "N") <= 25
    assert np.isnan(scores[~is_solid]).all()
    assert scores[is_solid] == pytest.approx(-sites.decision_function(windows[is_solid]))
    assert (np.diff(middles.ravel()) >= 0).all()
    assert step > 50 or np.diff(middles).sum() == len(GENOME)


def test_files_of_peaks_and_scores(run, words, tmp_path):
    assert run(*words, "--fpr", 1e-4, "-o", tmp_path / "a.bed").status == 0
    peaks = [line.split("\t") for line in (tmp_path / "a.bed").read_text().splitlines()]
    found = [GENOME[int(start) : int(stop)] for name, start, stop, *_ in peaks if name == "chr1"]
    assert [MOTIF in text + reverse_complement(text) for text in found] == [True, True]
    run(*words, "-o", tmp_path / "a.bedgraph")
    assert (tmp_path / "a.bedgraph").read_text().splitlines()[-1].startswith("tiny\t0\t8\t")
    assert [row[:3] for row in run(*words).rows[1:3]] == [["empty", "NA", "NA"], ["chr1", "1", "50"]]


def test_an_effect_is_the_difference_of_two_predictions(run, words, write, sites):
    lines = [
        "##fileformat=VCFv4.2",
        "tiny\t1\t.\ta\tG",
        "chr1\t704\tsnv\tC\tA,CGG,<DEL>\t.",
        "chr1\t703\tdel\tACT\tA",
    ]
    rows = run(*words, "--variants", write("a.vcf", "\r\n".join(lines))).records
    assert [row["id"] for row in rows] == ["tiny:1:a>G", "snv", "snv", "snv", "del"]
    assert rows.pop(3)["effect"] == "NA"
    for row in rows[1:]:
        start, at, stop = int(row["start"]) - 1, int(row["position"]) - 1, int(row["end"])
        ref, alt = sites.decision_function(
            [GENOME[start:stop], GENOME[start:at] + row["alt"] + GENOME[at + len(row["ref"]) : stop]]
        )
        assert float(row["effect"]) == pytest.approx(ref - alt)
        assert ref - alt < -1
    for line, message in (
        ("chr1\t704\t.\tG\tA", "REF is 'G'"),
        ("2\t5\t.\tG\tA", "the reference has no sequence '2'"),
        ("chr1\tx", "a line of VCF"),
    ):
        assert f"line 2: {message}" in run(*words, "--variants", write("b.vcf", f"#\n{line}\n")).err


def test_substitutions_and_motifs(run, words, write, tmp_path):
    page, meme = tmp_path / "page.html", tmp_path / "motifs.meme"
    rows = run("scan", words[1], write("a.fa", f">a\n{GENOME[680:730]}\n"), "--report", page).records
    assert len(rows) == 150
    assert 21 <= int(min(rows, key=lambda row: float(row["effect"]))["position"]) <= 30
    assert run("explain", words[1], "--motifs", meme, "--report", page).status == 0
    with meme.open() as file:
        first = str(motifs.parse(file, "minimal")[0].consensus)
    assert MOTIF in first + reverse_complement(first)


@pytest.mark.parametrize(
    ("positive", "negative"),
    [
        ("hoxa10", "negative"),
        ("enhancer_200", "random"),
        ("notch", "shuffled"),
        ("1", "0"),
        ("promoter", "nonpromoter"),
        ("bound", "unbound"),
        ("methylated", "unmethylated"),
        ("peaks", "zeros"),
        ("positive", "non_peak"),
        ("True", "False"),
    ],
)
def test_the_class_to_score_is_told_by_its_name(positive, negative):
    classes = sorted([positive, negative])
    assert classes[positive_class(SimpleNamespace(outcomes=classes))] == positive


def test_a_regressor_is_scanned_for_higher_or_lower_values():
    X = [bases(50, seed) for seed in range(30)]
    regressor = SequenceRegressor(recipe="composition").fit(X, [text.count("G") for text in X])
    for label, sign in (None, 1), ("lower", -1):
        [track] = scan(regressor, X[:1], label=label, window=50)
        assert track.scores == pytest.approx(sign * regressor.predict(X[:1]))
