"""CSV and TSV: text columns, states, event logs, and tables of labels."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxtree import Dataset, InputError, SequenceSet, read

TEXTS = Dataset(["007", "b"], ['one, two; "three"\nfour', "ACGT"], ["NA", "1.0"])
ROWS = [["id", "text", "label"], *map(list, zip(TEXTS.ids, TEXTS.sequences, TEXTS.labels, strict=True))]
LOG = {"case_column": "case", "event_column": "event", "time_column": "time"}


def saved(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [[" ID", "Text ", "LABEL"], *ROWS[1:]],
        [["Export of 3 May, final"], [], *ROWS],
        [["Text", "", ""], ["", "", ""], *ROWS],
        [ROWS[0], [], ROWS[1], ["", "", ""], ROWS[2], [" "]],
        [["", *row, ""] for row in ROWS],
        [*ROWS[:2], ROWS[0], ROWS[2]],
        [row[::-1] for row in ROWS],
    ],
    ids=["clean", "case", "title", "padded title", "blank rows", "blank columns", "joined", "reversed"],
)
def test_tables_as_people_save_them(write, rows, delimiter):
    assert read(write("a.csv", "\ufeff" + saved(rows, delimiter=delimiter))) == TEXTS


@given(st.lists(st.text('ab,;\t|"\n', min_size=1).map("a {} b".format), min_size=1), st.sampled_from(",;\t"))
def test_cells_full_of_delimiters_come_back(tmp_path_factory, texts, delimiter):
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    for rows in ([["id", "text"], *enumerate(texts)], [["text"], *([text] for text in texts)]):
        path.write_text(saved(rows, delimiter=delimiter), newline="")
        assert read(path).sequences == texts


def test_a_long_cell_is_whole(write):
    assert read(write("a.csv", "seq\n" + "A" * 300_000)).sequences == ["A" * 300_000]


def test_spaces_after_commas(write):
    assert read(write("a.csv", 'id, text\na, "b, c"\n')).sequences == ["b, c"]


def test_quotes_that_are_plain_text(write):
    path = write("a.csv", 'id;text\na;"Go," she said\n')
    with pytest.raises(InputError, match=r"line 2: .*quotes=False"):
        read(path)
    assert read(path, quotes=False).sequences == ['"Go," she said']


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,body\na,b\n", r"its columns are 'id', 'body'.*text_column="),
        ("id,text\na,b\nc,d,e\nf,g\n", "line 3: the row has 3 cells"),
        ("id,text\na,b\nc\n", "line 3: the row ends before column 'text'"),
        ("text,text\na,b\n", "2 columns are named 'text'"),
        ("id,body,kind\na,b,text\nc,d,e\n", "its columns are 'id', 'body', 'kind'"),
        ("id,text\n", "no records"),
        ("\n", "is empty"),
    ],
)
def test_tables_that_are_refused(write, content, message):
    with pytest.raises(InputError, match=message):
        read(write("a.csv", content))


@pytest.mark.parametrize("span", ["08:00:10:00", "3:5", "08:00:10:00 ", "3:"])
def test_states(write, span, caplog):
    caplog.set_level("INFO")
    path = write("a.csv", "id,sex,08:00,09:00,10:00\na,f,NA,work,work\nb,m,,bed,\nc,f,bed,,work\n")
    sequences = [["NA", "work", "work"], SequenceSet([[], ["bed"]]), SequenceSet([["bed"], ["work"]])]
    data = read(path, state_columns=span, label_field="Sex", missing="")
    assert data == Dataset(list("abc"), sequences, list("fmf"))
    assert "blank cells between the states of 'c'" in caplog.text


@pytest.mark.parametrize(
    ("span", "message"), [("b:a", "backwards"), ("a:z", "no column 'z'"), ("a", "FIRST")]
)
def test_bad_spans_of_states(write, span, message):
    with pytest.raises(InputError, match=message):
        read(write("a.csv", "a,b\nx,y\n"), state_columns=span)


def test_states_have_one_spelling(write):
    path = write("a.csv", "a,b,c,d\nWork,work,at\xa0home,work\n")
    assert read(path, state_columns="a:d")[0] == ["work", "work", "at home", "work"]


def test_states_that_may_be_missing(write):
    path = write("a.csv", "a,b,c\nwork,NA,#REF!\n")
    with pytest.raises(InputError, match=r"'NA'.*missing="):
        read(path, state_columns="a:c")
    assert read(path, state_columns="a:c", missing="NA")[0] == ["work"]
    assert read(path, state_columns="a:c", missing="")[0] == ["work", "NA"]


def log_with(write, early, late):
    rows = [
        ["case", "event", "time"],
        [1, "close", late],
        [2, "open", early],
        [1, "z", early],
        [1, "a", early],
    ]
    return write("log.csv", saved(rows))


@pytest.mark.parametrize(
    ("early", "late"),
    [
        ("9", "10"),
        ("9,5", "10,25"),
        ("1700000000000000000", "1700000000000000001"),
        ("2024-01-02", "2024-01-02 00:00:01"),
        ("2024-01-02T12:00+02:00", "2024-01-02T11:00Z"),
        ("31/01/2024 9:00", "01/02/2024"),
        ("1/31/2024 11:00 AM", "1/31/2024 1:00 PM"),
        ("2024/1/9", "2024/1/10"),
        ("30 Mar 2024", "2 Apr 2024"),
        ("9:30", "10:00"),
    ],
)
def test_events_are_sorted_by_time_and_ties_keep_file_order(write, early, late):
    expected = Dataset(["1", "2"], [["z", "a", "close"], ["open"]], end=True)
    assert read(log_with(write, early, late), **LOG) == expected


def test_an_ambiguous_date_asks_for_its_format(write):
    path = log_with(write, "01/02/2024 10:00", "02/01/2024 10:00")
    with pytest.raises(InputError, match=r"line 2: .*ambiguous.*time_format='%d/%m/%Y %H:%M' or"):
        read(path, **LOG)
    assert read(path, **LOG, time_format="%m/%d/%Y %H:%M")[0] == ["z", "a", "close"]
    assert read(path, **LOG, time_format="%d/%m/%Y %H:%M")[0] == ["close", "z", "a"]


@pytest.mark.parametrize(
    ("early", "late", "message"),
    [
        ("soon", "2024-01-02", "line 3: the time 'soon'"),
        ("13/01/2024", "01/13/2024", "line 3: the time '13/01/2024'"),
        ("inf", "1", "line 3: the time 'inf'"),
        ("1,234", "2", "line 3: the time '1,234'"),
        ("2024-01-02T10:00", "2024-01-02T11:00Z", "line 3: .*no time zone"),
    ],
)
def test_times_that_are_refused(write, early, late, message):
    with pytest.raises(InputError, match=message):
        read(log_with(write, early, late), **LOG)


def test_a_case_has_one_label(write):
    rows = "case,event,time,label\n1,a,1,\n1,b,2,won\n"
    assert read(write("a.csv", rows), **LOG).labels == ["won"]
    with pytest.raises(InputError, match="line 4: case '1' has two labels"):
        read(write("a.csv", rows + "1,c,3,lost\n"), **LOG)


@pytest.fixture
def fasta(write):
    return write("a.fa", ">a\nAC\n>007\nGT\n")


@pytest.mark.parametrize(
    "table",
    [
        "id\tlabel\na\tNA\n007\t01\n",
        "a\tNA\n007\t01\n",
        "protein,family\n007,01\na,NA\n",
        "\ufeffMy labels\r\n\r\nLabel;Note;ID\r\nNA;x;a\r\n;;\r\n01;y;007\r\n",
        "My labels,\nprotein,family\na,NA\n007,01\n",
        "a NA\n007 01\n",
    ],
)
def test_tables_of_labels(write, fasta, table, caplog):
    assert read(fasta, labels=write("labels.txt", table)).labels == ["NA", "01"]
    assert "WARNING" not in caplog.text


def test_bars_in_ids_are_not_delimiters(write):
    assert read(write("a.fa", ">sp|P1|A\nMK\n"), labels=write("l.tsv", "sp|P1|A\tx\n")).labels == ["x"]


def test_labels_and_groups_from_columns_tables_and_mappings(write, fasta):
    table = write("t.tsv", "name\torder\tclade\na\tx\tp\n007\ty\tp\n")
    data = read(fasta, labels=table, label_field="order", groups="clade")
    assert (data.labels, data.groups) == (["x", "y"], ["p", "p"])
    assert read(fasta, groups=write("g.csv", "a,p\n007,q\n")).groups == ["p", "q"]
    assert read(fasta, labels={"a": 1, "007": 2}).labels == [1, 2]
    with pytest.raises(InputError, match="label_field="):
        read(fasta, labels=table)


def test_unmatched_and_repeated_ids_are_reported(write, fasta, caplog):
    caplog.set_level("INFO", "ctxtree")
    assert read(fasta, labels=write("l.csv", "id,label\na,x\na,x\n7,y\n")).labels == ["x", None]
    for report in ("repeats ids, each with one label: 'a'", "match no record: '7'", "l.csv: '007'"):
        assert report in caplog.text
    with pytest.raises(InputError, match="line 3: id 'a' is repeated with two labels"):
        read(fasta, labels=write("l.csv", "id,label\na,x\na,y\n"))
    with pytest.raises(InputError, match=r"no id in .* matches a record"):
        read(fasta, labels=write("l.csv", "id,label\nq,x\n"))


def test_a_repeated_record_does_not_take_the_label_of_the_first(write):
    assert read(write("a.fa", ">a\nA\n>a\nC\n"), labels={"a": "x"}).labels == ["x", None]


def test_a_table_of_labels_inside_the_folder_is_not_a_record(write, tmp_path):
    write("a.txt", "words")
    assert read(tmp_path, labels=write("labels.csv", "a.txt,x\n")) == Dataset(["a.txt"], ["words"], ["x"])


@pytest.mark.parametrize(
    ("text", "separator", "events"),
    [
        ("<s> a </s>", " ", ["<s>", "a", "</s>"]),
        ("(A,3)-(B,2)", "-", ["(A,3)", "(B,2)"]),
        ("[f[0];g]", ";", ["f[0]", "g"]),
    ],
)
def test_only_brackets_around_the_whole_list_are_dropped(write, text, separator, events):
    assert read(write("a.lines", text + "\n"), separator=separator)[0] == events


def test_a_log_by_column_numbers_may_have_no_header(write):
    data = read(write("log.csv", "a,open\na,pay\nb,open\n"), case_column="1", event_column="2")
    assert data.sequences == [["open", "pay"], ["open"]]


def test_missing_events_and_covariates_of_a_log(write, caplog):
    path = write("log.csv", "case,event,cost\na,open,NA\na,NA,1\na,pay,2.5\nb,NA,3\n")
    data = read(path, case_column="case", event_column="event", covariates=["cost"], missing="NA")
    assert (list(data), data.attributes) == ([["open", "pay"]], [{"cost": [None, "2.5"]}])
    assert "left out: 'b'" in caplog.text
