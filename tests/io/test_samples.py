"""Small made-up files, in forms that people bring."""

import shlex
from pathlib import Path

import pytest

from ctxtree import read

LOG = '--case-column "Case ID" --event-column Activity --time-column Timestamp'
COLUMNS = {"case_column": "Case ID", "event_column": "Activity", "time_column": "Timestamp"}
STEPS = ["Receive", "Check", "Approve", "Pay"]


@pytest.fixture
def within(run, monkeypatch, tmp_path):
    def within(folder, *commands):
        monkeypatch.chdir(Path(__file__).parent / "samples" / folder)
        for command in commands:
            done = run(*(tmp_path / "model" if word == "MODEL" else word for word in shlex.split(command)))
            assert done.status == 0, done.err
        return done if commands else None

    return within


@pytest.mark.parametrize(
    ("folder", "commands", "note"),
    [
        ("list-in-cell", ["fit t.csv --text-column Features -o MODEL"], "Alphabet: events"),
        ("xes-as-one-text", ["fit log.xes -o MODEL"], "from 6 sequences"),
        ("r-NA-states", ["fit na.csv --state-columns m1:m12 --missing NA -o MODEL"], "sequences"),
        ("multi-label", ["train t.csv --label-separator '|' -o MODEL"], "4 labels"),
        ("multi-label", ["train t.jsonl -o MODEL"], "4 labels"),
        ("uppercase-queries", ["train t.csv -o MODEL", "predict MODEL q.lines"], "training never saw"),
        ("low-complexity-protein", ["fit p.fa -o MODEL"], "Alphabet: protein"),
        ("pos-neg-files", ["train data/pos.fa data/neg.fa -o MODEL"], "2 classes"),
        ("pos-neg-files", ["train data --labels l.csv -o MODEL"], "2 classes"),
        ("author-in-filename", ["train corpus --labels meta.csv -o MODEL"], "3 classes"),
        ("author-in-filename", ["train corpus --label-pattern '^[^_]+' -o MODEL"], "3 classes"),
        (
            "uniprot-accessions",
            ["train u.fasta --labels u.tsv --label-field 'Protein families' -o MODEL"],
            "2 classes",
        ),
        ("fasttext-labels", ["train train.txt -o MODEL"], "3 classes"),
        ("internal-stop", ["cluster p.faa -k 2"], "Alphabet: protein"),
        (
            "duplicate-columns",
            ["fit l.csv --case-column 1 --event-column 2 --time-column 4 -o MODEL"],
            "from 6 sequences",
        ),
        ("blank-timestamp", [f"fit l.csv {LOG} -o MODEL"], "keep their places"),
        ("lifecycle", [f"fit l.csv {LOG} -o MODEL"], "give --lifecycle complete"),
        ("markup-as-prose", ["cluster c -k 3"], "Rand index 1.000"),
        ("mixed-cp1252", ["cluster c -k 3"], "Rand index 1.000"),
        ("mixed-cp1252", ["cluster c -k 3"], "was read as cp1252"),
        ("utf16-bom", ["cluster c -k 3"], "Rand index 1.000"),
    ],
)
def test_notes(within, folder, commands, note):
    assert note in within(folder, *commands).err


def test_results(within):
    done = within("stray-file-in-genomes", "cluster g --per-file -k 2")
    assert [row["cluster"] for row in done.records] == list("0011")
    done = within(
        "token-lines",
        "fit train --format lines --alphabet tokens -o MODEL",
        "score MODEL test --format lines",
    )
    assert [row["n_scored"] for row in done.records] == ["9", "9", "2"]
    done = within("imbalance", "evaluate t.csv --folds 2 --per-class")
    assert "--class-weight" in done.err or min(float(row["recall"]) for row in done.records) > 0
    within("list-in-cell")
    assert read("t.csv", text_column="Features", separator=",")[0][::8] == ["E7", "E25"]
    within("r-NA-states")
    assert len(read("na.csv", state_columns="m1:m12", missing="NA")[7]) == 5
    for folder, setting in (
        ("time-forms", {}),
        ("blank-timestamp", {}),
        ("lifecycle", {"lifecycle": "complete"}),
    ):
        within(folder)
        for log in (read(path, **COLUMNS, **setting) for path in Path().iterdir()):
            assert (len(log), log[log.ids.index("C0")]) == (6, STEPS)
