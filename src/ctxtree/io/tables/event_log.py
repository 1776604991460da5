"""A whole event log: its events gathered by case, and put in order of time."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ctxtree._support.progress import log
from ctxtree._support.wording import option, some
from ctxtree.errors import InputError
from ctxtree.io.records import Record
from ctxtree.io.settings import ReadOptions
from ctxtree.io.source import Source
from ctxtree.io.suspect_names import warn_of_lookalikes, warn_of_missing
from ctxtree.io.tables.columns import side_columns
from ctxtree.io.tables.events import EventRows
from ctxtree.io.tables.table import OpenTable, field
from ctxtree.io.tables.times import Time, in_seconds, is_zoned, parse_times, zone_in_seconds


@dataclass(slots=True)
class _Case:
    """Its lists have a value for each event."""

    events: list[str]
    stamps: list[str]  # blank where an event has no time
    attributes: dict[str, list[str | float | None]]
    annotations: dict[str, str]  # its label, group and weight, under those names


def read_event_log(open_table: OpenTable, options: ReadOptions) -> Iterator[Record]:
    rows = EventRows(open_table, options)
    source = rows.table.source
    cases, first_lines = _gathered(rows, options)
    _report_filtering(rows, cases, options)
    _report_blank_times(source, cases, has_times=bool(first_lines))
    _report_names(rows, cases, options)
    if not options.time_column:
        log.info("%s: events are taken in file order, since there is no %s", source, option("time_column"))
    elif cases:
        times = parse_times(source, first_lines, options.time_format)
        has_zones = any(map(is_zoned, times.values()))
        for case in cases.values():
            _sort_by_time(case, times, has_zones)
    for name, case in cases.items():
        yield Record(
            name,
            case.events,
            label=case.annotations.get("label"),
            group=case.annotations.get("group"),
            weight=case.annotations.get("weight"),
            is_case=True,
            attributes=case.attributes,
        )


def _gathered(rows: EventRows, options: ReadOptions) -> tuple[dict[str, _Case], dict[str, int]]:
    """The cases by name, and the line where each time stamp first appears."""
    table = rows.table
    time = table.column(options.time_column, option("time_column")) if options.time_column else None
    side = [(what, at) for what, at in side_columns(table, options)._asdict().items() if at is not None]
    covariates = {title: table.column(title, option("covariates")) for title in options.covariates or ()}
    missing = options.missing or ()
    cases: dict[str, _Case] = {}
    first_lines: dict[str, int] = {}
    for line, row, name, event in rows:
        case = cases.get(name)
        if case is None:
            case = _Case(events=[], stamps=[], attributes={title: [] for title in covariates}, annotations={})
            cases[name] = case
        case.events.append(sys.intern(event))
        for title, column in covariates.items():
            value = field(row, column)
            case.attributes[title].append(None if value in missing else value)
        for what, column in side:
            value = field(row, column)
            if value is not None and case.annotations.setdefault(what, value) != value:
                earlier = case.annotations[what]
                raise table.source.error(line, f"case {name!r} has two {what}s, {earlier!r} and {value!r}")
        if time is not None:
            stamp = field(row, time)
            if stamp is None or stamp in missing:
                case.stamps.append("")
            else:
                case.stamps.append(stamp)
                first_lines.setdefault(stamp, line)
    return cases, first_lines


def _sort_by_time(case: _Case, times: Mapping[str, Time], has_zones: bool) -> None:
    """Ties keep file order, and an event with no time keeps its place."""
    stamps = case.stamps
    timed = [at for at, stamp in enumerate(stamps) if stamp]
    in_time_order = iter(sorted(timed, key=lambda at: times[stamps[at]]))
    order = [next(in_time_order) if stamp else at for at, stamp in enumerate(stamps)]
    case_times = [times.get(stamp) for stamp in stamps]
    case.attributes["time"] = list(map(in_seconds, case_times))
    if has_zones:  # hours and weekdays are the local ones
        case.attributes["time zone"] = list(map(zone_in_seconds, case_times))
    case.events = [case.events[at] for at in order]
    case.attributes = {title: [values[at] for at in order] for title, values in case.attributes.items()}


def _report_filtering(rows: EventRows, cases: Mapping[str, _Case], options: ReadOptions) -> None:
    source = rows.table.source
    transitions = sorted(rows.transitions)
    if options.lifecycle and not cases:
        raise InputError(f"{source} has no transition {options.lifecycle!r}; it has {some(transitions, 10)}")
    if emptied := sorted(rows.filtered_cases - cases.keys() - {""}):
        log.warning("%s: these cases have no event that is kept, and are left out: %s", source, some(emptied))
    if len(transitions) > 1 and not options.lifecycle:
        log.info(
            "%s has the transitions %s, and each row is an event; to keep one kind, give %s",
            source,
            some(transitions),
            option("lifecycle", "complete"),
        )


def _report_blank_times(source: Source, cases: Mapping[str, _Case], *, has_times: bool) -> None:
    n_blank = sum(case.stamps.count("") for case in cases.values())
    if n_blank and not has_times:
        raise InputError(f"{source}: the column of times is blank; leave out {option('time_column')}")
    if n_blank:
        log.warning("%s: %d events have no time, and keep their places in the file", source, n_blank)


def _report_names(rows: EventRows, cases: Mapping[str, _Case], options: ReadOptions) -> None:
    events = {event for case in cases.values() for event in case.events}
    warn_of_lookalikes(events, "events")
    warn_of_missing(events, "kind of event", options.missing)
    if not rows.table.header_found and rows.table.header[rows.event_column] in events:
        rows.table.warn_of_no_header("an event")
