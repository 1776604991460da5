"""Plain text: one sequence a file, or one a line."""

from collections.abc import Iterable, Iterator

from ctxtree.io.records import ReadOptions, Record, unpadded
from ctxtree.io.source import Source


def read_text(source: Source, lines: Iterable[str], _options: ReadOptions) -> Iterator[Record]:
    # Editors differ on whether a file ends in a newline or blank lines, so that must not change the result.
    kept = list(lines)
    while len(kept) > 1 and kept[-1].isspace():
        kept.pop()
    yield Record(source.name, unpadded("".join(kept).removesuffix("\n")))


def read_lines(_source: Source, lines: Iterable[str], _options: ReadOptions) -> Iterator[Record]:
    return (Record("", unpadded(line.rstrip("\n"))) for line in lines if not line.isspace())
