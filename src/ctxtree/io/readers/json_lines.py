"""JSON Lines: on each line an object, a string or a list of tokens."""

import json
from collections.abc import Hashable, Iterable, Iterator, Sequence

from ctxtree._support.wording import option, some
from ctxtree.io.names import TEXT_NAMES, composed, label_names, matching, tidied
from ctxtree.io.records import Record
from ctxtree.io.settings import ReadOptions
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


def _record(row: object, options: ReadOptions) -> Record:
    if not isinstance(row, dict):
        return Record("", _sequence(row))
    text_names = (options.text_column,) if options.text_column else TEXT_NAMES
    text_key = _key_among(row, text_names)
    if text_key is None:
        raise ValueError(
            f"there is no key {' or '.join(map(repr, text_names))} among {some(row, 8)}; "
            f"name the sequence's with {option('text_column')}"
        )
    id_key = _key_among(row, [str(options.id_column or "id")])
    if options.id_column and id_key is None:
        raise ValueError(
            f"there is no key {options.id_column!r} ({option('id_column')}) among {some(row, 8)}"
        )
    record = Record(_field(row, id_key) or "", _sequence(row[text_key]))
    if not options.label_pattern:
        names = (str(options.label_field),) if options.label_field else label_names(options.lineage)
        record.label = _label(row, _key_among(row, names), options)
    if options.groups:
        record.group = _field(row, _key_among(row, [str(options.groups)]))
    if options.weights:
        record.weight = _field(row, _key_among(row, [str(options.weights)]))
    return record


def _key_among(row: dict[str, object], names: Iterable[str]) -> str | None:
    """The key with the first of these names that any has."""
    keys = list(row)
    return next((keys[at] for name in names for at in matching(keys, name)), None)


def _label(row: dict[str, object], key: str | None, options: ReadOptions) -> str | list[str] | None:
    if key is None:
        return None
    value = row[key]
    if not isinstance(value, list):
        return _field(row, key) or options.blank_label
    if any(isinstance(label, list | dict) for label in value):
        raise ValueError(f"{key!r} must hold a label or a list of labels, not {json.dumps(value):.40}")
    return [_spelled(label) for label in value if label is not None]


def _field(row: dict[str, object], key: str | None) -> str | None:
    value = None if key is None else row[key]
    if value is None:
        return None
    if isinstance(value, list | dict):
        raise ValueError(f"{key!r} holds several values, where one is needed")
    return _spelled(value) or None


def _spelled(value: object) -> str:
    return tidied(_text(value)) if isinstance(value, str) else json.dumps(value)


def _sequence(value: object) -> Sequence[Hashable]:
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
