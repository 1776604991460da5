"""JSON in the shapes that programs write it."""

import json

import pandas as pd
import pytest

from ctxtree import Dataset, InputError, read
from ctxtree.io.readers.json_lines import json_lines_table
from ctxtree.io.source import table_source

RECORDS = [{"text": "salt and flour", "label": "food"}, {"text": "rain", "label": "weather"}]
TEXTS = Dataset(["1", "2"], ["salt and flour", "rain"], ["food", "weather"])
FRAME = pd.DataFrame(RECORDS, index=["1", "2"])


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_records_in_an_array_a_wrapper_or_one_after_another(write, name, indent):
    for whole in RECORDS, {"version": 2, "tags": [{"a": 1}], "data": RECORDS}:
        assert read(write(name, json.dumps(whole, indent=indent))) == TEXTS
    assert read(write(name, "\n".join(json.dumps(record, indent=indent) for record in RECORDS))) == TEXTS


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table"])
def test_frames_of_pandas(write, orient):
    assert read(write("a.json", FRAME.to_json(orient=orient))) == TEXTS


def test_an_array_of_strings_is_texts_in_json_and_tokens_in_json_lines(write):
    assert read(write("a.json", '["ab", "c"]')).sequences == ["ab", "c"]
    assert read(write("a.jsonl", '["ab", "c"]')).sequences == [["ab", "c"]]
    assert read(write("a.json", '[["a", "b"], ["c"]]')).sequences == [["a", "b"], ["c"]]
    assert read(write("a.json", '[["a", "b"], ["c", "d"]]'), "jsonl").sequences == [["a", "b"], ["c", "d"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FRAME.to_json(orient="values"), "rows of a table or lists of tokens"),
        (json.dumps(FRAME.to_dict("list")), "columns of a table or the tokens of one record"),
        (json.dumps({"train": RECORDS, "test": RECORDS}), "records under 'train', 'test'"),
        ('[\n{"text": "a"},\n{"body": "b"}\n]', "line 3: there is no key 'text'"),
        ('[\n{"text": "a"},\n{"text": "b"}', "line 3: not JSON"),
        ("[" * 5000, "line 1"),
        ("[]", "no records"),
    ],
    ids=["values", "lists", "two arrays", "no key", "cut short", "deep", "empty"],
)
def test_json_that_is_refused(write, content, message):
    with pytest.raises(InputError, match=message):
        read(write("a.json", content))


def test_nested_keys_gaps_and_lists_of_one_label(write):
    rows = '{"doc": {"body": "a"}, "label": ["x"]}\n{"doc": {"body": null}, "label": NaN}\n'
    data = read(write("a.jsonl", rows), text_column="doc.body")
    assert (data.sequences, data.labels) == (["a", ""], ["x", None])


def test_a_table_has_every_key_and_paths_for_nested_ones(write):
    path = write("a.jsonl", '{"trace": {"id": 7.0}, "act": "open"}\n\n{"act": "pay", "cost": 2.5}\n')
    source = table_source(path, "utf-8")
    table = json_lines_table(source, source.lines(), lambda _row: True)
    assert table.header == ["trace.id", "act", "cost"]
    assert list(table) == [(1, ["7", "open", ""]), (3, ["", "pay", "2.5"])]
