"""A table as Parquet, in bounded memory."""

import marshal
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import IO

from ctxtree._support.extras import from_extra

_CELLS_A_GROUP = 2**19  # some tens of megabytes of Python's objects
_FEWEST_ROWS_A_GROUP = 1024  # each group describes every column, so a wide table must have few groups
_LARGEST_EXACT = 2**53  # a column of whole numbers may turn out to need doubles


def write_parquet(
    header: Sequence[str], rows: Iterable[Sequence[object]], file: IO[bytes], scratch: IO[bytes]
) -> None:
    """Cells are None, or Python's own numbers and strings.

    A column's type is known only after its last row, so the rows wait in the `scratch` file.
    """
    arrow = from_extra("formats", "pyarrow", "writing Parquet")
    parquet = from_extra("formats", "pyarrow.parquet", "writing Parquet")
    rows_a_group = max(_FEWEST_ROWS_A_GROUP, _CELLS_A_GROUP // len(header))
    types_seen: list[set[type]] = [set() for _ in header]
    sizes = []
    rest = iter(rows)
    while columns := list(zip(*islice(rest, rows_a_group), strict=True)):
        for seen, column in zip(types_seen, columns, strict=True):
            seen.update(_type_of(cell) for cell in column if cell is not None)
        sizes.append(scratch.write(marshal.dumps(columns)))

    types = list(map(_arrow_type, types_seen))
    schema = arrow.schema(zip(header, types, strict=True))
    scratch.seek(0)
    with parquet.ParquetWriter(file, schema) as writer:
        for size in sizes:
            columns = marshal.loads(scratch.read(size))
            arrays = [
                arrow.array(_as_text(column) if name == "string" else column, name)
                for column, name in zip(columns, types, strict=True)
            ]
            writer.write_table(arrow.table(arrays, schema=schema))


def _type_of(cell: object) -> type:
    return str if isinstance(cell, int) and abs(cell) > _LARGEST_EXACT else type(cell)


def _arrow_type(seen: set[type]) -> str:
    if seen == {bool}:
        return "bool"
    if seen == {int}:
        return "int64"
    if seen in ({float}, {int, float}):
        return "float64"
    return "string"


def _as_text(column: Iterable[object]) -> list[str | None]:
    return [None if cell is None else str(cell) for cell in column]
