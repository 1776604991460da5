"""cluster, matrix, train, predict and demo give what Python gives, and refuse bad input in one message."""

import json
import sys

import numpy as np
import pytest
from Bio import Phylo

import ctxtree
from ctxtree.cli import main
from ctxtree.distances.likelihood import LikelihoodMetric

_rng = np.random.default_rng(0)
SEQUENCES = [
    "".join(_rng.choice(list("ACGT"), 120, p=p)) for p in ([0.4, 0.4, 0.1, 0.1], [0.1, 0.1, 0.4, 0.4]) * 6
]
IDS = [f"s_{number}" for number in range(12)]
LABELS = ["NA", "007"] * 6
KEEP_NA = ("--missing", "")
FASTA = "".join(
    f">{name} kind={label}\n{text}\n" for name, label, text in zip(IDS, LABELS, SEQUENCES, strict=True)
)
WITH_EMPTY = ">void kind=NA\n" + FASTA


@pytest.fixture
def fasta(write, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    write("gaps.fa", WITH_EMPTY)
    return write("a.fa", FASTA).name


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    (folder / "a.fa").write_text(FASTA)
    assert (
        main(
            [
                "train",
                folder / "a.fa",
                "--label-field",
                "kind",
                *KEEP_NA,
                "--depth",
                2,
                "-o",
                folder / "model",
            ]
        )
        == 0
    )
    return folder / "model"


def test_cluster(run, fasta):
    done = run("cluster", fasta, "-k", 2, "--newick", "t.nwk", "--label-field", "kind")
    assert done.rows == [["id", "cluster"], *([name, str(at % 2)] for at, name in enumerate(IDS))]
    assert "Alphabet: dna" in done.err
    assert "adjusted Rand index 1.000" in done.err
    sides = [{leaf.name for leaf in side.get_terminals()} for side in Phylo.read("t.nwk", "newick").root]
    assert sorted(sides, key=min) == [set(IDS[::2]), set(IDS[1::2])]


def test_cluster_quietly_as_json_with_a_short_record(run, fasta):
    done = run("cluster", "gaps.fa", "-k", 2, "--skip-short", "--json", "-q")
    assert json.loads(done.out)[:2] == [{"id": "void", "cluster": None}, {"id": "s_0", "cluster": 0}]
    assert done.err == "Warning: Left out, for having no position to count: 'void'\n"


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ("--metric kernel", lambda: {"kernel": ctxtree.ContextTreeKernel(start="pad")}),
        (
            "--metric cosine --depth 2 --sigma none --prior 1,2,2,1 --start skip --symbols ACGT",
            lambda: {
                "metric": "cosine",
                "kernel": ctxtree.ContextTreeKernel(depth=2, sigma=None, prior=[1, 2, 2, 1]),
            },
        ),
        ("--metric likelihood", lambda: {"metric": "likelihood"}),
        (
            "--metric likelihood --depth 2 --penalty 0 --seed 3",
            lambda: {
                "metric": "likelihood",
                "model": LikelihoodMetric().default_estimator(depth=2, penalty=0, random_state=3),
                "random_state": 3,
            },
        ),
        ("--metric centred --depth 1", lambda: {"metric": "centred", "model": ctxtree.SmoothedTree(depth=1)}),
    ],
    ids=["kernel", "cosine", "likelihood", "likelihood settings", "centred"],
)
def test_matrix_matches_python(run, fasta, options, arguments):
    assert run("matrix", fasta, *options.split(), "-o", "m.npy").status == 0
    np.testing.assert_array_equal(np.load("m.npy"), ctxtree.pairwise_distances(SEQUENCES, **arguments()))


@pytest.mark.parametrize("metric", ["kernel", "centred"])
def test_the_end_of_a_case_counts_by_default(run, write, metric):
    log = write("log.csv", "case,event\n1,a\n1,b\n2,a\n2,b\n2,a\n3,b\n3,b\n")
    words = ["matrix", log, "--case-column", "case", "--event-column", "event", "--metric", metric]
    assert run(*words).rows == run(*words, "--end").rows != run(*words, "--no-end").rows


def test_matrix_with_a_short_record(run, fasta):
    rows = run("matrix", "gaps.fa", "--skip-short").rows
    assert rows[1] == ["void", *["NA"] * 13]
    assert [row[:1] + row[2:] for row in rows[:1] + rows[2:]] == run("matrix", fasta).rows


def test_predict_matches_python(run, fasta, model):
    header, *rows = run("predict", model, fasta).rows
    assert header == ["id", "label", "score_007", "score_NA"]
    assert [tuple(row[:2]) for row in rows] == list(zip(IDS, LABELS, strict=True))
    scores = np.array([row[2:] for row in rows], float)
    np.testing.assert_allclose(scores, ctxtree.load(model).predict_proba(SEQUENCES), rtol=1e-9)


