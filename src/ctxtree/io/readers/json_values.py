"""The records of a JSON file, however it holds them: one a line, in an array, or as pandas writes a frame."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TypeAlias

from ctxtree._support.wording import option, some
from ctxtree.errors import InputError
from ctxtree.io.source import Source
from ctxtree.io.suffixes import suffix_of
from ctxtree.io.tables.table import HeaderTest

Object: TypeAlias = dict[str, object]
NumberedValue: TypeAlias = tuple[int, object]  # with the line where it starts

_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()


def json_values(
    source: Source, lines: Iterable[str], is_header: HeaderTest, *, said_lines: bool = False
) -> Iterator[NumberedValue]:
    """`is_header` knows a record by its keys. `said_lines` is whether the user named the format."""
    rest = iter(lines)
    head: list[str] = []
    filled = []
    for line in rest:
        head.append(line)
        if not line.isspace():
            filled.append(line)
        if len(filled) == 2:
            break
    if len(filled) == 2 and _is_whole(filled[0]):
        return _one_a_line(source, chain(head, rest))
    is_document = len(filled) == 2 or (suffix_of(source.name) == ".json" and not said_lines)
    values = list(_Text(source, "".join(chain(head, rest))).values(is_document))
    if len(values) == 1 and isinstance(whole := values[0][1], dict):
        line_number = values[0][0]
        return ((line_number, record) for record in _unwrapped(source, whole, is_header, is_document))
    if not said_lines and suffix_of(source.name) == ".json":
        _refuse_nameless_rows(source, [value for _, value in values])
    return iter(values)


def flattened(record: Object) -> Object:
    """With a path, such as `event.action`, for each value of a nested object."""
    flat: Object = {}
    for key, value in record.items():
        if isinstance(value, dict):
            for path, inner in flattened(value).items():
                flat.setdefault(f"{key}.{path}", inner)
        else:
            flat[key] = value
    return flat


def _is_whole(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _one_a_line(source: Source, lines: Iterable[str]) -> Iterator[NumberedValue]:
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            value = json.loads(line)
        except json.JSONDecodeError as error:
            problem = f"not JSON at column {error.colno} ({error.msg}); each line must hold one whole record"
            raise source.error(number, problem) from None
        except (ValueError, RecursionError) as error:
            raise source.error(number, str(error)) from None
        if isinstance(value, list) and value and isinstance(value[0], dict):  # arrays that were joined
            yield from ((number, record) for record in value)
        else:
            yield number, value


class _Text:
    """JSON whose values may take several lines. An array is parsed an element at a time, for their lines."""

    def __init__(self, source: Source, text: str) -> None:
        self._source = source
        self._text = text
        self._at = 0
        self._line = 1

    def values(self, is_document: bool) -> Iterator[NumberedValue]:
        while mark := self._next_mark():
            line = self._line
            if mark != "[":
                yield line, self._value()
                continue
            elements = list(self._elements())
            record_kinds = (dict, list, str) if is_document else (dict, list)
            if not elements or isinstance(elements[0][1], record_kinds):
                yield from elements
            else:
                yield line, [token for _, token in elements]

    def _elements(self) -> Iterator[NumberedValue]:
        self._at += 1
        mark = self._next_mark()
        while mark != "]":
            yield self._line, self._value()
            mark = self._next_mark()
            if mark == ",":
                self._at += 1
                self._next_mark()
            elif mark != "]":
                raise self._not_json(json.JSONDecodeError("Expecting ',' or ']'", self._text, self._at))
        self._at += 1

    def _value(self) -> object:
        try:
            value, end = _DECODER.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            raise self._not_json(error) from None
        except (ValueError, RecursionError) as error:
            raise self._source.error(self._line, str(error)) from None
        self._move_to(end)
        return value

    def _next_mark(self) -> str:
        """The next character that is not space. At the end it is empty."""
        if space := _SPACE.match(self._text, self._at):
            self._move_to(space.end())
        return self._text[self._at : self._at + 1]

    def _move_to(self, end: int) -> None:
        self._line += self._text.count("\n", self._at, end)
        self._at = end

    def _not_json(self, error: json.JSONDecodeError) -> InputError:
        return self._source.error(error.lineno, f"not JSON at column {error.colno} ({error.msg})")


def _unwrapped(source: Source, whole: Object, is_header: HeaderTest, is_document: bool) -> Iterable[object]:
    """The records of a file that is one object."""
    objects = {key: value for key, value in whole.items() if isinstance(value, dict)}
    arrays = {key: value for key, value in whole.items() if isinstance(value, list)}
    has_names = is_header(list(whole))
    if has_names and len(objects) == len(whole):  # pandas' "columns"
        names = dict.fromkeys(chain.from_iterable(objects.values()))
        source.budget.spend(len(names) * len(objects), str(source), None)
        return (_named(name, {key: cells.get(name) for key, cells in objects.items()}) for name in names)
    if "columns" in arrays and "data" in arrays and is_header(list(map(str, arrays["columns"]))):
        return _split_frame(source, arrays["columns"], arrays["data"], arrays.get("index"))
    tables = [key for key, array in arrays.items() if array and _is_record(array[0], is_header)]
    if len(tables) > 1 and not has_names:
        raise InputError(f"{source} has records under {some(tables)}; save each array as a file of its own")
    if tables and not has_names:
        return arrays[tables[0]]
    if has_names and is_document and len(arrays) == len(whole):
        raise InputError(
            f"{source} has an array under each of {some(whole)}, which may be the columns of a table or "
            f"the tokens of one record; save a table as an array of objects, or put one record on one line "
            f"and give {option('format', 'jsonl')}"
        )
    if objects and len(objects) == len(whole) and _is_record(next(iter(objects.values())), is_header):
        return (_named(name, record) for name, record in objects.items())  # pandas' "index"
    return [whole]


def _is_record(value: object, is_header: HeaderTest) -> bool:
    return isinstance(value, dict) and is_header(list(flattened(value)))


def _named(name: object, record: Object) -> Object:
    """The name of a row is its id, unless it has another."""
    return record if any(key.casefold() == "id" for key in record) else {**record, "id": name}


def _split_frame(
    source: Source, columns: list[object], rows: list[object], index: list[object] | None
) -> Iterator[Object]:
    """pandas' "split"."""
    if index is not None and len(index) != len(rows):
        raise InputError(f"{source} has {len(rows)} rows in 'data', but {len(index)} names in 'index'")
    for at, row in enumerate(rows):
        if not isinstance(row, list) or len(row) != len(columns):
            raise InputError(f"{source}: row {at + 1} of 'data' is not an array of {len(columns)} values")
        record = dict(zip(map(str, columns), row, strict=True))
        yield record if index is None else _named(index[at], record)


def _refuse_nameless_rows(source: Source, values: list[object]) -> None:
    """pandas' "values" cannot be told from lists of tokens."""
    rows = [value for value in values if isinstance(value, list)]
    if len(rows) == len(values) > 1 and len(set(map(len, rows))) == 1:
        raise InputError(
            f"{source} holds arrays of one length, which may be the rows of a table or lists of tokens; "
            f"save a table as an array of objects, or give {option('format', 'jsonl')} for tokens"
        )
