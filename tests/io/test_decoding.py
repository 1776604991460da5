"""Files are read as they were saved, and for what they hold."""

import gzip
import io
import sys
from pathlib import Path

import pytest
from xopen import xopen

from ctxtree import InputError, read, read_batches

DOCUMENTS = Path(__file__).parent / "samples" / "documents"
TEXTS = {
    "cp1252": "Le café coûte 5 € à Zürich – c’est très cher, mais la crème brûlée est délicieuse.",
    "cp1251": "Завтра утром ожидается дождь и сильный ветер, а вечером будет ясно и холодно.",
    "cp1250": "Jutro rano będzie padał deszcz, a później słońce wyjdzie zza chmur i zrobi się cieplej.",
    "gbk": "明天早上有雨，下午转晴，晚上气温下降，请大家注意保暖，出门记得带伞。",
    "utf-16": "Завтра café 明天 🙂",
    "utf-8": "The 5 μm beads bound TNFα and IFNγ at 37 °C.",
}
LAYOUTS = {
    "a.txt": "{}\r\n",
    "a.lines": "{}\r\n",
    "a.csv": 'id,text\r\na,"{}"\r\n',
    "table.txt": "id\ttext\r\na\t{}\r\n",
    "a.jsonl": '{{"text": "{}"}}\r\n',
    "a.html": "<p>{}</p>",
}


@pytest.mark.parametrize("encoding", TEXTS)
def test_every_layout_in_every_encoding(write, monkeypatch, encoding):
    text = TEXTS[encoding]
    for name, layout in LAYOUTS.items():
        assert read(write(name, layout.format(text).encode(encoding))).sequences == [text]
    fasta = f'>a kind="{text}"\r\nACGT\r\n'.encode(encoding)
    assert read(write("a.fa.gz", gzip.compress(fasta)), label_field="kind").labels == [text]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(text.encode(encoding)))))
    assert read("-").sequences == [text]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
def test_a_large_file_whose_accents_come_late(write, encoding):
    lines = ["plain words"] * 12000 + [TEXTS[encoding]] * 4000
    assert read(write("a.lines", "\n".join(lines).encode(encoding))).sequences == lines


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
@pytest.mark.parametrize("shift", range(4))
def test_an_opening_that_ends_within_a_character(write, monkeypatch, encoding, shift):
    monkeypatch.setattr("ctxtree.io.source._OPENING_BYTES", 4096)
    lines = ["x" * (1 + shift), *[TEXTS["gbk"]] * 200]
    assert read(write("a.lines", "\n".join(lines).encode(encoding))).sequences == lines


def test_a_pipe_is_not_read_to_its_end(monkeypatch):
    monkeypatch.setattr("ctxtree.io.source._OPENING_BYTES", 2**17)
    pipe = io.BytesIO(f"{TEXTS['cp1252']}\n".encode("cp1252") * 30000)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(pipe)))
    batches = read_batches("-", format="lines", batch_symbols=1)
    assert next(batches).sequences == [TEXTS["cp1252"]]
    assert pipe.tell() < len(pipe.getvalue()) / 4


def test_few_accents_are_not_taken_for_a_disused_code_page(write):
    assert read(write("a.fa", ">a 37°C 5µm\nACGTTGCA\n>b\nGGCATT\n".encode("cp1252"))).ids == ["a", "b"]
    for text in "naïve", "it’s “ok” – 5 €":
        assert read(write("a.csv", f"id;text;label\n1;{text};a\n".encode("cp1252"))).sequences == [text]


def test_utf8_and_a_declared_charset(write):
    assert read(DOCUMENTS / "abstract.txt")[0] == TEXTS["utf-8"]
    assert read(DOCUMENTS / "cyrillic.html")[0] == "Завтра утром ожидается дождь и ветер."
    page = '<meta charset="{}"><script>' + "x = 1;\n" * 30000 + "</script><p>{}"
    assert read(write("a.html", page.format("koi8-r", "я").encode("koi8-r")))[0] == "я"
    assert read(write("a.html", page.format("iso-8859-1", "it’s").encode("cp1252")))[0] == "it’s"


def test_what_is_damaged_or_no_text_is_refused(write, tmp_path):
    with pytest.raises(InputError, match="line 1: not utf-8"):
        read(write("a.txt", "Завтра утром".encode()[:-1]), encoding="utf-8")
    with pytest.raises(InputError, match="format='bytes'"):
        read(write("a.txt", bytes(range(256)) * 9))
    with xopen(tmp_path / "a.lines.zst", "wt", threads=0) as file:
        file.writelines(f"line {number}\n" for number in range(50000))
    assert len(read(tmp_path / "a.lines.zst")) == 50000
    with pytest.raises(InputError, match="truncated"):
        read(write("b.lines.zst", (tmp_path / "a.lines.zst").read_bytes()[:-50]))


@pytest.mark.parametrize(
    ("content", "sequences"),
    [
        (">a\nMKV\n>b\nMLL\n", ["MKV", "MLL"]),
        ("> a b\nacgtacgtac gtac\n", ["acgtacgtacgtac"]),
        ("@a\nACGT\n+\nIIII\n@b\nGG\n+\n@I\n", ["ACGT", "GG"]),
        (f"@a\n{'AC' * 50000}\n+\n{'II' * 50000}\n", ["AC" * 50000]),
        ("id\ttext\na\tone, two\nb\tthree\n", ["one, two", "three"]),
        ('Export\nid;Text\na;"one; two"\nb;three\n', ["one; two", "three"]),
        ('{"text": "one"}\n{"text": "two"}\n', ["one", "two"]),
    ],
    ids=range(7),
)
def test_a_txt_file_is_read_for_what_it_holds(write, content, sequences):
    assert read(write("a.txt", content)).sequences == sequences
    assert read(write("a.txt", content), "text").sequences == [content[:-1]]


@pytest.mark.parametrize(
    "text",
    [
        "> Are you coming?\nAbsolutely",
        "> Are you coming?\nOK",
        ">be me\n>write a test\nlol",
        "@ann hello\nsee you\n+1",
        "\tOne paragraph.\n\tAnother.\n\tA third.",
        "Roses, red\nViolets, blue\nSugar, sweet",
        "1,2,3,4",
    ],
)
def test_prose_stays_one_text(write, text):
    assert read(write("a.txt", text)).sequences == [text]


def test_a_table_that_may_be_a_text_is_refused(write):
    path = write("a.txt", "kind\tmessage\nham\tsee you\nspam\twin now\n")
    with pytest.raises(InputError, match=r"2 columns parted by tabs.*text_column=.*format='text'"):
        read(path)
    assert read(path, text_column="message").sequences == ["see you", "win now"]


@pytest.mark.parametrize("suffix", ["narrowPeak", "broadPeak.gz", "bedGraph", "wig", "bw"])
def test_places_on_a_genome_are_refused(write, suffix):
    with pytest.raises(InputError, match="give the sequences as FASTA"):
        read(write(f"a.{suffix}", "chr1\t40\t80\n"))


def test_json_lines_are_an_event_log_where_its_columns_are_named(write):
    rows = "".join(f'{{"case": {case}, "event": "{event}"}}\n' for case, event in ["1a", "2b", "1c"])
    for name in "a.jsonl", "a.json", "a.txt":
        assert read(write(name, rows), case_column="case", event_column="event").sequences == [
            ["a", "c"],
            ["b"],
        ]
