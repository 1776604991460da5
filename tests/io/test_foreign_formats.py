"""Each format gives the records of the clean file, or one clear message."""

import gzip
import io
import zipfile

import docx
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

from ctxtree import InputError, SmoothedTree, read
from ctxtree.data.sequences import gather

TABLE = pd.DataFrame(
    {"id": [7, 8, 9], "text": ['say "hi",\tthen\ngo', "café", "007"], "label": ["NA", None, "b"]}
)
BASES = {"first": "ACGTACGTAA" * 9, "second_long_name": "TTGACCAGTA" * 9}
SEQUENCE_FORMATS = {
    "gb": "genbank",
    "embl": "embl",
    "phy": "phylip-relaxed",
    "nex": "nexus",
    "aln": "clustal",
    "sto": "stockholm",
}
DOCUMENTS = {
    "html": "<html><head><title>T</title><style>p{}</style></head>"
    "<body><p>Caf&eacute; <b>au</b>\n lait<p>Two",
    "xml": "<TEI xmlns='x'><teiHeader>T</teiHeader>"
    "<text><p>Café <hi>au</hi><note>n</note> lait</p><l>Two</l></text></TEI>",
    "txt": "Title\n*** START OF THE PROJECT GUTENBERG EBOOK X ***\n\nCafé au lait\nTwo\n"
    "*** END OF THE PROJECT GUTENBERG EBOOK X ***\nLicence",
}
XES = '<log xes.version="1"><trace><event><string key="concept:name" value="a"/></event></trace></log>'


@pytest.fixture
def files(write, tmp_path):
    records = [
        SeqRecord(Seq(bases), name, name, "", annotations={"molecule_type": "DNA"})
        for name, bases in BASES.items()
    ]
    for suffix, name in SEQUENCE_FORMATS.items():
        SeqIO.write(records, tmp_path / f"a.{suffix}", name)
    TABLE.to_csv(tmp_path / "a.csv", index=False)
    TABLE.to_excel(tmp_path / "a.xlsx", index=False)
    TABLE.to_parquet(tmp_path / "a.parquet")
    document = docx.Document()
    document.add_paragraph("Café au lait")
    document.add_table(1, 1).cell(0, 0).text = "Two"
    document.save(tmp_path / "a.docx")
    for suffix, text in (DOCUMENTS | {"xes": XES}).items():
        write(f"a.{suffix}", text)
    return {path.suffix[1:]: path for path in sorted(tmp_path.iterdir())}


def test_each_gives_the_records_of_the_clean_file(files, write):
    for suffix in SEQUENCE_FORMATS:
        for path in [files[suffix], write("unnamed", files[suffix].read_bytes())][: 1 + (suffix != "phy")]:
            assert dict(zip((data := read(path)).ids, data, strict=True)) == BASES
    assert read(files["xlsx"]) == read(files["parquet"]) == read(files["csv"])
    for suffix in *DOCUMENTS, "docx":
        assert read(files[suffix]).sequences == ["Café au lait\nTwo"]
    assert read(files["html"], "text")[0] == DOCUMENTS["html"]
    assert ((log := read(write("b.xes.gz", gzip.compress(XES.encode())))).sequences, log.end) == (
        [["a"]],
        True,
    )


def test_a_damaged_file_gives_a_result_or_a_message(files):
    random, n_refused = np.random.default_rng(0), 0
    for path in files.values():
        whole = path.read_bytes()
        for at in random.integers(len(whole), size=12):
            path.write_bytes(whole[:at] + random.bytes(2) + whole[at + 5 :] * int(at % 3 > 0))
            try:
                assert len(read(path))
            except InputError:
                n_refused += 1
    assert n_refused > 50


