"""Event logs: one event a row, gathered by case and put in order of time."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ctxtree._support.progress import log
from ctxtree._support.wording import option, some
from ctxtree.errors import InputError
from ctxtree.io.columns import side_columns
from ctxtree.io.delimited import Row, Table, field, has_any
from ctxtree.io.records import ReadOptions, Record, tidied
from ctxtree.io.source import Source
from ctxtree.io.suspect_names import warn_of_lookalikes, warn_of_missing
from ctxtree.io.times import in_seconds, parse_times


def read_event_log(source: Source, lines: Iterable[str], options: ReadOptions) -> Iterator[Record]:
    names = str(options.case_column), str(options.event_column)
    table = Table(source, lines, lambda row: all(has_any(row, [name]) for name in names), options.quotes)
    case, event = (
        table.column(names[0], option("case_column")),
        table.column(names[1], option("event_column")),
    )
    time = table.column(options.time_column, option("time_column")) if options.time_column else None
    label, group, weight = side_columns(table, options)

    kept = {name: table.column(name, option("covariates")) for name in options.covariates or ()}

    def filled(line: int, row: Row, column: int) -> str:
        if not (value := tidied(table.cell(line, row, column))):
            raise source.error(line, f"column {table.header[column]!r} is blank; fill it, or remove the row")
        return sys.intern(value)

    records: dict[str, Record] = {}
    stamps: defaultdict[str, list[str]] = defaultdict(list)
    first_lines: dict[str, int] = {}
    stage, stages, n_blank = _lifecycle_column(table, options), set(), 0
    missing, filtered = options.missing or (), set()
    for line, row in table:
        if stage is not None:
            stages.add(transition := (field(row, stage) or "").casefold())
            if options.lifecycle and transition != options.lifecycle.casefold():
                filtered.add(field(row, case) or "")
                continue
        if missing and field(row, event) in missing:
            filtered.add(field(row, case) or "")
            continue
        name = filled(line, row, case)
        record = records.get(name) or records.setdefault(
            name, Record(name, [], is_case=True, attributes={column: [] for column in kept})
        )
        for title, values in (record.attributes or {}).items():
            values.append(None if (value := field(row, kept[title])) in missing else value)
        record.sequence.append(filled(line, row, event))
        for part, column in (("label", label), ("group", group), ("weight", weight)):
            if (value := field(row, column)) is not None:
                if (earlier := getattr(record, part)) not in (None, value):
                    raise source.error(line, f"case {name!r} has two {part}s, {earlier!r} and {value!r}")
                setattr(record, part, value)
        if time is not None:
            stamp = field(row, time)
            stamps[name].append(stamp := "" if stamp is None or stamp in missing else stamp)
            if stamp:
                first_lines.setdefault(stamp, line)
            n_blank += not stamp

    if options.lifecycle and not records:
        raise InputError(
            f"{source} has no transition {options.lifecycle!r}; it has {some(sorted(stages), 10)}"
        )
    if emptied := sorted(filtered - records.keys() - {""}):
        log.warning("%s: these cases have no event that is kept, and are left out: %s", source, some(emptied))
    if len(stages) > 1 and not options.lifecycle:
        log.info(
            "%s has the transitions %s, and each row is an event; to keep one kind, give %s",
            source,
            some(sorted(stages)),
            option("lifecycle", "complete"),
        )
    if n_blank and not first_lines:
        raise InputError(f"{source}: the column of times is blank; leave out {option('time_column')}")
    if n_blank:
        log.warning("%s: %d events have no time, and keep their places in the file", source, n_blank)

    events = {happened for record in records.values() for happened in record.sequence}
    warn_of_lookalikes(events, "events")
    warn_of_missing(events, "kind of event", options.missing)
    if not table.found and table.header[event] in events:
        table.warn_of_no_header("an event")
    if time is None:
        log.info("%s: events are taken in file order, since there is no %s", source, option("time_column"))
    elif records:
        times = parse_times(source, first_lines, options.time_format)
        is_zoned = any(getattr(own, "tzinfo", None) for own in times.values())
        for name, record in records.items():
            # The sort is stable, so ties keep file order.
            own = [times.get(stamp) for stamp in stamps[name]]
            timed = iter(
                sorted(
                    (at for at, stamp in enumerate(stamps[name]) if stamp),
                    key=lambda at: times[stamps[name][at]],
                )
            )
            order = [next(timed) if stamp else at for at, stamp in enumerate(stamps[name])]
            columns = (record.attributes or {}) | {"time": list(map(in_seconds, own))}
            if is_zoned:  # hours and weekdays are the local ones
                columns["time zone"] = [at.utcoffset().total_seconds() if at else 0.0 for at in own]
            record.sequence = [record.sequence[at] for at in order]
            record.attributes = {column: [values[at] for at in order] for column, values in columns.items()}
    yield from records.values()


def lifecycle_column(header: Row) -> int | None:
    return next((at for at, name in enumerate(header) if "lifecycle" in name.casefold()), None)


def _lifecycle_column(table: Table, options: ReadOptions) -> int | None:
    found = lifecycle_column(table.header)
    if found is None and options.lifecycle:
        raise table.missing(f"column with 'lifecycle' in its name ({option('lifecycle')})")
    return found
