"""Text stays text in every form of table, and what a form cannot hold is refused."""

import csv
import gzip
import json
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openpyxl
import pyarrow.parquet
import pytest

from ctxtree import InputError, write_matrix
from ctxtree.io.formulas import guarded, unguarded
from ctxtree.io.writing import parquet, workbook
from ctxtree.io.writing.tables import write_table

TEXTS = [
    "007",
    "1e5",
    "TRUE",
    "NA",
    "=1+1",
    "'=1",
    "#N/A",
    " ",
    " a ",
    'a,"b"',
    "a\r\nb\rc",
    "a_x000D_b",
    "𠀀ж",
]


def test_text_comes_back_exactly(tmp_path):
    for end in ("csv", "xlsx", "parquet"):
        write_table(["=id"], ([text] for text in TEXTS), tmp_path / f"t.{end}")
    with open(tmp_path / "t.csv", newline="", encoding="utf-8") as file:
        assert [unguarded(cell) for [cell] in csv.reader(file)] == ["=id", *TEXTS]
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in ["=id", *TEXTS]]
    assert pyarrow.parquet.read_table(tmp_path / "t.parquet").to_pydict() == {"=id": TEXTS}


def test_csv_quotes_the_text_that_looks_like_something_else(tmp_path):
    write_table(list("abcde"), [["007", 7, "NA", None, "word"]], tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == 'a,b,c,d,e\n"007",7,"NA",NA,word\n'


def test_numbers_in_a_workbook_keep_every_digit(tmp_path):
    write_table(list("abcde"), [[0.1 + 0.2, np.int64(3), np.nan, -np.inf, 2**60 + 1]], tmp_path / "t.xlsx")
    _, row = openpyxl.load_workbook(tmp_path / "t.xlsx").active.values
    assert row == (0.1 + 0.2, 3, None, "-inf", str(2**60 + 1))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["a\x1bb"]], "the character"),
        ([["a" * 32_768]], "32,767 characters"),
        ([["𠀀" * 20_000]], "32,767 characters"),
        ([[0] * 16_385], "16,384 columns"),
        ([[0]] * 5, "5 rows"),
    ],
)
def test_a_workbook_loses_nothing_silently(tmp_path, monkeypatch, rows, message):
    monkeypatch.setattr(workbook, "_MOST_ROWS", 5)
    with pytest.raises(InputError, match=message):
        write_table(["a"], rows, tmp_path / "t.xlsx")
    assert not list(tmp_path.iterdir())


def test_a_parquet_column_takes_its_type_from_all_its_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_CELLS_A_GROUP", 1)
    write_table(list("abcd"), [[None, 1, 1, 1]] * 2000 + [[0.5, 0.5, "<end>", None]], tmp_path / "t.parquet")
    file = pyarrow.parquet.ParquetFile(tmp_path / "t.parquet")
    assert file.num_row_groups == 2
    assert list(map(str, file.schema_arrow.types)) == ["double", "double", "string", "int64"]
    assert file.read().to_pylist()[-2:] == [
        {"a": None, "b": 1, "c": "1", "d": 1},
        {"a": 0.5, "b": 0.5, "c": "<end>", "d": None},
    ]


def test_a_table_of_no_rows_keeps_its_header(tmp_path):
    write_table(["a", "b"], [], tmp_path / "t.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "t.parquet").to_pydict() == {"a": [], "b": []}


def test_no_column_of_a_matrix_hides_another(tmp_path):
    write_matrix([[0.0]], ["id"], tmp_path / "m.jsonl")
    assert json.loads((tmp_path / "m.jsonl").read_text()) == {"_id": "id", "id": 0}
    with pytest.raises(InputError, match="two columns"):
        write_matrix(np.eye(2), ["a", "a"], tmp_path / "m.parquet")


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_a_pipe_gets_the_form_of_its_name(tmp_path):
    os.mkfifo(tmp_path / "t.csv.gz")
    with ThreadPoolExecutor(1) as pool:
        content = pool.submit((tmp_path / "t.csv.gz").read_bytes)
        write_table(["a", "b"], [[1, 2]], tmp_path / "t.csv.gz")
    assert gzip.decompress(content.result()) == b"a,b\n1,2\n"


def test_a_long_cell_of_digits_is_guarded_without_backtracking():
    assert guarded("-" + "1" * 10**6 + "x").startswith("'")
