"""Plain text: one sequence a file, or one a line."""

import re
from collections.abc import Iterable, Iterator

from ctxtree.io.documents import without_gutenberg
from ctxtree.io.records import ReadOptions, Record, unpadded
from ctxtree.io.source import Source

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+) ?")


def read_text(source: Source, lines: Iterable[str], options: ReadOptions) -> Iterator[Record]:
    # Editors differ on whether a file ends in a newline or blank lines, so that must not change the result.
    kept = list(lines)
    while len(kept) > 1 and kept[-1].isspace():
        kept.pop()
    text = "".join(kept).removesuffix("\n")
    yield Record(source.name, unpadded(text if options.format else without_gutenberg(source, text)))


def read_lines(_source: Source, lines: Iterable[str], _options: ReadOptions) -> Iterator[Record]:
    return (Record("", unpadded(line.rstrip("\n"))) for line in lines if not line.isspace())


def read_fasttext(source: Source, lines: Iterable[str], _options: ReadOptions) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if len(labels := _FASTTEXT_LABEL.findall(line)) > 1:
            raise source.error(
                number, f"the line has {len(labels)} labels, and a classifier takes one; keep one"
            )
        if not line.isspace():
            yield Record("", _FASTTEXT_LABEL.sub("", line).strip(), labels[0] if labels else None)
