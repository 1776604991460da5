"""The text within HTML, TEI and docx."""

import re
import warnings
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ctxtree._support.extras import from_extra
from ctxtree._support.wording import option
from ctxtree.errors import InputError
from ctxtree.io.names import composed
from ctxtree.io.readers.foreign import checked_zip, local_name, refusing
from ctxtree.io.readers.texts import without_gutenberg
from ctxtree.io.records import Record
from ctxtree.io.settings import ReadOptions
from ctxtree.io.source import Source

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

    from docx.table import Table
    from docx.text.paragraph import Paragraph

_BREAK = "\0"  # marks the edges of blocks, since no document holds it
_HTML_BLOCKS = "p div br li tr td th h1 h2 h3 h4 h5 h6 pre blockquote section article dd dt"
_TEI_BLOCKS = {"p", "l", "lb", "head", "div", "item", "cell", "speaker", "stage", "ab"}


def read_html(source: Source, lines: Iterable[str], _options: ReadOptions) -> Iterator[Record]:
    from bs4 import BeautifulSoup

    with refusing(source, "HTML"), warnings.catch_warnings(action="ignore"):
        page = BeautifulSoup("".join(lines), "html.parser")
        for tag in page(["title", "script", "style", "template"]):
            tag.extract()
        for tag in page(_HTML_BLOCKS.split()):
            tag.insert_before(_BREAK)
            tag.insert_after(_BREAK)
    yield _document(source, page.get_text().split(_BREAK))


def read_tei(source: Source, _lines: Iterable[str], _options: ReadOptions) -> Iterator[Record]:
    from defusedxml.ElementTree import fromstring

    content = source.content()
    with refusing(source, "TEI"):
        root = fromstring(content)
    if not local_name(root).lower().startswith("tei"):
        raise InputError(f"{source} is XML, but neither TEI nor XES; {option('format', 'text')} reads it raw")
    for element in root.iter():
        if local_name(element) in ("choice", "app", "rdgGrp"):
            _keep_one_reading(element)
        elif local_name(element) in ("teiHeader", "note", "fw", "del"):
            tail = element.tail
            element.clear()
            element.tail = tail
        elif local_name(element) in _TEI_BLOCKS and element.get("break") != "no":
            element.text = _BREAK + (element.text or "")
            element.tail = _BREAK + (element.tail or "")
    yield _document(source, "".join(root.itertext()).split(_BREAK))


def _keep_one_reading(element: "Element") -> None:
    """The editor's, or else the first. Side by side, the alternatives would make words that nobody wrote."""
    edited = [child for child in element if local_name(child) in ("corr", "expan", "reg", "lem")]
    readings = [child for child in element if local_name(child) != "note"]
    element.text = None
    element[:] = (edited or readings)[:1]
    for kept in element:
        kept.tail = None


def read_docx(source: Source, _lines: Iterable[str], _options: ReadOptions) -> Iterator[Record]:
    docx = from_extra("formats", "docx", f"reading {source}")
    archive = checked_zip(source)
    with refusing(source, "docx"):
        paragraphs = list(_paragraphs(docx.Document(archive).iter_inner_content()))
    yield _document(source, paragraphs)


def _paragraphs(blocks: Iterable["Paragraph | Table"]) -> Iterator[str]:
    from docx.table import Table

    for block in blocks:
        if not isinstance(block, Table):
            yield block.text
            continue
        for row in block.rows:
            for cell in dict.fromkeys(row.cells):  # a merged cell is listed once for each column
                yield from _paragraphs(cell.iter_inner_content())


def _document(source: Source, blocks: Iterable[str]) -> Record:
    """A line for each paragraph."""
    lines = (re.sub(r"[ \t\r\n]+", " ", block).strip() for block in blocks)
    return Record(source.name, without_gutenberg(source, composed("\n".join(filter(None, lines)))))
