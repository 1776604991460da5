"""Writing text, and tables in the form that their names say."""

import json
import math
import os
import re
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from types import NoneType
from typing import IO, TypeAlias, cast

import numpy as np
import orjson

from ctxtree._support.types import FilePath
from ctxtree._support.wording import some
from ctxtree.data.label_sets import LabelSet
from ctxtree.errors import InputError
from ctxtree.io.formulas import guarded
from ctxtree.io.writing.atomic import DRAFT_PREFIX, errors_naming, is_stream, replacing
from ctxtree.io.writing.escaping import printable
from ctxtree.io.writing.forms import TABLES, compressor_of, form_of
from ctxtree.io.writing.parquet import write_parquet
from ctxtree.io.writing.workbook import write_workbook

Destination: TypeAlias = FilePath | None  # None and "-" are standard output
Block: TypeAlias = Sequence[Sequence[object]]  # some rows of a table, as columns

_CELLS_AT_ONCE = 2**15  # bounds the text that is held
_FEWEST_ROWS_AT_ONCE = 1024  # so that the work for each column is worth its cost
# A line that does not start so needs neither a guard nor quotes.
_DOUBTFUL_START = re.compile(r"""\n[-+=@'"\s]""")
# Text that no reader of CSV would part, or take for a number, a truth value or a gap.
_BARE_IN_CSV = re.compile(r"(?!(?i:na|nan|null|none|true|false|inf|infinity)\Z)[^\W\d][\w.-]*")


def write_table(
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    path: Destination = None,
    *,
    as_json: bool = False,
) -> None:
    """In the form that the suffix names, or else as TSV. None and NaN are missing. Rows may be lazy."""
    form = form_of(path, TABLES, "json" if as_json else None)
    if form in ("json", "jsonl", "parquet"):
        _refuse_repeats(header, form)
    lazy = iter(rows)
    # Input that is refused at once should not leave a header behind.
    rows = chain(list(islice(lazy, 1)), lazy)
    if form == "tsv":
        write_text(map(tsv_line, chain([header], rows)), path)
    elif form == "csv":
        write_text(map(_csv_line, chain([header], rows)), path)
    elif form == "json":
        write_text(json_list(_json_objects(header, rows)), path)
    elif form == "jsonl":
        write_text((f"{entry}\n" for entry in _json_objects(header, rows)), path)
    else:
        assert path is not None
        cells = (list(map(_typed_cell, row)) for row in rows)
        with spooled(path) as file:
            if form == "xlsx":
                write_workbook(chain([header], cells), file)
            else:
                with _scratch_for(path) as scratch:
                    write_parquet(header, cells, file, scratch)


def write_columns(
    header: Sequence[str], blocks: Iterable[Block], path: Destination = None, *, as_json: bool = False
) -> None:
    """As `write_table`, and much sooner, from blocks of rows that are each given as columns.

    A float reads back the same, but its exponent may be spelled otherwise.
    """
    form = form_of(path, TABLES, "json" if as_json else None)
    if form not in ("tsv", "csv"):
        rows = chain.from_iterable(zip(*columns, strict=True) for columns in blocks)
        write_table(header, rows, path, as_json=as_json)
        return
    texts = (_lines_of(part, form) for columns in blocks for part in _in_parts(columns))
    first = list(islice(texts, 1))  # as in `write_table`
    write_text(chain([_lines_of([[name] for name in header], form)], first, texts), path)


