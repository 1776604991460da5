"""Chosen records come out in the input's own kind of file."""

import gzip
import io
import json
import sys

import pytest

from ctxtree import read
from ctxtree.errors import InputError
from ctxtree.io.writing.records import RecordWriter, readable_twice

LOG = {"case_column": "case", "event_column": "event"}
FLAT = "LOCUS       {0}  4 bp    DNA     linear   UNK 01-JAN-1980\nORIGIN\n        1 acgt\n//\n".replace(
    "{0}  4", "{0:<16}           4"
)


def written(inputs, path, rows, **settings):
    inputs = [str(name) for name in inputs]
    writer = RecordWriter(inputs, path, settings)
    writer.write(read(inputs, **settings), rows)
    return path


@pytest.mark.parametrize(
    ("suffix", "settings", "content", "rows", "expected"),
    [
        ("fa", {}, ";c\n>a x\nAC\ngu\n>a y\nTT\n\n>c z\nn-A", [2, 0], ">c z\nn-A\n>a x\nAC\ngu\n"),
        (
            "fq",
            {},
            "\n@a x\nAC\n+\n@I\n@b\nG\nT\n+\n@\n@\n@c\nA\n+\n!",
            [1, 2],
            "@b\nG\nT\n+\n@\n@\n@c\nA\n+\n!\n",
        ),
        ("gb", {}, FLAT.format("a") + FLAT.format("b"), [1], FLAT.format("b")),
        ("jsonl", {}, '"x"\n\n{"text": "y",  "n": 1}\n', [1], '{"text": "y",  "n": 1}\n'),
        ("txt", {"format": "lines"}, "one\n\n two é\n", [1], " two é\n"),
        ("csv", {}, 'Title\n\nn;text\n1;a\nn;text\n2;"b;\nc"\n', [1], 'n;text\n2;"b;\nc"\n'),
        ("csv", {}, "text,n\n=1+1,-2\n", [0], "text,n\n'=1+1,-2\n"),
        ("tsv", {"quotes": False}, 'n\ttext\n1\t"a\n2\tb\n', [0], 'n\ttext\n1\t"a\n'),
        ("csv", {"state_columns": "a:b"}, "id,a,b\n1,x,y\n2,y,\n", [1], "id,a,b\n2,y,\n"),
        ("csv", LOG, "case,event,n\nq,a,1\np,b,2\nq,c,3\n", [0], "case,event,n\nq,a,1\nq,c,3\n"),
        ("csv", LOG | {"missing": "z"}, "case,event\nq,z\np,b\np,z\n", [0], "case,event\np,b\np,z\n"),
        ("fa", {"chunk": 2}, ">a\nACGT\n", [1], ">a:3-4\nGT\n"),
    ],
)
def test_records_are_as_they_were(tmp_path, suffix, settings, content, rows, expected):
    source = tmp_path / f"in.{suffix}"
    source.write_text(content, encoding="utf-8")
    path = written([source], tmp_path / f"out.{suffix}.gz", rows, **settings)
    assert gzip.decompress(path.read_bytes()).decode() == expected


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_binary_tables_keep_their_types(tmp_path, suffix):
    pandas = pytest.importorskip("pandas")
    pytest.importorskip("openpyxl" if suffix == "xlsx" else "pyarrow")
    frame = pandas.DataFrame({"n": [1, 2, 3], "text": ["a", "b", "c"]})
    name = "excel" if suffix == "xlsx" else suffix
    getattr(frame, f"to_{name}")(tmp_path / f"in.{suffix}", index=False)
    path = written([tmp_path / f"in.{suffix}"] * 2, tmp_path / f"out.{suffix}", [1, 5])
    assert getattr(pandas, f"read_{name}")(path).to_dict("list") == {"n": [2, 3], "text": ["b", "c"]}


@pytest.mark.parametrize("indent", [None, 2])
def test_json_is_an_array_or_lines_as_its_name_says(write, tmp_path, indent):
    records = [{"text": "a", "n": 1}, {"text": "b"}, {"text": "é"}]
    source = write("in.json", json.dumps(records, indent=indent))
    assert json.loads(written([source], tmp_path / "out.json", [0, 2]).read_bytes()) == records[::2]
    lines = written([source], tmp_path / "out.jsonl", [0, 2]).read_bytes().splitlines()
    assert list(map(json.loads, lines)) == records[::2]


