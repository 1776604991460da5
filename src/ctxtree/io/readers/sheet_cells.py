"""The cells that the sheets of a workbook store.

openpyxl finds the sheets and knows the styles. Its own cells do not serve: it cannot tell a formula with no
value from a blank, hides merged cells, undoes only some escapes, and fills in every gap between cells.
"""

import re
import warnings
from collections.abc import Iterator
from datetime import datetime, timedelta
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from ctxtree.io.readers.foreign import checked_zip
from ctxtree.io.source import Source
from ctxtree.io.tables.cells import Unstored

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

Cells: TypeAlias = dict[int, object]  # those of a row that have a value, by column from 1

_MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_STRINGS = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
_STYLES = "xl/styles.xml"
_ESCAPES = re.compile(r"(?:_x[0-9A-Fa-f]{4}_)+")
_LITERALS = re.compile(r'"[^"]*"|\\.|\[[^\[\]]*\]')  # the parts of a number format that show no date
_LAST_ROW = 2**20
_LONGEST_DURATION = 3650  # days. A larger number that is shown as a time of day is a date with its time.


class Sheet(NamedTuple):
    title: str
    is_visible: bool
    path: str


class Merge(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int


class Book:
    """After the rows of a sheet have been gone through, `merges` and `errors` are that sheet's."""

    def __init__(self, source: Source, openpyxl: ModuleType) -> None:
        from defusedxml.ElementTree import fromstring

        self._openpyxl = openpyxl
        with warnings.catch_warnings(action="ignore"):
            reader = openpyxl.reader.excel.ExcelReader(checked_zip(source), read_only=True, keep_links=False)
            reader.read_manifest()
            reader.read_workbook()
            self._archive = reader.archive
            self._epoch = reader.wb.epoch
            self.sheets = [
                Sheet(sheet.name, sheet.state == "visible", relation.target)
                for sheet, relation in reader.parser.find_sheets()
                if relation.target in reader.valid_files and "chartsheet" not in relation.Type
            ]
            self._kinds = self._kinds_of_styles() if _STYLES in reader.valid_files else {}
        strings = reader.package.find(_STRINGS)
        self._strings = [] if strings is None else self._shared_strings(strings.PartName[1:])
        # Libraries that compute nothing ask for this, and some store 0 for every formula meanwhile.
        calculation = fromstring(self._archive.read(reader.parser.workbook_part_name)).find(f"{_MAIN}calcPr")
        self._is_uncomputed = calculation is not None and calculation.get("fullCalcOnLoad") in ("1", "true")
        self.merges: list[Merge] = []
        self.errors: list[str] = []

    def rows(self, sheet: Sheet) -> Iterator[tuple[int, Cells]]:
        """The rows that have a value, with their numbers from 1."""
        places = self._openpyxl.utils.cell
        self.merges = []
        self.errors = []
        number = 0
        for element in self._elements(sheet.path):
            if element.tag == f"{_MAIN}mergeCell":
                self.merges.append(Merge(*map(int, places.range_boundaries(element.attrib["ref"]))))
            elif element.tag == f"{_MAIN}row":
                number = int(float(element.get("r", number + 1)))
                if not 1 <= number <= _LAST_ROW:
                    raise ValueError(f"a sheet has no row {number}")
                cells = {}
                column = 0
                for cell in element.iterfind(f"{_MAIN}c"):
                    letters = cell.get("r", "").rstrip("0123456789")
                    column = places.column_index_from_string(letters) if letters else column + 1
                    value = self._value(cell)
                    if value is not None and value != "":
                        cells[column] = value
                element.clear()
                if cells:
                    yield number, cells

    def _value(self, cell: "Element") -> object:
        kind = cell.get("t", "n")
        if kind == "inlineStr":
            return "".join(map(_text_of, cell.findall(f"{_MAIN}is")))
        stored = cell.findtext(f"{_MAIN}v")
        formula = cell.findtext(f"{_MAIN}f")
        if formula is not None:
            is_empty_text = kind == "str" and stored == ""
            if not is_empty_text and (not stored or (stored == "0" and self._is_uncomputed)):
                return Unstored(f"={formula}")
        if not stored:
            return None
        if kind == "s":
            return self._strings[int(stored)]
        if kind == "e":
            self.errors.append(f"{stored} in {cell.get('r', 'a cell')}")
            return None
        if kind == "b":
            return stored in ("1", "true")
        if kind == "n":
            return self._number(stored, self._kinds.get(cell.get("s", "0")))
        return _unescaped(stored)

    def _number(self, stored: str, kind: str | None) -> object:
        number = int(stored) if stored.lstrip("-").isdecimal() else float(stored)
        if kind is None:
            return number
        from_excel = self._openpyxl.utils.datetime.from_excel
        is_duration = kind == "duration" or (
            kind == "time" and not 0 <= number < 1 and number < _LONGEST_DURATION
        )
        try:
            moment: datetime | timedelta = from_excel(number, self._epoch, timedelta=is_duration)
        except (OverflowError, ValueError):  # no date at all, whatever its style
            return number
        return moment.date() if isinstance(moment, datetime) and number == int(number) else moment

    def _kinds_of_styles(self) -> dict[str, str]:
        """Whether each style that shows no plain number shows a date, a time or a duration."""
        from defusedxml.ElementTree import fromstring

        formats = self._openpyxl.styles.numbers
        styles = fromstring(self._archive.read(_STYLES))
        codes = {str(number): code for number, code in formats.BUILTIN_FORMATS.items()}
        for custom in styles.iterfind(f"{_MAIN}numFmts/{_MAIN}numFmt"):
            codes[custom.get("numFmtId")] = custom.get("formatCode", "")[:255]  # Excel's limit
        kinds = {}
        for at, style in enumerate(styles.iterfind(f"{_MAIN}cellXfs/{_MAIN}xf")):
            code = codes.get(style.get("numFmtId"), "")
            letters = set(_LITERALS.sub("", code).lower())
            if formats.is_timedelta_format(code):
                kinds[str(at)] = "duration"
            elif formats.is_date_format(code):
                kinds[str(at)] = "time" if letters & set("hs") and not letters & set("dy") else "date"
        return kinds

    def _shared_strings(self, path: str) -> list[str]:
        strings = []
        for element in self._elements(path):
            if element.tag == f"{_MAIN}si":
                strings.append(_text_of(element))
                element.clear()
        return strings

    def _elements(self, path: str) -> Iterator["Element"]:
        from defusedxml.ElementTree import iterparse

        with self._archive.open(path) as part:
            for _, element in iterparse(part):
                yield element


def _text_of(string: "Element") -> str:
    """Its runs of text, without the guides to pronunciation."""
    runs = [string, *string.findall(f"{_MAIN}r")]
    return _unescaped("".join(run.findtext(f"{_MAIN}t", "") for run in runs))


def _unescaped(text: str) -> str:
    """`_x000D_` stands for a carriage return, and likewise for any code of UTF-16."""
    if "_x" not in text:
        return text
    return _ESCAPES.sub(
        lambda run: bytes.fromhex(re.sub("[_x]", "", run[0])).decode("utf-16-be", "replace"), text
    )
