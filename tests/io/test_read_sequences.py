"""FASTA, FASTQ, texts, folders, compression and limits."""

import bz2
import gzip
import io
import lzma
import pickle
import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import train_test_split

from ctxtree import Dataset, InputError, SequenceSet, read
from ctxtree._support import limits
from ctxtree.data.sequences import gather
from ctxtree.errors import LimitError
from ctxtree.io.names import composed
from ctxtree.io.reader import read_batches
from ctxtree.io.readers.headers import header_field

FASTA = ">a kind=x A>G\nACGT\nAC\n>b kind=y\nGG\n>empty kind=x\n"
FASTQ = "@a kind=x\nACGTAC\n+\n@IIII>\n@b kind=y\nGG\n+\nII\n@empty kind=x\n\n+\n\n"
EXPECTED = Dataset(["a", "b", "empty"], ["ACGTAC", "GG", ""], ["x", "y", "x"])
WAYS_TO_SAVE = {
    "clean": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "no last newline": lambda text: text.rstrip("\n").encode(),
    "blank lines": lambda text: f"\n\n{text}\n\n".encode(),
    "trailing spaces": lambda text: text.replace("\n", " \n").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip members": lambda text: gzip.compress(text[:9].encode()) + gzip.compress(text[9:].encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
}


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
@pytest.mark.parametrize("text", [FASTA, FASTQ], ids=["fasta", "fastq"])
def test_every_way_of_saving_gives_the_same_records(write, text, way):
    assert read(write("no_suffix", WAYS_TO_SAVE[way](text)), label_field="kind") == EXPECTED


@pytest.mark.parametrize("way", ["clean", "gzip"])
def test_standard_input(monkeypatch, way):
    stream = io.BufferedReader(io.BytesIO(WAYS_TO_SAVE[way](FASTA)))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
    assert read("-", label_field="kind") == EXPECTED


def test_comments_and_a_title_are_not_sequence(write, caplog):
    caplog.set_level("INFO")
    assert read(write("a.pro", "Some title\n>p\n;note\nMK V\n\n;note\nLL\n")).sequences == ["MKVLL"]
    assert "line 1: passed over text" in caplog.text