def test_a_workbook_gains_no_formula(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    book = openpyxl.Workbook()
    book.active.append(["text"])
    book.active.append(["=1+1"])
    book.active["A2"].data_type = "s"
    book.save(tmp_path / "in.xlsx")
    assert read(written([tmp_path / "in.xlsx"], tmp_path / "out.xlsx", [0])).sequences == ["=1+1"]


def test_traces_of_xes(tmp_path):
    event = '<event><string key="concept:name" value="{}"/></event>'
    traces = "".join(f"<trace>{''.join(map(event.format, case))}</trace>" for case in ["ab", "", "cd", "e"])
    (tmp_path / "in.xes").write_text(f'<log xmlns="http://www.xes-standard.org/">{traces}</log>')
    path = written([tmp_path / "in.xes"], tmp_path / "out.xes", [1])
    assert read(path).sequences == [["c", "d"]]
    assert "<trace>" in path.read_text()


@pytest.mark.parametrize(("suffix", "settings"), [("txt", {}), ("fa", {"per_file": True})])
def test_whole_files_are_listed(tmp_path, suffix, settings):
    (tmp_path / "in").mkdir()
    for name in "ab":
        (tmp_path / "in" / f"{name}.{suffix}").write_text(">x\nAC\n>y\nGT\n" if settings else "A text.")
    path = written([tmp_path / "in"], tmp_path / "out.txt", [1], **settings)
    assert path.read_text() == f"{tmp_path / 'in' / 'b'}.{suffix}\n"


def test_standard_input(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b">a x\nAC\n>b y\nGT\n")))
    with readable_twice(["-"]) as inputs:
        assert written(inputs, tmp_path / "out.fa", [1]).read_text() == ">b y\nGT\n"


@pytest.mark.parametrize(
    ("inputs", "output", "message"),
    [
        (["dna"], "out.fastq.gz", "written as fasta"),
        (["dna"], "dna/a.fa", "an input too"),
        (["dna", "a.csv"], "out", "one kind of record"),
        (["a.csv", "b.csv"], "out.csv", "different columns"),
    ],
)
def test_refusals_come_before_the_work(tmp_path, inputs, output, message):
    (tmp_path / "dna").mkdir()
    (tmp_path / "dna/a.fa").write_text(">a\nAC\n")
    (tmp_path / "a.csv").write_text("text,n\na,1\n")
    (tmp_path / "b.csv").write_text("text,m\na,1\n")
    with pytest.raises(InputError, match=message):
        RecordWriter([str(tmp_path / name) for name in inputs], tmp_path / output, {})


def test_a_case_is_written_from_all_its_files(tmp_path):
    (tmp_path / "a.csv").write_text("case,event,time\nA,o,1\nB,o,2\n")
    (tmp_path / "b.csv").write_text("case,event,time\nB,p,3\nA,p,4\n")
    path = written([tmp_path / "a.csv", tmp_path / "b.csv"], tmp_path / "out.csv", [1], **LOG)
    assert path.read_text() == "case,event,time\nB,o,2\nB,p,3\n"


def test_a_sample_is_listed_with_its_mates(tmp_path):
    paths = [tmp_path / f"{sample}_R{mate}.fq" for sample in "ab" for mate in "12"]
    for path in paths:
        path.write_text("@r\nA\n+\nI\n")
    listed = written(paths, tmp_path / "out.txt", [1], per_file=True)
    assert listed.read_text().split() == list(map(str, paths[2:]))


def test_a_case_that_is_written_as_7_and_as_7_0_keeps_all_its_rows(tmp_path):
    source = tmp_path / "log.csv"
    source.write_text("case,event\n7,a\n8,b\n7.0,c\n")
    settings = {"case_column": "case", "event_column": "event"}
    RecordWriter([str(source)], tmp_path / "out.csv", settings).write(read(source, **settings), [0])
    assert read(tmp_path / "out.csv", **settings).sequences == [["a", "c"]]
