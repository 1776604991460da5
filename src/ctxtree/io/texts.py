"""Plain text: one sequence a file, or one a line."""

from collections.abc import Iterable, Iterator

from ctxtree.io.records import ReadOptions, Record, unpadded
from ctxtree.io.source import Source


def read_text(source: Source, lines: Iterable[str], _options: ReadOptions) -> Iterator[Record]:
    # Editors differ on whether a file ends in a newline, so that must not change the result.
    yield Record(source.name, "".join(lines).rstrip("\n"))


def read_lines(_source: Source, lines: Iterable[str], _options: ReadOptions) -> Iterator[Record]:
    return (Record("", unpadded(line.rstrip("\n"))) for line in lines if not line.isspace())
