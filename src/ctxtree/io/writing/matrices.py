"""A square matrix with its ids, as TSV, PHYLIP, JSON or .npy."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import PurePath

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree._support.progress import log
from ctxtree._support.wording import either, some
from ctxtree.data.dataset import UniqueIds
from ctxtree.errors import InputError
from ctxtree.io.suffixes import COMPRESSORS
from ctxtree.io.writing.atomic import replacing
from ctxtree.io.writing.tables import Destination, tsv_cell, write_text

_STRICT_NAME_WIDTH = 10  # of PHYLIP's strict form
_FORMAT_OF = {
    ".tsv": "tsv",
    ".txt": "tsv",
    "": "tsv",
    ".npy": "npy",
    ".phy": "phy",
    ".phylip": "phy",
    ".json": "json",
}


def matrix_format(path: Destination) -> str:
    """The format that a path's suffix asks for. The text formats can be compressed."""
    name = PurePath(os.fspath(path or "").lower())
    compressed = name.suffix[1:] in COMPRESSORS
    found = _FORMAT_OF.get(PurePath(name.stem).suffix if compressed else name.suffix)
    if found is None or (compressed and found == "npy"):
        raise InputError(f"a matrix cannot be written as {path}: end it in .tsv, .npy, .phy, .json or .zarr")
    return found


def write_matrix(
    matrix: Floats, ids: Sequence[str], path: Destination = None, *, as_json: bool = False
) -> None:
    """Write a square matrix with its ids, keeping every digit.

    Parameters
    ----------
    matrix : ndarray of shape (n_items, n_items)
        The values. NaN is missing.
    ids : list of str
        The names of its rows and columns.
    path : str or path, optional
        Its suffix chooses the format: .tsv, .phy (PHYLIP), .json, or .npy, which has no ids. The default
        is TSV on standard output.
    as_json : bool, default=False
        Write JSON whatever the suffix.

    Examples
    --------
    >>> from ctxtree import write_matrix
    >>> write_matrix([[0.0]], ["a"], as_json=True)
    {"ids": ["a"], "matrix": [
    [0.0]
    ]}
    """
    form = matrix_format(path)
    matrix = np.asarray(matrix, np.float64)
    ids = list(map(str, ids))
    if matrix.shape != (len(ids), len(ids)):
        raise InputError(f"there are {len(ids)} ids, but the matrix has the shape {matrix.shape}")
    if as_json and form not in ("tsv", "json"):
        raise InputError(f"{either('JSON', '--json')} cannot be written to {path}; end the name in .json")
    if form == "npy" and path is not None:
        with replacing(path) as draft, open(draft, "wb") as file:
            np.save(file, matrix)
    elif as_json or form == "json":
        write_text(_json(matrix, ids), path)
    elif form == "phy":
        write_text(_phylip(matrix, ids), path)
    else:
        write_text(_tsv(matrix, ids), path)


def _numbers(row: Floats, separator: str) -> str:
    return separator.join(map(repr, row.tolist())).replace("nan", "NA")


def _tsv(matrix: Floats, ids: Sequence[str]) -> Iterator[str]:
    names = [tsv_cell(name) for name in ids]
    # scikit-bio wants the corner empty.
    yield "\t".join(["", *names]) + "\n"
    for name, row in zip(names, matrix, strict=True):
        yield name + "\t" + _numbers(row, "\t") + "\n"


def _phylip(matrix: Floats, ids: Sequence[str]) -> Iterator[str]:
    """The relaxed form: names of any length, with no space. Short ones suit strict readers too."""
    unique = UniqueIds()
    names = {name: unique.claim(name) for name in ids if name.split() == [name]}
    changed = {name: unique.claim("_".join(name.split())) for name in ids if name not in names}
    if changed:
        log.warning(
            "PHYLIP names cannot hold spaces, so underscores stand for them: %s", some(changed.values())
        )
    names |= changed
    if long := [name for name in names.values() if len(name) > _STRICT_NAME_WIDTH]:
        log.warning(
            "PHYLIP's own programs misread names of over ten characters, though most others do not: %s",
            some(long),
        )
    yield f"{len(ids)}\n"
    for name, row in zip(ids, matrix, strict=True):
        yield f"{names[name]:<{_STRICT_NAME_WIDTH}} {_numbers(row, ' ')}\n"


def _json(matrix: Floats, ids: Sequence[str]) -> Iterator[str]:
    yield f'{{"ids": {json.dumps(list(ids), ensure_ascii=False)}, "matrix": ['
    for number, row in enumerate(matrix):
        cells = json.dumps(row.tolist()).replace("NaN", "null")
        cells = cells.replace("-Infinity", '"-inf"').replace("Infinity", '"inf"')
        yield (",\n" if number else "\n") + cells
    yield "\n]}\n"
