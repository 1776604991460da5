"""Checks of the files that a command is about to write."""

import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

import ctxtree
from ctxtree._support.progress import quietly
from ctxtree.errors import InputError
from ctxtree.io.path_lists import listed_paths
from ctxtree.io.settings import UTF8
from ctxtree.io.suffixes import SEQUENCE_FORMATS, is_url
from ctxtree.io.writing.atomic import check_writable, is_stream
from ctxtree.io.writing.forms import TABLES, compressor_of, form_of, named_form
from ctxtree.io.writing.matrices import MATRICES
from ctxtree.io.writing.sparing import InputFolder, identity, overwriting, redirection

_Values: TypeAlias = Mapping[str, object]  # of a command's parameters, by name

# The parameters that name what is read: files or folders of records, and single files.
_RECORDS = ("inputs", "test", "queries", "side_a", "side_b", "known", "questioned", "impostors", "normal")
_SIDE_FILES = ("model_file", "variants", "labels", "groups", "weights", "prior")
# Those that name what is written, with the forms that each takes. The first form is the usual one.
_FORMS_OF_PARAMETER = {
    "output": TABLES,
    "predictions": TABLES,
    "newick": ("newick",),
    "report": ("html",),
    "motifs": ("meme",),
    "save": ("model",),
}
_WRITTEN_FILES = (*_FORMS_OF_PARAMETER, "representatives")  # whose form is that of the input
_WRITTEN_FOLDERS = {"figures": "--figures", "folder": "--output"}
# The commands whose --output is not just a table.
_FORMS_OF_COMMAND = {
    "matrix": (*MATRICES, "zarr"),
    "sample": (*TABLES, "fasta"),
    "scan": (*TABLES, "bed", "narrowpeak", "bedgraph"),
    "search": (*TABLES, "blast"),
    "tree": ("text", "dot", "png", "svg", "pdf"),
    "fit": ("model",),
    "train": ("model",),
    "index": ("model",),
}


def check_outputs(command: str, values: _Values) -> None:
    """Before the work, refuse an output that would harm an input, is misnamed or cannot be written."""
    named = _paths(values, _WRITTEN_FILES)
    folders = _paths(values, _WRITTEN_FOLDERS)
    for path in named + folders:
        if is_url(str(path)):
            raise InputError(f"{path} is a URL, and results are written to a disk")
    stores = [path for path in named if command == "matrix" and named_form(path) == "zarr"]
    files = [path for path in named if path not in stores]
    _spare_inputs(values, files, stores, folders)
    _check_forms(command, values)
    _refuse_repeats(named + folders)
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
        check_writable(folder / "result")
    for path in named:
        is_resumed_store = path in stores and path.is_dir()
        if not is_resumed_store:
            check_writable(path)


def _spare_inputs(values: _Values, files: list[Path], stores: list[Path], folders: list[Path]) -> None:
    ending = f".{values.get('figure_format')}".lower()
    figures = [path for folder in folders for path in folder.glob(f"*{ending}")]  # which may be replaced
    inputs = _paths(values, _RECORDS + _SIDE_FILES)
    sequences_only = values.get("format") in (None, *SEQUENCE_FORMATS)
    if sequences_only:
        with quietly():
            lists = [listed_paths(str(path), UTF8) for path in _paths(values, _RECORDS)]
        inputs += [Path(path) for listed in lists for path in listed or ()]
    read = {identity(path) for path in inputs if os.path.isfile(path)}
    if "-" in map(str, _listed(values, _RECORDS + _SIDE_FILES)):
        read.add(redirection(sys.stdin))
    read.discard(None)

    for path in files + figures:
        if identity(path) in read and not _is_resumed_stream(path, values):
            raise overwriting(path)
    standard_output = redirection(sys.stdout)
    if standard_output in read:
        raise InputError("standard output goes to a file that is an input too; send it to another file")
    for store in stores:
        for path in inputs:
            if os.path.exists(path) and identity(store) in map(identity, path.resolve().parents):
                raise overwriting(path)

    if not (files or figures or standard_output):
        return
    for path in filter(os.path.isdir, _paths(values, _RECORDS)):
        input_folder = InputFolder(path, sequences_only=sequences_only)
        input_folder.check_files(files + figures, standard_output)


def _is_resumed_stream(path: Path, values: _Values) -> bool:
    """A stream may replace the one that it goes on from, since it holds all that that one did."""
    models = map(identity, _paths(values, ["model_file"]))
    if path not in _paths(values, ["save"]) or identity(path) not in models:
        return False
    from ctxtree.models.smoothed.stream import Stream

    return isinstance(ctxtree.load(path), Stream)


def _check_forms(command: str, values: _Values) -> None:
    for parameter, forms in _FORMS_OF_PARAMETER.items():
        for path in _paths(values, [parameter]):
            if parameter == "output":
                _check_main_form(command, path, values)
            else:
                form_of(path, forms)
    for parameter, flag in _WRITTEN_FOLDERS.items():
        for path in _paths(values, [parameter]):
            if not path.is_dir() and (path.exists() or named_form(path) or compressor_of(path)):
                raise InputError(f"{flag} takes a folder, not a file such as {path}")


def _check_main_form(command: str, path: Path, values: _Values) -> None:
    forms = _FORMS_OF_COMMAND.get(command, TABLES)
    if values.get("colour"):
        form_of(path, ["text"])
    elif command == "tree" and values["format"] in forms:  # elsewhere --format is that of the input
        form_of(path, forms, str(values["format"]))
    else:
        form_of(path, forms, "json" if values.get("as_json") else None)


def _refuse_repeats(outputs: list[Path]) -> None:
    earlier: set[str] = set()
    for path in outputs:
        if not is_stream(path) and os.path.realpath(path) in earlier:
            raise InputError(f"two results would be written to {path}; give each a name of its own")
        earlier.add(os.path.realpath(path))


def _paths(values: _Values, parameters: Iterable[str]) -> list[Path]:
    """Without standard input and output."""
    return [Path(name) for name in _listed(values, parameters) if str(name) not in ("-", "")]


def _listed(values: _Values, parameters: Iterable[str]) -> list[str | Path]:
    names: list[str | Path] = []
    for parameter in parameters:
        value = values.get(parameter)
        given = value if isinstance(value, list) else [value]
        names += [name for name in given if isinstance(name, str | Path)]
    return names