def test_predict_needs_no_labels_and_says_so(run, model, write):
    words = "predict", model, write("new.fa", f">new\n{SEQUENCES[1]}\n")
    assert run(*words).rows[1][:2] == ["new", "007"]
    assert "--label-field would have no effect in `predict`" in run(*words, "--label-field", "kind").err


def test_predict_with_short_records(run, fasta, model, write):
    rows = run("predict", model, "gaps.fa", "--skip-short").rows
    assert rows[1] == ["void", "NA", "NA", "NA"]
    assert rows[2:] == run("predict", model, fasta).rows[1:]
    assert run("predict", model, write("n.fa", ">n\nNNN\n"), "--skip-short").rows[1:] == [
        ["n", "NA", "NA", "NA"]
    ]


def test_a_models_setting_makes_training_generative(run, fasta):
    assert (
        run(
            "train", fasta, "--label-field", "kind", *KEEP_NA, "--model", "ctw", "--depth", 1, "-o", "m"
        ).status
        == 0
    )
    settings = ctxtree.load("m").get_params()
    assert (settings["method"], type(settings["model"]), settings["model__depth"]) == (
        "generative",
        ctxtree.CTW,
        1,
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("cluster absent.fa", "absent.fa: No such file or directory"),
        ("cluster empty.fa", "empty.fa is empty"),
        ("cluster gaps.fa -k 2", "record 'void' has no position to count"),
        ("cluster a.fa -k 13", "only 12 items"),
        ("cluster a.fa -k 0", "at least 1, not 0"),
        ("cluster a.fa -k 2 --threshold 1", "not both"),
        ("cluster a.fa --metric cosine", "metric must be one of"),
        ("cluster a.fa --model ctw --sigma 2", "--sigma does not apply"),
        ("cluster a.fa --model fixed --beta 2", "--beta does not apply to --model fixed"),
        ("cluster a.fa --model forest", "--model must be one of"),
        ("cluster a.fa --symbols ACG", "record 's_0' has 'T' at position"),
        ("cluster a.fa -o a.fa", "a.fa is an input too"),
        ("cluster a.fa -o out --newick out", "two results"),
        ("cluster a.fa -o absent/out", "absent/out: No such file or directory"),
        ("matrix gaps.fa", "record 'void' has no position to count"),
        ("matrix a.fa --depth 65", "depth must be a whole number from 0 to 64, not 65"),
        ("matrix a.fa --depth deep", "not 'deep'"),
        ("matrix a.fa --epsilon 2", "epsilon must be"),
        ("matrix a.fa --sigma nan", "sigma must be"),
        ("matrix a.fa --prior absent.comp", "--prior must be"),
        ("matrix a.fa --threads 0", "must not be 0"),
        ("matrix a.fa --metric kernel --penalty 1", "--penalty does not apply to --metric kernel"),
        ("matrix a.fa -o m.xls", "ends in .tsv"),
        ("train a.fa -o m", "the input has no labels"),
        ("train one.fa --label-field kind --missing null -o m", "only one class"),
        ("train a.fa --label-field kind -o m", "'NA' may be a class"),
        ("train gaps.fa --label-field kind --missing null -o m", "record 'void' has no position to count"),
        ("train a.fa --label-field kind --missing null --method forest -o m", "method must be one of"),
        ("predict a.fa a.fa", "a.fa is not a ctxtree model file"),
        ("predict tree a.fa", "holds a SmoothedTree, not a trained classifier"),
        ("predict MODEL protein.fa", "record 'p' has 'E' at position 3"),
    ],
)
def test_a_mistake_is_one_message_and_writes_nothing(run, fasta, write, model, tmp_path, words, message):
    write("empty.fa", "")
    write("one.fa", FASTA.replace("007", "NA"))
    write("protein.fa", ">p\nMKELL\n")
    ctxtree.save(ctxtree.SmoothedTree(), "tree")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = run(*(model if word == "MODEL" else word for word in words.split()))
    assert (done.status, done.out, done.err.count("Error: ")) == (1, "", 1)
    assert message in done.err.splitlines()[-1]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_demo(run, tmp_path):
    done = run("demo", "-o", tmp_path / "results")
    assert float(done.out.split("Adjusted Rand index: ")[1].split()[0]) > 0.6
    assert len((tmp_path / "results" / "clusters.tsv").read_text().splitlines()) == 49


def test_on_a_terminal_there_are_bars_and_ids_are_not_markup(run, fasta, write, monkeypatch):
    write("odd.fa", FASTA + ">[/bold]\x1b[2J\nACGT\n" * 2)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    done = run("matrix", "odd.fa")
    assert "Comparing" in done.err
    assert "'[/bold]\\x1b[2J#2'" in done.err
    assert done.rows[-1][0] == "[/bold]\\x1b[2J#2"
    assert "\x1b[?25l" not in done.err