def test_entities_and_bombs_are_refused(write):
    for name in "a.xml", "a.xes":
        with pytest.raises(InputError, match="never expanded"):
            read(write(name, '<?xml version="1.0"?><!DOCTYPE a [<!ENTITY b "c">]><TEI>&b;</TEI>'))
    with zipfile.ZipFile(bomb := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", bytes(2**27))
    for name in "a.docx", "a.xlsx":
        with pytest.raises(InputError, match="past the limit"):
            read(write(name, bomb.getvalue()))


def test_lists_row_names_and_frames(write, tmp_path):
    cases = [("open", "pay"), ("open",)]
    pd.DataFrame({"sequence": list(map(list, cases))}).to_parquet(tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet").sequences == list(map(list, cases))
    for frame in pd.DataFrame({"case": cases}), pl.DataFrame({"case": cases}):
        assert gather(frame).sequences == list(map(list, cases))
    data = read(write("r.tsv", '"text"\t"label"\n"r1"\t"abc"\t"x"\n"r2"\t"def"\t"y"\n'))
    assert (data.ids, data.sequences, data.labels) == (["r1", "r2"], ["abc", "def"], ["x", "y"])


def test_one_odd_record_does_not_change_the_alphabet_in_silence(write):
    assert read(write("a.fa", ">a\nACGT\n!a comment\nAC\n"))[0] == "ACGTAC"
    with pytest.raises(InputError, match=r"X\[20\] has 'e' .* not in the 'dna' alphabet"):
        SmoothedTree(depth=1).fit(["ACGT" * 10] * 20 + ["see note 3"])


def test_a_note_beside_a_workbook_s_table_shifts_no_column(tmp_path):
    book = openpyxl.Workbook()
    for row in ["id", "text", "label"], ["a", "one two", "x", "check this"], ["b", "three", "y"]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    data = read(tmp_path / "a.xlsx")
    assert (list(data), data.labels) == (["one two", "three"], ["x", "y"])


def test_joined_gutenberg_books_are_all_kept(write):
    book = "Head\n*** START {0} ***\n{{}}\n*** END {0} ***\nTerms\n".format(
        "OF THE PROJECT GUTENBERG EBOOK A"
    )
    assert read(write("all.txt", book.format("First.") + book.format("Second.")))[0] == "First.\n\nSecond."


def test_strays_are_the_lesser_part_of_a_folder(write, tmp_path):
    for number in range(30):
        write(f"posts/{number}", "a post")
    write("posts/odd.fa", ">a\nACGT\n")
    write("genes/a.fa", ">a\nACGT\n")
    write("genes/b.txt", ">b\nGGCCGGCCGGCC\n")
    assert (len(read(tmp_path / "posts")), read(tmp_path / "genes").ids) == (31, ["a", "b"])


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("I <choice><sic>recieved</sic><corr>received</corr></choice> it", "I received it"),
        ("a <choice><expan>letter</expan><abbr>lre</abbr></choice>.", "a letter."),
        ("lo<choice>\n <orig>u</orig>\n <reg>v</reg>\n</choice>e", "love"),
        ("<choice><unclear>hat</unclear><unclear>cat</unclear></choice>", "hat"),
        ("so <subst><del>today</del><add>late</add></subst> and <del>not </del>well", "so late and well"),
        ("too <app><rdg>sullied</rdg><lem>so<note>n</note>lid</lem></app> flesh", "too solid flesh"),
        ("<app><note>n</note><rdgGrp><rdg>a</rdg><rdg>b</rdg></rdgGrp><rdg>c</rdg></app>", "a"),
        ("a <sic>recieved</sic> one", "a recieved one"),
    ],
)
def test_an_edition_gives_one_reading(write, markup, text):
    assert read(write("a.xml", f"<TEI><text><p>{markup}</p></text></TEI>")).sequences == [text]


def test_a_workbook_s_rows_are_found_and_numbered_as_a_csv_file_s(tmp_path, caplog):
    book = openpyxl.Workbook()
    for row in ["Export"], [], ["case", "event"], [1, "two\nlines"], ["case", "event"], [1.0, None]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    with caplog.at_level("INFO"), pytest.raises(InputError, match="line 6: column 'event' is blank"):
        read(tmp_path / "a.xlsx", case_column="case", event_column="event")
    assert "the table starts at line 3" in caplog.text
    assert "line 5: passed over a repeat of the header" in caplog.text


def test_a_comma_in_a_workbook_s_cell_parts_nothing(tmp_path):
    pd.DataFrame({"text": ["a, b", "c, d"], "notes, text, more": ["e,f,g", "h"]}).to_excel(
        tmp_path / "a.xlsx", index=False
    )
    assert read(tmp_path / "a.xlsx").sequences == ["a, b", "c, d"]


@pytest.mark.parametrize(
    ("n_taxa", "n_blocks", "layout"), [(20_001, 1, "interleave=no"), (5000, 17, "INTERLEAVE")]
)
def test_a_nexus_matrix_that_would_take_minutes_is_refused(write, n_taxa, n_blocks, layout):
    rows = "".join(f"t{n} A\n" for n in range(n_taxa)) * n_blocks
    head = f"#NEXUS\nbegin data;\ndimensions ntax={n_taxa} nchar={n_blocks};\nformat datatype=dna {layout};\n"
    with pytest.raises(InputError, match=f"{n_taxa:,} taxa .* save the alignment as FASTA"):
        read(write("a.nex", f"{head}matrix\n{rows};\nend;\n"))


@pytest.mark.filterwarnings("ignore::Bio.BiopythonParserWarning")
def test_a_genbank_file_that_stops_within_a_sequence_is_refused(write):
    records = [
        SeqRecord(Seq(bases), name, annotations={"molecule_type": "DNA"}) for name, bases in BASES.items()
    ]
    lines = "".join(record.format("genbank") for record in records).splitlines(keepends=True)
    assert read(write("unmarked.gb", "".join(lines[:-1]))).sequences == list(BASES.values())
    with pytest.raises(InputError, match=r"truncated: .* 'second_long_name', stops after 60 of 90"):
        read(write("cut.gb", "".join(lines[:-2])))
