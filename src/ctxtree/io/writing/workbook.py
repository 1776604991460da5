"""A table as an Excel workbook, in which text stays text and numbers keep every digit."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import IO, NoReturn

from ctxtree._support.extras import from_extra
from ctxtree._support.wording import some
from ctxtree.errors import InputError

# Excel's limits. openpyxl writes past the first two, and cuts a cell short at the third without a word.
_MOST_ROWS = 1_048_576
_MOST_COLUMNS = 16_384
_LONGEST_CELL = 32_767  # in units of UTF-16
_LARGEST_EXACT = 2**53  # a workbook's numbers are doubles
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# Excel reads _x0041_ as "A", unless it is parted between two runs of text.
_WITHIN_AN_ESCAPE = re.compile(r"(?<=_)(?=x[0-9A-Fa-f]{4}_)")


def write_workbook(rows: Iterable[Sequence[object]], file: IO[bytes], title: str | None = None) -> None:
    """One sheet, a row at a time. None is an empty cell."""
    openpyxl = from_extra("formats", "openpyxl", "writing a workbook")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet(title)

    def cell_of(value: object) -> object:
        cell = openpyxl.cell.WriteOnlyCell(sheet)
        if _is_exact_number(value):
            cell.value = repr(value)  # openpyxl would round it to 16 digits
            cell.data_type = "n"
        elif isinstance(value, str | int | float) and not isinstance(value, bool):
            text = _checked(str(value))
            runs = _WITHIN_AN_ESCAPE.split(text)
            cell.value = openpyxl.cell.rich_text.CellRichText(runs) if len(runs) > 1 else text
            cell.data_type = "s"  # openpyxl takes =1+1 for a formula, and #N/A for an error
            cell.quotePrefix = True  # so that it stays text when it is edited
        else:
            cell.value = value
        return cell

    try:
        for n_rows, row in enumerate(rows, 1):
            check_shape(n_rows, len(row))
            sheet.append([cell_of(value) for value in row])
    finally:
        sheet.close()
    book.save(file)


def check_shape(n_rows: int, n_columns: int) -> None:
    if n_rows > _MOST_ROWS:
        _refuse(f"more than {_MOST_ROWS:,} rows")
    if n_columns > _MOST_COLUMNS:
        _refuse(f"more than {_MOST_COLUMNS:,} columns, and the table has {n_columns:,}")


def _is_exact_number(value: object) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int) and not isinstance(value, bool) and abs(value) <= _LARGEST_EXACT


def _checked(text: str) -> str:
    if found := _NOT_IN_XML.search(text):
        _refuse(f"the character {found[0]!r}, which is in {some([text])}")
    if len(text.encode("utf-16-le")) > 2 * _LONGEST_CELL:
        _refuse(f"a cell of more than {_LONGEST_CELL:,} characters, as the one that starts {some([text])}")
    return text


def _refuse(what: str) -> NoReturn:
    raise InputError(f"a workbook cannot hold {what}; write to a .csv or .parquet file")
