"""The rows of one sheet of an Excel workbook: which sheet is meant, and what its cells show."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from itertools import repeat, takewhile

from ctxtree._support.checks import check_choice
from ctxtree._support.extras import from_extra
from ctxtree._support.progress import log
from ctxtree._support.wording import option, some
from ctxtree.errors import InputError, LimitError
from ctxtree.io.readers.foreign import refusing
from ctxtree.io.readers.sheet_cells import Book, Cells, Merge, Sheet
from ctxtree.io.settings import ReadOptions
from ctxtree.io.source import Source
from ctxtree.io.tables.cells import cell_text, header_among
from ctxtree.io.tables.first_row import HeaderOf
from ctxtree.io.tables.table import HEAD_LINES, Candidate

# A few cells far apart span a huge grid. Beyond this size, it may have this many cells for each with a value.
_LARGE_GRID = 2**21
_MOST_SPARSENESS = 50


def workbook_rows(source: Source, options: ReadOptions) -> Iterator[list[object]]:
    """Those with a value are all of one width, so that a note beside the table shifts no column."""
    openpyxl = from_extra("formats", "openpyxl", f"reading {source}")
    with refusing(source, "a workbook"):
        book = Book(source, openpyxl)
        sheet = _meant_sheet(source, book, options)
        rows = {} if sheet is None else dict(book.rows(sheet))
    if not rows:
        return
    if book.errors:
        log.info("%s: cells with errors are taken as blank: %s", source, some(book.errors))
    header = _header(rows, options)
    header_line = header.n_above + 1 if header else 0
    if header and header.merit.has_names:
        header_line = _join_tiers(rows, book.merges, header_line)
    most_cells = max(_LARGE_GRID, _MOST_SPARSENESS * sum(map(len, rows.values())))
    width = max(map(max, rows.values()))
    if width * len(rows) > most_cells and header_line:
        width = max(rows[header_line])  # what lies beyond the header is notes
    merged_area = sum(_area(merge, len(rows), width) for merge in book.merges)
    if max(width * len(rows), merged_area) > most_cells:
        raise LimitError(
            f"{source} has few cells, but they span {len(rows):,} rows and {width:,} columns; "
            "copy the table alone to a new sheet"
        )
    first_merged = header_line + 1 if header and header.merit.has_names else header_line
    merges = [merge for merge in book.merges if merge.top >= first_merged]
    _fill_merged(rows, merges, width, sideways=bool(options.state_columns))
    if header_line:
        rows[header_line] = {column: _as_name(value) for column, value in rows[header_line].items()}
    _unify_durations(rows)
    columns = range(1, width + 1)
    last = 0
    for number in sorted(rows):
        yield from repeat([], number - last - 1)
        yield list(map(rows.pop(number).get, columns))
        last = number


def _meant_sheet(source: Source, book: Book, options: ReadOptions) -> Sheet | None:
    """The one that is named, or the only visible one with cells, or the only one with the columns."""
    if options.sheet is not None:
        titles = [sheet.title for sheet in book.sheets]
        return book.sheets[titles.index(check_choice("sheet", options.sheet, titles))]
    filled = [sheet for sheet in book.sheets if any(book.rows(sheet))]
    visible = [sheet for sheet in filled if sheet.is_visible]
    if not filled:
        return None
    if not visible:
        titles = [sheet.title for sheet in filled]
        raise InputError(f"{source} has cells only in hidden sheets, {some(titles)}; give {option('sheet')}")
    meant = visible
    if len(visible) > 1:
        meant = [sheet for sheet in visible if _has_columns(book, sheet, options)] or visible
    if len(meant) > 1:
        titles = [sheet.title for sheet in meant]
        raise InputError(
            f"{source} has several sheets that may be meant, {some(titles, 10)}; "
            f"name one, as in {option('sheet', titles[0])}"
        )
    if others := [sheet.title for sheet in filled if sheet != meant[0]]:
        log.info(
            "%s: the sheet %r is read; hidden or without the columns: %s",
            source,
            meant[0].title,
            some(others),
        )
    return meant[0]


def _has_columns(book: Book, sheet: Sheet, options: ReadOptions) -> bool:
    head = dict(takewhile(lambda row: row[0] <= HEAD_LINES, book.rows(sheet)))
    header = _header(head, options)
    return header is not None and header.merit.has_names and max(head) > header.n_above + 1


def _header(rows: dict[int, Cells], options: ReadOptions) -> Candidate | None:
    head = [rows.get(number, {}) for number in range(1, HEAD_LINES + 1)]
    columns = sorted(set().union(*head))
    texts = [[cell_text(_as_name(cells.get(column))) for column in columns] for cells in head]
    return header_among(texts, HeaderOf(options))


def _as_name(value: object) -> object:
    """A time in a header is named as it is shown, without seconds that are zero."""
    if isinstance(value, time) and not value.second and not value.microsecond:
        return value.isoformat("minutes")
    if isinstance(value, timedelta) and not value.total_seconds() % 60:
        hours, minutes = divmod(int(value.total_seconds()) // 60, 60)
        return f"{hours:02}:{minutes:02}"
    return value


def _join_tiers(rows: dict[int, Cells], merges: list[Merge], line: int) -> int:
    """A header whose names are merged over several rows becomes one row, the last. Gives its line."""
    tall = [merge for merge in merges if merge.top <= line <= merge.bottom <= HEAD_LINES]
    top = min((merge.top for merge in tall), default=line)
    bottom = max((merge.bottom for merge in tall), default=line)
    names: Cells = {}
    for number in range(top, bottom + 1):
        names.update(rows.pop(number, {}))
    rows[bottom] = names
    return bottom


def _area(merge: Merge, n_rows: int, width: int) -> int:
    return min(abs(merge.bottom - merge.top) + 1, n_rows) * min(abs(merge.right - merge.left) + 1, width)


def _fill_merged(rows: dict[int, Cells], merges: list[Merge], width: int, *, sideways: bool) -> None:
    """A merged cell holds for each of its rows that has a value of its own, and a state for each step."""
    numbers = sorted(rows)
    for merge in merges:
        value = rows.get(merge.top, {}).get(merge.left)
        if value is None:
            continue
        right = min(merge.right, width) if sideways else merge.left
        cells = dict.fromkeys(range(merge.left, right + 1), value)
        for number in numbers[bisect_left(numbers, merge.top) : bisect_right(numbers, merge.bottom)]:
            rows[number].update(cells)


def _unify_durations(rows: dict[int, Cells]) -> None:
    """In a column that runs past 24 hours, the earlier times are durations too."""
    columns = {at for cells in rows.values() for at, value in cells.items() if isinstance(value, timedelta)}
    for cells in rows.values():
        for at in columns.intersection(cells):
            if isinstance(value := cells[at], time):
                cells[at] = datetime.combine(date.min, value) - datetime.min
