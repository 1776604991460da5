"""Writing results as TSV or JSON."""

import json
import math
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO, TypeAlias

import numpy as np

from ctxtree._support.types import FilePath
from ctxtree.data.label_sets import LabelSet
from ctxtree.io.suffixes import COMPRESSORS
from ctxtree.io.writing.atomic import DRAFT_PREFIX, errors_naming, is_stream, replacing
from ctxtree.io.writing.escaping import guarded, printable

Destination: TypeAlias = FilePath | None  # None and "-" are standard output

_COMPRESSOR_OF = {f".{name}": name for name in COMPRESSORS}


def write_table(
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    path: Destination = None,
    *,
    as_json: bool = False,
) -> None:
    """TSV with a header row, or a JSON list of objects. None and NaN are NA, or null. Rows may be lazy."""
    lazy = iter(rows)
    # Input that is refused at once should not leave a header behind.
    rows = chain(list(islice(lazy, 1)), lazy)
    if as_json:
        write_text(_json_lines(header, rows), path)
    else:
        write_text(map(tsv_line, chain([header], rows)), path)


def write_text(pieces: Iterable[str], path: Destination = None) -> None:
    """Text as UTF-8, to standard output or to a file that appears whole. A suffix such as .gz compresses."""
    if path is None or os.fspath(path) == "-":
        sys.stdout.writelines(map(printable, pieces) if sys.stdout.isatty() else pieces)
        sys.stdout.flush()
        return
    if is_stream(Path(path)):
        with errors_naming(path), open(path, "a", encoding="utf-8", newline="") as stream:
            stream.writelines(pieces)
        return
    # The pieces may take hours to compute. A file with no name leaves nothing behind, however they end.
    with errors_naming(path), tempfile.TemporaryFile(prefix=DRAFT_PREFIX, dir=Path(path).parent) as spool:
        spool.writelines(piece.encode("utf-8", "backslashreplace") for piece in pieces)
        spool.seek(0)
        with replacing(path) as draft, _opened(draft, Path(path).suffix.lower()) as file:
            shutil.copyfileobj(spool, file)


def _opened(path: Path, suffix: str) -> IO[bytes]:
    """For writing, through the compressor that the suffix names."""
    if suffix not in _COMPRESSOR_OF:
        return open(path, "wb")
    from xopen import xopen

    return xopen(path, "wb", threads=0, format=_COMPRESSOR_OF[suffix])


def tsv_line(row: Iterable[object]) -> str:
    """Numbers keep every digit, and text is quoted as spreadsheets and pandas expect."""
    return "\t".join(map(tsv_cell, row)) + "\n"


def tsv_cell(value: object) -> str:
    value = _plain(value)
    if value is None:
        return "NA"
    if isinstance(value, int | float):
        return repr(value)
    text = guarded(str(value))
    if text.startswith('"') or "\t" in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text


def _json_lines(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    yield "["
    for number, row in enumerate(rows):
        entry = dict(zip(header, map(_json_cell, row), strict=True))
        yield (",\n" if number else "\n") + json.dumps(entry, ensure_ascii=False, default=str)
    yield "\n]\n"


def _json_cell(value: object) -> object:
    """JSON has no sets, and no infinity."""
    if isinstance(value, LabelSet):
        return sorted(value)
    value = _plain(value)
    return str(value) if isinstance(value, float) and math.isinf(value) else value


def _plain(value: object) -> object:
    """Python's types for NumPy's, and None for NaN."""
    if isinstance(value, (np.generic, np.ndarray)):
        value = value.tolist()
    return None if isinstance(value, float) and math.isnan(value) else value
