"""The records of a JSON file, each on one line."""

import json
from collections.abc import Iterable, Iterator
from functools import partial

from ctxtree.io.readers.json_lines import _text_names
from ctxtree.io.readers.json_values import json_values
from ctxtree.io.settings import ReadOptions
from ctxtree.io.source import Source
from ctxtree.io.tables.table import has_any


def json_texts(source: Source, lines: Iterable[str], options: ReadOptions) -> Iterator[str]:
    """A record that has a line to itself stays as it was typed."""
    unclaimed: dict[int, str] = {}

    def watched() -> Iterator[str]:
        for number, line in enumerate(lines, 1):
            unclaimed[number] = line
            yield line

    is_header = partial(has_any, names=_text_names(options))
    for number, value in json_values(source, watched(), is_header, said_lines=options.format == "jsonl"):
        line = unclaimed.pop(number, "")
        yield line if _holds_only(line, value) else json.dumps(value, ensure_ascii=False)


def _holds_only(line: str, value: object) -> bool:
    try:
        return bool(json.loads(line) == value)
    except (ValueError, RecursionError):
        return False
