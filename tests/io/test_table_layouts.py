"""Quotes, blank rows, row names and headers that may be missing, in CSV, TSV and Parquet."""

import csv

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ctxtree import InputError, read
from ctxtree.io.writing.tables import write_table

AWKWARD = ['"Go," she said', "a\tb", 'one\ntwo "2"', '"', '"whole"', "def f():\n\treturn 1"]


@pytest.mark.parametrize(
    "texts",
    [
        ['"open', "plain", 'a nail of 5"', "last"],
        ['"Go," she said', '"whole"'],
        ["first", '"never closed', "last"],
    ],
)
@pytest.mark.parametrize("layout", ["{0}\t{1}\tx", "{0}\t{1}", "{1}\t{0}"])
def test_quotes_of_a_plain_tsv_are_text(write, texts, layout):
    lines = [layout.format(*row) + "\n" for row in [("id", "text"), *enumerate(texts)]]
    assert read(write("a.tsv", "".join(lines))).sequences == texts


def test_two_lines_that_may_be_one_cell_are_refused(write):
    content = 'id\ttext\n1\t"open\n2\tshut"\n'
    with pytest.raises(InputError, match=r"line 2: .*quotes=False.*\.csv"):
        read(write("a.tsv", content))
    assert read(write("a.tsv", content), quotes=False).sequences == ['"open', 'shut"']
    assert read(write("a.csv", content)).sequences == ["open\n2\tshut"]


@pytest.mark.parametrize("texts", [AWKWARD, *([text, "b"] for text in AWKWARD)])
def test_quoted_tsv_comes_back(tmp_path, texts):
    path = tmp_path / "a.tsv"
    for quoting in csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC:
        for has_index in False, True:
            pd.DataFrame({"text": texts}).to_csv(path, sep="\t", quoting=quoting, index=has_index)
            assert read(path).sequences == texts
    write_table(["id", "text"], enumerate(texts), path)
    assert read(path).sequences == texts


def test_the_backslashes_of_r(write):
    content = '"id"\t"text"\n"a"\t"say \\"hi\\""\n"b"\t"C:\\"\n'
    assert read(write("a.tsv", content)).sequences == ['say "hi"', "C:\\"]


@pytest.mark.parametrize("blank", ["", '""'])
def test_a_blank_row_of_a_lone_column_is_a_record(write, blank):
    data = read(write("a.csv", f"text\nab\n{blank}\ncd\n\n"))
    assert (data.ids, data.sequences) == (["1", "2", "3"], ["ab", "", "cd"])


def test_double_spacing_makes_no_records(write):
    assert read(write("a.csv", b"text\r\r\nab\r\r\ncd\r\r\n")).sequences == ["ab", "cd"]


def test_every_row_of_parquet_is_a_record(tmp_path):
    pq.write_table(pa.table({"text": ["ab", None, "text", ""]}), tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet").sequences == ["ab", "", "text", ""]


def test_row_names_are_ids(write, tmp_path):
    frame = pd.DataFrame({"text": ["ab", "cd"]}, index=["gene one", "g2"])
    frame.to_csv(tmp_path / "a.csv")
    frame.to_excel(tmp_path / "a.xlsx")
    frame.to_parquet(tmp_path / "a.parquet")
    write("r.csv", '"","text"\n"gene one","ab"\n"g2","cd"\n')
    for path in tmp_path.iterdir():
        assert read(path).ids == ["gene one", "g2"]
    assert read(write("a.csv", ",id,text\n0,a,x\n1,b,y\n")).ids == ["a", "b"]
    assert read(write("a.csv", ",text\n0,x\n0,y\n")).ids == ["1", "2"]
    assert read(write("a.csv", ",t1,t2\na,x,y\nb,y,y\n"), state_columns=":t2").sequences[0] == ["x", "y"]


@pytest.mark.parametrize(
    ("header", "rows", "settings"),
    [
        ("kind,message", "ham,see you\nspam,win now\nham,on my way\nspam,free cash", {"text_column": "2"}),
        ("n,message", "2,see you\n1,win now\n2,on my way\n1,free cash", {"text_column": "2"}),
        ("who,a,b", "1,x,y\n2,y,x\n3,x,x\n4,y,y", {"state_columns": "2:3"}),
        ("1,2,3", "1,2,2\n2,2,1\n1,1,1\n2,1,2", {"state_columns": "1:3"}),
        ("read", "\n".join(base * 40 for base in "ACGT"), {"text_column": "1"}),
    ],
)
def test_columns_by_number_with_a_header_or_without(write, header, rows, settings):
    data = read(write("a.csv", f"{header}\n{rows}\n"), **settings)
    assert len(data) == 4
    assert read(write("b.csv", rows), **settings) == data


def test_a_first_row_that_may_be_either_is_refused(write):
    with pytest.raises(InputError, match=r"line 1: this row may be the header or a record.*text_column="):
        read(write("a.csv", "one,two\nskip,keep\n"), text_column="2")


@pytest.mark.parametrize("kind", ["dictionary", "plain", "list"])
def test_one_large_value_in_many_rows_of_parquet(tmp_path, kind):
    n_rows = 400
    large = pa.DictionaryArray.from_arrays([0] * n_rows, ["A" * 2**22])
    if kind == "list":
        large = pa.ListArray.from_arrays([0] + [n_rows] * n_rows, large)
    path = tmp_path / "a.parquet"
    table = pa.table({"text": ["ab"] * n_rows, "large": large})
    pq.write_table(table, path, compression="zstd", store_schema=kind == "dictionary")
    assert len(read(path)) == n_rows
    with pytest.raises(InputError, match="past the limit"):
        read(path, text_column="large")


def test_rows_of_a_long_table_keep_their_cells_and_lines(write):
    """Rows are handled some at a time, so the odd ones stand at every place in such a run."""
    rows = [
        f"r{n},ACGT" if n % 7 == 0 else f" r{n}\N{NO-BREAK SPACE},ACGT,c\N{NO-BREAK SPACE}{n % 3}"
        for n in range(999)
    ]
    text = "\n".join(["id,text,label", *rows, ""])
    data = read(write("a.csv", text))
    assert data.ids == [f"r{n}" for n in range(999)]
    assert data.labels == [None if n % 7 == 0 else f"c {n % 3}" for n in range(999)]
    with pytest.raises(InputError, match="line 1001: the row ends before column 'text'"):
        read(write("b.csv", text + "last\n"))


def test_the_index_of_a_frame_in_parquet_is_no_last_state(tmp_path):
    frame = pd.DataFrame({"age": [30, 40], "jan": ["a", "b"], "feb": ["b", "b"]}, index=["ann", "bob"])
    frame.to_parquet(tmp_path / "a.parquet")
    data = read(tmp_path / "a.parquet", state_columns="jan:")
    assert (data.ids, data.sequences) == (["ann", "bob"], [["a", "b"], ["b", "b"]])


@pytest.mark.parametrize("span", ["1:3", "2:4"])
def test_both_ends_of_a_span_are_names_or_both_are_places(write, span):
    data = read(write("a.csv", "id,1,2,3\nann,a,b,c\nbob,c,c,a\n"), state_columns=span)
    assert data.sequences == [["a", "b", "c"], ["c", "c", "a"]]


def test_a_comment_with_commas_right_above_the_header(write):
    data = read(write("a.csv", "# Exported on May 3, 2024\nid,text\nann,ab\nbob,ba\n"))
    assert (data.ids, data.sequences) == (["ann", "bob"], ["ab", "ba"])
