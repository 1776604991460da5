"""An XES event log (IEEE 1849), with a row for each event. The attributes of its case start with "case:"."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, TypeAlias

from ctxtree._support.progress import log
from ctxtree._support.wording import some
from ctxtree.data.dataset import UniqueIds
from ctxtree.errors import InputError
from ctxtree.io.names import label_names, name_key
from ctxtree.io.readers.foreign import local_name, refusing
from ctxtree.io.settings import FILE_ORDER, ReadOptions
from ctxtree.io.source import Source
from ctxtree.io.tables.events import LIFECYCLE_NAMES, STANDARD_TRANSITIONS

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_Attributes: TypeAlias = dict[str, str]

_OF_CASE = "case:"
_CASE = "case:concept:name"
_NAME = "concept:name"
_TIME = "time:timestamp"
_TRANSITION = "lifecycle:transition"
_EVENT = "(event)"  # the column that says what an event is, by the log's own classifier
_MOST_NESTING = 8  # deeper attributes are statistics about attributes, and their paths grow without end
_MOST_WORDS = 8  # of one key
_COLUMNS_SHOWN = 20  # in the error for a column that is not there


@dataclass
class _Log:
    traces: list[tuple[_Attributes, list[_Attributes]]] = field(default_factory=list)
    defaults: _Attributes = field(default_factory=dict)
    classifiers: _Attributes = field(default_factory=dict)  # the keys of each, as written


def xes_rows(source: Source) -> tuple[list[str], Iterator[Sequence[str | None]]]:
    """The header, and the rows below it. They have the columns that `with_xes_columns` leaves in it."""
    xes = _parsed(source)
    keys = dict.fromkeys([_CASE, _NAME], "")
    for case, events in xes.traces:
        for attributes in (case, *events):
            keys.update(attributes)
    keys.update(xes.defaults)
    classifiers = {name: _keys_in(text, keys) for name, text in xes.classifiers.items() if name not in keys}
    classifiers[_EVENT] = _event_keys([_keys_in(text, keys) for text in xes.classifiers.values()])
    if classifiers[_EVENT] != [_NAME]:
        log.info("%s: events are told apart by %s, as its classifier says", source, some(classifiers[_EVENT]))
    header = [*keys, *classifiers]
    return header, _rows(xes, header, classifiers)


def with_xes_columns(options: ReadOptions, header: list[str]) -> ReadOptions:
    """The standard's attributes serve for the columns that are not named.

    The header loses the columns that are not needed, since each event may have keys of its own.
    """
    options = replace(
        options,
        case_column=options.case_column or _CASE,
        event_column=options.event_column or _EVENT,
        time_column=options.time_column or (_TIME if _TIME in header else FILE_ORDER),
    )
    named = [options.case_column, options.event_column, options.time_column, *(options.covariates or ())]
    named += [str(name) for name in (options.label_field, options.groups, options.weights) if name]
    required = {name_key(name) for name in named if name and name != FILE_ORDER}
    needed = required | {*LIFECYCLE_NAMES, *label_names(options.lineage)}
    keys = list(map(name_key, header))
    n_spared = 0 if required <= set(keys) else _COLUMNS_SHOWN
    header[:] = [name for at, name in enumerate(header) if at < n_spared or keys[at] in needed]
    return options


def _rows(xes: _Log, header: list[str], classifiers: dict[str, list[str]]) -> Iterator[list[str | None]]:
    classified = [(at, classifiers[name]) for at, name in enumerate(header) if name in classifiers]
    wanted = {*header, *(key for _, keys in classified for key in keys)}
    defaults = {key: value for key, value in xes.defaults.items() if key in wanted}
    for case, events in xes.traces:
        of_case = defaults | {key: value for key, value in case.items() if key in wanted}
        for event in events:
            values = of_case | event
            row = list(map(values.get, header))
            for at, keys in classified:
                row[at] = _identity(values, keys)
            yield row


def _identity(values: _Attributes, keys: list[str]) -> str:
    """The standard's transitions are left to the reader of rows, which treats those of every log alike."""
    if values.get(_TRANSITION, "").casefold() in STANDARD_TRANSITIONS and len(keys) > 1:
        keys = [key for key in keys if key != _TRANSITION]
    return "+".join(filter(None, map(values.get, keys)))


def _keys_in(text: str, known: _Attributes) -> list[str]:
    """Spaces part a classifier's keys. A key that has spaces is quoted, or in older logs just known."""
    words = [quoted or word for quoted, word in re.findall(r"'([^']*)'|(\S+)", text)]
    keys = []
    start = 0
    while start < len(words):
        ends = range(start + 1, min(start + _MOST_WORDS, len(words)) + 1)
        end = next((end for end in ends if " ".join(words[start:end]) in known), start + 1)
        keys.append(" ".join(words[start:end]))
        start = end
    return [key for key in keys if key in known]


def _event_keys(classifiers: list[list[str]]) -> list[str]:
    """The first classifier that says what was done, and not only by whom or how far."""
    for keys in classifiers:
        if not all(key.startswith(("org:", "lifecycle:")) for key in keys):
            return keys
    return [_NAME]


def _parsed(source: Source) -> _Log:
    from defusedxml.ElementTree import iterparse

    content = source.content()
    xes = _Log()
    names = UniqueIds()
    empty = []
    n_events = 0
    with refusing(source, "XES"):
        for _, element in iterparse(io.BytesIO(content)):
            if "key" in element.attrib:
                continue
            tag = local_name(element)
            if tag == "event":
                n_events += 1
            elif tag == "trace":
                case = _attributes(element, _OF_CASE)
                case[_CASE] = names.claim(case.get(_CASE) or str(len(xes.traces) + 1))
                events = [_attributes(event) for event in element if local_name(event) == "event"]
                xes.traces.append((case, events))
                if not events:
                    empty.append(case[_CASE])
                element.clear()
            elif tag == "global":
                xes.defaults |= _attributes(element, _OF_CASE if element.get("scope") == "trace" else "")
            elif tag == "classifier" and element.get("scope", "event") == "event":
                xes.classifiers[element.get("name") or element.get("keys", "")] = element.get("keys", "")
    xes.defaults.pop(_TIME, None)  # always a placeholder, which would move the event to 1970
    if n_loose := n_events - sum(len(events) for _, events in xes.traces):
        raise InputError(f"{source} has {n_loose:,} events outside any trace; put each in its case's trace")
    if empty:
        log.warning("%s: left out these cases, which have no events: %s", source, some(empty))
    names.report()
    return xes


def _attributes(element: "Element", prefix: str = "", depth: int = 0) -> _Attributes:
    """A nested attribute is named by its path, with dots. A list's values are joined with commas."""
    attributes = {}
    for child in element:
        key = child.get("key")
        if not key:
            continue
        value = child.get("value")
        if len(child) and depth < _MOST_NESTING:
            attributes.update(_attributes(child, f"{prefix}{key}.", depth + 1))
            if local_name(child) == "list":
                members = next((inner for inner in child if local_name(inner) == "values"), child)
                value = ",".join(member.get("value", "") for member in members)
        if value is not None:
            attributes[prefix + key] = value
    return attributes
