"""Whole documents: plain text, and the text within HTML, TEI and docx."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from ctxtree._support.extras import from_extra
from ctxtree._support.progress import log
from ctxtree._support.wording import option
from ctxtree.errors import InputError
from ctxtree.io.foreign import checked_zip, local_name, refusing
from ctxtree.io.records import ReadOptions, Record, composed
from ctxtree.io.source import Source

_GUTENBERG = r"(?im)^\W*\*\*\* ?{} OF (THE|THIS) PROJECT GUTENBERG[^*]*\*\*\*.*$"
_HTML_BLOCKS = "p div br li tr td th h1 h2 h3 h4 h5 h6 pre blockquote section article dd dt"
_TEI_BLOCKS = {"p", "l", "lb", "head", "div", "item", "cell", "speaker", "stage", "ab"}


def decoded_lines(source: Source) -> Iterator[str]:
    from charset_normalizer import from_bytes

    found = from_bytes(source.content(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if found is None or "\0" in (text := str(found)):
        raise InputError(
            f"{source} is not text in UTF-8, UTF-16 or Windows-1252; name its encoding with "
            f"{option('encoding')}, or read raw bytes with {option('format', 'bytes')}"
        )
    if found.encoding != "utf_8":
        log.info("%s is not UTF-8, and was read as %s", source, found.encoding)
    return io.StringIO(composed(text.replace("\ufeff", "")), newline=None)


def without_gutenberg(source: Source, text: str) -> str:
    if "***" not in text or not re.search(_GUTENBERG.format("START"), text[:50_000]):
        return text
    log.info("%s: left out the Project Gutenberg header and licence", source)
    starts = list(re.finditer(_GUTENBERG.format("START"), text))  # several books may have been joined
    books = (
        text[a.end() : b] for a, b in zip(starts, [*(own.start() for own in starts[1:]), None], strict=True)
    )
    return "\n\n".join(re.split(_GUTENBERG.format("END"), book, maxsplit=1)[0].strip() for book in books)


def read_html(source: Source, lines: Iterable[str], _options: ReadOptions) -> Iterator[Record]:
    from bs4 import BeautifulSoup

    with refusing(source, "HTML"), warnings.catch_warnings(action="ignore"):
        page = BeautifulSoup("".join(lines), "html.parser")
        for tag in page(["title", "script", "style", "template"]):
            tag.extract()
        for tag in page(_HTML_BLOCKS.split()):
            tag.insert_before("\0")
            tag.insert_after("\0")
    yield _document(source, page.get_text().split("\0"))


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
            element.text, element.tail = f"\0{element.text or ''}", f"\0{element.tail or ''}"
    yield _document(source, "".join(root.itertext()).split("\0"))


def _keep_one_reading(element: Any) -> None:
    """The editor's, or else the first. Side by side, the alternatives would make words that nobody wrote."""
    edited = [own for own in element if local_name(own) in ("corr", "expan", "reg", "lem")]
    readings = [own for own in element if local_name(own) != "note"]
    element.text, element[:] = None, (edited or readings)[:1]
    for kept in element:
        kept.tail = None


def read_docx(source: Source, _lines: Iterable[str], _options: ReadOptions) -> Iterator[Record]:
    docx = from_extra("formats", "docx", f"reading {source}")

    def paragraphs(part: Any) -> Iterator[str]:
        for block in part.iter_inner_content():
            if hasattr(block, "rows"):
                yield from (
                    text
                    for row in block.rows
                    for cell in dict.fromkeys(row.cells)
                    for text in paragraphs(cell)
                )
            else:
                yield block.text

    archive = checked_zip(source)
    with refusing(source, "docx"):
        found = list(paragraphs(docx.Document(archive)))
    yield _document(source, found)


def _document(source: Source, blocks: Iterable[str]) -> Record:
    """A line for each paragraph."""
    lines = (re.sub(r"[ \t\r\n]+", " ", block).strip() for block in blocks)
    return Record(source.name, without_gutenberg(source, composed("\n".join(filter(None, lines)))))
