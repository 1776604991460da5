"""Documents give their words, each once, however they are marked up."""

import io
import zipfile
from pathlib import Path

import pytest

from ctxtree import InputError, read

DOCUMENTS = Path(__file__).parent / "samples" / "documents"


def word_file(body):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", '<R><R Type="x/officeDocument" Target="/word/main.xml"/></R>')
        archive.writestr("word/main.xml", f'<document xmlns="w"><body>{body}</body></document>')
    return content.getvalue()


def paragraph(text):
    return f"<p><r><t>{text}</t></r></p>"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "tracked.docx",
            "The cat INSERTED on the mat.\nMoved: MOVED\nBLOCKCONTROL\n"
            "Inline INLINECONTROLSMARTTAGFIELDLINK\nTEXTBOX\nVMERGED\nr1\nr2\nr3",
        ),
        ("blocks.html", "Site\nHome\nBody\nCap\nFoot\nT\na\nb\nc\nd\n漢"),
        ("edition.xml", "example and one two\nHello\nBye\nDear\nYours"),
    ],
)
def test_samples(name, text):
    assert read(DOCUMENTS / name)[0] == text


def test_word_s_copies_and_covered_cells_are_left_out(write):
    box = f"<txbxContent>{paragraph('box')}</txbxContent>"
    body = (
        f"<p><r><t>one</t><tab/><t>wo</t><Choice>{box}</Choice><Fallback>{box}</Fallback><t>rd</t></r>"
        "<moveFrom><r><t>moved</t></r></moveFrom></p>"
        f'<tc><tcPr><gridSpan val="2000000000"/><vMerge val="restart"/></tcPr>{paragraph("cell")}</tc>'
        f"<tc><tcPr><vMerge/></tcPr>{paragraph('cell')}</tc>{paragraph('end')}"
    )
    assert read(write("a.docx", word_file(body)))[0] == "box\none word\ncell\nend"


def test_a_bomb_of_small_elements_is_refused(write):
    with pytest.raises(InputError, match="past the limit"):
        read(write("a.docx", word_file("<p/>" * 3_000_000)))


def test_words_of_a_corpus_and_glosses_without_end_tags(write):
    assert read(write("a.xml", "<TEI><text><s><w>a</w><w>b</w><pc>.</pc></s></text></TEI>"))[0] == "a b."
    assert read(write("a.html", "<ruby>漢<rp>(<rt>kan<rp>)</ruby>字 AT&T"))[0] == "漢字 AT&T"


def test_a_stray_marked_section(write):
    assert read(write("a.html", "<![if x]>one <![odd]>two"))[0] == "one two"


def test_files_that_invite_backtracking(write):
    comments = "<!-- a -->\n" * 60
    assert read(write("a.md", comments + "words"))[0] == comments + "words"
    assert read(write("a.xml", comments + "<TEI>words</TEI>"))[0] == "words"
    text = "***" + "\n" * 200_000 + "words"
    assert read(write("a.txt", text))[0] == text
    assert read(write("a.html", "<div>a" * 20000))[0] == "\n".join("a" * 20000)
    assert read(write("a.html", "words" + "<!--" * 50000))[0] == "words"


def test_an_alignment_that_stops_after_its_title(write):
    with pytest.raises(InputError, match="ends early"):
        read(write("a.aln", "CLUSTAL X (1.81) multiple sequence alignment\n\n"))
