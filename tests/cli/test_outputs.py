"""No command harms an input, and each output is what its name says or is refused before the work."""

import io
import json
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ctxtree
from ctxtree.cli import main
from ctxtree.cli.help import COMMAND_NAMES
from ctxtree.io.formulas import unguarded

IDS = ["007", "1e5", "TRUE", "NA", "=1+1", "a,b", '"q" x', "two\nlines", "中文", "#N/A", "a;b|c", "x\ty"]
# Every command that writes a table, in each of its shapes.
TABLE_COMMANDS = [
    "predict classes.model items.jsonl",
    "score dna.model items.jsonl",
    "next dna.model items.jsonl",
    "sample dna.model -n 3",
    "explain classes.model items.jsonl",
    "explain classes.model items.jsonl --positions",
    "evaluate classes.model items.jsonl",
    "evaluate classes.model items.jsonl --per-class",
    "scan classes.model items.jsonl",
    "search items.jsonl items.jsonl --metric kernel --top 2",
    "cluster items.jsonl -k 2 --metric kernel",
    "anomalies items.jsonl --depth 1",
    "segment items.jsonl --depth 1",
    "diff a.fa b.fa --depth 1",
    "verify texts/0.txt texts/1.txt --impostors texts",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, families, dialect):
    folder = tmp_path_factory.mktemp("outputs")
    sequences, family = families(len(IDS), n_families=2)
    labels = [["=x", "007"][number] for number in family]
    items = ({"id": i, "text": s, "label": label} for i, s, label in zip(IDS, sequences, labels, strict=True))
    (folder / "items.jsonl").write_text("".join(json.dumps(item) + "\n" for item in items))
    for start, name in enumerate(["a.fa", "b.fa"]):
        (folder / name).write_text("".join(f">s{n}\n{s}\n" for n, s in enumerate(sequences[start::2])))
    (folder / "texts").mkdir()
    for seed in range(24):
        (folder / "texts" / f"{seed}.txt").write_text(dialect(seed % 3, 600, seed))
    model = ctxtree.SmoothedTree(depth=2)
    ctxtree.save(ctxtree.SequenceClassifier(model=model).fit(sequences, labels), folder / "classes.model")
    ctxtree.save(model.fit(sequences), folder / "dna.model")
    return folder


def strings(path):
    """As the usual library reads it. A gap is NA, and a guard is taken off."""
    form = path.suffixes[0]
    if form in (".tsv", ".csv"):
        frame = pd.read_csv(path, sep="," if form == ".csv" else "\t", dtype=str, keep_default_na=False)
        return [list(map(unguarded, row)) for row in [frame.columns, *frame.to_numpy()]]
    if form == ".xlsx":
        frame = pd.read_excel(path, dtype=object, keep_default_na=False, na_values=[""])
    elif form == ".parquet":
        frame = pd.read_parquet(path, dtype_backend="numpy_nullable").astype(object)
    else:
        frame = pd.read_json(path, lines=form == ".jsonl", dtype=False, precise_float=True).astype(object)
    return [
        list(frame.columns),
        *(["NA" if pd.isna(cell) else cell for cell in row] for row in frame.to_numpy()),
    ]


def assert_same(found, expected):
    """Text is the same text, and a number the same number to its last digit."""
    for row, texts in zip(found, expected, strict=True):
        pairs = zip(row, texts, strict=True)
        assert row == [text if isinstance(cell, str) else float(text) for cell, text in pairs]


def test_every_command_is_covered():
    others = {"matrix", "tree", "demo", "fit", "train", "index"}
    assert {line.split()[0] for line in TABLE_COMMANDS} == set(COMMAND_NAMES) - others


