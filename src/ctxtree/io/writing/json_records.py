"""The records of a JSON file, each on one line."""

import json
from collections.abc import Iterable, Iterator

from ctxtree.io.readers.json_lines import record_values
from ctxtree.io.settings import ReadOptions
from ctxtree.io.source import Source


def json_texts(source: Source, lines: Iterable[str], options: ReadOptions) -> Iterator[str]:
    """A record that has a line to itself stays as it was typed."""
    unclaimed: dict[int, str] = {}

    def watched() -> Iterator[str]:
        for number, line in enumerate(lines, 1):
            unclaimed[number] = line
            yield line

    for number, value in record_values(source, watched(), options):
        line = unclaimed.pop(number, "")
        yield line if _holds_only(line, value) else json.dumps(value, ensure_ascii=False)


def _holds_only(line: str, value: object) -> bool:
    try:
        return bool(json.loads(line) == value)
    except (ValueError, RecursionError):
        return False
