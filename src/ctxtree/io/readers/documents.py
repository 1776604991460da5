"""The text within HTML, TEI and docx. Each is one pass over the tags, however they are nested."""

import re
from collections.abc import Iterable, Iterator

from ctxtree.io.names import composed
from ctxtree.io.readers.foreign import checked_zip, refusing
from ctxtree.io.readers.texts import without_gutenberg
from ctxtree.io.records import Record
from ctxtree.io.settings import ReadOptions
from ctxtree.io.source import Source


def read_html(source: Source, lines: Iterable[str], _options: ReadOptions) -> Iterator[Record]:
    from ctxtree.io.readers.markup.pages import page_blocks

    page = "".join(lines)
    with refusing(source, "HTML"):
        blocks = page_blocks(page)
    yield _document(source, blocks)


def read_tei(source: Source, _lines: Iterable[str], _options: ReadOptions) -> Iterator[Record]:
    from ctxtree.io.readers.markup.editions import edition_blocks

    yield _document(source, edition_blocks(source))


def read_docx(source: Source, _lines: Iterable[str], _options: ReadOptions) -> Iterator[Record]:
    from ctxtree.io.readers.markup.word import word_paragraphs

    archive = checked_zip(source)
    with refusing(source, "docx"):
        paragraphs = word_paragraphs(archive)
    yield _document(source, paragraphs)


def _document(source: Source, blocks: Iterable[str]) -> Record:
    """A line for each paragraph."""
    lines = (re.sub(r"[ \t\r\n]+", " ", block).strip() for block in blocks if block)
    return Record(source.name, without_gutenberg(source, composed("\n".join(filter(None, lines)))))