@pytest.mark.parametrize("line", TABLE_COMMANDS)
def test_each_table_is_read_back_in_every_form(folder, tmp_path, monkeypatch, line):
    monkeypatch.chdir(folder)
    paths = [tmp_path / f"out.{end}" for end in ("tsv", "csv", "json.gz", "jsonl", "parquet", "xlsx")]
    for path in paths:
        threads = [] if line.startswith(("sample", "next")) else ["--threads", "1"]
        assert main([*line.split(), "-q", *threads, "-o", path]) == 0
    expected = strings(paths[0])
    assert len(expected) > 1
    for path in paths[1:]:
        if path.suffix == ".xlsx":  # which has one empty cell for no text and for no value
            expected = [[text or "NA" for text in row] for row in expected]
        assert_same(strings(path), expected)


def test_ids_stay_text_and_the_csv_serves_as_labels(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(folder)
    data = ctxtree.read("items.jsonl")
    for end in ("csv", "tsv", "xlsx", "parquet"):
        path = tmp_path / f"out.{end}"
        assert main(["evaluate", "classes.model", "items.jsonl", "--predictions", path]) == 0
        assert [tuple(row[:2]) for row in strings(path)[1:]] == list(zip(data.ids, data.labels, strict=True))
    for end in ("csv", "tsv"):
        again = ctxtree.read("items.jsonl", labels=tmp_path / f"out.{end}", label_field="true")
        assert again.labels == data.labels


@pytest.mark.parametrize("end", ["out", "csv.xz", "jsonl", "parquet", "xlsx"])
def test_a_matrix_has_the_forms_of_a_table(folder, tmp_path, end):
    for name in ("m.npy", f"m.{end}"):
        assert main(["matrix", folder / "items.jsonl", "--metric", "kernel", "-o", tmp_path / name]) == 0
    path = (tmp_path / f"m.{end}").rename(tmp_path / f"m.{end.replace('out', 'tsv')}")
    header, *rows = strings(path)
    assert header[1:] == [row[0] for row in rows] == ctxtree.read(folder / "items.jsonl").ids
    assert [list(map(float, row[1:])) for row in rows] == np.load(tmp_path / "m.npy").tolist()


@pytest.fixture
def refused(run, write, tmp_path, monkeypatch):
    """The error of a command that must change nothing. Its model is none, so no work can have started."""
    monkeypatch.chdir(tmp_path)
    for name in ("texts/a.txt", "texts/sub/b.txt", "far/c.txt", "far.txt", "labels.tsv", "m", "figs/x.png"):
        write(name, f"the text of {name}")
    for name in ("dna/a.fa", "dna/b.fa", "a.fa"):
        write(name, ">a\nACGTACGGT\n>b\nGGTACCATT\n")
    Path("texts/linked").symlink_to("../far")
    Path("texts/link.txt").symlink_to("../far.txt")
    Path("alias").symlink_to("texts")
    Path("soft.tsv").symlink_to("texts/a.txt")
    Path("dangling.tsv").symlink_to("texts/new.tsv")
    os.link("texts/a.txt", "hard.tsv")

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def refused(line):
        before = contents()
        done = run(*line.split())
        assert (done.status, contents()) == (1, before)
        return done.err

    return refused


@pytest.mark.parametrize(
    "line",
    [
        "matrix texts -o texts/a.txt",
        "matrix texts -o texts/sub/../sub/b.txt",
        "matrix alias -o texts/a.txt",
        "matrix texts -o soft.tsv",
        "matrix texts -o hard.tsv",
        "matrix texts -o far.txt",
        "matrix texts -o far/c.txt",
        "cluster dna --representatives dna/a.fa",
        "cluster texts --newick texts/a.txt",
        "cluster texts --labels labels.tsv -o labels.tsv",
        "cluster figs/x.png --format bytes --figures figs",
        "evaluate dna --test texts --predictions texts/a.txt",
        "verify a.fa a.fa --impostors texts --report texts/a.txt",
        "diff dna texts -o texts/a.txt",
        "explain m --motifs m",
        "train texts -o texts/a.txt",
    ],
)
def test_no_input_is_overwritten(refused, line):
    assert "is an input too" in refused(line)


@pytest.mark.parametrize("line", ["matrix texts -o texts/new.tsv", "matrix dna -o dna/new.phy"])
def test_a_result_among_the_inputs_is_not_read_by_the_same_command(refused, run, line):
    assert run(*line.split()).status == 0
    assert "is an input too" in run(*line.split()).err


@pytest.mark.parametrize(("inputs", "output"), [("dna", "dna/d.tsv"), ("texts", "texts/.d.tsv")])
def test_a_result_that_is_never_read_may_lie_among_the_inputs(refused, run, inputs, output):
    results = []
    for _ in range(2):
        assert run("matrix", inputs, "--metric", "kernel", "-o", output).status == 0
        results.append(Path(output).read_text())
    assert results[0] == results[1]


def test_files_behind_standard_input_and_output(refused, monkeypatch):
    with open("far.txt") as file, monkeypatch.context() as patch:
        patch.setattr(sys, "stdin", file)
        assert "is an input too" in refused("matrix - -o far.txt")
    for line, name in [("matrix a.fa", "a.fa"), ("matrix texts", "texts/new.tsv")]:
        with open(name, "a") as file, monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", file)
            assert "standard output goes to" in refused(line)


def test_a_stream_replaces_only_a_stream(refused, run, monkeypatch):
    model = ctxtree.SmoothedTree(depth=1).fit([["a", "b", "a"]])
    ctxtree.save(model, "m")
    assert "is an input too" in refused("next m - --follow --save m")
    ctxtree.save(model.stream(), "m")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a\n")))
    assert run("next", "m", "-", "--follow", "--save", "m").status == 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict m a.fa -o x.bed", ".tsv, .csv, .json, .jsonl, .parquet or .xlsx"),
        *(
            (f"predict m a.fa -o x.{end}", "cannot be written as")
            for end in ["xls", "PDF", "zip", "tar.gz", "bgz", "m8"]
        ),
        ("predict m a.fa -o x.parquet.gz", "not compressed"),
        ("predict m a.fa --json -o x.csv", "end the name in .json"),
        ("sample m -o x.fastq", ".xlsx or .fasta"),
        ("scan m a.fa -o x.bigwig", ".bed, .narrowPeak or .bedGraph"),
        ("search a.fa m -o x.sam", "or .m8"),
        ("train a.fa -o x.csv", "ends in .model"),
        ("fit a.fa -o x.model.gz", "not compressed"),
        ("cluster a.fa --report x.csv", "ends in .html"),
        ("cluster a.fa --newick x.nex", "ends in .nwk"),
        ("cluster a.fa --representatives x.json", "written as fasta"),
        ("cluster a.fa --representatives x.pdf", "written as fasta"),
        ("cluster a.fa --figures x.html", "takes a folder"),
        ("explain m --motifs x.json", "ends in .meme"),
        ("explain m a.fa --colour -o x.xlsx", "ends in .txt"),
        ("tree m -o x.csv", ".png, .svg or .pdf"),
        ("tree m --format png -o x.pdf", "end the name in .png"),
        ("demo -o x.csv", "takes a folder"),
    ],
)
def test_a_name_that_says_another_form_is_refused_before_the_work(refused, line, message):
    assert message in refused(line)


def test_a_missing_library_is_named_before_the_work(refused, monkeypatch):
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    assert "the extra 'formats'" in refused("predict m a.fa -o x.xlsx")


def test_a_prefix_with_an_unknown_event_is_refused(refused, run):
    ctxtree.save(ctxtree.SmoothedTree(depth=1).fit([["open", "pay, late", "close"]] * 3), "m")
    assert "never seen 'opne'" in refused("sample m --prefix opne")
    assert run("sample", "m", "--prefix", '<unseen>, open,"pay, late"').status == 0


def test_a_file_in_a_list_of_inputs_is_spared(run, write):
    texts = [write(f"listed/{name}.txt", "some words") for name in "ab"]
    done = run("matrix", write("list.txt", "\n".join(map(str, texts))), "-o", texts[0])
    assert "is an input too" in done.err
    assert texts[0].read_text() == "some words"