def _in_parts(columns: Block) -> Iterator[Block]:
    n_rows = max(_CELLS_AT_ONCE // len(columns), _FEWEST_ROWS_AT_ONCE)
    for first in range(0, len(columns[0]), n_rows):
        yield [column[first : first + n_rows] for column in columns]


def _lines_of(columns: Block, form: str) -> str:
    delimiter = "\t" if form == "tsv" else ","
    rows = zip(*(_cells_of(column, form) for column in columns), strict=True)
    return "\n".join([*map(delimiter.join, rows), ""])


def _cells_of(column: Sequence[object], form: str) -> Sequence[str]:
    """The values as `tsv_cell` or `csv_cell` gives them, without a call for each in the usual columns."""
    kinds = set(map(type, column))
    if kinds <= {float, NoneType}:
        values = np.array(column, np.float64)
        # The shortest text that reads back as the same float, many times sooner than `repr` gives it.
        cells = orjson.dumps(values, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].decode().split(",")
        for at in np.flatnonzero(~np.isfinite(values)).tolist():
            cells[at] = tsv_cell(column[at])
        return cells
    if kinds == {str} and form == "tsv":
        texts = cast(Sequence[str], column)
        joined = "\n".join(["", *texts])
        has_breaks = joined.count("\n") > len(texts) or "\t" in joined or "\r" in joined
        if not has_breaks and not _DOUBTFUL_START.search(joined):
            return texts
    cell_of = tsv_cell if form == "tsv" else csv_cell
    if kinds <= {str, NoneType}:  # labels, which recur
        return list(map({value: cell_of(value) for value in set(column)}.__getitem__, column))
    return list(map(cell_of, column))


def write_text(pieces: Iterable[str], path: Destination = None) -> None:
    """Text as UTF-8, to standard output or to a file that appears whole. A suffix such as .gz compresses."""
    if path is None or os.fspath(path) == "-":
        sys.stdout.writelines(map(printable, pieces) if sys.stdout.isatty() else pieces)
        sys.stdout.flush()
    elif is_stream(Path(path)) and not compressor_of(path):
        with errors_naming(path), open(path, "a", encoding="utf-8", newline="") as stream:
            stream.writelines(pieces)
    else:
        with spooled(path) as file:
            file.writelines(piece.encode("utf-8", "backslashreplace") for piece in pieces)


@contextmanager
def spooled(path: FilePath) -> Iterator[IO[bytes]]:
    """A file whose bytes go to `path` once the block ends, through the compressor that its suffix names."""
    with errors_naming(path), _scratch_for(path) as spool:
        yield spool
        spool.seek(0)
        with replacing(path) as draft, _opened(draft, compressor_of(path)) as file:
            shutil.copyfileobj(spool, file)


def _scratch_for(path: FilePath) -> IO[bytes]:
    """A result may take hours to compute. A file with no name leaves nothing behind, however that ends."""
    folder = None if is_stream(Path(path)) else Path(path).parent
    return tempfile.TemporaryFile(prefix=DRAFT_PREFIX, dir=folder)


def _opened(path: Path, compressor: str | None) -> IO[bytes]:
    if compressor is None:
        return open(path, "wb")
    from xopen import xopen

    return xopen(path, "wb", threads=0, format=compressor)


def _refuse_repeats(header: Sequence[str], form: str) -> None:
    if repeated := [name for name, count in Counter(header).items() if count > 1]:
        raise InputError(f"a .{form} file cannot hold two columns named {some(repeated)}; write to .tsv")


def tsv_line(row: Iterable[object]) -> str:
    """Numbers keep every digit, and text is quoted as spreadsheets and pandas expect."""
    return "\t".join(map(tsv_cell, row)) + "\n"


def tsv_cell(value: object) -> str:
    # The usual cells, which must be quick.
    if type(value) is int or (type(value) is float and not math.isnan(value)):
        return repr(value)
    value = _plain(value)
    if value is None:
        return "NA"
    if isinstance(value, int | float):
        return repr(value)
    text = guarded(str(value))
    if text.startswith('"') or "\t" in text or "\n" in text or "\r" in text:
        return _quoted(text)
    return text


def _csv_line(row: Iterable[object]) -> str:
    return ",".join(map(csv_cell, row)) + "\n"


def csv_cell(value: object) -> str:
    """Quotes are all that CSV has to tell the text 007 or NA from a number or a gap."""
    value = _plain(value)
    if value is None or isinstance(value, int | float):
        return tsv_cell(value)
    text = guarded(str(value))
    return text if not text or _BARE_IN_CSV.fullmatch(text) else _quoted(text)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _json_objects(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    for row in rows:
        entry = dict(zip(header, map(_json_cell, row), strict=True))
        yield json.dumps(entry, ensure_ascii=False, default=str)


def json_list(entries: Iterable[str]) -> Iterator[str]:
    yield "["
    for number, entry in enumerate(entries):
        yield (",\n" if number else "\n") + entry
    yield "\n]\n"


def _json_cell(value: object) -> object:
    """JSON has no sets, and no infinity."""
    if isinstance(value, LabelSet):
        return sorted(value)
    value = _plain(value)
    return str(value) if isinstance(value, float) and math.isinf(value) else value


def _typed_cell(value: object) -> object:
    """None, a number, or the text that TSV would have. It needs no guard, since its type is stored."""
    value = _plain(value)
    if value is None or isinstance(value, int | float):
        return value
    return str(value).encode("utf-8", "backslashreplace").decode()


def _plain(value: object) -> object:
    """Python's types for NumPy's, and None for NaN."""
    if isinstance(value, (np.generic, np.ndarray)):
        value = value.tolist()
    return None if isinstance(value, float) and math.isnan(value) else value