def test_joined_files_that_each_have_a_byte_order_mark(write):
    assert read(write("a.fa", "\ufeff>a\nAC\n\ufeff>b\nGT\n")).sequences == ["AC", "GT"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.fa", ">a\nAC>b\nGT\n", r"a\.fa, line 2: there is a '>' inside a sequence"),
        ("a.fa", "ACGT\n", "line 1: no '>' header"),
        ("a.fa", "ACGTACGTACGT\n>b\nAC\n", "line 1: a sequence comes before any '>' header"),
        ("a.fa", "@a\nAC\n+\n>I\n", "line 1: .*format='fastq'"),
        ("a.fa", "", r"a\.fa is empty"),
        ("a.fq", "\n", r"a\.fq is empty"),
        ("a.fq", "@a\nAC\n+\nII\n@b\nACG\n+\nII\n", "not valid FASTQ after record 'a'"),
        ("a.fa.gz", gzip.compress(FASTA.encode(), mtime=0)[:-12], "truncated"),
        ("a.fa.gz", b"this was never compressed", "cannot be unpacked"),
        (
            "a.lines",
            "liné\n".encode() * 90000 + b"\xe9\n",
            r"a\.lines, line 90001: not utf-8 .*0xe9.*encoding=",
        ),
        ("a.lines", "some words".encode("utf-16-le"), "line 1: not utf-8 .*encoding="),
        ("a.ods", b"PK", "save it as CSV"),
        ("a.tar.gz", b"", "unpack it"),
        ("a.jsonl", '{"text": "a"}\n{"text": ', "line 2: not JSON"),
        ("a.jsonl", '{"body": "a"}', "line 1: .*'body'.*text_column="),
        ("a.jsonl", '{"text": true}', "line 1: a sequence must be"),
        ("a.jsonl", '{"text": "\\ud83d"}', "line 1: .*half of a character"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_name_the_file_the_place_and_the_cause(write, monkeypatch, name, content, message):
    monkeypatch.setattr("ctxtree.io.source._OPENING_BYTES", 2**16)
    with pytest.raises(InputError, match=message):
        read(write(name, content))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_stated_encoding(write, encoding):
    assert read(write("a.txt", "café\r\nthé".encode(encoding)), encoding=encoding).sequences == ["café\nthé"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoding": "klingon"}, "no text encoding"),
        ({"encoding": "rot13"}, "no text encoding"),
        ({"format": "doc"}, "format must be one of"),
        ({"chunk": 0}, "chunk must be"),
        ({"label_field": "colour"}, "no record has a label in the field 'colour'"),
        ({"groups": "colour"}, "record 'a' has no group"),
        ({"event_column": "e"}, "needs both"),
        ({"state_columns": "1:2"}, "need a table"),
    ],
)
def test_bad_options(write, options, message):
    with pytest.raises(InputError, match=message):
        read(write("a.fa", FASTA), **options)


@pytest.mark.parametrize(
    ("header", "name", "value"),
    [
        ("p kind=a other=b", "kind", "a"),
        ("p subkind=a kind=b and more", "kind", "b"),
        ("p place=Cell wall kind=b", "place", "Cell wall"),
        ("p Kind=007", "kind", "007"),
        ('p kind="a b" c', "kind", "a b"),
        ("p [organism=Mus musculus] gene", "organism", "Mus musculus"),
        ("p;size=12;kind=a;", "size", "12"),
        ("p Ferredoxin OS=Homo sapiens", "OS", "Homo sapiens"),
        ("p kind= other=b", "kind", None),
    ],
)
def test_header_fields(header, name, value):
    assert header_field(header, name) == value


@given(st.lists(st.sampled_from(["a", "b", "a#2", "a#3", "a#2#2"]), min_size=1))
def test_repeated_ids_never_merge_records(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "repeats.fa"
    path.write_text("".join(f">{name}\n{'A' * size}\n" for size, name in enumerate(names)))
    data = read(path)
    assert len(set(data.ids)) == len(names)
    assert [len(sequence) for sequence in data] == list(range(len(names)))


def test_repeated_ids_are_numbered_with_a_note(write, caplog):
    assert read(write("a.fa", ">a\nA\n>a\nC\n")).ids == ["a", "a#2"]
    assert "a#2" in caplog.text


def test_a_folder_gives_paths_as_ids_and_sub_folders_as_labels(write, tmp_path):
    write(unicodedata.normalize("NFD", "texts/Zoé/b.txt"), unicodedata.normalize("NFD", "été\r\n"))
    write("texts/007/deep/a.txt", "> quoted")
    for clutter in (".DS_Store", "007/._a.txt", "Thumbs.db", ".git/config", "__MACOSX/x", "007/a.txt~"):
        write(f"texts/{clutter}", b"\xff\x00")
    expected = Dataset(["007/deep/a.txt", "Zoé/b.txt"], ["> quoted", "été"], ["007", "Zoé"])
    assert read(tmp_path / "texts") == expected


@pytest.mark.parametrize("ending", ["", "\n", "\r\n\r\n", "\n  \n"])
def test_a_text_keeps_all_but_its_final_line_ends(write, ending):
    assert read(write("a.txt", " one \n\ntwo " + ending)).sequences == [" one \n\ntwo "]


def test_missing_files_and_empty_folders(tmp_path):
    with pytest.raises(InputError, match="is empty"):
        read(tmp_path)
    with pytest.raises(FileNotFoundError):
        read(tmp_path / "absent.fa")


def test_lines_json_lines_and_bytes(write):
    assert read(write("a.txt", "ACG \n\nto be\n"), format="lines") == Dataset(["1", "2"], ["ACG", "to be"])
    assert read([write("a.lines", "x"), write("b.lines", "y")]).ids == ["a.lines:1", "b.lines:1"]
    rows = '{"ID": 7, "Text": "e\\u0301", "label": "NA"}\n\n{"text": ["a", 1], "label": true}\n'
    assert read(write("a.jsonl", rows)) == Dataset(["7", "2"], ["é", ["a", 1]], ["NA", "true"])
    assert read(write("a.bin", b"\xff\r\n"), format="bytes").sequences == [b"\xff\r\n"]


def test_per_file_and_chunks(write):
    path = write("genome.fa", ">c1\nACGTA\n>c2\nGG\n")
    assert read(path, per_file=True) == Dataset(["genome.fa"], [SequenceSet(["ACGTA", "GG"])])
    assert read(path, chunk=3) == Dataset(
        ["c1:1-3", "c1:4-5", "c2:1-2"], ["ACG", "TA", "GG"], groups=["c1", "c1", "c2"]
    )
    both = read(path, per_file=True, chunk=3)
    assert (both.sequences, both.groups) == (["ACG", "TA", "GG"], ["genome.fa"] * 3)


def test_batches_add_up_to_the_whole(write):
    path = write("a.fa", ">a\nACGT\n" * 50)
    batches = list(read_batches(path, batch_symbols=1000))
    assert len(batches) == 5
    assert [name for batch in batches for name in batch.ids] == read(path).ids


def test_limits_on_a_record_and_on_unpacked_size(write, monkeypatch):
    many = write("many.fa.gz", gzip.compress((">a\n" + "A" * 1000 + "\n").encode() * 1000))
    monkeypatch.setattr(limits, "MAX_RECORD_LENGTH", 200_000)
    monkeypatch.setattr("ctxtree.io.source._OPENING_BYTES", 2**16)
    assert len(read(many)) == 1000
    with pytest.raises(LimitError, match="a record past the limit of 200,000"):
        read(write("long.fa.gz", gzip.compress(b">a\n" + b"A" * 10**6)))
    monkeypatch.setattr(limits, "free_memory", lambda: 2_000_000)
    with pytest.raises(LimitError, match="unpacked input"):
        read(many)
    assert sum(map(len, read_batches(many, batch_symbols=50_000))) == 1000


def test_a_record_that_unpacks_beyond_reason(write):
    with pytest.raises(LimitError, match="more than 100 times"):
        read(write("a.txt.gz", gzip.compress(b"A" * 2**20) * 10_000))


def test_a_dataset_is_a_collection_that_keeps_its_ids():
    assert gather(EXPECTED).ids == EXPECTED.ids
    assert EXPECTED[[2, 0]] == Dataset(["empty", "a"], ["", "ACGTAC"], ["x", "x"])
    assert pickle.loads(pickle.dumps(EXPECTED)) == EXPECTED
    first, second = train_test_split(EXPECTED, test_size=1, shuffle=False)
    assert (first.ids, second.ids) == (["a", "b"], ["empty"])
    with pytest.raises(InputError, match="2 sequences, but 1 ids"):
        Dataset(["a"], ["A", "C"])


@given(
    st.lists(
        st.text("\u0301\u0323\u0344\u0f73\u05b0\u0903\u2260\u3099", min_size=30, max_size=80), max_size=3
    )
)
def test_long_runs_of_accents_are_composed_as_unicode_says(runs):
    text = "e" + "\u304b".join(runs)
    assert composed(text) == unicodedata.normalize("NFC", text)


def test_a_letter_with_countless_accents(write):
    """Sorting them by insertion, as `normalize` does, would take many minutes."""
    data = read(write("a.txt", "x" + "\u0301\u0323" * 200_000))
    assert data[0] == "x" + "\u0323" * 200_000 + "\u0301" * 200_000


@pytest.mark.parametrize("batch_symbols", [None, 1000])
@pytest.mark.parametrize(
    "values",
    [
        ["cell wall", "outer membrane"] * 10 + ["cell wall"],
        ["spam", "ham"] * 10 + ["Spam"],
        ["1", "2"] * 10 + ["1.0"],
    ],
)
def test_batches_have_the_labels_of_the_whole(write, values, batch_symbols):
    path = write("a.fa", "".join(f">s{n} kind={value}\nACGT\n" for n, value in enumerate(values)))
    batches = list(read_batches(path, batch_symbols=batch_symbols, label_field="kind"))
    labels = [label for batch in batches for label in batch.labels]
    assert labels == read(path, label_field="kind").labels == [*values[:-1], values[0]]


@pytest.mark.parametrize("ending", ["next=1", "; more", "| more"])
def test_a_field_that_countless_spaces_follow(ending):
    """A pattern that started anew at each space would take many minutes."""
    assert header_field("a kind=x y" + " " * 300_000 + ending, "kind") == "x y"
