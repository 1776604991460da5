"""Workbooks: their sheets, and the kinds of cell."""

import zipfile
from datetime import datetime, time, timedelta

import openpyxl
import pytest

from ctxtree import InputError, read

TABLE = [["id", "text", "label"], ["a", "one", "x"], ["b", "two", "y"]]


@pytest.fixture
def saved(tmp_path):
    def save(rows, *, merged=(), change=None, replacing=None, **sheets):
        book = openpyxl.Workbook()
        for title, content in {"Sheet": rows, **sheets}.items():
            sheet = book[title] if title in book else book.create_sheet(title)
            for row in content:
                sheet.append(row)
        for span in merged:
            book.active.merge_cells(span)
        if change:
            change(book)
        book.save(path := tmp_path / "a.xlsx")
        if replacing:
            with zipfile.ZipFile(path) as archive:
                parts = {name: archive.read(name) for name in archive.namelist()}
            with zipfile.ZipFile(path, "w") as archive:
                for name, part in parts.items():
                    archive.writestr(name, part.replace(*replacing))
        return path

    return save


def test_two_sheets_with_the_columns_are_refused(saved):
    path = saved(TABLE[:2], more=TABLE)
    with pytest.raises(InputError, match=r"'Sheet', 'more'.*sheet="):
        read(path)
    assert read(path, sheet="more").ids == ["a", "b"]


def test_the_only_sheet_that_can_be_meant(saved):
    assert read(saved([["About"], ["Made in May"]], data=TABLE, template=TABLE[:1])).ids == ["a", "b"]
    path = saved(TABLE, old=TABLE[:2], change=lambda book: setattr(book["old"], "sheet_state", "hidden"))
    assert (len(read(path)), len(read(path, sheet="old"))) == (2, 1)


def test_a_formula_needs_its_value_only_where_it_is_used(saved):
    rows = [["text", "length"], ["one", "=LEN(A2)"]]
    assert read(saved(rows)).sequences == ["one"]
    for replacing in None, (b"<v></v>", b"<v>0</v>"):
        with pytest.raises(InputError, match=r"line 2: the formula '=LEN\(A2\)'.*no stored value"):
            read(saved(rows, replacing=replacing), label_field="length")
    assert read(saved(rows, replacing=(b"<v></v>", b"<v>3</v>")), label_field="length").labels == ["3"]


def test_an_error_is_no_value(saved):
    data = read(saved([*TABLE, ["c", "#NAME?", "x"], ["d", "four", "#REF!"]]))
    assert (data.sequences, data.labels) == (["one", "two", "", "four"], ["x", "y", "x", None])


def test_merged_cells(saved):
    rows = [["Export"], TABLE[0], [], ["a", "one", "x"], ["b", "two"], ["c", "three", "y"], []]
    data = read(saved(rows, merged=["A1:C1", "A2:A3", "B2:B3", "C2:C3", "C4:C5", "C6:C7"]))
    assert (data.ids, data.labels) == (["a", "b", "c"], ["x", "x", "y"])
    path = saved([["a", "b", "c"], ["work", None, "bed"]], merged=["A2:B2"])
    assert read(path, state_columns="a:c")[0] == ["work", "work", "bed"]


def test_escapes(saved):
    path = saved([["text"], ["a_x000D_\nb_x0009_c _x005F_x000D_ _xD83D__xDE00_"]])
    assert read(path)[0] == "a\nb\tc _x000D_ \N{GRINNING FACE}"


@pytest.mark.parametrize(
    ("names", "span"),
    [
        ([datetime(2024, 1, 1), datetime(2024, 2, 1)], "2024-01-01:2024-02-01"),
        ([time(8), time(9)], "08:00:09:00"),
    ],
)
def test_dates_and_times_as_names(saved, names, span):
    assert read(saved([["id", *names], ["a", "x", "y"]]), state_columns=span)[0] == ["x", "y"]


@pytest.mark.parametrize("style", ["[h]:mm:ss", "h:mm"])
def test_durations_over_a_day(saved, style):
    def restyle(book):
        for cell in book.active["C"][1:]:
            cell.number_format = style

    hours = {"c": 100, "b": 26, "a": 9}
    rows = [["case", "event", "time"], *([1, name, timedelta(hours=n)] for name, n in hours.items())]
    data = read(saved(rows, change=restyle), case_column="case", event_column="event", time_column="time")
    assert (data[0], data.attributes[0]["time"]) == (["a", "b", "c"], [9 * 3600, 26 * 3600, 100 * 3600])


def test_a_styled_cell_in_the_far_corner(saved):
    path = saved(TABLE, change=lambda book: setattr(book.active["XFD1048576"], "number_format", "0.00"))
    assert read(path).sequences == ["one", "two"]


def test_a_blank_row_of_a_lone_column_is_a_record(saved):
    assert read(saved([["text"], ["ab"], [], ["cd"]])).sequences == ["ab", "", "cd"]


def test_shared_strings_as_excel_writes_them(saved):
    path = saved([["text"], [0], [1]], replacing=(b't="n"', b't="s"'))
    strings = (
        '<sst xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
        "<si><r><t>bo</t></r><r><rPr><b/></rPr><t>ld</t></r><rPh><t>guide</t></rPh></si>"
        "<si><t>a_x000D_\nb _x005F_x000D_</t></si></sst>"
    )
    declaration = (
        b'<Override PartName="/xl/strings.xml" ContentType="application/'
        b'vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"/><Override'
    )
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("xl/strings.xml", strings)
        for name, part in parts.items():
            archive.writestr(name, part.replace(b"<Override", declaration, 1))
    assert read(path).sequences == ["bold", "a\nb _x000D_"]
