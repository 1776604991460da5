"""An XES event log, with a row for each event. The attributes of its case have names that start "case:"."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from ctxtree._support.progress import log
from ctxtree.data.dataset import UniqueIds
from ctxtree.io.readers.foreign import local_name, refusing
from ctxtree.io.settings import ReadOptions
from ctxtree.io.source import Source

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_Attributes: TypeAlias = dict[str, str | None]

_CASE = "case:concept:name"
_EVENT = "concept:name"
_TIME = "time:timestamp"


def xes_rows(source: Source) -> tuple[list[str], Iterator[Sequence[str | None]]]:
    """The header, and the rows below it."""
    events = _events(source)
    header = list(dict.fromkeys([_CASE, *(key for event in events for key in event), _EVENT]))
    return header, ([event.get(key) for key in header] for event in events)


def with_xes_columns(options: ReadOptions, header: list[str]) -> ReadOptions:
    """The standard's attributes serve for the columns that are not named."""
    standard_time = _TIME if _TIME in header else None
    return replace(
        options,
        case_column=options.case_column or _CASE,
        event_column=options.event_column or _EVENT,
        time_column=options.time_column or standard_time,
    )


def _events(source: Source) -> list[_Attributes]:
    from defusedxml.ElementTree import iterparse

    content = source.content()
    events = []
    names = UniqueIds()
    with refusing(source, "XES"):
        traces = (element for _, element in iterparse(io.BytesIO(content)) if local_name(element) == "trace")
        for number, trace in enumerate(traces, 1):
            case = _attributes(trace, "case:")
            case[_CASE] = names.claim(case.get(_CASE) or str(number))
            of_case = [case | _attributes(event) for event in trace if local_name(event) == "event"]
            if not of_case:
                log.warning("%s: left out the case %r, which has no events", source, case[_CASE])
            events += of_case
            trace.clear()
    names.report()
    return events


def _attributes(element: "Element", prefix: str = "") -> _Attributes:
    return {prefix + child.attrib["key"]: child.get("value") for child in element if child.get("key")}
