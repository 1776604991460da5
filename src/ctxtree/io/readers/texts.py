"""Plain text: one sequence a file, or one a line."""

import re
from collections.abc import Iterable, Iterator

from ctxtree._support.progress import log
from ctxtree._support.wording import option
from ctxtree.errors import InputError
from ctxtree.io.names import unpadded
from ctxtree.io.records import Record
from ctxtree.io.settings import ReadOptions, UsualEncoding
from ctxtree.io.source import Source

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+) ?")
_GUTENBERG = r"(?im)^[^\w\n]*\*\*\* ?{} OF (THE|THIS) PROJECT GUTENBERG[^*]*\*\*\*.*$"
_BOOK_START = _GUTENBERG.format("START")
_BOOK_END = _GUTENBERG.format("END")
_LONGEST_BOOK_HEADER = 50_000  # no further is searched for the start of a book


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
    text = "".join(kept).removesuffix("\n").replace("\ufeff", "")
    if "\0" in text and isinstance(options.encoding, UsualEncoding):
        raise InputError(
            f"{source} is not text (it has NUL bytes); name its encoding with {option('encoding')}, "
            f"or read raw bytes with {option('format', 'bytes')}"
        )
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
