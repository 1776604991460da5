"""Checks of the files that a command is about to write."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from ctxtree.errors import InputError
from ctxtree.io.suffixes import is_url
from ctxtree.io.writing.atomic import check_writable, is_stream

# The parameters that name files.
_READ = (
    "inputs",
    "test",
    "model_file",
    "queries",
    "side_a",
    "side_b",
    "known",
    "questioned",
    "impostors",
    "variants",
    "normal",
    "labels",
    "groups",
    "weights",
    "prior",
)
_WRITTEN = ("output", "newick", "representatives", "report", "predictions", "motifs")


def check_outputs(values: Mapping[str, object]) -> None:
    """Before the work, refuse an output that cannot be written, is named twice, or is an input too."""
    read = list(_READ)
    outputs = [path for path in _paths(values, _WRITTEN) if str(path) != "-"]
    if values.get("save"):
        outputs += _paths(values, ["save"])
        if not values.get("output"):  # a stream may replace the one that it resumed, and no other input
            read.remove("model_file")
    inputs = [path for path in _paths(values, read) if os.path.isfile(path)]

    earlier: set[Path] = set()
    for path in outputs:
        if is_url(str(path)):
            raise InputError(f"{path} is a URL, and results are written to a disk")
        if path.is_file() and any(map(path.samefile, inputs)):
            raise InputError(f"{path} is an input too, and would be overwritten; write to another file")
        is_resumed_store = path.suffix.lower() == ".zarr" and path.is_dir()
        if not is_resumed_store:
            check_writable(path)
        if not is_stream(path) and path.resolve() in earlier:
            raise InputError(f"two results would be written to {path}; give each a name of its own")
        earlier.add(path.resolve())


def _paths(values: Mapping[str, object], parameters: Iterable[str]) -> list[Path]:
    paths: list[Path] = []
    for parameter in parameters:
        value = values.get(parameter)
        named = value if isinstance(value, list) else [value]
        paths += [Path(name) for name in named if isinstance(name, str | Path)]
    return paths
