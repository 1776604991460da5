"""A square matrix with its ids, as a table, PHYLIP, JSON or .npy."""

import json
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ctxtree._support.arrays import Floats
from ctxtree._support.progress import log
from ctxtree._support.wording import some
from ctxtree.data.dataset import UniqueIds
from ctxtree.errors import InputError
from ctxtree.io.writing.atomic import replacing
from ctxtree.io.writing.forms import TABLES, form_of
from ctxtree.io.writing.tables import Destination, csv_cell, tsv_cell, write_table, write_text

MATRICES = (*TABLES, "phylip", "npy")
_STRICT_NAME_WIDTH = 10  # of PHYLIP's strict form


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
        Its suffix chooses the format: .tsv, .csv, .json, .jsonl, .parquet, .xlsx, .phy (PHYLIP), or .npy,
        which has no ids. The default is TSV on standard output.
    as_json : bool, default=False
        Write JSON where no suffix names a format.

    Examples
    --------
    >>> from ctxtree import write_matrix
    >>> write_matrix([[0.0]], ["a"], as_json=True)
    {"ids": ["a"], "matrix": [
    [0.0]
    ]}
    """
    form = form_of(path, MATRICES, "json" if as_json else None)
    matrix = np.asarray(matrix, np.float64)
    ids = list(map(str, ids))
    if matrix.shape != (len(ids), len(ids)):
        raise InputError(f"there are {len(ids)} ids, but the matrix has the shape {matrix.shape}")
    if form == "npy" and path is not None:
        with replacing(path) as draft, open(draft, "wb") as file:
            np.save(file, matrix)
    elif form == "json":
        write_text(_json(matrix, ids), path)
    elif form == "phylip":
        write_text(_phylip(matrix, ids), path)
    elif form == "tsv":
        write_text(_delimited(matrix, ids, "\t", tsv_cell), path)
    elif form == "csv":
        write_text(_delimited(matrix, ids, ",", csv_cell), path)
    else:
        corner = "" if form == "xlsx" else _unused_name(ids)
        rows = ([name, *row.tolist()] for name, row in zip(ids, matrix, strict=True))
        write_table([corner, *ids], rows, path)


def _unused_name(ids: Sequence[str]) -> str:
    """For the column of ids, where every column needs a name of its own."""
    name = "id"
    while name in ids:
        name = f"_{name}"
    return name


def _numbers(row: Floats, separator: str) -> str:
    return separator.join(map(repr, row.tolist())).replace("nan", "NA")


def _delimited(
    matrix: Floats, ids: Sequence[str], delimiter: str, cell: Callable[[str], str]
) -> Iterator[str]:
    names = list(map(cell, ids))
    # scikit-bio wants the corner empty.
    yield delimiter.join(["", *names]) + "\n"
    for name, row in zip(names, matrix, strict=True):
        yield name + delimiter + _numbers(row, delimiter) + "\n"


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
        log.info("This is relaxed PHYLIP, which keeps whole the names of over ten characters: %s", some(long))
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
