"""The rows of one sheet of an Excel workbook."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from ctxtree._support.checks import check_choice
from ctxtree._support.extras import from_extra
from ctxtree._support.progress import log
from ctxtree._support.wording import option, some
from ctxtree.io.readers.foreign import checked_zip, refusing
from ctxtree.io.settings import ReadOptions
from ctxtree.io.source import Source


class _Sheet(Protocol):
    title: str
    values: Iterable[Sequence[object]]

    def reset_dimensions(self) -> None: ...


def workbook_rows(source: Source, options: ReadOptions) -> Iterator[list[object]]:
    """All of one width, so that a note beside the table shifts no column."""
    openpyxl = from_extra("formats", "openpyxl", f"reading {source}")
    archive = checked_zip(source)
    with refusing(source, "a workbook"):
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(archive, read_only=True, data_only=True)
        if options.sheet is None:
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        else:
            sheets = [book[check_choice("sheet", options.sheet, book.sheetnames)]]
        sheet = _first_filled(source, sheets)
        if sheet is None:
            return
        width = max(map(len, sheet.values))
        for row in sheet.values:
            padding = [None] * (width - len(row))
            yield [*row, *padding]


def _first_filled(source: Source, sheets: list[_Sheet]) -> _Sheet | None:
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs write them wrongly
    filled = [sheet for sheet in sheets if any(cell is not None for row in sheet.values for cell in row)]
    if len(filled) > 1:
        log.warning(
            "%s: only the sheet %r is read, not %s (choose with %s)",
            source,
            filled[0].title,
            some(sheet.title for sheet in filled[1:]),
            option("sheet"),
        )
    return filled[0] if filled else None
