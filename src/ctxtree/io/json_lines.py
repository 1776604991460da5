"""JSON Lines: on each line an object, a string or a list of tokens."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from ctxtree._support.wording import option, some
from ctxtree.io.records import LINEAGE_NAMES, TEXT_NAMES, ReadOptions, Record, composed, matching, tidied
from ctxtree.io.source import Source


def read_json_lines(source: Source, lines: Iterable[str], options: ReadOptions) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            record = _record(json.loads(line), options)
        except json.JSONDecodeError as error:
            problem = f"not JSON at column {error.colno} ({error.msg}); each line must hold one whole record"
            raise source.error(number, problem) from None
        except (ValueError, RecursionError) as error:
            raise source.error(number, str(error)) from None
        yield record


def _record(row: Any, options: ReadOptions) -> Record:
    if not isinstance(row, dict):
        return Record("", _sequence(row))
    keys = list(row)

    def key_among(*names: str) -> str | None:
        return next((keys[at] for name in names for at in matching(keys, name)), None)

    def field(name: Any) -> str | None:
        key = key_among(str(name)) if name else None
        if key is None or (value := row[key]) is None:
            return None
        if isinstance(value, list | dict):
            raise ValueError(f"{key!r} holds several values, where one is needed")
        return (tidied(_text(value)) if isinstance(value, str) else json.dumps(value)) or None

    wanted = (options.text_column,) if options.text_column else TEXT_NAMES
    if (text_key := key_among(*wanted)) is None:
        raise ValueError(
            f"there is no key {' or '.join(map(repr, wanted))} among {some(keys, 8)}; "
            f"name the sequence's with {option('text_column')}"
        )
    if options.id_column and key_among(options.id_column) is None:
        raise ValueError(
            f"there is no key {options.id_column!r} ({option('id_column')}) among {some(keys, 8)}"
        )
    return Record(
        field(options.id_column or "id") or "",
        _sequence(row[text_key]),
        None
        if options.label_pattern
        else field(options.label_field or key_among("label", *LINEAGE_NAMES * options.lineage)),
        field(options.groups),
        field(options.weights),
    )


def _sequence(value: Any) -> Any:
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, list) and all(isinstance(token, str | int | float) for token in value):
        return [_text(token) if isinstance(token, str) else token for token in value]
    raise ValueError(f"a sequence must be a string or a list of tokens, not {json.dumps(value):.40}")


def _text(value: str) -> str:
    """Escapes can spell what the file's own characters cannot: loose accents, and half a surrogate pair."""
    if value.isascii():
        return value
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise ValueError(f"{value[error.start]!r} is half of a character; remove that escape") from None
    return composed(value)
