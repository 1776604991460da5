"""JSON and JSON Lines: each record an object, a string or a list of tokens, or else a row of a table."""

import json
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

from ctxtree._support.wording import option, some
from ctxtree.io.names import TEXT_NAMES, composed, label_names, matching, tidied
from ctxtree.io.readers.json_values import NumberedValue, flattened, json_values
from ctxtree.io.records import LIST_MARK, Record
from ctxtree.io.settings import ReadOptions
from ctxtree.io.source import Source
from ctxtree.io.tables.table import HeaderTest, Table, has_any, no_rows

# Where keys are data, such as users' names, a column for each would take quadratic time. So beyond
# this many of the commonest, a key is a column only if this share of the records has it.
_COMMONEST_KEYS = 256
_LEAST_SHARE = 0.1
_SHAPES_REMEMBERED = 64  # most files have one set of keys, or a few


def read_json_lines(source: Source, lines: Iterable[str], options: ReadOptions) -> Iterator[Record]:
    keys_of = lru_cache(_SHAPES_REMEMBERED)(partial(_keys, options=options))
    names = (options.text_column, options.id_column, options.label_field, options.groups, options.weights)
    has_paths = any("." in str(name) for name in names)
    for line, value in record_values(source, lines, options):
        try:
            if isinstance(value, dict):
                row = flattened(value) if has_paths else value
                record = _record(row, keys_of(tuple(row)), options)
            else:
                record = Record("", _sequence(value))
        except (ValueError, RecursionError) as error:
            raise source.error(line, str(error)) from None
        yield record


def record_values(source: Source, lines: Iterable[str], options: ReadOptions) -> Iterator[NumberedValue]:
    """The JSON value of each record."""
    is_header = partial(has_any, names=_text_names(options))
    return json_values(source, lines, is_header, said_lines=options.format == "jsonl")


def json_lines_table(source: Source, lines: Iterable[str], is_header: HeaderTest) -> Table:
    """Each object is a row, and each key a column. A nested key is named by its path, with dots."""
    rows = []
    counts: Counter[str] = Counter()
    shapes: dict[tuple[str, ...], tuple[str, ...]] = {}  # so that rows share their keys
    for line, value in json_values(source, lines, is_header):
        if not isinstance(value, dict):
            raise source.error(line, f"a row must be an object with keys, not {json.dumps(value):.40}")
        try:
            flat = flattened(value)
            cells = list(map(_cell, flat.values()))
        except (ValueError, RecursionError) as error:
            raise source.error(line, str(error)) from None
        keys = tuple(flat)
        counts.update(keys)
        rows.append((line, shapes.setdefault(keys, keys), cells))
        source.budget.end_record()
    if not counts:
        raise no_rows(source)
    commonest = dict(counts.most_common(_COMMONEST_KEYS))
    header = tuple(key for key, n in counts.items() if key in commonest or n >= _LEAST_SHARE * len(rows))
    body = ((line, _under(header, keys, cells)) for line, keys, cells in rows)
    return Table(source, chain([(rows[0][0], list(header))], body), header_found=True, has_schema=True)


def _under(header: tuple[str, ...], keys: tuple[str, ...], cells: list[str]) -> list[str]:
    if keys == header:
        return cells
    by_key = dict(zip(keys, cells, strict=True))
    return [by_key.get(key, "") for key in header]


def _cell(value: object) -> str:
    if isinstance(value, str):
        return _text(value)
    if _is_null(value):
        return ""
    if isinstance(value, list):
        return LIST_MARK + LIST_MARK.join(map(_cell, value))
    if isinstance(value, float) and value.is_integer():  # pandas writes 7.0 in a column with gaps
        return str(int(value))
    return json.dumps(value)


class _Keys(NamedTuple):
    """Which key of an object holds each part of a record."""

    text: str
    id: str | None
    label: str | None
    group: str | None
    weight: str | None


def _text_names(options: ReadOptions) -> Sequence[str]:
    return (options.text_column,) if options.text_column else TEXT_NAMES


def _keys(keys: Sequence[str], options: ReadOptions) -> _Keys:
    text_names = _text_names(options)
    text = _key_among(keys, text_names)
    if text is None:
        raise ValueError(
            f"there is no key {' or '.join(map(repr, text_names))} among {some(keys, 8)}; name the "
            f"sequence's with {option('text_column')}, or a log's with {option('case_column')} and "
            f"{option('event_column')}. A nested key is written outer.inner"
        )
    name = _key_among(keys, [str(options.id_column or "id")])
    if options.id_column and name is None:
        raise ValueError(
            f"there is no key {options.id_column!r} ({option('id_column')}) among {some(keys, 8)}"
        )
    labels = (str(options.label_field),) if options.label_field else label_names(options.lineage)
    return _Keys(
        text,
        name,
        label=None if options.label_pattern else _key_among(keys, labels),
        group=_key_among(keys, [str(options.groups)]) if options.groups else None,
        weight=_key_among(keys, [str(options.weights)]) if options.weights else None,
    )


def _key_among(keys: Sequence[str], names: Iterable[str]) -> str | None:
    """The key with the first of these names that any has."""
    return next((keys[at] for name in names for at in matching(keys, name)), None)


def _record(row: dict[str, object], keys: _Keys, options: ReadOptions) -> Record:
    return Record(
        _field(row, keys.id) or "",
        _sequence(row[keys.text]),
        _label(row, keys.label, options),
        _field(row, keys.group),
        _field(row, keys.weight),
    )


def _is_null(value: object) -> bool:
    """Python writes a frame's gaps as NaN, which differs from itself."""
    return value is None or value != value


def _label(row: dict[str, object], key: str | None, options: ReadOptions) -> str | list[str] | None:
    if key is None:
        return None
    value = row[key]
    if not isinstance(value, list):
        return _field(row, key) or options.blank_label
    if any(isinstance(label, list | dict) for label in value):
        raise ValueError(f"{key!r} must hold a label or a list of labels, not {json.dumps(value):.40}")
    return [_spelled(label) for label in value if not _is_null(label)]


def _field(row: dict[str, object], key: str | None) -> str | None:
    value = None if key is None else row[key]
    if _is_null(value):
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
    if _is_null(value):  # as a blank cell
        return ""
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
