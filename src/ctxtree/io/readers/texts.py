"""Plain text: one sequence a file, or one a line."""

import io
import re
from collections.abc import Iterable, Iterator

from ctxtree._support.progress import log
from ctxtree._support.wording import option
from ctxtree.errors import InputError
from ctxtree.io.names import composed, unpadded
from ctxtree.io.records import Record
from ctxtree.io.settings import ReadOptions
from ctxtree.io.source import Source

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+) ?")
_GUTENBERG = r"(?im)^\W*\*\*\* ?{} OF (THE|THIS) PROJECT GUTENBERG[^*]*\*\*\*.*$"
_BOOK_START = _GUTENBERG.format("START")
_BOOK_END = _GUTENBERG.format("END")
_LONGEST_BOOK_HEADER = 50_000  # no further is searched for the start of a book


def decoded_lines(source: Source) -> Iterator[str]:
    """The lines of a document whose encoding was not named."""
    text, encoding = _decoded(source.content())
    if text is None or "\0" in text:
        raise InputError(
            f"{source} is not text in UTF-8, UTF-16 or Windows-1252; name its encoding with "
            f"{option('encoding')}, or read raw bytes with {option('format', 'bytes')}"
        )
    if encoding != "utf_8":
        log.info("%s is not UTF-8, and was read as %s", source, encoding)
    return io.StringIO(composed(text.replace("\ufeff", "")), newline=None)


def _decoded(content: bytes) -> tuple[str | None, str]:
    """The text, if it is text, and its encoding."""
    if content.isascii():  # nothing to guess, and so nothing to import
        return content.decode("ascii"), "utf_8"
    from charset_normalizer import from_bytes

    found = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if found is None:
        return None, ""
    return str(found), found.encoding


def without_gutenberg(source: Source, text: str) -> str:
    if "***" not in text or not re.search(_BOOK_START, text[:_LONGEST_BOOK_HEADER]):
        return text
    log.info("%s: left out the Project Gutenberg header and licence", source)
    marks = list(re.finditer(_BOOK_START, text))  # several books may have been joined
    stops = [mark.start() for mark in marks[1:]] + [len(text)]
    books = (text[mark.end() : stop] for mark, stop in zip(marks, stops, strict=True))
    return "\n\n".join(re.split(_BOOK_END, book, maxsplit=1)[0].strip() for book in books)


def read_text(source: Source, lines: Iterable[str], options: ReadOptions) -> Iterator[Record]:
    # Editors differ on whether a file ends in a newline or blank lines, so that must not change the result.
    kept = list(lines)
    while len(kept) > 1 and kept[-1].isspace():
        kept.pop()
    text = "".join(kept).removesuffix("\n")
    if not options.format:  # naming the format asks for the raw text
        text = without_gutenberg(source, text)
    yield Record(source.name, unpadded(text))


def read_lines(_source: Source, lines: Iterable[str], _options: ReadOptions) -> Iterator[Record]:
    return (Record("", unpadded(line.rstrip("\n"))) for line in lines if not line.isspace())


def read_fasttext(_source: Source, lines: Iterable[str], _options: ReadOptions) -> Iterator[Record]:
    for line in lines:
        if line.isspace():
            continue
        record = Record("", _FASTTEXT_LABEL.sub("", line).strip())
        if labels := _FASTTEXT_LABEL.findall(line):
            record.label = labels if len(labels) > 1 else labels[0]
        yield record
