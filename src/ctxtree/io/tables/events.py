"""The rows of an event log as events, one at a time: from a whole file, or as they arrive."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from ctxtree._support.wording import option
from ctxtree.errors import InputError
from ctxtree.io.names import name_key, tidied
from ctxtree.io.settings import ReadOptions
from ctxtree.io.tables.first_row import HeaderOf
from ctxtree.io.tables.table import NumberedRow, OpenTable, Row, column_of, field

# Those of the standard model of XES, and bupaR's names for its two aborts.
STANDARD_TRANSITIONS = frozenset(
    {"schedule", "assign", "reassign", "start", "suspend", "resume", "complete", "withdraw", "unknown"}
    | {"autoskip", "manualskip", "ate_abort", "pi_abort", "abort_activity", "abort_case"}
)
_MARKED_TRANSITIONS = STANDARD_TRANSITIONS - {"complete", "unknown"}
LIFECYCLE_NAMES = ("lifecycle:transition", "lifecycle", "lifecycle transition", "lifecycle id")


class EventRows:
    """Gives the line, row, case and event of each row that `lifecycle` and `missing` keep.

    The start of Pay is the event "Pay+start", and its completion plain "Pay". So an event has one name,
    whatever else its log holds.

    In a `live` log a blank event is given too, since it closes its case. Such a log may never end, so
    nothing is remembered of it.
    """

    def __init__(self, open_table: OpenTable, options: ReadOptions, *, live: bool = False) -> None:
        case_name = str(options.case_column)
        event_name = str(options.event_column)
        self.table = open_table(HeaderOf(options))
        self.case_column = self.table.column(case_name, option("case_column"))
        self.event_column = self.table.column(event_name, option("event_column"))
        self._lifecycle_column = _lifecycle_column(self.table.header)
        if options.lifecycle and self._lifecycle_column is None:
            raise self.table.missing(f"column with 'lifecycle' in its name ({option('lifecycle')})")
        self.columns = {self.case_column, self.event_column}
        if self._lifecycle_column is not None:
            self.columns.add(self._lifecycle_column)
        self._options = options
        self._live = live
        self._may_filter = self._lifecycle_column is not None or bool(options.missing)
        self.transitions: set[str] = set()
        self.marked_event: str | None = None  # the first with a transition in its name
        self.filtered_cases: set[str] = set()  # those of the rows that were left out

    def __iter__(self) -> Iterator[tuple[int, Row, str, str]]:
        return self._events(self.table)

    def runs(self) -> Iterator[tuple[Sequence[int], Sequence[Row], Sequence[str], Sequence[str]]]:
        """The same lines, rows, cases and events, some at a time. Most need no look at each row."""
        for lines, rows in self.table.runs():
            if not self._may_filter:
                cases = column_of(rows, self.case_column)
                events = column_of(rows, self.event_column)
                if all(cases) and all(events):
                    yield lines, rows, cases, list(map(sys.intern, events))
                    continue
            if kept := list(self._events(zip(lines, rows, strict=True))):
                kept_lines, kept_rows, kept_cases, kept_events = zip(*kept, strict=True)
                yield kept_lines, kept_rows, kept_cases, kept_events

    def _events(self, rows: Iterable[NumberedRow]) -> Iterator[tuple[int, Row, str, str]]:
        table = self.table
        marks_events = self._lifecycle_column not in (None, self.event_column) and not self._options.lifecycle
        for line, row in rows:
            if self._may_filter and not self._keeps(row):
                if not self._live:
                    self.filtered_cases.add(field(row, self.case_column) or "")
                continue
            case = tidied(table.cell(line, row, self.case_column))
            if not case:
                raise self._blank(line, self.case_column)
            event = tidied(table.cell(line, row, self.event_column))
            if not event and not self._live:
                raise self._blank(line, self.event_column)
            if marks_events and event:
                event = self._marked(event, row)
            yield line, row, case, event if self._live else sys.intern(event)

    def _marked(self, event: str, row: Row) -> str:
        transition = (field(row, self._lifecycle_column) or "").casefold()
        if transition not in _MARKED_TRANSITIONS:
            return event
        marked = f"{event}+{transition}"
        self.marked_event = self.marked_event or marked
        return marked

    def _keeps(self, row: Row) -> bool:
        if self._live and field(row, self.event_column) is None:
            return True
        if self._lifecycle_column is not None:
            transition = (field(row, self._lifecycle_column) or "").casefold()
            if not self._live:
                self.transitions.add(transition)
            if self._options.lifecycle and transition != self._options.lifecycle.casefold():
                return False
        missing = self._options.missing
        return not missing or field(row, self.event_column) not in missing

    def _blank(self, line: int, column: int) -> InputError:
        name = self.table.header[column]
        return self.table.source.error(line, f"column {name!r} is blank; fill it, or remove the row")


def _lifecycle_column(header: Row) -> int | None:
    """A trace's lifecycle:model says which transitions there may be, and holds none."""
    keys = list(map(name_key, header))
    usual = (keys.index(name) for name in LIFECYCLE_NAMES if name in keys)
    others = (at for at, key in enumerate(keys) if "lifecycle" in key and "model" not in key)
    return next(chain(usual, others), None)
