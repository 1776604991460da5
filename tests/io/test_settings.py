"""The settings of reading are declared once, and reach both Python and the command line."""

import inspect
import subprocess
import sys
from dataclasses import fields

import pandas as pd
import pytest

from ctxtree import read
from ctxtree.cli.options.files import InputOptions, UnlabelledInputOptions
from ctxtree.io.settings import ReadOptions, UsualEncoding


def names_of(options):
    return {field.name for field in fields(options)}


def test_read_shows_each_setting():
    parameters = inspect.signature(read).parameters
    assert set(parameters) == {"paths", *names_of(ReadOptions)}
    positional = [name for name, shown in parameters.items() if shown.kind is not shown.KEYWORD_ONLY]
    assert positional == ["paths", "format", "labels"]
    assert all(f"\n{name} : " in read.__doc__ for name in parameters)
    assert "\nquotes : bool, default=True\n" in read.__doc__
    with pytest.raises(TypeError, match="unexpected keyword argument 'colour'"):
        read("a.fa", colour="red")


def test_read_takes_its_first_arguments_by_place_or_by_name(write):
    path = write("a", ">a\nAC\n")
    assert read(path, "fasta", {"a": "x"}).labels == ["x"]
    assert read(paths=path, format="fasta", labels=pd.Series({"a": "x"})).labels == ["x"]


def test_each_setting_is_an_option():
    assert names_of(InputOptions) ^ names_of(ReadOptions) == {"quotes", "no_quotes"}
    assert ReadOptions(**InputOptions().arguments()) == ReadOptions()
    assert isinstance(InputOptions().arguments()["encoding"], UsualEncoding)
    given = InputOptions(no_quotes=True, missing="NA, ?", covariates="cost, time", chunk=3)
    expected = ReadOptions(quotes=False, missing=["NA", "?"], covariates=["cost"], chunk=3)
    assert ReadOptions(**given.arguments()) == expected


def test_unlabelled_options_keep_what_changes_ids(write):
    left_out = names_of(InputOptions) - names_of(UnlabelledInputOptions)
    assert left_out == {
        "labels",
        "label_field",
        "label_pattern",
        "label_separator",
        "file_labels",
        "groups",
        "weights",
    }
    paths = [str(write("a.fa", ">a;tax=d:Bacteria,p:Bacillota;\nACGT\n"))]
    options = UnlabelledInputOptions(lineage=True)
    assert options.read(paths).ids == ["a"]
    assert list(options.batches(paths)) == [options.read(paths)]


def imported_by(program):
    program += "; import sys; print(*{name.partition('.')[0] for name in sys.modules})"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


def test_the_settings_import_nothing_heavy():
    assert not imported_by("import ctxtree.io.settings") & {"numpy", "psutil", "typer"}


def test_plain_files_need_no_library_of_another_format(write):
    files = {"a.fa": ">a\nACGT\n", "a.fq": "@a\nAC\n+\nII\n", "a.txt": "some words", "a.csv": "text\nabc\n"}
    paths = [str(write(name, content)) for name, content in files.items()]
    imported = imported_by(f"import ctxtree; ctxtree.read({paths}, chunk=2)")
    of_formats = {"Bio", "bs4", "chardet", "defusedxml", "docx", "openpyxl", "pyarrow", "xopen"}
    assert not imported & {*of_formats, "numba", "pandas", "scipy", "sklearn"}
