"""The rows of an event log as events, one at a time: from a whole file, or as they arrive."""

from collections.abc import Iterator

from ctxtree._support.wording import option
from ctxtree.errors import InputError
from ctxtree.io.names import tidied
from ctxtree.io.settings import ReadOptions
from ctxtree.io.tables.table import OpenTable, Row, field, has_any


class EventRows:
    """Gives the line, row, case and event of each row that `lifecycle` and `missing` keep.

    In a `live` log a blank event is given too, since it closes its case. Such a log may never end, so
    nothing is remembered of it.
    """

    def __init__(self, open_table: OpenTable, options: ReadOptions, *, live: bool = False) -> None:
        case_name = str(options.case_column)
        event_name = str(options.event_column)
        self.table = open_table(lambda row: has_any(row, [case_name]) and has_any(row, [event_name]))
        self.case_column = self.table.column(case_name, option("case_column"))
        self.event_column = self.table.column(event_name, option("event_column"))
        self._lifecycle_column = _lifecycle_column(self.table.header)
        if options.lifecycle and self._lifecycle_column is None:
            raise self.table.missing(f"column with 'lifecycle' in its name ({option('lifecycle')})")
        self._options = options
        self._live = live
        self.transitions: set[str] = set()
        self.filtered_cases: set[str] = set()  # those of the rows that were left out

    def __iter__(self) -> Iterator[tuple[int, Row, str, str]]:
        table = self.table
        may_filter = self._lifecycle_column is not None or self._options.missing
        for line, row in table:
            if may_filter and not self._keeps(row):
                if not self._live:
                    self.filtered_cases.add(field(row, self.case_column) or "")
                continue
            case = tidied(table.cell(line, row, self.case_column))
            if not case:
                raise self._blank(line, self.case_column)
            event = tidied(table.cell(line, row, self.event_column))
            if not event and not self._live:
                raise self._blank(line, self.event_column)
            yield line, row, case, event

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
    return next((at for at, name in enumerate(header) if "lifecycle" in name.casefold()), None)
