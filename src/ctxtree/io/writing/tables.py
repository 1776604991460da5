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
from typing import Any

from ctxtree.io.suffixes import COMPRESSORS
from ctxtree.io.writing.atomic import errors_naming, is_stream, replacing
from ctxtree.io.writing.escaping import guarded, printable

_COMPRESSORS: dict[str, Any] = {f".{name}": name for name in COMPRESSORS}
Destination = str | os.PathLike[str] | None


def write_table(
    header: Sequence[str], rows: Iterable[Sequence[Any]], path: Destination = None, *, as_json: bool = False
) -> None:
    """TSV with a header row, or a JSON list of objects. None and NaN are NA, or null. Rows may be lazy."""
    lazy = iter(rows)
    # Input that is refused at once should not leave a header behind.
    rows = chain(list(islice(lazy, 1)), lazy)
    write_text(_json_lines(header, rows) if as_json else map(tsv_line, chain([header], rows)), path)


def write_text(pieces: Iterable[str], path: Destination = None) -> None:
    """Text as UTF-8, to standard output or to a file that appears whole. A suffix such as .gz compresses."""
    if path is None or os.fspath(path) == "-":
        sys.stdout.writelines(map(printable, pieces) if sys.stdout.isatty() else pieces)
        sys.stdout.flush()
        return
    from xopen import xopen

    if is_stream(Path(path)):
        with errors_naming(path), open(path, "a", encoding="utf-8", newline="") as stream:
            stream.writelines(pieces)
        return
    # The pieces may take hours to compute. A file with no name leaves nothing behind, however they end.
    with errors_naming(path), tempfile.TemporaryFile(prefix=".ctxtree-", dir=Path(path).parent) as spool:
        spool.writelines(piece.encode("utf-8", "backslashreplace") for piece in pieces)
        spool.seek(0)
        with (
            replacing(path) as draft,
            xopen(draft, "wb", threads=0, format=_COMPRESSORS.get(Path(path).suffix.lower())) as file,
        ):
            shutil.copyfileobj(spool, file)


def tsv_line(row: Iterable[Any]) -> str:
    """Numbers keep every digit, and text is quoted as spreadsheets and pandas expect."""
    return "\t".join(map(tsv_cell, row)) + "\n"


def tsv_cell(value: Any) -> str:
    value = _plain(value)
    if value is None:
        return "NA"
    if isinstance(value, int | float):
        return repr(value)
    text = guarded(str(value))
    if text.startswith('"') or "\t" in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text


def _json_lines(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    yield "["
    for number, row in enumerate(rows):
        # JSON has no infinity.
        cells = (str(c) if isinstance(c, float) and math.isinf(c) else c for c in map(_plain, row))
        entry = dict(zip(header, cells, strict=True))
        yield (",\n" if number else "\n") + json.dumps(entry, ensure_ascii=False, default=str)
    yield "\n]\n"


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    return None if isinstance(value, float) and math.isnan(value) else value
