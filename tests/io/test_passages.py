"""Whatever takes many lines or cells at once gives what its plain form gives, one at a time."""

import io
from itertools import pairwise

import numpy as np
import pytest

from ctxtree.errors import InputError
from ctxtree.io import source as sources
from ctxtree.io.readers import fasta
from ctxtree.io.readers.fastq import read_fastq, read_fastq_lines
from ctxtree.io.settings import ReadOptions
from ctxtree.io.source import Budget, Source
from ctxtree.io.writing import tables

SOURCE = Source("reads", "reads", Budget())


def outcome(reader, passages, options):
    try:
        return list(reader(SOURCE, passages, options))
    except InputError as error:
        return str(error)


def in_passages(lines, random):
    cuts = [0, *(np.flatnonzero(random.random(len(lines) - 1) < 0.15) + 1), len(lines)]
    return ["".join(lines[first:stop]) for first, stop in pairwise(cuts)]


def spoiled(lines, faults, random):
    for _ in range(random.integers(3)):
        at = random.integers(len(lines))
        lines[at : at + random.integers(2)] = [str(random.choice(faults))]
    return [*(f"{line}\n" for line in lines[:-1]), lines[-1] + "\n" * random.integers(2) or "\n"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_lines_do_not_depend_on_where_a_read_stops(tmp_path, monkeypatch, encoding):
    random = np.random.default_rng(0)
    path = tmp_path / "text"
    for _ in range(100):
        monkeypatch.setattr(sources, "_RUN_BYTES", int(random.integers(1, 20)))
        text = "".join(random.choice([*"abcé字\n\r\f\u2028\x85", "\r\n"], random.integers(40)))
        path.write_bytes(text.encode(encoding))
        lines = Source(str(path), "text", Budget(), encoding).lines()
        assert list(lines) == list(io.StringIO(text, newline=None))


@pytest.mark.parametrize("options", [ReadOptions(), ReadOptions(label_field="kind")])
def test_fasta_by_passage(monkeypatch, options):
    random = np.random.default_rng(1)
    faults = ["", " >b", "AC>b", ";note", "#>", "A C", "A\x1cC", "A\xa0C", "A;C", ">", "> c ", "title", "@r"]
    for _ in range(500):
        usual = random.choice([">a kind=x", ">é>", "ACGT", "GG-*"], random.integers(20)).tolist()
        lines = spoiled([">first", *usual], faults, random)
        found = outcome(fasta.read_fasta, in_passages(lines, random), options)
        with monkeypatch.context() as patch:
            patch.setattr(fasta, "are_bare", lambda *_: False)
            assert found == outcome(fasta.read_fasta, ["".join(lines)], options)


@pytest.mark.parametrize("repeats_header", [False, True])
def test_fastq_by_passage(repeats_header):
    random = np.random.default_rng(2)
    faults = ["", "@b", "+", "+b", "AC", "+C", "A ", " A", "I\t", "@@", "é"]
    for _ in range(1000):
        lines = []
        for number, length in enumerate(random.integers(3, size=random.integers(1, 8))):
            header = f"r{number} x"
            qualities = "".join(random.choice([*"I@+"], length))
            lines += [f"@{header}", "AC"[:length], f"+{header}" if repeats_header else "+", qualities]
        lines = spoiled(lines, faults, random)
        expected = outcome(read_fastq_lines, lines, ReadOptions())
        assert outcome(read_fastq, in_passages(lines, random), ReadOptions()) == expected


@pytest.mark.parametrize("form", ["tsv", "csv", "jsonl"])
def test_columns_are_written_as_rows_are(tmp_path, monkeypatch, form):
    monkeypatch.setattr(tables, "_CELLS_AT_ONCE", 1)
    monkeypatch.setattr(tables, "_FEWEST_ROWS_AT_ONCE", 2)
    odd = [None, float("nan"), np.inf, np.float32(0.5), True, 7, "", "nan", "None", "-1", "a,b"]
    odd += ["=A1", " @x", "'+x", '"a', 'a"', "a\tb", "a\nb", "a\rb", "\u2003=1"]
    blocks = [[["a", value, "b"], [0.1, value, 1e-20], [value, 2, 3]] for value in odd]
    header = ["id", "=x", "n"]
    tables.write_columns(header, blocks, tmp_path / f"columns.{form}")
    rows = [row for block in blocks for row in zip(*block, strict=True)]
    tables.write_table(header, rows, tmp_path / f"rows.{form}")
    assert (tmp_path / f"columns.{form}").read_bytes() == (tmp_path / f"rows.{form}").read_bytes()


def test_floats_in_columns_read_back_as_they_were(tmp_path):
    random = np.random.default_rng(0)
    values = np.append(random.normal(size=2000) * 10.0 ** random.integers(-30, 30, 2000), -np.inf).tolist()
    tables.write_columns(["x"], [[values]], tmp_path / "x.tsv")
    assert list(map(float, (tmp_path / "x.tsv").read_text().split()[1:])) == values
