import json
import pickle

import pytest

from ctxtree import InputError, read
from ctxtree.data.label_sets import LabelSet, joining_mark

SETS = [{"a", "b"}, {"b"}, set()]


def lines_of(labels):
    return "\n".join(json.dumps({"text": "some text", "label": label}) for label in labels)


@pytest.mark.parametrize(
    ("name", "content", "settings"),
    [
        ("t.csv", 'text,label\np," b , a,"\nq,b\nr,\n', {"label_separator": ","}),
        (
            "t.csv",
            "text,tags\np,a|b\nq,b|b\nr,NA\n",
            {"label_separator": "|", "label_field": "tags", "missing": "NA"},
        ),
        ("t.jsonl", lines_of([["b", " a"], "b", []]), {}),
        ("t.jsonl", lines_of([["a", "b"], ["b"], None]), {}),
        ("t.jsonl", lines_of(["a b", "b", ""]), {"label_separator": " "}),
        ("t.txt", "__label__a __label__b p\n__label__b q\nr\n", {}),
        ("t.fa", ">p go=a,b\nACGT\n>q go=b\nACGT\n>r\nACGT\n", {"label_separator": ",", "label_field": "go"}),
    ],
)
def test_each_format_gives_sets(write, name, content, settings):
    data = read(write(name, content), **settings)
    assert data.labels == SETS
    assert repr(data) == "<Dataset of 3 sequences with 2 labels>"


def test_lists_in_parquet(tmp_path):
    pandas = pytest.importorskip("pandas")
    pytest.importorskip("pyarrow")
    for labels, expected in [
        ([["a", "b"], ["b"], []], SETS),
        ([["a"], ["b"], []], [{"a"}, {"b"}, set()]),
        ([[1], [2], [1]], ["1", "2", "1"]),
    ]:
        pandas.DataFrame({"text": list("pqr"), "label": labels}).to_parquet(tmp_path / "t.parquet")
        assert read(tmp_path / "t.parquet").labels == expected


def test_lists_of_one_label_are_ordinary_labels(write):
    assert read(write("t.jsonl", lines_of([["a"], ["b"], "a"]))).labels == ["a", "b", "a"]


def test_a_table_of_labels_tells_no_label_from_no_row(write):
    records = write("t.fa", ">p\nACGT\n>q\nACGT\n>r\nACGT\n>s\nACGT\n")
    table = write("l.tsv", "p\ta,b\nq\tb\nr\t\n")
    assert read(records, labels=table, label_separator=",").labels == [*SETS, None]
    assert read(records, labels={"p": ["a", "b"], "q": "b", "r": ()}).labels == [*SETS, None]


def test_a_blank_cell_does_not_take_the_name_of_its_folder(tmp_path):
    (tmp_path / "part").mkdir()
    (tmp_path / "part" / "t.csv").write_text("text,label\np,a;b\nq,b\nr,\n")
    assert read(tmp_path, label_separator=";").labels == SETS
    assert read(tmp_path, label_separator=";", per_file=True).labels == [{"a", "b"}]


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"label_separator": ""}, "must be some text"), ({"label_separator": ",", "lineage": True}, "not both")],
)
def test_refusals(write, settings, message):
    with pytest.raises(InputError, match=message):
        read(write("t.csv", "text,label\np,a\n"), **settings)


@pytest.mark.parametrize(
    ("labels", "mark"),
    [
        (["a", "b", "a,b"], ","),
        (["a|b", "b|c", "a|c", "c"], "|"),
        (["a; b", "a", "b", "c; a", "c"], ";"),
        (["Austen, Jane", "Eyre, Jane", "James, Henry", "Henry, James"], None),
        (["Paris, Texas", "Austin, Texas", "Texas"], None),
        (["A", "B", "A;other", "B;other", "A;A", "A;A;x"], None),
        (["1,5", "2,5", "1", "2"], None),
    ],
)
def test_combinations_are_told_from_names_and_lineages(labels, mark):
    assert joining_mark(labels) == mark


def test_a_set_is_written_so_that_it_can_be_parted_again():
    assert str(pickle.loads(pickle.dumps(LabelSet("ba", " + ")))) == "a + b"
    assert str(LabelSet(["a, b", "c"])) == "a, b|c"
